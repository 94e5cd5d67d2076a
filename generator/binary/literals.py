"""Read the literals of a document: numbers and text in attributes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..diagnostics import Location, Report
from ..document import Element

_INTEGER = re.compile(r"[+-]?(0[xX][0-9a-fA-F]{1,64}|[0-9]{1,80})")
DECIMAL = r"[+-]?([0-9]{1,400}\.?[0-9]{0,400}|\.[0-9]{1,400})"


class Problem(Exception):
    """A mistake that ends the reading of one element. Without a code it is reported already."""

    quote: tuple[str, int, int] | None = None  # text, and where to underline it

    def __init__(self, code: str = "", message: str = "", help: str = "") -> None:
        self.code, self.message, self.help = code, message, help


@contextmanager
def reporting(report: Report, at: Location) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        if problem.quote:
            at = replace(at, text=problem.quote[0], marked=range(*problem.quote[1:]))
        if problem.code:
            report.error(problem.code, problem.message, at, problem.help)


def is_integer(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text.strip()))


def read_integer(text: str, allowed: range, what: str) -> int:
    text = text.strip()
    if not _INTEGER.fullmatch(text):
        raise bad_literal(text, "an integer", what)
    number = int(text, 16 if "x" in text.lower() else 10)
    return within(number, text, allowed, what)


def within(number: int, text: str, allowed: range, what: str) -> int:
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


def bad_literal(text: str, wanted: str, what: str) -> Problem:
    return Problem("bad-literal", f"`{text}` is not {wanted}, which {what} must be")


def quoted(text: str) -> str:
    """With control characters and bytes that did not decode spelled out."""
    spelled = (
        c if c.isprintable() else ascii(c)[1:-1].replace("\\udc", "\\x") for c in text
    )
    return '"' + "".join(spelled) + '"'
