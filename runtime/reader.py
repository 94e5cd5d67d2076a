"""Run a parser over a path, a file or bytes."""

from __future__ import annotations

import os
import warnings
import weakref
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import IO, Any, Generic

from .compression import compression_hint, read_pieces
from .drops import DataError, Drop, DropLog
from .metrics import Metrics
from .parser import Chunk, Item, StreamParser

Source = str | os.PathLike[str] | IO[bytes] | Chunk


class Reader(Generic[Item]):
    """An iterator of records. `metrics` can be read at any time."""

    def __init__(
        self, parser: type[StreamParser[Item]], source: Source, options: dict[str, Any]
    ) -> None:
        inputs = {name: options.pop(name) for name in parser.INPUTS if name in options}
        self.feeder = Feeder(source, options.pop("on_drop", None))
        self.parser = parser(on_drop=self.feeder.report, **options)
        self.lists = self.feeder.feed(self.parser, inputs)  # the records of each chunk
        next(self.lists)  # opens the file, so that a wrong path raises here
        self._records = chain.from_iterable(self.lists)

    def __iter__(self) -> Iterator[Item]:
        return self._records

    def __next__(self) -> Item:
        return next(self._records)

    def __enter__(self) -> Reader[Item]:
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if kind is not None:  # an error of ours must not take its place
            self.feeder.warn()
        self.close()

    def close(self) -> None:
        """Stop early, and close the file if `read` opened it. Raises for drops so far."""
        self.lists.close()
        if self.feeder.warn.detach():
            self.feeder.log.raise_any()

    @property
    def metrics(self) -> Metrics:
        return self.parser.metrics


class Feeder:
    """Feeds one input to a parser, and sees to it that no drop goes unheard."""

    def __init__(self, source: Source, on_drop: Any) -> None:
        self.log = DropLog()
        # Runs once: at the latest when nobody can read on, or when Python exits.
        self.warn = weakref.finalize(self, _warn_of_drops, self.log)
        self._source = source
        self._on_drop = self.log if on_drop is None else on_drop
        self._hint: str | None = None
        self._broken: Exception | None = None

    def report(self, drop: Drop) -> None:
        if self._hint:
            drop = drop._replace(message=f"{drop.message} ({self._hint})")
        self._on_drop(drop)

    def feed(
        self, parser: StreamParser[Item], inputs: dict[str, Any]
    ) -> Generator[list[Item], None, None]:
        source, suffix, size = self._source, "", parser.CHUNK_SIZE
        if hasattr(parser, "take_file_time"):  # for dates without a year
            parser.take_file_time(source)
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                suffix = os.path.splitext(source)[1].lower()
                source = stack.enter_context(open(source, "rb"))
            if isinstance(source, bytes | bytearray | memoryview):
                view = memoryview(source).cast("B")
                self._hint = compression_hint(bytes(view[:8]))
                chunks: Any = (view[at : at + size] for at in range(0, len(view), size))
            elif hasattr(source, "encoding"):
                raise TypeError("open the file in binary mode")
            else:
                chunks = self._chunks(read_pieces(source, size, suffix), parser)
            yield []
            yield from parser.stream(chunks, **inputs)
        self.warn.detach()
        if self._broken is not None:
            place = f"offset {parser.metrics.n_bytes_received_total}"
            message = f"{place}: the input cannot be read further: {self._broken}"
            raise DataError(message, tuple(self.log.first)) from self._broken
        self.log.raise_any()

    def _chunks(self, pieces: Iterator[bytes], parser: Any) -> Iterator[bytes]:
        held, size = [], 0
        try:
            for piece in pieces:
                if self._hint is None:
                    self._hint = compression_hint(piece)
                held.append(piece)
                size += len(piece)
                if size >= (parser.CHUNK_SIZE if parser.FULL_CHUNKS else 1):
                    yield b"".join(held)
                    held, size = [], 0
        except Exception as error:  # noqa: BLE001 - each codec has classes of its own
            self._broken = error
        if size:
            yield b"".join(held)


def _warn_of_drops(log: DropLog) -> None:
    if log.count:
        text = f"the reading has passed dropped input, first at {log.first[0]}"
        warnings.warn_explicit(text, RuntimeWarning, __name__, 0)  # also if it repeats
