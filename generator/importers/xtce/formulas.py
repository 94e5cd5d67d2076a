"""Comparisons, dynamic values and calibrators as expressions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from itertools import pairwise

from ...diagnostics import Location
from ...document import Element
from ...frozen import frozen
from ..elements import below, child, choice, flag, integer, lookup, natural, real
from ..source import malformed, unsupported

_OPERATORS = {it: it for it in ("==", "!=", "<", "<=", ">", ">=")}
_JOINS = {"ComparisonList": "and", "ANDedConditions": "and", "ORedConditions": "or"}
_ARITHMETIC = ("+", "-", "*", "/")
_MAX_EXPONENT = 16
_MAX_OPERATIONS = 200


@frozen
class Operand:
    """A parameter's raw or calibrated value."""

    text: str
    kind: type  # int, float, str or bytes
    labels: Mapping[str, list[tuple[int, int]]] = field(default_factory=dict)


# From an element with `parameterRef` and `useCalibratedValue`.
Operands = Callable[[Element], Operand]


def matches(test: Element, operands: Operands) -> str:
    at = test.location
    if test.tag == "Comparison":
        operator = choice(test, "comparisonOperator", _OPERATORS, "==")
        return _compared(operands(test), operator, test.get("value"), at)
    if test.tag == "Condition":
        sign = child(test, "ComparisonOperator").text.strip()
        operator = lookup(_OPERATORS, sign, "operator", at)
        left = operands(child(test, "ParameterInstanceRef"))
        if others := test.all("ParameterInstanceRef")[1:]:
            return f"{left.text} {operator} {operands(others[0]).text}"
        return _compared(left, operator, child(test, "Value").text, at)
    if test.tag not in (
        *_JOINS,
        "BooleanExpression",
        "ContextMatch",
        "IncludeCondition",
    ):
        raise unsupported(f"`<{test.tag}>` as a condition", at)
    if not test.children:
        raise malformed(f"`<{test.tag}>` is empty", at)
    word = _JOINS.get(test.tag, "and")
    joined = f" {word} ".join(matches(it, operands) for it in test.children)
    return f"({joined})" if word == "or" else joined


def _compared(left: Operand, operator: str, text: str, at: Location) -> str:
    if ranges := left.labels.get(text.strip()):
        if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
            return f"{left.text} {operator} {ranges[0][0]}"
        if operator not in ("==", "!="):
            raise unsupported(f"`{operator}` with a label of several values", at)
        test = " or ".join(f"{low} <= {left.text} <= {high}" for low, high in ranges)
        return f"({test})" if operator == "==" else f"not ({test})"
    if left.labels and not text.strip().lstrip("-").isdecimal():
        lookup(left.labels, text, "label", at)
    if left.kind is bytes:
        try:
            value: object = bytes.fromhex(text.strip().removeprefix("0x"))
        except ValueError:
            raise malformed(f"`{text[:60]}` is not bytes in hex", at) from None
    elif left.kind is str:
        value = text
    else:
        value = integer(text, at) if left.kind is int else real(text, at)
    return f"{left.text} {operator} {value!r}"


def amount(
    holder: Element, operands: Operands, unit: int = 1, add: int = 0
) -> int | str:
    """The size or count in `holder`, plus `add`, in `unit`s. A fraction of one gives -1."""
    if fixed := holder.first("FixedValue"):
        return _whole(integer(fixed.text, fixed.location) + add, unit, fixed.location)
    if table := holder.first("DiscreteLookupList"):
        text = ""
        for it in table.all("DiscreteLookup"):
            value = _whole(natural(it, "value") + add, unit, it.location)
            test = " and ".join(matches(inner, operands) for inner in it.children)
            text += f"{value} if {test} else "
        if "defaultValue" not in table.attributes:
            return f"{text}-1"
        return f"{text}{_whole(natural(table, 'defaultValue') + add, unit, table.location)}"
    dynamic = child(holder, "DynamicValue")
    x = operands(child(dynamic, "ParameterInstanceRef"))
    slope, intercept = 1.0, float(add)
    if line := dynamic.first("LinearAdjustment"):
        slope = real(line.get("slope", "1"), line.location)
        intercept += real(line.get("intercept", "0"), line.location)
    slope, intercept = slope / unit, intercept / unit
    if x.kind is int and slope.is_integer() and intercept.is_integer():
        text = x.text if slope == 1 else f"{x.text} * {int(slope)}"
        return _plus(text, int(intercept))
    text = _plus(f"{x.text} * {slope!r}", intercept)
    return f"int({text}) if int({text}) == {text} else -1"


