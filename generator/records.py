"""The record classes of a module, and the tables that they fill."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from . import types
from .frozen import frozen
from .names import WORD, Namespace, class_name, identifiers

# The name of the table, and of its class, where a module has one kind of record.
SINGLE = "Record"


@frozen
class Table:
    name: str  # a structure's or alternative's own name, or SINGLE
    type: types.Tuple  # with class names, from `Classes.name`


@frozen
class ClassField:
    name: str
    annotation: str
    description: str


class Classes:
    """Names the classes of tuple types, and remembers them for `records.py.j2`."""

    def __init__(self) -> None:
        self._names = Namespace(["AnyRecord"])
        self._known: dict[tuple[str, str], types.Tuple] = {}

    @property
    def all(self) -> list[types.Tuple]:
        """Inner classes come before those that hold them."""
        return list(self._known.values())

    def name(self, type: types.Tuple, hint: str) -> types.Tuple:
        """`type` with a class name on it and on every tuple within it.

        A tuple is named after the `class_name` that it comes with, else after its attribute.
        """
        hint = type.class_name or hint
        if (hint, type.spl) not in self._known:
            own = self._names.take(class_name(hint))
            members = (
                replace(m, type=self.within(m.type, m.name)) for m in type.members
            )
            named = replace(type, members=tuple(members), class_name=own)
            self._known[hint, type.spl] = named
        return self._known[hint, type.spl]

    def within(self, type: types.Type, hint: str) -> types.Type:
        if isinstance(type, types.Tuple):
            return self.name(type, hint)
        return type.with_parts(lambda part: self.within(part, hint))


def class_fields(type: types.Tuple) -> list[ClassField]:
    """The fields of a class. A type that a field's name hides goes by its alias."""
    names = identifiers(member.name for member in type.members)
    hidden = set(names)

    def unhide(word: re.Match[str]) -> str:
        return f"_{word[0]}_type" if word[0] in hidden else word[0]

    return [
        ClassField(name, re.sub(WORD, unhide, member.type.python), member.description)
        for name, member in zip(names, type.members)
    ]


def type_aliases(classes: Iterable[types.Tuple]) -> list[str]:
    """The types that `class_fields` refers to by an alias."""
    annotations = (f.annotation for type in classes for f in class_fields(type))
    words = set(re.findall(WORD, " ".join(annotations)))
    return sorted(it[1 : -len("_type")] for it in words if it.startswith("_"))
