"""CSV as RFC 4180 has it, with columns bound by the names in the header."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, ClassVar

from ..checkpoints import restored_like
from ..parser import Item
from .cells import Cell, Column
from .columns import SplitLayout, deal, transpose
from .lines import LineParser, Mismatch

MULTILINE_NOTE = "rows that span several lines"
_LINE_MARK = "\x1e"


def _column_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


class CsvLayout(SplitLayout):
    spaced = False  # whether spaces follow the separators

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True
        )

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        if '"' not in text:
            return super().columns(text, count, doubts)
        if _LINE_MARK not in text:  # as one long row, which spares a list for each line
            marked = text.replace("\n", f"{self.separator}{_LINE_MARK}{self.separator}")
            rows = self._row_for_each([marked])
            if columns := rows and deal(rows[0], _LINE_MARK, self.width, count):
                return columns
        # Leave out the lines that open or close a quote.
        lines = ["" if line.count('"') & 1 else line for line in text.split("\n")[:-1]]
        rows = self._row_for_each(lines) or [
            (self._row_for_each([line]) or [[]])[0] for line in lines
        ]
        return transpose(rows, self.width, doubts)

    def _row_for_each(self, lines: list[str]) -> list[list[str]] | None:
        try:
            rows = list(self.reader(lines))
        except csv.Error:
            return None
        return rows if len(rows) == len(lines) else None


class CsvParser(LineParser[Item]):
    RECORD: ClassVar[type]
    COLUMNS: ClassVar[Sequence[tuple[str | None, bool, Cell]]]  # name, required, cell
    DELIMITERS: ClassVar[str] = ",;\t|"  # the first under which the header fits
    HEADER: ClassVar[bool] = True
    COMMENT: ClassVar[str] = ""

    def _reset(self) -> None:
        super()._reset()
        self._header = ""
        self._closest: list[str] = []  # what the best candidate for a header lacked
        if not self.HEADER:
            names = [name for name, _, _ in self.COLUMNS if name is not None]
            self._layout = self._bind(names, self.DELIMITERS[0], False)

    def _save(self) -> Any:
        return [super()._save(), self._header, self._closest]

    def _load(self, state: Any) -> None:
        super()._load(state[0])
        if header := restored_like("", state[1]):
            self._read_header(header)
        self._closest = [restored_like("", text) for text in state[2]]

    def _parse_line(self, line: str) -> Any:
        if self.COMMENT and line.startswith(self.COMMENT):
            return None
        layout = self._layout
        if layout is None:
            if line.strip(self.DELIMITERS + " ") and not re.fullmatch("sep=.", line):
                self._read_header(line)
            return None
        if layout.width == 1 and not line.strip(" \t"):
            return None
        text, cells = self._read_cells(line, layout)
        starts = _cell_starts(text, cells)
        try:
            layout.require_width(cells, starts)
            record = layout.read(cells, starts, self._inputs)
        except Mismatch:
            if line.strip(layout.separator + " "):
                raise
            return None  # spreadsheets write an empty row as bare separators
        if self._taken > 1:
            self._note(MULTILINE_NOTE)
        return record

    def _read_cells(self, line: str, layout: CsvLayout) -> tuple[str, list[str]]:
        """A record's text and cells. One that is not well-formed costs its first line only."""
        if '"' not in line:
            return line, line.split(layout.separator)
        cells, is_open = self._split(line, layout)
        if cells is None:
            expected = "a separator after each closing quote, and no bare CR"
            raise Mismatch(line.find('"'), None, expected).because("quote")
        if not is_open:
            return line, cells
        column, count = len(cells) - 1, len(cells)
        parts = [line, self._ending]
        for more, ending in self._more_lines():
            parts += (more, ending)
            if '"' in more:
                closing, is_open = self._split(f'"{more}', layout)
                count += len(closing or ()) - 1
                if closing is None or not is_open or count > layout.width:
                    is_open = is_open or closing is None
                    break
        text = "".join(parts[:-1])
        if not is_open and count == layout.width:
            return text, self._split(text, layout)[0] or []
        self._give_back_lines()
        field = next((c.name for at, c in layout.fields if at == column), None)
        at = _cell_starts(line, cells)[column]
        raise Mismatch(at, field, "this quote to be closed").because("quote")

    def _split(self, text: str, layout: CsvLayout) -> tuple[list[str] | None, bool]:
        """The cells, and whether the last one's quote is still open."""
        if len(text) >= csv.field_size_limit():
            csv.field_size_limit(2 * len(text))
        reader = layout.reader([text, '"'])
        try:
            return next(reader), reader.line_num > 1
        except csv.Error:
            return None, False

    def _read_header(self, line: str) -> None:
        """A line that is no header is dropped, so a title above it costs no data."""
        for delimiter in self.DELIMITERS:
            probe = CsvLayout(self.RECORD, (), separator=delimiter)
            probe.spaced = delimiter != " "
            names, _ = self._split(line, probe)
            spaced = 0 < line.count(f"{delimiter} ") >= len(names or ()) - 1
            try:
                self._layout = self._bind(names or [], delimiter, spaced)
            except LookupError as error:
                if not self._closest or len(error.args) < len(self._closest):
                    self._closest = list(error.args)
            else:
                self._header = line
                return
        lacking = ", ".join(self._closest[:8]).replace(", the column", ",")
        expected = f"a header with {lacking}"
        raise Mismatch(0, None, expected).because("header")

    def _bind(self, names: list[str], delimiter: str, spaced: bool) -> CsvLayout:
        """Raises LookupError with what the header lacks."""
        keys = list(map(_column_key, names))
        fields: list[tuple[int | str | None, Cell]] = []
        lacking = []
        for name, required, cell in self.COLUMNS:
            if name is None:
                fields.append((cell.name, cell))
                continue
            among, key = (names, name) if name in names else (keys, _column_key(name))
            if among.count(key) > 1:
                lacking.append(f"only one column `{name}`")
            elif required and key not in among:
                lacking.append(f"the column `{name}`")
            if spaced:
                cell = copy(cell)
                cell.trim += " "
            fields.append((among.index(key) if key in among else None, cell))
        if lacking or not any(isinstance(source, int) for source, _ in fields):
            raise LookupError(
                *lacking or [f"the column `{c[0]}`" for c in self.COLUMNS]
            )
        layout = CsvLayout(
            self.RECORD,
            fields,
            width=len(names),
            separator=delimiter,
            comment=self.COMMENT,
            suspects=["\r"],
        )
        layout.spaced = spaced
        return layout


def _cell_starts(text: str, cells: list[str]) -> list[int]:
    starts = [0]
    for cell in cells:
        at = starts[-1]
        quotes = 2 + cell.count('"') if text[at : at + 1] == '"' else 0
        starts.append(min(at + len(cell) + quotes + 1, len(text)))
    return starts
