"""From a switch's `<case>` elements, or an overlay's `<view>` elements, to a union."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ... import types
from ...diagnostics import Report
from ...document import Element
from ..conditions import Compare, Condition
from ..expressions import Constant, FieldRef, Formula, Variable
from ..fields.codec import Codec
from ..fields.storage import Value
from ..fields.text import Filler
from ..literals import Problem, integer_attribute, reporting
from ..model import Field, Nested, Union
from .conditions import has_when, read_when
from .extents import read_extent
from .formulas import read_formula
from .formulas.comparisons import comparison, junction
from .scope import Scope
from .unused import warn_of_limits

MAX_CASES = 1024
PARTS = ("case", "default", "view")
_ON_UNIONS = (
    *("name", "switch", "when", "bad", "description"),
    *("size", "sizeField", "adjust", "min", "max"),
)
_LISTED_VALUE = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]*?))\s*(,|\Z)""")
_NOTHING = Codec(Filler(0))


def is_union(element: Element) -> bool:
    return "switch" in element.attributes or any(map(element.first, PARTS))


class UnionReader:
    def __init__(
        self,
        scope: Scope,
        read_field: Callable[[Element], Field],
        max_record: int,
        report: Report,
    ) -> None:
        self._scope, self._read_field = scope, read_field
        self._max_record, self._report = max_record, report

    def field(self, element: Element) -> Field:
        _check_form(element)
        name = element.get("name")
        if "switch" in element.attributes:
            union = self._switch(element)
        else:
            union = Union(name, self._each(element, self._view))
        size = read_extent(element, "size", self._scope, self._max_record)
        if size:
            warn_of_limits(element, size, self._report)
        else:
            union = replace(union, room=self._room(element, union))
        for it in ("min", "max", "adjust"):
            if it in element.attributes and not size:
                raise Problem("not-applicable", f"`{it}` needs a size that varies")
        return Field(
            name,
            union,
            size,
            condition=read_when(element, self._scope, self._report),
            description=element.get("description"),
            location=element.location,
        )

    def _each(
        self, element: Element, read: Callable[[Element], Field]
    ) -> tuple[Field, ...]:
        parts = [it for it in element.children if it.tag in PARTS]
        fields: list[Field] = []
        for part in sorted(parts, key=lambda it: it.tag == "default"):
            with reporting(self._report, part.location):
                field = read(part)
                if field.name and any(it.name == field.name for it in fields):
                    message = f"`{element.get('name')}` has `{field.name}` twice"
                    raise Problem("duplicate-name", message)
                fields.append(field)
        if len(fields) < len(parts):
            raise Problem()
        if not any(it.name for it in fields):
            raise Problem(
                "missing-attribute", f"`{element.get('name')}` has only filler"
            )
        return tuple(fields)

    def _view(self, element: Element) -> Field:
        view = self._read_field(element)
        return replace(view, condition=view.condition or Union.ALWAYS)

    def _switch(self, element: Element) -> Union:
        selector = read_formula(element, "switch", self._scope)
        taken: list[Value] = []

        def others() -> Condition:
            if not taken:
                return Union.ALWAYS
            return junction("not", [_is_among(selector, taken)])

        def case(part: Element) -> Field:
            if part.tag == "default":
                rest = replace(others(), location=part.location)
                return replace(self._case(part, "default"), condition=rest)
            texts, first = list(_listed(part.get("value"))), len(taken)
            for text in texts:
                value = selector.codec.literal(text, f"`{selector.text}`")
                if value in taken:
                    raise Problem("duplicate-name", f"`{text}` has a case already")
                taken.append(value)
            test = replace(_is_among(selector, taken[first:]), location=part.location)
            return replace(self._case(part, texts[0] or "empty"), condition=test)

        cases = self._each(element, case)
        # No case takes a selector that is None, and only an optional switch can say so.
        is_optional = has_when(element) or element.get("bad") == "null"
        has_all = selector.domain == "bool" and len(taken) == 2
        has_all = has_all and (is_optional or not selector.present)
        if is_partial := not (has_all or element.first("default")):
            cases += (Field("", _NOTHING, condition=others()),)
        union = Union(element.get("name"), cases, selector, is_partial=is_partial)
        parts = (it for it in element.children if it.tag in PARTS)
        named = {it.get("name") for it in parts} - {""}
        return replace(union, shared=_shared_type(union, named))

    def _case(self, element: Element, label: str) -> Field:
        given = {k: v for k, v in element.attributes.items() if k != "value"}
        if given.keys() <= {"description"} and not element.children:
            return Field("", _NOTHING, location=element.location)
        return self._read_field(replace(element, attributes={"name": label, **given}))

    def _room(self, element: Element, union: Union) -> int:
        """The size, if it is given as a number or the same whatever the data."""
        parts = union.bare
        if "size" in element.attributes:
            room = integer_attribute(element, "size", 0, 1, self._max_record)
            for it in parts:
                if it.min_size > room:
                    what = f"`{it.name}`" if it.name else "its filler"
                    message = f"{what} needs {it.min_size} bytes, but `{union.name}` has {room}"
                    raise Problem("size-mismatch", message)
            return room
        sizes = {it.min_size for it in parts}
        varying = [it for it in parts if not it.fixed]
        if union.is_overlay and varying:
            message = f"the size of the view `{varying[0].name}` varies"
            raise Problem("bad-size", message, f"give `{union.name}` a `size`")
        return (
            max(sizes)
            if union.is_overlay or not (varying or sizes - {max(sizes)})
            else 0
        )


