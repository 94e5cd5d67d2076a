"""The elements that importers make, and the one place where they become XML."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from xml.sax.saxutils import escape

from ..diagnostics import Location
from .source import unsupported

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Parsers turn tabs and line ends into spaces, and terminals obey the others.
_UNSEEN = re.compile("[\t\n\r\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_INDENT = "  "
_WIDTH = 120

Value = str | int | float | None


@dataclass
class Node:
    tag: str
    at: Location  # the line of the schema that it stands for
    attributes: dict[str, Value]
    children: list[Node]

    def set(self, **attributes: Value) -> Node:
        """None leaves an attribute out. For `as` and `from`, write `as_` and `from_`."""
        self.attributes |= {k.removesuffix("_"): v for k, v in attributes.items()}
        return self

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def content(self) -> Hashable:
        """Equal for elements that say the same, wherever they come from."""
        children = tuple(it.content for it in self.children)
        return self.tag, frozenset(self.attributes.items()), children


def node(tag: str, at: Location, /, *children: Node, **attributes: Value) -> Node:
    return Node(tag, at, {}, list(children)).set(**attributes)


def filler(size: Value, at: Location, **more: Value) -> Node:
    return node("field", at, type="filler", size=size, **more)


def gap(start: int, end: int, at: Location) -> Iterator[Node]:
    """Filler between two places in bits: up to the next byte, whole bytes, then bits again."""
    head = min(-start % 8, end - start)
    size, tail = divmod(end - start - head, 8)
    for unit, amount in (("bits", head), ("size", size), ("bits", tail)):
        if amount:
            yield node("field", at, type="filler", **{unit: amount})


def write(root: Node) -> tuple[str, list[Location]]:
    """The document, and for each of its lines the place that it came from."""
    head = ('<?xml version="1.0" encoding="UTF-8"?>', root.at)
    lines, origins = zip(head, *_lines(root, ""))
    return "\n".join(lines) + "\n", list(origins)


def _lines(it: Node, indent: str) -> Iterator[tuple[str, Location]]:
    start = f"{indent}<{it.tag}"
    first = ("value", "name") if it.tag in ("case", "enum") else ("name",)
    for name, value in (dict.fromkeys(first) | it.attributes).items():
        if value is not None and name != "description":
            start += f" {name}={_quoted(value, it.at)}"
    if description := _prose(it.attributes.get("description")):
        attribute = f" description={_quoted(description, it.at)}"
        if len(start) + len(attribute) > _WIDTH:
            yield start, it.at
            start = " " * len(f"{indent}<{it.tag}")
        start += attribute
    yield start + (">" if it.children else "/>"), it.at
    for number, child in enumerate(it.children):
        if number and not indent and child.tag == "structure":
            yield "", child.at
        yield from _lines(child, indent + _INDENT)
    if it.children:
        yield f"{indent}</{it.tag}>", it.at


def _prose(description: Value) -> str:
    return " ".join(_NOT_IN_XML.sub(" ", str(description or "")).split())


def _quoted(value: str | float, at: Location) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if found := _NOT_IN_XML.search(text):
        raise unsupported(f"the character U+{ord(found[0]):04X}, which XML lacks", at)
    text = _UNSEEN.sub(lambda it: f"&#{ord(it[0])};", escape(text))
    if '"' in text and "'" not in text:
        return f"'{text}'"
    return '"' + text.replace('"', "&quot;") + '"'
