"""The canonical description of a formula. `sound` follows from the rest, and is left out."""

from __future__ import annotations

from collections.abc import Callable

from ...canonical import Node, node, unless
from . import tree
from .formula import Formula


def describe_formula(formula: Formula, operand: Callable[[tree.Operand], Node]) -> Node:
    def described(it: tree.Expression) -> Node:
        terms = (
            [] if isinstance(it, tree.Operand) else [*map(described, tree.children(it))]
        )
        match it:
            case tree.FieldRef() | tree.Variable():
                return operand(it)
            case tree.Constant(value):
                return node("Constant", type=tree.domain(it), value=value)
            case tree.Fact(what, path, up):
                return node("Fact", what=what, path=path, up=unless(0, up))
            case tree.Among(_, values):
                return node("Among", terms=terms, values=values)
            case tree.Arithmetic(op) | tree.Relation(op) | tree.Junction(op):
                return node("Operation", op=op, terms=terms)
            case tree.Convert(to):
                return node("Operation", op=to, terms=terms)
        return node("Operation", op=_WORDS[type(it)], terms=terms)

    present = formula.present and described(formula.present)
    return node(
        "Formula", value=described(formula.value), present=unless(None, present)
    )


_WORDS: dict[type, str] = {
    tree.Item: "item",
    tree.ByteOf: "byte",
    tree.SizeOf: "len",
    tree.Conditional: "if",
    tree.Between: "between",
    tree.Not: "not",
    tree.IsGood: "good",
    tree.Fits: "fits",
}
