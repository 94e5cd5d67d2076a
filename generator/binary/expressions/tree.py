"""The one expression type of conditions, sizes, counts and the record program."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import Any, Literal, assert_never

from ...diagnostics import Location
from ...frozen import frozen
from ..fields.codec import Codec
from ..fields.storage import Domain, Value
from ..fields.text import Blob, Text

_NOWHERE = Location("")
Bounds = tuple[int, int]  # the least and the greatest value
INT64: Bounds = (-(1 << 63), (1 << 63) - 1)
UINT64: Bounds = (0, (1 << 64) - 1)
Operator = Literal["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "min"]


@frozen
class Placed:
    location: Location = field(default=_NOWHERE, compare=False, kw_only=True)


@frozen
class Constant:
    value: Value
    name: str = ""  # under which a generated module defines it


@frozen
class Variable(Placed):
    name: str
    codec: Codec
    initial: Value
    lasts: bool = field(default=False, compare=False)  # through damage; these come last
    is_hidden: bool = field(default=False, compare=False)  # no document declares it


@frozen
class FieldRef:
    path: tuple[str, ...]  # through nested structures
    codec: Codec
    up: int = 0  # the path starts in the structure this many levels further out

    @property
    def name(self) -> str:
        return ".".join(self.path)


@frozen
class Fact:
    """Whether an optional field is there, whether a field is all its `nullFill`, or a list's count."""

    what: Literal["has", "filled", "count"]
    path: tuple[str, ...]
    up: int = 0


@frozen
class Item:
    """A scalar in a list whose items have one size."""

    term: FieldRef
    index: Expression


@frozen
class Local:
    """An integer that a scan keeps while it runs, or any local of an encoder."""

    name: str


@frozen
class Cell:
    """An integer of the parser's state."""

    index: int


@frozen
class Search:
    """A question about the bytes ahead.

    `may_start(first, stop)`: may a record start in that range, or is it too early to tell?
    `starts(at)`: do these bytes, which have arrived, look like a record?
    `fill_end(limit, byte)`: where does the run of this byte from `pos` end?
    """

    op: Literal["may_start", "starts", "fill_end"]
    terms: tuple[Expression, ...]


@frozen
class Amount:
    """A field as a size or count. Far beyond every limit it may be inexact, lest it overflow."""

    term: FieldRef


@frozen
class IsGood:
    """Whether a field has no bad digit."""

    term: FieldRef | Item


@frozen
class Arithmetic:
    op: Operator
    left: Expression
    right: Expression
    bounds: Bounds | None = None  # of an integer that a definition's expression gives


@frozen
class Fits:
    """Whether the exact result of `+`, `-`, `*` or `<<` is within the operation's bounds."""

    term: Arithmetic


@frozen
class Convert:
    to: Literal["int", "float"]
    term: Expression


@frozen
class Conditional:
    test: Expression
    then: Expression
    otherwise: Expression


@frozen
class SizeOf:
    """The number of bytes."""

    term: Expression


@frozen
class ByteOf:
    term: Expression
    index: Expression


@frozen
class Relation:
    op: str  # one of Python's six; in an encoder also `is` and `is not`
    left: Expression
    right: Expression
    of_null: bool = field(default=False, compare=False, repr=False)  # a field's `null`


@frozen
class Among:
    term: Expression
    values: tuple[Value, ...]


@frozen
class Between:
    term: Expression
    low: Expression
    high: Expression


@frozen
class Junction:
    op: str  # and, or
    terms: tuple[Expression, ...]


@frozen
class Not:
    term: Expression


Operand = FieldRef | Variable
Leaf = Operand | Fact | Item | Local | Cell | Search  # what depends on the data
Expression = (
    Constant
    | Leaf
    | Amount
    | IsGood
    | Arithmetic
    | Fits
    | Convert
    | Conditional
    | SizeOf
    | ByteOf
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
            storage = it.codec.storage
            return "bytes" if isinstance(storage, Text | Blob) else storage.domain
        case Item(term) | Conditional(_, term):
            return domain(term)
        case Fact(what):
            return "int" if what == "count" else "bool"
        case Convert(to):
            return to
        case Local() | Cell() | Amount() | SizeOf() | ByteOf():
            return "int"
        case Search():
            return "int" if it.op == "fill_end" else "bool"
        case Arithmetic(_, left, right, known):
            is_float = not known and (
                domain(left) == "float" or domain(right) == "float"
            )
            return "float" if is_float else "int"
        case Fits() | IsGood() | Relation() | Among() | Between() | Junction() | Not():
            return "bool"
    assert_never(it)


def bounds(it: Expression) -> Bounds:
    """Of an integer. They lie within `INT64` or within `UINT64`."""
    match it:
        case Constant(int(value)):
            return value, value
        case FieldRef() | Variable():
            values = it.codec.storage.range
            return values.start, values.stop - 1
        case Arithmetic(bounds=(low, high)):
            return low, high
        case Item(term) | Arithmetic("&", term):
            return bounds(term)
        case Conditional(_, then, otherwise):
            ends = (*bounds(then), *bounds(otherwise))
            return min(ends), max(ends) if min(ends) >= 0 else min(max(ends), INT64[1])
        case Fact() | SizeOf():
            return 0, (1 << 31) - 1
        case ByteOf():
            return 0, 255
    return INT64


def children(it: Expression) -> Iterator[Expression]:
    for name, part in vars(it).items():
        if name == "terms":
            yield from part
        elif isinstance(part, Expression):
            yield part


def parts(it: Expression | None) -> Iterator[Expression]:
    """The expression and all that it holds, from left to right."""
    waiting = [it] if it else []
    while waiting:
        yield (part := waiting.pop())
        waiting += reversed([*children(part)])


def substituted(
    it: Expression, swap: Callable[[Expression], Expression | None]
) -> Expression:
    """With each outermost part replaced for which `swap` gives another."""
    if other := swap(it):
        return other
    changed: dict[str, Any] = {}
    for name, part in vars(it).items():
        if name == "terms":
            changed[name] = tuple(substituted(term, swap) for term in part)
        elif isinstance(part, Expression):
            changed[name] = substituted(part, swap)
    return replace(it, **changed) if changed else it


def full_path(it: FieldRef | Fact, within: tuple[str, ...]) -> tuple[str, ...]:
    return within[: max(0, len(within) - it.up)] + it.path


def inside(it: Expression, path: tuple[str, ...], up: int = 0) -> Expression:
    """A nested structure's expression, with its fields named from the record's top.

    With `up`, they are named from a structure that lies so many levels within that.
    """

    def move(field: Expression) -> Expression | None:
        if not isinstance(field, FieldRef | Fact):
            return None
        beyond = max(0, field.up - len(path))
        return replace(field, path=full_path(field, path), up=beyond + up)

    return substituted(it, move) if path or up else it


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
