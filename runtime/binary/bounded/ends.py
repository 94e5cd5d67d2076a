"""The parts of a binary parser for a header, a trailer, and a record that is the whole input."""

from __future__ import annotations

from typing import Any, ClassVar

from ...parser import Item
from ..damage.recovery import UNMATCHED, Recovering
from ..damage.trials import Trials
from ..rules import NO_MATCH, SHORT, Stop
from .containers import Bounded


class Whole(Recovering[Item]):
    """Waits for the end of the input, since the first record runs up to there."""

    _LARGEST: ClassVar[int]

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        if not self._lost and (end > self._LARGEST or not self._announced()):
            message = (
                f"the input is one record, which may have only {self._LARGEST} bytes"
            )
            self._data = data
            self._get_lost(self._damage(0, 0, "bad-length", message))
        if final or self._lost:
            return super()._consume(data, end, final, out)
        self._wanted = self._LARGEST + 1
        return 0

    def _next_exit(self, pos: int, reason: str) -> int:
        return self._end if self._last < 0 else super()._next_exit(pos, reason)


class Headed(Recovering[Item]):
    """Other records depend on the header. Where that is dropped, so is all that follows."""

    def _parse(self, data: bytes, pos: int, end: int) -> int:
        self._give_up_without_header(pos)
        return super()._parse(data, pos, end)

    def _handle(self, stop: Stop) -> int:
        if stop.reason == NO_MATCH and self._last < 0:
            self._get_lost(self._damage(stop.pos, stop.pos, "no-match", UNMATCHED))
            return stop.pos
        after = super()._handle(stop)
        self._give_up_without_header(after)
        return after

    def _give_up_without_header(self, pos: int) -> None:
        announcement = slice(self.RULES.announced, self.RULES.announced + 2)
        is_awaited = self._cells[announcement] == list(self.RULES.cells[announcement])
        if self._last < 0 and not (is_awaited or self._lost):
            message = "what follows cannot be read without the file's header"
            self._get_lost(self._damage(pos, pos, "missing-header", message))

    def _next_exit(self, pos: int, reason: str) -> int:
        return self._end if self._last < 0 else super()._next_exit(pos, reason)


class Ending(Bounded[Item]):
    """Holds the last bytes back, since they may be the trailer."""

    _TRAILER: ClassVar[int]  # its kind

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        size = self.RULES.kinds[self._TRAILER].size
        self._held = min(size, end)
        self._is_cut = False
        if final and not self._is_trailer(data, end - size, end):
            self._held = 0
        used = super()._consume(data, end - self._held, final, out)
        if final:
            return end
        self._wanted = (self._wanted or 1) + size
        return used

    def _is_trailer(self, data: bytes, pos: int, end: int) -> bool:
        if pos < 0:
            return False
        trials = Trials(self.RULES, data, end, True, self.offset, self._inputs)
        stop = trials.scan(pos, end, True, self._expecting(self.state))
        return stop.reason != NO_MATCH

    def _expecting(self, cells: list[Any]) -> list[Any]:
        cell = self.RULES.announced
        cells[cell : cell + 2] = 1, self._TRAILER
        return cells

    def _handle(self, stop: Stop) -> int:
        after = super()._handle(stop)
        # The last one to get here is the outermost.
        self._is_cut = stop.reason == SHORT and after == self._end
        return after

    def _report_unfinished(self) -> None:
        pos, name = self._end, self.STRUCTURES[self._TRAILER]
        is_cut = self._is_cut or self._announced()
        lacks_header = self._announced() and self._last < 0 and not self._is_cut
        self._parse_to_end(pos)
        self._end += self._held
        if not self._held:
            cells = self._cells
            # A block that is still open reports it itself.
            if pos and not any(cells[it.block] for it in self.RULES.required):
                message = f"the trailer `{name}` is missing"
                self._drop(self._damage(pos, pos, "missing-trailer", message))
        elif is_cut and not self.RULES.kinds[self._TRAILER].evidence:
            message = f"the input is cut short, so its last bytes are no `{name}`"
            self._drop(self._damage(pos, self._end, "truncated", message))
        else:
            if lacks_header:
                message = f"the input has no header before its trailer `{name}`"
                self._drop(self._damage(pos, pos, "missing-header", message))
            self._expecting(self._cells)
            self._parse_to_end(pos)
        super()._report_unfinished()
