"""`==` and `in` see the value that a `null` names, wherever its field lies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...expressions import (
    Arithmetic,
    Conditional,
    Constant,
    Expression,
    FieldRef,
    Formula,
    Item,
    Junction,
    Relation,
    Variable,
    evaluate,
    parts,
)
from ...expressions import operations as operate
from ...expressions.formula import TRUE
from ...expressions.tree import substituted
from .names import operand

_Stored = FieldRef | Variable | Item


def seeing_nulls(it: Formula, others: Sequence[Formula]) -> Formula:
    """Without its guards against the nulls that these literals name."""
    if not it.present:
        return it
    if any(isinstance(part, Relation) and part.of_null for part in parts(it.sound)):
        return it  # the tests of an index may count on them
    literals = [one for one in others if isinstance(one.value, Constant)]

    def is_named(stored: Expression) -> bool:
        value = Formula(Constant(evaluate(stored, lambda _: None)), it.codec)
        return any(operate.compared("==", value, one).value == TRUE for one in literals)

    def lifted(guard: Expression) -> Expression:
        match guard:
            case Relation("!=", field, null, of_null=True) if isinstance(
                field, _Stored
            ):
                return (
                    TRUE if any(map(is_named, _with(it.value, field, null))) else guard
                )
            case Junction(_, terms):
                return replace(guard, terms=tuple(map(lifted, terms)))
            case Conditional(test, then, otherwise):
                return Conditional(test, lifted(then), lifted(otherwise))
        return guard

    return replace(it, present=lifted(it.present))


def _with(it: Expression, field: _Stored, null: Expression) -> Iterator[Expression]:
    """What it is where it gives this field, perhaps masked, and that holds this null."""
    match it:
        case Conditional(_, then, otherwise):
            yield from (*_with(then, field, null), *_with(otherwise, field, null))
        case Arithmetic("&", term, Constant()) | Arithmetic("&", Constant(), term):
            for stored in _with(term, field, null):
                yield substituted(it, {term: stored}.get)
        case _ if it == operand(field).value:  # with any negative scale
            yield substituted(it, lambda part: null if part == field else None)
