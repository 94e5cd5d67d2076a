"""Lists, nested records and nulls."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ..from_rows import array_from_values
from ..kernels import Vector, allocate, inlined, kernel, load_byte
from .found import Places, number_array

_TOO_MANY = "one chunk of input gives a column of over 2,147,483,647 items of lists"


def list_offsets(counts: Vector) -> Vector:
    offsets = allocate(len(counts) + 1, np.int32)
    offsets[0] = 0
    np.cumsum(counts, dtype=np.int32, out=offsets[1:])
    if offsets.min() < 0:  # no count is so large that a sum could wrap past these
        raise OverflowError(_TOO_MANY)
    return offsets


def even_offsets(rows: int, count: int) -> Vector:
    if rows * count >= 1 << 31:
        raise OverflowError(_TOO_MANY)
    return np.arange(0, (rows + 1) * count, count, dtype=np.int32)


def spread(at: Vector, offset: int, offsets: Vector, stride: int) -> Vector:
    """The positions of the items of lists whose items have one size."""
    items = allocate(int(offsets[-1]) + 4, np.int32)
    _spread(at, offset, offsets, stride, items)
    return items[:-4]


@kernel
def _spread(
    at: Vector, offset: int, offsets: Vector, stride: int, items: Vector
) -> None:
    for row in range(len(at)):
        position, item = at[row] + offset, max(0, offsets[row])
        while True:  # four at a time, even past the list's end, as most lists are short
            for i in range(4):
                items[item + i] = position + i * stride
            position, item = position + 4 * stride, item + 4
            if item >= offsets[row + 1]:
                break


def list_array(offsets: Vector, items: pa.Array) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets)]
    return pa.Array.from_buffers(
        pa.list_(items.type), len(offsets) - 1, buffers, 0, children=[items]
    )


def struct_array(rows: int, members: dict[str, pa.Array]) -> pa.Array:
    type = pa.struct([(name, array.type) for name, array in members.items()])
    return pa.Array.from_buffers(type, rows, [None], 0, children=list(members.values()))


def null_unless(valid: Vector, array: pa.Array) -> pa.Array:
    type = array.type
    own = array.buffers()[: type.num_buffers]
    bits = np.packbits(valid.astype(bool, copy=False), bitorder="little")
    if array.null_count:
        bits &= np.frombuffer(own[0], np.uint8, len(bits))
    children = [array.values] if pa.types.is_list(type) else None
    if pa.types.is_struct(type):
        children = [array.field(i) for i in range(type.num_fields)]
    return pa.Array.from_buffers(
        type, len(array), [pa.py_buffer(bits), *own[1:]], children=children
    )


def default_unless(fed: Vector, array: pa.Array, default: Any) -> pa.Array:
    if fed.all():
        return array
    return null_unless(fed, array).fill_null(
        array_from_values([default], array.type, "", {})[0]
    )


def text_differs(array: pa.Array, null: str) -> Vector:
    import pyarrow.compute

    flags = pyarrow.compute.not_equal(array, null).buffers()[1]
    return np.unpackbits(
        np.frombuffer(flags, np.uint8), count=len(array), bitorder="little"
    )


@inlined
def is_filled(data: Vector, at: int, size: int, byte: int) -> bool:
    end = at + size
    while at < end and load_byte(data, at) == byte:
        at += 1
    return at == end


def unless_filled(places: Places, fills: bytes) -> Vector:
    """The places' `at`, but absent where they hold nothing but one of those bytes."""
    at, size = allocate(len(places.at), np.int32), int(places.size)
    table = np.zeros(256, np.uint8)
    table[list(fills)] = 1
    _blank_filled(places.data, places.at, places.offset, size, table, places.hole, at)
    return at


@kernel
def _blank_filled(
    data: Vector,
    at: Vector,
    offset: int,
    size: int,
    fills: Vector,
    hole: int,
    out: Vector,
) -> None:
    for i in range(len(at)):
        start = at[i] + offset
        first = load_byte(data, start)
        out[i] = at[i]
        if load_byte(fills, first) and is_filled(data, start, size, first):
            out[i] = hole


def merged_array(type: pa.DataType, *cases: tuple[Vector, pa.Array]) -> pa.Array:
    """One column for the cases of a switch: for each, where it is chosen, and its column."""
    chosen = [it for it in cases if it[0].any()] or cases[:1]
    arrays = [it if it.type == type else it.cast(type) for _, it in chosen]
    if len(arrays) == 1:
        return arrays[0]
    rows = np.arange(len(arrays[0]), dtype=np.int64)
    for number, (has, _) in enumerate(chosen):
        rows += has * np.int64(number * len(rows))
    return pa.concat_arrays(arrays).take(number_array(rows, pa.int64()))
