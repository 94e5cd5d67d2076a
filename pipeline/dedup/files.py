"""A file's record keys, sorted on disk, and the marks that say which of its rows are duplicates.

Memory is bounded: keys are sorted in runs, and the runs are merged a range of keys at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..arrays import Vector
from ..workers.spool import Scratch

HIGH, LOW, RECORD_NUMBER, ROW = range(4)  # the columns of an entry
# A row's mark is 0, the id of the file that had its key first, or one of these.
REPEATED, REFUSED = -1, -2  # within the file; by the context's function
_RUN = 1 << 20
_BLOCK = 1 << 16


@contextmanager
def new_marks(scratch: Scratch, rows: int) -> Iterator[Vector]:
    """Zeros to change, which are in `scratch` when the block ends."""
    if rows <= _RUN:
        marks = np.zeros(rows, np.int64)
        yield marks
        scratch.append(marks.data)
        return
    with scratch.path.open("wb") as file:  # a sparse file would fault on a full disk
        for left in range(rows, 0, -_RUN):
            file.write(bytes(8 * min(left, _RUN)))
    scratch.held = None
    mapped = np.memmap(scratch.path, np.int64, "r+")
    yield np.asarray(mapped)
    mapped.flush()


def numbers_in(scratch: Scratch, type: type) -> Vector:
    if scratch.held is None:
        return np.asarray(np.memmap(scratch.path, type, "r"))
    return np.frombuffer(scratch.held, type)


def blocks(keys: Scratch) -> Iterator[Vector]:
    """Of entries."""
    with keys.open() as file:
        while left := file.size() - file.tell():
            data = file.read_buffer(min(left, _BLOCK * 32))
            yield np.frombuffer(data, np.uint64).reshape(-1, 4)


def key_bytes(entries: Vector) -> list[bytes]:
    """As the store has them: big-endian, which sorts alike."""
    keys: list[bytes] = entries[:, :2].astype(">u8").view("V16").ravel().tolist()
    return keys


def contained(entries: Vector, others: Scratch) -> Vector:
    """Which of `entries` have a key that is among `others`, of which there are some."""
    found = np.zeros(len(entries), np.bool_)
    keys = numbers_in(others, np.uint64).reshape(-1, 4)
    at = _lower_bounds(keys, entries[:, HIGH])
    while True:
        candidates = keys[np.minimum(at, len(keys) - 1)]
        same = (at < len(keys)) & (candidates[:, HIGH] == entries[:, HIGH])
        if not same.any():
            return found
        found |= same & (candidates[:, LOW] == entries[:, LOW])
        at += 1


def _lower_bounds(keys: Vector, highs: Vector) -> Vector:
    """As np.searchsorted, which would first copy the whole column into memory."""
    at = np.zeros(len(highs), np.int64)
    for power in reversed(range(len(keys).bit_length())):
        step = at + (1 << power)
        below = keys[np.minimum(step, len(keys)) - 1, HIGH] < highs
        at = np.where(below & (step <= len(keys)), step, at)
    return at


class KeySorter:
    """Fills `keys`, which has the first record of each key, and `repeated`: the other rows."""

    def __init__(self, stem: Path) -> None:
        self.keys = Scratch(stem.with_suffix(".sorted"))
        self.repeated = Scratch(stem.with_suffix(".repeated"))
        self._spilled = Scratch(stem.with_suffix(".runs"))
        self._held: list[Vector] = []
        self._runs: list[int] = []  # their lengths

    def add(
        self, hashes: Vector, records: Vector, first_row: int, wanted: Vector
    ) -> None:
        entries = np.empty((len(hashes), 4), np.uint64)
        entries[:, :2] = hashes
        entries[:, RECORD_NUMBER] = records
        entries[:, ROW] = np.arange(first_row, first_row + len(hashes))
        self._held.append(entries if wanted.all() else entries[wanted])
        if sum(map(len, self._held)) >= _RUN:
            self._runs.append(self._sort_into(self._spilled))

    def close(self) -> None:
        if not self._runs:
            self._sort_into(self.keys)
            return
        self._runs.append(self._sort_into(self._spilled))
        ends, ranges = np.cumsum(self._runs), len(self._runs)
        limits = np.array([(n << 64) // ranges for n in range(1, ranges)], np.uint64)
        cuts = []
        for start, end in zip(ends - self._runs, ends):
            highs = self._read(start, end)[:, HIGH]
            cuts.append([start, *(start + np.searchsorted(highs, limits)), end])
        for n in range(ranges):
            self._held = [self._read(run[n], run[n + 1]) for run in cuts]
            self._sort_into(self.keys)
        self._spilled.path.unlink(missing_ok=True)

    def _sort_into(self, target: Scratch) -> int:
        entries = np.concatenate([np.empty((0, 4), np.uint64), *self._held])
        self._held = []
        entries = entries.take(np.argsort(entries[:, HIGH]), axis=0)
        tied = np.flatnonzero(entries[1:, HIGH] == entries[:-1, HIGH])
        if len(tied):
            places = np.union1d(tied, tied + 1)
            ties = entries[places]
            entries[places] = ties = ties[np.lexsort(ties.T[::-1])]
            leads = np.r_[True, (ties[1:, :2] != ties[:-1, :2]).any(axis=1)]
            # Rows of the same record are no duplicates of each other.
            later = (
                ties[:, RECORD_NUMBER] != ties[leads, RECORD_NUMBER][leads.cumsum() - 1]
            )
            self.repeated.append(ties[later].data)
            entries = np.delete(entries, places[later], axis=0)
        target.append(entries.data)
        return len(entries)

    def _read(self, start: int, end: int) -> Vector:
        with self._spilled.open() as file:
            data = file.read_at(32 * (end - start), 32 * start)
        return np.frombuffer(data, np.uint64).reshape(-1, 4)
