"""Lines whose cells lie between fixed separators, read a column at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from operator import ne
from typing import Any

from .cells import Cell, Column
from .lines import Mismatch, lines_with


def make_records(record: type, columns: Iterable[Iterable[Any]]) -> list[Any]:
    return list(map(tuple.__new__, repeat(record), zip(*columns)))


def transpose(rows: list[Any], width: int, doubts: set[int]) -> list[Column] | None:
    """Rows of another width are doubtful, and a good row stands in for them."""
    odd = [index for index, row in enumerate(rows) if len(row) != width]
    if len(odd) == len(rows):
        return None
    stand_in = next(row for row in rows if len(row) == width)
    for index in odd:
        rows[index] = stand_in
    doubts.update(odd)
    return list(zip(*rows))


def deal(cells: list[str], mark: str, width: int, count: int) -> list[Column] | None:
    """The columns of cells that have a mark after each line, if no line is short or long."""
    step = width + 1
    if len(cells) == count * step + 1 and cells[width::step].count(mark) == count:
        return [cells[index:-1:step] for index in range(width)]
    return None


def _mend(cells: list[str], width: int, doubts: set[int]) -> bool:
    """Put a copy of the line before in place of each short or long one, if those are few."""
    step, line = width + 1, 0
    for _ in range(32):
        misplaced = map(ne, cells[line * step + width :: step], repeat("\n"))
        line = next(
            compress(range(line, len(cells)), misplaced), (len(cells) - 1) // step
        )
        start = line * step
        if start >= len(cells) - 1:
            return True
        if not line:
            break
        try:
            cells[start : cells.index("\n", start)] = cells[start - step : start - 1]
        except ValueError:
            break
        doubts.add(line)
    return False


def split_columns(
    text: str, separator: str, width: int, count: int, doubts: set[int]
) -> list[Column] | None:
    """One split for all lines. The line ends stay as cells."""
    if width > 1 and separator not in text:
        return None
    cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
    if columns := deal(cells, "\n", width, count):
        return columns
    if _mend(cells, width, doubts) and (columns := deal(cells, "\n", width, count)):
        return columns
    rows = list(map(str.split, text.split("\n")[:-1], repeat(separator)))
    return transpose(rows, width, doubts)


class SplitLayout:
    """How the cells of a line make a record.

    Each field has a source: a column's index, an input attribute's name, or None for the cell's
    `absent`. A line is doubtful if it starts with `comment` or holds one of `suspects`. One with
    fewer cells than `fewest` is no record, whatever they hold.
    """

    reason = "columns"  # of the drop of a line with too few or too many cells

    def __init__(
        self,
        record: type,
        fields: Sequence[tuple[int | str | None, Cell]],
        *,
        width: int = 0,
        separator: str = "",
        comment: str = "",
        suspects: Sequence[str] = (),
        fewest: int = 0,
    ) -> None:
        self.fewest = fewest
        self.record = record
        self.fields = fields
        self.width = width
        self.separator = separator
        self.comment = comment
        self.suspects = [*suspects, f"\n{comment}"] if comment else suspects

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        return split_columns(text, self.separator, self.width, count, doubts)

    def guess(
        self, text: str, count: int, doubts: set[int], inputs: dict[str, Any]
    ) -> list[Any] | None:
        columns = self.columns(text, count, doubts)
        if columns is None:
            return None
        for suspect in self.suspects:
            doubts.update(lines_with(text, suspect, "\n"))
        if self.width == 1:  # an empty line is no record
            doubts.update(i for i, cell in enumerate(columns[0]) if not cell.strip())
        values: list[Iterable[Any]] = [
            cell.read_column(columns[source], doubts)
            if isinstance(source, int)
            else repeat(cell.absent if source is None else inputs[source], count)
            for source, cell in self.fields
        ]
        return make_records(self.record, values) if len(doubts) < count else None

    def read(
        self, cells: Sequence[str], starts: Sequence[int], inputs: dict[str, Any]
    ) -> Any:
        """The record of one line's cells, which start at these indexes."""
        values = [
            cell.read_at(cells[source], starts[source])
            if isinstance(source, int)
            else (cell.absent if source is None else inputs[source])
            for source, cell in self.fields
        ]
        return tuple.__new__(self.record, values)

    def require_width(self, cells: Sequence[str], starts: Sequence[int]) -> None:
        """`starts` ends with the length of the line."""
        if len(cells) != self.width:
            raise self.wrong_width(len(cells), starts[min(self.width, len(cells))])

    def wrong_width(self, width: int, at: int) -> Mismatch:
        missing = (cell.name for source, cell in self.fields if source == width)
        expected = f"{self.width} columns separated by {self.separator!r}"
        error = Mismatch(at, next(missing, None), expected, str(width))
        return error.because(self.reason)


class SpacedLayout(SplitLayout):
    """Cells between runs of the characters in `blanks`, one of which is the `separator`."""

    def __init__(self, record: type, fields: Any, blanks: str, **options: Any) -> None:
        super().__init__(record, fields, separator=blanks[-1], **options)
        self.blanks = blanks

    def squeeze(self, text: str) -> str:
        blank = self.separator
        for other in self.blanks[:-1]:
            text = text.replace(other, blank)
        while blank * 2 in text:
            text = text.replace(blank * 2, blank)
        text = text.replace(f"{blank}\n", "\n").replace(f"\n{blank}", "\n")
        return text.removeprefix(blank)

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        if not any(map(text.__contains__, self.blanks[:-1])):
            trial: set[int] = set()
            columns = super().columns(text, count, trial)
            if columns and not trial and all(map(all, columns)):
                return columns
        return super().columns(self.squeeze(text), count, doubts)


class PatternLayout(SplitLayout):
    """Cells that are the groups of a regular expression. Those that it passes by are `-`.

    `steps` says the same for the Arrow companion's kernel. `rest` names a last field that takes
    all that is left of a record, as it is.
    """

    def __init__(
        self,
        record: type,
        fields: Any,
        pattern: str,
        steps: Sequence[tuple[str, str, int]],
        rest: str = "",
        **options: Any,
    ) -> None:
        self._pattern = re.compile(pattern, re.DOTALL)
        self.steps, self.rest = steps, rest
        super().__init__(record, fields, width=self._pattern.groups, **options)

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        matches = map(self._pattern.fullmatch, text.split("\n")[:-1])
        rows = [found.groups("-") if found else () for found in matches]
        return list(zip(*rows)) if all(rows) else transpose(rows, self.width, doubts)
