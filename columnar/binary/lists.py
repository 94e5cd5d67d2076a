"""The items of lists of plain numbers. They lie side by side, so they need no places of their own."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..kernels import (
    Vector,
    allocate,
    as_float32,
    as_float64,
    inlined,
    kernel,
    load_int32,
    load_word,
    store_word,
    swap_word,
)
from .found import Places, number_array

IBM, IEEE, SIGNED = range(3)


def listed_numbers(
    places: Places, offsets: Vector, type: pa.DataType, big: bool
) -> pa.Array:
    """`places` are those of the lists, and `type` is as wide as an item."""
    count, size = int(offsets[-1]), type.byte_width
    out = allocate(count * size + 8, np.uint8)
    if count:
        _copy_items(places.data, places.at, places.offset, offsets, size, big, out)
    return pa.Array.from_buffers(type, count, [None, pa.py_buffer(out)], 0)


@inlined
def _in_order(word: int, size: int) -> int:
    """With the bytes of each of its items reversed."""
    if size == 2:
        return (word >> 8 & 0x00FF00FF00FF00FF) | (word & 0x00FF00FF00FF00FF) << 8
    if size == 4:
        word = swap_word(word)
        return (word >> 32 & 0xFFFFFFFF) | word << 32
    return swap_word(word) if size == 8 else word


@inlined
def _copy_words(
    data: Vector, start: int, out: Vector, to: int, length: int, size: int
) -> None:
    for i in range((length + 7) >> 3):
        store_word(out, to + 8 * i, _in_order(load_word(data, start + 8 * i), size))


@kernel
def _copy_items(
    data: Vector,
    at: Vector,
    offset: int,
    offsets: Vector,
    size: int,
    big: bool,
    out: Vector,
) -> None:
    for row in range(len(at)):
        start, to = at[row] + offset, offsets[row] * size
        length = offsets[row + 1] * size - to
        # Each size has a loop of its own, which the compiler vectorises.
        if size == 1 or not big:
            _copy_words(data, start, out, to, length, 1)
        elif size == 2:
            _copy_words(data, start, out, to, length, 2)
        elif size == 4:
            _copy_words(data, start, out, to, length, 4)
        else:
            _copy_words(data, start, out, to, length, 8)


def listed_floats(places: Places, offsets: Vector, form: int, big: bool) -> pa.Array:
    """From numbers of four bytes, in one of the forms above."""
    out = allocate(int(offsets[-1]), np.float64)
    if len(out):
        _convert_items(places.data, places.at, places.offset, offsets, form, big, out)
    return number_array(out, pa.float64())


@inlined
def _convert(data: Vector, start: int, out: Vector, form: int, big: bool) -> None:
    for i in range(len(out)):
        word = load_int32(data, start + 4 * i)
        word = swap_word(word) >> 32 if big else word << 32 >> 32
        if form == IBM:
            exponent = 1023 - 4 * 64 - 24 + 4 * (word >> 24 & 0x7F)
            out[i] = (word & 0xFFFFFF) * as_float64(word >> 63 << 63 | exponent << 52)
        elif form == IEEE:
            out[i] = as_float32(word)
        else:
            out[i] = word


@kernel
def _convert_items(
    data: Vector,
    at: Vector,
    offset: int,
    offsets: Vector,
    form: int,
    big: bool,
    out: Vector,
) -> None:
    """The compiler makes a loop for each form and byte order."""
    for row in range(len(at)):
        start, items = at[row] + offset, out[offsets[row] : offsets[row + 1]]
        if form == IBM:
            _convert(data, start, items, IBM, big)
        elif form == IEEE:
            _convert(data, start, items, IEEE, big)
        else:
            _convert(data, start, items, SIGNED, big)
