"""The writers of Parquet and Arrow files."""

from __future__ import annotations

from typing import IO, Any

import pyarrow as pa

from ..columnar.from_rows import batch_from_rows
from ..generator import types
from .base import InOrder, Misfit, Rows, Writer
from .parquet_parts import JoinedParquet
from .portable import portable_batch, portable_schema

_ROWS_IN_A_BATCH = 1 << 13
_GROUP_ROWS = 1 << 17
_GROUP_BYTES = 16 << 20
# A column that outgrows this gains nothing from a dictionary, and filling one is slow.
_DICTIONARY_BYTES = 128 << 10


class _TableWriter(Writer):
    """Gathers rows into batches of a useful size."""

    def __init__(self, type: types.Tuple, schema: pa.Schema | None) -> None:
        super().__init__()
        self._given = pa.schema(type.arrow(pa)) if schema is None else schema
        self._schema = portable_schema(self._given)
        self._converts = self._schema != self._given
        self._rows: list[Any] = []

    def write_rows(self, records: Rows) -> None:
        self._rows += records
        if len(self._rows) >= _ROWS_IN_A_BATCH:
            self.flush()

    def write_batch(self, batch: pa.RecordBatch) -> None:
        self.flush()
        if batch.num_rows:
            self._write(portable_batch(batch) if self._converts else batch)

    def flush(self) -> None:
        rows, self._rows = self._rows, []
        if not rows:
            return
        try:
            batch = batch_from_rows(rows, self._given, self.escaped, self.notes)
        except (OverflowError, pa.ArrowInvalid) as error:
            raise Misfit(
                "it has a time outside the years 1678 to 2261, or a null as the key of a "
                f"map ({error}). With --engine arrow, just such records are dropped"
            ) from None
        self.write_batch(batch)

    def _write(self, batch: pa.RecordBatch) -> None:
        raise NotImplementedError


class ArrowWriter(_TableWriter):
    """The IPC file format, also known as Feather."""

    def __init__(
        self, file: IO[bytes], type: types.Tuple, schema: pa.Schema | None, threads: int
    ) -> None:
        super().__init__(type, schema)
        self._writer = pa.ipc.new_file(pa.PythonFile(file, "w"), self._schema)

    def _write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)

    def close(self) -> None:
        self.flush()
        self._writer.close()


class ParquetWriter(_TableWriter):
    """Encodes row groups side by side. The bytes do not depend on `threads`."""

    def __init__(
        self, file: IO[bytes], type: types.Tuple, schema: pa.Schema | None, threads: int
    ) -> None:
        super().__init__(type, schema)
        self._file = file
        self._joined = JoinedParquet(file)
        self._jobs = InOrder(self._joined.add, threads)
        self._group: list[pa.RecordBatch] = []
        self._group_rows = self._group_bytes = 0
        self._started = False

    def _write(self, batch: pa.RecordBatch) -> None:
        while batch.num_rows:
            room = _GROUP_ROWS - self._group_rows
            part, batch = batch[:room], batch[room:]
            self._group.append(part)
            self._group_rows += part.num_rows
            self._group_bytes += part.nbytes
            if self._group_rows == _GROUP_ROWS or self._group_bytes >= _GROUP_BYTES:
                self._flush_group()

    def _flush_group(self) -> None:
        self._jobs.submit(_encode, pa.Table.from_batches(self._group, self._schema))
        self._group, self._group_rows, self._group_bytes = [], 0, 0
        self._started = True

    def close(self) -> None:
        self.flush()
        if not self._started:  # one part is a whole file already
            self._file.write(_encode(pa.Table.from_batches(self._group, self._schema)))
            return
        if self._group:
            self._flush_group()
        self._jobs.drain()
        self._joined.finish()


def _encode(table: pa.Table) -> memoryview:
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(
        table, sink, dictionary_pagesize_limit=_DICTIONARY_BYTES, write_page_index=False
    )
    return memoryview(sink.getvalue())
