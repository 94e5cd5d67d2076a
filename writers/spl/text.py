"""SPL's character encoding of values, for values that fit their types."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from ...generator import types
from ...generator.serializer.spelling import spl_names
from ...runtime.ordering import in_order
from ...runtime.times import to_nanoseconds

Spell = Callable[[Any], str]
Lines = Callable[[Sequence[tuple[Any, ...]]], Iterable[str]]

_ESCAPES = dict(zip('\\"\0\a\b\t\n\v\f\r', '\\"0abtnvfr'))
_SPECIAL = '\\\\"\0-\x1f\x7f-\x9f'
_FLOAT32 = struct.Struct(">f")


def csv_lines(type: types.Tuple) -> Lines:
    return _lines(type, ",".join(["%s"] * len(type.members)))


def txt_lines(type: types.Tuple) -> Lines:
    return _lines(type, _tuple_template(type))


def _lines(type: types.Tuple, template: str) -> Lines:
    spells = [_speller(part) for part in type.parts]

    def lines(records: Sequence[tuple[Any, ...]]) -> Iterator[str]:
        # By column, so that the loops run inside `map`.
        rows = zip(*map(map, spells, zip(*records))) if spells else records
        return map(template.__mod__, rows)

    return lines


def _tuple_template(type: types.Tuple) -> str:
    names = spl_names([member.name for member in type.members])
    return "{" + ",".join(f"{name}=%s" for name in names) + "}"


def _speller(type: types.Type) -> Spell:
    match type:
        case types.Boolean():
            return ("false", "true").__getitem__
        case types.Integer() | types.WideInteger():
            return "%d".__mod__
        case types.Float(bits):
            return _float32 if bits == 32 else _float64
        case types.Complex(bits):
            part = _speller(types.Float(bits))
            return lambda value: f"({part(value.real)},{part(value.imag)})"
        case types.FloatingDecimal() | types.FixedDecimal():
            return _decimal
        case types.String(kind):
            return _quoter(kind)
        case types.Blob():
            return lambda value: value.hex()
        case types.Time():
            return _timestamp
        case types.Date() | types.TimeOfDay():
            return '"{}"'.format
        case types.Enum(members):
            return dict(zip(members, spl_names(members))).__getitem__
    return _composite_speller(type, [_speller(part) for part in type.parts])


def _composite_speller(type: types.Type, spells: list[Spell]) -> Spell:
    if isinstance(type, types.Tuple):
        template = _tuple_template(type)
        return lambda row: template % tuple(f(value) for f, value in zip(spells, row))
    first, last = spells[0], spells[-1]
    if isinstance(type, types.Optional):
        return lambda value: "null" if value is None else first(value)
    if isinstance(type, types.List):
        return lambda items: "[" + ",".join(map(first, items)) + "]"
    if isinstance(type, types.Set):
        return lambda items: "{" + ",".join(map(first, in_order(items))) + "}"

    def spell_map(entries: Any) -> str:
        pairs = entries.items() if isinstance(entries, dict) else entries
        return "{" + ",".join(f"{first(k)}:{last(v)}" for k, v in pairs) + "}"

    return spell_map


def _not_finite(value: float) -> str:
    sign = "-" if math.copysign(1, value) < 0 else ""
    return sign + ("nan" if value != value else "inf")


def _float64(value: float) -> str:
    """Streams' 15 digits, and more only where those would change the value."""
    if not math.isfinite(value):
        return _not_finite(value)
    value = float(value)
    for form in (".15g", ".16g"):
        if float(text := format(value, form)) == value:
            return text
    return f"{value:.17g}"


def _float32(value: float) -> str:
    """Streams' 6 digits, and more only where those would change the value."""
    if not math.isfinite(value):
        return _not_finite(value)
    stored = _FLOAT32.pack(value)
    (value,) = _FLOAT32.unpack(stored)
    for form in (".6g", ".7g", ".8g"):
        if _FLOAT32.pack(float(text := format(value, form))) == stored:
            return text
    return f"{value:.9g}"


def _decimal(value: Decimal | int) -> str:
    number = Decimal(value)
    if number.is_finite():
        return str(number)
    sign = "-" if number.is_signed() else ""
    return sign + ("nan" if number.is_nan() else "inf")


def _timestamp(value: datetime) -> str:
    seconds, nanoseconds = divmod(to_nanoseconds(value), 1_000_000_000)
    return f"({seconds},{nanoseconds},{getattr(value, 'machine_id', 0)})"


def _escape(match: re.Match[str]) -> str:
    return "\\" + _ESCAPES.get(match[0], f"u{ord(match[0]):04x}")


def _quoter(kind: str) -> Spell:
    # A surrogate in an rstring is a raw byte, which passes. In a ustring it is half a pair.
    surrogates = "\ud800-\udfff" if kind == "ustring" else ""
    escape = re.compile(f"[{_SPECIAL}{surrogates}]").sub
    suffix = "x" if kind == "xml" else ""
    return lambda text: f'"{escape(_escape, text)}"{suffix}'
