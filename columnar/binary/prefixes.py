"""Columns of addresses whose last bytes, which are zero, are left out."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..kernels import Vector, allocate, kernel, load_word, store_word
from .found import Places, number_array
from .spelling import ipv4_array, ipv6_array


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
            word, kept = load_word(data, at[i] + start), max(sizes[i] - start, 0)
            if kept < 8:
                word &= (1 << 8 * kept) - 1
            store_word(filled, 16 * i + start, word)
