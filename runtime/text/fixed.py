"""Fixed-width text: each cell is known by its place in the line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from operator import itemgetter, truediv
from typing import Any, ClassVar, NamedTuple

from ..checkpoints import restored_like
from ..parser import Item
from .cells import Cell, Column, require_only
from .columns import SplitLayout
from .cut_values import TIME_KINDS, is_cut_at_lone_digits, lacks_digits, may_go_on
from .lines import LineParser, Mismatch
from .tagged import TaggedLayout

# What a line's length says of whether it is whole.
UNSURE_END, SURE_END, SURE_BUT_FOR_LONE_DIGIT = range(3)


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
    whole: bool = False  # a line that ends within it may have lost digits


class FixedLayout(SplitLayout):
    """One type of record. A line has exactly `length` characters, where that is given.

    `unit` is what positions count: "characters", "bytes", UTF-16's "code units", or "" where
    nobody has said.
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
        self._cells = cells = [cell for at, cell in fields if isinstance(at, int)]
        for cell, place in zip(cells, places):
            cell.longest = place.stop - place.start
        self._trims = [it.trim and not cell.trim for it, cell in zip(places, cells)]
        self._slices: list[list[slice]] = [[] for _ in places]
        self._cutters = lru_cache(4)(self._make_cutters)
        self.tag_pattern = f".{{{tag_start}}}{re.escape(tag)}" if tag else ""
        self.full = length or max([tag_start + len(tag), *(it.stop for it in places)])
        # For each length of a line. Editors strip the spaces at its end.
        self.ends = bytearray([UNSURE_END, *[not length] * (self.full - 1), SURE_END])
        for (start, stop, _, whole), cell in zip(places, cells):
            end = SURE_BUT_FOR_LONE_DIGIT if is_cut_at_lone_digits(cell) else UNSURE_END
            for size in range(start + 1, stop) if whole else ():
                self.ends[size] = self.ends[size] and end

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
        if self.unit not in ("", "characters") and not text.isascii():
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
        full, ends, sizes = self.full, self.ends, set(map(len, lines))
        if odd := {n for n in sizes if n < full and ends[n] == SURE_BUT_FOR_LONE_DIGIT}:
            doubts.update(
                index
                for index, line in enumerate(lines)
                if len(line) in odd and not line[-2:].isdigit() and line[-1].isdigit()
            )
        if odd := {n for n in sizes if n > full or ends[n] == UNSURE_END}:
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

    def check_length(self, line: str, has_end: bool) -> None:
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
        for (start, stop, _, whole), cell in zip(self.places, self._cells):
            if not start < size < stop:
                continue
            if whole and lacks_digits(cell, line[start:]):
                what = "time" if cell.kind in TIME_KINDS else "number"
                expected = f'all {stop - start} places of the {what} (or align="left")'
            elif not has_end and may_go_on(cell, line[start:], stop - size):
                expected = "the rest of the column or a line end (is the input cut?)"
            else:
                continue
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

    def _guess(self, text: str, count: int, doubts: set[int]) -> list[Any] | None:
        """A line without a line end is always a block of its own."""
        is_last = self._final and count == 1
        return (
            None if is_last else self._layout.guess(text, count, doubts, self._inputs)
        )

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
        unit = self.KINDS[0].unit
        units = line if unit == "characters" or line.isascii() else self._as_units(line)
        if len(units) == len(line) or not unit:
            return self._read_cells(line, len(units))
        try:
            return self._read_cells(units, len(units), is_encoded=True)
        except Mismatch as error:  # its place counts characters
            sizes = accumulate(map(len, map(self._as_units, line)))
            error.at = sum(size <= error.at for size in sizes)
            raise

    def _as_units(self, line: str) -> str:
        """A character for each byte or code unit. A BOM does not change what is counted."""
        if self.ENCODING.startswith("utf-16"):
            return "".join(map(chr, memoryview(line.encode("utf-16")).cast("H")[1:]))
        return line.encode(self.ENCODING, "surrogateescape").decode("latin-1")

    def _from_units(self, cell: str, at: int) -> str:
        try:
            if self.ENCODING.startswith("utf-16"):
                return cell.encode("utf-16", "surrogatepass").decode("utf-16")
            return cell.encode("latin-1").decode(self.ENCODING)
        except UnicodeDecodeError:
            raise Mismatch(at, None, "whole characters").because("encoding") from None

    def _read_cells(self, line: str, units: int, is_encoded: bool = False) -> Any:
        kind = self._kind_of(line)
        if kind.record is None:
            return self._note(f"skipped lines of `{kind.name}`")
        if len(line) < units == kind.full:
            expected = (
                f'{kind.full} characters (it has so many bytes: set widthsIn="bytes")'
            )
            raise Mismatch(0, None, expected, str(len(line))).because("columns")
        kind.check_length(line, self._source.endswith(self._newline, 0, self._stop))
        cells = []
        for start, stop, trim, _ in kind.places:
            cell = line[start:stop].strip(" ") if trim else line[start:stop]
            cells.append(self._from_units(cell, start) if is_encoded else cell)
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
