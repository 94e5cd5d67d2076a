"""The front end for text documents and the built-in log formats."""
