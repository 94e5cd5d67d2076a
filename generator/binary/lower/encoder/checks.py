"""The refusals that conditions and expressions call for.

An expression cannot be solved for its operands. So they are written as they are given, and a size,
a count, a `valid` or a computed field that the parser would then refuse is an error.
"""

from __future__ import annotations

from collections.abc import Sequence

from .....runtime.encode.forms import amount_differs
from ...encoding import call
from ...expressions import Relation, negation
from ...plan.layout import Loop, Nest, Run, Sized, Step, When
from .body import Body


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
