"""IEEE 754 decimals in the densely packed form, least significant byte first."""

from __future__ import annotations

import decimal
from decimal import Decimal
from functools import cache

from .scalars import WireFixed

# By bits: the digits, and the low bits of the exponent that follow the combination field.
_DECIMAL_SHAPES = {32: (7, 6), 64: (16, 8), 128: (34, 12)}
# Three digits are the BCD bits `abcd efgh ijkm`. The bits `aei` choose how they are packed.
_DECLET_PATTERNS = (
    "bcdfgh0jkm",
    "bcdfgh100m",
    "bcdjkh101m",
    "bcd10h111m",
    "jkdfgh110m",
    "fgd01h111m",
    "jkd00h111m",
    "00d11h111m",
)


@cache
def _declet_tables() -> tuple[list[int], list[int]]:
    """The ten bits of each number below 1000, and the number of each ten bits."""
    declets = []
    for number in range(1000):
        bit = dict(zip("abcdefghijkm", f"{int(str(number), 16):012b}"))
        pattern = _DECLET_PATTERNS[int(bit["a"] + bit["e"] + bit["i"], 2)]
        declets.append(int("".join(bit.get(c, c) for c in pattern), 2))
    numbers = {declet: number for number, declet in enumerate(declets)}
    # The 24 that no number gives differ from the last pattern in their two leading bits.
    return declets, [numbers[d if d in numbers else d & 0xFF] for d in range(1024)]


class WireDecimal(WireFixed):
    def __init__(self, bits: int) -> None:
        super().__init__(f"{bits // 8}s")
        digits, self._low_bits = _DECIMAL_SHAPES[bits]
        self._bits = bits
        self._declet_bits = digits // 3 * 10
        self._first_place: int = 10 ** (digits - 1)
        largest = 3 << self._low_bits - 1
        self._bias = largest + digits - 2
        traps = [decimal.Rounded, decimal.InvalidOperation]
        self._context = decimal.Context(
            digits, Emin=1 - largest, Emax=largest, clamp=1, traps=traps
        )
        self.expects = (
            f"a Decimal of at most {digits} digits within the range of decimal{bits}"
        )

    def blank(self) -> bytes:
        return self.to_field(Decimal(0))

    def to_field(self, value: Decimal | int) -> bytes:
        if not isinstance(value, (Decimal, int)):
            raise TypeError
        sign, digits, exponent = self._context.create_decimal(value).as_tuple()
        rest = 0
        for digit in digits:
            rest = rest * 10 + digit
        declets = _declet_tables()[0]
        packed = shift = 0
        while rest and shift < self._declet_bits:
            packed |= declets[rest % 1000] << shift
            rest //= 1000
            shift += 10
        if isinstance(exponent, str):  # infinity, NaN or signalling NaN
            combination = 0b11110 if exponent == "F" else 0b11111
            low = (exponent == "N") << self._low_bits - 1
        else:
            high, low = divmod(exponent + self._bias, 1 << self._low_bits)
            combination = high << 3 | rest if rest < 8 else 24 | high << 1 | rest & 1
        head = (sign << 5 | combination) << self._low_bits | low
        return (head << self._declet_bits | packed).to_bytes(self.least, "little")

    def from_field(self, field: bytes) -> Decimal | int:
        packed = int.from_bytes(field, "little")
        sign = "-" if packed >> self._bits - 1 else ""
        combination = packed >> self._bits - 6 & 31
        low = packed >> self._declet_bits & (1 << self._low_bits) - 1
        if combination == 0b11110:
            return Decimal(f"{sign}Infinity")
        if combination == 0b11111:
            high, coefficient = None, 0
        elif combination < 24:
            high, coefficient = combination >> 3, combination & 7
        else:
            high, coefficient = combination >> 1 & 3, 8 | combination & 1
        numbers = _declet_tables()[1]
        coefficient *= self._first_place
        rest, place = packed & (1 << self._declet_bits) - 1, 1
        while rest:
            coefficient += numbers[rest & 1023] * place
            rest >>= 10
            place *= 1000
        if high is None:
            signalling = "s" if low >> self._low_bits - 1 else ""
            return Decimal(f"{sign}{signalling}NaN{coefficient}")
        exponent = (high << self._low_bits | low) - self._bias
        return Decimal(f"{sign}{coefficient}E{exponent}")


class WireScaledDecimal(WireDecimal):
    """A number with a fixed count of decimals, sent as a floating decimal of equal value."""

    def __init__(self, bits: int, digits: int, scale: int) -> None:
        super().__init__(bits)
        # Trailing zeros may go, since reading puts them back.
        self._context.traps[decimal.Rounded] = False
        self._context.traps[decimal.Inexact] = True
        self._own = decimal.Context(
            digits, traps=[decimal.Inexact, decimal.InvalidOperation]
        )
        self._unit = Decimal(f"1E-{scale}")
        self.expects = f"a number of at most {digits} digits with {scale} decimals"
        if digits > self._context.prec:
            self.expects += f", of which decimal{bits} holds {self._context.prec}"

    def _scaled(self, value: Decimal | int) -> Decimal:
        try:
            scaled = self._own.quantize(value, self._unit)
            if scaled.is_finite():
                return scaled
        except ArithmeticError:
            pass
        raise ValueError(f"expected {self.expects}, found {value}")

    def to_field(self, value: Decimal | int) -> bytes:
        return super().to_field(self._scaled(value))

    def from_field(self, field: bytes) -> Decimal | int:
        return self._scaled(super().from_field(field))


class WireWideInteger(WireScaledDecimal):
    def __init__(self, digits: int) -> None:
        super().__init__(128, digits, 0)

    def from_field(self, field: bytes) -> int:
        return int(super().from_field(field))
