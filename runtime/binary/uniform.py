"""The parser for one structure of fixed size, whatever its bytes hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from ..checkpoints import restored_like
from ..drops import HEAD_BYTES, MOST_SUSPECTS, Drop
from ..parser import Item, StreamParser
from .rules import Kind, Rules, Stop


class UniformParser(StreamParser[Item]):
    """Any SIZE bytes are a record, so only the end of the input can show damage."""

    SIZE: ClassVar[int]
    SCAN: ClassVar[Callable[..., Stop]]

    def _reset(self) -> None:
        self._cleared = self._sent  # records that no later drop will name

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        if end >= self.SIZE:
            self._wanted = self.SIZE
            return type(self).SCAN(data, 0, end, end, self._counts, out).pos
        if final and end:
            name = self.STRUCTURES[0]
            message = f"the input ends inside `{name}`, which needs {self.SIZE} bytes"
            drop = Drop(self.offset, end, "truncated", data[:HEAD_BYTES], message)
            previous = name if self._sent > self._cleared else None
            self._drop(drop._replace(previous=previous, suspects=self.suspects))
        return end if final else 0

    @property
    def suspects(self) -> range:
        after = self._number + 1
        return range(after - min(self._sent - self._cleared, MOST_SUSPECTS), after)

    def _byte_counts(self) -> list[int]:
        return [self.SIZE * self._counts[0]]

    def _save(self) -> Any:
        last = 0 if self._sent > self._cleared else -1  # as a `StructureParser` has it
        return {"cells": [], "last": last, "cleared": self._cleared}

    def _load(self, state: Any) -> None:
        if isinstance(state, list):  # version 1
            state = {"cleared": self._sent - (0 if state[1] < 0 else self._number)}
        self._cleared = restored_like(0, state["cleared"])


def uniform_rules(parser: type[UniformParser[Any]]) -> Rules:
    """For a `StructureParser` with a scan of its own, and the same checkpoints."""
    return Rules(parser.SCAN, (Kind(parser.SIZE),), parser.SIZE)
