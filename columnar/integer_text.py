"""Integers as decimal text, eight digits at a time. Up to seven bytes past the text change."""

from __future__ import annotations

from .kernels import (
    Vector,
    high_product,
    inlined,
    shift_right,
    store_byte,
    store_word,
    trailing_zeros,
    wrapping_product,
    wrapping_sum,
)

_EIGHT_ZEROS = 0x3030303030303030
_GROUP_LIMIT = 100_000_000


@inlined
def _eight_digits(number: int) -> int:
    """Of a number below 10^8, the first in the lowest byte."""
    upper = number * 109951163 >> 40
    word = upper | (number - 10000 * upper) << 32
    upper = word * 5243 >> 19 & 0x0000007F0000007F
    word = upper | (word - 100 * upper) << 16
    upper = word * 103 >> 10 & 0x000F000F000F000F
    return upper | (word - 10 * upper) << 8


@inlined
def store_digits(text: Vector, used: int, number: int, least: int) -> int:
    """An unsigned word, with zeros in front up to `least` digits (1 to 24). Gives the new end."""
    if least > 8 or not 0 <= number < _GROUP_LIMIT:
        upper = shift_right(high_product(number, -0x543388EE7B9E3103), 26)  # / 10^8
        number = wrapping_sum(number, wrapping_product(upper, -_GROUP_LIMIT))
        if least > 16 or upper >= _GROUP_LIMIT:
            top = upper // _GROUP_LIMIT
            used = _store_group(text, used, top, max(least - 16, 1))
            used = _store_group(text, used, upper - top * _GROUP_LIMIT, 8)
        else:
            used = _store_group(text, used, upper, max(least - 8, 1))
        return _store_group(text, used, number, 8)
    return _store_group(text, used, number, least)


@inlined
def _store_group(text: Vector, used: int, number: int, least: int) -> int:
    digits = _eight_digits(number)
    skipped = trailing_zeros(digits | 1 << 64 - 8 * least) >> 3
    store_word(text, used, (digits | _EIGHT_ZEROS) >> 8 * skipped)
    return used + 8 - skipped


@inlined
def store_integer(text: Vector, used: int, number: int, signed: bool) -> int:
    store_byte(text, used, 0x2D)
    flip = number >> 63 if signed else 0
    return store_digits(text, used - flip, wrapping_sum(number ^ flip, -flip), 1)
