"""Decimal digits: as numbers, and as the text of telephone numbers."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from ....runtime.binary import digits
from ....runtime.binary.characters import ascii_translation
from ....runtime.encode.values import ascii_writer, digits_writer, tbcd_writer
from ... import types
from ...canonical import Node, node, unless
from ...code import constant, helper
from ...render import arrow_type
from ..libraries import KERNELS, SPELLING, columnar, runtime
from ..literals import Problem, integer_attribute
from .integers import Integral
from .storage import (
    Declaration,
    Domain,
    Fallible,
    Pins,
    Sampler,
    Spelling,
    Storage,
    literal_pins,
)
from .text import random_word
from .writing import Writer

MAX_DIGITS = 38
_KERNELS = columnar("digits")
BAD_IN_ROWS, BAD_IN_KERNELS = runtime("binary.digits").BAD_NUMBER, _KERNELS.BAD_INT
_KINDS = {
    "bcd": (digits.bcd_number, ("pattern",)),
    "packed": (digits.packed_number, ("pattern",)),
    "zoned": (digits.zoned_number, ("pad",)),
    "ascii": (digits.ascii_number, ("encoding", "decimals")),
}


@dataclass(frozen=True)
class Digits(Integral, Fallible):
    kind: str  # one of `_KINDS`
    pad: int = -1  # zoned: a byte that may follow the digits
    decimals: int = 0  # ascii: the most digits after a written point
    encoding: str = "utf-8"  # ascii

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        for name, (_, attributes) in _KINDS.items():
            yield Spelling(name, 0, ("scale", "unit", *attributes))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        pad = integer_attribute(it.element, "pad", -1, 0, 0x9F)
        decimals = integer_attribute(it.element, "decimals", 0, 1, MAX_DIGITS)
        made = cls(it.size, it.name, pad, decimals, it.encoding)
        if made.digits > MAX_DIGITS:
            raise Problem("bad-size", f"the number has more than {MAX_DIGITS} digits")
        return made

    @property
    def name(self) -> str:
        return self.kind

    @property
    def digits(self) -> int:
        if self.kind == "packed" and self.size == 20:
            return MAX_DIGITS
        by_kind = {"bcd": 2 * self.size, "packed": 2 * self.size - 1}
        return by_kind.get(self.kind, self.size + self.decimals)

    @property
    def type(self) -> types.Type:
        return (
            types.Integer(64, True) if self.domain else types.WideInteger(self.digits)
        )

    def canonical(self) -> Node:
        return node(
            "Digits",
            size=self.size,
            kind=self.kind,
            pad=unless(-1, self.pad),
            decimals=unless(0, self.decimals),
            encoding=unless("utf-8", self.encoding),
        )

    def details(self) -> Iterator[str]:
        if self.encoding != "utf-8":
            yield self.encoding
        if self.pad >= 0:
            yield f"pad 0x{self.pad:02x}"

    @property
    def domain(self) -> Domain:
        return "int" if self.digits <= 18 else ""

    @property
    def writable(self) -> range:
        if self.kind == "ascii":
            return range(1 - 10 ** (self.size - 1), 10**self.size)
        return self.range

    @property
    def usual(self) -> range:
        if self.decimals:  # a digit and the point come before them
            return range(10 ** (self.size - 1) if self.size > self.decimals + 1 else 1)
        return self.writable

    @property
    def range(self) -> range:
        return range(0 if self.kind == "bcd" else 1 - 10**self.digits, 10**self.digits)

    @property
    def modulus(self) -> int:
        """Of a sum that keeps only the digits that fit. A written point takes the room of one."""
        room = max(self.size - 1, self.decimals + 1) if self.decimals else self.digits
        return int(10**room)

    def pins(self, value: int, mask: int | None) -> Pins:
        if self.pad >= 0 or self.kind == "ascii":
            return {}
        text = f"{abs(value):0{self.digits}}"
        if self.kind == "zoned":
            zones = (frozenset(range(0xA0 + int(digit), 256, 16)) for digit in text)
            return dict(enumerate(zones))
        return literal_pins(bytes.fromhex(text[: len(text) // 2 * 2]))

    def read(self, raw: bytes) -> int:
        if self.pad >= 0:
            raw = raw.rstrip(bytes([self.pad]))
        if self.encoding != "utf-8":
            raw = raw.translate(ascii_translation(self.encoding))
        if self.decimals:
            return digits.pointed_number(raw, self.decimals)
        return _KINDS[self.kind][0](raw)

    @property
    def _to_ascii(self) -> str:
        return f"{helper(ascii_translation)}({self.encoding!r})"

    def stored(self, items: Sequence[str]) -> str:
        raw = items[0]
        if self.pad >= 0:
            raw += f".rstrip({bytes([self.pad])!r})"
        if self.encoding != "utf-8":
            raw += f".translate({constant('TO_ASCII', self._to_ascii)})"
        if self.decimals:
            return f"{helper(digits.pointed_number)}({raw}, {self.decimals})"
        return f"{helper(_KINDS[self.kind][0])}({raw})"

    fault = "has a bad digit"

    def is_bad(self, stored: int) -> bool:
        return stored == digits.BAD_NUMBER

    def bad(self, stored: str) -> str:
        return f"{stored} == {BAD_IN_ROWS}"

    @property
    def _form(self) -> str:
        kind = getattr(_KERNELS, f"DIGITS_{self.kind.upper()}")
        table = constant("TO_ASCII", f"{KERNELS.byte_table}({self._to_ascii})")
        return f"{kind}, {self.decimals if self.kind == 'ascii' else self.pad}, {table}"

    def load(self, at: str) -> str:
        return f"{_KERNELS.load_number}(data, {at}, {self.size}, {self._form})"

    def load_bad(self, at: str, size: str) -> str:
        return f"not {_KERNELS.load_digits}(data, {at}, {self.size}, {self._form})[0]"

    def array(self, places: str) -> str:
        return (
            f"{_KERNELS.digits_array}({places}, {arrow_type(self.type)}, {self._form})"
        )

    def writer(self) -> Writer:
        if self.kind == "ascii":
            return Writer.made(ascii_writer, self.size, self.decimals, self.encoding)
        low, high = self.range[0], self.range[-1]
        return Writer.made(digits_writer, self.kind, self.size, low, high)


@dataclass(frozen=True)
class Tbcd(Fallible):
    name = "tbcd"
    type = types.String()
    fault = "has a digit after its fill"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("tbcd", 0, ("pattern",))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size)

    def canonical(self) -> Node:
        return node("Tbcd", size=self.size)

    def read(self, raw: bytes) -> str:
        return digits.tbcd_text(raw)

    def sampler(self, random: Random) -> Sampler:
        return lambda _: random_word(random, 2 * self.size, symbols=string.digits)

    def stored(self, items: Sequence[str]) -> str:
        return f"{helper(digits.tbcd_text)}({items[0]})"

    def is_bad(self, stored: str) -> bool:
        return "f" in stored

    def bad(self, stored: str) -> str:
        return f'"f" in {stored}'

    def load_bad(self, at: str, size: str) -> str:
        return f"{SPELLING.tbcd_length}(data, {at}, {self.size}) < 0"

    def array(self, places: str) -> str:
        return f"{SPELLING.tbcd_array}({places})"

    def writer(self) -> Writer:
        return Writer.made(tbcd_writer, self.size)


TYPES: list[type[Storage]] = [Digits, Tbcd]
