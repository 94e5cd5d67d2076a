"""What the text kernels share. They find spans of the input, and `span_texts` makes those arrays.

Indexes are unsigned where it counts, which spares Numba its test for negative ones.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels import copy_sixteen, first_of_two, inlined, kernel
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


@inlined
def leap(codes: Positions, at: int, stop: int) -> int:
    """Go on to the next `stop` or LF. The last byte is one."""
    while at + 16 <= len(codes):
        found: int = first_of_two(codes, at, stop, 10)
        if found < 16:
            return at + found
        at += 16  # not `found`, for which the next load would have to wait
    while codes[_index(at)] != stop and codes[_index(at)] != 10:
        at += 1
    return at


@kernel
def _measure_spans(starts: Positions, stops: Positions, offsets: Positions) -> int:
    """Returns the number of nulls."""
    total = nulls = offsets[0] = 0
    for row in range(len(starts)):
        total += stops[row] - starts[row]
        nulls += starts[row] < 0
        offsets[row + 1] = total
    return int(nulls)


@kernel
def _copy_spans(
    codes: Positions, starts: Positions, offsets: Positions, out: Positions
) -> None:
    """Thirty-two bytes at a time, so `out` needs room for that many more."""
    for row in range(len(starts)):
        at, to, stop = starts[row] + 0, offsets[row] + 0, offsets[row + 1] + 0
        if at + stop - to + 32 < len(codes):
            while to < stop:
                copy_sixteen(codes, at, out, to)
                copy_sixteen(codes, at + 16, out, to + 16)
                at, to = at + 32, to + 32
        else:
            for place in range(stop - to):
                out[to + place] = codes[at + place]


def span_texts(codes: Positions, starts: Positions, stops: Positions) -> pa.Array:
    """A span that starts and stops at -1 is null."""
    ends = pa.allocate_buffer(4 * len(starts) + 4)
    offsets = np.frombuffer(ends, np.int32)
    nulls = _measure_spans(starts, stops, offsets)
    size = int(offsets[-1])
    text = pa.allocate_buffer(size + 32)
    if size:
        _copy_spans(codes, starts, offsets, np.frombuffer(text, np.uint8))
    buffers = [_validity(starts) if nulls else None, ends, text.slice(0, size)]
    return pa.Array.from_buffers(pa.string(), len(starts), buffers, nulls)


def _validity(starts: Positions) -> pa.Buffer:
    return pa.py_buffer(np.packbits(starts >= 0, bitorder="little"))


def span_array(values: Positions, starts: Positions, type: pa.DataType) -> pa.Array:
    """`values` as they are, and null where the span is."""
    buffers = [_validity(starts), pa.py_buffer(values)]
    return pa.Array.from_buffers(type, len(values), buffers)


@kernel
def _read_digits(
    codes: Positions, starts: Positions, stops: Positions, least: int, out: Positions
) -> bool:
    """Whether each span that is not null is `least` to 18 digits."""
    for row in range(len(starts)):
        start, stop, number = starts[row] + 0, stops[row] + 0, 0
        if start >= 0 and not least <= stop - start <= 18:
            return False
        for at in range(start, stop):
            digit = codes[_index(at)] - 48
            if not 0 <= digit <= 9:
                return False
            number = number * 10 + digit
        out[row] = number
    return True


def span_integers(
    cell: Any, codes: Positions, spans: Positions, type: pa.DataType
) -> pa.Array | None:
    """The numbers in `spans`, a row of starts and one of stops. None where the text is needed."""
    if cell.kind not in ("integer", "status") or not pa.types.is_integer(type):
        return None
    starts, stops = spans
    is_status, numbers = cell.kind == "status", np.empty(len(starts), np.int64)
    if not _read_digits(codes, starts, stops, 3 if is_status else 1, numbers):
        return None
    if (stops - starts).max() > 3 if is_status else int(numbers.max()) > cell.high:
        return None
    return span_array(numbers.astype(str(type), copy=False), starts, type)


def pair_map(codes: Positions, pairs: Positions, counts: Positions) -> pa.Array:
    """The rows of `pairs` are where keys start and stop, and where values do."""
    keys, values = span_texts(codes, *pairs[:2]), span_texts(codes, *pairs[2:])
    return pa.MapArray.from_arrays(counts, keys, values)
