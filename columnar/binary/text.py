"""Columns of text and blobs. Bytes are gathered first, and then made UTF-8 if they are not."""

from __future__ import annotations

from functools import cache

import numpy as np
import pyarrow as pa

from ...runtime.binary.values.characters import ascii_translation, decoding_table
from ..from_rows import count_escaped, escape_undecoded
from ..kernels import (
    Vector,
    allocate,
    byte_table,
    copy_sixteen,
    inlined,
    kernel,
    lesser,
    load_byte,
    load_int16,
    load_word,
    store_word,
)
from .found import Places
from .reading import TRIM_END, TRIM_START

_SLACK = 16  # kernels store whole words, so they write past a value's end
_STRING = pa.string()
_NO_PADDING = byte_table(b"")


def check_text_size(size: int) -> None:
    if size >= (1 << 31) - _SLACK:
        raise OverflowError("one chunk of input gives a column of over 2 GB of text")


def text_buffers(rows: int, capacity: int) -> tuple[Vector, Vector]:
    check_text_size(capacity)
    offsets = allocate(rows + 1, np.int32)
    offsets[0] = 0
    return offsets, allocate(capacity + _SLACK, np.uint8)


def string_array(
    offsets: Vector, values: Vector, type: pa.DataType = _STRING
) -> pa.Array:
    used = values[: offsets[-1]]
    if (
        len(used) < (len(values) - _SLACK) // 3
    ):  # do not let a batch hold on to the spare room
        used = allocate(len(used), np.uint8)
        used[:] = values[: len(used)]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(used)]
    return pa.Array.from_buffers(type, len(offsets) - 1, buffers, 0)


def cell_sizes(places: Places) -> tuple[Vector, int]:
    """One size for all places or one for each, and the most bytes that they hold."""
    if not isinstance(places.size, int):
        return places.size, int(places.size.sum(dtype=np.int64))
    rows = len(places.at)
    if rows * places.size > 4 * len(places.data):
        rows = int(np.count_nonzero(places.at != places.hole))
    return np.array([places.size], np.int32), rows * places.size


def _gather(
    places: Places, cut: bool, padding: Vector | None
) -> tuple[Vector, Vector, bool]:
    """The offsets and values, and whether all is ASCII."""
    sizes, capacity = cell_sizes(places)
    offsets, values = text_buffers(len(places.at), capacity)
    table = _NO_PADDING if padding is None else padding
    data = places.data
    if data.flags.writeable:  # or Numba would compile the kernel again
        data = data.view()
        data.flags.writeable = False
    is_ascii = _gather_bytes(
        data, places.at, places.offset, sizes, places.hole, cut, table, offsets, values
    )
    return offsets, values, is_ascii


@inlined
def copy_to_nul(data: Vector, start: int, size: int, values: Vector, used: int) -> int:
    """Copy 16 bytes at a time, and give the size of the text."""
    length = done = copy_sixteen(data, start, values, used)
    while done == 16 and length < size:
        done = copy_sixteen(data, start + length, values, used + length)
        length += done
    return lesser(length, size)


@inlined
def copy_bytes(data: Vector, start: int, size: int, values: Vector, used: int) -> None:
    copied = 0
    while True:
        copy_sixteen(data, start + copied, values, used + copied)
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
            used += copy_to_nul(data, at[i] + offset, sizes[i & each], values, used)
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
                size = copy_to_nul(data, start, size, values, used)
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
    return high_bits(values, 0, used) == 0


@inlined
def high_bits(values: Vector, start: int, end: int) -> int:
    """Zero if that range is ASCII. It clears the word after it."""
    store_word(values, end, 0)
    seen = 0
    for i in range((end - start + 7) >> 3):
        seen |= load_word(values, start + 8 * i)
    return seen & ~0x7F7F7F7F7F7F7F7F


def blob_array(places: Places) -> pa.Array:
    return string_array(*_gather(places, False, None)[:2], pa.binary())


def text_array(
    places: Places, encoding: str, cut: bool, padding: Vector | None
) -> pa.Array:
    return decoded_array(
        *_gather(places, cut, padding), encoding, places.field, places.escaped
    )


def decoded_array(
    offsets: Vector,
    values: Vector,
    is_ascii: bool,
    encoding: str,
    field: str,
    escaped: dict[str, int],
) -> pa.Array:
    to_ascii, keeps_ascii = _ascii_table(encoding)
    if is_ascii and keeps_ascii:
        return string_array(offsets, values)
    if encoding == "utf-8":
        if is_utf8(offsets, values):
            return string_array(offsets, values)
    elif not keeps_ascii:
        translated = allocate(int(offsets[-1]) + _SLACK, np.uint8)
        if _translate(values, int(offsets[-1]), to_ascii, translated):
            return string_array(offsets, translated)
    new_offsets, new_values = text_buffers(len(offsets) - 1, 4 * int(offsets[-1]))
    count = _recode(
        offsets,
        values,
        _utf8_table(encoding),
        encoding == "utf-8",
        new_offsets,
        new_values,
    )
    count_escaped(escaped, field, count)
    return string_array(new_offsets, new_values)


@cache
def _ascii_table(encoding: str) -> tuple[Vector, bool]:
    """For two bytes at a time; and whether the encoding needs none for ASCII."""
    table = ascii_translation(encoding)
    single = byte_table(table).astype(np.uint16)
    pairs = (single[:, None] << 8 | single).tobytes()
    return byte_table(pairs), table.startswith(bytes(range(128)))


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
def _translate(values: Vector, size: int, table: Vector, out: Vector) -> bool:
    """Gives whether all became ASCII."""
    for eight in range((size + 7) >> 3):
        word, translated = load_word(values, 8 * eight), 0
        for i in range(4):
            translated |= load_int16(table, 2 * (word >> 16 * i & 0xFFFF)) << 16 * i
        store_word(out, 8 * eight, translated)
    return high_bits(out, 0, size) == 0


@inlined
def _is_misplaced(third: int, second: int, first: int, byte: int) -> bool:
    """Whether `byte` cannot follow these, of which `first` is the nearest. It has no branch."""
    must_go_on = (first >= 0xC0) | (second >= 0xE0) | (third >= 0xF0)
    return (
        (must_go_on != (byte & 0xC0 == 0x80))
        | (byte >= 0xF5)
        | (byte & 0xFE == 0xC0)
        | ((first == 0xE0) & (byte < 0xA0))
        | ((first == 0xED) & (byte > 0x9F))
        | ((first == 0xF0) & (byte < 0x90))
        | ((first == 0xF4) & (byte > 0x8F))
    )


@kernel
def is_utf8(offsets: Vector, values: Vector) -> bool:
    """Whether each value is. It clears the word after the last."""
    size, is_wrong = offsets[-1], False
    store_word(values, size, 0)
    for at in range(3):
        word = load_word(values, 0) << 8 * (3 - at)
        is_wrong |= _is_misplaced(
            word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24 & 255
        )
    for at in range(size):
        is_wrong |= _is_misplaced(
            load_byte(values, at),
            load_byte(values, at + 1),
            load_byte(values, at + 2),
            load_byte(values, at + 3),
        )
    for start in offsets:
        is_wrong |= load_byte(values, start) & 0xC0 == 0x80
    return not is_wrong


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
    keeps_utf8: bool,
    new_offsets: Vector,
    new_values: Vector,
) -> int:
    """Gives the number of values that needed an escape."""
    used = count = at = 0
    for row in range(1, len(offsets)):
        escaped = 0
        while at < offsets[row]:
            word = load_word(values, at)
            size = _sequence_size(word) if keeps_utf8 and word & 0x80 else 0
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
