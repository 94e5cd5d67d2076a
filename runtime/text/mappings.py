"""CSV without a header, whose lines are taken by the mappings of IBM's CSVParse."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from itertools import repeat
from typing import Any, ClassVar, NamedTuple

from ..checkpoints import restored_like
from ..parser import Item
from .cells import Cell, Column
from .columns import transpose
from .csv import EMPTY_ROW_NOTE, QuotedLayout, QuotedParser, cell_starts
from .lines import Mismatch
from .tagged import TaggedLayout


class CsvMapping(NamedTuple):
    name: str
    fields: Sequence[tuple[int | str | None, Cell]]
    fewest: int
    most: int = sys.maxsize
    filter_index: int = 0
    filter_value: str | None = None


class MappingLayout(QuotedLayout):
    def __init__(self, record: type, mapping: CsvMapping, separator: str) -> None:
        super().__init__(record, mapping.fields, separator=separator)
        self.mapping = mapping
        self.width = mapping.fewest
        self.tag_pattern = ""
        if (value := mapping.filter_value) is not None:
            mark = re.escape(separator)
            before = f"(?:[^{mark}]*{mark}){{{mapping.filter_index}}}"
            tag = "(?!)" if separator in value else re.escape(value)
            self.tag_pattern = f"{before}{tag}(?![^{mark}])"

    def takes(self, cells: list[str]) -> bool:
        _, _, _, _, index, value = self.mapping
        return value is None or cells[index : index + 1] == [value]

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        lines = text.split("\n")[:-1]
        filled = map(str.strip, lines, repeat(f"{self.separator} \t"))
        rows = [
            row[: self.width] if has_text and len(row) <= self.mapping.most else []
            for row, has_text in zip(
                map(str.split, lines, repeat(self.separator)), filled
            )
        ]
        return transpose(rows, self.width, doubts)


class MappingParser(QuotedParser[Item]):
    MAPPINGS: ClassVar[Sequence[CsvMapping]]

    def _reset(self) -> None:
        super()._reset()
        self._choices = {it: self._layout_with(it) for it in self.DELIMITERS}

    def _layout_with(self, separator: str) -> TaggedLayout:
        kinds = [MappingLayout(self.RECORD, it, separator) for it in self.MAPPINGS]
        return TaggedLayout(kinds, ['"', "\r"])

    def _save(self) -> Any:
        return [
            super()._save(),
            self._layout.kinds[0].separator if self._layout else "",
        ]

    def _load(self, state: Any) -> None:
        super()._load(state[0])
        if separator := restored_like("", state[1]):
            self._layout = self._choices[separator]

    def _parse_line(self, line: str) -> Any:
        if not line.strip(" \t"):
            return None
        if self._layout:
            return self._read_row(line, self._layout)
        errors = []
        for separator in sorted(self._choices, key=lambda it: it not in line):
            try:
                record = self._read_row(line, self._choices[separator])
            except Mismatch as error:
                errors.append(error)
            else:
                self._layout = None if record is None else self._choices[separator]
                return record
        raise errors[0]

    def _read_row(self, line: str, layout: TaggedLayout) -> Any:
        first = layout.kinds[0]
        if not line.strip(f"{first.separator} \t"):
            return self._note(EMPTY_ROW_NOTE)
        cells, is_open = first.cells_of(line)
        starts = cell_starts(line, cells)
        if is_open:
            raise Mismatch(starts[-2], None, "this quote to be closed").because("quote")
        kind = next((it for it in layout.kinds if it.takes(cells)), None)
        if kind is None:
            values = ", ".join(f"`{it.filter_value}`" for it in self.MAPPINGS[:12])
            at = starts[min(first.mapping.filter_index, len(cells))]
            raise Mismatch(at, None, f"the filter value of a mapping: {values}")
        name, _, fewest, most, _, _ = kind.mapping
        if not fewest <= len(cells) <= most:
            limit = f"at least {fewest}" if len(cells) < fewest else f"at most {most}"
            expected = f"{limit} columns for the mapping `{name}`"
            raise Mismatch(len(line), None, expected, str(len(cells))).because(
                "columns"
            )
        return kind.read(cells, starts, self._inputs)
