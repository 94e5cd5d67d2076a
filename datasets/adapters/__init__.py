"""Thin adapters to query engines. Each is imported only when it is called."""
