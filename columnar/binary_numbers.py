"""Columns of binary numbers, and what scale and epoch make of integers."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from .binary_found import Cells, number_array
from .binary_reading import load_bits
from .kernels import Vector, allocate, kernel, load_word, swap_word


@cache
def numpy_type(type: pa.DataType) -> Any:
    kind = (
        "f"
        if pa.types.is_floating(type)
        else "u"
        if pa.types.is_unsigned_integer(type)
        else "i"
    )
    return np.dtype(f"{kind}{type.byte_width}")


def numbers_of(array: pa.Array) -> Vector:
    return np.frombuffer(array.buffers()[1], numpy_type(array.type), len(array))


def converted_array(values: Vector, type: pa.DataType) -> pa.Array:
    if type == pa.bool_():
        bits = pa.py_buffer(np.packbits(values != 0, bitorder="little"))
        return pa.Array.from_buffers(type, len(values), [None, bits], 0)
    return number_array(values.astype(numpy_type(type), copy=False), type)


def _gathered(
    cells: Cells, dtype: Any, first: int, width: int, signed: bool, big: bool
) -> Vector:
    out = allocate(len(cells.at), dtype)
    offset, first = cells.offset + first // 8, first % 8
    if first + width > 64:
        _gather_nine_bytes(cells.data, cells.at, offset, first, width, signed, big, out)
    else:
        mask = -1 if signed or width == 64 else (1 << width) - 1
        left = first if big else 64 - first - width
        _gather_bits(cells.data, cells.at, offset, big, left, 64 - width, mask, out)
    return out


_SIGNED_BY_WIDTH = {8: np.int8, 16: np.int16, 32: np.int32, 64: np.int64}


def bits_array(
    cells: Cells, type: pa.DataType, first: int, width: int, signed: bool, big: bool
) -> pa.Array:
    """Integers, booleans, or floats by their bits."""
    if type.bit_width == 1:
        dtype = np.int8 if width <= 8 else np.int64
        return converted_array(_gathered(cells, dtype, first, width, signed, big), type)
    dtype = _SIGNED_BY_WIDTH[type.bit_width]
    return number_array(_gathered(cells, dtype, first, width, signed, big), type)


@kernel
def _gather_bits(
    data: Vector,
    at: Vector,
    offset: int,
    big: bool,
    left: int,
    right: int,
    mask: int,
    out: Vector,
) -> None:
    if big:
        for i in range(len(at)):
            out[i] = swap_word(load_word(data, at[i] + offset)) << left >> right & mask
    else:
        for i in range(len(at)):
            out[i] = load_word(data, at[i] + offset) << left >> right & mask


@kernel
def _gather_nine_bytes(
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


def decimal_array(
    low: Vector, high: Vector, signed: bool, type: pa.DataType
) -> pa.Array:
    """From the two words of 128-bit integers."""
    words = allocate(len(low) * type.byte_width // 8, np.int64).reshape(
        -1, type.byte_width // 8
    )
    words[:, 0], words[:, 1] = low, high
    for index in range(2, words.shape[1]):
        words[:, index] = high >> 63 if signed else 0
    return number_array(words, type)


def wide_array(cells: Cells, type: pa.DataType, signed: bool, big: bool) -> pa.Array:
    top = 8 * int(cells.size) - 64
    low = _gathered(cells, np.int64, top if big else 0, 64, False, big)
    high = _gathered(cells, np.int64, 0 if big else 64, top, signed, big)
    return decimal_array(low, high, signed, type)


def scaled_array(plain: pa.Array, type: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(plain.type):
        return pa.Array.from_buffers(type, len(plain), plain.buffers(), 0)
    numbers = numbers_of(plain)
    high = (
        numbers >> 8 * numbers.itemsize - 1
        if numbers.dtype.kind == "i"
        else np.zeros(1, np.int64)
    )
    return decimal_array(numbers, high, False, type)


def counted_time_array(
    plain: pa.Array, type: pa.DataType, step: int, epoch: int
) -> pa.Array:
    times = allocate(len(plain), np.int64)
    np.multiply(numbers_of(plain), step, out=times, dtype=np.int64, casting="unsafe")
    if epoch:
        times += epoch
    return number_array(times, type)
