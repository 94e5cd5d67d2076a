"""A dataset as a Dask DataFrame."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING, Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

if TYPE_CHECKING:
    from ..dataset import Dataset
    from ..parts import Part


def data_frame(dataset: Dataset, parts: list[Part]) -> Any:
    empty = _as_pandas(dataset.schema.empty_table())
    if not parts:
        return dd.from_pandas(empty)
    # Dask knows results by their arguments, and would give those of files that have changed.
    arguments = [dataset, uuid.uuid4().hex]
    return dd.from_map(
        _partition, parts, args=arguments, meta=empty, enforce_metadata=False
    )


def _partition(
    part: Part, dataset: Dataset, _scan: str, columns: list[str] | None = None
) -> Any:
    """Dask pushes its projection into a parameter named `columns`."""
    batches = dataset.read_part(part, columns)
    return _as_pandas(pa.Table.from_batches(batches, dataset.schema_of(columns)))


def _as_pandas(table: pa.Table) -> Any:
    # NumPy's types would turn integers with nulls into floats.
    return table.to_pandas(types_mapper=pd.ArrowDtype)
