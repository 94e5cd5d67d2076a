"""Read SPL type text, such as `rstring name, list<int32>[4] cells`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TypeVar

from . import types
from .diagnostics import suggest

MAX_DEPTH = 32
MAX_BOUND = (1 << 32) - 1
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w$]+|\S')
_T = TypeVar("_T")

PRIMITIVES: dict[str, types.Type] = {
    type.spl: type
    for type in (
        types.Boolean(),
        *(
            types.Integer(bits, signed)
            for signed in (True, False)
            for bits in (8, 16, 32, 64)
        ),
        *(kind(bits) for kind in (types.Float, types.Complex) for bits in (32, 64)),
        *(types.FloatingDecimal(bits) for bits in (32, 64, 128)),
        *(types.String(kind) for kind in ("rstring", "ustring", "xml")),
        types.Blob(),
        *(types.Time(), types.Date(), types.TimeOfDay()),
    )
}
_COMPOSITES = ("list", "set", "map", "tuple", "optional", "enum")


class SplError(ValueError):
    def __init__(self, message: str, help: str = "") -> None:
        super().__init__(message)
        self.help = help


def parse_type(text: str) -> types.Type:
    reader = _Reader(text)
    type = reader.type(1)
    reader.expect("")
    return type


def parse_record(text: str) -> types.Tuple:
    """A type that we wrote. Unlike a user's, it has any depth, and its tuples may lack members."""
    record = _Reader(text, is_ours=True).type(1)
    assert isinstance(record, types.Tuple)
    return record


def parse_tuple(text: str) -> types.Tuple:
    """A list of attributes, with or without `tuple<...>` around it."""
    reader = _Reader(text)
    if reader.peek() == "tuple":
        whole = reader.type(1)
        if isinstance(whole, types.Tuple) and not reader.peek():
            return whole
        reader = _Reader(text)
    members = reader.members(1)
    reader.expect("")
    return members


class _Reader:
    def __init__(self, text: str, is_ours: bool = False) -> None:
        self._is_ours = is_ours
        self._tokens = [(m.group(), m.start()) for m in _TOKEN.finditer(text)]
        self._tokens.append(("", len(text)))
        self._next = 0

    def peek(self) -> str:
        return self._tokens[self._next][0]

    def _accept(self, token: str) -> bool:
        found = self.peek() == token
        self._next += found
        return found

    def _unexpected(self, wanted: str, help: str = "") -> SplError:
        token, offset = self._tokens[self._next]
        found = f"`{token}`" if token else "the end"
        return SplError(
            f"expected {wanted} at character {offset + 1}, found {found}", help
        )

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(f"`{token}`" if token else "the end")

    def _within(self, brackets: str, read: Callable[[], _T]) -> _T:
        self.expect(brackets[0])
        value = read()
        self.expect(brackets[1])
        return value

    def _several(self, read: Callable[[], _T]) -> tuple[_T, ...]:
        values = [read()]
        while self._accept(","):
            values.append(read())
        return tuple(values)

    def _number(self, low: int, high: int) -> int:
        token = self.peek()
        if not (re.fullmatch("[0-9]{1,10}", token) and low <= int(token) <= high):
            raise self._unexpected(f"a number from {low} to {high}")
        self._next += 1
        return int(token)

    def _name(self) -> str:
        token = self.peek()
        try:
            name: str = (
                token if re.match(r"[^\W\d]|\$", token) else json.loads(token) + ""
            )
        except (ValueError, TypeError):
            raise self._unexpected("a name") from None
        self._next += 1
        return name

    def _bound(self) -> int | None:
        if self.peek() != "[":
            return None
        return self._within("[]", lambda: self._number(1, MAX_BOUND))

    def members(self, depth: int) -> types.Tuple:
        if self._is_ours and self.peek() == ">":
            return types.Tuple(())
        pairs = self._several(lambda: (self.type(depth + 1), self._name()))
        _require_distinct([name for _, name in pairs])
        return types.Tuple(tuple(types.Member(name, type) for type, name in pairs))

    def type(self, depth: int) -> types.Type:
        if depth > MAX_DEPTH and not self._is_ours:
            raise SplError(f"types are nested more than {MAX_DEPTH} deep")

        def inner() -> types.Type:
            return self.type(depth + 1)

        if self._accept("tuple"):
            return self._within("<>", lambda: self.members(depth))
        if self._accept("optional"):
            return types.optional(self._within("<>", inner))
        if self._accept("list"):
            return types.List(self._within("<>", inner), self._bound())
        if self._accept("set"):
            return types.Set(self._within("<>", inner), self._bound())
        if self._accept("map"):
            self.expect("<")
            key = inner()
            self.expect(",")
            value = inner()
            self.expect(">")
            return types.Map(key, value, self._bound())
        if self._accept("enum"):
            members = self._within("{}", lambda: self._several(self._name))
            _require_distinct(list(members))
            return types.Enum(members)
        return self._scalar()

    def _scalar(self) -> types.Type:
        if self._accept("rstring"):
            return types.String("rstring", self._bound())
        if self._accept("integer"):
            return types.WideInteger(self._within("()", lambda: self._number(1, 76)))
        if self._accept("decimal"):
            self.expect("(")
            digits = self._number(1, 76)
            self.expect(",")
            scale = self._number(0, digits)
            self.expect(")")
            return types.FixedDecimal(digits, scale)
        token = self.peek()
        if token not in PRIMITIVES:
            raise self._unexpected(
                "a type", suggest(token, [*PRIMITIVES, *_COMPOSITES])
            )
        self._next += 1
        if token == "timestamp" and self.peek() == "(":
            self._within("()", lambda: self.expect("us"))
            return types.Time("us")
        return PRIMITIVES[token]


def _require_distinct(names: list[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise SplError(f"the name `{name}` is used twice")
        seen.add(name)
