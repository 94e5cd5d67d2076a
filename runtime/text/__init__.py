"""What the row modules of text definitions share."""
