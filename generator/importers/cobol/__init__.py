"""COBOL copybooks: words, items, their layout, the choice of records, and then XML."""

from __future__ import annotations

from ...binary.literals import Problem
from ...binary.read.codec import read_encoding
from ...diagnostics import Location, Report
from ..options import ImportOptions
from ..source import SchemaFile, SchemaProblem, collecting, malformed
from ..writer import Node, node
from .copies import Library
from .entries import read_items
from .framing import Framing, check_options
from .layout import Layout
from .pictures import Pictures
from .records import choose, with_roots


def convert(schema: SchemaFile, options: ImportOptions, report: Report) -> Node:
    check_options(options)
    is_ebcdic = _is_ebcdic(options.encoding)
    document = node("structures", schema.at(), endian="big", encoding=options.encoding)
    words = Library(schema.path.parent).words(schema)
    roots = with_roots(read_items(words, report), schema.path.stem)
    if report.errors:
        return document
    if not roots:
        raise malformed("the copybook describes no data", schema.at())
    layout = Layout(Pictures(options, is_ebcdic), options, report)
    for root in roots:
        with collecting(report):
            layout.lay_out(root)
    if not report.errors:
        choice = choose(roots, options, report)
        document.children = Framing(choice, options, is_ebcdic, report).structures()
    return document.set(trim=" ")


def _is_ebcdic(encoding: str) -> bool:
    at = Location("--encoding")
    try:
        zero = "0".encode(read_encoding(encoding))
    except Problem:
        zero = b""
    if zero not in (b"0", b"\xf0"):
        message = f"`{encoding}` is no encoding of COBOL's text"
        help = "use one such as `cp037`, `cp500`, `cp1140`, `ascii` or `latin-1`"
        raise SchemaProblem("bad-encoding", message, at, help)
    return zero == b"\xf0"
