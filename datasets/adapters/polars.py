"""A dataset as a Polars IO plugin."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

from .types import converted, engine_schema

if TYPE_CHECKING:
    from ..dataset import Dataset

_FRAME_SIZE = 1 << 20
_MOST_JOINED = 7


def lazy_frame(dataset: Dataset) -> pl.LazyFrame:
    def frames(
        columns: list[str] | None,
        predicate: pl.Expr | None,
        limit: int | None,
        batch_size: int | None,
    ) -> Iterator[pl.DataFrame]:
        schema = engine_schema(dataset.schema_of(columns))
        batches = dataset.to_batches(columns)
        for batch in _joined(batches) if limit is None else batches:
            frame = pl.DataFrame(converted(batch[:limit], schema))
            yield frame if predicate is None else frame.filter(predicate)
            if limit is not None and (limit := limit - len(batch)) <= 0:
                return

    empty = pl.DataFrame(engine_schema(dataset.schema).empty_table())
    return register_io_source(frames, schema=empty.schema)


def _joined(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Each frame has a fixed cost in Polars, which tells where there are few columns."""
    for first in batches:
        count = min(_FRAME_SIZE // (first.nbytes + 1), _MOST_JOINED)
        more = list(islice(batches, count))
        yield from pa.Table.from_batches([first, *more]).combine_chunks().to_batches()
