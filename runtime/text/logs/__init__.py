"""The built-in log formats."""
