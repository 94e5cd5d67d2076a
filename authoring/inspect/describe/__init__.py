"""Text and serializer definitions in words."""
