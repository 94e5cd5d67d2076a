"""A parser's state in the form that a scan kernel takes."""

from __future__ import annotations

from struct import pack, unpack
from typing import Any, NamedTuple

import numpy as np

from ..kernels import Vector, allocate


class StateShape(NamedTuple):
    smallest: int  # the size of the smallest record that is emitted
    most_submits: int
    # A letter for each cell: q and Q for integers, d for a float, ? for a boolean, s for bytes.
    cells: str
    literals: bytes  # the heap starts with these
    most_stores: int  # of bytes, by one record
    has_holes: bool  # whether absent values are read from the zeros after the data
    levels: Vector  # the number of marks in each level of the tape


class KernelState:
    """For a chunk at a time. Every cell is an int64; bytes are a span of the heap, which only grows."""

    def __init__(self, shape: StateShape, kinds: int, size: int) -> None:
        self._shape = shape
        self.tallies = np.zeros((2, kinds), np.int64)
        self.counts, self.sizes = self.tallies
        self.uncounted = np.zeros(kinds, np.int64)  # for trials
        self.cells = np.zeros(len(shape.cells) + 1, np.int64)
        self.heap = np.frombuffer(bytearray(shape.literals), np.uint8)
        self.tape = allocate(64 + size // 8 * bool(len(shape.levels)), np.int64)
        self._held: list[Any] = []

    def clear(self) -> None:
        self.tallies.fill(0)
        self.cells[-1] = len(self._shape.literals)
        self.tape[0] = 1  # where the next entry goes
        self._held = []

    def __reduce__(self) -> tuple[Any, ...]:
        """Nothing in it outlasts a chunk, and copies of the views would not be views."""
        return KernelState, (self._shape, len(self.counts), 0)

    def grow_tape(self) -> None:
        self.tape = _grown(self.tape, int(self.tape[0]), 2 * len(self.tape))

    def load(self, values: list[Any], ahead: int) -> None:
        """Take the parser's cells, and make room for what the next `ahead` bytes may store."""
        held = self._held or [None] * len(values)
        for index, (letter, value) in enumerate(zip(self._shape.cells, values)):
            if value is held[index]:
                continue
            if letter == "s":
                top = self._reserve(len(value))
                self.heap[top : top + len(value)] = np.frombuffer(value, np.uint8)
                self.cells[index], self.cells[-1] = (
                    top << 32 | len(value),
                    top + len(value),
                )
            else:
                word = (
                    pack("<d", value)
                    if letter == "d"
                    else pack("<Q", value % (1 << 64))
                )
                self.cells[index] = unpack("<q", word)[0]
        if self._shape.most_stores:
            self._reserve(ahead * self._shape.most_stores)

    def save(self, values: list[Any]) -> None:
        words: list[Any] = self.cells.tolist()
        for index, (letter, word) in enumerate(zip(self._shape.cells, words)):
            if letter == "s":
                word = self.heap[word >> 32 :][: word & 0xFFFFFFFF].tobytes()
            elif letter != "q":
                layout = "<?7x" if letter == "?" else f"<{letter}"
                word = unpack(layout, pack("<q", word))[0]
            values[index] = word
        self._held = list(values)

    def _reserve(self, size: int) -> int:
        top = int(self.cells[-1])
        if top + size + 32 > len(self.heap):  # words are loaded past a value's end
            self.heap = _grown(self.heap, top, 2 * (top + size + 32))
        return top


def _grown(vector: Vector, used: int, size: int) -> Vector:
    larger = allocate(size, vector.dtype)
    larger[:used] = vector[:used]
    return larger
