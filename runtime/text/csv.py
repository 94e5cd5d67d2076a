"""CSV as RFC 4180 has it and spreadsheets save it, with columns bound by the header's names."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache, lru_cache
from itertools import islice
from typing import Any, ClassVar

from ..checkpoints import restored_like
from ..parser import Item
from .cells import Cell, Column
from .columns import SplitLayout, deal, transpose
from .lines import LineParser, Mismatch, lines_with
from .misfits import ExplainingLayout, Misfits

MULTILINE_NOTE = "rows that span several lines"
ABOVE_HEADER_NOTE = "lines above the header"
REPEATED_HEADER_NOTE = "repeated headers"
EMPTY_ROW_NOTE = "rows of bare separators"
MAX_HEADER_LINE = 100
_LINE_MARK = "\x1e"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _column_key(name: str) -> str:
    return " ".join(_folded(name).split())


def cell_starts(text: str, cells: list[str]) -> list[int]:
    starts = [0]
    for cell in cells:
        at = starts[-1]
        quotes = 2 + cell.count('"') if text[at : at + 1] == '"' else 0
        starts.append(min(at + len(cell) + quotes + 1, len(text)))
    return starts


class QuotedLayout(SplitLayout):
    """Cells that may be in double quotes."""

    spaced = False  # whether spaces follow the separators

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True
        )

    def split(self, text: str) -> tuple[list[str] | None, bool]:
        """The cells, and whether the last one's quote is still open."""
        if '"' not in text:
            return text.split(self.separator), False
        if len(text) >= csv.field_size_limit():
            csv.field_size_limit(2 * len(text))
        reader = self.reader([text, '"'])
        try:
            return next(reader), reader.line_num > 1
        except csv.Error:
            return None, False

    def cells_of(self, line: str) -> tuple[list[str], bool]:
        """As `split`, but raises Mismatch."""
        cells, is_open = self.split(line)
        if cells is None:
            expected = "a separator after each closing quote, and no bare CR"
            raise Mismatch(line.find('"'), None, expected).because("quote")
        return cells, is_open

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


class CsvLayout(QuotedLayout, ExplainingLayout):
    """The rows under one header. `names` are that header's cells."""

    def __init__(
        self, *layout: Any, names: list[str], spaced: bool, **options: Any
    ) -> None:
        super().__init__(*layout, **options)
        self.spaced = spaced
        self.keys = sorted(filter(None, map(_column_key, names)))
        self.named = _filled(names)
        self.trailing = self.width > len(names)  # each row ends in a separator
        self.bound = {at: cell for at, cell in self.fields if isinstance(at, int)}
        self.fewest = len(self.bound)
        words = (word for at in self.bound for word in _folded(names[at]).split())
        self.telltale = max(words, key=len, default="")  # any later header holds it
        gap = f"{self.separator} " if spaced else self.separator
        self.bare_row = gap * (self.width - 1)
        self.suspects = [*self.suspects, "\r"]
        cells = self.bound.values()
        if self.bare_row and all(it.kind == "text" or "" in it.blanks for it in cells):
            self.suspects.append(f"\n{self.bare_row}\n")
        # A header among the rows fails to convert, unless all columns are text.
        self.spellings: set[str] = set()
        if all(it.kind == "text" for it in cells):
            spellings = (str, str.lower, str.upper, str.title, str.capitalize)
            plain = {spell(name.strip()) for name in names for spell in spellings}
            self.spellings = {*names, *plain, *(f" {it}" for it in plain)} - {"", " "}

    def fits(self, cells: list[str]) -> bool:
        """A separator too many or too few at the end is let pass where nothing can have shifted."""
        if len(cells) == self.width:
            return not (self.trailing and cells[-1].strip())
        last = self.bound.get(self.named - 1)
        is_firm = last is not None and last.kind != "text" and "" not in last.blanks
        return _filled(cells) == self.named and (is_firm or len(cells) == self.named)

    def is_row(self, line: str, inputs: dict[str, Any]) -> bool:
        cells = self.split(line)[0]
        if cells is None or not self.fits(cells):
            return False
        try:
            self.read(cells, [0] * len(cells), inputs)
        except Mismatch:
            return False
        return True

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        if columns := super().columns(text, count, doubts):
            if self.trailing and any(columns[-1]):
                doubts.update(n for n, cell in enumerate(columns[-1]) if cell)
            first, spellings = columns[min(self.bound)], self.spellings
            if spellings and not spellings.isdisjoint(first):
                doubts.update(n for n, cell in enumerate(first) if cell in spellings)
        return columns

    def misfits(self, text: str, odd: set[int]) -> Misfits:
        odd.update(lines_with(text, '"', "\n"))
        if self.telltale in (folded := _folded(text)):
            lines = enumerate(folded.split("\n"))
            odd.update(index for index, line in lines if self.telltale in line)
        return super().misfits(text, odd)


