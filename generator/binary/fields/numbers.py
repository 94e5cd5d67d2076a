"""Binary integers, bit fields, floats, booleans and decimal digits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ... import types
from ...canonical import Node, node, unless
from ...render import arrow_type
from .storage import BitForm, Constants, Domain, Storage, plus

_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
MAX_DIGITS = 38


def _integer_range(bits: int, signed: bool) -> range:
    return range(-(1 << bits - 1), 1 << bits - 1) if signed else range(1 << bits)


def count_digits(values: range) -> int:
    return len(str(max(-values[0], values[-1])))


def _load_bits(at: str, first: int, width: int, signed: bool, big: bool) -> str:
    """Kernel text for `width` bits from bit `first` of the byte at `at`, as an int64."""
    if first == 0 and width == 8 and not signed:
        return f"load_byte(data, {at})"
    return f"load_bits(data, {at}, {first}, {width}, {signed}, {big})"


@dataclass(frozen=True)
class Int(Storage):
    signed: bool = False
    big: bool = False
    zero_is_default = True

    @property
    def type(self) -> types.Type:
        if self.size > 8:
            return types.WideInteger(count_digits(self.range))
        return types.Integer(8 << (self.size - 1).bit_length(), self.signed)

    @property
    def domain(self) -> Domain:
        return "int" if self.size <= 8 else ""

    @property
    def range(self) -> range:
        return _integer_range(8 * self.size, self.signed)

    @property
    def order(self) -> str:
        return "" if not 1 < self.size <= 8 else ">" if self.big else "<"

    @property
    def _parts(self) -> list[int]:
        """Sizes that `struct` has, most significant first. Shifts beat `int.from_bytes`."""
        return [size for size in _CODES if self.size & size]

    @property
    def codes(self) -> list[str]:
        if self.size > 8:
            return super().codes
        top, *rest = (_CODES[size] for size in self._parts)
        codes = [top.lower() if self.signed else top, *rest]
        return codes if self.big else codes[::-1]

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        if self.size > 8:
            order = "big" if self.big else "little"
            return (
                f"int.from_bytes({items[0]}, {order!r}{', signed=True' * self.signed})"
            )
        if len(items) == 1:
            return items[0]
        shifts = [8 * sum(self._parts[i + 1 :]) for i in range(len(items))]
        pairs = zip(items if self.big else items[::-1], shifts)
        return "(" + " | ".join(f"{i} << {s}" if s else i for i, s in pairs) + ")"

    def load(self, at: str, constants: Constants) -> str:
        return _load_bits(at, 0, 8 * self.size, self.signed, self.big)

    @property
    def bit_form(self) -> BitForm | None:
        return (
            BitForm(0, 8 * self.size, self.signed, self.big) if self.size <= 8 else None
        )

    def array(self, cells: str, constants: Constants) -> str:
        return (
            f"wide_array({cells}, {arrow_type(self.type)}, {self.signed}, {self.big})"
        )

    def canonical(self) -> Node:
        return node(
            "Int",
            size=self.size,
            signed=unless(False, self.signed),
            big=unless(False, self.big),
        )


@dataclass(frozen=True)
class Octets(Int):
    """An IPv4 address. Its bytes are unpacked one by one, since that is how it is spelled."""

    @property
    def _parts(self) -> list[int]:
        return [1] * self.size

    def canonical(self) -> Node:
        return node(
            "Octets",
            size=self.size,
            signed=unless(False, self.signed),
            big=unless(False, self.big),
        )


@dataclass(frozen=True)
class Bits(Storage):
    """A part of `size` bytes that neighbouring bit fields share."""

    first: int
    width: int
    result: types.Integer | types.Boolean
    big: bool = True  # the top bit comes first
    zero_is_default = True

    @property
    def type(self) -> types.Type:
        return self.result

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

    @property
    def order(self) -> str:
        return self.word.order

    @property
    def codes(self) -> list[str]:
        return self.word.codes

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        text = self.word.stored(items, constants)
        if self.shift:
            text += f" >> {self.shift}"
        if self.shift + self.width < 8 * self.size:
            text += f" & 0x{(1 << self.width) - 1:X}"
        if self.signed:
            sign = f"0x{1 << self.width - 1:X}"
            text = f"({text} ^ {sign}) - {sign}"
        return f"({text} != 0)" if self.domain == "bool" else f"({text})"

    def load(self, at: str, constants: Constants) -> str:
        skipped, first = divmod(self.first, 8)
        text = _load_bits(plus(at, skipped), first, self.width, self.signed, self.big)
        return f"({text} != 0)" if self.domain == "bool" else text

    @property
    def bit_form(self) -> BitForm | None:
        within_a_word = self.first % 8 + self.width <= 64
        return (
            BitForm(self.first, self.width, self.signed, self.big)
            if within_a_word
            else None
        )

    def array(self, cells: str, constants: Constants) -> str:
        layout = f"{self.first}, {self.width}, {self.signed}, {self.big}"
        return f"bits_array({cells}, {arrow_type(self.type)}, {layout})"

    def canonical(self) -> Node:
        return node(
            "Bits",
            size=self.size,
            first=self.first,
            width=self.width,
            result=self.result,
            big=unless(True, self.big),
        )


@dataclass(frozen=True)
class Bool(Storage):
    type = types.Boolean()
    domain = "bool"
    zero_is_default = True

    @property
    def codes(self) -> list[str]:
        return ["?"]

    def load(self, at: str, constants: Constants) -> str:
        return f"(load_byte(data, {at}) != 0)"

    @property
    def bit_form(self) -> BitForm:
        return BitForm(0, 8, False, False)

    def canonical(self) -> Node:
        return node("Bool", size=self.size)


@dataclass(frozen=True)
class Float(Storage):
    big: bool = False
    domain = "float"
    zero_is_default = True

    @property
    def type(self) -> types.Type:
        return types.Float(8 * self.size)

    @property
    def order(self) -> str:
        return ">" if self.big else "<"

    @property
    def codes(self) -> list[str]:
        return ["f" if self.size == 4 else "d"]

    def load(self, at: str, constants: Constants) -> str:
        bits = 8 * self.size
        return f"as_float{bits}({_load_bits(at, 0, bits, True, self.big)})"

    @property
    def bit_form(self) -> BitForm:
        return BitForm(0, 8 * self.size, True, self.big)

    def canonical(self) -> Node:
        return node("Float", size=self.size, big=unless(False, self.big))


def ascii_table(encoding: str, constants: Constants) -> str:
    """The constant that translates a one-byte encoding's ASCII characters to ASCII."""
    return constants.name("TO_ASCII", f"ascii_translation({encoding!r})")


