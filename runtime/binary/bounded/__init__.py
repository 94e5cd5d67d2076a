"""Parse a stretch that has wholly arrived as if it were an input of its own."""
