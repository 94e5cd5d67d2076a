"""Read a definition's records out of the UDP payloads of a packet capture."""
