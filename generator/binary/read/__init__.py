"""From XML to the model."""
