"""The one reader of files, for the command line and the pipeline alike."""
