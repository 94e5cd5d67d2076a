"""Comparisons and their junctions. What a `<condition>` can say comes out as if one had said it.

So the planner can dispatch on it and search for it, and its canonical description is the same.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from ....diagnostics import suggest
from ...conditions import Compare, Condition, Logic, soundness
from ...expressions import Among, Arithmetic, Constant, FieldRef, Formula, Variable
from ...expressions import operations as operate
from ...expressions.formula import TRUE, every, opposite
from ...expressions.tree import Conditional, bounds, joined
from ...fields.addresses import Dotted
from ...fields.codec import Codec
from ...fields.ip import Spelled
from ...fields.meanings import Enumerated
from ...fields.storage import Value
from ...fields.text import Text
from ...literals import Problem
from ...model import Operand
from ..scope import require_comparable
from .names import operand
from .nulls import seeing_nulls

_EQUALITIES = ("==", "in")


def as_formula(it: Condition) -> Formula:
    if isinstance(it, Formula):
        return it
    terms = it.terms if isinstance(it, Logic) and soundness(it) else ()
    value = (
        every(*(as_formula(term).value for term in terms)) if terms else it.expression
    )
    return replace(operate.typed(value or TRUE), sound=soundness(it))


def junction(op: str, terms: Sequence[Condition]) -> Condition:
    """Only the terms of an `and` are left apart if one of them can be bad."""
    if len(terms) == 1 and op != "not":
        return terms[0]
    if op == "and" or not any(map(soundness, terms)):
        return Logic(op, tuple(terms))
    formulas = [as_formula(it) for it in terms]
    opposites = [replace(it, value=opposite(it.value)) for it in formulas]
    if op == "not":
        return opposites[0]
    either = operate.typed(joined("or", *(it.value for it in formulas)))
    return replace(either, sound=soundness(Logic("and", tuple(opposites))))


def truth(it: Formula) -> Condition:
    if it.domain == "bytes":
        return operate.truth(it)
    if it.domain != "bool":
        return comparison("!=", it, [operate.literal(0)])
    named, _ = _direct(it, "!=")
    return Compare("==", named, (True,)) if named else operate.truth(it)


def comparison(op: str, left: Formula, others: Sequence[Formula]) -> Condition:
    """`op` is one of Python's six with one other, or `in`, or `between`."""
    if _is_literal(left) and op not in ("in", "between") and not _is_literal(others[0]):
        op, left, others = operate.MIRRORED.get(op, op), others[0], [left]
    named, mask = _direct(left, op)
    is_address = isinstance(left.codec.storage, Spelled)  # another record's is a blob
    codec = named.codec if named and not is_address else left.codec
    values = [
        _stored(it, left, codec, bool(named) and op in _EQUALITIES) for it in others
    ]
    literals = tuple(it for it in values if it is not None)
    if left.domain == "bool" and op not in (*_EQUALITIES, "!="):
        named = None
    if named and len(literals) == len(others):
        return Compare(op, named, literals, mask=mask)
    others = [
        it if value is None else Formula(Constant(value), left.codec)
        for it, value in zip(others, values)
    ]
    if op in _EQUALITIES:
        left = seeing_nulls(left, others)
    if op == "in" and len(literals) == len(others) and _can_be_among(left, literals):
        return operate.truth(operate.typed(Among(left.value, literals), left))
    if op in ("in", "between"):
        ops = [">=", "<="] if op == "between" else ["=="] * len(others)
        each = [operate.compared(sign, left, it) for sign, it in zip(ops, others)]
        return as_formula(junction("or" if op == "in" else "and", each))
    other, other_mask = _direct(others[0], "!=")
    if named and other and not left.present and mask is other_mask is None:
        with suppress(Problem):
            require_comparable(named, other)
            return Compare(op, named, other=other)
    return operate.compared(op, left, others[0])


def _can_be_among(it: Formula, values: Sequence[Value]) -> bool:
    if it.domain == "int":
        low, high = bounds(it.value)
        return all(low <= int(value) <= high for value in values)
    return it.domain == "bytes" and not isinstance(it.value, Conditional)


def _is_literal(it: Formula) -> bool:
    return isinstance(it.value, Constant) and it.known is None


def _direct(it: Formula, op: str) -> tuple[Operand | None, int | None]:
    """The field or variable and the mask, if it is no more than that."""
    value, mask = it.value, None
    if isinstance(value, Arithmetic) and value.op == "&":
        value, other = sorted(
            (value.left, value.right), key=lambda it: isinstance(it, Constant)
        )
        if not isinstance(other, Constant):
            return None, None
        mask = int(other.value)
    if not isinstance(value, FieldRef | Variable):
        return None, None
    own, storage = operand(value), value.codec.storage
    fits = (own.present, own.sound) == (it.present, it.sound) and bool(storage.domain)
    if mask is None:
        fits = fits and own.codec.meaning == it.codec.meaning
    else:
        unsigned = storage.range.start == 0 and not storage.checked
        fits = fits and unsigned and mask in storage.range and not it.codec.meaning
    is_near = isinstance(value, Variable) or not value.up
    if fits and is_near and (op in _EQUALITIES or not own.present):
        return value, mask
    return None, None


def _stored(it: Formula, beside: Formula, codec: Codec, must_fit: bool) -> Value | None:
    """The stored value that a literal stands for beside an operand; None if it is no such literal."""
    if not (isinstance(it.value, Constant) and _is_literal(it)) or it.codec.meaning:
        return None
    value, storage, meaning = it.value.value, codec.storage, codec.meaning
    what = f"`{beside.text}`"
    if isinstance(value, bytes):
        if not isinstance(it.codec.storage, Text):
            return value if beside.domain == "bytes" else None
        text = it.codec.storage.plain(value)
        if isinstance(meaning, Enumerated) and beside.domain == "int":
            names = [name for _, name in meaning.members]
            if text not in names:
                message = f"the enum of {what} has no `{text}`"
                raise Problem("unknown-name", message, suggest(text, names))
        elif not (isinstance(storage, Text | Spelled) or isinstance(meaning, Dotted)):
            return value if beside.domain == "bytes" else None
        return codec.literal(text, what)
    if isinstance(value, bool) or beside.domain in ("bool", "bytes"):
        return value if isinstance(value, bool) and beside.domain == "bool" else None
    text = format(Decimal(repr(value)), "f")
    try:
        if operate.scale_of(beside) or beside.domain == "float":
            return codec.literal(text, what)
        return Codec(storage).literal(text, what) if isinstance(value, int) else None
    except Problem:
        if must_fit:
            raise
        return None
