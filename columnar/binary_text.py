"""Columns of text and blobs. Bytes are gathered first, and then made UTF-8 if they are not."""

from __future__ import annotations

from functools import cache

import numpy as np
import pyarrow as pa

from ..runtime.characters import ascii_translation, decoding_table
from .binary_found import Cells, count_escaped
from .binary_reading import TRIM_END, TRIM_START
from .from_rows import escape_undecoded
from .kernels import (
    Vector,
    allocate,
    byte_table,
    inlined,
    kernel,
    load_byte,
    load_word,
    store_byte,
    store_word,
    trailing_zeros,
    wrapping_sum,
)

_SLACK = 16  # kernels store whole words, so they write past a value's end
_NO_PADDING = byte_table(b"")
HEX_DIGITS = byte_table(b"0123456789abcdef")


def text_buffers(rows: int, capacity: int) -> tuple[Vector, Vector]:
    if capacity >= (1 << 31) - _SLACK:
        raise OverflowError("one chunk of input gives a column of over 2 GB of text")
    offsets = allocate(rows + 1, np.int32)
    offsets[0] = 0
    return offsets, allocate(capacity + _SLACK, np.uint8)


def string_array(
    offsets: Vector, values: Vector, type: pa.DataType | None = None
) -> pa.Array:
    used = values[: offsets[-1]]
    if len(used) < len(values) // 3:  # do not let a batch hold on to the spare room
        used = allocate(len(used), np.uint8)
        used[:] = values[: len(used)]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(used)]
    return pa.Array.from_buffers(type or pa.string(), len(offsets) - 1, buffers, 0)


def _sizes(cells: Cells) -> tuple[Vector, int]:
    """One size for all cells or one for each, and the most bytes that they hold."""
    if not isinstance(cells.size, int):
        return cells.size, int(cells.size.sum(dtype=np.int64))
    rows = len(cells.at)
    if rows * cells.size > 4 * len(cells.data):
        rows = int(np.count_nonzero(cells.at != cells.hole))
    return np.array([cells.size], np.int32), rows * cells.size


def _gather(
    cells: Cells, cut: bool, padding: Vector | None
) -> tuple[Vector, Vector, bool]:
    """The offsets and values, and whether all is ASCII."""
    sizes, capacity = _sizes(cells)
    offsets, values = text_buffers(len(cells.at), capacity)
    table = _NO_PADDING if padding is None else padding
    data = cells.data
    if data.flags.writeable:  # or Numba would compile the kernel again
        data = data.view()
        data.flags.writeable = False
    is_ascii = _gather_bytes(
        data, cells.at, cells.offset, sizes, cells.hole, cut, table, offsets, values
    )
    return offsets, values, is_ascii


@inlined
def _copy_to_nul(data: Vector, start: int, size: int, values: Vector, used: int) -> int:
    """Copy 16 bytes at a time, and give the size of the text."""
    length = 0
    while True:
        first, second = (
            load_word(data, start + length),
            load_word(data, start + length + 8),
        )
        store_word(values, used + length, first)
        store_word(values, used + length + 8, second)
        one, two = _first_nul(first), _first_nul(second)
        length += one + (two & -(one >> 3))
        if length >= size or one + two < 16:
            return min(length, size)


@inlined
def _first_nul(word: int) -> int:
    """Its index, or 8."""
    return (
        trailing_zeros(
            wrapping_sum(word, -0x0101010101010101) & ~word & ~0x7F7F7F7F7F7F7F7F
        )
        >> 3
    )


@inlined
def copy_bytes(data: Vector, start: int, size: int, values: Vector, used: int) -> None:
    copied = 0
    while True:
        store_word(values, used + copied, load_word(data, start + copied))
        store_word(values, used + copied + 8, load_word(data, start + copied + 8))
        copied += 16
        if copied >= size:
            break


@kernel
def _gather_bytes(
    data: Vector,
    at: Vector,
    offset: int,
    sizes: Vector,
    hole: int,
    cut: bool,
    padding: Vector,
    offsets: Vector,
    values: Vector,
) -> bool:
    used = 0
    each = -1 if len(sizes) > 1 else 0
    if cut and len(padding) == 0:
        for i in range(len(at)):
            used += _copy_to_nul(data, at[i] + offset, sizes[i & each], values, used)
            offsets[i + 1] = used
    else:
        for i in range(len(at)):
            start, size = at[i] + offset, sizes[i & each] * (at[i] != hole)
            while (
                len(padding)
                and size
                and load_byte(padding, load_byte(data, start)) & TRIM_START
            ):
                start, size = start + 1, size - 1
            if cut:
                size = _copy_to_nul(data, start, size, values, used)
            else:
                copy_bytes(data, start, size, values, used)
            while (
                len(padding)
                and size
                and load_byte(padding, load_byte(data, start + size - 1)) & TRIM_END
            ):
                size -= 1
            used += size
            offsets[i + 1] = used
    store_word(values, used, 0)
    seen = 0
    for i in range((used + 7) >> 3):
        seen |= load_word(values, 8 * i)
    return seen & ~0x7F7F7F7F7F7F7F7F == 0


