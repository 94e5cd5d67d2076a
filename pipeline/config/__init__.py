"""From a pipeline's TOML file to checked settings."""
