"""The front end for serializer documents."""
