"""Publish to an object store, once.

An upload is first made where no consumer sees it, and noted in a receipt. The step that
shows it uses it up, so it cannot happen twice, even if a consumer has taken the object.
"""

from __future__ import annotations

import json
import os
import posixpath
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from .. import disk
from ..errors import PipelineError

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_THREADS = 8
_PART, _MOST_PARTS = 16 << 20, 10_000
_EARLIEST_ABORT = 86400  # of an unfinished upload, by a bucket's lifecycle rule
_PASSWORD = re.compile("://[^/@]*:[^@]*@")
_NO_PASSWORD = "this URL does not work with a password: give that in `storage_options`"


class ObjectStore:
    """Names are below the store's URL. Whatever goes wrong there is an OSError."""

    def __init__(self, url: str, options: dict[str, Any]) -> None:
        try:
            from fsspec.core import url_to_fs

            self._fs, self._root = url_to_fs(url, use_listings_cache=False, **options)
        except ImportError as error:
            raise PipelineError(
                f"[output]: {error}; for S3, install recordsmith[s3]"
            ) from None
        except (ValueError, TypeError) as error:
            fault = _NO_PASSWORD if _PASSWORD.search(url) else error
            raise PipelineError(f"[output]: {fault}") from None
        self.url: str = self._fs.unstrip_protocol(self._root)
        if _PASSWORD.search(self.url):  # a store that uses it has taken it out
            raise PipelineError(f"[output]: {_NO_PASSWORD}")
        self._is_s3 = "s3" in self._fs.protocol

    def read(self, name: str) -> bytes | None:
        with self._failing():
            try:
                return bytes(self._fs.cat_file(self._path(name)))
            except FileNotFoundError:
                return None

    def write(self, name: str, data: bytes) -> None:
        with self._failing():
            self._make_parent(self._path(name))
            self._fs.pipe_file(self._path(name), data)

    def size(self, name: str) -> int | None:
        with self._failing():
            try:
                return int(self._fs.size(self._path(name)))
            except FileNotFoundError:
                return None

    def free_names(self, wanted: list[str], taken: set[str]) -> Iterator[str]:
        """Adds them to `taken`."""
        wanted = [os.fsencode(n).decode("utf-8", "replace") for n in wanted]
        for name, size in zip(wanted, self._each(self.size, wanted)):
            others = disk.other_names(PurePosixPath(name))
            while name in taken or size is not None:
                size = self.size(name := str(next(others)))
            taken.add(name)
            yield name

    def publish(self, uploads: list[tuple[Path, str]]) -> None:
        """Safe to repeat."""
        self._each(lambda upload: self._publish(*upload), uploads)

    def withdraw(self, name: str, target: Path) -> None:
        """Safe to repeat."""
        if self.size(name) is not None:
            disk.make_folder(target.parent)
            with self._failing():
                self._fs.get_file(self._path(name), str(target))
                disk.sync(target)
                disk.sync(target.parent)
                self._fs.rm_file(self._path(name))

    def _publish(self, source: Path, name: str) -> None:
        if not source.exists():
            return
        path, receipt = self._path(name), source.with_name(f".{source.name}.receipt")
        if receipt.exists():
            upload = json.loads(receipt.read_bytes())
            if not self._is_pending(path, upload):
                self._check_arrival(source, name, receipt, upload)
                return
        else:
            upload = {"time": time.time()} | self._upload(source, path)
            disk.write_whole(receipt, json.dumps(upload).encode())
        if self._is_s3:
            parts = {"UploadId": upload["id"], "MultipartUpload": upload["parts"]}
            self._s3("complete_multipart_upload", path, **parts)
        else:
            self._fs.mv(upload["hidden"], path)

    def _upload(self, source: Path, path: str) -> dict[str, Any]:
        if not self._is_s3:
            self._make_parent(path)
            hidden = self._path(f".{os.urandom(8).hex()}.partial")
            self._fs.put_file(str(source), hidden)
            return {"hidden": hidden}
        id, parts = self._s3("create_multipart_upload", path)["UploadId"], []
        size = max(_PART, source.stat().st_size // _MOST_PARTS + 1)
        with source.open("rb") as file:
            for number in count(1):
                if not (data := file.read(size)) and number > 1:
                    break
                part = self._s3(
                    "upload_part", path, UploadId=id, PartNumber=number, Body=data
                )
                parts.append({"PartNumber": number, "ETag": part["ETag"]})
        return {"id": id, "parts": {"Parts": parts}}

    def _is_pending(self, path: str, upload: dict[str, Any]) -> bool:
        if not self._is_s3:
            return bool(self._fs.exists(upload["hidden"]))
        try:
            self._s3("list_parts", path, UploadId=upload["id"], MaxParts=1)
        except FileNotFoundError:
            return False
        return True

    def _check_arrival(
        self, source: Path, name: str, receipt: Path, upload: dict[str, Any]
    ) -> None:
        if time.time() - upload["time"] > _EARLIEST_ABORT and self.size(name) is None:
            raise PipelineError(
                f"{self.url}/{name} was being published over a day ago, and is not there:"
                f" if a consumer took it, delete {source}; if not, delete {receipt}"
            )

    def _s3(self, method: str, path: str, **arguments: object) -> Any:
        bucket, _, key = path.partition("/")
        return self._fs.call_s3(method, Bucket=bucket, Key=key, **arguments)

    def _path(self, name: str) -> str:
        return posixpath.join(self._root, name)

    def _make_parent(self, path: str) -> None:
        if not self._is_s3:  # where it would make a bucket of a mistyped name
            self._fs.makedirs(posixpath.dirname(path), exist_ok=True)

    def _each(
        self, function: Callable[[Item], Answer], items: Iterable[Item]
    ) -> list[Answer]:
        with self._failing(), ThreadPoolExecutor(_THREADS) as threads:
            return list(threads.map(function, items))

    @contextmanager
    def _failing(self) -> Iterator[None]:
        """Each store's library has exceptions of its own."""
        try:
            yield
        except PipelineError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.filename:
                raise
            raise OSError(None, str(error) or repr(error), self.url) from None
