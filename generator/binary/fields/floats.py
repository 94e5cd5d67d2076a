"""Floating-point numbers."""

from __future__ import annotations

import math
import re
import struct
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY
from functools import cached_property
from random import Random
from typing import Any

from ....runtime.binary.values.floats import (
    ibm_scales,
    ibm_writer,
    mil_number,
    mil_writer,
    nearest_writer,
)
from ....runtime.encode.values import Misfit, float_writer
from ... import types
from ...canonical import Node, node, unless
from ...code import Code, constant, helper
from ...frozen import frozen
from ...render import arrow_type
from ..libraries import KERNELS, NUMBERS, STRUCT
from ..literals import DECIMAL, Problem, bad_literal, integer_attribute
from .integers import Bits, Int, load_bits
from .storage import (
    BitForm,
    Comparable,
    Declaration,
    Domain,
    Pins,
    Sampler,
    Spelling,
    Storage,
    order_words,
)
from .writing import Writer


@frozen
class _Floating(Comparable):
    """Its *word* is its bits as an unsigned integer."""

    big: bool = False
    domain = "float"
    zero_is_default = True

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        if "bits" not in it.settings:
            return cls(it.size, it.big)
        width = int(it.name[-2:])
        if integer_attribute(it.element, "bits", 0, 1, 64) != width:
            raise Problem("bad-bits", f"a `{it.name}` has {width} bits")
        big = it.settings.get("bitOrder", "msb") == "msb"
        return FloatBits(
            0, 0, width, types.Integer(64, False), big, form=cls(width // 8, True)
        )

    @property
    def byte_order(self) -> str:
        return order_words(self.big)

    @property
    def order(self) -> str:
        return ">" if self.big else "<"

    @abstractmethod
    def from_word(self, word: str) -> str:
        """Row text for the number."""

    @abstractmethod
    def from_kernel_word(self, word: str) -> str: ...

    @abstractmethod
    def array_at(self, places: str, first: int, big: bool) -> str:
        """The column of those that start at a bit."""

    def to_word(self, number: str) -> str:
        """Of one that is big endian."""
        return f'int.from_bytes({self.writer().name}({number}), "big")'

    def load(self, at: str) -> str:
        return self.from_kernel_word(load_bits(at, 0, 8 * self.size, False, self.big))

    def array(self, places: str) -> str:
        return self.array_at(places, 0, self.big)

    def _converted(self, places: str, form: str, first: int, big: bool) -> str:
        layout = f"{first}, {8 * self.size}, {big}"
        return f"{NUMBERS.floats_array}({places}, {form}, {layout})"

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


@frozen
class Float(_Floating):
    """IEEE 754."""

    writes_bytes = False

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        for size in (2, 4, 8):
            yield Spelling(cls(size).name, size, ("bits",), in_variables=size > 2)

    @property
    def name(self) -> str:
        return f"float{8 * self.size}"

    @property
    def type(self) -> types.Type:
        return types.Float(max(32, 8 * self.size))

    def canonical(self) -> Node:
        return node("Float", size=self.size, big=unless(False, self.big))

    def read(self, raw: bytes) -> Any:
        return struct.unpack(self.order + self.codes[0], raw)[0]

    @property
    def codes(self) -> list[str]:
        return [{2: "e", 4: "f", 8: "d"}[self.size]]

    def stored(self, items: Sequence[str]) -> str:
        return items[0]

    def _struct(self, method: str) -> str:
        return constant(method, f'{STRUCT.Struct}(">{self.codes[0]}").{method}')

    def from_word(self, word: str) -> str:
        return f'{self._struct("unpack")}({word}.to_bytes({self.size}, "big"))[0]'

    def to_word(self, number: str) -> str:
        return f'int.from_bytes({self._struct("pack")}({number}), "big")'

    def from_kernel_word(self, word: str) -> str:
        wider = KERNELS.as_float32 if self.size == 4 else KERNELS.as_float64
        return f"{NUMBERS.half_number if self.size == 2 else wider}({word})"

    @property
    def bit_form(self) -> BitForm | None:
        return BitForm(0, 8 * self.size, True, self.big) if self.size > 2 else None

    def array_at(self, places: str, first: int, big: bool) -> str:
        if self.size == 2:
            return self._converted(places, NUMBERS.FLOAT_HALF, first, big)
        word = arrow_type(types.Integer(8 * self.size, True))
        words = f"{NUMBERS.bits_array}({places}, {word}, {first}, {8 * self.size}, True, {big})"
        return f"{words}.view({arrow_type(self.type)})"

    def writer(self) -> Writer:
        return Writer.made(float_writer, self.codes[0])


@frozen
class IbmFloat(_Floating):
    """System/360's. Even the short one reaches beyond a float32."""

    type = types.Float(64)

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        return (Spelling(cls(size).name, size, ("bits",)) for size in (4, 8))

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
        return self.from_word(items[0])

    def from_word(self, word: str) -> str:
        scales = constant("IBM_SCALES", f"{helper(ibm_scales)}({self.size})")
        bits = 8 * (self.size - 1)
        return f"(({word} & 0x{(1 << bits) - 1:X}) * {scales}[{word} >> {bits}])"

    def from_kernel_word(self, word: str) -> str:
        return f"{NUMBERS.ibm_number}({word}, {8 * self.size})"

    def array_at(self, places: str, first: int, big: bool) -> str:
        return self._converted(places, NUMBERS.FLOAT_IBM, first, big)

    def writer(self) -> Writer:
        return Writer.made(ibm_writer, self.size, self.big)


@frozen
class MilFloat(_Floating):
    """MIL-STD-1750A's. The smallest need more digits than a float32 has for them."""

    type = types.Float(64)

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        return (Spelling(cls(size).name, size, ("bits",)) for size in (4, 6))

    @property
    def name(self) -> str:
        return f"milfloat{8 * self.size}"

    def canonical(self) -> Node:
        return node("MilFloat", size=self.size, big=unless(False, self.big))

    def read(self, raw: bytes) -> float:
        return mil_number(Int(self.size, big=self.big).read(raw), self.size)

    @property
    def codes(self) -> list[str]:
        return ["I" if self.size == 4 else "6s"]

    def stored(self, items: Sequence[str]) -> str:
        word, order = items[0], "big" if self.big else "little"
        return self.from_word(
            word if self.size == 4 else f"int.from_bytes({word}, {order!r})"
        )

    def from_word(self, word: str) -> str:
        return f"{helper(mil_number)}({word}, {self.size})"

    def from_kernel_word(self, word: str) -> str:
        return f"{NUMBERS.mil_float}({word}, {8 * self.size})"

    def array_at(self, places: str, first: int, big: bool) -> str:
        return self._converted(places, NUMBERS.FLOAT_MIL, first, big)

    def writer(self) -> Writer:
        return Writer.made(mil_writer, self.size, self.big)


@frozen
class FloatBits(Bits):
    """A float among bit fields. As a `Bits` it gives the word of its big-endian `form`."""

    _: KW_ONLY
    form: _Floating

    @property
    def name(self) -> str:
        return self.form.name

    @property
    def type(self) -> types.Type:
        return self.form.type

    def canonical(self) -> Node:
        return node("Bits", **{**super().canonical().parts, "result": self.name})

    @property
    def domain(self) -> Domain:
        return "float"

    def literal(self, text: str, what: str) -> float:
        return self.form.literal(text, what)

    def pins(self, value: Any, mask: int | None) -> Pins:
        return {}

    def sampler(self, random: Random) -> Sampler:
        return self.form.sampler(random)

    def read(self, raw: bytes) -> Any:
        return self.form.read(super().read(raw).to_bytes(self.form.size, "big"))

    def stored(self, items: Sequence[str]) -> str:
        return self.form.from_word(super().stored(items))

    def shifted(self, number: str) -> str:
        return super().shifted(self.form.to_word(number))

    def load(self, at: str) -> str:
        return self.form.from_kernel_word(super().load(at))

    @property
    def bit_form(self) -> BitForm | None:
        return super().bit_form if self.form.bit_form else None

    def array(self, places: str) -> str:
        return self.form.array_at(places, self.first, self.big)

    def writer(self) -> Writer:
        """Gives the nearest number that the field holds."""
        form, write = self.form, self.form.writer()
        if not form.writes_bytes:
            return write
        source = f"{helper(nearest_writer)}({write.source}, lambda word: {form.from_word('word')})"
        return Writer(lambda value: form.read(write.write(value)), source, "nearest")

    def quick_write(self, value: str, item: str, written: str) -> Code:
        return [f"{item} = {written}"]


TYPES: list[type[Storage]] = [Float, IbmFloat, MilFloat]
