"""Nested structures that a `size`, a `stride` or their own `<length>` bounds."""

from __future__ import annotations

from dataclasses import replace

from ...document import Element
from ..fields.codec import Codec
from ..fields.endings import Varint
from ..fields.text import Filler
from ..literals import Problem, integer_attribute
from ..model import Extent, Field, Nested, Union, min_size
from .extents import read_extent
from .scope import Scope

_LISTS = ("count", "countField", "until")
_SIZES = ("size", "sizeField")


def read_bound(
    element: Element, item: Nested, size: Extent | None, scope: Scope, most: int
) -> tuple[Nested, Extent | None]:
    """The item, and the bytes that each takes where its fields do not say. `size` is as read so far."""
    given = element.attributes.keys()
    if not given.isdisjoint(_LISTS):
        if not given.isdisjoint(_SIZES):
            message = "the size of each item of a list is its `stride`"
            help = 'a list that fills a `size` has count="rest"'
            raise Problem("not-applicable", message, help)
        size = _stride(element, scope, most)
    elif "stride" in given:
        raise Problem("not-applicable", "`stride` needs a list", "use `size`")
    elif "size" in given and not size:
        number = integer_attribute(element, "size", 0, 1, most)
        size = Extent(number, number)
    _check_item(item, size)
    least = min_size(item.fields)
    if "zeros" in given:
        return _omitting_zeros(item, size), size
    if not size:
        return item, None
    if size.max < least:
        message = f"`{item.name}` needs {least} bytes, but gets at most {size.max}"
        raise Problem("bad-size", message)
    if size.fixed and not item.length and all(it.fixed for it in item.fields):
        filler = (
            [Field("", Codec(Filler(size.min - least)))] if size.min > least else []
        )
        return replace(item, fields=(*item.fields, *filler)), None
    return item, replace(size, min=max(size.min, least))


def _omitting_zeros(item: Nested, size: Extent | None) -> Nested:
    if not size or size.fixed:
        raise Problem(
            "not-applicable", "`zeros` needs a `size` or `stride` that varies"
        )
    if item.length or not (
        all(it.fixed for it in item.fields) and min_size(item.fields)
    ):
        message = f"`{item.name}` has no fixed size, so it cannot omit zeros"
        raise Problem("not-applicable", message)
    if _has_union(item):
        message = f"`{item.name}` has a switch or an overlay, so it cannot omit zeros"
        raise Problem("not-applicable", message)
    return replace(item, omits_zeros=True)


def _has_union(item: Nested) -> bool:
    inner = (it.item for it in item.fields if isinstance(it.item, Nested))
    return isinstance(item, Union) or any(map(_has_union, inner))


def _stride(element: Element, scope: Scope, most: int) -> Extent | None:
    """The limits on the element are those of the count."""
    own = {k: v for k, v in element.attributes.items() if k == "stride"}
    stride = read_extent(replace(element, attributes=own), "stride", scope, most)
    if stride and stride.rest:
        raise Problem("bad-size", "a `stride` is a number or an expression")
    return stride and replace(stride, min=max(stride.min, 1))


def _check_item(item: Nested, size: Extent | None) -> None:
    length = item.length
    if not (size or length) and any(it.rest for it in item.fields):
        message = f"`{item.name}` has a `rest` field, but nothing says where it ends"
        help = "give this field a `size`, or the structure a `<length>`"
        raise Problem("bad-size", message, help)
    is_varint = length and isinstance(length.source.codec.storage, Varint)
    if length and is_varint and not length.counts_rest:
        message = f'`{item.name}` is nested, so its varint length needs counts="rest"'
        raise Problem("not-applicable", message)
