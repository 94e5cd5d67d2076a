"""Look up the fields and variables that an element names."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from ...diagnostics import suggest
from ...frozen import frozen
from ..expressions import Conditional, Expression, Formula
from ..fields.codec import Codec
from ..fields.meanings import Enumerated
from ..fields.tables import Table
from ..literals import Problem
from ..model import Field, FieldRef, Nested, Operand, Union, Variable, case_path

_T = TypeVar("_T")


def look_up(known: Mapping[str, _T | None], name: str, what: str) -> _T:
    """None stands for what is declared but has a mistake of its own."""
    if name not in known:
        raise Problem(
            "unknown-name", f"there is no {what} `{name}`", suggest(name, known)
        )
    found = known[name]
    if found is None:
        raise Problem()
    return found


def select(pattern: str, names: Collection[str]) -> list[str]:
    """The structure of that name, or else those in whose names the expression is found."""
    if pattern in names:
        return [pattern]
    try:
        expression = re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise Problem(
            "bad-regex", f"`{pattern}` is no regular expression: {error}"
        ) from None
    selected = [name for name in names if expression.search(name)]
    if not selected:
        raise Problem(
            "unknown-name", f"`{pattern}` selects no structure", suggest(pattern, names)
        )
    return selected


@frozen
class Member:
    path: tuple[str, ...]
    field: Field
    offset: int | None  # None after a field whose size varies


def members(fields: Sequence[Field], start: int | None = 0) -> dict[str, Member]:
    """By dotted name: the fields, and those of nested structures that are always there once."""
    found = sorted(_members(fields, (), start), key=lambda member: -len(member.path))
    return {".".join(member.path): member for member in found}


def _members(
    fields: Sequence[Field], path: tuple[str, ...], offset: int | None
) -> Iterator[Member]:
    for field in fields:
        if field.name:
            yield Member((*path, field.name), field, offset)
        item, own = field.item, (*path, field.name)
        is_sure = not (field.count or field.condition or field.lenient)
        if is_sure and isinstance(item, Union):
            cases = (it for it in item.fields if it.name and not item.shared)
            yield from (Member(case_path(own, it.name), it, None) for it in cases)
        elif is_sure and isinstance(item, Nested):
            yield from _members(item.fields, own, None if field.is_bounded else offset)
        offset = offset + field.min_size if field.fixed and offset is not None else None


@frozen
class Scope:
    fields: Mapping[str, Member | None]
    variables: Mapping[str, Variable | None]
    leading_only: bool = False  # only fields at a fixed offset
    what: str = "field"
    name: str = ""  # of the structure
    python_name: str = ""
    # Gives the scope of another structure, and what makes its formulas readable here.
    others: (
        Callable[[str, str], tuple[Scope, Callable[[Formula], Formula]] | None] | None
    ) = None
    outer: Scope | None = None  # of the structure that it is nested in
    # Takes the names that are none of its fields, so that an outer one may have them.
    unbound: set[str] = dataclasses.field(default_factory=set)
    may_be_open: bool = False  # it is only nested, so an unknown name is no mistake yet
    union: str = ""  # whose case or view is being read

    @property
    def outwards(self) -> list[Scope]:
        return [self, *(self.outer.outwards if self.outer else ())]

    def path_of(self, own: Field) -> tuple[str, ...]:
        return case_path((self.union,), own.name) if self.union else (own.name,)

    def seeing(self, own: Field) -> Scope:
        """With the field that is being read, for its `valid` or `until`."""
        member = Member(self.path_of(own), own, None)
        return dataclasses.replace(self, fields={**self.fields, own.name: member})

    def variable(self, name: str) -> Variable:
        return look_up(self.variables, name, "variable")

    def field(self, name: str) -> FieldRef:
        member = look_up(self.fields, name, self.what)
        field = member.field
        if not isinstance(field.item, Codec) or field.count or field.condition:
            raise Problem(
                "unusable-field", f"`{name}` is not a single value that is always there"
            )
        if field.value:
            message = f"`{name}` is computed, so only an expression can read it"
            raise Problem("unusable-field", message)
        if not field.item.storage.domain:
            raise Problem("unusable-field", f"a field like `{name}` can only be output")
        if self.leading_only and member.offset is None:
            raise Problem(
                "unusable-field", f"`{name}` comes after a field whose size varies"
            )
        if self.leading_only and field.size:
            raise Problem("unusable-field", f"the size of `{name}` varies")
        return FieldRef(member.path, field.item)

    def integer(self, name: str) -> FieldRef:
        reference = self.field(name)
        if reference.codec.storage.domain != "int":
            raise Problem("type-mismatch", f"`{name}` is not an integer")
        return reference

    def number_of(self, name: str) -> FieldRef:
        """A field that holds a size or count."""
        reference = self.integer(name)
        if reference.codec.meaning or reference.codec.nullable:
            raise Problem("type-mismatch", f"`{name}` is not a plain integer")
        return reference


def _kind(codec: Codec) -> tuple[object, ...]:
    """Stored values of one kind stand for the same thing."""
    storage = codec.storage
    meaning = None if isinstance(codec.meaning, Enumerated) else codec.meaning
    if storage.domain == "bytes":
        return storage.type, getattr(storage, "encoding", "")
    return storage.domain.replace("float", "int"), meaning


def require_comparable(one: Operand, other: Operand) -> None:
    if _kind(one.codec) != _kind(other.codec):
        first, second = (f"`{it.name}` ({it.codec.type.spl})" for it in (one, other))
        help = "they need the same kind of type, and the same encoding, scale, unit and epoch"
        raise Problem("type-mismatch", f"{first} does not go with {second}", help)


def refuse_tables(value: Expression) -> None:
    if isinstance(value, Conditional):
        refuse_tables(value.then)
        refuse_tables(value.otherwise)
    elif isinstance(value, Variable) and isinstance(value.codec.storage, Table):
        message = f"`{value.name}` is a table, so only its entries are values"
        raise Problem("not-applicable", message, f"write `{value.name}[0]`")
