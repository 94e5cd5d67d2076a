"""Source that is copied into generated modules. Standard library only, Python 3.10."""
