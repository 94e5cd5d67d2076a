"""The contents of ASN.1's simple types. Bad data raises ValueError."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from fractions import Fraction
from typing import Any, NamedTuple

import pyarrow as pa

_ZONE = r"(Z|[+-]\d\d(?:[0-5]\d)?)?"
_TIMES = {
    "UTCTime": re.compile(r"(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?()" + _ZONE, re.ASCII),
    "GeneralizedTime": re.compile(
        r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)?(\d\d)?(?:[.,](\d{1,30}))?" + _ZONE, re.ASCII
    ),
}
TIME_TAGS = {"UTCTime": 23, "GeneralizedTime": 24}
_SPECIAL_REALS = {b"@": math.inf, b"A": -math.inf, b"B": math.nan, b"C": -0.0}
_DECIMAL_REAL = re.compile(rb"[\1-\3] *[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


class Scalar(NamedTuple):
    tag: int  # its universal number
    arrow: pa.DataType
    read: Callable[[bytes], Any]
    in_pieces: bool = False  # whether it may be constructed of OCTET STRINGs


def integer(data: bytes) -> int:
    if not data:
        raise ValueError("an INTEGER has no bytes")
    value = int.from_bytes(data, signed=True)
    if not -(1 << 63) <= value < 1 << 63:
        raise ValueError("an INTEGER needs more than 64 bits")
    return value


def bits(data: bytes) -> str:
    if not data or data[0] > (7 if data[1:] else 0):
        raise ValueError("a BIT STRING has a wrong count of unused bits")
    return f"{int.from_bytes(bytes([1]) + data[1:]) >> data[0]:b}"[1:]


def _boolean(data: bytes) -> bool:
    if len(data) != 1:
        raise ValueError(f"a BOOLEAN has {len(data)} bytes")
    return data != b"\0"


def _null(data: bytes) -> bool:
    if data:
        raise ValueError(f"a NULL has {len(data)} bytes")
    return True


def _real(data: bytes) -> float:
    if not data or data in _SPECIAL_REALS:
        return _SPECIAL_REALS.get(data, 0.0)
    if _DECIMAL_REAL.fullmatch(data):
        return float(data[1:].replace(b",", b"."))
    first, start, size = data[0], 1, (data[0] & 3) + 1
    if size == 4:
        start, size = 2, int.from_bytes(data[1:2])
    if first < 0x80 or first & 0x30 == 0x30 or not 0 < size < len(data) - start:
        raise ValueError("a REAL is malformed")
    exponent = int.from_bytes(data[start : start + size], signed=True)
    exponent = exponent * (1, 3, 4)[first >> 4 & 3] + (first >> 2 & 3)
    value = math.ldexp(int.from_bytes(data[start + size :]), exponent)
    return -value if first & 0x40 else value


def _identifier(data: bytes) -> str:
    if not data or data[-1] > 0x7F or len(data) > 1000:
        raise ValueError("an OBJECT IDENTIFIER is malformed")
    arcs, arc = [], 0
    for byte in data:
        arc = arc << 7 | byte & 0x7F
        if byte < 0x80:
            arcs.append(arc)
            arc = 0
    top = min(arcs[0] // 40, 2)
    return ".".join(map(str, (top, arcs[0] - 40 * top, *arcs[1:])))


def _digits(data: bytes, *widths: int) -> list[Any]:
    match = re.fullmatch(b"".join(rb"(\d{%d})" % width for width in widths), data)
    if match is None:
        raise ValueError(f"expected {sum(widths)} digits, not {data[:40]!r}")
    return list(map(int, match.groups()))


def instant(kind: str, text: str, zone: tzinfo | None, notes: Counter[str]) -> datetime:
    """`zone` is that of a time which gives none."""
    match = _TIMES[kind].fullmatch(text)
    if match is None:
        raise ValueError(f"{text[:40]!r} is no {kind}")
    *fields, fraction, offset = match.groups()
    year, month, day, hour, minute, second = (int(field or 0) for field in fields)
    if kind == "UTCTime":
        year += 1900 if year >= 69 else 2000
    moment = datetime(year, month, day, hour, minute, second)
    if fraction:  # of the last unit that is given
        unit = 1 if fields[5] else 60 if fields[4] else 3600
        microseconds = Fraction(f"0.{fraction}") * unit * 10**6
        if microseconds.denominator != 1:
            notes["times_cut_to_microseconds"] += 1
        moment += timedelta(microseconds=int(microseconds))
    if offset == "Z":
        zone = UTC
    elif offset:
        shift = timedelta(hours=int(offset[1:3]), minutes=int(offset[3:] or 0))
        zone = timezone(-shift if offset[0] == "-" else shift)
    elif zone is None:
        raise ValueError(f"{text} is a local time: give the reader a `timezone`")
    elif zone.utcoffset(moment) != zone.utcoffset(moment.replace(fold=1)):
        notes["ambiguous_times"] += 1
    return moment.replace(tzinfo=zone).astimezone(UTC)


def _text(tag: int, encoding: str) -> Scalar:
    return Scalar(tag, pa.string(), lambda data: data.decode(encoding), True)


SCALARS = {
    "BOOLEAN": Scalar(1, pa.bool_(), _boolean),
    "INTEGER": Scalar(2, pa.int64(), integer),
    "OCTET STRING": Scalar(4, pa.binary(), bytes, True),
    "NULL": Scalar(5, pa.bool_(), _null),
    "OBJECT IDENTIFIER": Scalar(6, pa.string(), _identifier),
    "REAL": Scalar(9, pa.float64(), _real),
    "DATE": Scalar(31, pa.date32(), lambda data: date(*_digits(data, 4, 2, 2))),
    "TIME-OF-DAY": Scalar(
        32, pa.time64("us"), lambda data: time(*_digits(data, 2, 2, 2))
    ),
    "DATE-TIME": Scalar(
        33, pa.timestamp("us"), lambda data: datetime(*_digits(data, 4, 2, 2, 2, 2, 2))
    ),
    "ObjectDescriptor": _text(7, "latin-1"),
    "UTF8String": _text(12, "utf-8"),
    "NumericString": _text(18, "ascii"),
    "PrintableString": _text(19, "ascii"),
    "TeletexString": _text(20, "latin-1"),
    "T61String": _text(20, "latin-1"),
    "IA5String": _text(22, "ascii"),
    "GraphicString": _text(25, "latin-1"),
    "VisibleString": _text(26, "ascii"),
    "GeneralString": _text(27, "latin-1"),
    "UniversalString": _text(28, "utf-32-be"),
    "BMPString": _text(30, "utf-16-be"),
}
