"""From paths, globs, folders and URLs to files. Only URLs need fsspec."""

from __future__ import annotations

import errno
import glob
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import field, replace
from datetime import datetime, timezone
from typing import IO, Any, cast

from ..generator.frozen import frozen
from ..runtime.compression import COMPRESSIONS
from .inputs import Pieces, suffix_of
from .urls import RemoteFile, remote_files, without_secrets

Sources = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_TAIL = 4096


@frozen
class LocalFile:
    name: str  # as the user would write it
    path: str
    size: int | None = None  # as stored. A pipe has none
    version: int = 0
    tail: bytes = field(default=b"", repr=False)

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    def current(self) -> LocalFile:
        status = os.stat(self.path)
        size, tail = status.st_size, self._before(status.st_size)
        return replace(self, size=size, version=status.st_mtime_ns, tail=tail)

    def has_changed(self) -> bool:
        """Since `current`, other than by growing as a log does."""
        now, size = self.current(), self.size or 0
        has_grown = (now.size or 0) > size and self._before(size) == self.tail
        return now != self and not has_grown

    def _before(self, offset: int) -> bytes:
        return self.read(max(offset - _TAIL, 0), offset)

    def modified(self) -> datetime | None:
        return datetime.fromtimestamp(os.path.getmtime(self.path), timezone.utc)

    def open(self) -> IO[bytes]:
        return open(self.path, "rb")

    def read(self, start: int, stop: int) -> bytes:
        with self.open() as file:
            file.seek(start)
            return file.read(stop - start)

    def has_ranges(self) -> bool:
        return self.size is not None


File = LocalFile | RemoteFile


@contextmanager
def open_whole(file: File, beside: bool = False) -> Iterator[IO[bytes]]:
    """For a parser. `beside` decompresses and downloads in another thread."""
    with file.open() as stored:
        if isinstance(file, LocalFile) and file.suffix not in COMPRESSIONS:
            yield stored
            return
        beside &= file.size is not None  # a pipe's records must not wait
        with closing(Pieces(stored, file.suffix, beside)) as pieces:
            yield cast(IO[bytes], pieces)


def find_files(
    sources: Sources, storage_options: Mapping[str, Any] | None = None
) -> list[File]:
    """In the order given, and by name within a glob or folder. Each must match something."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    files: list[File] = []
    for given in sources:
        if not isinstance(given, str | os.PathLike):
            raise TypeError("a source is a path, a glob, a folder or a URL")
        source = os.fspath(given)
        is_url = "://" in source and not os.path.exists(source)
        found = (
            remote_files(source, storage_options or {}) if is_url else _local(source)
        )
        if not (matches := sorted(found, key=lambda it: it.name)):
            raise FileNotFoundError(
                errno.ENOENT, "no file matches", without_secrets(source)
            )
        files += matches
    return files


def _local(source: str) -> Iterable[File]:
    """A file that links lead to as well, as `latest` does, comes once and by its own name."""
    source = os.path.expanduser(source)
    matches = [source] if os.path.exists(source) else glob.glob(source, recursive=True)
    found = {name: os.stat(name) for match in matches for name in _files_in(match)}
    names_of_inode = Counter(it.st_ino for it in found.values())
    files: dict[str, File] = {}
    for name, status in sorted(found.items()):
        path = os.path.join(os.getcwd(), name)
        real = os.path.realpath(path) if names_of_inode[status.st_ino] > 1 else path
        if real not in files or real == os.path.normpath(path):
            size = status.st_size if stat.S_ISREG(status.st_mode) else None
            files[real] = LocalFile(name, path, size)
    return files.values()


def _files_in(path: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in above:  # else a link leads back up
        for name in os.listdir(path):
            if not name.startswith("."):
                yield from _files_in(os.path.join(path, name), (*above, real))
