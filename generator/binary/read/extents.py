"""From `size` and `count`, or `sizeField` and `countField`, to an extent."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...document import Element
from ..expressions import Arithmetic, Constant, FieldRef, Formula
from ..literals import Problem, integer_attribute, is_integer
from ..model import Extent
from .codec import MAX_RECORD
from .formulas import read_number
from .scope import Scope


def read_limits(element: Element, least: int, most: int) -> Extent:
    low = integer_attribute(element, "min", least, 0, most)
    high = integer_attribute(element, "max", most, low, most)
    adjust = integer_attribute(element, "adjust", 0, -MAX_RECORD, MAX_RECORD)
    return Extent(low, high, adjust=adjust)


def folded(element: Element) -> Element:
    """With a number for a size or count that names nothing, such as `4 * 80`."""
    attributes = dict(element.attributes)
    for what in ("size", "count"):
        if not is_integer(element.get(what, "0")):
            with suppress(Problem):
                number = read_number(element, what, Scope({}, {})).expression
                if isinstance(number, Constant):
                    attributes[what] = str(int(number.value))
    return replace(element, attributes=attributes)


def read_extent(element: Element, what: str, scope: Scope, most: int) -> Extent | None:
    """None without the attribute, and for a size that is a number."""
    text, source = (element.attributes.get(it) for it in (what, f"{what}Field"))
    if source is not None:
        if text is not None:
            raise Problem("bad-size", f"`{what}` and `{what}Field` exclude each other")
        return replace(read_limits(element, 0, most), source=scope.number_of(source))
    if text is None or (what == "size" and is_integer(text)):
        return None
    if is_integer(text):
        count = integer_attribute(element, what, 0, 1, most)
        return Extent(count, count)
    limits = read_limits(element, 0, most)
    if text.strip() == "rest":
        return replace(limits, rest=True)
    if "adjust" in element.attributes:
        message = f"`adjust` goes with `{what}Field`"
        raise Problem("not-applicable", message, f"add the number in `{what}`")
    return extent_of(read_number(element, what, scope), limits)


def extent_of(formula: Formula, limits: Extent) -> Extent:
    """A field plus a number is what `sizeField` and `adjust` say, so an encoder fills it in."""
    value, adjust = formula.value, 0
    match value:
        case Arithmetic("+", term, Constant(int(more))) | Arithmetic(
            "+", Constant(int(more)), term
        ):
            value, adjust = term, more
        case Arithmetic("-", term, Constant(int(less))):
            value, adjust = term, -less
    if (
        isinstance(value, FieldRef)
        and value.codec.is_plain
        and not (value.up or formula.present)
        and abs(adjust) <= MAX_RECORD
    ):
        return replace(limits, source=value, adjust=adjust)
    return replace(limits, formula=formula)
