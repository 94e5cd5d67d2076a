"""Text into Arrow batches, a block of lines at a time.

A fast reader takes the lines that it is sure of. The row parser gets the others, and its
records go in at their places, so both give the same values, drops and counts.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...runtime.text.lines import LineBlock, LineParser, decode_lines, lines_with
from ..batches import Batch
from ..from_rows import batch_from_rows

Flags = NDArray[np.bool_]
Positions = NDArray[Any]


class Sieve:
    """Lines that each end in LF, and which of them are in doubt."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.codes = np.frombuffer(data, np.uint8)
        self._breaks = self.codes == 10
        self.count = int(np.count_nonzero(self._breaks))
        self.doubt: Flags = np.zeros(self.count, bool)
        self.lines: Positions = np.arange(
            self.count
        )  # the line of each row that is read

    @cached_property
    def starts(self) -> Positions:
        """Of each line, and of the one after the last."""
        return np.concatenate(([0], np.flatnonzero(self._breaks) + 1))

    def suspect_at(self, positions: Positions) -> None:
        if len(positions):
            self.doubt[np.searchsorted(self.starts, positions, "right") - 1] = True

    def suspect_lines(self, lines: Iterable[int]) -> None:
        self.doubt[np.fromiter(lines, np.int64)] = True

    def suspect_texts(self, texts: Iterable[str], comment: str = "") -> None:
        for text in texts:
            needle = text.encode("utf-8", "surrogatepass")
            self.suspect_lines(lines_with(self.data, needle, b"\n"))
        if comment and self.data.startswith(comment.encode("utf-8", "surrogatepass")):
            self.doubt[0] = True

    def suspect_undecoded(self) -> None:
        if not self.data.isascii():
            try:
                pa.array([self.data], pa.binary()).cast(pa.string())
            except pa.ArrowInvalid:
                doubts: set[int] = set()
                decode_lines(self.data, doubts)
                self.suspect_lines(doubts)

    def count_in_lines(self, positions: Positions) -> Positions:
        return np.diff(np.searchsorted(positions, self.starts))

    def sure_lines(self) -> Any:
        """A buffer without the doubtful lines. It sets `lines`."""
        if not self.doubt.any():
            return pa.py_buffer(self.data)
        self.lines = np.flatnonzero(~self.doubt)
        buffers = [None, pa.py_buffer(self.starts), pa.py_buffer(self.data)]
        kept = pa.Array.from_buffers(pa.large_binary(), self.count, buffers)
        size = int(np.diff(self.starts)[self.lines].sum())
        return kept.take(self.lines).buffers()[2].slice(0, size)


class ArrowLines(LineParser[Batch]):
    """Goes before a format's parser, and makes it give (table name, batch) pairs."""

    CHUNK_SIZE = 1 << 22
    FULL_CHUNKS = True
    BLOCK_SIZE = 5 << 20
    SMALL_BLOCK: ClassVar[int] = 1 << 14  # the row parser is quicker below this
    TABLES: ClassVar[dict[type, tuple[str, pa.Schema]]]

    def __init__(
        self,
        structure: str | None = None,
        threads: int = 1,
        order: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._structure = structure
        self._threads = threads
        self._order = order
        self._first_number = 0  # of the block's records in the input

    def _read_columns(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        """A row for each of `sieve.lines`, or None to leave the block to the row parser."""
        return None

    def _table_of(self, record: type) -> tuple[str, pa.Schema]:
        return self.TABLES[record]

    def _emit(
        self, name: str, batch: pa.RecordBatch, out: list[Any], places: Any = None
    ) -> None:
        """`places` are those of the rows among the block's records, if they have gaps."""
        if self._order:
            numbers = np.arange(batch.num_rows) if places is None else np.array(places)
            numbers = (numbers + self._first_number).astype(np.uint64)
            batch = batch.append_column("_number", pa.array(numbers))
        out.append((name, batch))

    def _count_records(self, out: list[Batch]) -> int:
        return sum(self._counts) - self._sent

    def _read_block(self, block: LineBlock, out: list[Any]) -> None:
        self._first_number = self._number + self._count_records(out) + 1
        if self._layout and not self._refusal and len(block.data) >= self.SMALL_BLOCK:
            name, schema = self._table_of(
                getattr(self._layout, "record", None) or next(iter(self.TABLES))
            )
            sieve = Sieve(block.data)
            sieve.suspect_undecoded()
            if (columns := self._read_columns(sieve, schema)) is not None:
                if batch := self._merge(block, sieve, columns, schema):
                    self._emit(name, batch, out)
                return
        records: list[Any] = []
        super()._read_block(block, records)
        for record in dict.fromkeys(map(type, records)):
            name, schema = self._table_of(record)
            if self._structure in (None, name):
                places = [at for at, it in enumerate(records) if type(it) is record]
                own = [records[at] for at in places]
                batch = batch_from_rows(own, schema, self._escaped)
                self._emit(name, batch, out, places)

    def _merge(
        self, block: LineBlock, sieve: Sieve, columns: list[pa.Array], schema: pa.Schema
    ) -> pa.RecordBatch:
        block.count = sieve.count
        doubts = np.flatnonzero(sieve.doubt).tolist()
        is_as_given = (
            self._codec == "utf-8"
            and self._source[block.stop - 1] == 10
            and block.stop - block.start == len(block.data)
        )
        if doubts and is_as_given:
            block.starts = (sieve.starts + block.start).tolist()
        settled = self._settle(block, doubts)
        if not doubts:
            return pa.RecordBatch.from_arrays(columns, schema=schema)
        for index, after, _ in settled:
            sieve.doubt[index:after] = True
        sieve.doubt[block.count :] = True
        rows = np.flatnonzero(~sieve.doubt[sieve.lines])
        if found := [(index, records[0]) for index, _, records in settled if records]:
            places, records = zip(*found)
            extra = batch_from_rows(records, schema, self._escaped)
            before = np.searchsorted(sieve.lines[rows], places)
            rows = np.insert(rows, before, np.arange(len(places)) + len(sieve.lines))
            columns = [pa.concat_arrays(pair) for pair in zip(columns, extra.columns)]
        return pa.RecordBatch.from_arrays(columns, schema=schema).take(rows)
