"""The interface for tools that follow a binary parser step by step. No module holds a copy."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..drops import Drop
from .framing import FillSkipping
from .rules import UNKNOWN, Rules, Stop


def rules_at(parser: Any, level: int) -> Rules:
    """Those by which a parser, or its class, reads the stream of an `Observed.level`."""
    rules: Rules = parser.RULES
    if not level:
        return rules
    stream = parser._STREAMS[level]
    return rules._replace(scan=stream.scan, announced=stream.announced)


class Observed(FillSkipping[Any]):
    """Makes a parser take one record at a time, and call the `on_` methods as it goes.

    It comes before the parser among the bases of a class. Places are offsets in the input,
    and `cells` is the `state` from before the record.
    """

    _IS_WATCHED = True
    _level = 0  # which only a parser of containers changes

    def on_record(
        self, kind: int, start: int, raw: bytes, cells: list[Any], emitted: list[Any]
    ) -> None:
        """`raw` ends with the fill that has come so far."""

    def on_unknown(self, kind: int, start: int, end: int, cells: list[Any]) -> None:
        """A record of unknown type is skipped."""

    def on_fill(self, kind: int, start: int, end: int) -> None:
        """More fill after a structure of this kind."""

    def on_trouble(self, stop: Stop, start: int) -> AbstractContextManager[None]:
        """Encloses the handling of a record that the scan did not consume."""
        return nullcontext()

    def on_dropped(self, drop: Drop, was_lost: bool) -> None:
        """With `was_lost`, it began at the latest trouble, whose handling is over."""

    def on_follow_up(self) -> None:
        """The drop that has just begun follows from an earlier one, and has no trouble of its own."""

    @property
    def lost(self) -> Drop | None:
        """The drop that is still growing."""
        return self._lost

    @property
    def level(self) -> int:
        """The stream that is being parsed; 0 for the input itself."""
        return self._level

    @property
    def counts(self) -> tuple[list[int], int]:
        """The records so far by kind, and the drops."""
        return list(self._counts), self._drops

    def _run(self, data: bytes, pos: int, stop: int, excused: int) -> Stop:
        cells, before = self.state, len(self._out)
        result = super()._run(data, pos, pos + 1, excused)
        if result.last >= 0:
            raw, emitted = data[pos : result.pos], self._out[before:]
            self.on_record(result.last, self.offset + pos, raw, cells, emitted)
        return result

    def _handle(self, stop: Stop) -> int:
        if stop.last >= 0:
            return super()._handle(stop)
        start, cells = self.offset + stop.pos, self.state
        count = self._counts[stop.kind]
        with self.on_trouble(stop, start):
            after = super()._handle(stop)
        if stop.reason == UNKNOWN and self._counts[stop.kind] > count:
            self.on_unknown(stop.kind, start, start + stop.size, cells)
        return after

    def _give_up_without_header(self, pos: int) -> None:
        lost = self._lost
        super()._give_up_without_header(pos)  # type: ignore[misc]
        if self._lost is not lost:
            self.on_follow_up()

    def _pass_gap(self, pos: int) -> int:
        return pos

    def _skip_fill(self, pos: int) -> int:
        kind, after = self._filling, super()._skip_fill(pos)
        self.on_fill(kind, self.offset + pos, self.offset + after)
        return after

    def _drop(self, drop: Drop, *, counted: bool = False) -> None:
        super()._drop(drop, counted=counted)
        self.on_dropped(drop, counted)
