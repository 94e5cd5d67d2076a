"""Seeded, valid test data."""
