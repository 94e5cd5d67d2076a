"""The file formats of Streams' FileSink: `bin`, `csv` and `txt`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ...generator import types
from ...generator.records import SINGLE, Classes
from ...generator.render import render
from ...generator.serializer.wire import WireCode
from ...runtime.spl.wire import WIRE_FAULTS, WireType, find_misfit
from .text import csv_lines, txt_lines

Records = Sequence[tuple[Any, ...]]
_TEXT_FORMATS = {"spl-csv": csv_lines, "spl-txt": txt_lines}


def encoder(format: str, type: types.Tuple) -> Callable[[Records], bytes]:
    """A function from records to file bytes. It raises a ValueError that names the attribute
    if a value does not fit.
    """
    wire = _compile(type)

    def binary(records: Records) -> bytes:
        try:
            return wire.pack_many(records)
        except WIRE_FAULTS:
            for record in records:
                try:
                    wire.pack(record)
                except WIRE_FAULTS:
                    raise find_misfit(wire, record) from None
            raise

    if format == "spl-bin":
        return binary
    lines = _TEXT_FORMATS[format](type)

    def text(records: Records) -> bytes:
        binary(records)  # what Streams cannot hold, it cannot read as text either
        return "\n".join([*lines(records), ""]).encode("utf-8", "surrogateescape")

    return text


@cache
def _compile(type: types.Tuple) -> WireType:
    """The code that a generated module has. Only packing is run, so it needs no classes."""
    code = WireCode()
    name = code.add(Classes().name(type, SINGLE))
    source = render("serializer/wire.py.j2", code=code)
    namespace: dict[str, WireType] = {}
    # It inherits this file's `annotations` future, so class names are never looked up.
    exec(compile(source, "<spl encoder>", "exec"), namespace)
    return namespace[name]
