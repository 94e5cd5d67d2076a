"""The Arrow companion: a kernel that scans, and the functions that gather columns."""
