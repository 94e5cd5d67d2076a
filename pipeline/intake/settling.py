"""Tell whether a file is still being written."""

from __future__ import annotations

import fcntl
import os
import signal
import time
from functools import cache
from pathlib import Path

Stamp = tuple[int, int, int, int]


def stamp(stat: os.stat_result) -> Stamp:
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def is_unchanged(path: Path, before: os.stat_result) -> bool:
    try:
        return stamp(path.stat()) == stamp(before)
    except FileNotFoundError:
        return False


class Settling:
    """A file has settled when it has not changed for a while, by its own times or by our watch."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._watched: dict[Path, tuple[Stamp, float]] = {}

    def remaining(self, path: Path, stat: os.stat_result) -> float:
        age = time.time() - max(stat.st_mtime, stat.st_ctime)
        if age < self._seconds:
            now = time.monotonic()
            seen, since = self._watched.get(path, (None, now))
            if seen != stamp(stat):
                self._watched[path] = stamp(stat), (since := now)
            age = max(age, now - since)
        if len(self._watched) > 100_000:
            self._watched.clear()
        return max(self._seconds - age, 0.0)


def is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Where it cannot tell, the answer is no."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return False
    try:
        with path.open("rb", buffering=0) as file:
            if _is_remote(os.fstat(file.fileno()).st_dev):
                return False
            # A writer that comes just now would otherwise end this process with SIGIO.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@cache
def _is_remote(device: int) -> bool:
    """Network file systems refuse leases for other reasons too."""
    number = f"{os.major(device)}:{os.minor(device)}".encode()
    return any(
        line.split()[2] == number
        and line.partition(b" - ")[2].startswith((b"nfs", b"cifs", b"smb"))
        for line in Path("/proc/self/mountinfo").read_bytes().splitlines()
    )
