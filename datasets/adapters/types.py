"""Batches in the types that an engine has. No conversion changes a value."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa

from ...writers.portable import portable_batch, portable_schema

Leaves = Callable[[pa.DataType], pa.DataType]


def engine_schema(schema: pa.Schema, leaves: Leaves = lambda it: it) -> pa.Schema:
    """`leaves` gives the engine's type for each one that is not nested."""
    if not schema:
        return schema
    fields = portable_schema(schema)
    return pa.schema(it.with_type(_retyped(it.type, leaves)) for it in fields)


def _retyped(type: pa.DataType, leaves: Leaves) -> pa.DataType:
    if pa.types.is_struct(type):
        return pa.struct([it.with_type(_retyped(it.type, leaves)) for it in type])
    if pa.types.is_map(type):
        return pa.map_(
            _retyped(type.key_type, leaves), _retyped(type.item_type, leaves)
        )
    if pa.types.is_nested(type):
        return pa.list_(_retyped(type.value_type, leaves))
    return leaves(type)


def converted(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """To a result of `engine_schema`. A value that does not fit is refused."""
    if batch.schema == schema:
        return batch
    arrays = []
    for array, field in zip(portable_batch(batch).columns, schema):
        try:
            arrays.append(array.cast(field.type))
        except pa.ArrowInvalid as error:
            raise ValueError(
                f"the engine has no type that holds the column {field.name!r} exactly: "
                f"leave it out, or read it as an integer ({error})"
            ) from None
    return pa.record_batch(arrays, schema)
