"""File operations that survive a crash, and locks."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from .errors import PipelineError

_LONGEST_NAME = 240  # bytes; this leaves room for a number below the usual limit of 255


def sync(path: Path) -> None:
    """Make a file's content, or a directory's names, durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        sync(path.parent)


def fresh_folder(parent: Path) -> Path:
    """A folder for one attempt at a task. An earlier attempt may still be writing to its own."""
    folder = parent / os.urandom(6).hex()
    folder.mkdir()
    return folder


def remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)


def fitting_name(stem: str, suffix: str) -> str:
    while len(os.fsencode(stem + suffix)) > _LONGEST_NAME and stem:
        stem = stem[:-1]
    return stem + suffix


def free_name(path: Path, taken: Container[Path] = ()) -> Path:
    """`a.bin`, or else `a.1.bin`, `a.2.bin` and so on."""
    stem, suffix = (
        (path.stem, path.suffix) if len(path.suffix) < 20 else (path.name, "")
    )
    candidate, numbers = path, count(1)
    while candidate in taken or os.path.lexists(candidate):
        candidate = path.with_name(fitting_name(stem, f".{next(numbers)}{suffix}"))
    return candidate


def move(source: Path, target: Path) -> None:
    """Rename without overwriting. The caller syncs the directories."""
    make_folder(target.parent)
    target = free_name(target)
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        partial = target.with_name(".recordsmith.partial")
        shutil.copy2(source, partial)
        sync(partial)
        os.rename(partial, target)
        sync(target.parent)
        source.unlink()


def append_once(path: Path, offset: int, text: bytes) -> None:
    """Append to a file that had `offset` bytes, or finish an append that was cut short."""
    make_folder(path.parent)
    with path.open("ab") as file:
        file.write(text[max(file.tell() - offset, 0) :])
        file.flush()
        os.fsync(file.fileno())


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
