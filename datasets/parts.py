"""Parts of a file, and reading one.

A part is a byte range with a checkpoint of the parser at its start. A checkpoint holds all the
state, an unfinished record too. So a part may start at any byte, and the parts in turn
are the sequential read, if the parser has put nothing off where they meet.
"""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from ..runtime.drops import DataError, Drop, printable
from ..runtime.reader import Source
from .engines import Engine
from .scanning import Scan
from .sources import File, LocalFile, open_whole
from .urls import without_secrets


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
    unfinished: int = 0  # its last bytes, which the next part's checkpoint holds

    @property
    def is_last(self) -> bool:
        return self.stop in (None, self.file.size)


class Step(NamedTuple):
    """What a chunk gave."""

    drops: list[FileDrop]
    items: list[Any]  # runs or batches


def read_part(
    part: Part,
    engine: Engine,
    *,
    beside: bool = False,  # decompress and download in another thread
    watch: Callable[[Any], object] | None = None,
    **options: Any,  # for `Scan`
) -> Generator[Step, None, None]:
    """Runs come one chunk late, and wait for the drop of damage that has begun.

    So a reader that stops early still hears of damage which casts doubt on what it has.
    `watch` sees the parser between chunks, outside damage.
    """
    drops: list[Drop] = []
    held: list[Any] = []
    options |= {"state": part.state, "is_start": not part.start, "is_end": part.is_last}
    options |= {"file_time": part.file.modified, "numbered": False}
    with _opened(part, beside) as source:
        scan = Scan(engine, source, drops.append, **options)
        parser = scan.parser
        reported = parser.metrics.n_bytes_dropped_total
        try:
            with closing(iter(scan)) as chunks:
                for runs in chunks:
                    reported += sum(drop.length for drop in drops)
                    ready: list[Any] = []
                    if parser.metrics.n_bytes_dropped_total <= reported:
                        ready, held = held, ready
                        if watch:
                            watch(parser)
                    held += runs
                    yield Step([_in_file(it, part.file) for it in drops], ready)
                    drops.clear()
        except DataError as error:
            problem = without_secrets(str(error))
            raise DataError(f"{printable(part.file.name)}: {problem}") from None
    if not part.is_last and parser.metrics.n_bytes_buffered != part.unfinished:
        place = f"{printable(part.file.name)}: offset {part.stop}"
        raise DataError(f"{place}: the next part does not start where this one ends")
    yield Step([], held)


def _in_file(drop: Drop, file: File) -> FileDrop:
    named = FileDrop(*drop)
    named.filename = file.name
    return named


@contextmanager
def _opened(part: Part, beside: bool) -> Iterator[Source]:
    file = part.file
    if part.stop is None:
        with open_whole(file, beside) as content:
            size = _size_of(content)
            yield content
            if _size_of(content) < size:
                raise DataError(f"{printable(file.name)} has become shorter")
        return
    _check_unchanged(file)
    if isinstance(file, LocalFile):
        with file.open() as raw:
            yield io.BufferedReader(_Range(raw, part.start, part.stop))
        _check_unchanged(file)
    elif len(data := file.read(part.start, part.stop)) == part.stop - part.start:
        yield data
    else:
        raise DataError(f"{printable(file.name)} has become shorter")


def _size_of(content: IO[bytes]) -> int:
    """Of a plain local file. Any other tells by itself that it was cut."""
    is_plain = isinstance(content, io.BufferedReader) and content.seekable()
    return os.fstat(content.fileno()).st_size if is_plain else 0


def _check_unchanged(file: File) -> None:
    if file.has_changed():
        raise DataError(f"{printable(file.name)} has changed since it was split")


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
