"""Terminators and varints in kernels. `runtime/binary/values/endings.py` has the same for rows."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ...runtime.binary.values.endings import NO_VARINT
from ..kernels import (
    Vector,
    allocate,
    inlined,
    kernel,
    load_byte,
    load_word,
    shift_right,
    swap_word,
    trailing_zeros,
    wrapping_product,
    wrapping_sum,
)
from .found import Places, number_array
from .reading import trimmed_span

ULEB128, SLEB128, ZIGZAG, VLQ, BERLENGTH = range(5)  # generated code names these
_LOW_SEVENS = 0x7F7F7F7F7F7F7F7F


@inlined
def terminator_at(
    data: Vector, at: int, limit: int, word: int, size: int, unit: int
) -> int:
    """The place of the `size` bytes of `word`, a multiple of `unit` from `at`; or `limit`."""
    firsts, pos = wrapping_product(word & 255, 0x0101010101010101), at
    while size and pos + size <= limit:
        other = load_word(data, pos) ^ firsts
        hits = ~(wrapping_sum(other & _LOW_SEVENS, _LOW_SEVENS) | other | _LOW_SEVENS)
        if hits == 0:
            pos += 8
            continue
        pos += trailing_zeros(hits) >> 3
        differs = (load_word(data, pos) ^ word) << 64 - 8 * size
        if differs == 0 and pos + size <= limit and (pos - at) & unit - 1 == 0:
            return pos
        pos += 1
    return limit


@inlined
def size_with_terminator(
    data: Vector, at: int, limit: int, word: int, size: int, unit: int
) -> int:
    found = terminator_at(data, at, limit, word, size, unit)
    return found - at + (size if found < limit else 1)


@inlined
def terminated_span(
    data: Vector, start: int, limit: int, word: int, size: int, padding: Vector
) -> int:
    end = terminator_at(data, start, limit, word, size, 1)
    return trimmed_span(data, start, end, padding)


def without_last(places: Places, size: int) -> Places:
    """Of values that are known to end in their terminator, unless they are absent."""
    return places._replace(size=np.maximum(places.size - size, 0))


def up_to_terminator(places: Places, word: int, size: int, unit: int) -> Places:
    sizes = allocate(len(places.at), np.int32)
    sizes[:] = places.size
    _cut_sizes(
        places.data, places.at, places.offset, places.hole, word, size, unit, sizes
    )
    return places._replace(size=sizes)


@kernel
def _cut_sizes(
    data: Vector,
    at: Vector,
    offset: int,
    hole: int,
    word: int,
    size: int,
    unit: int,
    sizes: Vector,
) -> None:
    for i in range(len(at)):
        start = at[i] + offset
        limit = start + sizes[i] * (at[i] != hole)
        sizes[i] = terminator_at(data, start, limit, word, size, unit) - start


@inlined
def varint_size(data: Vector, at: int, limit: int, form: int) -> int:
    first = load_byte(data, at)
    if at >= limit or first < 128:
        return 1
    if form == BERLENGTH:
        return first - 127 if 128 < first <= 136 else NO_VARINT
    size = 2
    while size <= min(limit - at, 10) and load_byte(data, at + size - 1) > 127:
        size += 1
    if size != 10:
        return size
    if form == VLQ:
        return NO_VARINT if first > 0x81 else size
    last = load_byte(data, at + 9)
    fits = last == 0 or last == (127 if form == SLEB128 else 1)
    return size if fits or limit - at < size else NO_VARINT


@inlined
def load_varint(data: Vector, at: int, form: int) -> int:
    """Of one whose size was found good."""
    byte = load_byte(data, at)
    if form == BERLENGTH and byte > 127:
        return shift_right(swap_word(load_word(data, at + 1)), 8 * (136 - byte) & 63)
    number, bits = byte & 127, 7
    while byte > 127 and bits < 70:
        at += 1
        byte = load_byte(data, at)
        if form == VLQ:
            number = number << 7 | byte & 127
        else:
            number |= (byte & 127) << bits
        bits += 7
    if form == SLEB128 and bits < 64:
        return number << 64 - bits >> 64 - bits
    return shift_right(number, 1) ^ -(number & 1) if form == ZIGZAG else number


def varint_array(places: Places, form: int) -> pa.Array:
    numbers = allocate(len(places.at), np.int64)
    _gather_varints(places.data, places.at, form, numbers)
    signed = form in (SLEB128, ZIGZAG)
    return number_array(numbers, pa.int64() if signed else pa.uint64())


@kernel
def _gather_varints(data: Vector, at: Vector, form: int, numbers: Vector) -> None:
    for i in range(len(at)):
        numbers[i] = load_varint(data, np.int64(at[i]), form)  # type: ignore[arg-type]
