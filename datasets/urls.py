"""Files in the stores that fsspec knows."""

from __future__ import annotations

import errno
import glob
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import field, replace
from datetime import datetime
from typing import IO, Any

from ..generator.frozen import frozen
from .inputs import suffix_of

# What stores call the facts that change when a file does.
_VERSIONS = ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "last_modified")
_SECRETS = (
    r"(https?://|://(?=[^/\s@]*:))[^/\s]+(?=@)"  # a user with a password, or a token
    r"|([?&][\w.-]*(?:sig|signature|token|secret|password|credential|key|keyid|auth)=)"
    r"[^&\s'\"]+"
)


def without_secrets(text: str) -> str:
    """For names and messages, which end up in outputs and logs."""
    return re.sub(_SECRETS, r"\1\2***", text, flags=re.IGNORECASE)


@frozen
class RemoteFile:
    name: str  # without secrets
    path: str = field(repr=False)
    store: Any = field(compare=False, repr=False)  # an fsspec file system
    size: int | None = None
    version: str = ""

    @property
    def suffix(self) -> str:
        return suffix_of(_bare(self.store, self.path))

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


def remote_files(url: str, options: Mapping[str, Any]) -> list[RemoteFile]:
    import fsspec

    with _naming(url):
        if url.startswith(("http://", "https://")):
            options = _with_patience(options)
        store, path = fsspec.core.url_to_fs(url, **options)
        store.invalidate_cache()
        if _is_glob(store, path):
            found = store.glob(path, detail=True)
        elif _is_web(store) and path.endswith("/"):  # nothing else tells it from a page
            found = {path: {"type": "directory"}}
        elif (info := store.info(path))["type"] == "directory":
            found = {path: info}
        else:
            return [RemoteFile(without_secrets(url), path, store).described(info)]
        for folder in [it for it, info in found.items() if info["type"] == "directory"]:
            found |= store.find(folder, detail=True)
        files = [
            RemoteFile(
                without_secrets(store.unstrip_protocol(it)), it, store
            ).described(info)
            for it, info in found.items()
            if info["type"] != "directory"
            and not _bare(store, it).endswith("/")
            and it.count("/.") <= path.count("/.")  # hidden, unless it is asked for
        ]
    return [it.current() if it.size is None else it for it in files]


def _with_patience(options: Mapping[str, Any]) -> dict[str, Any]:
    """aiohttp would end any download after five minutes. Only a silent server should."""
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(sock_connect=30, sock_read=300)
    return {
        **options,
        "client_kwargs": {"timeout": timeout, **options.get("client_kwargs", {})},
    }


def _is_glob(store: Any, path: str) -> bool:
    if _is_web(store):
        return "*" in _bare(store, path)
    return glob.has_magic(path) and not store.exists(path)


def _bare(store: Any, path: str) -> str:
    """Without query and fragment, which an index page's links to itself have."""
    return re.split("[?#]", path)[0] if _is_web(store) else path


def _is_web(store: Any) -> bool:
    return "http" in store.protocol


@contextmanager
def _naming(url: str) -> Iterator[None]:
    """Each store has errors of its own, and few say which file they mean."""
    try:
        yield
    except ModuleNotFoundError:
        raise
    except Exception as error:
        code, text = errno.EIO, str(error) or type(error).__name__
        if isinstance(error, FileNotFoundError):  # on the web, any failure
            code, text = errno.ENOENT, str(error.__cause__ or "no such file")
        raise OSError(code, without_secrets(text), without_secrets(url)) from None
