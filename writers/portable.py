"""Columns in forms that pyarrow, Polars and DuckDB all read exactly.

Polars refuses a decimal of more than 38 digits, and DuckDB rounds it to a double, so it becomes
text. Parquet has no record without members, so that becomes the text `{}`.
"""

from __future__ import annotations

from decimal import Decimal

import pyarrow as pa

_MOST_DIGITS = 38


def is_portable(type: pa.DataType) -> bool:
    if pa.types.is_dictionary(type):
        return is_portable(type.value_type)
    if pa.types.is_decimal256(type) or type == pa.struct([]):
        return False
    return all(is_portable(type.field(n).type) for n in range(type.num_fields))


def portable_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    arrays = [_portable(column) for column in batch.columns]
    fields = (it.with_type(array.type) for it, array in zip(batch.schema, arrays))
    return pa.record_batch(arrays, pa.schema(fields, batch.schema.metadata))


def portable_schema(schema: pa.Schema) -> pa.Schema:
    if all(map(is_portable, schema.types)):
        return schema
    empty = [pa.nulls(0, it.type) for it in schema]
    return portable_batch(pa.record_batch(empty, schema)).schema


def _portable(array: pa.Array) -> pa.Array:
    type = array.type
    if is_portable(type):
        return array
    if pa.types.is_dictionary(type):
        return _portable(array.dictionary_decode())
    if pa.types.is_decimal(type):
        if type.precision > _MOST_DIGITS:
            return _decimal_texts(array)
        return array.cast(pa.decimal128(type.precision, type.scale))
    if type == pa.struct([]):
        texts = [None if it is None else "{}" for it in array.to_pylist()]
        return pa.array(texts, pa.string())
    if pa.types.is_struct(type):
        parts = [_portable(array.field(n)) for n in range(type.num_fields)]
        fields = [it.with_type(part.type) for it, part in zip(type, parts)]
        return pa.StructArray.from_arrays(parts, fields=fields, mask=array.is_null())
    items = _portable(array.values)
    own = array.buffers()[: type.num_buffers]
    return pa.Array.from_buffers(
        _holding(type, items.type), len(array), own, -1, array.offset, [items]
    )


def _decimal_texts(array: pa.Array) -> pa.Array:
    """As in CSV. Arrow gives small numbers an exponent."""
    import pyarrow.compute as pc

    texts = array.cast(pa.string())
    small = texts.filter(pc.match_substring(texts, "E")).unique()
    plain = pa.array([f"{Decimal(it):f}" for it in small.to_pylist()], pa.string())
    return pc.coalesce(plain.take(pc.index_in(texts, small)), texts)


def _holding(collection: pa.DataType, item: pa.DataType) -> pa.DataType:
    if pa.types.is_map(collection):
        return pa.map_(*item)
    if pa.types.is_fixed_size_list(collection):
        return pa.list_(item, collection.list_size)
    return pa.large_list(item) if pa.types.is_large_list(collection) else pa.list_(item)
