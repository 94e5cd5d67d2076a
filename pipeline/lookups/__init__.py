"""Keyed stores that steps consult."""
