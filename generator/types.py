"""The types of values: those of SPL and ours, each with its SPL, Python, Arrow and JSON forms.

`arrow` takes the pyarrow module, or the stand-in of `render.py` that prints the calls.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import field, replace
from datetime import date, time
from decimal import Decimal
from typing import Any

from ..runtime.ordering import in_order
from ..runtime.times import parse_iso_time
from .frozen import frozen

Convert = Callable[[Any], Any]


@frozen
class Type:
    @property
    def spl(self) -> str:
        """The text that `spl.parse_type` reads back."""
        raise NotImplementedError

    @property
    def python(self) -> str:
        """The annotation."""
        raise NotImplementedError

    @property
    def default(self) -> str:
        """Source text for the value of an attribute that nothing feeds."""
        raise NotImplementedError

    def arrow(self, pa: Any) -> Any:
        raise NotImplementedError

    def to_json(self) -> Convert | None:
        """How a value becomes one that `json` writes; None where it already is one."""
        return None

    def from_json(self) -> Convert | None:
        """The inverse of `to_json`. Tuples come back as plain tuples."""
        return None

    def vendor(self) -> Type:
        """The nearest type that Streams has."""
        return self.with_parts(lambda part: part.vendor())

    @property
    def parts(self) -> tuple[Type, ...]:
        return ()

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        return self

    def walk(self) -> Iterator[Type]:
        """Every type within this one, innermost first."""
        for part in self.parts:
            yield from part.walk()
        yield self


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


def _bounded(text: str, bound: int | None) -> str:
    return text if bound is None else f"{text}[{bound}]"


@frozen
class String(Type):
    kind: str = "rstring"  # or "ustring" or "xml"
    bound: int | None = None
    python = "str"
    default = '""'

    @property
    def spl(self) -> str:
        return _bounded(self.kind, self.bound)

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


def _quoted(name: str) -> str:
    """SPL names are identifiers. Any other name is written as a JSON string (ours)."""
    plain = re.fullmatch(r"[A-Za-z_$][\w$]*", name, re.ASCII)
    return name if plain else json.dumps(name)


@frozen
class Enum(Type):
    """A value is its member's name."""

    members: tuple[str, ...]
    python = "str"

    @property
    def spl(self) -> str:
        return "enum{" + ",".join(map(_quoted, self.members)) + "}"

    @property
    def default(self) -> str:
        return repr(self.members[0])

    def arrow(self, pa: Any) -> Any:
        return pa.string()


@frozen
class _Container(Type):
    item: Type

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.item,)

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        return replace(self, item=change(self.item))


def _unless_none(convert: Convert | None) -> Convert | None:
    return convert and (lambda value: None if value is None else convert(value))


@frozen
class Optional(_Container):
    default = "None"

    @property
    def spl(self) -> str:
        return f"optional<{self.item.spl}>"

    @property
    def python(self) -> str:
        return f"{self.item.python} | None"

    def arrow(self, pa: Any) -> Any:
        return self.item.arrow(pa)

    def to_json(self) -> Convert | None:
        return _unless_none(self.item.to_json())

    def from_json(self) -> Convert | None:
        return _unless_none(self.item.from_json())


def optional(type: Type) -> Optional:
    return type if isinstance(type, Optional) else Optional(type)


def required(type: Type) -> Type:
    return type.item if isinstance(type, Optional) else type


def _same(value: Any) -> Any:
    return value


def _each(convert: Convert | None) -> Convert | None:
    return convert and (lambda values: [convert(value) for value in values])


@frozen
class List(_Container):
    bound: int | None = None
    default = "[]"

    @property
    def spl(self) -> str:
        return _bounded(f"list<{self.item.spl}>", self.bound)

    @property
    def python(self) -> str:
        return f"list[{self.item.python}]"

    def arrow(self, pa: Any) -> Any:
        return pa.list_(self.item.arrow(pa))

    def to_json(self) -> Convert | None:
        return _each(self.item.to_json())

    def from_json(self) -> Convert | None:
        return _each(self.item.from_json())


