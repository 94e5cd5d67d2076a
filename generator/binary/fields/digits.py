"""Decimal digits: as numbers, and as the text of telephone numbers."""

from __future__ import annotations

import string
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random

from ....runtime.binary.values import digits
from ....runtime.binary.values.characters import ascii_translation
from ....runtime.binary.values.digits import NumberReader
from ....runtime.encode.digits import (
    ascii_writer,
    bcd_writer,
    packed_writer,
    zoned_writer,
)
from ....runtime.encode.values import tbcd_writer
from ... import types
from ...canonical import Node, node, unless
from ...code import constant, helper
from ...frozen import frozen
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
SIGNS = ("none", "leading", "trailing", "leading-separate", "trailing-separate")
_KERNELS = columnar("digits")
BAD_IN_ROWS, BAD_IN_KERNELS = (
    runtime("binary.values.digits").BAD_NUMBER,
    _KERNELS.BAD_INT,
)


class Digits(Integral, Fallible):
    """A number of up to 38 digits."""

    @property
    @abstractmethod
    def digits(self) -> int: ...

    @property
    @abstractmethod
    def signed(self) -> bool: ...

    @property
    @abstractmethod
    def _form(self) -> str:
        """The last arguments of the kernels' `load_digits`."""

    @property
    def decimals(self) -> int:
        """How many of the digits follow a point that the field has."""
        return 0

    def limited(self) -> Storage:
        if self.digits > MAX_DIGITS:
            raise Problem("bad-size", f"the number has more than {MAX_DIGITS} digits")
        return self

    @property
    def type(self) -> types.Type:
        return (
            types.Integer(64, True) if self.domain else types.WideInteger(self.digits)
        )

    @property
    def domain(self) -> Domain:
        return "int" if self.digits <= 18 else ""

    @property
    def range(self) -> range:
        return range(1 - 10**self.digits if self.signed else 0, 10**self.digits)

    @property
    def modulus(self) -> int:
        """Of a sum that keeps only the digits that fit."""
        return int(10**self.digits)

    def pins(self, value: int, mask: int | None) -> Pins:
        return {}

    @property
    def fault(self) -> str:
        return "has a bad digit" if self.signed else "has a bad digit or a minus sign"

    def is_bad(self, stored: int) -> bool:
        return stored == digits.BAD_NUMBER

    def bad(self, stored: str) -> str:
        return f"{stored} == {BAD_IN_ROWS}"

    def load(self, at: str) -> str:
        return f"{_KERNELS.load_number}(data, {at}, {self.size}, {self._form})"

    def load_bad(self, at: str, size: str) -> str:
        return f"not {_KERNELS.load_digits}(data, {at}, {self.size}, {self._form})[0]"

    def array(self, places: str) -> str:
        return (
            f"{_KERNELS.digits_array}({places}, {arrow_type(self.type)}, {self._form})"
        )


def _is_signed(it: Declaration) -> bool:
    if (sign := it.element.get("sign")) not in ("", "none"):
        message = f"the sign of a `{it.name}` cannot be `{sign}`"
        raise Problem("not-applicable", message, "use `zoned` or `edited`")
    return not sign


@frozen
class Bcd(Digits):
    name = "bcd"
    signed = False
    fault = "has a bad digit"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("bcd", 0, ("scale", "unit", "pattern"))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size).limited()

    @property
    def digits(self) -> int:
        return 2 * self.size

    def canonical(self) -> Node:
        return node("Digits", size=self.size, kind="bcd")

    def pins(self, value: int, mask: int | None) -> Pins:
        return literal_pins(bytes.fromhex(f"{abs(value):0{self.digits}}"))

    def read(self, raw: bytes) -> int:
        return digits.bcd_number(raw)

    def stored(self, items: Sequence[str]) -> str:
        return f"{helper(digits.bcd_number)}({items[0]})"

    @property
    def _form(self) -> str:
        return f"{_KERNELS.DIGITS_BCD}, 0, {_KERNELS.NO_TABLE}"

    def writer(self) -> Writer:
        return Writer.made(bcd_writer, self.size)


