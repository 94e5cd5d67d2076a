"""Split rows by the values of columns, into the folders of Hive's layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from ..arrays import to_arrow, to_numpy
from ..errors import BadFile

_NULL = "__HIVE_DEFAULT_PARTITION__"
_LONGEST_NAME = 255


def partitions(
    table: str, batch: pa.RecordBatch, columns: Sequence[str]
) -> Iterator[tuple[str, pa.RecordBatch]]:
    """Each folder, with its rows in their order and without the columns that it names."""
    if not columns:
        yield "", batch
        return
    name, *further = columns
    values = _as_text(table, batch, name).dictionary_encode(null_encoding="encode")
    numbers = to_numpy(values.indices, np.int32)
    rows, start = batch.drop_columns([name]), 0
    if len(values.dictionary) > 1:
        rows = rows.take(to_arrow(np.argsort(numbers, kind="stable")))
    for value, count in zip(values.dictionary.to_pylist(), np.bincount(numbers)):
        for inner, part in partitions(table, rows.slice(start, count), further):
            yield f"{_folder(name, value)}/{inner}", part
        start += count


def _as_text(table: str, batch: pa.RecordBatch, name: str) -> pa.Array:
    if name not in batch.schema.names:
        raise BadFile(f"the table `{table}` has no column `{name}` to partition by")
    if batch.num_columns == 1:
        raise BadFile(f"the table `{table}` has only the columns of `partition_by`")
    try:
        return batch.column(name).cast(pa.string())
    except pa.ArrowException as error:
        raise BadFile(f"`{name}` cannot name a partition: {error}") from None


def _folder(name: str, value: str | None) -> str:
    # DuckDB reads the plain word as a null.
    if value and value.upper() == "NULL":
        text = f"%{ord(value[0]):02X}{value[1:]}"
    else:
        text = _NULL if value is None else quote(value, safe="")
    folder = f"{quote(name, safe='')}={text}"
    if len(folder) > _LONGEST_NAME:
        raise BadFile(f"a value of `{name}` is too long for a folder: {text[:40]}...")
    return folder
