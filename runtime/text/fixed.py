"""Fixed-width text: each cell is known by its place in the line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from operator import itemgetter, truediv
from typing import Any, ClassVar, NamedTuple

from ..checkpoints import restored_like
from ..parser import Item
from .cells import Cell, Column, require_only
from .columns import SplitLayout
from .lines import LineParser, Mismatch
from .tagged import TaggedLayout


class ImpliedCell(Cell):
    """A number whose last `places` digits are its fraction, unless it has a decimal mark."""

    def __init__(self, name: str, number: Cell, places: int, **options: Any) -> None:
        self.number, self.places = number, places
        self.pattern, self.expected = number.pattern, number.expected
        self._exponent = f"e-{places}"
        self._is_float = getattr(number, "bits", 0) == 64
        super().__init__(name, **options)

    def convert(self, text: str) -> Any:
        is_bare = text.lstrip("+-").isdigit()
        return self.number.convert(text + self._exponent if is_bare else text)

    def convert_all(self, cells: Column) -> Column:
        allowed = b"0123456789+-." if self._disguised else b"0123456789+-. "
        if b"." in require_only(allowed, cells):
            return self._read_distinct(cells)
        if self._is_float and self.longest < 16 and self.places < 23:
            # Both are exact, so there is one rounding.
            return list(map(truediv, map(float, cells), repeat(10.0**self.places)))
        exponent = self._exponent
        return self.number.convert_all([cell.strip() + exponent for cell in cells])


class FixedColumn(NamedTuple):
    start: int
    stop: int
    trim: bool = True
    whole: bool = False  # a line that ends within it has lost digits


class FixedLayout(SplitLayout):
    """One type of record. A line has exactly `length` characters, where that is given.

    `unit` is what positions count: "characters", "bytes", or "" where nobody has said.
    """

    def __init__(
        self,
        name: str,
        record: Any,
        fields: Sequence[tuple[int | str | None, Cell]],
        places: Sequence[FixedColumn],
        *,
        length: int = 0,
        tag: str = "",
        tag_start: int = 0,
        unit: str = "",
    ) -> None:
        super().__init__(record, fields, width=len(places))
        self.name, self.places, self.length, self.unit = name, places, length, unit
        self.tag, self.tag_start = tag, tag_start
        cells = [cell for at, cell in fields if isinstance(at, int)]
        for cell, place in zip(cells, places):
            cell.longest = place.stop - place.start
        self._trims = [it.trim and not cell.trim for it, cell in zip(places, cells)]
        self._slices: list[list[slice]] = [[] for _ in places]
        self._cutters = lru_cache(4)(self._make_cutters)
        self.tag_pattern = f".{{{tag_start}}}{re.escape(tag)}" if tag else ""
        self.full = length or max([tag_start + len(tag), *(it.stop for it in places)])
        # Whether a line of each length is whole. Editors strip the spaces at its end.
        self.is_whole = bytearray([0, *[not length] * (self.full - 1), 1])
        for start, stop, _, whole in places:
            if whole:
                self.is_whole[start + 1 : stop] = bytes(stop - start - 1)

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        cut = self._cut_even_lines(text, count) or self._cut_lines(text, count, doubts)
        # The plain `strip` is much quicker, but it takes all kinds of white space.
        is_plain = text.isascii() and not any(map(text.__contains__, _OTHER_BLANKS))
        blanks = () if is_plain else (repeat(" "),)
        return cut and [
            list(map(str.strip, cells, *blanks)) if trim else cells
            for cells, trim in zip(cut, self._trims)
        ]

    def _cut_even_lines(self, text: str, count: int) -> list[Column] | None:
        """If all lines are full, each cell has the same place in every block."""
        step = self.full + 1
        if count < 32 or len(text) != count * step or len(text) > 1 << 16:
            return None
        if self.unit == "bytes" and not text.isascii():
            return None
        if text[self.full :: step] != "\n" * count:
            return None
        if " " in text[::step] and f"{' ' * self.full}\n" in text:
            return None
        return [cut(text) for cut in self._cutters(count)]

    def _make_cutters(self, count: int) -> list[Any]:
        if len((known := self._slices)[0]) < count:
            lines = range(0, (count + 2) * (self.full + 1), self.full + 1)
            known = self._slices = [
                [slice(at + start, at + stop) for at in lines]
                for start, stop, _, _ in self.places
            ]
        return [itemgetter(*slices[:count]) for slices in known]

    def _cut_lines(
        self, text: str, count: int, doubts: set[int]
    ) -> list[Column] | None:
        lines = text.split("\n")[:-1]
        full, is_whole = self.full, self.is_whole
        if odd := {n for n in set(map(len, lines)) if n > full or not is_whole[n]}:
            doubts.update(
                index
                for index, line in enumerate(lines)
                if len(line) in odd
                and (self.length or len(line) < full or line[full:].strip(" "))
            )
        if any(map(str.isspace, lines)):
            doubts.update(n for n, line in enumerate(lines) if line.isspace())
        if self.unit != "characters" and not text.isascii():
            doubts.update(
                index
                for index, line in enumerate(lines)
                if (self.unit or len(line) < full) and not line.isascii()
            )
        if len(doubts) == count:
            return None
        if doubts:  # so that their cells do not spoil the conversion of whole columns
            stand_in = next(it for n, it in enumerate(lines) if n not in doubts)
            for index in doubts:
                lines[index] = stand_in
        return [list(map(itemgetter(slice(*it[:2])), lines)) for it in self.places]

    def check_length(self, line: str) -> None:
        size, full = len(line), self.full
        unit = self.unit or "characters"
        if size < full and "\t" in line:
            expected = "spaces in place of tabs, which hide where the columns are"
            raise Mismatch(line.index("\t"), None, expected).because("columns")
        if self.length and size != full:
            expected = f"a line of {full} {unit}"
            raise Mismatch(min(size, full), None, expected, str(size)).because(
                "columns"
            )
        if line[full:].strip(" "):
            expected = (
                f"the line to end after {full} {unit} (to allow more, set `length`)"
            )
            raise Mismatch(full, None, expected).because("columns")
        for source, cell in self.fields:
            if isinstance(source, int):
                start, stop, _, whole = self.places[source]
                if whole and size < stop and line[start:].strip(" "):
                    expected = (
                        f'all {stop - start} places of the number (or align="left")'
                    )
                    raise Mismatch(start, cell.name, expected).because("columns")


_OTHER_BLANKS = "\t\v\f\r\x1c\x1d\x1e\x1f"


class FixedParser(LineParser[Item]):
    NUL = " "
    KINDS: ClassVar[Sequence[FixedLayout]]
    HEADER: ClassVar[bool] = False

    def _reset(self) -> None:
        super()._reset()
        if not self.HEADER:
            self._begin_rows()

    def _begin_rows(self) -> None:
        comments = [f"\n{self.COMMENT}"] if self.COMMENT else []
        self._layout = TaggedLayout(self.KINDS, ["\t", *comments])
        self._reach = self.BLOCK_SIZE

    def _save(self) -> Any:
        return [super()._save(), bool(self._layout)]

    def _load(self, state: Any) -> None:
        super()._load(state[0])
        if restored_like(True, state[1]):
            self._begin_rows()

    def _parse_line(self, line: str) -> Any:
        if self._is_comment(line) or not line.strip(" \t"):
            return None
        if self._layout:
            return self._read_row(line)
        self._begin_rows()
        try:  # a file that lacks its header must not lose a row
            record = self._read_row(line)
        except Mismatch:
            return None
        values = zip(
            record or (), [it for it in self.KINDS if it.record][self._table].fields
        )
        own = (value for value, (source, _) in values if isinstance(source, int))
        return None if all(isinstance(it, str | None) for it in own) else record

    def _read_row(self, line: str) -> Any:
        codec = self._codec if len(self._newline) == 1 else "utf-8"
        raw = b"" if line.isascii() else line.encode(codec, "surrogateescape")
        is_wide = len(raw) > len(line)
        by_bytes = is_wide and self.KINDS[0].unit == "bytes"
        if by_bytes:
            line = raw.decode("latin-1")
        kind = self._kind_of(line)
        if kind.record is None:
            return self._note(f"skipped lines of `{kind.name}`")
        if is_wide and not kind.unit and len(raw) == kind.full:
            expected = (
                f'{kind.full} characters (it has so many bytes: set widthsIn="bytes")'
            )
            raise Mismatch(0, None, expected, str(len(line))).because("columns")
        kind.check_length(line)
        cells = []
        for start, stop, trim, _ in kind.places:
            cell = line[start:stop].strip(" ") if trim else line[start:stop]
            cells.append(_decoded_cell(cell, codec, start) if by_bytes else cell)
        starts = [min(place.start, len(line)) for place in kind.places]
        self._table = self._layout.records.index(kind.record)
        return kind.read(cells, starts, self._inputs)

    def _kind_of(self, line: str) -> FixedLayout:
        for kind in self.KINDS:
            if not kind.tag or line.startswith(kind.tag, kind.tag_start):
                return kind
        tags = ", ".join(f"`{kind.tag}`" for kind in self.KINDS[:12])
        at = min(self.KINDS[0].tag_start, len(line))
        raise Mismatch(at, None, f"one of the tags {tags}")


def _decoded_cell(cell: str, codec: str, at: int) -> str:
    try:
        return cell.encode("latin-1").decode(codec)
    except UnicodeDecodeError:
        raise Mismatch(at, None, "whole characters").because("encoding") from None
