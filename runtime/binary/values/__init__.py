"""Read the field types that `struct` does not know."""
