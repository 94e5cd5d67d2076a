"""The front end for structure and mapping documents."""
