"""A Bloom filter of fixed size that spares the key store most questions. It decides nothing.

It is kept in generations, which expire whole. On disk, each is a snapshot and a log of the rest.
"""

from __future__ import annotations

import os
import time
from pathlib import Path

import numpy as np

from ..arrays import Vector
from ..disk import make_folder, sync

_LOG_BLOCK = 1 << 20
_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)
_TWO_BITS = (_BITS[:, None] | _BITS).ravel()


def masks_of(highs: Vector) -> Vector:
    """Six bits of a word, chosen by the low end of the hash. Its high end picks the word."""
    signed = highs.view(np.int64)
    first, second, third = (_TWO_BITS.take(signed >> n & 4095) for n in (0, 12, 24))
    masks: Vector = first | second | third
    return masks


class Bloom:
    def __init__(self, words: int) -> None:
        self.words = np.zeros(words, np.uint64)

    def may_hold(self, highs: Vector, masks: Vector) -> Vector:
        held: Vector = self.words.take(self._places(highs)) & masks == masks
        return held

    def set(self, highs: Vector, masks: Vector) -> None:
        np.bitwise_or.at(self.words, self._places(highs), masks)

    def _places(self, highs: Vector) -> Vector:
        half = np.uint64(32)
        places: Vector = (highs >> half) * np.uint64(len(self.words)) >> half
        return places.view(np.int64)


class _Generation(Bloom):
    def __init__(self, log: Path) -> None:
        self.start, size = map(int, log.stem.split("-"))
        super().__init__(size // 8)
        self._log, self._snapshot = log, log.with_suffix(".bits")
        if self._snapshot.exists():
            self.words = np.fromfile(self._snapshot, np.uint64)
        with log.open("a+b") as file:
            file.truncate(file.tell() // 8 * 8)  # a write may have been cut short
            file.seek(0)
            while data := file.read(_LOG_BLOCK):
                highs = np.frombuffer(data, np.uint64)
                self.set(highs, masks_of(highs))
        sync(log.parent)

    def add(self, highs: Vector, masks: Vector) -> None:
        self.set(highs, masks)
        with self._log.open("ab") as file:
            file.write(highs.data)

    def save(self) -> None:
        if self._log.stat().st_size < self.words.nbytes // 2:
            sync(self._log)
            return
        partial = self._log.with_name("partial")
        partial.write_bytes(self.words.data)
        sync(partial)
        partial.replace(self._snapshot)
        sync(self._log.parent)
        os.truncate(self._log, 0)

    def delete(self) -> None:
        self._snapshot.unlink(missing_ok=True)
        self._log.unlink()


class KeyFilter:
    """Takes the upper 64 bits of keys, and holds each for at least `lifetime` seconds."""

    def __init__(self, folder: Path, size: int, lifetime: float) -> None:
        make_folder(folder)
        self._folder = folder
        self._size = size
        self._lifetime = lifetime
        self._generations = [_Generation(log) for log in sorted(folder.glob("*.log"))]
        self.rotate(0)

    def may_hold(self, highs: Vector, masks: Vector) -> Vector:
        held: Vector = np.logical_or.reduce(
            [g.may_hold(highs, masks) for g in self._generations]
        )
        return held

    def add(self, highs: Vector) -> None:
        self._generations[-1].add(highs, masks_of(highs))

    def save(self) -> None:
        """Make all that was added durable."""
        self._generations[-1].save()

    def rotate(self, trusted: float) -> None:
        """Only what has expired by the time `trusted` is deleted."""
        generations, now = self._generations, time.time()
        while len(generations) > 1 and generations[1].start + self._lifetime < trusted:
            generations.pop(0).delete()
        start = int(now)
        if generations:
            latest = generations[-1]
            if (
                now < latest.start + self._lifetime
                and latest.words.nbytes == self._size
            ):
                return
            latest.save()
            start = max(start, latest.start + 1)
        generations.append(_Generation(self._folder / f"{start:012}-{self._size}.log"))

    @property
    def has_aged(self) -> bool:
        """Whether it has lasted for a lifetime."""
        return len(self._generations) > 1

    @property
    def fill(self) -> float:
        """The share of bits that are set. The more, the less the filter spares."""
        return float(
            np.unpackbits(self._generations[-1].words[:1024].view(np.uint8)).mean()
        )
