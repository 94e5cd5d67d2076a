"""Copy the records of each rare kind together, before their table is built.

In a large chunk each of them lies on a page of its own, and reading them table by table would
wait for memory every time. One pass in the order of the data does not.
"""

from __future__ import annotations

import numpy as np

from ...kernels import Vector, allocate, kernel, prefetch
from ..found import Found
from ..text import copy_bytes

_CACHED_CHUNK = 4 << 20
_RARE = 32  # a kind is, if it has less than one of so many bytes
_LARGEST_PACKED = 256  # larger records make good use of the pages that they lie on
_EVEN_COPY = 64  # records up to this size are all copied alike, which needs no branch


def pack_rare_kinds(found: Found, sizes: Vector) -> None:
    """`sizes` has, by kind, the bytes that are needed of a record; 0 for one that must stay."""
    if len(found.data) < _CACHED_CHUNK or np.count_nonzero(sizes) < _RARE // 2:
        return
    counts = np.zeros(max(len(sizes), int(found.kinds.max()) + 1), np.int64)
    _count_kinds(found.kinds, counts)
    sizes = np.pad(sizes, (0, len(counts) - len(sizes)))
    sizes[(sizes > _LARGEST_PACKED) | (sizes * counts * _RARE > len(found.data))] = 0
    if 2 * counts[sizes > 0].sum() < len(found):
        return
    spare = int(sizes.max()) + 64  # for what is written or read past a record
    stripes = np.cumsum([0, *(sizes * counts + spare)])
    bounds = np.cumsum([0, *counts])
    hole = int(stripes[-1])
    data, starts = allocate(hole + spare, np.uint8), allocate(len(found), np.int32)
    data[hole:] = 0
    least = min(int(sizes.max()), _EVEN_COPY)
    state = np.stack([bounds[:-1], stripes[:-1], sizes], axis=1)
    _pack(found.data, found.starts, found.kinds, counts, state, least, data, starts)
    data.flags.writeable = False  # like other data, or kernels would be compiled twice
    found.by_kinds = starts, bounds.tolist()
    found.copies = dict.fromkeys(np.flatnonzero(sizes).tolist(), (data, hole))


@kernel
def _count_kinds(kinds: Vector, counts: Vector) -> None:
    for kind in kinds:
        counts[kind] += 1


@kernel
def _pack(
    data: Vector,
    starts: Vector,
    kinds: Vector,
    counts: Vector,
    state: Vector,
    least: int,
    copies: Vector,
    sorted_starts: Vector,
) -> None:
    """`state` has for each kind its next row, where its next copy goes, and its size."""
    for kind in range(len(state)):
        row, to, size = state[kind, 0], state[kind, 1], state[kind, 2]
        rows = sorted_starts[row : row + counts[kind]]
        for i in range(len(rows)):
            rows[i] = to + i * size
    for i in range(len(starts)):
        kind, start = kinds[i], starts[i]
        prefetch(data, start + 2048)
        to, size = state[kind, 1], state[kind, 2]
        if size:
            state[kind, 1] = to + size
            prefetch(copies, to + 128)  # no further: all kinds must fit the cache
            copy_bytes(data, start, max(size, least), copies, to)
        else:
            sorted_starts[state[kind, 0]] = start
            state[kind, 0] += 1
