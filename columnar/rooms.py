"""Read a file to where a scan wants it, which saves a copy."""

from __future__ import annotations

import io
import os
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..runtime.parser import Chunk
from .crew import Crew
from .kernels import allocate


class Room(NamedTuple):
    """A piece of the file, with space before it for an unfinished record, and padding after it."""

    whole: memoryview
    start: int
    stop: int

    def around(self, before: bytearray, padding: bytes) -> memoryview:
        start = self.start - len(before)
        self.whole[start : self.start], self.whole[self.stop :] = before, padding
        return self.whole[start:].toreadonly()


def joined(*pieces: Chunk) -> memoryview:
    """`bytes.join` would hold the interpreter lock, and fill fresh pages."""
    whole = allocate(sum(map(len, pieces)), np.uint8)
    np.concatenate([np.frombuffer(it, np.uint8) for it in pieces], out=whole)
    return whole.data.toreadonly()


def read_rooms(
    file: io.BufferedReader, size: int, padding: int, crew: Crew | None
) -> Iterator[Room]:
    start = max(size >> 16, 1) << 12  # a sixteenth, in pages

    def filled(read_into: Callable[[memoryview], int]) -> Room:
        whole = allocate(start + size + padding, np.uint8).data
        stop = start + read_into(whole[start : start + size])
        return Room(whole[: stop + padding], start, stop)

    def read_at(offset: int) -> Room:
        return filled(lambda target: os.preadv(file.fileno(), [target], offset))

    if crew and isinstance(file.raw, io.FileIO) and hasattr(os, "preadv"):
        last = os.fstat(file.fileno()).st_size - size
        jobs = (crew.start(read_at, it) for it in range(file.tell(), last, size))
        ahead = deque(islice(jobs, crew.threads))
        while ahead:
            ahead.extend(islice(jobs, 1))
            room = crew.result(ahead.popleft())
            file.seek(room.stop - start, os.SEEK_CUR)
            yield room
            if room.stop - start < size:  # the later pieces would not follow it
                break
    while (room := filled(file.readinto)).stop > start:
        yield room
