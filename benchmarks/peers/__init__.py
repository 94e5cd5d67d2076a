"""What a user might run instead."""
