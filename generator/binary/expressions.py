"""The one expression type of conditions, sizes, counts and the record program.

An expression sees stored values. `evaluate` computes one, and each emitter prints one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, assert_never

from ..diagnostics import Location
from .fields.codec import Codec
from .fields.storage import Domain, Fallible, Value

_NOWHERE = Location("")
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
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "min": min,
}


@dataclass(frozen=True)
class Placed:
    location: Location = field(default=_NOWHERE, compare=False, kw_only=True)


@dataclass(frozen=True)
class Constant:
    value: Value
    name: str = ""  # under which a generated module defines it


@dataclass(frozen=True)
class Variable(Placed):
    name: str
    codec: Codec
    initial: Value


@dataclass(frozen=True)
class FieldRef:
    path: tuple[str, ...]  # through nested structures
    codec: Codec

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True)
class Local:
    """An integer that a scan keeps while it runs."""

    name: str


@dataclass(frozen=True)
class Cell:
    """An integer of the parser's state."""

    index: int


@dataclass(frozen=True)
class Search:
    """A question about the bytes ahead.

    `may_start(first, stop)`: may a record start in that range, or is it too early to tell?
    `starts(at)`: do these bytes, which have arrived, look like a record?
    `fill_end(limit, byte)`: where does the run of this byte from `pos` end?
    """

    op: Literal["may_start", "starts", "fill_end"]
    terms: tuple[Expression, ...]


@dataclass(frozen=True)
class Amount:
    """A field as a size or count. Far beyond every limit it may be inexact, lest it overflow."""

    term: FieldRef


@dataclass(frozen=True)
class IsGood:
    """Whether a field has no bad digit."""

    term: FieldRef


@dataclass(frozen=True)
class Arithmetic:
    op: Literal["+", "-", "*", "//", "%", "&", "min"]
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Relation:
    op: str  # one of Python's six
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Among:
    term: Expression
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Between:
    term: Expression
    low: Expression
    high: Expression


@dataclass(frozen=True)
class Junction:
    op: str  # and, or
    terms: tuple[Expression, ...]


@dataclass(frozen=True)
class Not:
    term: Expression


Operand = FieldRef | Variable
Leaf = Operand | Local | Cell | Search  # what depends on the data
Expression = (
    Constant
    | Leaf
    | Amount
    | IsGood
    | Arithmetic
    | Relation
    | Among
    | Between
    | Junction
    | Not
)


def domain(it: Expression) -> Domain:
    """The expression's type."""
    match it:
        case Constant(value):
            domains: dict[type, Domain] = {bool: "bool", float: "float", bytes: "bytes"}
            return domains.get(type(value), "int")
        case FieldRef() | Variable():
            return it.codec.storage.domain
        case Local() | Cell() | Amount():
            return "int"
        case Search():
            return "int" if it.op == "fill_end" else "bool"
        case Arithmetic(_, left, right):
            return "float" if "float" in (domain(left), domain(right)) else "int"
        case IsGood() | Relation() | Among() | Between() | Junction() | Not():
            return "bool"
    assert_never(it)


def evaluate(it: Expression, value_of: Callable[[Any], Any]) -> Any:
    """`value_of` takes a `Leaf`."""
    match it:
        case Constant(value):
            return value
        case Relation(op, left, right) | Arithmetic(op, left, right):
            return OPERATORS[op](evaluate(left, value_of), evaluate(right, value_of))
        case FieldRef() | Variable() | Local() | Cell() | Search():
            return value_of(it)
        case Amount(source):
            return value_of(source)
        case IsGood(source):
            storage = source.codec.storage
            assert isinstance(storage, Fallible)
            return not storage.is_bad(value_of(source))
        case Among(term, values):
            return evaluate(term, value_of) in values
        case Between(term, low, high):
            return (
                evaluate(low, value_of)
                <= evaluate(term, value_of)
                <= evaluate(high, value_of)
            )
        case Junction(op, terms):
            return (all if op == "and" else any)(evaluate(t, value_of) for t in terms)
        case Not(term):
            return not evaluate(term, value_of)
    assert_never(it)


def inside(it: Expression, path: tuple[str, ...]) -> Expression:
    """A nested structure's expression, with its fields named from the record's top."""
    if not path or isinstance(it, Constant | Variable):
        return it
    if isinstance(it, FieldRef):
        return replace(it, path=path + it.path)

    def parts() -> Iterator[tuple[str, Any]]:
        for name, part in vars(it).items():
            if name == "terms":
                yield name, tuple(inside(term, path) for term in part)
            elif isinstance(part, Expression):
                yield name, inside(part, path)

    return replace(it, **dict(parts()))


def add(left: Expression, right: Expression | int) -> Expression:
    if not isinstance(right, int):
        return Arithmetic("+", left, right)
    sign: Literal["+", "-"] = "+" if right > 0 else "-"
    return Arithmetic(sign, left, Constant(abs(right))) if right else left


def subtract(left: Expression, right: Expression) -> Expression:
    return Arithmetic("-", left, right)


def times(left: Expression, factor: int) -> Expression:
    return left if factor == 1 else Arithmetic("*", left, Constant(factor))


def joined(op: str, *terms: Expression) -> Expression:
    return terms[0] if len(terms) == 1 else Junction(op, terms)


def negation(it: Expression) -> Expression:
    if isinstance(it, Relation) and it.op in ("==", "!="):
        return replace(it, op="!=" if it.op == "==" else "==")
    return it.term if isinstance(it, Not) else Not(it)
