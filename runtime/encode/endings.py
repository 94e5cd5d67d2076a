"""Writers of values that show their own end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..binary.values.endings import before_terminator
from .values import Misfit, ValueWriter, integer_writer, ipv4_number, write_ipv6


def terminated_writer(
    write: ValueWriter, mark: bytes, unit: int, size: int, pad: bytes
) -> ValueWriter:
    """In a fixed `size`, zeros follow the terminator. If it has no room, a `pad` that is trimmed may."""

    def write_terminated(value: Any) -> bytes:
        raw: bytes = write(value)
        if size and len(raw) > size:
            raise Misfit(f"has {len(raw)} bytes, the field {size}")
        if pad and size and (not mark or len(raw + mark) > size):
            raw += pad * ((size - len(raw)) // len(pad))
        whole = (raw + mark).ljust(size, b"\0")[: size or None]
        kept = len(before_terminator(whole, mark, unit))
        if kept < len(raw):
            raise Misfit(f"would end early, at the terminator 0x{mark.hex()}")
        if kept > len(raw):
            raise Misfit(f"leaves no room for all of the terminator 0x{mark.hex()}")
        return whole

    return write_terminated


def _sevens(number: int, bits: int) -> list[int]:
    """The lowest first, each with the top bit."""
    return [number >> shift & 127 | 128 for shift in range(0, bits or 1, 7)]


def varint_writer(form: str, low: int, high: int) -> ValueWriter:
    """Writes the shortest spelling."""
    checked = integer_writer(low, high)

    def write(value: Any) -> bytes:
        number: int = checked(value)
        if form == "zigzag":
            number = number << 1 ^ number >> 63
        if 0 <= number < (64 if form == "sleb128" else 128):
            return bytes((number,))
        bits = number.bit_length()
        if form == "berlength":
            raw = number.to_bytes((bits + 7) // 8, "big")
            return bytes((128 + len(raw),)) + raw
        if form == "sleb128":
            bits = max(number, ~number).bit_length() + 1
        groups = _sevens(number, bits)
        if form == "vlq":
            groups.reverse()
        groups[-1] &= 127
        return bytes(groups)

    return write


def fit_terminated(raw: bytes, mark: bytes, least: int, most: int) -> bytes:
    """Bring a value and its terminator to a size in that range, if that can be done."""
    if len(raw) - len(mark) == most:
        return raw[:most]
    return raw.ljust(least, b"\0")


def size_with_length(size: int, adjust: int, write: ValueWriter) -> int:
    """Of a record whose varint length counts itself. `size` has one byte for that."""
    more = 0
    while len(write(max(size + more - adjust, 0))) > 1 + more:
        more += 1
    return size + more


def with_last(items: Iterable[Any], count: int) -> Iterator[tuple[Any, bool]]:
    return ((item, number == count) for number, item in enumerate(items, 1))


def write_ipv4_prefix(value: Any) -> bytes:
    return ipv4_number(value).to_bytes(4, "big").rstrip(b"\0")


def write_ipv6_prefix(value: Any) -> bytes:
    return write_ipv6(value).rstrip(b"\0")
