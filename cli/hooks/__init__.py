"""The hooks that generate parsers while a user's package is built."""
