"""Writers of numbers that are stored as decimal digits."""

from __future__ import annotations

from typing import Any

from ..binary.values.edited import OVERPUNCHED, Picture
from .values import Misfit, ValueWriter, integer_writer


def bcd_writer(size: int) -> ValueWriter:
    checked = integer_writer(0, 100**size - 1)
    return lambda value: bytes.fromhex(str(checked(value)).zfill(2 * size))


def _digits_checker(count: int, signed: bool) -> ValueWriter:
    return integer_writer(1 - 10**count if signed else 0, 10**count - 1)


def packed_writer(count: int, signed: bool) -> ValueWriter:
    checked, size = _digits_checker(count, signed), count // 2 + 1
    plus = "c" if signed else "f"

    def write(value: Any) -> bytes:
        number = checked(value)
        nibbles = f"{-number}d" if number < 0 else f"{number}{plus}"
        return bytes.fromhex(nibbles.zfill(2 * size))

    return write


def zoned_writer(count: int, sign: str, ebcdic: bool) -> ValueWriter:
    """Only a field that states where its sign is marks positive numbers."""
    checked, encoding = (
        _digits_checker(count, sign != "none"),
        "cp037" if ebcdic else "ascii",
    )
    leads, separate = sign.startswith("leading"), sign.endswith("separate")
    marks_plus, at = sign not in ("", "none"), 0 if leads else count - 1

    def write(value: Any) -> bytes:
        number = checked(value)
        text = str(abs(number)).zfill(count)
        if separate:
            mark = "-" if number < 0 else "+"
            text = mark + text if leads else text + mark
        elif number < 0 or marks_plus:
            text = text[:at] + OVERPUNCHED[number < 0][int(text[at])] + text[at + 1 :]
        return text.encode(encoding)

    return write


def ascii_writer(size: int, decimals: int, encoding: str, signed: bool) -> ValueWriter:
    """Takes the number times ten to the `decimals`. Zeros at either end give way to digits."""
    most = 10 ** (size + decimals) - 1
    checked = integer_writer(-most if signed else 0, most)

    def write(value: Any) -> bytes:
        number = checked(value)
        text = str(number)
        if decimals:
            whole, fraction = divmod(abs(number), 10**decimals)
            text = f"{'-' if number < 0 else ''}{whole}.{fraction:0{decimals}}"
            if fraction and not whole and len(text.rstrip("0")) > size:
                text = text.replace("0.", ".")
            if size >= text.index(".") and not text[size:].strip("0."):
                text = text[:size].removesuffix(".")
        if len(text) > size:
            raise Misfit(f"needs more than the field's {size} characters")
        return text.zfill(size).encode(encoding)

    return write


def edited_writer(*form: Any) -> ValueWriter:
    """Takes the arguments of a `Picture`."""
    picture = Picture(*form)
    checked = _digits_checker(picture.digits, picture.signed)
    shapes = [
        [picture.shape(count, negative) for count in range(picture.digits + 1)]
        for negative in (False, True)
    ]

    def write(value: Any) -> bytes:
        number = checked(value)
        digits = str(abs(number) or "")
        shape = shapes[number < 0][len(digits)]
        shown = list(digits.zfill(shape.count("9")))
        if picture.overpunched and shown:
            shown[-1] = OVERPUNCHED[number < 0][int(shown[-1])]
        text: str = shape.replace("9", "{}").format(*shown)
        return text.encode(picture.encoding)

    return write
