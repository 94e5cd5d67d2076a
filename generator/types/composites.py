"""The types that hold others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, replace
from typing import Any

from ...runtime.ordering import in_order
from ..frozen import frozen
from .base import Convert, Type, bounded, quoted


@frozen
class _Container(Type):
    item: Type

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.item,)

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        return replace(self, item=change(self.item))


def _unless_none(convert: Convert | None) -> Convert | None:
    return convert and (lambda value: None if value is None else convert(value))


@frozen
class Optional(_Container):
    default = "None"

    @property
    def spl(self) -> str:
        return f"optional<{self.item.spl}>"

    @property
    def python(self) -> str:
        return f"{self.item.python} | None"

    def arrow(self, pa: Any) -> Any:
        return self.item.arrow(pa)

    def to_json(self) -> Convert | None:
        return _unless_none(self.item.to_json())

    def from_json(self) -> Convert | None:
        return _unless_none(self.item.from_json())


def optional(type: Type) -> Optional:
    return type if isinstance(type, Optional) else Optional(type)


def required(type: Type) -> Type:
    return type.item if isinstance(type, Optional) else type


def _same(value: Any) -> Any:
    return value


def _each(convert: Convert | None) -> Convert | None:
    return convert and (lambda values: [convert(value) for value in values])


@frozen
class List(_Container):
    bound: int | None = None
    default = "[]"

    @property
    def spl(self) -> str:
        return bounded(f"list<{self.item.spl}>", self.bound)

    @property
    def python(self) -> str:
        return f"list[{self.item.python}]"

    def arrow(self, pa: Any) -> Any:
        return pa.list_(self.item.arrow(pa))

    def to_json(self) -> Convert | None:
        return _each(self.item.to_json())

    def from_json(self) -> Convert | None:
        return _each(self.item.from_json())


@frozen
class Set(_Container):
    """A `set`, or a `list` of distinct items where Python cannot hash them."""

    bound: int | None = None

    @property
    def spl(self) -> str:
        return bounded(f"set<{self.item.spl}>", self.bound)

    @property
    def python(self) -> str:
        return f"{'set' if hashable(self.item) else 'list'}[{self.item.python}]"

    @property
    def default(self) -> str:
        return "set()" if hashable(self.item) else "[]"

    def arrow(self, pa: Any) -> Any:
        return pa.list_(self.item.arrow(pa))

    def to_json(self) -> Convert:
        convert = self.item.to_json() or _same
        return lambda values: [convert(value) for value in in_order(values)]

    def from_json(self) -> Convert:
        convert = self.item.from_json() or _same
        collect = set if hashable(self.item) else list
        return lambda values: collect(map(convert, values))


@frozen
class Map(Type):
    """A `dict`, or a `list` of pairs where Python cannot hash the keys.

    In JSON it is an object if the keys are text, else a list of pairs.
    """

    key: Type
    value: Type
    bound: int | None = None

    @property
    def spl(self) -> str:
        return bounded(f"map<{self.key.spl},{self.value.spl}>", self.bound)

    @property
    def python(self) -> str:
        pair = f"{self.key.python}, {self.value.python}"
        return f"dict[{pair}]" if hashable(self.key) else f"list[tuple[{pair}]]"

    @property
    def default(self) -> str:
        return "{}" if hashable(self.key) else "[]"

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.key, self.value)

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        return replace(self, key=change(self.key), value=change(self.value))

    def arrow(self, pa: Any) -> Any:
        return pa.map_(self.key.arrow(pa), self.value.arrow(pa))

    def to_json(self) -> Convert | None:
        if self.key.python == "str":
            return _each_value(self.value.to_json())
        key, value = self.key.to_json() or _same, self.value.to_json() or _same
        pairs: Convert = dict.items if hashable(self.key) else _same
        return lambda entries: [[key(k), value(v)] for k, v in pairs(entries)]

    def from_json(self) -> Convert | None:
        if self.key.python == "str":
            return _each_value(self.value.from_json())
        key, value = self.key.from_json() or _same, self.value.from_json() or _same
        collect: Convert = dict if hashable(self.key) else list
        return lambda pairs: collect((key(k), value(v)) for k, v in pairs)


def _each_value(convert: Convert | None) -> Convert | None:
    return convert and (lambda entries: {k: convert(v) for k, v in entries.items()})


@frozen
class Member:
    name: str
    type: Type
    description: str = field(default="", compare=False)


@frozen
class Tuple(Type):
    """A named tuple. `records.Classes` gives it its class."""

    members: tuple[Member, ...]
    class_name: str = field(default="", compare=False)
    description: str = field(default="", compare=False)

    @property
    def spl(self) -> str:
        members = ",".join(f"{m.type.spl} {quoted(m.name)}" for m in self.members)
        return f"tuple<{members}>"

    @property
    def python(self) -> str:
        return self.class_name

    @property
    def default(self) -> str:
        return f"{self.class_name}({', '.join(part.default for part in self.parts)})"

    @property
    def parts(self) -> tuple[Type, ...]:
        return tuple(member.type for member in self.members)

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        members = tuple(replace(m, type=change(m.type)) for m in self.members)
        return replace(self, members=members)

    def arrow(self, pa: Any) -> Any:
        return pa.struct([(m.name, m.type.arrow(pa)) for m in self.members])

    def to_json(self) -> Convert:
        steps = [(m.name, m.type.to_json() or _same) for m in self.members]
        return lambda row: {name: to(value) for (name, to), value in zip(steps, row)}

    def from_json(self) -> Convert:
        steps = [(m.name, m.type.from_json() or _same) for m in self.members]
        return lambda row: tuple(back(row[name]) for name, back in steps)


def hashable(type: Type) -> bool:
    return not any(isinstance(part, List | Set | Map) for part in type.walk())
