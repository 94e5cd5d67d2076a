"""A file's record keys, sorted on disk, and the marks that say which of its rows are duplicates.

Memory is bounded: keys are sorted in runs, and the runs are merged a range of keys at a time.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..arrays import Vector

HIGH, LOW, RECORD_NUMBER, ROW = range(4)  # the columns of an entry
# A row's mark is 0, the id of the file that had its key first, or one of these.
REPEATED, REFUSED = -1, -2  # within the file; by the context's function
_RUN = 1 << 20
_BLOCK = 1 << 16


@contextmanager
def new_marks(path: Path, rows: int) -> Iterator[Vector]:
    """Zeros to change, which are in the file when the block ends."""
    if rows <= _RUN:
        marks = np.zeros(max(rows, 1), np.int64)
        yield marks
        path.write_bytes(marks.data)
        return
    with path.open("wb") as file:  # a sparse file would fault on a full disk
        for left in range(rows, 0, -_RUN):
            file.write(bytes(8 * min(left, _RUN)))
    mapped = np.memmap(path, np.int64, "r+")
    yield np.asarray(mapped)
    mapped.flush()


def read_marks(path: Path) -> Vector:
    if os.path.getsize(path) <= 8 * _BLOCK:  # mapping takes longer than reading these
        return np.frombuffer(path.read_bytes(), np.int64)
    return np.asarray(np.memmap(path, np.int64, "r"))


def blocks(path: Path) -> Iterator[Vector]:
    """The entries of a key file."""
    with path.open("rb") as file:
        while data := file.read(_BLOCK * 32):
            yield np.frombuffer(data, np.uint64).reshape(-1, 4)


def key_bytes(entries: Vector) -> list[bytes]:
    """As the store has them: big-endian, which sorts alike."""
    keys: list[bytes] = entries[:, :2].astype(">u8").view("V16").ravel().tolist()
    return keys


def contained(entries: Vector, path: Path) -> Vector:
    """Which of `entries` have a key that is in the key file."""
    found = np.zeros(len(entries), np.bool_)
    if not os.path.getsize(path):
        return found
    keys = np.asarray(np.memmap(path, np.uint64, "r")).reshape(-1, 4)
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
    """Writes `keys`, which has the first record of each key, and `repeated`: the other rows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: list[Vector] = []
        self._runs: list[int] = []  # their lengths
        for name in ("keys", "repeated"):
            (folder / name).touch()

    def add(
        self, hashes: Vector, records: Vector, first_row: int, wanted: Vector
    ) -> None:
        entries = np.empty((len(hashes), 4), np.uint64)
        entries[:, :2] = hashes
        entries[:, RECORD_NUMBER] = records
        entries[:, ROW] = np.arange(first_row, first_row + len(hashes))
        self._held.append(entries if wanted.all() else entries[wanted])
        if sum(map(len, self._held)) >= _RUN:
            self._runs.append(self._sort_into("runs"))

    def close(self) -> None:
        if not self._runs:
            self._sort_into("keys")
            return
        self._runs.append(self._sort_into("runs"))
        path, ends = self._folder / "runs", np.cumsum(self._runs)
        ranges = len(self._runs)
        limits = np.array([(n << 64) // ranges for n in range(1, ranges)], np.uint64)
        cuts = []
        for start, end in zip(ends - self._runs, ends):
            highs = _read(path, start, end)[:, HIGH]
            cuts.append([start, *(start + np.searchsorted(highs, limits)), end])
        for n in range(ranges):
            self._held = [_read(path, run[n], run[n + 1]) for run in cuts]
            self._sort_into("keys")
        path.unlink()

    def _sort_into(self, name: str) -> int:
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
            self._append("repeated", ties[later])
            entries = np.delete(entries, places[later], axis=0)
        self._append(name, entries)
        return len(entries)

    def _append(self, name: str, entries: Vector) -> None:
        with (self._folder / name).open("ab") as file:
            file.write(entries.data)


def _read(path: Path, start: int, end: int) -> Vector:
    return np.fromfile(path, np.uint64, 4 * (end - start), offset=32 * start).reshape(
        -1, 4
    )
