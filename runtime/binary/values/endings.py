"""Values that show their own end: text with a terminator, and integers of varying size.

A size is found from the bytes from `at` to `limit`. If the value goes on past them, it is more
bytes than they are. A `take_` function gives a varint's size and value. That size is `NO_VARINT`
for what no 64-bit integer is written as.
"""

from __future__ import annotations

NO_VARINT = 11


def find_terminator(data: bytes, at: int, limit: int, mark: bytes, unit: int) -> int:
    """Its place, a multiple of `unit` bytes from `at`; or `limit`."""
    found = data.find(mark, at, limit) if mark else -1
    while found >= 0 and (found - at) % unit:
        found = data.find(mark, found + 1, limit)
    return limit if found < 0 else found


def terminated_size(data: bytes, at: int, limit: int, mark: bytes, unit: int) -> int:
    found = find_terminator(data, at, limit, mark, unit)
    return found - at + (len(mark) if found < limit else 1)


def before_terminator(raw: bytes, mark: bytes, unit: int) -> bytes:
    return raw[: find_terminator(raw, 0, len(raw), mark, unit)]


def take_uleb128(data: bytes, at: int, limit: int, top: int = 1) -> tuple[int, int]:
    """A tenth byte is 0 or `top`."""
    number, weight, size = 0, 1, 1
    for byte in data[at : min(limit, at + 10)]:
        if byte < 128:
            if size == 10 and byte not in (0, top):
                return NO_VARINT, 0
            return size, number + byte * weight
        number += (byte - 128) * weight
        weight, size = weight * 128, size + 1
    return size, 0


def take_sleb128(data: bytes, at: int, limit: int) -> tuple[int, int]:
    size, number = take_uleb128(data, at, limit, 127)
    sign = 1 << 7 * size - 1
    return size, (number ^ sign) - sign


def take_zigzag(data: bytes, at: int, limit: int) -> tuple[int, int]:
    size, number = take_uleb128(data, at, limit)
    return size, number >> 1 ^ -(number & 1)


def take_vlq(data: bytes, at: int, limit: int) -> tuple[int, int]:
    number, size = 0, 1
    for byte in data[at : min(limit, at + 10)]:
        number = number << 7 | byte & 127
        if byte < 128:
            break
        size += 1
    return NO_VARINT if size == 10 and data[at] > 0x81 else size, number


def take_berlength(data: bytes, at: int, limit: int) -> tuple[int, int]:
    first = data[at] if at < limit else 0
    if first < 128:
        return 1, first
    size = first - 127 if 128 < first <= 136 else NO_VARINT
    return size, int.from_bytes(data[at + 1 : at + size], "big")