def _whole(value: int, unit: int, at: Location) -> int:
    if value < 0:
        raise malformed("a size or count cannot be negative", at)
    if value % unit:
        raise unsupported(f"a size of {value} bits, which is not whole bytes", at)
    return value // unit


def _plus(text: str, number: float) -> str:
    return f"{text} {'-' if number < 0 else '+'} {abs(number)!r}" if number else text


def by_range(x: str, pieces: Sequence[tuple[float, str]]) -> str:
    """Each piece holds from its number up to the next one's, and the first also below it."""
    if len(pieces) == 1:
        return pieces[0][1]
    half = len(pieces) // 2
    lower, upper = by_range(x, pieces[:half]), by_range(x, pieces[half:])
    lower = f"({lower})" if half > 1 else lower
    return f"{lower} if {x} < {pieces[half][0]!r} else {upper}"


def calibrated(owner: Element, x: str, operands: Operands) -> str | None:
    """Of the raw value `x`. None where the encoding or type has no calibrator."""
    default = owner.first("DefaultCalibrator")
    contexts = below(owner, "ContextCalibratorList", "ContextCalibrator")
    if not (default or contexts):
        return None
    text = ""
    for it in contexts:
        formula = _calibrator(child(it, "Calibrator"), x, operands)
        text += f"({formula}) if {matches(child(it, 'ContextMatch'), operands)} else "
    return text + (_calibrator(default, x, operands) if default else f"float({x})")


def _calibrator(holder: Element, x: str, operands: Operands) -> str:
    for it in holder.children:
        if it.tag == "PolynomialCalibrator":
            return _polynomial(it, x)
        if it.tag == "SplineCalibrator":
            return _spline(it, x)
        if it.tag == "MathOperationCalibrator":
            return _postfix(it, x, operands)
    raise malformed(f"`<{holder.tag}>` holds no calibrator", holder.location)


def _polynomial(calibrator: Element, x: str) -> str:
    child(calibrator, "Term")
    terms = []
    for it in calibrator.all("Term"):
        exponent = natural(it, "exponent")
        if exponent > _MAX_EXPONENT:
            raise unsupported(f"an exponent above {_MAX_EXPONENT}", it.location)
        power = {0: "", 1: f" * {x}"}.get(exponent, f" * float({x}) ** {exponent}")
        terms.append(f"{real(it.get('coefficient'), it.location)!r}{power}")
    return " + ".join(terms).replace("+ -", "- ")


def _spline(calibrator: Element, x: str) -> str:
    at, order = calibrator.location, natural(calibrator, "order", 1)
    given = calibrator.all("SplinePoint")
    if order > 1:
        raise unsupported(f"a spline of order {order}", at)
    if other := next(
        (it for it in given if natural(it, "order", 1) not in (1, order)), None
    ):
        raise unsupported("a spline point with an order of its own", other.location)
    points = sorted(
        (real(it.get("raw"), it.location), real(it.get("calibrated"), it.location))
        for it in given
    )
    if len(points) < 2 or len(dict(points)) < len(points):
        raise malformed(
            "a spline needs two or more points, each with another `raw`", at
        )
    if order:
        pieces = [
            (x0, _plus(f"({_plus(x, -x0)}) * {(y1 - y0) / (x1 - x0)!r}", y0))
            for (x0, y0), (x1, y1) in pairwise(points)
        ]
    else:
        pieces = [(x0, repr(y0)) for x0, y0 in points]
    text = by_range(x, pieces)
    if flag(calibrator, "extrapolate"):
        return text
    return f"({text}) if {points[0][0]!r} <= {x} <= {points[-1][0]!r} else None"


def _postfix(calibrator: Element, x: str, operands: Operands) -> str:
    if len(calibrator.children) > _MAX_OPERATIONS:
        construct = f"a calibrator of more than {_MAX_OPERATIONS} steps"
        raise unsupported(construct, calibrator.location)
    stack: list[str] = []
    for it in calibrator.children:
        sign = it.text.strip()
        if it.tag == "ValueOperand":
            stack.append(repr(real(it.text, it.location)))
        elif it.tag == "ThisParameterOperand":
            stack.append(f"float({x})")
        elif it.tag == "ParameterInstanceRefOperand":
            stack.append(f"float({operands(it).text})")
        elif it.tag == "Operator" and sign not in _ARITHMETIC:
            raise unsupported(f"the operator `{sign[:60]}`", it.location)
        elif it.tag == "Operator":
            if len(stack) < 2:
                raise malformed(f"`{sign}` needs two operands", it.location)
            stack[-2:] = [f"({stack[-2]} {sign} {stack[-1]})"]
    if len(stack) != 1:
        raise malformed("the operations must leave one value", calibrator.location)
    return stack[0]
