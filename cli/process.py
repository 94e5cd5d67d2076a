"""Set the process up for one command."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

# Numba and pyarrow import these where they are installed. That would double our start-up.
_UNUSED = ("scipy", "pandas")


class _Hider:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def abandon(file: IO[Any]) -> None:
    """After its reader has gone. Python would else fail to flush it at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), file.fileno())


@contextmanager
def dispensable(file: IO[Any]) -> Iterator[None]:
    """For writing to a file whose reader may leave: the work and its exit code stay."""
    try:
        yield
    except BrokenPipeError:
        abandon(file)


@contextmanager
def dedicated() -> Iterator[None]:
    """Does nothing within a program that has loaded NumPy for work of its own."""
    if "numpy" in sys.modules:
        yield
        return
    hider = _Hider()
    sys.meta_path.insert(0, hider)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's allocator would set a GiB aside at once, which counts against `ulimit -v`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "128MiB")
    # Little of our garbage is in cycles, so frequent collections would only cost time.
    gc.set_threshold(200_000)
    # Ending by an exception removes the unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        sys.meta_path.remove(hider)
        gc.freeze()  # spares the exit a walk over all that was loaded
