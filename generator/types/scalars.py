"""The types that hold no others."""

from __future__ import annotations

import json
import math
from datetime import date, time
from decimal import Decimal
from typing import Any

from ...runtime.times import parse_iso_time
from ..frozen import frozen
from .base import Convert, Type, bounded, quoted


@frozen
class Boolean(Type):
    spl = "boolean"
    python = "bool"
    default = "False"

    def arrow(self, pa: Any) -> Any:
        return pa.bool_()


@frozen
class Integer(Type):
    bits: int  # 8, 16, 32 or 64
    signed: bool
    python = "int"
    default = "0"

    @property
    def spl(self) -> str:
        return f"{'' if self.signed else 'u'}int{self.bits}"

    @property
    def range(self) -> range:
        low = -(1 << self.bits - 1) if self.signed else 0
        return range(low, low + (1 << self.bits))

    def arrow(self, pa: Any) -> Any:
        return getattr(pa, self.spl)()


def _arrow_decimal(pa: Any, digits: int, scale: int) -> Any:
    return (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale)


@frozen
class WideInteger(Type):
    """An integer that 64 bits cannot hold (ours)."""

    digits: int
    python = "int"
    default = "0"

    @property
    def spl(self) -> str:
        return f"integer({self.digits})"

    def arrow(self, pa: Any) -> Any:
        return _arrow_decimal(pa, self.digits, 0)

    def vendor(self) -> Type:
        return FloatingDecimal(128)


def _float_to_json(value: float) -> float | str:
    return value if math.isfinite(value) else json.dumps(value)


@frozen
class Float(Type):
    bits: int
    python = "float"
    default = "0.0"

    @property
    def spl(self) -> str:
        return f"float{self.bits}"

    def arrow(self, pa: Any) -> Any:
        return getattr(pa, self.spl)()

    def to_json(self) -> Convert:
        return _float_to_json

    def from_json(self) -> Convert:
        return float


@frozen
class Complex(Type):
    bits: int  # of each part
    python = "complex"
    default = "0j"

    @property
    def spl(self) -> str:
        return f"complex{self.bits}"

    def arrow(self, pa: Any) -> Any:
        part = Float(self.bits).arrow(pa)
        return pa.struct([("real", part), ("imag", part)])

    def to_json(self) -> Convert:
        return lambda z: {
            "real": _float_to_json(z.real),
            "imag": _float_to_json(z.imag),
        }

    def from_json(self) -> Convert:
        return lambda parts: complex(float(parts["real"]), float(parts["imag"]))


@frozen
class FloatingDecimal(Type):
    """Arrow has no such type, so there it is exact text."""

    bits: int
    python = "Decimal"
    default = "Decimal(0)"

    @property
    def spl(self) -> str:
        return f"decimal{self.bits}"

    def arrow(self, pa: Any) -> Any:
        return pa.string()

    def to_json(self) -> Convert:
        return str

    def from_json(self) -> Convert:
        return lambda value: Decimal(str(value))


@frozen
class FixedDecimal(Type):
    """A number with `scale` implied decimals (ours)."""

    digits: int
    scale: int
    python = "Decimal"

    @property
    def spl(self) -> str:
        return f"decimal({self.digits},{self.scale})"

    @property
    def default(self) -> str:
        return f'Decimal("0E-{self.scale}")'

    def arrow(self, pa: Any) -> Any:
        return _arrow_decimal(pa, self.digits, self.scale)

    def to_json(self) -> Convert:
        return lambda value: format(value, "f")

    def from_json(self) -> Convert:
        return lambda value: Decimal(str(value))

    def vendor(self) -> Type:
        return FloatingDecimal(64 if self.digits <= 16 else 128)


@frozen
class String(Type):
    kind: str = "rstring"  # or "ustring" or "xml"
    bound: int | None = None
    python = "str"
    default = '""'

    @property
    def spl(self) -> str:
        return bounded(self.kind, self.bound)

    def arrow(self, pa: Any) -> Any:
        return pa.string()


@frozen
class Blob(Type):
    spl = "blob"
    python = "bytes"
    default = 'b""'

    def arrow(self, pa: Any) -> Any:
        return pa.binary()

    def to_json(self) -> Convert:
        return bytes.hex

    def from_json(self) -> Convert:
        return bytes.fromhex


@frozen
class Time(Type):
    """An instant: an aware `datetime`, which for nanoseconds is a `Timestamp`."""

    unit: str = "ns"  # or "us" (ours), whose Arrow form reaches the years 1 to 9999

    @property
    def spl(self) -> str:
        return "timestamp" if self.unit == "ns" else "timestamp(us)"

    @property
    def python(self) -> str:
        return "Timestamp" if self.unit == "ns" else "datetime"

    @property
    def default(self) -> str:
        return f"{self.python}(1970, 1, 1, tzinfo=timezone.utc)"

    def arrow(self, pa: Any) -> Any:
        return pa.timestamp(self.unit, "UTC")

    def to_json(self) -> Convert:
        return lambda value: value.isoformat()

    def from_json(self) -> Convert:
        return parse_iso_time

    def vendor(self) -> Type:
        return Time()


@frozen
class Date(Type):
    """A day (ours). Streams gets it as ISO 8601 text."""

    spl = "date"
    python = "date"
    default = "date(1970, 1, 1)"

    def arrow(self, pa: Any) -> Any:
        return pa.date32()

    def to_json(self) -> Convert:
        return str

    def from_json(self) -> Convert:
        return date.fromisoformat

    def vendor(self) -> Type:
        return String()


@frozen
class TimeOfDay(Type):
    """To the microsecond, and without a zone (ours). Streams gets it as ISO 8601 text."""

    spl = "time"
    python = "time_of_day"  # generated modules also import the module `time`
    default = "time_of_day()"

    def arrow(self, pa: Any) -> Any:
        return pa.time64("us")

    def to_json(self) -> Convert:
        return str

    def from_json(self) -> Convert:
        return time.fromisoformat

    def vendor(self) -> Type:
        return String()


@frozen
class Enum(Type):
    """A value is its member's name."""

    members: tuple[str, ...]
    python = "str"

    @property
    def spl(self) -> str:
        return "enum{" + ",".join(map(quoted, self.members)) + "}"

    @property
    def default(self) -> str:
        return repr(self.members[0])

    def arrow(self, pa: Any) -> Any:
        return pa.string()
