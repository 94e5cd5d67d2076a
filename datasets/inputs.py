"""The content of a file that may be compressed: as pieces for a parser, or as a file."""

from __future__ import annotations

import io
import os
from collections.abc import Generator
from typing import IO, Any

from ..runtime.compression import COMPRESSIONS, import_codec, read_pieces
from .threads import ahead

_PIECE = 1 << 18


def suffix_of(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1].lower()


def is_compressed(path: str | os.PathLike[str]) -> bool:
    return suffix_of(path) in COMPRESSIONS


def open_input(path: str | os.PathLike[str]) -> IO[bytes]:
    """Open for reading, and decompress by suffix. Bad compression raises OSError."""
    if is_compressed(path):
        import_codec(suffix_of(path))  # a missing one is no fault of the file
        return _Buffered(_Unpacked(open(path, "rb"), suffix_of(path)))
    return open(path, "rb")


class Pieces:
    """A file for a parser. `beside` decompresses and downloads in another thread."""

    def __init__(self, file: IO[bytes], suffix: str, beside: bool) -> None:
        if suffix in COMPRESSIONS:
            import_codec(suffix)  # a missing one is no fault of the file
        self._file, self._suffix, self._beside = file, suffix, beside
        self._pieces: Generator[Any, None, None] | None = None

    def read(self, size: int) -> Any:
        if self._pieces is None:
            size = min(size, _PIECE) if self._suffix in COMPRESSIONS else size
            pieces = (it for it in read_pieces(self._file, size, self._suffix) if it)
            self._pieces = ahead(pieces) if self._beside else pieces
        return next(self._pieces, b"")

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        if self._pieces:
            self._pieces.close()


class _Buffered(io.BufferedReader):
    """A companion would fill whole chunks from the base class, and lose the one with an error."""


class _Unpacked(io.RawIOBase):
    """Seeks by reading on, from the start if it has to go back."""

    def __init__(self, file: IO[bytes], suffix: str) -> None:
        self._file = file
        self._suffix = suffix
        self._start()

    def _start(self) -> None:
        pieces = read_pieces(self._file, _PIECE, self._suffix)
        self._pieces = (it for it in pieces if it)
        self._piece = memoryview(b"")
        self._position = 0
        self._problem = ""

    def _take(self, size: int) -> memoryview:
        if not self._piece:
            try:
                self._piece = memoryview(next(self._pieces, b""))
            except Exception as error:  # each codec has classes of its own
                self._problem = str(error) or type(error).__name__
            if self._problem:  # at every later read too, or it would pass for the end
                raise OSError(self._problem)
        taken, self._piece = self._piece[:size], self._piece[size:]
        self._position += len(taken)
        return taken

    def readinto(self, buffer: Any) -> int:
        taken = self._take(len(buffer))
        buffer[: len(taken)] = taken
        return len(taken)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            while self._take(_PIECE):
                pass
        if whence != os.SEEK_SET:
            offset += self._position
        if offset < self._position:
            self._file.seek(0)
            self._start()
        while offset > self._position and self._take(offset - self._position):
            pass
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        self._pieces.close()
        self._file.close()
        super().close()
