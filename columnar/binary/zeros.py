"""Structures and addresses whose trailing zeros were left out.

A scan makes whole copies of such structures after the data, so they are read like any others.
The last two words of such data are the hole's place, and where the next copy goes.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..kernels import (
    Vector,
    allocate,
    first_bytes,
    inlined,
    kernel,
    load_word,
    store_word,
)
from .found import Places, number_array
from .parser import ArrowParser
from .spelling import ipv4_array, ipv6_array
from .text import copy_bytes

_SPARE = 48  # after the last copy: for the two words, and for what is read or written past it


def _with_room(data: Vector, hole: int, top: int) -> Vector:
    """The first `top` bytes of the data, and as many again for copies."""
    if (size := 2 * top + _SPARE) >= 1 << 31:
        raise OverflowError(
            "one chunk of input has over 1 GB with the zeros that it omits"
        )
    larger = allocate(size, np.uint8)
    larger[:top] = data[:top]
    larger[-16:] = np.array([hole, top], np.int64).view(np.uint8)
    larger.flags.writeable = False  # like other data, or kernels would compile twice
    return larger


class ZeroExtending(ArrowParser):
    def _for_kernels(self, data: bytes, end: int) -> Vector:
        return _with_room(super()._for_kernels(data, end), end + 1, len(data))

    def _make_room(self, size: int) -> None:
        if not size:
            return super()._make_room(size)
        hole, top = self._bytes[-16:].view(np.int64).tolist()
        self._bytes = _with_room(self._bytes, hole, top)
        self._state.expect(len(self._bytes))


@inlined
def stored_hole(data: Vector) -> int:
    return load_word(data, len(data) - 16)


@inlined
def zero_extended(data: Vector, at: int, given: int, size: int) -> int:
    """Where the `given` bytes lie with zeros up to `size`, or -1 if there is no room."""
    if given >= size:
        return at
    top = load_word(data, len(data) - 8)
    if top + size + _SPARE > len(data):
        return -1
    copy_bytes(data, at, given, data, top)
    for zero in range(top + given, top + size, 8):
        store_word(data, zero, 0)
    store_word(data, len(data) - 8, top + size)
    return top


def prefix_array(places: Places, whole: int) -> pa.Array:
    rows = len(places.at)
    filled = allocate(16 * rows + 64, np.uint8)
    _fill_up(places.data, places.at, places.size, filled)  # type: ignore[arg-type]
    if whole == 4:
        numbers = filled[: 16 * rows].view(">u4")[::4].astype(np.uint32)
        return ipv4_array(number_array(numbers, pa.uint32()))
    filled.flags.writeable = False  # as the data is, or Numba would compile again
    at = np.arange(0, 16 * rows, 16, dtype=np.int32)
    return ipv6_array(places._replace(data=filled, at=at, size=16))


@kernel
def _fill_up(data: Vector, at: Vector, sizes: Vector, filled: Vector) -> None:
    """To 16 bytes each."""
    for i in range(len(at)):
        for start in (0, 8):
            word = first_bytes(load_word(data, at[i] + start), sizes[i] - start)
            store_word(filled, 16 * i + start, word)
