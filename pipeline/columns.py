"""The columns that the pipeline adds to the user's own."""

RECORD = "_record"  # numbers the records of a file, from 1
