"""The part of a binary parser that reports the bad values which became None."""

from __future__ import annotations

from typing import ClassVar

from ..parser import Item
from .parser import StructureParser


class NullCounting(StructureParser[Item]):
    _NULLS: ClassVar[dict[int, str]]  # the cells that count them, and their notes

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        used = super()._consume(data, end, final, out)
        for cell, note in self._NULLS.items():
            if count := self._cells[cell]:
                self._notes[note] = self._notes.get(note, 0) + count
                self._cells[cell] = 0
        return used
