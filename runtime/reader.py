"""Run a parser over a path, a file or bytes."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from importlib import import_module
from itertools import chain
from typing import IO, Any, Generic

from .drops import DataError, DropLog
from .metrics import Metrics
from .parser import Chunk, Item, StreamParser

Source = str | os.PathLike[str] | IO[bytes] | Chunk
_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def open_input(path: str | os.PathLike[str]) -> IO[bytes]:
    """Open for reading, and decompress by suffix."""
    module = _DECOMPRESSORS.get(os.path.splitext(path)[1].lower(), "io")
    file: IO[bytes] = import_module(module).open(path, "rb")
    return file


def _read_errors() -> tuple[type[Exception], ...]:
    lzma = sys.modules.get("lzma")  # some builds of Python lack it
    return EOFError, OSError, zlib.error, lzma.LZMAError if lzma else OSError


class Reader(Generic[Item]):
    """An iterator of records. `metrics` can be read at any time."""

    def __init__(
        self, parser: type[StreamParser[Item]], source: Source, options: dict[str, Any]
    ) -> None:
        options = dict(options)
        inputs = {name: options.pop(name) for name in parser.INPUTS if name in options}
        self._log = DropLog()
        if options.get("on_drop") is None:
            options["on_drop"] = self._log
        self.parser = parser(**options)
        self._broken: Exception | None = None
        self.lists = self._read(
            source, inputs
        )  # the same records, a chunk's worth at a time
        next(self.lists)  # opens the file, so that a wrong path raises here
        self._records = chain.from_iterable(self.lists)

    def __iter__(self) -> Iterator[Item]:
        return self._records

    def __next__(self) -> Item:
        return next(self._records)

    def __enter__(self) -> Reader[Item]:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop early, and close the file if `read` opened it."""
        self.lists.close()

    @property
    def metrics(self) -> Metrics:
        return self.parser.metrics

    def _read(
        self, source: Source, inputs: dict[str, Any]
    ) -> Generator[list[Item], None, None]:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(open_input(source))
            elif hasattr(source, "encoding"):
                raise TypeError("open the file in binary mode")
            yield []
            yield from self.parser.stream(self._chunks(source), **inputs)
        if self._broken is not None:
            offset = self.metrics.n_bytes_received_total
            message = (
                f"offset {offset}: the input cannot be read further: {self._broken}"
            )
            raise DataError(message, tuple(self._log.first)) from self._broken
        self._log.raise_any()

    def _chunks(self, source: IO[bytes] | Chunk) -> Iterator[Chunk]:
        size = self.parser.CHUNK_SIZE
        if isinstance(source, bytes | bytearray | memoryview):
            view = memoryview(source).cast("B")
            yield from (view[at : at + size] for at in range(0, len(view), size))
            return
        # read1 gives what a pipe has now, and all that a cut archive has before the cut.
        read = getattr(source, "read1", source.read)
        pieces: list[bytes] = []
        held = 0
        try:
            while piece := read(size - held):
                pieces.append(piece)
                held += len(piece)
                if held >= size or not self.parser.FULL_CHUNKS:
                    yield b"".join(pieces)
                    pieces, held = [], 0
        except _read_errors() as error:
            self._broken = error
        if pieces:
            yield b"".join(pieces)
