"""Directory-to-directory file processing."""
