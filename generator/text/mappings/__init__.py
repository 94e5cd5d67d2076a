"""The mapping document of IBM's CSVParse, as a definition."""
