"""Output formats, for the command line and the pipeline alike."""
