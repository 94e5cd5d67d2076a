"""Numbers stored as decimal digits, up to 38 of them, several at a time."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..kernels import (
    SIGN_BIT,
    Vector,
    allocate,
    high_product,
    inlined,
    kernel,
    load_byte,
    load_word,
    shift_right,
    swap_word,
    wrapping_product,
    wrapping_sum,
)
from .found import Places, number_array

DIGITS_BCD, DIGITS_PACKED, DIGITS_ZONED, DIGITS_ASCII = range(4)
BAD_INT = SIGN_BIT  # stands for a bad digit where there are at most 18
_POWERS_OF_TEN = np.array([10**n for n in range(19)], np.int64)


@inlined
def _append_digits(high: int, low: int, count: int, digits: int) -> tuple[int, int]:
    """The 128-bit number times ten to the `count`, plus `digits`."""
    power = _POWERS_OF_TEN[count]
    total = wrapping_sum(wrapping_product(low, power), digits)
    carry = (total ^ SIGN_BIT) < (digits ^ SIGN_BIT)
    return wrapping_product(high, power) + high_product(low, power) + carry, total


@inlined
def _over_nine(nibbles: int) -> int:
    return nibbles & (nibbles << 1 | nibbles << 2) & 0x0888888888888888


@inlined
def _join_bytes(word: int, base: int) -> int:
    """The number whose digits in that base are the word's bytes."""
    word = (word & 0x00FF00FF00FF00FF) + (word >> 8 & 0x00FF00FF00FF00FF) * base
    word = (word & 0x0000FFFF0000FFFF) + (word >> 16 & 0x0000FFFF0000FFFF) * (
        base * base
    )
    return (word & 0xFFFFFFFF) + (word >> 32) * (base * base * base * base)


@inlined
def _nibble_digits(data: Vector, at: int, count: int) -> tuple[int, int, int]:
    bad = high = low = 0
    while count > 0:
        taken = min(count, 14)
        word = shift_right(swap_word(load_word(data, at)), 64 - 4 * taken)
        bad |= _over_nine(word)
        pairs = word - 6 * (word >> 4 & 0x0F0F0F0F0F0F0F0F)
        high, low = _append_digits(high, low, taken, _join_bytes(pairs, 100))
        at, count = at + 7, count - 14
    return bad, high, low


@inlined
def _zoned_digits(data: Vector, at: int, count: int) -> tuple[int, int, int]:
    bad = high = low = 0
    while count > 0:
        taken = min(count, 8)
        word = shift_right(~swap_word(load_word(data, at)), 64 - 8 * taken)
        bad |= word >> 4 & (0x0F0F0F0F0F0F0F0F if count > 8 else 0x0F0F0F0F0F0F0F00)
        digits = ~word & shift_right(0x0F0F0F0F0F0F0F0F, 64 - 8 * taken)
        bad |= _over_nine(digits)
        high, low = _append_digits(high, low, taken, _join_bytes(digits, 10))
        at, count = at + 8, count - 8
    return bad, high, low


@inlined
def _aligned_digits(data: Vector, at: int, count: int) -> tuple[int, int, int]:
    """ASCII of the usual form, spaces and then digits, with no branch on how many of each."""
    bad = high = low = seen = 0
    while count > 0:
        taken = min(count, 8)
        inside = shift_right(-1, 64 - 8 * taken)
        word = shift_right(
            swap_word(load_word(data, at)) ^ 0x3030303030303030, 64 - 8 * taken
        )
        spaces = wrapping_product(word >> 4 & 0x0101010101010101, 255)
        digits, others = word & 0x0F0F0F0F0F0F0F0F, inside & ~spaces
        bad |= word & ~0x1F1F1F1F1F1F1F1F | _over_nine(digits) | digits & spaces
        bad |= others & wrapping_sum(others, 1) | (spaces if seen else 0)
        high, low = _append_digits(high, low, taken, _join_bytes(digits, 10))
        at, count, seen = at + 8, count - 8, others
    return bad | (seen == 0), high, low


@inlined
def _text_digits(
    data: Vector, at: int, end: int, decimals: int, table: Vector
) -> tuple[int, int, int, int]:
    """The last value is the sign as a nibble would give it."""
    while (
        at < end and load_byte(table, load_byte(data, end - 1)) & 0xDF == 0
    ):  # space or NUL
        end -= 1
    while at < end and load_byte(table, load_byte(data, at)) == 0x20:
        at += 1
    first = load_byte(table, load_byte(data, at))
    at += first == 0x2B or first == 0x2D
    bad, high, low, part, count, point = int(at >= end), 0, 0, 0, 0, end - 1
    for i in range(at, end):
        digit = load_byte(table, load_byte(data, i)) - 0x30
        if 0 <= digit <= 9:
            part, count = 10 * part + digit, count + 1
        elif digit == -2 and decimals and end - at > 1 and point == end - 1:
            point = i
        else:
            bad = 1
        if count == 18:
            high, low = _append_digits(high, low, count, part)
            part = count = 0
    high, low = _append_digits(high, low, count, part)
    for _ in range(decimals - (end - 1 - point)):
        high, low = _append_digits(high, low, 1, 0)
    return bad | (end - 1 - point > decimals), high, low, 0xD if first == 0x2D else 0xC


@inlined
def load_digits(
    data: Vector, at: int, size: int, form: int, extra: int, table: Vector
) -> tuple[bool, int, int]:
    """Whether the number is good, and its two words. `extra` is the pad byte, or the decimals."""
    if form == DIGITS_ASCII:
        bad, high, low = _aligned_digits(data, at, size)
        sign = 0xC
        if bad or extra or load_byte(table, 0x30) != 0x30:
            bad, high, low, sign = _text_digits(data, at, at + size, extra, table)
    elif form == DIGITS_ZONED:
        while extra >= 0 and size and load_byte(data, at + size - 1) == extra:
            size -= 1
        bad, high, low = _zoned_digits(data, at, size)
        sign = load_byte(data, at + size - 1) >> 4 if size else 0
    else:
        bad, high, low = _nibble_digits(data, at, 2 * size - form)
        sign = load_byte(data, at + size - 1) & 15 if form == DIGITS_PACKED else 0xC
        if size == 20:
            bad |= load_byte(data, at) >> 4
    flip = -(
        (1 << 0xB | 1 << 0xD) >> sign & 1
    )  # all ones if negative: no branch to mispredict
    high = (high ^ flip) - (flip & -int(low == 0))
    return bad == 0 and sign >= 0xA, high, wrapping_sum(low ^ flip, -flip)


@inlined
def load_number(
    data: Vector, at: int, size: int, form: int, extra: int, table: Vector
) -> int:
    good, _, low = load_digits(data, at, size, form, extra, table)
    return low if good else BAD_INT


def digits_array(
    places: Places, type: pa.DataType, form: int, extra: int, table: Vector
) -> pa.Array:
    words = type.byte_width // 8
    out = allocate(len(places.at) * words, np.int64)
    _gather_digits(
        places.data, places.at, places.offset, int(places.size), form, extra, table, out
    )
    return number_array(out.reshape(-1, words), type)


@kernel
def _gather_digits(
    data: Vector,
    at: Vector,
    offset: int,
    size: int,
    form: int,
    extra: int,
    table: Vector,
    out: Vector,
) -> None:
    wide = len(out) > len(at)
    for i in range(len(at)):
        good, high, low = load_digits(data, at[i] + offset, size, form, extra, table)
        # Only a null can be bad here. It gets 0, which fits any type.
        if wide:
            out[2 * i], out[2 * i + 1] = low * good, high * good
        else:
            out[i] = low * good
