"""The encoder that `--encoder` adds to a row module."""
