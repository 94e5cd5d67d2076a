"""Conditions as a definition spells them, which the planner can analyse. Each gives its `expression`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from ..frozen import frozen
from . import expressions
from .expressions import (
    Constant,
    Expression,
    FieldRef,
    Formula,
    Operand,
    Placed,
    Variable,
    joined,
    negation,
    parts,
)
from .expressions.formula import every, implied
from .fields.storage import Value


@frozen
class Compare(Placed):
    """`op` is a Python operator with one value or an `other`; or `in`; or `between`."""

    op: str
    operand: Operand
    values: tuple[Value, ...] = ()  # in stored form
    other: Operand | None = None
    mask: int | None = None

    @cached_property
    def expression(self) -> Expression:
        op, values = self.op, self.values
        left: Expression = self.operand
        if self.mask is not None:
            left = expressions.Arithmetic("&", left, Constant(self.mask))
        if self.operand.codec.storage.domain == "bool" and not self.other:
            wanted = sorted({bool(value) != (op == "!=") for value in values})
            return joined("or", *(left if it else negation(left) for it in wanted))
        if op == "in":
            return expressions.Among(left, values)
        if op == "between":
            return expressions.Between(left, *map(Constant, values))
        test = expressions.Relation(op, left, self.other or Constant(values[0]))
        if not self.other and op in ("==", ">", ">="):
            return test  # a bad digit reads as less than every value
        fields = (it for it in operands(self) if isinstance(it, FieldRef))
        good = (expressions.IsGood(it) for it in fields if it.codec.storage.checked)
        return joined("and", *good, test)


@frozen
class Logic(Placed):
    op: str  # and, or, not
    terms: tuple[Condition, ...]

    @cached_property
    def expression(self) -> Expression:
        terms = [term.expression for term in self.terms]
        return negation(terms[0]) if self.op == "not" else joined(self.op, *terms)


Condition = Compare | Logic | Formula


def terms_of(condition: Condition | None) -> Iterator[Compare | Formula]:
    if isinstance(condition, Logic):
        for term in condition.terms:
            yield from terms_of(term)
    elif condition:
        yield condition


def operands(condition: Condition | None) -> Iterator[Operand]:
    for it in terms_of(condition):
        if isinstance(it, Formula):
            yield from (
                part for part in parts(it.expression) if isinstance(part, Operand)
            )
        else:
            yield from filter(None, (it.operand, it.other))


def uses_variables(condition: Condition | None) -> bool:
    return any(isinstance(it, Variable) for it in operands(condition))


def soundness(condition: Condition) -> Expression | None:
    """A test that it can be computed, unless it always can. Only conjuncts can fail to."""
    sound = None
    for it in reversed(conjuncts(condition)):
        if isinstance(it, Formula):
            sound = every(it.sound, implied(it.value, sound))
        elif sound:
            sound = implied(it.expression, sound)
    return sound


def conjuncts(condition: Condition | None) -> list[Condition]:
    if isinstance(condition, Logic) and condition.op == "and":
        return [part for term in condition.terms for part in conjuncts(term)]
    return [condition] if condition else []


def all_of(terms: Sequence[Condition]) -> Condition | None:
    return Logic("and", tuple(terms)) if len(terms) > 1 else next(iter(terms), None)