def blob_array(cells: Cells) -> pa.Array:
    return string_array(*_gather(cells, False, None)[:2], pa.binary())


def text_array(
    cells: Cells, encoding: str, cut: bool, padding: Vector | None
) -> pa.Array:
    offsets, values, is_ascii = _gather(cells, cut, padding)
    to_ascii, keeps_ascii = _ascii_table(encoding)
    if is_ascii and keeps_ascii:
        return string_array(offsets, values)
    if encoding == "utf-8":
        array = string_array(offsets, values)
        try:
            array.validate(full=True)
        except pa.ArrowInvalid:
            pass
        else:
            return array
    elif not keeps_ascii:
        translated = allocate(len(values), np.uint8)
        if _translate(values[: offsets[-1]], to_ascii, translated):
            return string_array(offsets, translated)
    new_offsets, new_values = text_buffers(len(cells.at), 4 * int(offsets[-1]))
    count = _recode(
        offsets,
        values,
        _utf8_table(encoding),
        encoding == "utf-8",
        new_offsets,
        new_values,
    )
    count_escaped(cells.escaped, cells.field, count)
    return string_array(new_offsets, new_values)


@cache
def _ascii_table(encoding: str) -> tuple[Vector, bool]:
    table = ascii_translation(encoding)
    return byte_table(table), table.startswith(bytes(range(128)))


@cache
def _utf8_table(encoding: str) -> Vector:
    """For each byte: its UTF-8 or its escape, in bits 32 on the size of that, and a bit for an escape."""
    entries = []
    for character in decoding_table("ascii" if encoding == "utf-8" else encoding):
        text = escape_undecoded(character).encode()
        entries.append(
            int.from_bytes(text, "little")
            | len(text) << 32
            | (text[:2] == b"\\x") << 40
        )
    return np.array(entries, np.int64)


@kernel
def _translate(values: Vector, table: Vector, out: Vector) -> bool:
    seen = 0
    for i in range(len(values)):
        byte = load_byte(table, load_byte(values, i))
        store_byte(out, i, byte)
        seen |= byte
    return seen < 0x80


@inlined
def _sequence_size(word: int) -> int:
    """Of the valid UTF-8 sequence of several bytes that the word starts with, or 0."""
    if word & 0xC0E0 == 0x80C0 and word & 0x1E:
        return 2
    if word & 0xC0C0F0 == 0x8080E0 and word & 0x200F and word & 0x200F != 0x200D:
        return 3
    plane = (word & 7) << 2 | word >> 12 & 3
    return 4 if word & 0xC0C0C0F8 == 0x808080F0 and 1 <= plane <= 16 else 0


@kernel
def _recode(
    offsets: Vector,
    values: Vector,
    table: Vector,
    is_utf8: bool,
    new_offsets: Vector,
    new_values: Vector,
) -> int:
    """Gives the number of values that needed an escape."""
    used = count = at = 0
    for row in range(1, len(offsets)):
        escaped = 0
        while at < offsets[row]:
            word = load_word(values, at)
            size = _sequence_size(word) if is_utf8 and word & 0x80 else 0
            if size and at + size <= offsets[row]:
                store_word(new_values, used, word)
                at, used = at + size, used + size
            else:
                entry = table[word & 255]
                store_word(new_values, used, entry)
                at, used, escaped = (
                    at + 1,
                    used + (entry >> 32 & 255),
                    escaped | entry >> 40,
                )
        new_offsets[row] = used
        count += escaped
    return count


def utf16_array(cells: Cells, big: bool, cut: bool, padding: Vector) -> pa.Array:
    sizes, capacity = _sizes(cells)
    offsets, values = text_buffers(len(cells.at), 3 * capacity)
    count = _gather_utf16(
        cells.data,
        cells.at,
        cells.offset,
        sizes,
        int(big),
        cut,
        padding,
        offsets,
        values,
    )
    count_escaped(cells.escaped, cells.field, count)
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
    used = count = 0
    for i in range(len(at)):
        start = at[i] + offset
        end, first, escaped = start + sizes[i if len(sizes) > 1 else 0], used, 0
        while (
            start < end
            and load_byte(padding, min(255, _unit(data, start, big))) & TRIM_START
        ):
            start += 2
        while start < end:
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
            used > first and load_byte(padding, load_byte(values, used - 1)) & TRIM_END
        ):
            used -= 1
        offsets[i + 1] = used
        count += escaped
    return count
