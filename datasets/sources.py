"""From paths, globs, folders and URLs to files. Only URLs need fsspec."""

from __future__ import annotations

import errno
import glob
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import IO, Any, NoReturn, cast

from ..runtime.compression import COMPRESSIONS
from .inputs import Pieces, suffix_of

Sources = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
# What stores call the facts that change when a file does.
_VERSIONS = ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "last_modified")
_TAIL = 4096


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class RemoteFile:
    name: str
    path: str
    store: Any = field(compare=False, repr=False)  # an fsspec file system
    size: int | None = None
    version: str = ""

    @property
    def suffix(self) -> str:
        return suffix_of(self.path.split("?")[0] if _is_web(self.store) else self.path)

    def described(self, info: Mapping[str, Any]) -> RemoteFile:
        version = next((str(info[key]) for key in _VERSIONS if info.get(key)), "")
        return replace(self, size=info.get("size"), version=version)

    def current(self) -> RemoteFile:
        self.store.invalidate_cache()
        with _naming(self.name):
            return self.described(self.store.info(self.path))

    def has_changed(self) -> bool:
        return self.current() != self

    def modified(self) -> datetime | None:
        with _naming(self.name), suppress(NotImplementedError, KeyError):
            if _is_web(self.store):
                from email.utils import parsedate_to_datetime  # slow to import

                stamp: str = self.store.info(self.path)["Last-Modified"]
                return parsedate_to_datetime(stamp)
            time: datetime = self.store.modified(self.path)
            return time
        return None

    def open(self) -> IO[bytes]:
        # One request for all, which any web server answers. A zip is read from its end.
        streams = _is_web(self.store) and self.suffix != ".zip"
        options = {"block_size": 0} if streams else {}
        self.store.invalidate_cache()
        with _naming(self.name):
            file: IO[bytes] = self.store.open(self.path, "rb", **options)
        return file

    def read(self, start: int, stop: int) -> bytes:
        with _naming(self.name):
            return self._range(start, stop)

    def has_ranges(self) -> bool:
        with _naming(self.name), suppress(ValueError):  # as from a simple web server
            return self.size is not None and len(self._range(1, 2)) == 1
        return False

    def _range(self, start: int, stop: int) -> bytes:
        with self.store.open(self.path, "rb", cache_type="none") as file:
            file.seek(start)
            return bytes(file.read(stop - start))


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
        found = _remote(source, storage_options or {}) if is_url else _local(source)
        if not (matches := sorted(found, key=lambda it: it.name)):
            raise FileNotFoundError(errno.ENOENT, "no file matches", source)
        files += matches
    return files


def _local(source: str) -> Iterable[File]:
    source = os.path.expanduser(source)
    matches = [source] if os.path.exists(source) else glob.glob(source, recursive=True)
    names = {name for match in matches for name in _files_in(match)}
    return [LocalFile(it, os.path.join(os.getcwd(), it), _size_of(it)) for it in names]


def _size_of(path: str) -> int | None:
    status = os.stat(path)
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _files_in(path: str) -> Iterator[str]:
    def fail(error: OSError) -> NoReturn:
        raise error

    if not os.path.isdir(path):
        yield path
        return
    for folder, folders, names in os.walk(path, onerror=fail, followlinks=True):
        folders[:] = [it for it in folders if not it.startswith(".")]
        yield from (os.path.join(folder, it) for it in names if not it.startswith("."))


def _remote(url: str, options: Mapping[str, Any]) -> Iterable[File]:
    import fsspec

    with _naming(url):
        store, path = fsspec.core.url_to_fs(url, **options)
        store.invalidate_cache()
        # On the web `?` starts a query, and only a slash tells a folder from a page.
        if "*" in path.split("?")[0] if _is_web(store) else glob.has_magic(path):
            found = store.glob(path, detail=True)
        elif _is_web(store) and path.endswith("/"):
            found = {path: {"type": "directory"}}
        elif (info := store.info(path))["type"] == "directory":
            found = {path: info}
        else:
            return [RemoteFile(url, path, store).described(info)]
        for folder in [it for it, info in found.items() if info["type"] == "directory"]:
            inside = store.find(folder, detail=True).items()
            start = len(folder.rstrip("/"))
            found |= {it: info for it, info in inside if "/." not in it[start:]}
        files = [
            RemoteFile(store.unstrip_protocol(it), it, store).described(info)
            for it, info in found.items()
            if info["type"] != "directory" and not it.endswith("/")
        ]
    return [it.current() if it.size is None else it for it in files]


def _is_web(store: Any) -> bool:
    return "http" in store.protocol


@contextmanager
def _naming(url: str) -> Iterator[None]:
    """Each store has errors of its own, and few say which file they mean."""
    try:
        yield
    except ModuleNotFoundError:
        raise
    except FileNotFoundError as error:
        cause = error.__cause__ or "no such file"  # on the web, any failure
        raise FileNotFoundError(errno.ENOENT, str(cause), url) from error
    except Exception as error:
        raise OSError(errno.EIO, str(error) or type(error).__name__, url) from error
