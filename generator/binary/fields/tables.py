"""The variable that is a table of bytes."""

from __future__ import annotations

from dataclasses import dataclass

from ...canonical import Node, node
from .text import Blob


@dataclass(frozen=True)
class Table(Blob):
    """Kernels change its entries in place, so nothing may keep it as a whole."""

    name = "table"

    def canonical(self) -> Node:
        return node("Table", size=self.size)
