"""The parts of a binary parser for fill between records, and for blocks with trailers."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from ..checkpoints import restored_like
from ..parser import Item
from .parser import StructureParser
from .rules import ANY_FILL, CHECK, EXCUSED, FILLING, NO_FILL, Fault, Kind, Stop

_MOST_OUT_OF_STEP = 8  # records; so many tags of one byte are convincing


@cache
def _run_of(byte: int) -> re.Pattern[bytes]:
    return re.compile(re.escape(bytes([byte])) + b"*")


def fill_end(data: bytes, pos: int, limit: int, byte: int) -> int:
    match = _run_of(byte).match(data, pos, limit)
    return match.end() if match else pos


class FillSkipping(StructureParser[Item]):
    """Passes over fill that goes on in the next chunk, or that follows a dropped record."""

    def _reset(self) -> None:
        super()._reset()
        self._filling = -1  # the kind whose fill is being skipped

    def _save(self) -> Any:
        return {**super()._save(), "filling": self._filling}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if (kind := restored_like(0, state.get("filling", -1))) != -1:
            if kind < 0 or self.RULES.kinds[kind].fill == NO_FILL:
                raise ValueError("the checkpoint is damaged")
            self._filling, self._detour = kind, type(self)._skip_fill

    def _handle(self, stop: Stop) -> int:
        if stop.reason != FILLING:
            return super()._handle(stop)
        self._filling, self._detour = stop.kind, type(self)._skip_fill
        return stop.pos

    def _pass_over(self, kind: int) -> None:
        super()._pass_over(kind)
        if self.RULES.kinds[kind].fill != NO_FILL:
            self._filling, self._detour = kind, type(self)._skip_fill

    def _skip_fill(self, pos: int) -> int:
        kind, end = self.RULES.kinds[self._filling], self._end
        boundary = pos + -(self.offset + pos) % kind.align if kind.align else end + 1
        after = min(boundary, end)
        if kind.fill != ANY_FILL:
            after = fill_end(self._data, pos, after, kind.fill)
        self._sizes[self._filling] += after - pos
        if after < end or after == boundary:
            self._filling, self._detour = -1, None
        return after


class BlockChecking(StructureParser[Item]):
    """Reports headers and trailers that are missing, and totals that differ."""

    def _handle(self, stop: Stop) -> int:
        if stop.reason != CHECK:
            return super()._handle(stop)
        fault = self.RULES.faults[stop.fault]
        message = fault.message
        if fault.total >= 0:
            both = stop.size, self._cells[fault.total]
            stated, total = ((it - fault.least) % 2**64 + fault.least for it in both)
            message += f" is {stated}, but the records give {total}"
        self._fail(stop.pos, fault, message)
        self._cells[fault.block] = EXCUSED
        return stop.pos

    def _report_unfinished(self) -> None:
        super()._report_unfinished()
        for fault in self.RULES.required:
            if self._cells[fault.block]:
                self._fail(self._end, fault, fault.message)

    def _fail(self, pos: int, fault: Fault, message: str) -> None:
        drop = self._damage(pos, pos, fault.reason, message)
        if fault.reason == "missing-trailer":  # a spliced record may have swallowed it
            drop = self._accusing(drop, Kind())
        self._drop(drop)

    def _suspects(self, fresh: int) -> range:
        """A short tag that recurs inside records holds out of step, up to the block's end."""
        suspects = super()._suspects(fresh)
        if (cell := self.RULES.kinds[self._last].counted) < 0:
            return suspects
        uncleared = self._sent + fresh - self._cleared
        with_header = self._cells[cell] + 1
        count = min(with_header, _MOST_OUT_OF_STEP, uncleared)
        return range(suspects.stop - max(count, len(suspects)), suspects.stop)