@frozen
class Set(_Container):
    """A `set`, or a `list` of distinct items where Python cannot hash them."""

    bound: int | None = None

    @property
    def spl(self) -> str:
        return _bounded(f"set<{self.item.spl}>", self.bound)

    @property
    def python(self) -> str:
        return f"{'set' if hashable(self.item) else 'list'}[{self.item.python}]"

    @property
    def default(self) -> str:
        return "set()" if hashable(self.item) else "[]"

    def arrow(self, pa: Any) -> Any:
        return pa.list_(self.item.arrow(pa))

    def to_json(self) -> Convert:
        convert = self.item.to_json() or _same
        return lambda values: [convert(value) for value in in_order(values)]

    def from_json(self) -> Convert:
        convert = self.item.from_json() or _same
        collect = set if hashable(self.item) else list
        return lambda values: collect(map(convert, values))


@frozen
class Map(Type):
    """A `dict`, or a `list` of pairs where Python cannot hash the keys.

    In JSON it is an object if the keys are text, else a list of pairs.
    """

    key: Type
    value: Type
    bound: int | None = None

    @property
    def spl(self) -> str:
        return _bounded(f"map<{self.key.spl},{self.value.spl}>", self.bound)

    @property
    def python(self) -> str:
        pair = f"{self.key.python}, {self.value.python}"
        return f"dict[{pair}]" if hashable(self.key) else f"list[tuple[{pair}]]"

    @property
    def default(self) -> str:
        return "{}" if hashable(self.key) else "[]"

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.key, self.value)

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        return replace(self, key=change(self.key), value=change(self.value))

    def arrow(self, pa: Any) -> Any:
        return pa.map_(self.key.arrow(pa), self.value.arrow(pa))

    def to_json(self) -> Convert | None:
        if self.key.python == "str":
            return _each_value(self.value.to_json())
        key, value = self.key.to_json() or _same, self.value.to_json() or _same
        pairs: Convert = dict.items if hashable(self.key) else _same
        return lambda entries: [[key(k), value(v)] for k, v in pairs(entries)]

    def from_json(self) -> Convert | None:
        if self.key.python == "str":
            return _each_value(self.value.from_json())
        key, value = self.key.from_json() or _same, self.value.from_json() or _same
        collect: Convert = dict if hashable(self.key) else list
        return lambda pairs: collect((key(k), value(v)) for k, v in pairs)


def _each_value(convert: Convert | None) -> Convert | None:
    return convert and (lambda entries: {k: convert(v) for k, v in entries.items()})


@frozen
class Member:
    name: str
    type: Type
    description: str = field(default="", compare=False)


@frozen
class Tuple(Type):
    """A named tuple. `records.Classes` gives it its class."""

    members: tuple[Member, ...]
    class_name: str = field(default="", compare=False)
    description: str = field(default="", compare=False)

    @property
    def spl(self) -> str:
        members = ",".join(f"{m.type.spl} {_quoted(m.name)}" for m in self.members)
        return f"tuple<{members}>"

    @property
    def python(self) -> str:
        return self.class_name

    @property
    def default(self) -> str:
        return f"{self.class_name}({', '.join(part.default for part in self.parts)})"

    @property
    def parts(self) -> tuple[Type, ...]:
        return tuple(member.type for member in self.members)

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        members = tuple(replace(m, type=change(m.type)) for m in self.members)
        return replace(self, members=members)

    def arrow(self, pa: Any) -> Any:
        return pa.struct([(m.name, m.type.arrow(pa)) for m in self.members])

    def to_json(self) -> Convert:
        steps = [(m.name, m.type.to_json() or _same) for m in self.members]
        return lambda row: {name: to(value) for (name, to), value in zip(steps, row)}

    def from_json(self) -> Convert:
        steps = [(m.name, m.type.from_json() or _same) for m in self.members]
        return lambda row: tuple(back(row[name]) for name, back in steps)


def hashable(type: Type) -> bool:
    return not any(isinstance(part, List | Set | Map) for part in type.walk())
