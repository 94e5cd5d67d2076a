"""What the text kernels share. They find spans of the input, and `gather` makes those an array.

Indexes are unsigned where it counts, which spares Numba its test for negative ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa

from .text_blocks import Positions

_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])
_index = np.uintp


def text_kernel(function: _Kernel) -> _Kernel:
    return cast(_Kernel, numba.njit(nogil=True, cache=True)(function))


@text_kernel
def holds_at(
    codes: Positions, at: int, literal: Positions, start: int, stop: int
) -> bool:
    """The literal has no LF, so the comparison ends within the line."""
    for place in range(start, stop):
        if codes[_index(at + place - start)] != literal[_index(place)]:
            return False
    return True


@text_kernel
def _copy_spans(
    codes: Positions,
    starts: Positions,
    stops: Positions,
    offsets: Positions,
    out: Positions,
) -> None:
    for row in range(len(starts)):
        source, target = _index(starts[row]), _index(offsets[row])
        for place in range(_index(stops[row] - starts[row])):
            out[target + place] = codes[source + place]


def gather(codes: Positions, starts: Positions, stops: Positions) -> pa.Array:
    """A span that starts at -1, and stops there, is null."""
    offsets = np.zeros(len(starts) + 1, np.int32)
    np.cumsum(stops - starts, out=offsets[1:])
    text = pa.allocate_buffer(int(offsets[-1]))
    _copy_spans(codes, starts, stops, offsets, np.frombuffer(text, np.uint8))
    valid = starts >= 0
    bitmap = (
        None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))
    )
    return pa.Array.from_buffers(
        pa.string(), len(starts), [bitmap, pa.py_buffer(offsets), text]
    )
