"""Publish a file's results exactly once, and take them back."""
