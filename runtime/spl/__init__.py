"""The binary encoding of IBM Streams."""
