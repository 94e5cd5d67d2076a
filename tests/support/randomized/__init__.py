"""Seeded random binary definitions, and streams for them."""

from .definitions import random_documents
from .streams import random_windows

__all__ = ["random_documents", "random_windows"]
