"""Compute an expression, as `inspect`, `sample` and the folding of constants do."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, assert_never

from ..fields.storage import Fallible
from . import tree
from .tree import Expression

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "min": min,
}


def evaluate(expression: Expression, value_of: Callable[[Any], Any]) -> Any:
    """`value_of` takes a `Leaf`. The index of an `Item` is a `Constant` by then."""

    def value(it: Expression) -> Any:
        match it:
            case tree.Constant():
                return it.value
            case tree.Relation(op, left, right) | tree.Arithmetic(op, left, right):
                return OPERATORS[op](value(left), value(right))
            case tree.FieldRef() | tree.Variable() | tree.Fact():
                return value_of(it)
            case tree.Local() | tree.Cell() | tree.Search():
                return value_of(it)
            case tree.Item(field, index):
                return value_of(tree.Item(field, tree.Constant(value(index))))
            case tree.Amount(source):
                return value_of(source)
            case tree.IsGood(term):
                field = term.term if isinstance(term, tree.Item) else term
                assert isinstance(field.codec.storage, Fallible)
                return not field.codec.storage.is_bad(value(term))
            case tree.Fits(operation):
                low, high = tree.bounds(operation)
                return low <= value(operation) <= high
            case tree.Convert():
                return (int if it.to == "int" else float)(value(it.term))
            case tree.Conditional(test, then, otherwise):
                return value(then if value(test) else otherwise)
            case tree.SizeOf():
                return len(value(it.term))
            case tree.ByteOf():
                return value(it.term)[value(it.index)]
            case tree.Among():
                return value(it.term) in it.values
            case tree.Between():
                return value(it.low) <= value(it.term) <= value(it.high)
            case tree.Junction(op, terms):
                return (all if op == "and" else any)(map(value, terms))
            case tree.Not():
                return not value(it.term)
        assert_never(it)

    return value(expression)
