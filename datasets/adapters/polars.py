"""A dataset as a Polars IO plugin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl
from polars.io.plugins import register_io_source

from .types import converted, engine_schema

if TYPE_CHECKING:
    from ..dataset import Dataset


def lazy_frame(dataset: Dataset) -> pl.LazyFrame:
    def frames(
        columns: list[str] | None,
        predicate: pl.Expr | None,
        limit: int | None,
        batch_size: int | None,
    ) -> Iterator[pl.DataFrame]:
        schema = engine_schema(dataset.schema_of(columns))
        for batch in dataset.to_batches(columns):
            frame = pl.DataFrame(converted(batch[:limit], schema))
            yield frame if predicate is None else frame.filter(predicate)
            if limit is not None and (limit := limit - len(batch)) <= 0:
                return

    empty = pl.DataFrame(engine_schema(dataset.schema).empty_table())
    return register_io_source(frames, schema=empty.schema)