@frozen
class Packed(Digits):
    count: int
    unsigned: bool = False
    name = "packed"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("packed", 0, ("scale", "unit", "pattern", "sign", "digits"))

    @staticmethod
    def _room(size: int) -> int:
        return MAX_DIGITS if size == 20 else 2 * size - 1

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        most, least = cls._room(it.size), max(1, 2 * it.size - 2)
        count = integer_attribute(it.element, "digits", most, least, most)
        return cls(it.size, count, not _is_signed(it)).limited()

    @property
    def digits(self) -> int:
        return self.count

    @property
    def signed(self) -> bool:
        return not self.unsigned

    def canonical(self) -> Node:
        return node(
            "Digits",
            size=self.size,
            kind="packed",
            digits=unless(self._room(self.size), self.count),
            sign=unless("", "none" if self.unsigned else ""),
        )

    def details(self) -> Iterator[str]:
        if self.count != self._room(self.size):
            yield f"{self.count} digits"
        if self.unsigned:
            yield "sign none"

    def pins(self, value: int, mask: int | None) -> Pins:
        return literal_pins(bytes.fromhex(f"{abs(value):0{2 * self.size - 1}}"[:-1]))

    @cached_property
    def _read(self) -> NumberReader:
        return digits.packed_reader(self.count % 2 == 0, self.signed)

    def read(self, raw: bytes) -> int:
        return self._read(raw)

    def stored(self, items: Sequence[str]) -> str:
        form = f"({self.count % 2 == 0}, {self.signed})"
        return f"{constant('packed', helper(digits.packed_reader) + form)}({items[0]})"

    @property
    def _form(self) -> str:
        form = _KERNELS.DIGITS_UNSIGNED if self.unsigned else _KERNELS.DIGITS_PACKED
        return f"{form}, {1 - self.count % 2}, {_KERNELS.NO_TABLE}"

    def writer(self) -> Writer:
        return Writer.made(packed_writer, self.count, self.signed)


@frozen
class Zoned(Digits):
    sign: str = ""  # read like `trailing`, but written with no mark for plus
    ebcdic: bool = True
    pad: int = -1  # a byte that may follow the number
    name = "zoned"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("zoned", 0, ("scale", "unit", "pad", "sign", "encoding"))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        ebcdic = "0".encode(it.encoding) == b"\xf0"
        pad = integer_attribute(it.element, "pad", -1, 0, 0x9F if ebcdic else 0x2A)
        made = cls(it.size, it.element.get("sign"), ebcdic, pad)
        if not made.digits:
            raise Problem("bad-size", "the sign leaves no room for a digit")
        return made.limited()

    @property
    def digits(self) -> int:
        return self.size - self.sign.endswith("separate")

    @property
    def signed(self) -> bool:
        return self.sign != "none"

    def canonical(self) -> Node:
        return node(
            "Digits",
            size=self.size,
            kind="zoned",
            pad=unless(-1, self.pad),
            sign=unless("", self.sign),
            ebcdic=unless(True, self.ebcdic),
        )

    def details(self) -> Iterator[str]:
        if not self.ebcdic:
            yield "ascii"
        if self.sign:
            yield f"sign {self.sign}"
        if self.pad >= 0:
            yield f"pad 0x{self.pad:02x}"

    def pins(self, value: int, mask: int | None) -> Pins:
        if self.pad >= 0 or self.digits < self.size or not self.ebcdic:
            return {}
        text = f"{abs(value):0{self.digits}}"
        return dict(enumerate(frozenset(range(0xA0 + int(it), 256, 16)) for it in text))

    @cached_property
    def _read(self) -> NumberReader:
        return digits.zoned_reader(self.sign, self.ebcdic)

    def read(self, raw: bytes) -> int:
        return self._read(raw.rstrip(bytes([self.pad])) if self.pad >= 0 else raw)

    def stored(self, items: Sequence[str]) -> str:
        raw = items[0]
        if self.pad >= 0:
            raw += f".rstrip({bytes([self.pad])!r})"
        form = f"({self.sign!r}, {self.ebcdic})"
        return f"{constant('zoned', helper(digits.zoned_reader) + form)}({raw})"

    @property
    def _form(self) -> str:
        form = _KERNELS.DIGITS_ZONED
        if self.sign.startswith("leading"):
            form += f" + {_KERNELS.SIGN_LEADS}"
        if self.sign.endswith("separate"):
            form += f" + {_KERNELS.SIGN_APART}"
        table = f"{_KERNELS.zoned_table}({self.sign!r}, {self.ebcdic})"
        return f"{form}, {self.pad}, {constant('SIGNS', table)}"

    def writer(self) -> Writer:
        return Writer.made(zoned_writer, self.digits, self.sign, self.ebcdic)


