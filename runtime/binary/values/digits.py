"""Numbers stored as decimal digits, and numbers written as text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import ROUND_UP, Context
from struct import Struct

# Stands for a bad digit. It is outside every field's range.
BAD_NUMBER = -(10**40)
exact_product = Context(prec=80).multiply

NumberReader = Callable[[bytes], int]

_SIGNS = {"a": 1, "b": -1, "c": 1, "d": -1, "e": 1, "f": 1}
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


def packed_reader(is_even: bool, signed: bool) -> NumberReader:
    """A zero comes before an even number of digits."""
    signs = {nibble: it for nibble, it in _SIGNS.items() if signed or it > 0}

    def read(raw: bytes) -> int:
        nibbles = raw.hex()
        digits, sign = nibbles[:-1], signs.get(nibbles[-1])
        if sign and digits.isdigit() and not (is_even and raw[0] > 9):
            return sign * int(digits)
        return BAD_NUMBER

    return read


def zoned_signs(sign: str, ebcdic: bool) -> dict[bytes, tuple[int, bytes]]:
    """For each byte that can hold a zoned number's sign: 1 or -1, and its digit, if it has one."""
    if sign.endswith("separate"):
        plus, minus = (b"\x4e", b"\x60") if ebcdic else (b"+", b"-")
        return {plus: (1, b""), minus: (-1, b"")}
    rows = {b"0123456789": 1, b"{ABCDEFGHI": 1, b"}JKLMNOPQR": -1, b"pqrstuvwxy": -1}
    if ebcdic:
        zones = {int(zone, 16) << 4: it for zone, it in _SIGNS.items()}
        rows = {bytes(range(zone, zone + 10)): it for zone, it in zones.items()}
    return {
        row[digit : digit + 1]: (it, b"%d" % digit)
        for row, it in rows.items()
        for digit in range(10)
        if it > 0 or sign != "none"
    }


def zoned_reader(sign: str, ebcdic: bool) -> NumberReader:
    zero, signs = 0xF0 if ebcdic else 0x30, zoned_signs(sign, ebcdic)
    table = bytes(b - zero + 0x30 if zero <= b <= zero + 9 else 0 for b in range(256))
    no_sign = 0, b"?"

    def trailing(raw: bytes) -> int:
        factor, last = signs.get(raw[-1:], no_sign)
        digits = raw[:-1].translate(table) + last
        return factor * int(digits) if digits.isdigit() else BAD_NUMBER

    def leading(raw: bytes) -> int:
        factor, first = signs.get(raw[:1], no_sign)
        digits = first + raw[1:].translate(table)
        return factor * int(digits) if digits.isdigit() else BAD_NUMBER

    def unsigned(raw: bytes) -> int:
        digits = raw.translate(table)
        return int(digits) if digits.isdigit() else trailing(raw)

    if sign.startswith("leading"):
        return leading
    return unsigned if sign == "none" else trailing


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
