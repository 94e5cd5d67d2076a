"""Definitions whose fields are the grammar."""
