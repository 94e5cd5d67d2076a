"""How a value lies in bytes, and the source text that reads it in each back end.

Rows: `struct` unpacks `codes` into items; `stored` makes the stored value of them, which is what
conditions see; `decoded` makes the Python value of that. Kernels: `load` gives the stored value
at a position. Arrow: `array` gives the column for some `Cells`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from ... import types
from ...canonical import Node, node
from ...names import Namespace

Domain = Literal["int", "float", "bool", "bytes", ""]


class BitForm(NamedTuple):
    first: int
    width: int
    signed: bool
    big: bool


class Constants:
    """The module-level constants that generated functions need, each made once."""

    def __init__(self) -> None:
        self._names = Namespace()
        self.by_source: dict[str, str] = {}

    def name(self, hint: str, source: str) -> str:
        if source not in self.by_source:
            self.by_source[source] = self._names.take(f"_{hint}")
        return self.by_source[source]


def plus(expression: str, number: int) -> str:
    return (
        f"{expression} {'+' if number > 0 else '-'} {abs(number)}"
        if number
        else expression
    )


@dataclass(frozen=True)
class Storage:
    size: int  # in bytes; 0 where it varies
    # What is wrong when `bad` holds; empty if any bytes are a value.
    fault: ClassVar[str] = ""
    # Whether `array` gives the type's default for an absent cell.
    zero_is_default: ClassVar[bool] = False

    @property
    def type(self) -> types.Type:
        raise NotImplementedError

    @property
    def domain(self) -> Domain:
        """What conditions and variables take the stored value for; empty if they cannot."""
        return ""

    @property
    def range(self) -> range:
        """The values of an integer."""
        raise NotImplementedError

    @property
    def stored_bits(self) -> int:
        return 8 * self.size

    @property
    def advance(self) -> int:
        """The bytes from this field's offset to the next one's."""
        return self.size

    @property
    def checked(self) -> bool:
        return bool(self.fault)

    def narrowed(self) -> tuple[int, Storage]:
        """The offset and form of just the bytes that hold the value."""
        return 0, self

    @property
    def order(self) -> str:
        """The `struct` byte order that `codes` need, if any."""
        return ""

    @property
    def codes(self) -> list[str]:
        return [f"{self.size}s"]

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        return items[0]

    def decoded(self, stored: str, constants: Constants) -> str:
        return stored

    def bad(self, stored: str) -> str:
        raise NotImplementedError

    def load(self, at: str, constants: Constants) -> str:
        raise NotImplementedError

    def load_bad(self, at: str, size: str, constants: Constants) -> str:
        raise NotImplementedError

    @property
    def bit_form(self) -> BitForm | None:
        """For what is a column as soon as its bits are in place."""
        return None

    def array(self, cells: str, constants: Constants) -> str:
        raise NotImplementedError

    def canonical(self) -> Node:
        raise NotImplementedError


@dataclass(frozen=True)
class Filler(Storage):
    def canonical(self) -> Node:
        return node("Filler", size=self.size)
