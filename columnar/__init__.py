"""Source that is copied into Arrow companions."""