def _filled(cells: list[str]) -> int:
    """How many there are without the blank ones at the end."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


class QuotedParser(LineParser[Item]):
    RECORD: ClassVar[type]
    DELIMITERS: ClassVar[str] = ",;\t|"  # the first that fits counts

    def _text_of(self, start: int, stop: int) -> str:
        """A CSV writer on a Windows text file ends its lines in CR CR LF."""
        return super()._text_of(start, stop).rstrip("\r")


class CsvParser(QuotedParser[Item]):
    COLUMNS: ClassVar[Sequence[tuple[str | None, bool, Cell]]]  # name, required, cell
    HEADER: ClassVar[bool] = True

    def _reset(self) -> None:
        super()._reset()
        self._header = ""
        self._closest: list[str] = []  # what the best candidate for a header lacked
        self._above = 0  # lines that were no header
        if not self.HEADER:
            names = tuple(name for name, _, _ in self.COLUMNS if name is not None)
            self._layout = self._bind(names, self.DELIMITERS[0], False, len(names))
            self._layout.spellings = set()

    def _save(self) -> Any:
        width = self._layout.width if self._header else 0
        return [super()._save(), self._header, self._closest, [self._above, width]]

    def _load(self, state: Any) -> None:
        super()._load(state[0])
        self._above, width = restored_like([0, 0], state[3] if state[3:] else [0, 0])
        if header := restored_like("", state[1]):
            self._header, self._layout = header, self._layout_under(header, width)
            if not (self._layout and 0 <= width <= len(header) + 2):
                raise ValueError("the checkpoint is damaged")
        self._closest = [restored_like("", text) for text in state[2]]

    def _parse_line(self, line: str) -> Any:
        if self._is_comment(line):
            return None
        layout = self._layout
        if layout is None:
            if line.strip(self.DELIMITERS + " ") and not re.fullmatch("sep=.", line):
                self._read_above_rows(line)
            return None
        is_blank = not line.strip(" \t")
        if is_blank and (layout.width == 1 or layout.separator not in line):
            return None
        if line == layout.bare_row:
            return self._note(EMPTY_ROW_NOTE)
        text, cells = self._read_cells(line, layout)
        starts = cell_starts(text, cells)
        try:
            if not layout.fits(cells):
                layout.require_width(cells, starts)
                raise Mismatch(starts[-2], None, "the end of the row").because(
                    "columns"
                )
            record = layout.read(cells, starts, self._inputs)
        except Mismatch:
            if not line.strip(layout.separator + " "):
                return self._note(EMPTY_ROW_NOTE)
            if self._takes_as_header(text, cells):
                return None
            raise
        is_named = cells[min(layout.bound)] in layout.spellings
        if is_named and self._takes_as_header(text, cells):
            return None
        if self._taken > 1:
            self._note(MULTILINE_NOTE)
        return record

    def _read_cells(self, line: str, layout: CsvLayout) -> tuple[str, list[str]]:
        """A record's text and cells. One that is not well-formed costs its first line only."""
        cells, is_open = layout.cells_of(line)
        if not is_open:
            return line, cells
        column, count = len(cells) - 1, len(cells)
        expected = "this quote to be closed"
        for more in self._more_lines():
            if '"' in more:
                closing, is_open = layout.split(f'"{more}')
                count += len(closing or ()) - 1
                if closing is None or not is_open or count > layout.width:
                    is_open = is_open or closing is None
                    break
        else:
            if self._stop < self._end:
                expected += f" within {self.MAX_LINE} bytes (maxLineBytes)"
        if not is_open:
            text = self._text_of(self._start, self._stop)
            if (whole := layout.split(text)[0]) and layout.fits(whole):
                if not self._hides_rows(text, layout):
                    return text, whole
                expected += " in its line, since the next lines are rows of their own"
        self._give_back_lines()
        field = next((c.name for at, c in layout.fields if at == column), None)
        at = cell_starts(line, cells)[column]
        raise Mismatch(at, field, expected).because("quote")

    def _hides_rows(self, text: str, layout: CsvLayout) -> bool:
        """Whether the quotes around several lines are strays, and not those of one cell."""
        separator = layout.separator
        first, *lines = text.split(self._line_break(), 66)[:66]
        lines = [line.replace('"', "").rstrip("\r") for line in lines if line.strip()]
        if layout.width == 1:  # any line is a whole row, so only their number can tell
            return len(lines) > 64
        rows = sum(
            layout.is_row(line, self._inputs)
            for line in lines
            if layout.spaced
            or line.count(f"{separator} ") < layout.named - 1  # no prose
        )
        if rows != 1 or len(lines) != 1:
            return 2 * rows > len(lines)
        # One cell of two lines can look like two rows by chance, so this takes more.
        opened, _, rest = first.rstrip("\r").rpartition('"')
        is_plain = layout.named < 3 and bool(layout.spellings)
        is_prose = rest.endswith(separator) or f"{separator} " in rest
        return not (is_plain or is_prose) and layout.is_row(opened + rest, self._inputs)

    def _takes_as_header(self, text: str, cells: list[str]) -> bool:
        """Joined files repeat the header, maybe with other columns or in another order."""
        old = self._layout
        is_possible = self.HEADER and len(cells) >= old.fewest
        if not (is_possible and old.telltale in _folded(text.replace('""', '"'))):
            return False
        new = old if text == self._header else self._layout_under(text)
        if new is None or new.separator != old.separator:
            return False
        had, has = ({cell.name for cell in it.bound.values()} for it in (old, new))
        if new.keys != old.keys and not (has >= had and len(had) > 1):
            return False
        if old.named == 1 and old.spellings:
            expected = (
                'a value, not the header again (if it is one, set header="false")'
            )
            raise Mismatch(0, None, expected).because("header")
        if text != self._header:
            self._use_header(text, new)
        self._note(REPEATED_HEADER_NOTE)
        return True

    def _read_above_rows(self, line: str) -> None:
        """A line is only a title if a header follows, and if it is not a row under that one."""
        found = self._find_header(line)
        if found and not found[0]:
            return self._use_header(*found[1:])
        self._give_back_lines()
        self._above += 1
        if not found:
            names = self._closest or [
                f"the column `{name}`" for name, _, _ in self.COLUMNS if name
            ]
            lacking = ", ".join(names[:8]).replace(", the column", ",")
            expected = f"a header in the first {MAX_HEADER_LINE} lines with {lacking}"
            raise Mismatch(0, None, expected).because("header")
        layout = found[2]
        filled = sum(bool(cell.strip()) for cell in line.split(layout.separator))
        if filled > 1 and layout.is_row(line, self._inputs):
            raise Mismatch(0, None, "the header before the first row").because("header")
        self._note(ABOVE_HEADER_NOTE)

    def _find_header(self, line: str) -> tuple[int, str, CsvLayout] | None:
        """How many lines on it starts, its text and its layout."""
        lines: list[str] = []
        opened: list[int] = []  # the latest line that may have begun a quoted cell
        more = islice(self._more_lines(), max(MAX_HEADER_LINE - 1 - self._above, 0))
        following: str | None = line
        while following is not None:
            lines.append(following)
            starts = [len(lines) - 1]
            if following.count('"') & 1:
                starts, opened = opened + starts, starts
            for start in starts:
                text = "\n".join(lines[start:])
                if self._is_comment(text) or not self._may_be_header(text):
                    continue
                layout = self._layout_under(text)
                if layout and not layout.split(text)[1]:
                    return start, text, layout
            following = next(more, None)
        return None

    def _may_be_header(self, text: str) -> bool:
        """A quick look, which spares most bad lines the full one."""
        key = _column_key(text.replace('""', '"'))
        return any(map(key.__contains__, self._keys()))

    @classmethod
    @cache
    def _keys(cls) -> list[str]:
        return [_column_key(name) for name, _, _ in cls.COLUMNS if name is not None]

    def _use_header(self, text: str, layout: CsvLayout) -> None:
        """The first two rows show whether the rows differ from it by a trailing separator."""
        place, widths = (self._stop, self._taken), []
        for line in islice(self._more_lines(), 8):
            cells, is_open = layout.split(line)
            if cells and not is_open and line.strip(layout.separator):
                is_longer = len(cells) == layout.width + 1 and not cells[-1].strip()
                if is_longer or len(cells) in (layout.named, layout.width):
                    widths.append(len(cells))
            if is_open or len(widths) == 2 or layout.width in widths:
                break
        self._stop, self._taken = place
        self._header = text
        self._layout = layout
        if len(set(widths)) == 1 and widths[0] != layout.width:
            self._layout = self._layout_under(text, widths[0])

    def _layout_under(self, header: str, width: int = 0) -> CsvLayout | None:
        unquoted = "".join(header.split('"')[::2])
        for delimiter in self.DELIMITERS:
            probe = QuotedLayout(self.RECORD, (), separator=delimiter)
            probe.spaced = delimiter != " "
            names = probe.split(header)[0] or []
            spaced = 0 < unquoted.count(f"{delimiter} ") >= len(names) - 1
            try:
                return self._bind(tuple(names), delimiter, spaced, width or len(names))
            except LookupError as error:
                if not self._closest or len(error.args) < len(self._closest):
                    self._closest = list(error.args)
        return None

    @classmethod
    @lru_cache(16)  # many small files have the same header
    def _bind(
        cls, header: tuple[str, ...], delimiter: str, spaced: bool, width: int
    ) -> CsvLayout:
        """Raises LookupError with what the header lacks."""
        names = list(header)
        exact = {name for name, _, _ in cls.COLUMNS}  # `T` is not found in `t`'s column
        keys = [None if it in exact else _column_key(it) for it in names]
        fields: list[tuple[int | str | None, Cell]] = []
        lacking = []
        for name, required, cell in cls.COLUMNS:
            if name is None:
                fields.append((cell.name, cell))
                continue
            among: Sequence[str | None] = names if name in names else keys
            key = name if name in names else _column_key(name)
            if among.count(key) > 1:
                lacking.append(f"only one column `{name}`")
            elif required and key not in among:
                lacking.append(f"the column `{name}`")
            if spaced:
                cell = copy(cell)
                cell.trim += " "
            fields.append((among.index(key) if key in among else None, cell))
        if lacking or not any(isinstance(source, int) for source, _ in fields):
            raise LookupError(*lacking or [f"the column `{c[0]}`" for c in cls.COLUMNS])
        return CsvLayout(
            cls.RECORD,
            fields,
            names=names,
            spaced=spaced,
            width=max(width, _filled(names)),
            separator=delimiter,
            comment=cls.COMMENT,
        )