def _check_form(element: Element) -> None:
    is_switch = "switch" in element.attributes
    what = "a switch" if is_switch else "an overlay"
    if not is_switch and (element.first("case") or element.first("default")):
        raise Problem("missing-attribute", "a field with cases needs a `switch`")
    allowed = (*_ON_UNIONS, "condition", *(PARTS[:2] if is_switch else PARTS[2:]))
    for it in (*element.attributes, *(child.tag for child in element.children)):
        if it not in allowed:
            help = f"put it on each `<{'case' if is_switch else 'view'}>`"
            message = f"`{it}` does not apply to {what}"
            raise Problem("not-applicable", message, "" if it in PARTS else help)
    if is_switch and not element.first("case"):
        raise Problem("missing-attribute", "a switch needs a `<case>`")
    if len(element.children) > MAX_CASES:
        raise Problem("too-large", f"{what} has at most {MAX_CASES} parts")


def _listed(text: str) -> Iterator[str]:
    """Values between commas. Quotes keep spaces and commas."""
    for match in _LISTED_VALUE.finditer(text):
        yield match[1] or match[2] or match[3] or ""
        if not match[4]:
            return


def _is_among(selector: Formula, values: Sequence[Value]) -> Condition:
    op = "in" if len(values) > 1 else "=="
    named = selector.value
    is_direct = isinstance(named, Variable) or (
        isinstance(named, FieldRef) and not named.up
    )
    if is_direct and selector.codec.meaning and not selector.present:
        assert isinstance(named, FieldRef | Variable)
        return Compare(op, named, tuple(values))
    literals = [Formula(Constant(it), selector.codec) for it in values]
    return comparison(op, selector, literals)


def _shared_type(union: Union, named: set[str]) -> types.Type | None:
    """None if the switch is a record. Only cases without names are widened."""
    cases = [it for it in union.bare if it.name]
    own = {types.required(it.type) for it in cases}
    structures = {it.item.name for it in cases if isinstance(it.item, Nested)}
    shared = own.pop() if len(own) == 1 and len(structures) < 2 else None
    if not (shared or named):
        shared = _widened(cases)
    if shared:
        nullable = any(isinstance(it.type, types.Optional) for it in cases)
        has_gaps = len(cases) < len(union.bare)
        return types.optional(shared) if nullable or has_gaps else shared
    if any(it.name not in named for it in cases):
        message = f"the cases of `{union.name}` differ in type, so each needs a `name`"
        raise Problem("missing-attribute", message)
    return None


def _widened(cases: Sequence[Field]) -> types.Type | None:
    """The narrowest type that holds every value of these numbers, or lists of numbers."""
    listed = {bool(it.count) for it in cases}
    items = [it.item.type for it in cases if isinstance(it.item, Codec)]
    whole = [it for it in items if isinstance(it, types.Integer)]
    floats = [it for it in items if isinstance(it, types.Float)]
    if len(whole) + len(floats) < len(cases) or len(listed) > 1:
        return None
    signed = any(it.signed for it in whole)
    bits = max((it.bits * (1 if it.signed == signed else 2) for it in whole), default=0)
    inexact = floats and any(it.bits > 32 for it in whole)
    if bits > 64 or inexact or any(it.lenient for it in cases):
        return None
    item = types.Float(64) if floats else types.Integer(bits, signed)
    return types.List(item) if True in listed else item


def leaves(fields: Sequence[Field]) -> Iterator[Field]:
    """With the cases of a union in its place."""
    for it in fields:
        yield from it.item.fields if isinstance(it.item, Union) else [it]
