"""Numbers stored as decimal digits, up to 38 of them, several at a time."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ...runtime.binary.values.digits import zoned_signs
from ..kernels import (
    SIGN_BIT,
    Vector,
    allocate,
    byte_table,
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
from .numbers import numbers_of, scaled_array

DIGITS_BCD, DIGITS_PACKED, DIGITS_UNSIGNED, DIGITS_ASCII, DIGITS_ZONED = range(5)
SIGN_LEADS, SIGN_APART = 1, 2  # added to DIGITS_ZONED
NO_TABLE = byte_table(b"")
BAD_INT = SIGN_BIT  # stands for a bad digit where there are at most 18
_POWERS_OF_TEN = np.array([10**n for n in range(19)], np.int64)


@inlined
def append_digits(high: int, low: int, count: int, digits: int) -> tuple[int, int]:
    """The 128-bit number times ten to the `count`, plus `digits`."""
    power = _POWERS_OF_TEN[count]
    total = wrapping_sum(wrapping_product(low, power), digits)
    carry = (total ^ SIGN_BIT) < (digits ^ SIGN_BIT)
    return wrapping_product(high, power) + high_product(low, power) + carry, total


@inlined
def negated_if(negative: bool, high: int, low: int) -> tuple[int, int]:
    flip = -int(negative)  # no branch to mispredict
    return (high ^ flip) - (flip & -int(low == 0)), wrapping_sum(low ^ flip, -flip)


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
        high, low = append_digits(high, low, taken, _join_bytes(pairs, 100))
        at, count = at + 7, count - 14
    return bad, high, low


def zoned_table(sign: str, ebcdic: bool) -> Vector:
    """For each byte that can hold the sign: that as a nibble, and its digit. Then the byte for 0."""
    table = bytearray(257)
    for byte, (factor, digit) in zoned_signs(sign, ebcdic).items():
        table[byte[0]] = (0xC0 if factor > 0 else 0xD0) + int(digit or 0)
    table[256] = 0xF0 if ebcdic else 0x30
    return byte_table(bytes(table))


@inlined
def _zoned_digits(
    data: Vector, at: int, size: int, place: int, table: Vector
) -> tuple[int, int, int, int]:
    """`place` is that of the sign, which is the last value."""
    leads, count = place & SIGN_LEADS, size - 1
    marked = load_byte(table, load_byte(data, at if leads else at + max(count, 0)))
    zeros = wrapping_product(load_byte(table, 256), 0x0101010101010101)
    bad, high, low = int(count < place >> 1), 0, marked & 15 if leads else 0
    at += leads
    while count > 0:
        taken = min(count, 8)
        digits = shift_right(swap_word(load_word(data, at)) ^ zeros, 64 - 8 * taken)
        bad |= (digits | wrapping_sum(digits, 0x0606060606060606)) & ~0x0F0F0F0F0F0F0F0F
        high, low = append_digits(high, low, taken, _join_bytes(digits, 10))
        at, count = at + 8, count - 8
    if not place:
        high, low = append_digits(high, low, 1, marked & 15)
    return bad, high, low, marked >> 4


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
        high, low = append_digits(high, low, taken, _join_bytes(digits, 10))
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
            high, low = append_digits(high, low, count, part)
            part = count = 0
    high, low = append_digits(high, low, count, part)
    for _ in range(decimals - (end - 1 - point)):
        high, low = append_digits(high, low, 1, 0)
    return bad | (end - 1 - point > decimals), high, low, 0xD if first == 0x2D else 0xC


@inlined
def load_digits(
    data: Vector, at: int, size: int, form: int, extra: int, table: Vector
) -> tuple[bool, int, int]:
    """Whether the number is good, and its two words.

    `extra` is the decimals of text, the pad byte of zoned digits, or 1 if packed ones start with 0.
    """
    if form == DIGITS_ASCII:
        bad, high, low = _aligned_digits(data, at, size)
        sign = 0xC
        if bad or extra or load_byte(table, 0x30) != 0x30:
            bad, high, low, sign = _text_digits(data, at, at + size, extra, table)
    elif form >= DIGITS_ZONED:
        while extra >= 0 and size and load_byte(data, at + size - 1) == extra:
            size -= 1
        bad, high, low, sign = _zoned_digits(data, at, size, form - DIGITS_ZONED, table)
    else:
        has_sign = form != DIGITS_BCD
        bad, high, low = _nibble_digits(data, at, 2 * size - has_sign)
        sign = load_byte(data, at + size - 1) & 15 if has_sign else 0xC
        bad |= load_byte(data, at) >> 4 & -extra
    negative = (1 << 0xB | 1 << 0xD) >> sign & 1
    bad |= negative & (form == DIGITS_UNSIGNED)
    high, low = negated_if(negative != 0, high, low)
    return (bad == 0) & (sign >= 0xA), high, low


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
    """Only a null can be bad here. It gets 0, which fits any type."""
    wide = len(out) > len(at)
    # The usual forms get loops of their own, in which the others and the high word fold away.
    if not wide and form == DIGITS_ZONED and extra < 0:
        _gather_narrow(data, at, offset, size, DIGITS_ZONED, -1, table, out)
    elif not wide and form in (DIGITS_PACKED, DIGITS_UNSIGNED):
        _gather_narrow(data, at, offset, size, DIGITS_PACKED, 0, table, out)
    elif not wide and form == DIGITS_BCD:
        _gather_narrow(data, at, offset, size, DIGITS_BCD, extra, table, out)
    else:
        for i in range(len(at)):
            good, high, low = load_digits(
                data, at[i] + offset, size, form, extra, table
            )
            if wide:
                out[2 * i], out[2 * i + 1] = low * good, high * good
            else:
                out[i] = low * good


@inlined
def _gather_narrow(
    data: Vector,
    at: Vector,
    offset: int,
    size: int,
    form: int,
    extra: int,
    table: Vector,
    out: Vector,
) -> None:
    for i in range(len(at)):
        good, _, low = load_digits(data, at[i] + offset, size, form, extra, table)
        out[i] = low * good


def multiplied_array(plain: pa.Array, type: pa.DataType, zeros: int) -> pa.Array:
    """Integers times ten to the `zeros`."""
    if not pa.types.is_decimal(type):
        return number_array(numbers_of(plain).astype(np.int64) * 10**zeros, type)
    words = np.frombuffer(scaled_array(plain, type).buffers()[1], np.int64)
    out = allocate(2 * len(plain), np.int64)
    _append_zeros(words, zeros, out)
    return number_array(out.reshape(-1, 2), type)


@kernel
def _append_zeros(words: Vector, zeros: int, out: Vector) -> None:
    for i in range(0, len(out), 2):
        high, low = words[i + 1], words[i]
        for left in range(zeros, 0, -18):
            high, low = append_digits(high, low, min(left, 18), 0)
        out[i + 1], out[i] = high, low
