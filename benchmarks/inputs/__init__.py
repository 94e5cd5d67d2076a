"""Definitions, and seeded data for them."""
