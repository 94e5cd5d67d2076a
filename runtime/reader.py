"""Run a parser over a path, a file or bytes."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import IO, Any, Generic
from warnings import warn_explicit
from weakref import finalize

from .compression import compression_hint, read_pieces
from .drops import DataError, Drop, DropLog
from .metrics import Metrics
from .parser import Chunk, Item, StreamParser

Source = str | os.PathLike[str] | IO[bytes] | Chunk


class Reader(Generic[Item]):
    """An iterator of records. `metrics` can be read at any time."""

    def __init__(self, parser: type[StreamParser[Item]], source: Source, options: Any):
        inputs = {name: options.pop(name) for name in parser.INPUTS if name in options}
        self.feeder = Feeder(options.pop("on_drop", None))
        self.parser = parser(on_drop=self.feeder.report, **options)
        self.lists = self.feeder.feed(self.parser, source, inputs)  # one for each chunk
        next(self.lists)  # opens the file, so that a wrong path raises here
        self._records: Iterator[Item] = chain.from_iterable(self.lists)

    def __iter__(self) -> Iterator[Item]:
        return self._records

    def __next__(self) -> Item:
        return next(self._records)

    def __enter__(self) -> Reader[Item]:
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if kind and self.feeder.warn:  # an error of ours must not take its place
            self.feeder.warn()
        self.close()

    def close(self) -> None:
        """Stop early, and close the file if `read` opened it. Raises for drops so far."""
        self.lists.close()
        if self.feeder.warn and self.feeder.warn.detach():
            self.feeder.log.raise_any()

    @property
    def metrics(self) -> Metrics:
        return self.parser.metrics


class Feeder:
    """Feeds one input to a parser, and sees to it that no drop goes unheard."""

    # From the first drop on. It runs once: at the latest when nobody can read on.
    warn: finalize[Any, Any] | None = None
    _hint: str | None = None
    _broken: Exception | None = None

    def __init__(self, on_drop: Any) -> None:
        self.log, self._on_drop = DropLog(), on_drop

    def report(self, drop: Drop) -> None:
        if self._hint:
            drop = drop._replace(message=f"{drop.message} ({self._hint})")
        if self._on_drop is None:
            text = f"the reading has passed dropped input, first at {drop}"
            self.warn = finalize(self, warn_explicit, text, RuntimeWarning, __name__, 0)
            self._on_drop = self.log
        self._on_drop(drop)

    def feed(
        self, parser: StreamParser[Item], source: Any, inputs: dict[str, Any]
    ) -> Generator[list[Item], None, None]:
        if hasattr(parser, "take_file_time"):  # for dates without a year
            parser.take_file_time(source)
        if hasattr(source, "encoding"):
            raise TypeError("open the file in binary mode")
        is_path = isinstance(source, str) or hasattr(source, "__fspath__")
        suffix = os.path.splitext(source)[1].lower() if is_path else ""
        with open(source, "rb") if is_path else nullcontext(source) as file:
            raw = getattr(parser, "split", read_pieces)(file, parser.CHUNK_SIZE, suffix)
            yield []
            yield from parser.stream(self._until_broken(raw), **inputs)
        if self.warn:
            self.warn.detach()
        if self._broken is not None:
            place = f"offset {parser.metrics.n_bytes_received_total}"
            message = f"{place}: the input cannot be read further: {self._broken}"
            raise DataError(message, tuple(self.log.first)) from self._broken
        self.log.raise_any()

    def _until_broken(self, pieces: Iterator[Any]) -> Iterator[Chunk]:
        try:
            for piece in filter(None, pieces):
                if self._hint is None:
                    self._hint = compression_hint(bytes(piece[:8]))
                yield piece
        except Exception as error:  # noqa: BLE001 - each codec has classes of its own
            self._broken = error
