"""What the text kernels share. They find spans of the input, and `gather` makes those arrays.

Indexes are unsigned where it counts, which spares Numba its test for negative ones.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..kernels import inlined, kernel
from .blocks import Positions

_index = np.uintp


@inlined
def holds_at(
    codes: Positions, at: int, literal: Positions, start: int, stop: int
) -> bool:
    """The literal has no LF, so the comparison ends within the line."""
    for place in range(start, stop):
        if codes[_index(at + place - start)] != literal[_index(place)]:
            return False
    return True


def words_of(buffer: Positions) -> Positions:
    """The eight bytes from each offset on, as a number."""
    return np.ndarray((max(len(buffer) - 7, 0),), "<u8", buffer, 0, (1,))


@kernel
def _measure_spans(spans: Positions, offsets: Positions) -> None:
    for column in range(spans.shape[1]):
        total = offsets[column, 0] = 0
        for row in range(spans.shape[2]):
            total += spans[1, column, row] - spans[0, column, row]
            offsets[column, row + 1] = total


@kernel
def _copy_spans(
    codes: Positions,
    words: Positions,
    spans: Positions,
    targets: Positions,
    out: Positions,
    out_words: Positions,
) -> None:
    """Row by row, so that the input is passed once, and sixteen bytes at a time."""
    for row in range(spans.shape[2]):
        for column in range(spans.shape[1]):
            start, stop = spans[0, column, row] + 0, spans[1, column, row] + 0
            target = targets[column]
            targets[column] += stop - start
            if stop + 16 < len(codes):
                while start < stop:
                    out_words[_index(target)] = words[_index(start)]
                    out_words[_index(target + 8)] = words[_index(start + 8)]
                    start, target = start + 16, target + 16
            else:
                for place in range(stop - start):
                    out[target + place] = codes[start + place]


def gather(codes: Positions, spans: Positions) -> list[pa.Array]:
    """An array of strings for each column of `spans`: starts and stops, by column and row.

    A span that starts and stops at -1 is null.
    """
    _, width, count = spans.shape
    offsets = np.empty((width, count + 1), np.int32)
    _measure_spans(spans, offsets)
    bases = np.cumsum(
        [0, *(offsets[:, -1] + 16)]
    )  # with room for the excess of each copy
    text = pa.allocate_buffer(int(bases[-1]))
    out = np.frombuffer(text, np.uint8)
    _copy_spans(codes, words_of(codes), spans, bases.copy(), out, words_of(out))
    valid = np.packbits(spans[0] >= 0, axis=1, bitorder="little")
    return [
        pa.Array.from_buffers(
            pa.string(),
            count,
            [pa.py_buffer(bits), pa.py_buffer(ends), text.slice(base, ends[-1])],
        )
        for bits, ends, base in zip(valid, offsets, bases)
    ]
