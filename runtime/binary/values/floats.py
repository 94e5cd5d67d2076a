"""Floats that `struct` lacks.

IBM's have a sign, a power of 16 in 7 bits, and a fraction without hidden digit. MIL-STD-1750A's have
24 bits of a fraction, a power of 2 in 8 bits, and perhaps 16 more of the fraction, in two's complement.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ...encode.values import Misfit, ValueWriter, float_writer


def ibm_scales(size: int) -> list[float]:
    """By the first byte, what a unit of the fraction is worth."""
    scales = [math.ldexp(1, 4 * (power - 64) - 8 * (size - 1)) for power in range(128)]
    return scales + [-scale for scale in scales]


def ibm_writer(size: int, big: bool) -> ValueWriter:
    """Rounds to the nearest. The first digit is 0 only where the power cannot be lower."""
    as_float, bits = float_writer("d"), 8 * (size - 1)

    def write(value: Any) -> bytes:
        number = as_float(value)
        if not math.isfinite(number):
            raise Misfit("is not finite, which an IBM float must be")
        power = max(0, (math.frexp(number)[1] + 3) // 4 + 64)
        fraction = round(math.ldexp(abs(number), bits - 4 * (power - 64)))
        if fraction >> bits:
            power, fraction = power + 1, fraction >> 4
        if size == 8 and abs(number) == 16.0**63:  # what the largest is read as
            power, fraction = 127, (1 << bits) - 1
        if power > 127:
            raise Misfit("is too large for an IBM float")
        word = ((number < 0) << 7 | power) << bits | fraction if fraction else 0
        return word.to_bytes(size, "big" if big else "little")

    return write


def mil_number(word: int, size: int) -> float:
    more = 8 * size - 32
    top, power = divmod(word >> more, 256)
    fraction = (top ^ 0x800000) - 0x800000 << more | word & (1 << more) - 1
    return math.ldexp(fraction, (power ^ 0x80) - 0x80 - 23 - more)


def mil_writer(size: int, big: bool) -> ValueWriter:
    """Rounds to the nearest. The fraction's first two bits differ unless the power cannot be lower."""
    as_float, more = float_writer("d"), 8 * size - 32
    one = 1 << 23 + more

    def write(value: Any) -> bytes:
        number = as_float(value)
        if not math.isfinite(number):
            raise Misfit("is not finite, which a MIL-STD-1750A float must be")
        power = max(-128, math.frexp(number)[1])
        fraction = round(math.ldexp(number, 23 + more - power))
        if fraction == one:
            power, fraction = power + 1, one // 2
        elif fraction == -one // 2 and power > -128:
            power, fraction = power - 1, -one
        if power > 127:
            raise Misfit("is too large for a MIL-STD-1750A float")
        top, low = divmod(fraction % (2 * one), 1 << more)
        word = (top << 8 | power & 0xFF) << more | low if fraction else 0
        return word.to_bytes(size, "big" if big else "little")

    return write


def nearest_writer(write: ValueWriter, read: Callable[[int], float]) -> ValueWriter:
    """Gives the number that is read back. `write` gives big-endian bytes, and `read` takes their word."""
    return lambda value: read(int.from_bytes(write(value), "big"))
