"""One module for each section of the performance page."""
