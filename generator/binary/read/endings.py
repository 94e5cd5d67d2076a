"""The sizes and counts that the data shows as it is read: terminators, varints, `until` and `align`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...document import Element
from ..fields.addresses import Prefix
from ..fields.codec import Codec
from ..fields.endings import Terminated, Varint
from ..fields.storage import Storage
from ..fields.text import Filler
from ..literals import Problem, integer_attribute, is_integer
from ..model import Extent, Field, Nested, Structure, min_size
from .bounds import read_bound
from .codec import MAX_RECORD
from .extents import read_extent, read_limits
from .formulas import read_test
from .scope import Scope

_GIVEN = ("size", "sizeField", "count", "countField")


def fills_a_size(element: Element) -> bool:
    """Beside a `type`, a size that is a number is an item's."""
    if "type" in element.attributes and is_integer(element.get("size")):
        return False
    sized = "size" in element.attributes or "sizeField" in element.attributes
    return sized and element.get("count").strip() == "rest"


def without_list_size(element: Element) -> Element:
    """Such a size is the list's, and says nothing of an item."""
    if not fills_a_size(element):
        return element
    own = {k: v for k, v in element.attributes.items() if not k.startswith("size")}
    return replace(element, attributes=own)


def read_extents(
    element: Element,
    item: Codec | Nested,
    scope: Scope,
    before: Sequence[Field],
    most: int,
) -> tuple[Codec | Nested, Extent | None, Extent | None]:
    """A field's item, size and count."""
    if "align" in element.attributes:
        return _padding(element, before)
    own = without_list_size(element)
    storage = item.storage if isinstance(item, Codec) else None
    largest = storage.whole if isinstance(storage, Prefix) else most
    size = read_extent(own, "size", scope, largest) or _measured(own, storage, most)
    if isinstance(item, Nested):
        item, size = read_bound(own, item, size, scope, most)
    elif "zeros" in element.attributes:
        raise Problem("not-applicable", "`zeros` needs a `structure`")
    elif "stride" in element.attributes:
        help = "make the items a nested structure"
        raise Problem("not-applicable", "`stride` needs a `structure`", help)
    single = Field(element.get("name"), item, size)
    is_open = own is not element or "until" in element.attributes
    if single.bit_item and is_open:
        message = "a list of bit fields ends only by its `count`"
        raise Problem(
            "not-applicable", message, 'compute it, as in count="size * 8 // 12"'
        )
    if own is not element:
        count: Extent | None = _filling(element, single, scope, most)
    elif "until" in element.attributes:
        count = _until(element, single, scope, most)
    else:
        count = read_extent(element, "count", scope, most)
    is_filler = isinstance(storage, Filler)
    if is_filler and count and (is_open or (size and size.measured)):
        raise Problem("not-applicable", "such a list cannot be of filler", "use `blob`")
    return item, size, count


def _measured(element: Element, storage: Storage | None, most: int) -> Extent | None:
    is_list = any(it in element.attributes for it in ("count", "countField", "until"))
    if isinstance(storage, Varint):
        refused, sizes = ["min", "max"], storage.sizes
    elif isinstance(storage, Terminated) and storage.alone:
        refused, sizes = ["min"], range(len(storage.terminator), most + 1)
    else:
        return None
    if is_list:
        return Extent(sizes[0], sizes[-1], measured=True)
    for name in filter(element.attributes.__contains__, refused):
        message = f"`{name}` does not apply to this `{storage.name}`"
        raise Problem("not-applicable", message, "test its value with `valid`")
    high = integer_attribute(element, "max", sizes[-1], sizes[0], most)
    return Extent(sizes[0], high, measured=True)


def _filling(element: Element, item: Field, scope: Scope, most: int) -> Extent:
    if "until" in element.attributes or "countField" in element.attributes:
        raise Problem("bad-size", "a list ends in one way only")
    if extent := read_extent(element, "size", scope, most):
        if extent.rest:
            raise Problem("bad-size", '`count="rest"` needs no `size="rest"`')
        return replace(extent, in_bytes=True)
    assert is_integer(element.get("size"))
    size = integer_attribute(element, "size", 0, 1, most)
    if not (item.fixed and item.min_size):
        return Extent(size, size, in_bytes=True)
    count, over = divmod(size, item.min_size)
    if over:
        message = f"items of {item.min_size} bytes cannot fill {size} bytes"
        raise Problem("bad-size", message)
    return Extent(count, count)


def _until(element: Element, item: Field, scope: Scope, most: int) -> Extent:
    for name in filter(element.attributes.__contains__, _GIVEN[2:]):
        raise Problem("bad-size", f"`until` and `{name}` exclude each other")
    test = read_test(element, "until", scope.seeing(item))
    limits = read_limits(element, 1, most)
    return replace(limits, min=max(limits.min, 1), until=test)


def _padding(
    element: Element, before: Sequence[Field]
) -> tuple[Codec, Extent | None, None]:
    others = {*element.attributes, *(it.tag for it in element.children)}
    for name in sorted(others - {"name", "type", "align", "description"}):
        raise Problem("not-applicable", f"`{name}` does not go with `align`")
    align = integer_attribute(element, "align", 0, 1, MAX_RECORD)
    if align == 1 or all(it.fixed for it in before):
        return Codec(Filler(-min_size(before) % align)), None, None
    return Codec(Filler(0)), Extent(0, align - 1, align=align), None


def is_fixed_but_for_length(structure: Structure) -> bool:
    """Whether it has a length, and no other field whose size varies."""
    length = structure.length
    varying = [(it.name,) for it in structure.fields if not it.fixed]
    return bool(length and varying in ([], [length.source.path]))


def check_varint_length(structure: Structure) -> None:
    """An encoder could not tell what size the length and the padding have: each moves the other."""
    length = structure.length
    if not (length and isinstance(length.source.codec.storage, Varint)):
        return
    if any(it.size and it.size.align for it in structure.fields):
        message = "`align` cannot count from before a length whose size varies"
        help = "put the fields after the length into a nested structure"
        raise Problem("not-applicable", message, help)
    if length.unit > 1 and not length.counts_rest:
        raise Problem("not-applicable", 'a `unit` of a varint needs `counts="rest"`')
