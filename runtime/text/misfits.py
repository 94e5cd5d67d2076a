"""Explain many bad lines at once, many times sooner than `_parse_line` does one by one.

That is for the wrong file, or a definition with a wrong type. What is not certain is left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, pairwise, repeat
from operator import add, attrgetter, not_, sub
from typing import Any

from ..drops import HEAD_BYTES, Drop
from .cells import Cell, Column, shapes_of
from .columns import SplitLayout
from .lines import Mismatch, lines_with, quoted_start
from .numerals import number_advice, number_ahead

_EXPONENT = re.compile(r"[eE].?\d")
_ONE_TOKEN = re.compile(r"[-+]?\w+(?:(?:[-.:/]|,(?=\d))\w+)*", re.ASCII)


class Misfits:
    """For each line of a block: its error or None, and then its message and its column."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")  # the last is empty, and has no error
        self.errors: list[Any] = []
        self.messages: list[Any] = []
        self.columns = [len(line) + 1 for line in self.lines]

    def drops(
        self, run: slice, source: bytes, starts: Sequence[int], offset: int, line: int
    ) -> Iterator[Drop]:
        """`offset` is that of `source`, and `line` the number of the block's first."""
        starts, errors = starts[run.start : run.stop + 1], self.errors[run]
        model = Drop(0, 0, "", b"")
        parts: dict[str, Any] = dict(zip(model._fields, map(repeat, model)))
        parts["offset"] = map(add, starts, repeat(offset))
        parts["length"] = map(sub, starts[1:], starts)
        parts["reason"] = map(attrgetter("reason"), errors)
        parts["head"] = [
            source[at : stop if stop - at < HEAD_BYTES else at + HEAD_BYTES]
            for at, stop in pairwise(starts)
        ]
        parts["message"], parts["column"] = self.messages[run], self.columns[run]
        parts["line"] = range(line + run.start, line + run.stop)
        parts["field"] = map(attrgetter("field"), errors)
        return map(tuple.__new__, repeat(Drop), zip(*parts.values()))


class ExplainingLayout(SplitLayout):
    def misfits(self, text: str, odd: set[int]) -> Misfits:
        """`odd` are the lines that may have more to them."""
        found = Misfits(text)
        lines, separator = found.lines, self.separator
        counts = [0] * len(lines)
        if separator in text:
            counts = list(map(str.count, lines, repeat(separator)))
        short = {
            n: self.wrong_width(n + 1, 0) for n in {*counts} if n + 1 < self.fewest
        }
        found.errors = list(map(short.get, counts))
        found.messages = list(
            map({n: it.message("") for n, it in short.items()}.get, counts)
        )
        for suspect in {*self.suspects, "\r", "\xa0", "\x1b["}:
            odd.update(lines_with(text, suspect, "\n"))
        blank = map(not_, map(str.strip, lines, repeat(f"{separator} \t")))
        odd.update(compress(range(len(lines)), blank))
        if 8 * counts.count(self.width - 1) > len(lines):
            self._add_bad_values(found, text, odd.copy())
        for index in odd:
            found.errors[index] = None
        return found

    def _add_bad_values(self, found: Misfits, text: str, passed: set[int]) -> None:
        """A line's first bad value is the one that counts."""
        count = len(found.lines) - 1
        columns = self.columns(text, count, passed)
        for source, cell in self.fields:
            if columns and isinstance(source, int) and len(passed) <= count:
                unsure: set[int] = set()
                cell.read_column(columns[source], unsure)
                if rows := list(unsure - passed):
                    texts = list(map(columns[source].__getitem__, rows))
                    self._explain(found, rows, source, cell, texts)
                    passed |= unsure

    def _explain(
        self, found: Misfits, rows: list[int], source: int, cell: Cell, texts: Column
    ) -> None:
        shapes = shapes_of(texts) if cell.is_number else texts
        error_of = self._error_of_shape if cell.is_number else self._error_of
        errors = {it: error_of(cell, it) for it in set(shapes)}
        known = {
            shape: (it, it.lead, it.at, it.found) for shape, it in errors.items() if it
        }
        lines, separator = found.lines, self.separator
        for row, facts in zip(rows, map(known.get, shapes)):
            if facts:
                found.errors[row], lead, at, own = facts
                rest = lines[row].split(separator, source)[-1][at:]
                found.columns[row] -= len(rest)
                shown = rest if own is None else rest.partition(separator)[0]
                found.messages[row] = lead + quoted_start(shown)

    @classmethod
    @lru_cache(1024)
    def _error_of_shape(cls, cell: Cell, shape: str) -> Mismatch | None:
        """A number that is bad with ones for its other digits is bad with those, and alike."""
        is_blank = cell.blanks and shape.strip(cell.trim) in shapes_of([*cell.blanks])
        return (
            None if is_blank or _EXPONENT.search(shape) else cls._error_of(cell, shape)
        )

    @classmethod
    def _error_of(cls, cell: Cell, text: str) -> Mismatch | None:
        """With a place that counts from the start of the cell."""
        try:
            cell.read_at(text, 0)
        except Mismatch as error:
            return Mismatch(0, error.field, error.expected, text)  # holds no frames
        return None


class DelimiterLayout(ExplainingLayout):
    """That of an adaptive definition, which knows fields and no columns."""

    reason = "mismatch"

    @classmethod
    def _error_of(cls, cell: Cell, text: str) -> Mismatch | None:
        """In anything but one token, a number may end early and leave the rest to others."""
        token = text.strip(cell.trim)
        is_firm = cell.is_number and _ONE_TOKEN.fullmatch(token)
        if not (is_firm and super()._error_of(cell, text)):
            return None
        expected = cell.expected + number_advice(cell.expected, number_ahead(token, 0))
        return Mismatch(text.index(token), cell.name, expected)


class LenientLayout(DelimiterLayout):
    """Some field may be passed over, so a value that does not fit it may fit the next."""

    def _add_bad_values(self, found: Misfits, text: str, passed: set[int]) -> None:
        pass
