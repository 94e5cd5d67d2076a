"""What the row modules of binary definitions share."""
