"""Numbers stored as decimal digits, and numbers written as text."""

from __future__ import annotations

import math
import re
from decimal import ROUND_UP, Context
from struct import Struct

# Stands for a bad digit. It is outside every field's range.
BAD_NUMBER = -(10**40)
exact_product = Context(prec=80).multiply

_SIGNS = {"a": 1, "b": -1, "c": 1, "d": -1, "e": 1, "f": 1}
_ZONED_DIGITS = bytes(b - 0xC0 if 0xF0 <= b <= 0xF9 else 0x21 for b in range(256))
_ZONED_LAST = {
    int(f"{s}{d}", 16): (sign, d) for s, sign in _SIGNS.items() for d in range(10)
}
_match_integer = re.compile(rb" *([+-]?[0-9]+)[ \0]*").fullmatch
_match_pointed = re.compile(
    rb" *([+-]?(?=\.?[0-9])[0-9]*)(?:\.([0-9]*))?[ \0]*"
).fullmatch
_SWAPPED_NIBBLES = bytes(byte >> 4 | byte << 4 & 0xF0 for byte in range(256))
_TBCD_SYMBOLS = str.maketrans("abcde", "*#abc")
_FLOAT32 = Struct("<f")


def bcd_number(raw: bytes) -> int:
    digits = raw.hex()
    return int(digits) if digits.isdigit() else BAD_NUMBER


def packed_number(raw: bytes) -> int:
    nibbles = raw.hex()
    digits, sign = nibbles[:-1], _SIGNS.get(nibbles[-1])
    if sign and digits.isdigit() and (len(raw) < 20 or digits[0] == "0"):
        return sign * int(digits)
    return BAD_NUMBER


def zoned_number(raw: bytes) -> int:
    leading = b"0" + raw[:-1].translate(_ZONED_DIGITS)
    if raw and raw[-1] in _ZONED_LAST and leading.isdigit():
        sign, last = _ZONED_LAST[raw[-1]]
        return sign * (10 * int(leading) + last)
    return BAD_NUMBER


def ascii_number(raw: bytes) -> int:
    if raw.isdigit():
        return int(raw)
    match = _match_integer(raw)
    return int(match[1]) if match else BAD_NUMBER


def pointed_number(raw: bytes, decimals: int) -> int:
    """A number with a written point, times ten to the `decimals`."""
    match = _match_pointed(raw)
    if not match or len(fraction := match[2] or b"") > decimals:
        return BAD_NUMBER
    return int(match[1] + fraction.ljust(decimals, b"0"))


def swapped_hex(raw: bytes) -> str:
    return raw.translate(_SWAPPED_NIBBLES).hex()


def tbcd_text(raw: bytes) -> str:
    """An "f" in the result is fill that a digit follows."""
    text = raw.translate(_SWAPPED_NIBBLES).hex().rstrip("f")
    return text if text.isdigit() else text.translate(_TBCD_SYMBOLS)


def float32_text(value: float) -> str:
    """The shortest text that reads back as the same float32, spelled as `repr` would."""
    if not math.isfinite(value):
        return repr(value)
    lopsided = (
        abs(math.frexp(value)[0]) == 0.5
    )  # more numbers above it round to it than below
    for digits in range(6 if abs(value) > 1.2e-38 else 1, 9):
        tries = [float(f"{value:.{digits}g}")]
        if lopsided:
            tries.append(
                float(Context(digits, ROUND_UP).create_decimal_from_float(value))
            )
        for short in tries:
            if abs(short) < 3.4028235677973366e38 and _FLOAT32.pack(
                short
            ) == _FLOAT32.pack(value):
                return repr(short)
    return repr(float(f"{value:.9g}"))
