"""The binary encoding of SPL values: what all types share, and the search for a fault.

`pack` and `unpack` keep no track of where they are, and fail with any of WIRE_FAULTS.
Only then do `find_misfit` and `find_damage` go over the value again, part by part.
"""

from __future__ import annotations

import reprlib
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

WIRE_FAULTS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    struct.error,
)
SHORT_SIZES = tuple(bytes([size]) for size in range(128))


class SerializeError(ValueError):
    """A value does not fit its type. `attribute` is its path, such as `cells[2].id`."""

    def __init__(self, message: str, attribute: str = "") -> None:
        super().__init__(message)
        self.attribute = attribute


class WireShortfall(ValueError):
    """The bytes end too early. `needed` is the least length that could do."""

    def __init__(self, needed: int, what: str = "the value") -> None:
        super().__init__(needed, what)
        self.needed = needed
        self.what = what


class WireType:
    """How the values of one SPL type are written and read."""

    least = 1  # bytes that the shortest value takes
    expects = ""  # completes "expected ..."

    def pack(self, value: Any) -> bytes:
        raise NotImplementedError

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        """The value at an offset, and the offset after it."""
        raise NotImplementedError

    def unpack_many(self, data: bytes, at: int, count: int) -> tuple[list[Any], int]:
        values = []
        unpack = self.unpack
        for _ in range(count):
            value, at = unpack(data, at)
            values.append(value)
        return values, at

    def pack_many(self, values: Any) -> bytes:
        return b"".join(map(self.pack, values))

    def blank(self) -> bytes:
        """The default value, which fills unused slots."""
        return bytes(self.least)

    def parts_of(self, value: Any) -> Iterable[tuple[str, WireType, Any]]:
        """The values within a value, each with its step of the path."""
        return ()

    def parts_at(
        self, data: bytes, at: int
    ) -> tuple[int, Iterable[tuple[str, WireType]]]:
        """Where the values within an encoded value start, and their steps and types."""
        return at, ()


def pack_size(size: int) -> bytes:
    return SHORT_SIZES[size] if size < 128 else b"\x80" + size.to_bytes(4, "big")


def unpack_size(data: bytes, at: int) -> tuple[int, int]:
    if at >= len(data):
        raise WireShortfall(at + 1)
    if data[at] < 128:
        return data[at], at + 1
    return unpack_unsigned(data, at + 1, 4)


def unpack_unsigned(data: bytes, at: int, width: int) -> tuple[int, int]:
    stop = at + width
    if stop > len(data):
        raise WireShortfall(stop)
    return int.from_bytes(data[at:stop], "big"), stop


def count_width(bound: int) -> int:
    """The bytes of the count that starts a bounded value."""
    return 1 if bound < 1 << 8 else 2 if bound < 1 << 16 else 4


def find_misfit(wire: WireType, value: Any, path: str = "") -> SerializeError:
    """The error for the innermost part of a value that `pack` refused."""
    try:
        parts = list(wire.parts_of(value))
    except WIRE_FAULTS:
        parts = []
    for step, part, inner in parts:
        try:
            part.pack(inner)
        except WIRE_FAULTS:
            return find_misfit(part, inner, path + step)
    path = path.removeprefix(".")
    short = reprlib.Repr()
    short.maxother = short.maxlong = 100
    huge = isinstance(value, int) and value.bit_length() > 1000  # `repr` refuses some
    found = "a huge integer" if huge else short.repr(value)
    place = f"attribute {path!r}: " if path else ""
    return SerializeError(f"{place}expected {wire.expects}, found {found}", path)


class WireDamage(NamedTuple):
    offset: int
    attribute: str
    cause: str
    needed: int  # the least length of the data if it ends too early, else 0


def find_damage(wire: WireType, data: bytes, at: int, path: str = "") -> WireDamage:
    """What is wrong with the innermost part of a value that `unpack` refused."""
    try:
        cursor, parts = wire.parts_at(data, at)
        for step, part in parts:
            try:
                cursor = part.unpack(data, cursor)[1]
            except WIRE_FAULTS:
                return find_damage(part, data, cursor, path + step)
        wire.unpack(data, at)
    except WireShortfall as error:
        cause = f"{error.what} needs {error.needed - at} or more bytes"
        return WireDamage(at, path.removeprefix("."), cause, error.needed)
    except WIRE_FAULTS as error:
        return WireDamage(at, path.removeprefix("."), str(error), 0)
    raise AssertionError("the value is sound")
