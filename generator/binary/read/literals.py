"""Read the literals of a document: numbers in attributes, and values of a field's type."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from ipaddress import IPv4Address

from ...diagnostics import Location, Report
from ...document import Element
from ..fields.meanings import Codec, Dotted, Enumerated, Scaled, Value
from ..fields.text import Text

_INTEGER = re.compile(r"[+-]?(0[xX][0-9a-fA-F]{1,64}|[0-9]{1,80})")
_DECIMAL = r"[+-]?([0-9]{1,400}\.?[0-9]{0,400}|\.[0-9]{1,400})"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Problem(Exception):
    """A mistake that ends the reading of one element. Without a code it is reported already."""

    def __init__(self, code: str = "", message: str = "", help: str = "") -> None:
        self.code, self.message, self.help = code, message, help


@contextmanager
def reporting(report: Report, at: Location) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        if problem.code:
            report.error(problem.code, problem.message, at, problem.help)


def read_integer(text: str, allowed: range, what: str) -> int:
    text = text.strip()
    if not _INTEGER.fullmatch(text):
        raise Problem(
            "bad-literal", f"`{text}` is not an integer, which {what} must be"
        )
    number = int(text, 16 if "x" in text.lower() else 10)
    return _within(number, text, allowed, what)


def _within(number: int, text: str, allowed: range, what: str) -> int:
    if number not in allowed:
        limits = f"{allowed.start} to {allowed.stop - 1}"
        raise Problem("out-of-range", f"`{text}` is out of range for {what} ({limits})")
    return number


def integer_attribute(
    element: Element, name: str, default: int, low: int, high: int
) -> int:
    if name not in element.attributes:
        return default
    return read_integer(element.get(name), range(low, high + 1), f"`{name}`")


def encode_text(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        raise Problem(
            "bad-literal", f"`{text}` cannot be written in {encoding}"
        ) from None


def read_literal(text: str, codec: Codec, what: str) -> Value:
    """The stored value that `text` stands for."""
    storage, meaning = codec.storage, codec.meaning
    if isinstance(meaning, Enumerated):
        text = next(
            (str(value) for value, name in meaning.members if name == text), text
        )
    if isinstance(storage, Text):
        return encode_text(text, storage.encoding)
    text = text.strip()
    if isinstance(meaning, Scaled) and re.fullmatch(_DECIMAL, text):
        scaled = Fraction(text) * 10**meaning.scale
        if scaled.denominator != 1:
            raise Problem("bad-literal", f"`{text}` has more decimals than {what}")
        return _within(int(scaled), text, storage.range, f"the digits of {what}")
    if isinstance(meaning, Dotted):
        try:
            return int(IPv4Address(text))
        except ValueError:
            raise Problem("bad-literal", f"`{text}` is not an IPv4 address") from None
    if storage.domain == "int":
        return read_integer(text, storage.range, what)
    if storage.domain == "bool" and text in _BOOLEANS:
        return _BOOLEANS[text]
    if storage.domain == "float" and re.fullmatch(
        _DECIMAL + "([eE][+-]?[0-9]+)?", text
    ):
        return _read_float(text, storage.codes[0], what)
    if storage.type.spl == "blob" and re.fullmatch("(0[xX])?([0-9a-fA-F]{2})*", text):
        return bytes.fromhex(text.lower().removeprefix("0x"))
    wanted = {"bool": "`true` or `false`", "float": "a number"}.get(
        storage.domain, "hex bytes"
    )
    raise Problem("bad-literal", f"`{text}` is not {wanted}, which {what} must be")


def _read_float(text: str, code: str, what: str) -> float:
    try:
        number: float = struct.unpack(f"<{code}", struct.pack(f"<{code}", float(text)))[
            0
        ]
    except OverflowError:
        number = float("inf")
    if abs(number) == float("inf"):
        raise Problem("out-of-range", f"`{text}` is out of range for {what}")
    return number
