"""Gather what a file loses, with the reason and the data."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..columnar.from_rows import batch_from_rows
from ..datasets.rejects import REJECT, Reject
from ..writers import open_writer
from .arrays import record_numbers, to_arrow, unnumbered
from .workers.spool import Spool

SCHEMA = pa.schema(REJECT.arrow(pa))
_HELD_BYTES = 1 << 20


class Rejects:
    """Spools rows of `SCHEMA`. Read `spool` only after `flush`."""

    def __init__(self, path: Path) -> None:
        self.spool = Spool(path)
        self._rows: list[Reject] = []
        self._held = 0

    def add_rows(
        self,
        reason: str,
        comment: str | Sequence[str] | pa.Array,
        table: str,
        rows: pa.RecordBatch,
    ) -> None:
        if not len(rows):
            return
        self.flush()
        known = {
            "reason": _repeated(reason, len(rows)),
            "comment": _repeated(comment, len(rows))
            if isinstance(comment, str)
            else _texts(comment),
            "record": to_arrow(record_numbers(rows)),
            "table": _repeated(table, len(rows)),
            "data": _as_json(unnumbered(rows)),
        }
        columns = [known.get(f.name, pa.nulls(len(rows), f.type)) for f in SCHEMA]
        self.spool.write([("", pa.RecordBatch.from_arrays(columns, schema=SCHEMA))])

    def add(self, reject: Reject) -> None:
        self._rows.append(reject)
        self._held += len(reject.data or "") + 200
        if self._held > _HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self.spool.write([("", batch_from_rows(self._rows, SCHEMA, {}))])
            self._rows, self._held = [], 0


def _texts(texts: Sequence[str] | pa.Array) -> pa.Array:
    if isinstance(texts, pa.Array):
        return texts.cast(pa.string())
    encoded = [text.encode("utf-8", "backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def _repeated(text: str, count: int) -> pa.Array:
    return pa.repeat(_texts([text])[0], count)


def _as_json(rows: pa.RecordBatch) -> pa.Array:
    lines = io.BytesIO()
    writer = open_writer("jsonl", lines, schema=rows.schema)
    writer.write_batch(rows)
    writer.close()
    return pc.split_pattern(_texts([lines.getvalue().decode()]), "\n").flatten()[:-1]
