"""What generated encoders share."""
