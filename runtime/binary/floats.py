"""IBM hexadecimal floats: a sign, a power of 16 in 7 bits, and a fraction without hidden digit."""

from __future__ import annotations

import math
from typing import Any

from ..encode.values import Misfit, ValueWriter, float_writer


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
