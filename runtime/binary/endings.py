"""Values that show their own end: text with a terminator, and integers of varying size.

A `..._size` function looks at the bytes from `at` to `limit`. If the value goes on past them, it
gives more bytes than they are. It gives `NO_VARINT` for what no 64-bit integer is written as.
"""

from __future__ import annotations

NO_VARINT = 11


def find_terminator(data: bytes, at: int, limit: int, mark: bytes, unit: int) -> int:
    """Its place, a multiple of `unit` bytes from `at`; or `limit`."""
    found = data.find(mark, at, limit)
    while found >= 0 and (found - at) % unit:
        found = data.find(mark, found + 1, limit)
    return limit if found < 0 else found


def terminated_size(data: bytes, at: int, limit: int, mark: bytes, unit: int) -> int:
    found = find_terminator(data, at, limit, mark, unit)
    return found - at + (len(mark) if found < limit else 1)


def before_terminator(raw: bytes, mark: bytes, unit: int) -> bytes:
    return raw[: find_terminator(raw, 0, len(raw), mark, unit)]


def _groups(data: bytes, at: int, limit: int) -> int:
    """Up to the first byte without the top bit."""
    end, stop = at, min(limit, at + 10)
    while end < stop and data[end] > 127:
        end += 1
    return end - at + 1


def uleb128_size(data: bytes, at: int, limit: int) -> int:
    size = _groups(data, at, limit)
    overflows = size == 10 <= limit - at and data[at + 9] > 1
    return NO_VARINT if overflows else size


def sleb128_size(data: bytes, at: int, limit: int) -> int:
    size = _groups(data, at, limit)
    overflows = size == 10 <= limit - at and data[at + 9] not in (0, 127)
    return NO_VARINT if overflows else size


def vlq_size(data: bytes, at: int, limit: int) -> int:
    size = _groups(data, at, limit)
    return NO_VARINT if size == 10 and data[at] > 0x81 else size


def ber_size(data: bytes, at: int, limit: int) -> int:
    if at >= limit or data[at] < 128:
        return 1
    return data[at] - 127 if 128 < data[at] <= 136 else NO_VARINT


def read_uleb128(raw: bytes) -> int:
    number = 0
    for byte in raw[::-1]:
        number = number << 7 | byte & 127
    return number


def read_sleb128(raw: bytes) -> int:
    return read_uleb128(raw) - ((raw[-1] & 64) << 7 * len(raw) - 6)


def read_zigzag(raw: bytes) -> int:
    number = read_uleb128(raw)
    return number >> 1 ^ -(number & 1)


def read_vlq(raw: bytes) -> int:
    number = 0
    for byte in raw:
        number = number << 7 | byte & 127
    return number


def read_ber(raw: bytes) -> int:
    return int.from_bytes(raw[1:] or raw, "big")
