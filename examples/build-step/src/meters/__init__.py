"""Adds up meter readings. The build generates the module `readings`."""
