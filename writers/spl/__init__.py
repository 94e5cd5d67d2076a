"""The file formats of Streams' FileSink."""
