"""The row module."""
