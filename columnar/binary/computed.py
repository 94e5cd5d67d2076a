"""What the expressions of a definition need in kernels, and the columns of computed fields.

Every integer is an int64 here. `unsigned` says that one stands for a uint64.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels import (
    Vector,
    allocate,
    inlined,
    load_byte,
    wrapping_product,
    wrapping_sum,
)
from .found import Found, Places, number_array
from .numbers import bits_array, numbers_of

IN_DATA = 1 << 31  # marks a span of the data among spans of the heap
_SPARE_BYTES = 64  # words are loaded past a value's end


@inlined
def word_as_float(word: int, unsigned: bool) -> float:
    return float(np.uint64(word)) if unsigned else float(word)


@inlined
def did_not_wrap(word: int, unsigned: bool, estimate: float) -> bool:
    """A result that wrapped is off by 2^64 or more; the same operation on floats by far less."""
    return abs(word_as_float(word, unsigned) - estimate) < 2.0**62


@inlined
def wrapping_difference(one: int, other: int) -> int:
    return wrapping_sum(one, wrapping_product(other, -1))


@inlined
def unsigned_quotient(one: int, other: int) -> int:
    return np.int64(np.uint64(one) // np.uint64(other))  # type: ignore[return-value]


@inlined
def unsigned_remainder(one: int, other: int) -> int:
    return np.int64(np.uint64(one) % np.uint64(other))  # type: ignore[return-value]


@inlined
def span_size(data: Vector, span: int) -> int:
    return span & 0xFFFFFFFF


@inlined
def span_byte(data: Vector, span: int, index: int) -> int:
    return load_byte(data, (span >> 32) + index)


def computed_values(
    compute: Callable[..., None],
    dtype: Any,
    floats: tuple[float, ...],
    count: int,
    *columns: pa.Array,
) -> Vector:
    values = allocate(count, dtype)
    compute(values, floats, *map(numbers_of, columns))
    return values


def span_places(found: Found, field: str, spans: Vector) -> Places:
    at, sizes = (spans >> 32).astype(np.int32), (spans & IN_DATA - 1).astype(np.int32)
    at[sizes == 0] = 0  # it is read too, and a heap's place may lie beyond the data
    in_heap = (spans & IN_DATA == 0) & (sizes > 0)
    if not in_heap.any():
        return found.places(field, at, 0, sizes)
    held = [found.heap, np.zeros(_SPARE_BYTES, np.uint8)]
    if (spans & IN_DATA).any():
        held.insert(0, found.data)
        at[in_heap] += len(found.data)
    return Places(np.concatenate(held), at, 0, sizes, -1, field, found.escaped)


def constant_places(found: Found, field: str, value: bytes, count: int) -> Places:
    data = np.frombuffer(value + bytes(_SPARE_BYTES), np.uint8)
    at, sizes = np.zeros(count, np.int32), np.full(count, len(value), np.int32)
    return Places(data, at, 0, sizes, -1, field, found.escaped)


def either_order_array(
    places: Places, type: pa.DataType, is_big: Vector, *lists: Vector
) -> pa.Array:
    """`is_big` has a flag for each record. `lists` are the offsets that lead from those to the values."""
    word = {2: pa.int16(), 4: pa.int32(), 8: pa.int64()}[type.byte_width]
    all_big = bool(is_big.all())
    words = numbers_of(bits_array(places, word, 0, type.bit_width, True, all_big))
    if not all_big and is_big.any():
        for offsets in lists:
            is_big = np.repeat(is_big, np.diff(offsets))
        words = np.where(is_big, words.byteswap(), words)
    return number_array(words, type)
