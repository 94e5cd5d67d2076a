"""A scan that goes on over plain damage, and notes the gaps for the parser to report afterwards.

The row module's own `gap_end` says where each ends. All other damage stops this scan too.
"""

from __future__ import annotations

from functools import cache
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from ...runtime.binary.damage.syncing import Syncing, gap_end
from ...runtime.binary.rules import DONE, FILLING, NO_MATCH, UNDECIDED, Stop
from ..batches import Batch
from ..kernels import Vector, inlined, kernel, load_byte
from .parser import ArrowParser
from .state import SCAN_TYPE, SYNC_TYPE, Vectors, address_of_kernel, caller, stopped

_FEW_DROPS = 100  # which are not worth a compilation
_PAUSE = 16  # drops
_MOST_GAPS = 512  # in one call
_FACTS = 5  # of a gap, before its cells


def tag_table(allowed: dict[int, bytes]) -> Vector:
    """For each byte of a sync tag: its offset, then whether each value may stand there."""
    rows = [[at, *(byte in it for byte in range(256))] for at, it in allowed.items()]
    return np.array(rows, np.int32)


_call_scan, _call_sync = caller(SCAN_TYPE), caller(SYNC_TYPE)
_gap_end = inlined(gap_end)


@inlined
def _copy(source: Vector, target: Vector) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _next_tag(probe: Any, pos: int, end: int) -> tuple[int, int]:
    _, sync, tags, data, _, _, cells, trial = probe
    _copy(cells, trial[0])
    row = 0
    while pos + tags[-1, 0] < end:
        if not tags[row, 1 + load_byte(data, pos + tags[row, 0])]:
            pos, row = pos + 1, 0
        elif row + 1 < len(tags):
            row += 1
        else:
            return pos, _call_sync(sync, (data, pos, end, False, trial[0], trial[1]))
    return pos, -UNDECIDED


@inlined
def _try_scan(probe: Any, pos: int, stop: int, end: int) -> tuple[int, ...]:
    scan, _, _, data, origin, found, _, trial = probe
    tape = trial[-1]
    taped = tape[0]
    result, _ = _call_scan(
        scan, (data, pos, stop, end, False, -1, origin, found, trial)
    )
    tape[0] = taped
    return result[0], result[1], result[2]


@kernel
def _scan_over_gaps(
    data: Vector,
    pos: int,
    end: int,
    final: bool,
    origin: int,
    found: int,
    vectors: Vectors,
    trial: Vectors,
    variables: Vector,
    gaps: Vector,
    definition: tuple[int, int, Vector, tuple[Vector, int, int]],
) -> tuple[tuple[int, ...], int, int]:
    """Gives what a scan does, and how many rows of `gaps` it has filled."""
    scan, sync, tags, facts = definition
    cells, announced, latest = vectors[0], facts[1], -1
    for count in range(len(gaps)):
        stop, found = _call_scan(
            scan, (data, pos, end, end, final, -1, origin, found, vectors)
        )
        reason, pos, last, kind, size, fault, rest = stop
        latest = last if last >= 0 else latest
        after = refused = 0
        if reason == NO_MATCH:
            _copy(variables, cells)
            if announced >= 0:
                cells[announced] = 0
            probe = scan, sync, tags, data, origin, found, cells, trial
            after, refused = _gap_end(
                data, pos, end, trial[0], probe, _next_tag, _try_scan, facts
            )
        if after <= pos:
            return stopped(reason, pos, latest, kind, size, fault, rest), found, count
        gap = gaps[count]
        gap[0], gap[1], gap[2], gap[3], gap[4] = pos, after, refused, found, latest
        _copy(cells, gap[_FACTS:])
        pos = after
    return stopped(DONE, pos, latest), found, len(gaps)


class GapNoting(ArrowParser, Syncing[Batch]):
    _SYNC_KERNEL: ClassVar[tuple[Any, Vector]]  # `Sync.test`, and a `tag_table`
    _worthwhile_from = _FEW_DROPS  # the count of drops at which the kernel takes over

    def _leave_unmatched(self, pos: int) -> int:
        is_leaping = self._allowance.resume > self.offset + pos
        if is_leaping or self._drops < self._worthwhile_from:
            return super()._leave_unmatched(pos)
        stop = self._run_over_gaps(pos)
        if stop.last >= 0:
            self._last = stop.last
        if stop.reason == NO_MATCH:
            return super()._leave_unmatched(stop.pos)
        # At any other stop, the plain scan will stop again.
        return self._handle(stop) if stop.reason == FILLING else stop.pos

    @classmethod
    @cache
    def _for_gap_kernel(cls) -> tuple[Any, ...]:
        (test, tags), (sealed, *others) = cls._SYNC_KERNEL, cls._gap_facts()
        scan = address_of_kernel(cls._KERNELS[0], SCAN_TYPE)
        sync = address_of_kernel(test, SYNC_TYPE)
        cls._worthwhile_from = 0
        return scan, sync, tags, (np.array(sealed), *others)

    def _run_over_gaps(self, pos: int) -> Stop:
        state, rules, cells = self._state, self.RULES, self._cells
        variables = state.words_of(rules.cells[: rules.variable_count])
        state.load(cells, len(self._bytes) - pos)
        gaps = np.empty((_MOST_GAPS, _FACTS + len(state.cells)), np.int64)
        place = self._bytes, pos, self._end, self._final, self.offset, self._found
        vectors = state.vectors, state.for_trials(), variables, gaps
        stop, self._found, count = _scan_over_gaps(
            *place, *vectors, self._for_gap_kernel()
        )
        if not count:  # where damage is seldom plain, the kernel only costs time
            self._worthwhile_from = self._drops + _PAUSE
        facts = zip(*gaps[:count, :_FACTS].T.tolist())
        counters = gaps[:count, _FACTS:].tolist() if cells else repeat(cells)
        # Suspects go by the cells that count, which kernels hold as they are.
        for (start, end, refused, fresh, last), self._cells in zip(facts, counters):
            if last >= 0:
                self._last = last
            self._drop_gap(start, end, refused, fresh)
        self._cells = cells
        state.save(cells)
        return Stop(*stop)
