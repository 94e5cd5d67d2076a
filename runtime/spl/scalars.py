"""The binary encoding of numbers, times, enumerations, strings and blobs."""

from __future__ import annotations

import codecs
import struct
from datetime import datetime
from typing import Any

from ..times import Timestamp, from_nanoseconds, to_nanoseconds
from .wire import (
    WireShortfall,
    WireType,
    count_width,
    pack_size,
    unpack_size,
    unpack_unsigned,
)

# `struct` would take any object for a boolean, even the text "false".
STRICT_BOOLEANS = {False: False, True: True}


class WireFixed(WireType):
    """A type that takes one field of a struct format, so that neighbours can share one."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._layout = struct.Struct(f">{code}")
        self.least = self._layout.size

    def to_field(self, value: Any) -> Any:
        return value

    def from_field(self, field: Any) -> Any:
        return field

    def pack(self, value: Any) -> bytes:
        return self._layout.pack(self.to_field(value))

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        stop = at + self.least
        if stop > len(data):
            raise WireShortfall(stop)
        return self.from_field(self._layout.unpack_from(data, at)[0]), stop


class WireNumber(WireFixed):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        bits = 8 * self.least
        if code in "fd":
            self.expects = f"a number within the range of float{bits}"
        else:
            low = -(1 << bits - 1) if code.islower() else 0
            self.expects = f"an integer from {low} to {low + (1 << bits) - 1}"

    def pack_many(self, values: Any) -> bytes:
        return struct.pack(f">{len(values)}{self._code}", *values)

    def unpack_many(self, data: bytes, at: int, count: int) -> tuple[list[Any], int]:
        values = struct.unpack_from(f">{count}{self._code}", data, at)
        return list(values), at + count * self.least


class WireBoolean(WireFixed):
    expects = "True or False"

    def __init__(self) -> None:
        super().__init__("?")

    def to_field(self, value: bool) -> bool:
        return STRICT_BOOLEANS[value]


class WireComplex(WireFixed):
    def __init__(self, bits: int) -> None:
        self._parts = struct.Struct(">ff" if bits == 32 else ">dd")
        super().__init__(f"{self._parts.size}s")
        self.expects = f"a complex number within the range of float{bits}"

    def to_field(self, value: complex) -> bytes:
        return self._parts.pack(value.real, value.imag)

    def from_field(self, field: bytes) -> complex:
        return complex(*self._parts.unpack(field))


class WireEnum(WireFixed):
    def __init__(self, *members: str) -> None:
        super().__init__("I")
        self._members = members
        self._positions = {name: position for position, name in enumerate(members)}
        listed = ", ".join(map(repr, members[:12]))
        self.expects = f"one of {listed}{', ...' if len(members) > 12 else ''}"

    def to_field(self, value: str) -> int:
        return self._positions[value]

    def from_field(self, field: int) -> str:
        try:
            return self._members[field]
        except IndexError:
            last = len(self._members) - 1
            raise ValueError(f"the enum index {field} is above {last}") from None


class WireTimestamp(WireFixed):
    expects = "a datetime with a time zone (and a machine_id that fits int32)"
    _PARTS = struct.Struct(">qIi")

    def __init__(self) -> None:
        super().__init__("16s")

    def to_field(self, value: datetime) -> bytes:
        seconds, nanoseconds = divmod(to_nanoseconds(value), 1_000_000_000)
        return self._PARTS.pack(seconds, nanoseconds, getattr(value, "machine_id", 0))

    def from_field(self, field: bytes) -> Timestamp:
        seconds, nanoseconds, machine_id = self._PARTS.unpack(field)
        if nanoseconds >= 1_000_000_000:
            raise ValueError(f"{nanoseconds} nanoseconds are a second or more")
        try:
            moment = from_nanoseconds(seconds * 1_000_000_000 + nanoseconds)
        except OverflowError:
            message = f"{seconds} seconds from 1970 are outside the years 1 to 9999"
            raise ValueError(message) from None
        if machine_id:
            moment.machine_id = machine_id
        return moment


def _sized_bytes(data: bytes, at: int, size: int) -> tuple[bytes, int]:
    stop = at + size
    if stop > len(data):
        raise WireShortfall(stop, f"a value of size {size}")
    return data[at:stop], stop


class WireString(WireType):
    expects = "a str that UTF-8 can encode"

    def pack(self, value: str) -> bytes:
        raw = value.encode("utf-8", "surrogateescape")
        return pack_size(len(raw)) + raw

    def unpack(self, data: bytes, at: int) -> tuple[str, int]:
        size, at = unpack_size(data, at)
        raw, at = _sized_bytes(data, at, size)
        return raw.decode("utf-8", "surrogateescape"), at


class WireIsoText(WireString):
    """A date or a time of day, for which Streams has no type."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self.expects = f"a {kind.__name__}"

    def pack(self, value: Any) -> bytes:
        if isinstance(value, datetime):  # it is a `date` too, and would lose its time
            raise TypeError
        return super().pack(self._kind.isoformat(value))

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        text, at = super().unpack(data, at)
        return self._kind.fromisoformat(text), at


class WireXml(WireString):
    least = 2

    def pack(self, value: str) -> bytes:
        return b"\x01" + super().pack(value)

    def unpack(self, data: bytes, at: int) -> tuple[str, int]:
        return super().unpack(data, at + 1)

    def blank(self) -> bytes:
        return self.pack("")


class WireBoundedString(WireType):
    def __init__(self, bound: int) -> None:
        self._bound = bound
        self._width = count_width(bound)
        self.least = self._width + bound + 1
        self.expects = f"a str of at most {bound} bytes in UTF-8"

    def pack(self, value: str) -> bytes:
        raw = value.encode("utf-8", "surrogateescape")
        if len(raw) > self._bound:
            raise ValueError
        return (len(raw).to_bytes(self._width, "big") + raw).ljust(self.least, b"\0")

    def unpack(self, data: bytes, at: int) -> tuple[str, int]:
        stop = at + self.least
        if stop > len(data):
            raise WireShortfall(stop)
        size, at = unpack_unsigned(data, at, self._width)
        if size > self._bound:
            raise ValueError(f"the count {size} is above the bound {self._bound}")
        return data[at : at + size].decode("utf-8", "surrogateescape"), stop


class WireUnicodeString(WireType):
    expects = "a str"

    def pack(self, value: str) -> bytes:
        raw = codecs.utf_16_be_encode(value, "surrogatepass")[0]
        return pack_size(len(raw) // 2) + raw

    def unpack(self, data: bytes, at: int) -> tuple[str, int]:
        units, at = unpack_size(data, at)
        raw, at = _sized_bytes(data, at, 2 * units)
        return codecs.utf_16_be_decode(raw, "surrogatepass", True)[0], at


class WireBlob(WireType):
    least = 8
    expects = "bytes"

    def pack(self, value: bytes) -> bytes:
        return memoryview(value).nbytes.to_bytes(8, "big") + value

    def unpack(self, data: bytes, at: int) -> tuple[bytes, int]:
        size, at = unpack_unsigned(data, at, 8)
        return _sized_bytes(data, at, size)
