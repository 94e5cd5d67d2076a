"""Numbers that are laid out by a picture. A tree of its shapes is followed byte by byte."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ...runtime.binary.values.edited import Picture
from ..kernels import Vector, allocate, inlined, kernel, load_byte, wrapping_sum
from .digits import BAD_INT, append_digits, negated_if
from .found import Places, number_array

# A table starts with each byte's symbol, from 1, and above that its digit plus 1. Then come nodes,
# which have for each symbol the place of the next node, and last the sign of a shape that ends there.
_NODE = 16
_DEAD_END, _ROOT = 256, 256 + _NODE


def shape_table(*form: Any) -> Vector:
    """Takes the arguments of a `Picture`."""
    picture = Picture(*form)
    signs, digits = picture.signs(), picture.digit_bytes()
    symbols = {byte: n for n, byte in enumerate(sorted(set(b"".join(signs))), 1)}
    table = [symbols.get(byte, 0) for byte in range(256)]
    for byte, (symbol, digit) in digits.items():
        table[byte] = symbols[symbol] + _NODE * (digit + 1)
    empty = [_DEAD_END] * (_NODE - 1) + [0]
    table += empty + empty
    for shape, sign in signs.items():
        node = _ROOT
        for byte in shape:
            if table[node + symbols[byte]] == _DEAD_END:
                table[node + symbols[byte]] = len(table)
                table += empty
            node = table[node + symbols[byte]]
        table[node + _NODE - 1] = sign
    return np.array(table, np.int32)


@inlined
def load_edited(
    data: Vector, at: int, size: int, table: Vector
) -> tuple[bool, int, int]:
    """Whether the number is good, and its two words."""
    node, high, low = _ROOT, 0, 0
    for i in range(size):
        entry = table[load_byte(data, at + i)]
        node = table[np.uint32(node + (entry & 15))]
        digit = entry >> 4
        if size > 18:
            high, low = append_digits(high, low, int(digit > 0), max(digit - 1, 0))
        else:
            low = wrapping_sum(low, 9 * low + digit - 1 & -int(digit > 0))
    sign = table[node + _NODE - 1]
    high, low = negated_if(sign < 0, high, low)
    return sign != 0, high, low


@inlined
def load_edited_number(data: Vector, at: int, size: int, table: Vector) -> int:
    good, _, low = load_edited(data, at, size, table)
    return low if good else BAD_INT


def edited_array(places: Places, type: pa.DataType, table: Vector) -> pa.Array:
    words = type.byte_width // 8
    out = allocate(len(places.at) * words, np.int64)
    _gather_edited(places.data, places.at, places.offset, int(places.size), table, out)
    return number_array(out.reshape(-1, words), type)


@kernel
def _gather_edited(
    data: Vector, at: Vector, offset: int, size: int, table: Vector, out: Vector
) -> None:
    wide = len(out) > len(at)
    for i in range(len(at)):
        good, high, low = load_edited(data, at[i] + offset, size, table)
        if wide:
            out[2 * i], out[2 * i + 1] = low * good, high * good
        else:
            out[i] = low * good
