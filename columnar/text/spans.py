"""What the text kernels share. They find spans of the input, and `gather` makes those arrays.

Indexes are unsigned where it counts, which spares Numba its test for negative ones.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..from_rows import array_from_values
from ..kernels import allocate, inlined, kernel, load_word, store_word
from .blocks import Positions

_index = np.uintp
_ONES = np.uint64(0x0101010101010101)


@inlined
def holds_at(
    codes: Positions, at: int, literal: Positions, start: int, stop: int
) -> bool:
    """The literal has no LF, so the comparison ends within the line."""
    for place in range(start, stop):
        if codes[_index(at + place - start)] != literal[_index(place)]:
            return False
    return True


@inlined
def leap(words: Positions, at: int, stop: int) -> int:
    """Go on to the next `stop` or LF, eight bytes at a time, while eight are left."""
    stops, breaks = _ONES * np.uint64(stop), _ONES * np.uint64(10)
    while at < len(words):
        a, b = words[_index(at)] ^ stops, words[_index(at)] ^ breaks
        zeros = ((a - _ONES) & ~a | (b - _ONES) & ~b) >> np.uint64(7) & _ONES
        if zeros:  # the product counts the bytes below the lowest mark
            below = (zeros ^ (zeros - np.uint64(1))) >> np.uint64(1) & _ONES
            return at + int(np.int64(below * _ONES >> np.uint64(56)))
        at += 8
    return at


def words_of(buffer: Positions) -> Positions:
    """The eight bytes from each offset on, as a number."""
    return np.ndarray((max(len(buffer) - 7, 0),), "<u8", buffer, 0, (1,))


@kernel
def _measure_spans(starts: Positions, stops: Positions, offsets: Positions) -> None:
    total = offsets[0] = 0
    for row in range(len(starts)):
        total += stops[row] - starts[row]
        offsets[row + 1] = total


@kernel
def _copy_spans(
    codes: Positions, starts: Positions, offsets: Positions, out: Positions
) -> None:
    """Sixteen bytes at a time, so `out` needs room for that many more."""
    for row in range(len(starts)):
        at, to, stop = starts[row] + 0, offsets[row] + 0, offsets[row + 1] + 0
        if at + stop - to + 16 < len(codes):
            while to < stop:
                store_word(out, to, load_word(codes, at))
                store_word(out, to + 8, load_word(codes, at + 8))
                at, to = at + 16, to + 16
        else:
            for place in range(stop - to):
                out[to + place] = codes[at + place]


def gather(
    codes: Positions, spans: Positions, columns: Iterable[int] | None = None
) -> list[pa.Array]:
    """An array of strings for each column of `spans`: starts and stops, by column and row.

    A span that starts and stops at -1 is null.
    """
    columns = range(spans.shape[1]) if columns is None else columns
    return [_strings(codes, spans[0, at], spans[1, at]) for at in columns]


def _strings(codes: Positions, starts: Positions, stops: Positions) -> pa.Array:
    offsets = allocate(len(starts) + 1, np.int32)
    _measure_spans(starts, stops, offsets)
    text = pa.allocate_buffer(int(offsets[-1]) + 16)
    if offsets[-1]:
        _copy_spans(codes, starts, offsets, np.frombuffer(text, np.uint8))
    valid = np.packbits(starts >= 0, bitorder="little")
    buffers = [pa.py_buffer(valid), pa.py_buffer(offsets), text[: int(offsets[-1])]]
    return pa.Array.from_buffers(pa.string(), len(starts), buffers)


def pair_map(codes: Positions, pairs: Positions, counts: Positions) -> pa.Array:
    """The rows of `pairs` are where keys start and stop, and where values do."""
    keys, values = _strings(codes, *pairs[:2]), _strings(codes, *pairs[2:])
    return pa.MapArray.from_arrays(counts, keys, values)


def with_absent(values: pa.Array, texts: pa.Array, absent: Any) -> pa.Array:
    """`absent` is the value of a text that is null."""
    if absent is None or not texts.null_count:
        return values
    fill = array_from_values([absent], values.type, "", {})[0]
    return pc.if_else(texts.is_null(), fill, values)
