"""From `when` attributes and `<condition>` elements to conditions."""

from __future__ import annotations

import re

from ...diagnostics import Report, suggest
from ...document import Element
from ..conditions import Compare, Condition, Logic
from ..expressions.operations import MIRRORED
from ..fields.codec import Codec
from ..literals import Problem, read_integer, reporting
from ..model import Operand
from .formulas import read_test
from .formulas.reader import MAX_COMPARISONS
from .scope import Scope, require_comparable

_DOCUMENTED = {
    "equal": "==",
    "notEqual": "!=",
    "less": "<",
    "lessEqual": "<=",
    "greater": ">",
    "greaterEqual": ">=",
    "between": "between",
    "in": "in",
}
_OPERATORS = {name.lower(): op for name, op in _DOCUMENTED.items()}
_OPERATORS |= {"equals": "==", "eq": "==", "unequal": "!=", "ne": "!="}
for _word, _op in (("less", "<"), ("greater", ">")):
    _OPERATORS |= {f"{_word}than": _op, f"{_word[0]}t": _op, f"{_word[0]}e": f"{_op}="}
    _OPERATORS |= {f"{_word}orequal": f"{_op}=", f"{_word}thanorequal": f"{_op}="}


def has_when(element: Element) -> bool:
    return "when" in element.attributes or bool(element.first("condition"))


def read_when(element: Element, scope: Scope, report: Report) -> Condition | None:
    """Of a structure, group or field. None if it has none, or once its mistakes are reported."""
    condition = element.first("condition")
    if "when" not in element.attributes:
        return _read_condition(condition, scope, report) if condition else None
    with reporting(report, element.location):
        if condition:
            raise Problem(
                "bad-condition", "`when` and `<condition>` exclude each other"
            )
        return read_test(element, "when", scope)
    return None


def _read_condition(element: Element, scope: Scope, report: Report) -> Condition | None:
    if len(element.children) != 1:
        message = "a `<condition>` holds one `<cmp>` or `<logicOp>`"
        # Its child may have been left out for a mistake of its own.
        if element.children or not report.errors:
            report.error("bad-condition", message, element.location)
        return None
    if _comparisons(element) > MAX_COMPARISONS:
        message = f"the condition has more than {MAX_COMPARISONS} comparisons"
        help = 'one `<cmp op="in">` takes any number of values'
        report.error("too-large", message, element.location, help)
        return None
    return _read_term(element.children[0], scope, report)


def _comparisons(element: Element) -> int:
    return 1 if element.tag == "cmp" else sum(map(_comparisons, element.children))


def _read_term(element: Element, scope: Scope, report: Report) -> Condition | None:
    with reporting(report, element.location):
        op = re.sub("[-_]", "", element.get("op").strip().lower())
        if element.tag == "cmp":
            return _read_comparison(element, op, scope, report)
        terms = [_read_term(child, scope, report) for child in element.children]
        if op not in ("and", "or", "not"):
            message = f"unknown operator `{element.get('op')}`"
            raise Problem(
                "unknown-operator", message, suggest(op, ("and", "or", "not"))
            )
        if not terms or (op == "not" and len(terms) > 1):
            wanted = "exactly" if op == "not" else "at least"
            raise Problem("bad-condition", f"`{op}` needs {wanted} one condition")
        if all(terms):
            return Logic(op, tuple(filter(None, terms)), location=element.location)
    return None


def _read_comparison(
    element: Element, name: str, scope: Scope, report: Report
) -> Compare:
    named = [child for child in element.children if child.tag != "value"]
    found: list[Operand] = []
    for child in named:
        with reporting(report, child.location):
            if child.tag == "field" and scope.what == "group":
                raise Problem(
                    "bad-condition", "a group's condition can only test variables"
                )
            find = scope.field if child.tag == "field" else scope.variable
            found.append(find(child.get("name")))
    if name not in _OPERATORS:
        message = f"unknown operator `{element.get('op')}`"
        raise Problem("unknown-operator", message, suggest(name, _DOCUMENTED))
    op, literals = _OPERATORS[name], element.all("value")
    _check_operand_count(op, len(named), len(literals))
    if len(found) < len(named):
        raise Problem()
    operand = found[0]
    if operand.codec.storage.domain == "bool" and op not in ("==", "!=", "in"):
        raise Problem("type-mismatch", "booleans can only be compared for equality")
    mask = _read_mask(element, operand.codec)
    if not literals:
        require_comparable(operand, found[1])
        return Compare(op, operand, other=found[1], location=element.location)
    values = []
    for literal in literals:
        with reporting(report, literal.location):
            values.append(operand.codec.literal(literal.text, f"`{operand.name}`"))
    if len(values) < len(literals):
        raise Problem()
    if element.children[0].tag == "value":
        op = MIRRORED.get(op, op)
    return Compare(op, operand, tuple(values), mask=mask, location=element.location)


def _check_operand_count(op: str, named: int, literals: int) -> None:
    if op == "in":
        fits, wanted = named == 1 and literals > 0, "a field or variable, and values"
    elif op == "between":
        fits, wanted = (
            (named, literals) == (1, 2),
            "a field or variable, and two values",
        )
    else:
        fits, wanted = (
            named > 0 and named + literals == 2,
            "two operands, not both values",
        )
    if not fits:
        raise Problem("bad-condition", f"this `<cmp>` needs {wanted}")


def _read_mask(element: Element, codec: Codec) -> int | None:
    if "mask" not in element.attributes:
        return None
    storage = codec.storage
    unsigned = (
        storage.domain == "int" and not storage.checked and storage.range.start == 0
    )
    if not (unsigned and element.all("value")):
        raise Problem(
            "not-applicable", "`mask` is for comparing an unsigned integer with values"
        )
    return read_integer(element.get("mask"), storage.range, "`mask`")
