"""Attributes that play no part. Released definitions have some, so they only warn."""

from __future__ import annotations

from collections.abc import Iterator

from ....runtime.encode.values import Misfit
from ...diagnostics import Report
from ...document import Element
from ..fields.integers import Bits
from ..fields.storage import Storage
from ..fields.text import Text, Utf16
from ..fields.times import WrittenTime
from ..model import Extent
from .codec import is_big, null_texts

_EXCUSED = ("rstring", "blob", "filler")  # Streams allows a byte order on any type


def warn_of_unused(element: Element, storage: Storage, report: Report) -> None:
    for message, help in (*_byte_order(element, storage), *_texts(element, storage)):
        report.warning("unused-part", message, element.location, help)


def warn_of_limits(element: Element, extent: Extent, report: Report) -> None:
    """`extent` is the one that they apply to: of a list, its count."""
    for name in filter(element.attributes.__contains__, ("min", "max", "adjust")):
        if name == "adjust" and not extent.source:
            message = "`adjust` has no effect without a `sizeField` or `countField`"
            report.warning("unused-part", message, element.location, "remove it")
        elif extent.fixed:
            message = f"`{name}` has no effect on a list whose length is fixed"
            help = "to limit each item, make it a nested structure"
            report.warning("unused-part", message, element.location, help)


def warn_of_meaning(table: Element, report: Report) -> None:
    for name in sorted(table.attributes.keys() - {"name", "type", "value", "count"}):
        message = f"`{name}` has no effect on a variable with a `count`"
        report.warning("unused-part", message, table.location, "remove it")


def _byte_order(element: Element, storage: Storage) -> Iterator[tuple[str, str]]:
    """Of a field's own `endian`."""
    if "endian" not in element.attributes:
        return
    big = is_big(element.get("endian"))
    if isinstance(storage, Bits):
        if storage.width > 8 and big != storage.big:
            order = "msb" if big else "lsb"
            yield "`endian` does not order a bit field", f'use bitOrder="{order}"'
    elif isinstance(storage, Utf16):
        if big != storage.big:
            yield "the `encoding` overrules `endian`", 'use encoding="utf-16"'
    elif not (
        big or storage.byte_order or storage.size < 2 or storage.name in _EXCUSED
    ):
        order = "is read from its first byte, whatever `endian` says"
        yield f"a `{storage.name}` {order}", "remove it"


def _texts(element: Element, storage: Storage) -> Iterator[tuple[str, str]]:
    for name in ("trim", "trimStart"):
        if isinstance(storage, WrittenTime) and element.get(name):
            yield (
                f"`{name}` has no effect beside `pattern`",
                "write the padding into it",
            )
    if not isinstance(storage, Text | Utf16):
        return
    texts = [it.get("value") for it in element.all("enum")]
    for text in texts + null_texts(element):
        try:
            storage.writer().write(text)
        except Misfit as misfit:
            message = f"the field never holds `{text}`, which {misfit}"
            yield message, "values are compared after `trim`"
