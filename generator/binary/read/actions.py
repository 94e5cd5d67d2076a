"""From a structure's `<action>` and `<length>` elements to the model."""

from __future__ import annotations

from dataclasses import replace

from ...diagnostics import Report
from ...document import Element
from ...vocabulary import is_true
from ..fields.codec import Codec
from ..fields.storage import Value
from ..literals import Problem, integer_attribute, reporting
from ..model import Action, Expect, Length, SetVariable, Store, Submit, Variable
from .codec import MAX_RECORD
from .extents import read_limits
from .scope import Scope, look_up, require_comparable
from .updates import check_order, check_target, read_discard, read_update

MAX_ANNOUNCED = (1 << 32) - 1


def read_actions(
    element: Element | None, scope: Scope, report: Report
) -> tuple[Action, ...]:
    """All but `<skip>`, whose place in the list does not matter."""
    if element is None:
        return (Submit(),)
    actions: list[Action] = []
    for child in element.children:
        with reporting(report, child.location):
            if child.tag != "skip":
                check_order(actions, action := _read_action(child, scope))
                actions.append(action)
    return tuple(actions)


def _read_action(element: Element, scope: Scope) -> Action:
    at = element.location
    if element.tag == "submit":
        return Submit()
    if element.tag == "expect":
        source = scope.number_of(element.get("countField"))
        count = replace(read_limits(element, 1, MAX_ANNOUNCED), source=source)
        hold = is_true(element.get("hold", "true"))
        match [it for it in ("structure", "records") if it in element.attributes]:
            case [how]:
                detects = how == "records"
                return Expect(element.get(how), count, hold, detects, location=at)
        message = "`<expect>` needs either the attribute `structure` or `records`"
        raise Problem("missing-attribute", message)
    if element.tag == "drop":
        return read_discard(element)
    variable = scope.variable(element.get("as"))
    check_target(element, variable)
    if element.tag == "set":
        value = read_variable_value(element.get("value"), variable.name, variable.codec)
        return SetVariable(variable, value, location=at)
    if "value" in element.attributes:
        return read_update(element, variable, scope)
    source = scope.field(element.get("field"))
    require_comparable(source, variable)
    if source.codec.nullable or not _holds(variable, source.codec):
        message = (
            f"`{variable.name}` ({variable.codec.type.spl}) cannot hold every value"
            f" of `{source.name}` ({source.codec.type.spl})"
        )
        raise Problem("type-mismatch", message)
    return Store(variable, source, location=at)


def _holds(variable: Variable, source: Codec) -> bool:
    own, other = variable.codec.storage, source.storage
    if own.domain == other.domain == "int":
        return other.range[0] in own.range and other.range[-1] in own.range
    return own.type == other.type


def read_variable_value(text: str, name: str, codec: Codec) -> Value:
    value = codec.literal(text, f"`{name}`")
    if codec.valid_counts is not None and value not in codec.valid_counts:
        raise Problem("out-of-range", f"`{text}` is out of range for the time `{name}`")
    return value


def read_length(element: Element, scope: Scope, max_record: int) -> Length:
    member = look_up(scope.fields, element.get("field"), scope.what)
    is_varint = bool(member.field.size) and member.offset is not None
    if is_varint:
        scope = replace(scope, leading_only=False)
    source = scope.number_of(element.get("field"))
    counts_rest = element.get("counts") == "rest"
    adjust = integer_attribute(element, "adjust", 0, -MAX_RECORD, MAX_RECORD)
    if counts_rest:
        skipped, storage = source.codec.storage.narrowed()
        adjust += (member.offset or 0) + skipped + (storage.size or 1)
    return Length(
        source,
        integer_attribute(element, "unit", 1, 1, 1 << 16),
        adjust,
        integer_attribute(element, "max", max_record, 1, max_record),
        element.get("unknownTypes") == "skip",
        element.get("unknownTails") == "skip",
        counts_rest=counts_rest and is_varint,
        location=element.location,
    )
