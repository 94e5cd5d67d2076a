"""Seeded random binary definitions, and streams for them."""

from .actions import random_actions
from .containers import random_containers
from .definitions import random_documents
from .streams import random_windows
from .unions import random_unions

__all__ = [
    "random_actions",
    "random_containers",
    "random_documents",
    "random_unions",
    "random_windows",
]
