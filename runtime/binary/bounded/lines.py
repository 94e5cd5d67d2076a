"""The part of a binary parser for records that lie in lines."""

from __future__ import annotations

from itertools import accumulate, repeat
from typing import ClassVar, NamedTuple

from ...drops import HEAD_BYTES, Drop
from ...parser import Chunk, Item
from ..parser import StructureParser
from ..rules import FAULT, IMPOSSIBLE, SHORT, Stop
from .containers import Containing

_LONGEST_EXCESS = 1 << 20  # of fill, after a line's width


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
