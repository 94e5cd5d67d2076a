"""Reading the elements of a schema that is written in XML."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import TypeVar

from ..diagnostics import Location, suggest
from ..document import Element
from .source import malformed

_T = TypeVar("_T")
_INTEGER = re.compile(r"[+-]?([0-9]{1,40}(\.0*)?|0[xX][0-9a-fA-F]{1,32})")


def below(element: Element, *path: str) -> list[Element]:
    """The elements at a path of tags, in which `*` is any."""
    found = [element]
    for tag in path:
        found = [c for it in found for c in it.children if tag in ("*", c.tag)]
    return found


def child(element: Element, tag: str) -> Element:
    if found := element.first(tag):
        return found
    raise malformed(f"`<{element.tag}>` needs a `<{tag}>`", element.location)


def required(element: Element, name: str) -> str:
    if value := element.get(name).strip():
        return value
    raise malformed(f"`<{element.tag}>` needs `{name}`", element.location)


def integer(text: str, at: Location) -> int:
    text = text.strip()
    if not _INTEGER.fullmatch(text):
        raise malformed(f"`{text[:60]}` is not an integer", at)
    return int(text.partition(".")[0], 16 if "x" in text.lower() else 10)


def real(text: str, at: Location) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise malformed(f"`{text.strip()[:60]}` is not a finite number", at)


def natural(element: Element, name: str, default: int | None = None) -> int:
    """An attribute that is 0 or more. Without a default it must be there."""
    if default is not None and name not in element.attributes:
        return default
    if (value := integer(required(element, name), element.location)) < 0:
        raise malformed(f"`{name}` cannot be negative", element.location)
    return value


def lookup(known: Mapping[str, _T], name: str, what: str, at: Location) -> _T:
    if name not in known:
        raise malformed(f"there is no {what} `{name}`", at, suggest(name, known))
    return known[name]


def choice(element: Element, name: str, known: Mapping[str, _T], default: str) -> _T:
    return lookup(known, element.get(name, default).strip(), name, element.location)


def flag(element: Element, name: str, default: bool = False) -> bool:
    text = element.get(name, str(default)).strip().lower()
    truths = {"true": True, "false": False, "1": True, "0": False}
    return lookup(truths, text, f"value of `{name}` called", element.location)
