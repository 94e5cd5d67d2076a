"""A dataset as a DuckDB relation.

DuckDB pushes its projection only into pyarrow's datasets, of which it calls `schema` and `scanner`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from .types import converted, engine_schema

if TYPE_CHECKING:
    from ..dataset import Dataset


def relation(dataset: Dataset, connection: Any) -> Any:
    return (connection or duckdb).from_arrow(_Scannable(dataset))


def _duckdb_type(type: pa.DataType) -> pa.DataType:
    # With a zone, DuckDB would cut it to microseconds.
    if pa.types.is_timestamp(type) and type.unit == "ns":
        return pa.timestamp("ns")
    return type


class _Scannable(ds.InMemoryDataset):  # type: ignore[misc]
    def __init__(self, dataset: Dataset) -> None:
        super().__init__([], engine_schema(dataset.schema, _duckdb_type))
        self._dataset = dataset

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> _Scanner:
        return _Scanner(self._dataset, columns, filter)


class _Scanner:
    """pyarrow's own would read far ahead of a limit."""

    def __init__(
        self, dataset: Dataset, columns: list[str] | None, filter: Any
    ) -> None:
        self._dataset, self._columns, self._filter = dataset, columns, filter

    def to_reader(self) -> pa.RecordBatchReader:
        schema = engine_schema(self._dataset.schema_of(self._columns), _duckdb_type)
        return pa.RecordBatchReader.from_batches(schema, self._batches(schema.names))

    def _batches(self, wanted: list[str]) -> Iterator[pa.RecordBatch]:
        # DuckDB leaves the filter to us. Only its text tells which columns it may need.
        text = "" if self._filter is None else str(self._filter)
        names = [it for it in self._dataset.schema.names if it in wanted or it in text]
        schema = engine_schema(self._dataset.schema_of(names), _duckdb_type)
        for batch in self._dataset.to_batches(names):
            batch = converted(batch, schema)
            kept = (
                pa.table(batch).filter(self._filter).to_batches() if text else [batch]
            )
            yield from (it.select(wanted) for it in kept)
