"""From `<block>` elements to trailer checks."""

from __future__ import annotations

from collections.abc import Mapping

from ...diagnostics import Report
from ...document import Element
from ...vocabulary import is_true
from ..literals import Problem, integer_attribute, reporting
from ..model import Block, Definition, FieldRef, Total
from .scope import Scope, look_up, require_comparable, select


def read_block(
    element: Element,
    definition: Definition,
    scopes: Mapping[str, Scope],
    report: Report,
) -> Block:
    occurring = {structure.name: structure for structure in definition.occurring}
    header, trailer = element.attributes.get("header"), element.get("trailer")
    for name in (trailer,) if header is None else (header, trailer):
        look_up(occurring, name, "detected structure")
    if header == trailer:
        raise Problem("bad-block", "the header and the trailer are one structure")
    others = [name for name in occurring if name not in (header, trailer)]
    members = tuple(name for name in others if occurring[name].submits)
    totals: list[Total] = []
    for child in element.children:
        with reporting(report, child.location):
            names = (
                select(child.get("of"), others) if "of" in child.attributes else members
            )
            totals.append(
                _read_total(child, scopes[trailer], {n: scopes[n] for n in names})
            )
    required = is_true(element.get("required", "true"))
    return Block(
        header, trailer, members, required, tuple(totals), location=element.location
    )


def _read_total(
    element: Element, trailer: Scope, counted: Mapping[str, Scope]
) -> Total:
    at = element.location
    if element.tag == "count":
        adjust = integer_attribute(element, "adjust", 0, -(1 << 31), 1 << 31)
        ones = tuple((name, None) for name in counted)
        return Total(trailer.number_of(element.get("field")), ones, adjust, location=at)
    target, value = trailer.integer(element.get("field")), element.get("value")
    look_up(
        {name: name for it in counted.values() for name in it.fields}, value, "field"
    )
    terms: dict[str, FieldRef] = {
        name: scope.integer(value)
        for name, scope in counted.items()
        if value in scope.fields
    }
    for term in (target, *terms.values()):
        require_comparable(term, target)
        if term.codec.nullable:
            raise Problem(
                "type-mismatch", f"`{term.name}` can be None, so it has no sum"
            )
    return Total(target, tuple(terms.items()), location=at)
