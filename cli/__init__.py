"""The command line and the build hooks."""
