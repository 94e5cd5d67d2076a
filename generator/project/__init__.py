"""Keep the generated modules of a user's project up to date."""
