"""A slow, plain interpreter of binary definitions, to check generated parsers against.

It follows the manual and shares no code with the product. It takes valid documents in their
documented spelling, and whole inputs.
"""

from .definition import Definition
from .machine import interpret

__all__ = ["Definition", "interpret"]
