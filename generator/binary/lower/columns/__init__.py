"""Lower the tables to columns and marks."""
