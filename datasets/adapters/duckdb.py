"""A dataset as a DuckDB relation.

DuckDB pushes its projection only into pyarrow's datasets, of which it calls `schema` and `scanner`.
"""

from __future__ import annotations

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

    def __init__(self, dataset: Dataset, columns: list[str] | None, filter: Any) -> None:
        self._dataset, self._columns, self._filter = dataset, columns, filter

    def to_reader(self) -> pa.RecordBatchReader:
        schema = engine_schema(self._dataset.schema_of(self._columns), _duckdb_type)
        found = self._dataset.to_batches(self._columns)
        batches = (converted(it, schema) for it in found)
        if self._filter is not None:  # DuckDB does not test it again
            kept = (pa.table(it).filter(self._filter) for it in batches)
            batches = (batch for table in kept for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(schema, batches)
