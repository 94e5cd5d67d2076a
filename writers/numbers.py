"""Kernels that print numbers and times as Python does.

Each writes at the address `at`, and returns the address that follows its text.
"""

# mypy: no-warn-return-any

from typing import Any, TypeVar

import numpy as np
from numba import njit

from ..columnar.integer_text import store_digits, store_integer
from ..columnar.kernels import high_product, inlined
from .machine import pointer, window

_Function = TypeVar("_Function")
i64: Any = np.int64
u64: Any = np.uint64  # Numba computes in floats where signed and unsigned numbers meet

_POWERS = np.array([10**n for n in range(20)], np.uint64)
_LOWEST_POWER = -292


def _leading_bits(power: int) -> tuple[int, int]:
    """The first 128 bits of 10**power, rounded up, in two halves."""
    size = (10 ** abs(power)).bit_length()
    if power < 0:
        bits = -(-(1 << size + 127) // 10**-power)
    else:
        bits = -(-(10**power << 128) >> size)
    return divmod(int(bits), 1 << 64)


_SCALES = np.array([_leading_bits(n) for n in range(_LOWEST_POWER, 325)], np.uint64)


def helper(function: _Function) -> _Function:
    """A part of kernels, which Python cannot call."""
    return njit(function, error_model="numpy", no_cpython_wrapper=True, _nrt=False)


@helper
def put(at: int, byte: int) -> int:
    pointer(at, np.uint8)[0] = byte
    return at + 1


@helper
def put_word(at: int, word: int) -> int:
    """Up to eight characters, given as a little-endian number."""
    while word:
        at = put(at, word & 255)
        word >>= 8
    return at


def word(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


@helper
def _digit_count(number: Any) -> int:
    count = 1
    while number >= _POWERS[count]:  # it has at most 17 digits
        count += 1
    return count


@inlined
def _put_digits(at: int, number: Any, least: int) -> int:
    return at + store_digits(window(at), 0, i64(number), least)


@inlined
def put_integer(at: int, number: int, signed: bool) -> int:
    return at + store_integer(window(at), 0, number, signed)


@inlined
def _put_scaled(at: int, number: Any, scale: int) -> int:
    if scale == 0:
        return _put_digits(at, number, 1)
    unit = _POWERS[min(scale, 19)]
    at = put(_put_digits(at, number // unit, 1), ord("."))
    return _put_digits(at, number % unit, scale)


@inlined
def put_decimal(at: int, number: Any, scale: int) -> int:
    if number < 0:
        at = put(at, ord("-"))
    return _put_scaled(at, u64(abs(number)), scale)


@helper
def _scaled_to_odd(power: int, factor: int) -> int:
    high, low = _SCALES[power - _LOWEST_POWER, 0], _SCALES[power - _LOWEST_POWER, 1]
    carry = u64(high_product(low, factor))
    middle = high * u64(factor) + carry
    top = u64(high_product(high, factor)) + u64(middle < carry)
    return i64(top | u64(middle > u64(1)))


@helper
def _shortest(fraction: int, biased: int) -> tuple[int, int]:
    """The fewest digits that read back as this double, and their power of ten.

    The method is Raffaello Giulietti's "Schubfach".
    """
    whole = fraction | 1 << 52 if biased else fraction
    twos = max(biased, 1) - 1075
    narrow = fraction == 0 and biased > 1  # the next double below is closer
    tens = (twos * 1262611 - 524031 * narrow) >> 22
    shift = twos + (-tens * 1741647 >> 19) + 1
    low = _scaled_to_odd(-tens, 4 * whole - 2 + narrow << shift) + (whole & 1)
    exact = _scaled_to_odd(-tens, 4 * whole << shift)
    high = _scaled_to_odd(-tens, 4 * whole + 2 << shift) - (whole & 1)
    digits = exact >> 2
    fewer = digits // 10
    if fewer and (low <= 40 * fewer) != (40 * fewer + 40 <= high):
        return fewer + (40 * fewer + 40 <= high), tens + 1
    if (low <= 4 * digits) != (4 * digits + 4 <= high):
        return digits + (4 * digits + 4 <= high), tens
    return digits + (exact + (digits & 1) > 4 * digits + 2), tens


_ZERO, _POINT_ZERO = word("0.0"), word(".0")


@helper
def put_finite(at: int, value: float) -> int:
    """As `repr` does."""
    bits = np.float64(value).view(i64)
    if bits < 0:
        at = put(at, ord("-"))
    if value == 0:
        return put_word(at, _ZERO)
    signed, power = _shortest(bits & (1 << 52) - 1, bits >> 52 & 2047)
    digits = u64(signed)
    while digits % u64(10000) == 0:
        digits //= u64(10000)
        power += 4
    while digits % u64(10) == 0:
        digits //= u64(10)
        power += 1
    if not 1e-4 <= abs(value) < 1e16:
        count = _digit_count(digits)
        exponent = count + power - 1
        at = put(_put_scaled(at, digits, count - 1), ord("e"))
        at = put(at, ord("-") if exponent < 0 else ord("+"))
        return _put_digits(at, u64(abs(exponent)), 2)
    if power >= 0:
        return put_word(_put_digits(at, digits * _POWERS[power], 1), _POINT_ZERO)
    return _put_scaled(at, digits, -power)


_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 to 9999
_DAY_MINUTES = 24 * 60
_UTC = word("+00:00")


@inlined
def _put_pair(at: int, before: int, number: int) -> int:
    tens = number * 103 >> 10
    return put(put(put(at, before), 48 + tens), 48 + number - 10 * tens)


@helper
def put_time(at: int, ticks: int, scale: int) -> int:
    """As `row_text.py` does, for an instant in units of 10**-scale seconds."""
    if scale == 9:
        seconds, nanoseconds = divmod(ticks, 10**9)
    else:
        seconds, nanoseconds = ticks // 10**6, ticks % 10**6 * 1000
    offset = 0  # in minutes: the least that brings it into the years 1 to 9999
    if seconds > _LAST_SECOND:
        offset = (_LAST_SECOND - seconds) // 60
    elif seconds < _FIRST_SECOND:
        offset = -((seconds - _FIRST_SECOND) // 60)
    if abs(offset) >= _DAY_MINUTES:
        offset = 0
    days, second = divmod(seconds + 60 * offset, 86400)
    at = _put_pair(_put_date(at, days), ord("T"), second // 3600)
    at = _put_pair(_put_pair(at, ord(":"), second // 60 % 60), ord(":"), second % 60)
    if nanoseconds:
        at = _put_digits(put(at, ord(".")), nanoseconds // 1000, 6)
        if nanoseconds % 1000:
            at = _put_digits(at, nanoseconds % 1000, 3)
    if not offset:
        return put_word(at, _UTC)
    at = _put_pair(at, ord("-") if offset < 0 else ord("+"), abs(offset) // 60)
    return _put_pair(at, ord(":"), abs(offset) % 60)


@inlined
def _put_date(at: int, days: int) -> int:
    # Years that begin in March have their leap day last, and repeat every 400.
    era, day = divmod(days + 719468, 146097)
    year = (day - day // 1460 + day // 36524 - day // 146096) // 365
    day -= 365 * year + year // 4 - year // 100
    month = (5 * day + 2) // 153
    day -= (153 * month + 2) // 5 - 1
    year += 400 * era + (month >= 10)
    if not 0 <= year <= 9999:  # ISO 8601's expanded form
        at = put(at, ord("-") if year < 0 else ord("+"))
    at = _put_pair(_put_digits(at, abs(year), 4), ord("-"), (month + 2) % 12 + 1)
    return _put_pair(at, ord("-"), day)
