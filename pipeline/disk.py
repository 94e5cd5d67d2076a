"""File operations that survive a crash, and locks."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePath
from typing import TypeVar

from .errors import PipelineError

Named = TypeVar("Named", bound=PurePath)
_LONGEST_NAME = 240  # bytes; this leaves room for a number below the usual limit of 255


def sync(path: Path) -> None:
    """Make a file's content, or a directory's names, durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    if hasattr(fcntl, "F_FULLFSYNC"):  # fsync on macOS stops at the drive's cache
        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def write_whole(path: Path, data: bytes) -> None:
    """Durably."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(data)
    sync(partial)
    os.rename(partial, path)
    sync(path.parent)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        if path.is_file():
            raise OSError(
                errno.ENOTDIR, "rename this file: a folder needs its name", path
            )
        path.mkdir(exist_ok=True)
        sync(path.parent)


def fresh_folder(parent: Path) -> Path:
    folder = parent / os.urandom(6).hex()
    folder.mkdir()
    return folder


def remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)


def fitting_name(stem: str, suffix: str) -> str:
    while len(os.fsencode(stem + suffix)) > _LONGEST_NAME and stem:
        stem = stem[:-1]
    return stem + suffix


def other_names(path: Named) -> Iterator[Named]:
    """For `a.bin`: `a.1.bin`, `a.2.bin` and so on."""
    stem, suffix = (
        (path.stem, path.suffix) if len(path.suffix) < 20 else (path.name, "")
    )
    return (path.with_name(fitting_name(stem, f".{n}{suffix}")) for n in count(1))


def free_name(path: Path, taken: Container[Path] = ()) -> Path:
    def is_free(name: Path) -> bool:
        return name not in taken and not os.path.lexists(name)

    return path if is_free(path) else next(filter(is_free, other_names(path)))


def move(source: Path, target: Path) -> None:
    """Rename without overwriting. The caller syncs the directories.

    After a crash, call it again if `source` is still there, and else `finish_move`.
    """
    make_folder(target.parent)
    is_relative_link = source.is_symlink() and not source.readlink().is_absolute()
    if not is_relative_link:
        try:
            os.rename(source, free_name(target))
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
    # The copy shows only when the source is gone: a consumer may take it at once, and
    # then nothing else would tell that it was there.
    partial = _hidden(target, "partial")
    partial.unlink(missing_ok=True)
    if is_relative_link:
        linked = source.parent / source.readlink()
        linked = linked.parent.resolve() / linked.name
        partial.symlink_to(os.path.relpath(linked, target.parent.resolve()))
    else:
        shutil.copy2(source, partial)
        sync(partial)
    os.rename(partial, _hidden(target, "whole"))
    sync(target.parent)
    source.unlink(missing_ok=True)
    sync(source.parent)
    finish_move(target)


def finish_move(target: Path) -> None:
    if os.path.lexists(copy := _hidden(target, "whole")):
        os.rename(copy, free_name(target))


def _hidden(target: Path, stage: str) -> Path:
    name = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
    return target.with_name(f".{name}.{stage}")


def append_once(path: Path, offset: int, text: bytes) -> None:
    """Append to a file that had `offset` bytes, or finish an append that was cut short."""
    make_folder(path.parent)
    with path.open("ab") as file:
        file.write(text[max(file.tell() - offset, 0) :])
        file.flush()
        _flush(file.fileno())
    if not offset:
        sync(path.parent)


class Locked(PipelineError):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, patience: float = 0.3) -> Iterator[None]:
    """The system frees the lock when its holder dies. `patience` outlasts a mere probe."""
    deadline = time.monotonic() + patience
    with path.open("ab") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Locked(
                        f"another pipeline is running on {path.parent}"
                    ) from None
                time.sleep(0.02)
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False
