"""Scales and enums, which can stand on several types."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from random import Random

from ....runtime.binary.values.digits import exact_product
from ....runtime.encode.values import enum_writer, scaled_writer
from ... import types
from ...canonical import Node, node
from ...code import Library, constant
from ...document import Element
from ...frozen import frozen
from ...render import arrow_type
from ..libraries import CHARACTERS, NUMBERS, SPELLING, columnar, runtime
from ..literals import DECIMAL, Problem, read_integer, within
from .integers import Bits, Int, count_digits, integer_sampler
from .storage import Comparable, Meaning, Sampler, Storage, Value
from .text import Text, Utf16
from .writing import Writer


@frozen
class Scaled(Meaning):
    """A negative scale appends zeros, so the result is an integer."""

    scale: int

    def digits(self, storage: Storage) -> int:
        stored = count_digits(storage.range)
        return max(stored, self.scale, stored - self.scale)

    def type(self, storage: Storage) -> types.Type:
        digits = self.digits(storage)
        if self.scale > 0:
            return types.FixedDecimal(digits, self.scale)
        return types.Integer(64, True) if digits <= 18 else types.WideInteger(digits)

    def canonical(self) -> Node:
        return node("Scaled", scale=self.scale)

    def details(self) -> Iterator[str]:
        yield f"scale {self.scale}"

    def literal(self, text: str, storage: Comparable, what: str) -> Value:
        if not re.fullmatch(DECIMAL, text := text.strip()):
            return storage.literal(text, what)
        scaled = Fraction(text) * Fraction(10) ** self.scale
        if scaled.denominator != 1:
            problem = "has more decimals than" if self.scale > 0 else "is finer than"
            raise Problem("bad-literal", f"`{text}` {problem} {what}")
        return within(int(scaled), text, storage.range, f"the digits of {what}")

    def meant(self, plain: int) -> Decimal | int:
        if self.scale < 0:
            return plain * int(10**-self.scale)
        return exact_product(plain, Decimal(f"1E-{self.scale}"))

    def sampler(self, random: Random, values: range) -> Sampler:
        return integer_sampler(random, values)

    def value(self, plain: str, storage: Storage) -> str:
        if self.scale < 0:
            return f"({plain} * {10**-self.scale})"
        step = constant("STEP", f'{Library("decimal").Decimal}("1E-{self.scale}")')
        return f"{runtime('binary.values.digits').exact_product}({plain}, {step})"

    def array(self, plain: str, storage: Storage) -> str:
        type = arrow_type(self.type(storage))
        if self.scale < 0:
            return (
                f"{columnar('digits').multiplied_array}({plain}, {type}, {-self.scale})"
            )
        return f"{NUMBERS.scaled_array}({plain}, {type})"

    def writer(self, plain: Writer, storage: Storage) -> Writer:
        return Writer.made(scaled_writer, plain, self.scale)


@frozen
class Enumerated(Meaning):
    members: tuple[tuple[int | str, str], ...]  # by plain value
    repeats = True

    @classmethod
    def declared(cls, element: Element, name: str, storage: Storage) -> Enumerated:
        is_text = isinstance(storage, Text | Utf16)
        if not is_text and (storage.domain != "int" or name == "ipv4"):
            raise Problem("not-applicable", f"this `{name}` cannot be an enum")
        members: dict[int | str, str] = {}
        names: set[str] = set()
        for member in element.all("enum"):
            text, label = member.get("value"), member.get("name")
            value = text if is_text else read_integer(text, storage.range, "the field")
            if value in members or label in names:
                raise Problem(
                    "duplicate-name", f"the enum has `{label}` or `{text}` twice"
                )
            if not is_text and re.fullmatch("-?[0-9]+", label):
                raise Problem(
                    "bad-name", f"the name `{label}` would look like an unknown value"
                )
            members[value] = label
            names.add(label)
        return cls(tuple(members.items()))

    @cached_property
    def names(self) -> dict[int | str, str]:
        """Also for each unknown text that would pass for a member's name."""
        names = dict(self.members)
        taken = set(names.values())
        for value, name in self.members:
            if isinstance(value, str) and name not in names:
                marked = name
                while marked in taken:
                    marked += " (unknown)"
                names[name] = marked
                taken.add(marked)
        return names

    def type(self, storage: Storage) -> types.Type:
        return types.String()

    def canonical(self) -> Node:
        return node("Enumerated", members=self.members)

    def details(self) -> Iterator[str]:
        yield "enum " + " ".join(f"{value}={name}" for value, name in self.members)

    def literal(self, text: str, storage: Comparable, what: str) -> Value:
        values = {name: str(value) for value, name in self.members}
        return storage.literal(values.get(text, text), what)

    def meant(self, plain: int | str) -> str:
        return self.names.get(plain, str(plain))

    def value(self, plain: str, storage: Storage) -> str:
        names, values = f"{CHARACTERS.EnumNames}({self.names!r})", storage.range
        if isinstance(storage, Int | Bits) and values.start == 0 and values.stop <= 256:
            # A tuple is indexed several times as fast as a subclass of `dict`.
            names = f"tuple(map({names}.__getitem__, range({values.stop})))"
        return f"{constant('NAMES', names)}[{plain}]"

    def array(self, plain: str, storage: Storage) -> str:
        kind = SPELLING.NumberNames if storage.domain == "int" else SPELLING.TextNames
        return f"{constant('NAMES', f'{kind}({self.names!r})')}.apply({plain})"

    def writer(self, plain: Writer, storage: Storage) -> Writer:
        return Writer.made(enum_writer, plain, self.names)