@frozen
class Ascii(Digits):
    most_decimals: int = 0
    encoding: str = "utf-8"
    unsigned: bool = False
    name = "ascii"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("ascii", 0, ("scale", "unit", "encoding", "decimals", "sign"))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        decimals = integer_attribute(it.element, "decimals", 0, 1, MAX_DIGITS)
        return cls(it.size, decimals, it.encoding, not _is_signed(it)).limited()

    @property
    def digits(self) -> int:
        return self.size + self.decimals

    @property
    def decimals(self) -> int:
        return self.most_decimals

    @property
    def signed(self) -> bool:
        return not self.unsigned

    def canonical(self) -> Node:
        return node(
            "Digits",
            size=self.size,
            kind="ascii",
            decimals=unless(0, self.decimals),
            encoding=unless("utf-8", self.encoding),
            sign=unless("", "none" if self.unsigned else ""),
        )

    def details(self) -> Iterator[str]:
        if self.encoding != "utf-8":
            yield self.encoding
        if self.unsigned:
            yield "sign none"

    @property
    def writable(self) -> range:
        return range(1 - 10 ** (self.size - 1) if self.signed else 0, 10**self.size)

    @property
    def usual(self) -> range:
        if self.decimals:  # a digit and the point come before them
            return range(10 ** (self.size - 1) if self.size > self.decimals + 1 else 1)
        return self.writable

    @property
    def modulus(self) -> int:
        """A written point takes the room of a digit."""
        room = max(self.size - 1, self.decimals + 1) if self.decimals else self.size
        return int(10**room)

    def read(self, raw: bytes) -> int:
        raw = raw.translate(ascii_translation(self.encoding))
        if self.unsigned:
            raw = raw.replace(b"-", b"?")
        if self.decimals:
            return digits.pointed_number(raw, self.decimals)
        return digits.ascii_number(raw)

    @property
    def _to_ascii(self) -> str:
        table = f"{helper(ascii_translation)}({self.encoding!r})"
        return f'{table}.replace(b"-", b"?")' if self.unsigned else table

    def stored(self, items: Sequence[str]) -> str:
        raw = items[0]
        if self.encoding != "utf-8" or self.unsigned:
            raw += f".translate({constant('TO_ASCII', self._to_ascii)})"
        if self.decimals:
            return f"{helper(digits.pointed_number)}({raw}, {self.decimals})"
        return f"{helper(digits.ascii_number)}({raw})"

    @property
    def _form(self) -> str:
        table = constant("TO_ASCII", f"{KERNELS.byte_table}({self._to_ascii})")
        return f"{_KERNELS.DIGITS_ASCII}, {self.decimals}, {table}"

    def writer(self) -> Writer:
        form = self.size, self.decimals, self.encoding, self.signed
        return Writer.made(ascii_writer, *form)


@frozen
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


TYPES: list[type[Storage]] = [Bcd, Packed, Zoned, Ascii, Tbcd]
