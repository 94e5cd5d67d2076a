"""Floating-point numbers."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from ....runtime.binary.floats import ibm_scales, ibm_writer
from ....runtime.encode.values import Misfit, float_writer
from ... import types
from ...canonical import Node, node, unless
from ...code import constant, helper
from ...render import arrow_type
from ..libraries import KERNELS, NUMBERS
from ..literals import DECIMAL, Problem, bad_literal
from .integers import load_bits
from .storage import (
    BitForm,
    Comparable,
    Declaration,
    Pins,
    Sampler,
    Spelling,
    Storage,
    order_words,
)
from .writing import Writer


@dataclass(frozen=True)
class _Floating(Comparable):
    big: bool = False
    domain = "float"
    zero_is_default = True

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size, it.big)

    @property
    def byte_order(self) -> str:
        return order_words(self.big)

    @property
    def order(self) -> str:
        return ">" if self.big else "<"

    def _nearest(self, number: float) -> float:
        item = self.writer().write(number)
        return float(self.read(item) if self.writes_bytes else item)

    def literal(self, text: str, what: str) -> float:
        text = text.strip()
        if not re.fullmatch(DECIMAL + "([eE][+-]?[0-9]+)?", text):
            raise bad_literal(text, "a number", what)
        with suppress(Misfit):
            if math.isfinite(number := self._nearest(float(text))):
                return number
        raise Problem("out-of-range", f"`{text}` is out of range for {what}")

    def pins(self, value: Any, mask: int | None) -> Pins:
        return {}  # a number can have several spellings

    def sampler(self, random: Random) -> Sampler:
        write, read = self.writer().write, self.read if self.writes_bytes else float
        return lambda _: read(write(round(random.uniform(-1000, 1000), 3)))


@dataclass(frozen=True)
class Float(_Floating):
    """IEEE 754."""

    writes_bytes = False

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        return (Spelling(cls(size).name, size, in_variables=True) for size in (4, 8))

    @property
    def name(self) -> str:
        return f"float{8 * self.size}"

    @property
    def type(self) -> types.Type:
        return types.Float(8 * self.size)

    def canonical(self) -> Node:
        return node("Float", size=self.size, big=unless(False, self.big))

    def read(self, raw: bytes) -> Any:
        return struct.unpack(self.order + self.codes[0], raw)[0]

    @property
    def codes(self) -> list[str]:
        return ["f" if self.size == 4 else "d"]

    def stored(self, items: Sequence[str]) -> str:
        return items[0]

    def load(self, at: str) -> str:
        as_float = KERNELS.as_float32 if self.size == 4 else KERNELS.as_float64
        return f"{as_float}({load_bits(at, *self.bit_form)})"

    @property
    def bit_form(self) -> BitForm:
        return BitForm(0, 8 * self.size, True, self.big)

    def array(self, places: str) -> str:
        word = arrow_type(types.Integer(8 * self.size, True))
        words = f"{NUMBERS.bits_array}({places}, {word}, *{tuple(self.bit_form)})"
        return f"{words}.view({arrow_type(self.type)})"

    def writer(self) -> Writer:
        return Writer.made(float_writer, self.codes[0])


@dataclass(frozen=True)
class IbmFloat(_Floating):
    """System/360's. Even the short one reaches beyond a float32."""

    type = types.Float(64)

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        return (Spelling(cls(size).name, size) for size in (4, 8))

    @property
    def name(self) -> str:
        return f"ibmfloat{8 * self.size}"

    def canonical(self) -> Node:
        return node("IbmFloat", size=self.size, big=unless(False, self.big))

    @cached_property
    def _scales(self) -> list[float]:
        return ibm_scales(self.size)

    def read(self, raw: bytes) -> float:
        first, *fraction = raw if self.big else raw[::-1]
        return int.from_bytes(fraction, "big") * self._scales[first]

    @property
    def codes(self) -> list[str]:
        return ["I" if self.size == 4 else "Q"]

    def stored(self, items: Sequence[str]) -> str:
        scales = constant("IBM_SCALES", f"{helper(ibm_scales)}({self.size})")
        word, bits = items[0], 8 * (self.size - 1)
        return f"(({word} & 0x{(1 << bits) - 1:X}) * {scales}[{word} >> {bits}])"

    def load(self, at: str) -> str:
        return f"{NUMBERS.load_ibm}(data, {at}, {self.size}, {self.big})"

    def array(self, places: str) -> str:
        return f"{NUMBERS.ibm_array}({places}, {self.big})"

    def writer(self) -> Writer:
        return Writer.made(ibm_writer, self.size, self.big)


TYPES: list[type[Storage]] = [Float, IbmFloat]
