"""Numbers whose byte order a variable decides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, replace
from typing import Any

from ...canonical import Node, node
from ...frozen import frozen
from ...render import arrow_type
from ..libraries import READING, columnar
from .floats import Float
from .integers import Int
from .storage import BitForm, Pins, Storage


@frozen
class Order:
    variable: str  # a boolean
    cell: int
    big_if: bool

    @property
    def is_big(self) -> str:
        """Text for rows, kernels and the encoder alike."""
        return f"cells[{self.cell}]" if self.big_if else f"not cells[{self.cell}]"


@frozen
class Switched(Storage):
    """Comes before a type among the bases of a class. Tools use `settled`."""

    _: KW_ONLY
    by: Order

    @property
    def plain_form(self) -> Int | Float:
        return (
            Int(self.size, self.signed) if isinstance(self, Int) else Float(self.size)
        )

    def settled(self, cells: Sequence[Any]) -> Storage:
        return replace(self.plain_form, big=bool(cells[self.by.cell]) == self.by.big_if)

    def canonical(self) -> Node:
        order = node("Order", variable=self.by.variable, big_if=self.by.big_if)
        plain = self.plain_form.canonical()
        return node(plain.word, **plain.parts, order=order)

    @property
    def byte_order(self) -> str:
        return ""

    def details(self) -> Iterator[str]:
        yield f"{'big' if self.by.big_if else 'little'} endian if `{self.by.variable}`"

    def pins(self, value: Any, mask: int | None) -> Pins:
        return {}

    @property
    def order(self) -> str:
        """A part of an f-string."""
        return f"{{'>' if {self.by.is_big} else '<'}}"

    @property
    def bit_form(self) -> BitForm | None:
        return None

    def load(self, at: str) -> str:
        signed = isinstance(self, Int) and self.signed
        form = f"{8 * self.size}, {signed}, bool({self.by.is_big})"
        word = f"{READING.load_bits}(data, {at}, 0, {form})"
        return self.from_kernel_word(word) if isinstance(self, Float) else word

    def array_in(self, places: str, is_big: str, *lists: str) -> str:
        arguments = ", ".join([places, arrow_type(self.type), is_big, *lists])
        return f"{columnar('computed').either_order_array}({arguments})"


@frozen
class SwitchedInt(Switched, Int):
    pass


@frozen
class SwitchedFloat(Switched, Float):
    pass


def switched(storage: Storage, order: Order) -> Storage | None:
    """None for the types that cannot be."""
    if type(storage) is Int and storage.size in (2, 4, 8):
        return SwitchedInt(storage.size, storage.signed, by=order)
    if type(storage) is Float and storage.size in (4, 8):
        return SwitchedFloat(storage.size, by=order)
    return None
