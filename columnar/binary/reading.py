"""What a scan kernel uses to read, compare and keep values.

The data is followed by zeros, so a word can be loaded at any position in it.
A span is a start and a size in one int64.
"""

from __future__ import annotations

import numpy as np

from ..kernels import (
    Vector,
    inlined,
    load_byte,
    load_word,
    shift_right,
    store_byte,
    swap_word,
)

TRIM_END, TRIM_START = 1, 2


@inlined
def load_bits(
    data: Vector, at: int, first: int, width: int, signed: bool, big: bool
) -> int:
    """`width` bits from bit `first`, below 8, of the byte at `at`."""
    word = load_word(data, at)
    if big:
        word = swap_word(word) << first
        if first + width > 64:
            word |= load_byte(data, at + 8) >> 8 - first
    else:
        word = shift_right(word, first)
        if first + width > 64:
            word |= load_byte(data, at + 8) << 64 - first
        word <<= 64 - width
    return word >> 64 - width if signed else shift_right(word, 64 - width)


@inlined
def bounded(number: int, signed: bool) -> int:
    """The number or, if it could overflow a size, another that is beyond every limit."""
    return number if (-(1 << 40) if signed else 0) <= number < 1 << 40 else 1 << 40


@inlined
def exactly(number: int, signed: bool) -> tuple[float, float]:
    """An integer as the nearest float and the rest: such pairs compare as the numbers do."""
    high = float(number >> 32 if signed else shift_right(number, 32)) * 4294967296.0
    low = float(number & 0xFFFFFFFF)
    return high + low, low - (high + low - high)


@inlined
def float_bits(number: float) -> int:
    return np.float64(number).view(np.int64)  # type: ignore[return-value]


@inlined
def make_span(start: int, size: int) -> int:
    return start << 32 | size


def padding_table(trim: bytes, trim_start: bytes) -> Vector:
    flags = [
        TRIM_END * (byte in trim) + TRIM_START * (byte in trim_start)
        for byte in range(256)
    ]
    return np.frombuffer(bytes(flags), np.uint8)


@inlined
def text_span(data: Vector, start: int, size: int, padding: Vector) -> int:
    """Of text that is cut at NUL and trimmed."""
    end = start
    while end < start + size and load_byte(data, end):
        end += 1
    return trimmed_span(data, start, end, padding)


@inlined
def trimmed_span(data: Vector, start: int, end: int, padding: Vector) -> int:
    while start < end and load_byte(padding, load_byte(data, end - 1)) & TRIM_END:
        end -= 1
    while start < end and load_byte(padding, load_byte(data, start)) & TRIM_START:
        start += 1
    return make_span(start, end - start)


@inlined
def compare_spans(left: Vector, one: int, right: Vector, other: int) -> int:
    """Negative, zero or positive, as bytes compare."""
    sizes = one & 0xFFFFFFFF, other & 0xFFFFFFFF
    for i in range(min(sizes[0], sizes[1])):
        order = load_byte(left, (one >> 32) + i) - load_byte(right, (other >> 32) + i)
        if order:
            return order
    return sizes[0] - sizes[1]


@inlined
def last_at_most(word: int, words: Vector) -> int:
    """The index of the last of the sorted words that is not above this one, or 0."""
    index, left = 0, len(words)
    while left > 1:
        index += (left >> 1) * (words[index + (left >> 1)] <= word)
        left -= left >> 1
    return index


@inlined
def word_among(word: int, words: Vector) -> bool:
    return bool(words[last_at_most(word, words)] == word)


@inlined
def span_among(data: Vector, span: int, heap: Vector, spans: Vector) -> bool:
    """`spans` are sorted by their bytes."""
    low, high = 0, len(spans)
    while low < high:
        middle = (low + high) >> 1
        order = compare_spans(data, span, heap, spans[middle])
        if order == 0:
            return True
        low, high = (low, middle) if order < 0 else (middle + 1, high)
    return False


@inlined
def keep_span(data: Vector, span: int, heap: Vector, cells: Vector) -> int:
    """Copy bytes to the heap, whose top is the last cell, and give their span there."""
    top, size = cells[-1], span & 0xFFFFFFFF
    for i in range(size):
        store_byte(heap, top + i, load_byte(data, (span >> 32) + i))
    cells[-1] = top + size
    return make_span(top, size)


@inlined
def skip_fill(data: Vector, pos: int, limit: int, byte: int) -> int:
    while pos < limit and load_byte(data, pos) == byte:
        pos += 1
    return pos


def entry_table(patterns: list[dict[int, bytes]]) -> Vector:
    """A row for each pinned offset: for each byte a mask of the patterns that allow it, then the offset.

    `fits_entry` follows 63 patterns at a time; a row of zeros ends each such group.
    """
    rows = []
    for first in range(0, len(patterns), 63):
        group = list(enumerate(patterns[first : first + 63]))
        for at in sorted({at for _, pins in group for at in pins}) or [0]:
            masks = (
                sum(1 << i for i, pins in group if at not in pins or b in pins[at])
                for b in range(256)
            )
            rows.append([*masks, at])
        rows.append([0] * 256 + [-1])
    return np.array(rows, np.int64).reshape(-1, 257)


@inlined
def fits_entry(data: Vector, first: int, stop: int, table: Vector) -> bool:
    """Whether one of the patterns fits at a place in that range."""
    for pos in range(first, stop):
        alive = -1
        for row in range(len(table)):
            if table[row, 256] >= 0:
                alive &= table[row, load_byte(data, pos + table[row, 256])]
            elif alive:
                return True
            else:
                alive = -1
    return False
