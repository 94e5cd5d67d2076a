"""Parts of a file, and reading one.

A part is a byte range with a checkpoint of the parser at its start. A checkpoint holds all the
state, an unfinished record too. So a part may start at any byte, and the parts in turn
are the sequential read.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from ..columnar.batches import full_chunks
from ..runtime.compression import COMPRESSIONS, import_codec, read_pieces
from ..runtime.drops import DataError, Drop, printable
from ..runtime.reader import Feeder
from .sources import File, LocalFile
from .threads import ahead


class FileDrop(Drop):
    """A drop that knows its file."""

    filename = ""

    def __str__(self) -> str:
        place = "" if self.line is None else f"offset {self.offset}, "
        return f"{printable(self.filename)}: {place}{super().__str__()}"


@dataclass(frozen=True)
class Part:
    file: File
    start: int = 0
    stop: int | None = None  # None for a whole file, however long it is by now
    state: bytes | None = field(default=None, repr=False)

    @property
    def is_last(self) -> bool:
        return self.stop in (None, self.file.size)


class Step(NamedTuple):
    """What a chunk gave."""

    drops: list[FileDrop]
    items: list[Any]


def read_part(
    part: Part,
    parser_class: Any,
    options: dict[str, Any],
    inputs: dict[str, Any],
    *,
    beside: bool = False,  # decompress and download in another thread
    largest_chunk: int = 1 << 30,
    watch: Callable[[Any], object]
    | None = None,  # sees it between chunks, outside damage
) -> Generator[Step, None, None]:
    """Items come one chunk late, and wait for the drop of damage that has begun.

    So a reader that stops early still hears of damage which casts doubt on what it has.
    """
    drops: list[Drop] = []
    feeder = (_Resuming if part.start else Feeder)(drops.append)
    options = {**options, "on_drop": feeder.report}
    if hasattr(parser_class, "take_file_time"):  # for dates without a year
        options["file_time"] = part.file.modified()
    if part.state:
        parser = parser_class.restore(part.state, **options)
    else:
        parser = parser_class(**options)
    parser.CHUNK_SIZE = min(parser.CHUNK_SIZE, largest_chunk)
    held: list[Any] = []
    reported = parser.metrics.n_bytes_dropped_total
    with ExitStack() as stack:
        source = _opened(part, parser.CHUNK_SIZE, beside, stack)
        chunks = stack.enter_context(closing(feeder.feed(parser, source, inputs)))
        next(chunks)
        try:
            for items in chunks:
                reported += sum(drop.length for drop in drops)
                ready: list[Any] = []
                if parser.metrics.n_bytes_dropped_total <= reported:
                    ready, held = held, ready
                    if watch:
                        watch(parser)
                held += items
                yield Step([_in_file(it, part.file) for it in drops], ready)
                drops.clear()
                if not part.is_last and position_of(parser) == part.stop:
                    break  # before the parser hears of an end
        except DataError as error:
            raise DataError(f"{printable(part.file.name)}: {error}") from error
    yield Step([], held)


def position_of(parser: Any) -> int:
    """That of the next byte which the parser expects."""
    return int(parser.offset + parser.metrics.n_bytes_buffered)


class _Resuming(Feeder):
    _hint = ""  # only a file's first bytes say whether it is compressed


def _in_file(drop: Drop, file: File) -> FileDrop:
    named = FileDrop(*drop)
    named.filename = file.name
    return named


def _opened(part: Part, size: int, beside: bool, stack: ExitStack) -> Any:
    file = part.file
    if part.stop is not None:
        if file.has_changed():
            raise DataError(f"{printable(file.name)} has changed since it was split")
        if isinstance(file, LocalFile):
            raw = stack.enter_context(file.open())
            return io.BufferedReader(_Range(raw, part.start, part.stop))
        data = file.read(part.start, part.stop)
        if len(data) != part.stop - part.start:
            raise DataError(f"{printable(file.name)} has become shorter")
        return data
    raw = stack.enter_context(file.open())
    if file.suffix in COMPRESSIONS:
        import_codec(file.suffix)  # a missing one is no fault of the file
    elif isinstance(file, LocalFile):
        return raw
    chunks = full_chunks(read_pieces(raw, size, file.suffix), size)
    return _Chunks(stack.enter_context(closing(ahead(chunks))) if beside else chunks)


class _Chunks:
    def __init__(self, chunks: Iterator[Any]) -> None:
        self._chunks = chunks

    def read(self, size: int) -> Any:
        return next(self._chunks, b"")


class _Range(io.RawIOBase):
    """Under a BufferedReader, so that a companion reads it in place."""

    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        file.seek(start)
        self._file: Any = file
        self._left = stop - start

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(memoryview(buffer)[: self._left])
        if self._left and not count:
            raise OSError("the file has become shorter")
        self._left -= count
        return count

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
