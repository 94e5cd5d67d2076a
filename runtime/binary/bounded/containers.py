"""The part of a binary parser for the records in containers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from ...drops import Drop
from ...parser import Item
from ..damage.patterns import Search
from ..damage.recovery import Recovering
from ..damage.searching import Allowance, Searcher
from ..rules import INSIDE, Stop


class BodySearch(Search):
    def occurs(self, data: bytes, pos: int, stop: int, end: int) -> bool:
        """Whether a record may start before `stop`, in a body that ends at `end`."""
        reach = min(stop + self.width - 1, end)
        return self._regex.search(data, pos + self.lead, reach) is not None


class Stream(NamedTuple):
    """The records in the bodies of some containers."""

    scan: Callable[..., Stop]
    entry: Search
    container: str  # in words
    # The first of four cells: where a scan is to go on; the body's end, or 0 once it is
    # done; the records that the chunk gave before the container; the body's start.
    cell: int
    announced: int = -1  # as in `Rules`
    inner: tuple[int, ...] = ()  # the streams in its own containers, outermost first


class Bounded(Recovering[Item]):
    def _parse_to_end(self, pos: int) -> None:
        self._parse(self._data, pos, self._end)
        self._report_cut_short()
        self._announce(0)
        self._filling = -1


class Containing(Bounded[Item]):
    """A scan goes into a body by itself. This takes over where it stopped in there."""

    _STREAMS: ClassVar[tuple[Stream, ...]]  # the first is the input itself
    _level = 0  # the stream that is being parsed

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        for stream in self._STREAMS[1:]:  # no body is open between chunks
            self._cells[stream.cell + 1] = 0

    def _handle(self, stop: Stop) -> int:
        self._finish_bodies()
        return stop.pos if stop.reason == INSIDE else super()._handle(stop)

    def _finish_bodies(self) -> None:
        for level in self._STREAMS[self._level].inner:
            if self._cells[self._STREAMS[level].cell + 1]:
                self._finish_body(level)

    def _finish_body(self, level: int) -> None:
        stream, cells = self._STREAMS[level], self._cells
        pos, end = cells[stream.cell : stream.cell + 2]
        cells[stream.cell + 1] = 0
        outer = self._level, self.RULES, self._end, self._final, self._allowance
        self._level, self._end, self._final = level, end, True
        self.RULES = self.RULES._replace(  # type: ignore[misc]
            scan=stream.scan, variable_count=0, announced=stream.announced
        )
        self._allowance = Allowance(self.offset + pos, self._PACE)
        self._finish_bodies()
        self._parse_to_end(pos)
        self._level, self.RULES, self._end, self._final, self._allowance = outer  # type: ignore[misc]

    def _searcher(self) -> Any:  # a parser that syncs has a searcher of its own
        if not self._level:
            return super()._searcher()
        entry = self._STREAMS[self._level].entry
        return Searcher(entry, self._allowance, *self._stretch())

    def _next_sync(self, pos: int) -> int:
        return self._end if self._level else super()._next_sync(pos)

    def _skip_fill(self, pos: int) -> int:
        """In a body, alignment counts from its start."""
        origin = self.offset
        if self._level:
            self.offset = -self._cells[self._STREAMS[self._level].cell + 3]
        after: int = super()._skip_fill(pos)  # type: ignore[misc]
        self.offset = origin
        return after

    def _suspects(self, fresh: int) -> range:
        suspects = super()._suspects(fresh)
        if not self._level:
            return suspects
        before = self._number + self._cells[self._STREAMS[self._level].cell + 2]
        return range(max(suspects.start, before + 1), suspects.stop)

    def _damage(
        self,
        start: int,
        end: int,
        reason: str,
        message: str,
        suspects: range = range(0),
    ) -> Drop:
        if container := self._STREAMS[self._level].container:
            if message.startswith("the input "):
                message = container + message.removeprefix("the input")
            else:
                message = f"in {container}: {message}"
        return super()._damage(start, end, reason, message, suspects)
