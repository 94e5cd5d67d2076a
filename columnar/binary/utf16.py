"""Columns of UTF-16 text."""

from __future__ import annotations

import pyarrow as pa

from ..from_rows import count_escaped
from ..kernels import (
    Vector,
    byte_table,
    inlined,
    kernel,
    load_byte,
    load_int16,
    narrow_sixteen,
    store_byte,
    store_word,
)
from .found import Places
from .reading import TRIM_END, TRIM_START
from .text import cell_sizes, string_array, text_buffers

HEX_DIGITS = byte_table(b"0123456789abcdef")


def utf16_array(places: Places, big: bool, cut: bool, padding: Vector) -> pa.Array:
    sizes, capacity = cell_sizes(places)
    offsets, values = text_buffers(len(places.at), 3 * capacity)
    count = _gather_utf16(
        places.data,
        places.at,
        places.offset,
        sizes,
        int(big),
        cut,
        padding,
        offsets,
        values,
    )
    count_escaped(places.escaped, places.field, count)
    return string_array(offsets, values)


@inlined
def _unit(data: Vector, at: int, big: int) -> int:
    return load_byte(data, at + big) | load_byte(data, at + 1 - big) << 8


@inlined
def _store_code_point(values: Vector, used: int, code: int) -> int:
    """For one beyond ASCII, or half a pair. Gives the bytes written."""
    if 0xD800 <= code < 0xE000:
        size = 4 if code >> 8 == 0xDC else 6
        store_word(values, used, 0x785C if size == 4 else 0x755C)  # \x or \u
        for i in range(size - 2):
            store_byte(
                values, used + size - 1 - i, load_byte(HEX_DIGITS, code >> 4 * i & 15)
            )
        return size
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    store_byte(values, used, 0xF00 >> size | code >> 6 * (size - 1))
    for i in range(size - 1):
        store_byte(values, used + size - 1 - i, 0x80 | code >> 6 * i & 63)
    return size


@inlined
def _narrow(
    data: Vector, start: int, size: int, big: int, values: Vector, used: int
) -> int:
    """Copy the ASCII that the text starts with, up to a NUL. Gives its length."""
    length = done = narrow_sixteen(data, start, big != 0, values, used)
    while (done == 16) & (2 * length < size):
        done = narrow_sixteen(data, start + 2 * length, big != 0, values, used + length)
        length += done
    return min(length, size >> 1)


@kernel
def _gather_utf16(
    data: Vector,
    at: Vector,
    offset: int,
    sizes: Vector,
    big: int,
    cut: bool,
    padding: Vector,
    offsets: Vector,
    values: Vector,
) -> int:
    used = count = flags = 0
    for flag in padding:
        flags |= flag
    for i in range(len(at)):
        start = at[i] + offset
        end, first, escaped = start + (sizes[i if len(sizes) > 1 else 0] & -2), used, 0
        while (
            flags
            and start < end
            and load_byte(padding, min(255, _unit(data, start, big))) & TRIM_START
        ):
            start += 2
        length = _narrow(data, start, end - start, big, values, used)
        start, used = start + 2 * length, used + length
        # Mostly that was all. It takes no branch to tell whether a NUL or the end came next.
        goes_on = (load_int16(data, start) | (not cut)) * (end - start)
        while goes_on > 0 and start < end:
            code = _unit(data, start, big)
            start += 2
            if code >= 0x80:
                if (
                    code >> 10 == 0x36
                    and start < end
                    and _unit(data, start, big) >> 10 == 0x37
                ):
                    code = 0x10000 + (
                        (code & 1023) << 10 | _unit(data, start, big) & 1023
                    )
                    start += 2
                used += _store_code_point(values, used, code)
                if code >> 11 == 0x1B:
                    escaped, first = 1, used  # an escape's letters are no padding
            elif code or not cut:
                store_byte(values, used, code)
                used += 1
            else:
                break
        while (
            flags
            and used > first
            and load_byte(padding, load_byte(values, used - 1)) & TRIM_END
        ):
            used -= 1
        offsets[i + 1] = used
        count += escaped
    return count
