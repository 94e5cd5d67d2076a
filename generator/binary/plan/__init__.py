"""What is worked out from the model before any text exists."""