def kernel_ascii_table(encoding: str, constants: Constants) -> str:
    return constants.name("TO_ASCII", f"byte_table(ascii_translation({encoding!r}))")


@dataclass(frozen=True)
class Digits(Storage):
    kind: str  # bcd, packed, zoned or ascii
    pad: int = -1  # zoned: a byte that may follow the digits
    decimals: int = 0  # ascii: the most digits after a written point
    encoding: str = "utf-8"  # ascii
    fault = "has a bad digit"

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

    @property
    def domain(self) -> Domain:
        return "int" if self.digits <= 18 else ""

    @property
    def range(self) -> range:
        return range(0 if self.kind == "bcd" else 1 - 10**self.digits, 10**self.digits)

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        raw = items[0]
        if self.pad >= 0:
            raw += f".rstrip({bytes([self.pad])!r})"
        if self.encoding != "utf-8":
            raw += f".translate({ascii_table(self.encoding, constants)})"
        if self.decimals:
            return f"pointed_number({raw}, {self.decimals})"
        return f"{self.kind}_number({raw})"

    def bad(self, stored: str) -> str:
        return f"{stored} == BAD_NUMBER"

    def _form(self, constants: Constants) -> str:
        extra = self.decimals if self.kind == "ascii" else self.pad
        return f"DIGITS_{self.kind.upper()}, {extra}, {kernel_ascii_table(self.encoding, constants)}"

    def load(self, at: str, constants: Constants) -> str:
        return f"load_number(data, {at}, {self.size}, {self._form(constants)})"

    def load_bad(self, at: str, size: str, constants: Constants) -> str:
        return f"not load_digits(data, {at}, {self.size}, {self._form(constants)})[0]"

    def array(self, cells: str, constants: Constants) -> str:
        return (
            f"digits_array({cells}, {arrow_type(self.type)}, {self._form(constants)})"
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
