"""The parts of a binary parser for containers, a header, a trailer, and a record that is the whole input.

Each parses a stretch that has wholly arrived as if it were an input of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate, repeat
from typing import Any, ClassVar, NamedTuple

from ..drops import HEAD_BYTES, Drop
from ..parser import Chunk, Item
from .parser import StructureParser
from .patterns import Search
from .recovery import UNMATCHED, Recovering
from .rules import FAULT, IMPOSSIBLE, INSIDE, NO_MATCH, SHORT, Stop
from .searching import Allowance, Searcher
from .trials import Trials

_LONGEST_EXCESS = 1 << 20  # of fill, after a line's width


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


class Whole(Recovering[Item]):
    """Waits for the end of the input, since the first record runs up to there."""

    _LARGEST: ClassVar[int]

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        is_too_large = end > self._LARGEST or not self._announced()
        if final and not is_too_large:
            return super()._consume(data, end, final, out)
        self._wanted = self._LARGEST + 1
        if not (is_too_large and end):
            return 0
        self._announce(0)
        message = f"the input is one record, which may have only {self._LARGEST} bytes"
        self._data = data
        self._drop(self._damage(0, end, "bad-length", message))
        self._data = b""
        return end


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
            self._expecting(self._cells)
            self._parse_to_end(pos)
        super()._report_unfinished()


class Lines(NamedTuple):
    end: bytes
    width: int
    fill: bytes
    header: int  # bytes before the first line
    trailer: int
    kinds: tuple[int, ...]  # of a line, then of those two
    singly: bool  # so that a scan sees the true offset of each


class LineFilling(Containing[Item]):
    """Gives the scan only lines of the full width, each with its end and without a CR."""

    _LINES: ClassVar[Lines]
    _IS_WATCHED: ClassVar[bool] = False  # by a tool
    _lines: list[bytes] | None = None  # those being scanned, as the input has them
    _line_starts: list[int] | None = None  # once a drop has needed them

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        form, data, out = self._LINES, b"".join((self._buffer, chunk)), []
        if self._announced():  # the header
            if len(data) < form.header + form.trailer:
                return super()._advance(chunk, final)
            out += self._scan_whole(data[: form.header], form.header)
            data = data[form.header :]
        if self._lost:  # with the header, and for good
            self._buffer.clear()
            return out + super()._advance(data, final)
        held, has_returns = max(len(data) - form.trailer, 0), b"\r" in data
        lines = data[:held].split(form.end)
        rest, singly = lines.pop(), form.singly or self._IS_WATCHED
        step = 1 if singly else (8 << 20) // (form.width + 8) + 1
        for first in range(0, len(lines), step):
            out += self._take(lines[first : first + step], has_returns)
        rest = self._without_excess(rest)
        if not final:
            self._buffer[:] = rest + data[held:]
            self._wanted = 2 * len(rest) if len(rest) > form.width + (1 << 16) else 0
            return out
        after = self.offset + len(rest)
        if rest not in (b"", b"\x1a"):  # which ends a file of DOS
            out += self._take([rest], has_returns)
        self._buffer.clear()
        self.offset = after
        return out + super()._advance(data[held:], True)

    def _take(self, lines: list[bytes], has_returns: bool) -> list[Item]:
        form, bare = self._LINES, lines
        if has_returns:
            bare = list(map(bytes.removesuffix, lines, repeat(b"\r")))
        if max(map(len, bare)) <= form.width:
            return self._scan_lines(lines, bare)
        out, first, fitted = [], 0, [it[: form.width] for it in bare]
        for number, line in enumerate(lines):
            is_endless = len(line) > form.width + _LONGEST_EXCESS
            if is_endless or bare[number][form.width :].strip(form.fill):
                out += self._scan_lines(lines[first:number], fitted[first:number])
                self._drop_long(self._without_excess(line))
                self.offset, first = self.offset + len(form.end), number + 1
        return out + self._scan_lines(lines[first:], fitted[first:])

    def _scan_lines(self, lines: list[bytes], bare: list[bytes]) -> list[Item]:
        if not lines:
            return []
        form = self._LINES
        full = [*map(bytes.ljust, bare, repeat(form.width), repeat(form.fill)), b""]
        self._lines, size = lines, sum(map(len, lines)) + len(lines) * len(form.end)
        out = self._scan_whole(form.end.join(full), size)
        self._lines = self._line_starts = None
        return out

    def _scan_whole(self, data: bytes, size: int) -> list[Item]:
        """It stands for `size` bytes of the input. Zeros stand for those that are held back."""
        after = self.offset + size
        self._buffer.clear()
        out = super()._advance(data + bytes(self._LINES.trailer), False)
        self.offset = after
        return out

    def _without_excess(self, line: bytes) -> bytes:
        """Drops a line without an end piece by piece. What is left is too long to be taken."""
        piece = self._LINES.width + _LONGEST_EXCESS
        while len(line) > 2 * piece:
            self._drop_long(line[:piece])
            line = line[piece:]
        return line

    def _drop_long(self, line: bytes) -> None:
        message = f"the line has more than {self._LINES.width} bytes"
        self._drop(
            Drop(self.offset, len(line), "bad-length", line[:HEAD_BYTES], message)
        )
        self.offset += len(line)

    def _byte_counts(self) -> list[int]:
        """A line has all its bytes, since those of its records include the fill."""
        (line, *ends), sizes = self._LINES.kinds, super()._byte_counts()
        sizes = [size if kind in ends else 0 for kind, size in enumerate(sizes)]
        sizes[line] = self._received - self._dropped - len(self._buffer) - sum(sizes)
        return sizes

    def _handle(self, stop: Stop) -> int:
        """A record with a fault costs its line. No other is looked for in there."""
        if self._level and stop.reason in (FAULT, IMPOSSIBLE, SHORT):
            self._finish_bodies()
            size = stop.size if stop.reason == SHORT else self._end - stop.pos
            return StructureParser._handle(self, stop._replace(size=size))
        return super()._handle(stop)

    def true_offset(self, offset: int) -> int:
        """Where the input has what the scan sees at `offset`. Fill is at the end of its line."""
        if not (lines := self._lines):
            return offset
        end = len(self._LINES.end)
        sizes = (len(it) + end for it in lines)
        self._line_starts = self._line_starts or [*accumulate(sizes, initial=0)]
        number, column = divmod(offset - self.offset, self._LINES.width + end)
        column = column and min(column, len(lines[number].removesuffix(b"\r")))
        return self.offset + self._line_starts[number] + column

    def _drop(self, drop: Drop, *, counted: bool = False) -> None:
        start = self.true_offset(drop.offset)
        size = self.true_offset(drop.offset + drop.length) - start
        self._dropped -= drop.length - size if counted else 0
        drop = drop._replace(offset=start, length=size, head=drop.head[:size])
        super()._drop(drop, counted=counted)
