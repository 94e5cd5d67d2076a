"""`endian="big if name else little"`: a byte order that a boolean variable decides."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...document import Element
from ..fields.codec import Codec
from ..fields.orders import Order, Switched, switched
from ..literals import Problem
from ..model import Field, Nested, Structure, Variable
from .codec import read_field_codec
from .scope import look_up

ORDER = re.compile(
    r"\s*(?:(big) +if +(\S+) +else +little|little +if +(\S+) +else +big)\s*"
)


def order_variables(element: Element) -> Iterator[str]:
    if found := ORDER.fullmatch(element.get("endian")):
        yield found[2] or found[3]
    for child in element.children:
        yield from order_variables(child)


def read_switched(
    element: Element,
    defaults: Mapping[str, str],
    variables: Mapping[str, Variable | None],
) -> Codec | None:
    """None unless a variable is to decide the field's byte order."""
    found = ORDER.fullmatch(element.get("endian", defaults.get("endian", "")))
    if not found:
        return None
    variable = look_up(variables, name := found[2] or found[3], "variable")
    if variable.codec.storage.domain != "bool":
        raise Problem(
            "type-mismatch", f"`{name}` decides a byte order, so it must be a boolean"
        )

    def in_order(endian: str) -> Codec:
        own = {"endian": endian} if "endian" in element.attributes else {}
        settled = replace(element, attributes={**element.attributes, **own})
        return read_field_codec(settled, {**defaults, "endian": endian})

    codec = in_order("little")
    if codec == in_order("big"):
        return codec
    storage = switched(
        codec.storage, Order(name, list(variables).index(name), bool(found[1]))
    )
    has_fill = "nullFill" in element.attributes and codec.storage.domain != "int"
    if not storage or has_fill or element.first("checksum"):
        message = (
            "a variable can decide the byte order only of plain integers and floats"
        )
        help = "give this field an `endian`; integers of 2, 4 or 8 bytes need none"
        raise Problem("not-applicable", message, help)
    return replace(codec, storage=storage)


def _orders(fields: Sequence[Field]) -> Iterator[str]:
    for it in fields:
        if isinstance(it.item, Nested):
            yield from _orders(it.item.fields)
        elif isinstance(it.item.storage, Switched):
            yield it.item.storage.by.variable


def check_orders(structure: Structure) -> None:
    changed = {it.variable.name for it in structure.actions if hasattr(it, "variable")}
    for name in changed.intersection(_orders(structure.fields)) if changed else ():
        message = (
            f"`{structure.name}` sets `{name}`, which cannot decide its own byte order"
        )
        help = "give it an `endian`, and write a second structure for the other order"
        raise Problem("not-applicable", message, help)
