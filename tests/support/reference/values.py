"""Bytes to values, in two steps: the stored value that conditions see, then the one shown."""

import re
import struct
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from math import isnan
from socket import AF_INET, AF_INET6, inet_pton
from typing import NamedTuple

from . import endings
from .definition import integer
from .edited import unedit
from .floats import float_value, float_word

UNITS = {"d": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DIRECTIVES = {
    "Y": 4,
    "y": 2,
    "m": 2,
    "d": 2,
    "j": 3,
    "H": 2,
    "M": 2,
    "S": 2,
    "f": 6,
    "3f": 3,
}


class BadValue(Exception):
    pass


class Time(NamedTuple):
    nanoseconds: int

    @classmethod
    def of(cls, moment):
        moment = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
        since = moment - datetime(1970, 1, 1, tzinfo=timezone.utc)
        return cls(since // timedelta(microseconds=1) * 1000)


def _match(pattern, text):
    if found := re.fullmatch(pattern, text, re.ASCII):
        return found
    raise BadValue


def stored(field, raw):
    """An int (unscaled), bool, float or bytes. `raw` is bytes, or a bit field's number."""
    kind, raw = field.type, endings.whole_value(field, raw)
    if kind in endings.VARINTS:
        return endings.varint_value(kind, raw)
    if kind == "boolean":
        return raw not in (0, b"\0")
    if field.is_binary or kind == "ipv4":
        value = raw if field.is_packed else int.from_bytes(raw, field.endian)
        negative = kind.startswith("int") and value >> (field.bits - 1)
        return value - (1 << field.bits) if negative else value
    if "float" in kind:
        return float_value(
            field, raw if field.is_packed else int.from_bytes(raw, field.endian)
        )
    if field.is_integer:
        number, negative = _decimal(field, raw)
        if negative and field.get("sign") == "none":
            raise BadValue
        return -number if negative else number
    return _text(field, raw) if kind == "rstring" else raw


def _decimal(field, raw):
    """The digits as a number, and whether the sign is a minus."""
    if field.type == "bcd":
        return int(_match(r"\d+", raw.hex())[0]), False
    if field.type == "edited":
        if (number := unedit(field, raw.decode(field.encoding, "replace"))) is None:
            raise BadValue
        return abs(number), number < 0
    if field.type == "ascii":
        point = rf"(?:\.(\d{{0,{field.scale}}}))?" if field.get("decimals") else "()"
        text = raw.decode(field.encoding, "replace")
        sign, whole, part = _match(rf" *([+-]?)(\d*){point}[ \0]*", text).groups("")
        if not whole + part:
            raise BadValue
        return int(whole + part.ljust(int(field.get("decimals", 0)), "0")), sign == "-"
    if field.type == "packed":
        most = field.get("digits", 38)
        digits, sign = _match(rf"0?(\d{{1,{most}}})([a-f])", raw.hex()).groups()
        return int(digits), sign in "bd"
    if field.get("pad"):
        raw = raw.rstrip(bytes([integer(field.get("pad"))]))
    return _zoned(raw, field.get("sign", ""), field.encoding)


def _zoned(raw, place, encoding):
    leads = place.startswith("leading")
    marked, others = (raw[:1], raw[1:]) if leads else (raw[-1:], raw[:-1])
    mark, digits = (it.decode(encoding, "replace") for it in (marked, others))
    if place.endswith("separate"):
        return int(_match(r"\d+", digits)[0]), _match("[+-]", mark)[0] == "-"
    if encoding.startswith("cp"):
        zone, digit = _match(r"([a-f])(\d)", marked.hex()).groups()
        negative = zone in "bd"
    else:
        marks = "0123456789{ABCDEFGHI}JKLMNOPQRpqrstuvwxy"
        row, digit = divmod(marks.index(_match(f"[{marks}]", mark)[0]), 10)
        negative = row > 1
    digits = f"{digit}{digits}" if leads else f"{digits}{digit}"
    return int(_match(r"\d+", digits)[0]), negative


def _text(field, raw):
    width = 2 if field.encoding.startswith("utf-16") else 1
    if len(raw) % width:
        raise BadValue
    units = [raw[at : at + width] for at in range(0, len(raw), width)]
    if field.bits and bytes(width) in units and not field.get("terminator"):
        units = units[: units.index(bytes(width))]
    while units and units[-1] in [
        c.encode(field.encoding) for c in field.get("trim", "")
    ]:
        units.pop()
    while units and units[0] in [
        c.encode(field.encoding) for c in field.get("trimStart", "")
    ]:
        units.pop(0)
    return b"".join(units)


def literal(field, text):
    """The stored value that a literal of the field's type stands for."""
    for member in field.members:
        if member.get("name") == text:
            text = member.get("value")
            break
    if field.type == "rstring":
        return text.encode(field.encoding)
    text = text.strip()
    if field.type == "boolean":
        return text in ("true", "1")
    if field.type == "blob":
        return bytes.fromhex(text.removeprefix("0x"))
    if field.type == "ip":
        return inet_pton(AF_INET6 if ":" in text else AF_INET, text)
    if field.element.tag == "variable" and field.is_list:
        return bytes([integer(text)]) * int(field.get("count"))
    if field.type == "ipv4":
        return int.from_bytes(bytes(map(int, text.split("."))), "big")
    if "float" in field.type:
        return float_value(field, float_word(field, float(text)))
    if field.type == "tbcd":
        return text
    return (
        int(Fraction(text) * Fraction(10) ** field.scale)
        if field.scale
        else integer(text)
    )


def value(field, raw):
    """What a record holds for these bytes."""
    if any(set(raw) == {fill} for fill in field.null_fills):
        return None
    if field.get("pattern"):
        return _patterned_time(field, raw)
    found = _telephony(raw) if field.type == "tbcd" else stored(field, raw)
    if found in [literal(field, text) for text in field.nulls]:
        return None
    if "NaN" in field.nulls and isnan(found):
        return None
    return shown(field, found)


def shown(field, found):
    for member in field.members:
        if literal(field, member.get("value")) == found:
            return member.get("name")
    if field.type == "rstring":
        text = _decode(found, field.encoding)
        is_name = any(member.get("name") == text for member in field.members)
        return f"{text} (unknown)" if is_name else text
    if field.members:
        return str(found)
    if field.get("unit"):
        epoch = Time.of(datetime.fromisoformat(field.get("epoch", "1970-01-01")))
        return _time(epoch.nanoseconds + found * UNITS[field.get("unit")], field)
    if field.scale < 0:
        return found * 10**-field.scale
    if field.scale:
        return Decimal(f"{found}e-{field.scale}")
    if field.type == "ipv4":
        return ".".join(map(str, found.to_bytes(4, "big")))
    if field.type in ("ipv6", "ip"):
        return _ipv6(found) if len(found) == 16 else ".".join(map(str, found))
    return found.hex(":") if field.type == "mac" else found


def _decode(raw, encoding):
    is_wide = encoding.startswith("utf-16")
    return raw.decode(encoding, "surrogatepass" if is_wide else "surrogateescape")


def _telephony(raw):
    nibbles = "".join(f"{byte:02x}"[::-1] for byte in raw)
    return _match("([0-9a-e]*)f*", nibbles)[1].translate(
        str.maketrans("abcde", "*#abc")
    )


def _ipv6(raw):
    groups = [f"{group:x}" for group in struct.unpack(">8H", raw)]
    longest = max(
        (len([*run]) for group, run in groupby(groups) if group == "0"), default=0
    )
    if longest < 2:
        return ":".join(groups)
    at = next(i for i in range(8) if groups[i : i + longest] == ["0"] * longest)
    return ":".join(groups[:at]) + "::" + ":".join(groups[at + longest :])


def _time(nanoseconds, field):
    low, high = Time.of(datetime.min).nanoseconds, Time.of(datetime.max).nanoseconds
    if field.get("unit") == "ns":
        low, high = -(2**63), 2**63 - 1
    if not low <= nanoseconds <= high:
        raise BadValue
    return Time(nanoseconds)


def _patterned_time(field, raw):
    def piece(found):
        if found[1] == "z":
            return r"(?P<_z>[+-]\d{4})"
        if found[1]:
            return rf"(?P<_{found[1]}>\d{{{DIRECTIVES[found[1]]}}})"
        return re.escape(found[0])

    if field.type == "rstring":
        text = raw.decode(field.encoding, "replace")
    elif field.type == "packed":
        text = _match(r"(\d+)[acef]", raw.hex())[1]
    else:
        text = _telephony(raw) if field.type == "tbcd" else raw.hex()
    parts = _match(re.sub(r"%(3f|.)|.", piece, field.get("pattern")), text).groupdict()
    zone = parts.pop("_z", field.get("zone", "+00:00")).replace(":", "")
    get = {name[1:]: int(digits) for name, digits in parts.items()}.get
    year = get("Y") if get("y") is None else 1969 + (get("y") - 69) % 100
    try:
        day = date(year, get("m", 1), get("d", 1)) + timedelta(get("j", 1) - 1)
        fraction = get("f", get("3f", 0) * 1000)
        local = datetime(
            year, day.month, day.day, get("H", 0), get("M", 0), get("S", 0), fraction
        )
    except (ValueError, OverflowError):
        raise BadValue from None
    hours, minutes = int(zone[1:3]), int(zone[3:])
    if day.year != year or hours > 23 or minutes > 59:
        raise BadValue
    east = int(f"{zone[0]}{hours * 60 + minutes}") * 60 * 10**9
    return _time(Time.of(local).nanoseconds - east, field)
