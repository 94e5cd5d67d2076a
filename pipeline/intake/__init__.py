"""Find the files that are ready to be processed."""
