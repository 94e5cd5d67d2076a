"""The refusals that conditions and expressions call for.

An expression cannot be solved for its operands. So they are written as they are given, and a size,
a count, a `valid` or a computed field that the parser would then refuse is an error.
"""

from __future__ import annotations

from collections.abc import Sequence

from .....runtime.encode.forms import amount_differs
from ...conditions import Compare, Condition
from ...encoding import call
from ...expressions import Formula, Relation, negation
from ...plan.layout import Loop, Nest, Run, Sized, Step, When
from .body import Body

_OPERATORS = {"==": "is", "!=": "is not", "in": "is one of", "between": "is between"}


def describe(condition: Condition) -> str:
    if isinstance(condition, Formula):
        return f"`{condition.text}`"
    if not isinstance(condition, Compare):
        terms = [describe(term) for term in condition.terms]
        if condition.op == "not":
            return f"not ({terms[0]})"
        return "(" + f" {condition.op} ".join(terms) + ")"
    operand = condition.operand
    left, values = f"`{operand.name}`", [repr(it) for it in condition.values]
    if condition.mask is not None:
        left += f" & 0x{condition.mask:X}"
    elif not operand.codec.valid_counts:
        shown = (operand.codec.meant(it) for it in condition.values)
        values = [repr(it) if isinstance(it, str) else str(it) for it in shown]
    right = (" and " if condition.op == "between" else ", ").join(values)
    if condition.other:
        right = f"`{condition.other.name}`"
    return f"{left} {_OPERATORS.get(condition.op, condition.op)} {right}"


def unit_of(it: Sized) -> str:
    return "items" if isinstance(it, Loop) and not it.extent.in_bytes else "bytes"


def demands(body: Body, parts: Sequence[Step]) -> None:
    for it in parts:
        if isinstance(it, Run):
            for rule in it.rules:
                body.refuse(negation(rule.test), "fails its `valid`", rule.path)
            for node in filter(body.record.output.__contains__, it.derived):
                if (sound := node.formula.sound) and not node.field.lenient:
                    problem = f"cannot be computed as `{node.formula.text}`"
                    body.refuse(negation(sound), problem, node.path)
        elif isinstance(it, When):
            if sound := it.sound:
                problem = "has a `when` that cannot be computed"
                body.refuse(negation(sound), problem, it.path)
            if not isinstance(it.item, Nest):
                with body.branch(body.local("has", it)):
                    demands(body, it.steps)
        elif it.extent and (formula := it.extent.formula) and (wanted := it.amount):
            amount = body.local("n", it)
            words = call(amount_differs, amount, unit_of(it), formula.text, wanted)
            body.refuse(Relation("!=", wanted, amount), words, it.path)
