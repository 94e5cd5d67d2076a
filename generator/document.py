"""Read an XML file into plain elements that know their place. Nothing external is read."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator, Mapping

from lxml import etree

from .builtin import FORMATS
from .diagnostics import Location, Report, suggest
from .frozen import frozen
from .options import Document

NAMESPACE = "http://www.ibm.com/software/data/infosphere/streams/parser"
CSV_NAMESPACE = "http://www.ibm.com/software/data/infosphere/streams/csvparser"
MAX_BYTES = 8 << 20
MAX_DEPTH = 48
_TOO_DEEP = f"elements are nested more than {MAX_DEPTH} deep"
_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"
_MARKUP = re.compile(r"<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|(<)[^/]", re.DOTALL)


@frozen
class Element:
    tag: str
    attributes: Mapping[str, str]
    children: tuple[Element, ...]
    text: str
    location: Location

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    def all(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]

    def first(self, tag: str) -> Element | None:
        return next((child for child in self.children if child.tag == tag), None)


def read_document(source: Document, report: Report) -> Element | None:
    """The root element, or None once `report` has the reason."""
    name = "<document>" if isinstance(source, bytes) else os.fspath(source)
    try:
        content = source if isinstance(source, bytes) else _read_file(name)
    except OSError as error:
        help = "" if "." in name or os.sep in name else suggest(name, FORMATS, 0)
        report.error(
            "unreadable", f"cannot read it: {error.strerror}", Location(name), help
        )
        return None
    if len(content) > MAX_BYTES:
        message = f"the document is larger than {MAX_BYTES >> 20} MiB"
        report.error("too-large", message, Location(name))
        return None
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        lines = _Lines(name, content, "utf-8")
        at = lines.at(error.lineno or 1)
        if "Maximum entity" in error.msg:  # libxml2 has stopped their expansion
            _refuse_doctype(lines, report)
        elif error.msg.startswith("Excessive depth"):  # libxml2's own limit
            report.error("too-deep", _TOO_DEEP, at)
        else:
            cause = error.msg.replace("\n", "")
            is_sign = re.search("Unescaped '<'|EntityRef", cause)
            help = "write `<` as `&lt;` and `&` as `&amp;`" if is_sign else ""
            report.error("not-xml", f"not well-formed XML: {cause}", at, help)
        return None
    info = root.getroottree().docinfo
    lines = _Lines(name, content, info.encoding or "utf-8")
    if info.internalDTD is not None:
        _refuse_doctype(lines, report)
        return None
    try:
        return _convert(root, lines, lines.starts(), 1)
    except _TooDeep as error:
        report.error("too-deep", _TOO_DEEP, error.args[0])
        return None


def _refuse_doctype(lines: _Lines, report: Report) -> None:
    line = next((n for n, s in enumerate(lines.text, 1) if "<!DOCTYPE" in s), 1)
    report.error("doctype", "a DOCTYPE is not allowed", lines.at(line), "remove it")


def _read_file(name: str) -> bytes:
    with open(name, "rb") as file:
        return file.read(MAX_BYTES + 1)


class _TooDeep(Exception):
    pass


class _Lines:
    """The document's lines, for quoting in diagnostics."""

    def __init__(self, name: str, content: bytes, encoding: str) -> None:
        if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
            encoding = "utf-32"
        elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        try:
            text = content.decode(encoding, "replace")
        except LookupError:  # libxml2 knows names that Python does not
            text = ""
        self.name = name
        self.text = [line.rstrip() for line in text.lstrip("\ufeff").split("\n")]

    def starts(self) -> Iterator[int]:
        """The line that each element starts on.

        lxml gives the line that its start tag ends on, and past line 65,535 a guess.
        """
        text, line, counted = "\n".join(self.text), 1, 0
        for match in _MARKUP.finditer(text):
            if match[1]:
                line += text.count("\n", counted, match.start())
                counted = match.start()
                yield line

    def at(self, line: int) -> Location:
        quote = self.text[line - 1] if 0 < line <= len(self.text) else ""
        return Location(self.name, line, quote)


def _convert(
    node: etree._Element, lines: _Lines, starts: Iterator[int], depth: int
) -> Element:
    location = lines.at(next(starts, node.sourceline or 0))  # type: ignore[arg-type]
    if depth > MAX_DEPTH:
        raise _TooDeep(location)
    return Element(
        node.tag.removeprefix(f"{{{NAMESPACE}}}").removeprefix(f"{{{CSV_NAMESPACE}}}"),
        {str(k): str(v) for k, v in node.items() if not str(k).startswith(_XSI)},
        tuple(_convert(child, lines, starts, depth + 1) for child in node),
        (node.text or "") + "".join(child.tail or "" for child in node),
        location,
    )
