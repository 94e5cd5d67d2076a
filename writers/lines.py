"""The writers of JSON Lines and CSV."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import IO, TYPE_CHECKING, Any

from ..generator import types
from .base import InOrder, Rows, Writer
from .layout import LineLayout, json_layout
from .row_text import FORMULAS, RowText, encode_lines

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_A_TIME = 1 << 16  # about


class _TextWriter(Writer):
    def __init__(self, file: IO[bytes], threads: int) -> None:
        super().__init__()
        self._file = file
        self._jobs = InOrder(self._write_formatted, threads)

    def _write_formatted(self, formatted: tuple[pa.Buffer, int]) -> None:
        text, formulas = formatted
        self._file.write(text)
        if formulas:
            self.notes[FORMULAS] += formulas

    def _submit(self, batch: pa.RecordBatch, layout: LineLayout) -> None:
        from .batch_text import batch_text

        jobs = max(round(batch.num_rows / _ROWS_AT_A_TIME), 1)
        step = batch.num_rows // jobs + 1
        for start in range(0, batch.num_rows, step):
            self._jobs.submit(batch_text, batch.slice(start, step), layout)

    def _write_now(self, text: bytes) -> None:
        self._jobs.drain()
        self._file.write(text)

    def flush(self) -> None:
        self._jobs.drain()


class LineWriter(_TextWriter):
    """A batch holds undecodable bytes as \\xNN, so only rows give JSON their escapes."""

    def __init__(self, file: IO[bytes], layout: LineLayout, threads: int = 1) -> None:
        super().__init__(file, threads)
        self._layout = layout
        self._rows = RowText(layout, self.notes, self.escaped)
        if not layout.json:
            file.write(self._rows.header().encode())

    def write_rows(self, records: Rows) -> None:
        self._write_now(encode_lines(self._rows.lines(records)))

    def write_batch(self, batch: pa.RecordBatch) -> None:
        self._submit(batch, self._layout)


class MixedJsonWriter(_TextWriter):
    """Records of several structures as one stream of JSON Lines, in the input's order.

    `table_of` gives the name and the type of a class of record. Without `tagged`, the
    lines have no `_structure`.
    """

    def __init__(
        self,
        file: IO[bytes],
        table_of: Callable[[type], tuple[str, types.Tuple]],
        tagged: bool = True,
        threads: int = 1,
    ) -> None:
        super().__init__(file, threads)
        self._table_of = table_of
        self._tagged = tagged
        self._texts: dict[type, RowText] = {}

    def _layout(self, name: str, record: types.Tuple) -> LineLayout:
        return json_layout(record, name if self._tagged else None)

    def write_rows(self, records: Rows) -> None:
        lines = {}
        for kind, group in by_class(records).items():
            if kind not in self._texts:
                layout = self._layout(*self._table_of(kind))
                self._texts[kind] = RowText(layout, self.notes, self.escaped)
            lines[kind] = iter(self._texts[kind].lines(group))
        in_order = map(next, map(lines.__getitem__, map(type, records)))
        self._write_now(encode_lines(in_order))

    def write_named(self, name: str, type: types.Tuple, batch: pa.RecordBatch) -> None:
        self._submit(batch, self._layout(name, type))

    def write_numbered(
        self, batches: Sequence[tuple[str, types.Tuple, pa.RecordBatch]]
    ) -> None:
        """Batches of one stretch of input, each with its records' numbers as last column."""
        from .batch_text import merged_text

        parts = [(batch, self._layout(name, type)) for name, type, batch in batches]
        if parts:
            self._jobs.submit(merged_text, parts)


def by_class(records: Rows) -> dict[type, Rows]:
    kinds = dict.fromkeys(map(type, records))
    if len(kinds) == 1:
        return dict.fromkeys(kinds, records)
    groups: dict[type, Any] = {kind: [] for kind in kinds}
    for record in records:
        groups[type(record)].append(record)
    return groups
