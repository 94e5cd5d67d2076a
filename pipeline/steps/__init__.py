"""Run the user's functions."""
