"""The items of lists of plain numbers. They lie side by side, so they need no places of their own."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..kernels import (
    Vector,
    allocate,
    as_float32,
    inlined,
    kernel,
    load_int16,
    load_int32,
    load_word,
    store_word,
    swap_word,
)
from .found import Places, number_array

IBM, IEEE, SIGNED, SIGNED_SHORT = range(4)
# By an IBM float's first byte, what its fraction's last bit is worth.
_IBM_UNITS = np.array([sign * 16.0 ** (n - 70) for sign in (1, -1) for n in range(128)])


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
    """From numbers in one of the forms above. A short has two bytes, and the others four."""
    out = allocate(int(offsets[-1]), np.float64)
    if len(out):
        _convert_items(places.data, places.at, places.offset, offsets, form, big, out)
    return number_array(out, pa.float64())


@inlined
def _convert(data: Vector, start: int, out: Vector, form: int, big: bool) -> None:
    for i in range(len(out)):
        if form == SIGNED_SHORT:
            word = load_int16(data, start + 2 * i)
            out[i] = swap_word(word) >> 48 if big else word << 48 >> 48
            continue
        raw = load_int32(data, start + 4 * i)
        word = swap_word(raw) >> 32 if big else raw << 32 >> 32
        if form == IBM:
            out[i] = (word & 0xFFFFFF) * _IBM_UNITS[(raw if big else raw >> 24) & 0xFF]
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
        elif form == SIGNED:
            _convert(data, start, items, SIGNED, big)
        else:
            _convert(data, start, items, SIGNED_SHORT, big)
