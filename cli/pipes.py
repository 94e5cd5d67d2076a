"""Read a pipe in large pieces while data flows, and without delay when it trickles."""

from __future__ import annotations

import io
import os
import select
import time
from collections import deque
from typing import IO

_DELAY = 0.02  # seconds, after which the reader gets what there is
_PIECE = 1 << 16


class Pipe(io.BufferedIOBase):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pieces: deque[bytes] = deque()
        self._held = 0
        self._ended = False

    def look_ahead(self, size: int, seconds: float) -> int:
        """How much comes in that time, up to about `size`. It stays to be read."""
        deadline = time.monotonic() + seconds
        while self._held < size and not self._ended:
            left = deadline - time.monotonic()
            if left <= 0 or not select.select([self._descriptor], [], [], left)[0]:
                break
            self._fetch()
        return self._held

    def read1(self, size: int = _PIECE, /) -> bytes:
        if not (self._held or self._ended):
            self._fetch()
        self.look_ahead(size, _DELAY)
        taken, room = [], size
        while self._pieces and room:
            piece = self._pieces.popleft()
            if len(piece) > room:
                self._pieces.appendleft(piece[room:])
            taken.append(piece[:room])
            room -= len(taken[-1])
        self._held -= size - room
        return b"".join(taken)

    def _fetch(self) -> None:
        self._pieces.append(os.read(self._descriptor, _PIECE))
        self._held += len(self._pieces[-1])
        self._ended = not self._pieces[-1]


class Recording(io.BufferedIOBase):
    """Reads a file that can be read only once, and keeps a `copy` on disk."""

    def __init__(self, file: IO[bytes]) -> None:
        from tempfile import TemporaryFile

        self._file = file
        self._read = getattr(file, "read1", file.read)
        self.copy = TemporaryFile()  # noqa: SIM115

    def read1(self, size: int = _PIECE, /) -> bytes:
        piece: bytes = self._read(size)
        self.copy.seek(0, os.SEEK_END)
        self.copy.write(piece)
        return piece

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        self.copy.close()
        super().close()
