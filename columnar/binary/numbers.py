"""Columns of binary numbers, and what scale and epoch make of integers."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels import Vector, allocate, as_float64, inlined, kernel, store_word
from .found import Places, number_array
from .reading import load_bits

FLOAT_HALF, FLOAT_IBM, FLOAT_MIL = range(3)


@cache
def numpy_type(type: pa.DataType) -> Any:
    whole = "u" if pa.types.is_unsigned_integer(type) else "i"
    return np.dtype(f"{'f' if pa.types.is_floating(type) else whole}{type.byte_width}")


def numbers_of(array: pa.Array) -> Vector:
    return np.frombuffer(array.buffers()[1], numpy_type(array.type), len(array))


def converted_array(values: Vector, type: pa.DataType) -> pa.Array:
    if type == pa.bool_():
        bits = pa.py_buffer(np.packbits(values != 0, bitorder="little"))
        return pa.Array.from_buffers(type, len(values), [None, bits], 0)
    return number_array(values.astype(numpy_type(type), copy=False), type)


def bits_array(
    places: Places, type: pa.DataType, first: int, width: int, signed: bool, big: bool
) -> pa.Array:
    """For the bit fields that a `Gatherer` does not take."""
    out, offset = allocate(len(places.at), np.int64), places.offset + first // 8
    _gather_bits(places.data, places.at, offset, first % 8, width, signed, big, out)
    return converted_array(out, type)


@kernel
def _gather_bits(
    data: Vector,
    at: Vector,
    offset: int,
    first: int,
    width: int,
    signed: bool,
    big: bool,
    out: Vector,
) -> None:
    for i in range(len(at)):
        out[i] = load_bits(data, at[i] + offset, first, width, signed, big)


def bit_items_array(
    places: Places, type: pa.DataType, width: int, signed: bool, big: bool
) -> pa.Array:
    """The items of lists of bit fields. `places.size` has the lists' offsets."""
    offsets = np.asarray(places.size)
    size = type.byte_width if type != pa.bool_() else 1 if width <= 8 else 8
    out = allocate(size * int(offsets[-1]) + 8, np.uint8)
    _gather_bit_items(
        places.data, places.at, places.offset, offsets, width, signed, big, size, out
    )
    return converted_array(out[:-8].view(f"{'i' if signed else 'u'}{size}"), type)


@kernel
def _gather_bit_items(
    data: Vector,
    at: Vector,
    offset: int,
    offsets: Vector,
    width: int,
    signed: bool,
    big: bool,
    size: int,
    out: Vector,
) -> None:
    """Each store of a word overwrites the spare bytes of the one before."""
    for row in range(len(at)):
        bit = 8 * (at[row] + offset)
        for item in range(offsets[row], offsets[row + 1]):
            store_word(
                out, size * item, load_bits(data, bit >> 3, bit & 7, width, signed, big)
            )
            bit += width


def boolean_array(plain: pa.Array) -> pa.Array:
    return converted_array(numbers_of(plain), pa.bool_())


def wide_array(places: Places, type: pa.DataType, signed: bool, big: bool) -> pa.Array:
    each = type.byte_width // 8
    words = allocate(len(places.at) * each, np.int64).reshape(-1, each)
    _gather_wide(
        places.data, places.at, places.offset, int(places.size), signed, big, words
    )
    return number_array(words, type)


@kernel
def _gather_wide(
    data: Vector,
    at: Vector,
    offset: int,
    size: int,
    signed: bool,
    big: bool,
    words: Vector,
) -> None:
    for i in range(len(at)):
        start = at[i] + offset
        words[i, 0] = load_bits(data, start + (size - 8) * big, 0, 64, False, big)
        words[i, 1] = high = load_bits(
            data, start + 8 * (not big), 0, 8 * size - 64, signed, big
        )
        if words.shape[1] > 2:
            words[i, 2] = words[i, 3] = high >> 63 if signed else 0


@inlined
def ibm_number(word: int, width: int) -> float:
    word <<= 64 - width
    exponent = 1023 + 4 * ((word >> 56 & 0x7F) - 64) - 56
    scale: float = as_float64(word >> 63 << 63 | exponent << 52)
    return (word & (1 << 56) - 1) * scale


@inlined
def mil_float(word: int, width: int) -> float:
    word <<= 64 - width
    fraction = word >> 40 << 16 | word >> 16 & 0xFFFF
    scale: float = as_float64(1023 - 39 + (word << 24 >> 56) << 52)
    return fraction * scale


@inlined
def half_number(word: int) -> float:
    """Its bits are moved to their places in a float64, whose exponent has another bias."""
    bits = (word >> 15) << 63 | (word & 0x7FFF) << 42
    if word & 0x7C00 == 0x7C00:
        bits |= 0x7FF << 52
    return as_float64(bits) * 2.0**1008


def floats_array(
    places: Places, form: int, first: int, width: int, big: bool
) -> pa.Array:
    """Of floats that are not the machine's."""
    out = allocate(len(places.at), np.float64)
    offset = places.offset + first // 8
    _gather_floats(places.data, places.at, offset, form, first % 8, width, big, out)
    if form != FLOAT_HALF:
        return number_array(out, pa.float64())
    with np.errstate(invalid="ignore"):  # of a NaN
        return converted_array(out, pa.float32())


@kernel
def _gather_floats(
    data: Vector,
    at: Vector,
    offset: int,
    form: int,
    first: int,
    width: int,
    big: bool,
    out: Vector,
) -> None:
    if form == FLOAT_IBM and width == 32 and big and not first:  # as in SEG-Y
        for i in range(len(at)):
            out[i] = ibm_number(load_bits(data, at[i] + offset, 0, 32, False, True), 32)
        return
    for i in range(len(at)):
        word = load_bits(data, at[i] + offset, first, width, False, big)
        if form == FLOAT_IBM:
            out[i] = ibm_number(word, width)
        else:
            out[i] = mil_float(word, width) if form == FLOAT_MIL else half_number(word)


def scaled_array(plain: pa.Array, type: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(plain.type):
        return pa.Array.from_buffers(type, len(plain), plain.buffers(), 0)
    numbers = numbers_of(plain)
    words = allocate(2 * len(numbers), np.int64).reshape(-1, 2)
    words[:, 0] = numbers
    words[:, 1] = (
        numbers >> 8 * numbers.itemsize - 1 if numbers.dtype.kind == "i" else 0
    )
    return number_array(words, type)


def counted_time_array(
    plain: pa.Array, type: pa.DataType, step: int, epoch: int
) -> pa.Array:
    if step == 1 and not epoch and plain.type.byte_width == 8:
        return plain.view(type)
    times = allocate(len(plain), np.int64)
    np.multiply(numbers_of(plain), step, out=times, dtype=np.int64, casting="unsafe")
    if epoch:
        times += epoch
    return number_array(times, type)
