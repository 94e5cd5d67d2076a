"""The field types."""
