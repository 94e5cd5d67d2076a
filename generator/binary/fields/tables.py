"""The variable that is a table of bytes."""

from __future__ import annotations

from ...canonical import Node, node
from ...frozen import frozen
from .text import Blob


@frozen
class Table(Blob):
    """Kernels change its entries in place, so nothing may keep it as a whole."""

    name = "table"

    def canonical(self) -> Node:
        return node("Table", size=self.size)
