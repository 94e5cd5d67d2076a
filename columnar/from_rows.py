"""Arrow batches from records that are Python objects. It needs no Numba."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa

from ..runtime.ordering import in_order
from ..runtime.times import LOST_MACHINE_IDS, to_nanoseconds

_UNDECODED = re.compile("[\ud800-\udfff]")


def escape_undecoded(text: str) -> str:
    """Write each byte that did not decode as \\xNN, and half a UTF-16 pair as \\uNNNN."""

    def spell(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code & 255:02x}" if code >> 8 == 0xDC else f"\\u{code:04x}"

    return _UNDECODED.sub(spell, text)


def count_escaped(escaped: dict[str, int], field: str, count: int) -> None:
    if count:
        escaped[field] = escaped.get(field, 0) + count


def batch_from_rows(
    records: Sequence[Sequence[Any]],
    schema: pa.Schema,
    escaped: dict[str, int],
    notes: dict[str, int] | None = None,
) -> pa.RecordBatch:
    """`escaped` counts, by field, the values that `escape_undecoded` changed.

    `notes` counts the machine ids of times, for which Arrow has no place.
    """
    if not schema:
        return batch_of({}, schema, len(records))
    if not any(
        pa.types.is_nested(it) or _counts_nanoseconds(it) for it in schema.types
    ):
        # One call for all is quicker, but text may need the care of `array_from_values`.
        with suppress(UnicodeEncodeError, pa.ArrowTypeError, pa.ArrowInvalid):
            return pa.RecordBatch.from_struct_array(
                pa.array(records, pa.struct(schema))
            )
    columns = zip(*records) if records else [()] * len(schema)
    arrays = [
        array_from_values(c, f.type, f.name, escaped, notes)
        for c, f in zip(columns, schema)
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def batch_of(
    arrays: dict[str, pa.Array], schema: pa.Schema, count: int
) -> pa.RecordBatch:
    """Of some of the schema's columns. It has `count` rows even without any."""
    if not arrays:
        return pa.record_batch({"": pa.nulls(count)}).select([])
    schema = pa.schema(map(schema.field, arrays))
    return pa.RecordBatch.from_arrays(list(arrays.values()), schema=schema)


def _counts_nanoseconds(type: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(type) and type.unit == "ns")


def array_from_values(
    values: Sequence[Any],
    type: pa.DataType,
    field: str,
    escaped: dict[str, int],
    notes: dict[str, int] | None = None,
) -> pa.Array:
    def inner(items: Sequence[Any], type: pa.DataType) -> pa.Array:
        return array_from_values(items, type, field, escaped, notes)

    if type == pa.string():
        return _strings_from_values(values, field, escaped)
    if _counts_nanoseconds(type):
        if notes is not None:
            lost = sum(1 for v in values if getattr(v, "machine_id", 0))
            count_escaped(notes, LOST_MACHINE_IDS, lost)
        return pa.array(
            [None if v is None else to_nanoseconds(v) for v in values], type
        )
    if not pa.types.is_nested(type):
        return pa.array(values, type)
    mask = pa.array([v is None for v in values], pa.bool_()) if None in values else None
    if pa.types.is_struct(type):
        rows = [(v.real, v.imag) if isinstance(v, complex) else v for v in values]
        if not type.num_fields:
            return pa.array([None if row is None else {} for row in rows], type)
        parts = [
            inner([None if row is None else row[i] for row in rows], part.type)
            for i, part in enumerate(type)
        ]
        return pa.StructArray.from_arrays(parts, fields=list(type), mask=mask)
    lists = [
        list(v.items()) if isinstance(v, dict) else in_order(v or []) for v in values
    ]
    offsets = pa.array(list(accumulate(map(len, lists), initial=0)), pa.int32())
    items = list(chain.from_iterable(lists))
    if pa.types.is_map(type):
        keys = inner([pair[0] for pair in items], type.key_type)
        entries = inner([pair[1] for pair in items], type.item_type)
        return pa.MapArray.from_arrays(offsets, keys, entries, type, mask=mask)
    return pa.ListArray.from_arrays(
        offsets, inner(items, type.value_type), type, mask=mask
    )


def _strings_from_values(
    values: Sequence[Any], field: str, escaped: dict[str, int]
) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except (UnicodeEncodeError, pa.ArrowTypeError):  # undecoded bytes, or decimals
        texts = [None if value is None else str(value) for value in values]
    clean = [text and escape_undecoded(text) for text in texts]
    count_escaped(escaped, field, sum(a != b for a, b in zip(texts, clean)))
    return pa.array(clean, pa.string())
