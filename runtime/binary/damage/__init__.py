"""Doubt lengths, and find good records again after damage."""
