"""Where a file's work runs."""
