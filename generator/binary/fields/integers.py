"""Binary integers, booleans and bit fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from ....runtime.encode.values import integer_writer, write_boolean
from ... import types
from ...canonical import Node, node, unless
from ...code import Code, plus
from ...frozen import frozen
from ...render import arrow_type
from ..libraries import KERNELS, NUMBERS, READING
from ..literals import bad_literal, integer_attribute, read_integer
from .storage import (
    BitForm,
    Comparable,
    Declaration,
    Domain,
    Pins,
    Sampler,
    Spelling,
    Storage,
    Value,
    order_words,
)
from .writing import Writer

_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_LIMIT_SHARE = 0.06  # of samples


def count_digits(values: range) -> int:
    return len(str(max(-values[0], values[-1])))


def load_bits(at: str, first: int, width: int, signed: bool, big: bool) -> str:
    """Kernel text for `width` bits from bit `first` of the byte at `at`, as an int64."""
    if first == 0 and width == 8 and not signed:
        return f"{KERNELS.load_byte}(data, {at})"
    return f"{READING.load_bits}(data, {at}, {first}, {width}, {signed}, {big})"


def integer_sampler(random: Random, values: range) -> Sampler:
    """Small numbers are as likely as large ones, and some lie at the limits."""
    low, top = values.start, values.stop - 1

    def draw(_: int) -> int:
        chance = random.random()
        if chance < _LIMIT_SHARE:
            return top if chance < _LIMIT_SHARE / 2 else low
        number = random.getrandbits(1 + int(random.random() * top.bit_length()))
        return max(low, -number) if chance > 0.75 and low else min(number, top)

    return draw


class Integral(Comparable):
    """An integer in `range`, or a boolean where that is its `domain`."""

    @property
    def writable(self) -> range:
        """The integers that always fit."""
        return self.range

    @property
    def usual(self) -> range:
        """The stored values that samples have."""
        return self.writable

    def literal(self, text: str, what: str) -> Value:
        if self.domain != "bool":
            return read_integer(text, self.range, what)
        if text.strip() not in _BOOLEANS:
            raise bad_literal(text.strip(), "`true` or `false`", what)
        return _BOOLEANS[text.strip()]

    def sampler(self, random: Random) -> Sampler:
        if self.domain == "bool":
            return lambda _: random.random() < 0.5
        return integer_sampler(random, self.usual)


class _Binary(Integral):
    zero_is_default = True
    writes_bytes = False

    def writer(self) -> Writer:
        if self.domain == "bool":
            return Writer.of(write_boolean)
        return Writer.made(integer_writer, self.range[0], self.range[-1])

    def quick_write(self, value: str, item: str, written: str) -> Code:
        fits = f"type({value}) is bool"
        if self.domain != "bool":
            low, high = self.range[0], self.range[-1]
            fits = f"type({value}) is int and {low} <= {value} <= {high}"
        return [f"{item} = {value} if {fits} else {written}"]


@cache
def _bytes_with(mask: int, bits: int) -> frozenset[int]:
    return frozenset(byte for byte in range(256) if byte & mask == bits)


def _integer_range(bits: int, signed: bool) -> range:
    return range(-(1 << bits - 1), 1 << bits - 1) if signed else range(1 << bits)


def _integer_type(size: int, signed: bool) -> types.Integer:
    return types.Integer(8 << (size - 1).bit_length(), signed)


@frozen
class Int(_Binary):
    signed: bool = False
    big: bool = False

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        for size in range(1, 17):
            attributes = ("scale", "bits", "unit") if size <= 8 else ("scale",)
            for signed in (True, False):
                yield Spelling(Int(size, signed).name, size, attributes, size in _CODES)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size, it.name.startswith("int"), it.big and it.size > 1)

    @property
    def name(self) -> str:
        return f"{'int' if self.signed else 'uint'}{8 * self.size}"

    @property
    def type(self) -> types.Type:
        if self.size > 8:
            return types.WideInteger(count_digits(self.range))
        return _integer_type(self.size, self.signed)

    def canonical(self) -> Node:
        signed, big = unless(False, self.signed), unless(False, self.big)
        return node("Int", size=self.size, signed=signed, big=big)

    @property
    def byte_order(self) -> str:
        return order_words(self.big) if self.size > 1 else ""

    @property
    def domain(self) -> Domain:
        return "int" if self.size <= 8 else ""

    @property
    def range(self) -> range:
        return _integer_range(8 * self.size, self.signed)

    def read(self, raw: bytes) -> int:
        return int.from_bytes(raw, "big" if self.big else "little", signed=self.signed)

    def pins(self, value: int, mask: int | None) -> Pins:
        mask = (1 << self.stored_bits) - 1 if mask is None else mask
        masks, wanted = (
            number.to_bytes(self.size, "big" if self.big else "little")
            for number in (mask, value & mask)
        )
        pairs = enumerate(zip(masks, wanted))
        return {at: _bytes_with(m, w) for at, (m, w) in pairs if m}

    @property
    def order(self) -> str:
        return "" if not 1 < self.size <= 8 else ">" if self.big else "<"

    @property
    def _parts(self) -> list[int]:
        """Sizes that `struct` has, most significant first. Shifts beat `int.from_bytes`."""
        return [size for size in _CODES if self.size & size]

    @property
    def _shifts(self) -> list[int]:
        return [8 * sum(self._parts[i + 1 :]) for i in range(len(self._parts))]

    @property
    def _form(self) -> str:
        order = "'big'" if self.big else "'little'"
        return f"{order}, signed=True" if self.signed else order

    @property
    def codes(self) -> list[str]:
        if self.size > 8:
            return super().codes
        top, *rest = (_CODES[size] for size in self._parts)
        codes = [top.lower() if self.signed else top, *rest]
        return codes if self.big else codes[::-1]

    def stored(self, items: Sequence[str]) -> str:
        if self.size > 8:
            return f"int.from_bytes({items[0]}, {self._form})"
        if len(items) == 1:
            return items[0]
        pairs = zip(items if self.big else items[::-1], self._shifts)
        return "(" + " | ".join(f"{i} << {s}" if s else i for i, s in pairs) + ")"

    def to_bytes(self, number: str) -> str:
        return f"int.to_bytes({number}, {self.size}, {self._form})"

    def split(self, number: str) -> list[str]:
        """The inverse of `stored`. Packing the top item checks the range."""
        if self.size > 8:
            return [self.to_bytes(number)]
        top, *rest = (f"{number} >> {it}" if it else number for it in self._shifts)
        masks = ((1 << 8 * size) - 1 for size in self._parts[1:])
        items = [top, *(f"{it} & 0x{mask:X}" for it, mask in zip(rest, masks))]
        return items if self.big else items[::-1]

    def load(self, at: str) -> str:
        return load_bits(at, 0, 8 * self.size, self.signed, self.big)

    @property
    def bit_form(self) -> BitForm | None:
        form = BitForm(0, 8 * self.size, self.signed, self.big)
        return form if self.size <= 8 else None

    def array(self, places: str) -> str:
        return f"{NUMBERS.wide_array}({places}, {arrow_type(self.type)}, {self.signed}, {self.big})"


@frozen
class Bits(_Binary):
    """A part of `size` bytes that neighbouring bit fields share."""

    first: int
    width: int
    result: types.Integer | types.Boolean
    big: bool = True  # the top bit comes first

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield from ()  # it is another type with the attribute `bits`

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        """As if it stood alone; its structure then places it."""
        result: types.Integer | types.Boolean = types.Boolean()
        most = 1024 if it.name == "filler" else 64
        if "int" in it.name:
            most = int(it.name.partition("int")[2])
            result = _integer_type(most // 8, it.name.startswith("int"))
        width = integer_attribute(it.element, "bits", 0, 1, most)
        return cls(0, 0, width, result, it.settings.get("bitOrder", "msb") == "msb")

    @property
    def name(self) -> str:
        return self.result.spl

    @property
    def type(self) -> types.Type:
        return self.result

    def canonical(self) -> Node:
        place = {"size": self.size, "first": self.first, "width": self.width}
        return node("Bits", **place, result=self.result, big=unless(True, self.big))

    def details(self) -> Iterator[str]:
        if not self.big:
            yield "lowest bit first"

    @property
    def signed(self) -> bool:
        return isinstance(self.result, types.Integer) and self.result.signed

    @property
    def domain(self) -> Domain:
        return "bool" if isinstance(self.result, types.Boolean) else "int"

    @property
    def range(self) -> range:
        return _integer_range(self.width, self.signed)

    @property
    def stored_bits(self) -> int:
        return self.width

    @property
    def advance(self) -> int:
        return self.size if self.first + self.width == 8 * self.size else 0

    @property
    def shift(self) -> int:
        return 8 * self.size - self.first - self.width if self.big else self.first

    @property
    def word(self) -> Int:
        return Int(self.size, big=self.big)

    def narrowed(self) -> tuple[int, Bits]:
        skipped, first = divmod(self.first, 8)
        return skipped, replace(self, size=(first + self.width + 7) // 8, first=first)

    def read(self, raw: bytes) -> int:
        low = self.range.start
        number = ((self.word.read(raw) >> self.shift) - low) % (1 << self.width) + low
        return number != 0 if self.domain == "bool" else number

    def pins(self, value: int, mask: int | None) -> Pins:
        mask = (1 << self.width) - 1 if mask is None else mask
        return self.word.pins((value & mask) << self.shift, mask << self.shift)

    @property
    def order(self) -> str:
        return self.word.order

    @property
    def codes(self) -> list[str]:
        return self.word.codes

    def stored(self, items: Sequence[str]) -> str:
        text = self.word.stored(items)
        if self.shift:
            text += f" >> {self.shift}"
        if self.shift + self.width < 8 * self.size:
            text += f" & 0x{(1 << self.width) - 1:X}"
        if self.signed:
            sign = f"0x{1 << self.width - 1:X}"
            text = f"({text} ^ {sign}) - {sign}"
        return f"({text} != 0)" if self.domain == "bool" else f"({text})"

    def shifted(self, number: str) -> str:
        """Its part of the word."""
        if self.signed:
            number = f"({number} & 0x{(1 << self.width) - 1:X})"
        return f"{number} << {self.shift}" if self.shift else number

    def load(self, at: str) -> str:
        skipped, first = divmod(self.first, 8)
        text = load_bits(plus(at, skipped), first, self.width, self.signed, self.big)
        return f"({text} != 0)" if self.domain == "bool" else text

    @property
    def bit_form(self) -> BitForm | None:
        form = BitForm(self.first, self.width, self.signed, self.big)
        return form if self.first % 8 + self.width <= 64 else None

    def array(self, places: str) -> str:
        form = f"{self.first}, {self.width}, {self.signed}, {self.big}"
        return f"{NUMBERS.bits_array}({places}, {arrow_type(self.type)}, {form})"


@frozen
class Bool(_Binary):
    name = "boolean"
    type = types.Boolean()
    domain = "bool"
    bit_form = BitForm(0, 8, False, False)

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("boolean", 1, ("bits",), in_variables=True)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size)

    def canonical(self) -> Node:
        return node("Bool", size=self.size)

    def read(self, raw: bytes) -> bool:
        return any(raw)

    def pins(self, value: Any, mask: int | None) -> Pins:
        return {}

    @property
    def codes(self) -> list[str]:
        return ["?"]

    def stored(self, items: Sequence[str]) -> str:
        return items[0]

    def load(self, at: str) -> str:
        return f"({KERNELS.load_byte}(data, {at}) != 0)"

    def array(self, places: str) -> str:
        return Bits(1, 0, 8, types.Boolean()).array(places)


TYPES: list[type[Storage]] = [Int, Bool, Bits]
