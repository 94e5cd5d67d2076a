"""Compiled kernels on disk, each in a file that is used only if it is whole and up to date.

Numba's own files follow one source file only, and a damaged one ends the process.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

_RELATIVE_IMPORT = re.compile(r"from (\.+)([\w.]*) import (\([^)]*|.*)")
# A loader may name a folder for the kernels above a line, which all its companions have alike.
_COMMON: tuple[Path, int] | None = globals().get("COMMON_KERNELS")


@cache
def _source_digest(path: Path) -> bytes:
    """Of a file, and of all that its relative imports lead to."""
    digest, files = hashlib.sha256(numba.__version__.encode()), [path]
    for file in files:
        source = file.read_bytes()
        digest.update(source)
        for dots, module, names in _RELATIVE_IMPORT.findall(source.decode("latin-1")):
            base = file.parent.joinpath(*[".."] * (len(dots) - 1), *module.split("."))
            places = [base, *(base / name for name in re.findall(r"\w+", names))]
            found = (Path(os.path.normpath(f"{it}.py")) for it in places)
            for it in (*found, Path(os.path.normpath(base / "__init__.py"))):
                if it not in files and os.path.isfile(it):
                    files.append(it)
    return digest.digest()


class _KernelFiles:
    """Each starts with a hash of the source and of the rest of the file."""

    def __init__(self, stem: Path, source: bytes) -> None:
        self._stem = stem
        self._source = source

    def _path(self, key: Any) -> Path:
        variant = (key, sys.version, numba.config.BOUNDSCHECK)
        name = hashlib.sha256(repr(variant).encode()).hexdigest()[:16]
        return Path(f"{self._stem}-{name}.kernel")

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source + payload).digest()

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:32] == self._seal(stored[32:]):
                return pickle.loads(stored[32:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        payload = serialize.dumps(compiled)
        with suppress(OSError):  # the seal also gives away a file that is half written
            self._path(key).parent.mkdir(parents=True, exist_ok=True)
            self._path(key).write_bytes(self._seal(payload) + payload)


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, SciPy too, which takes 0.3 s."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def common_stem(function: Callable[..., Any]) -> Path | None:
    """Of its files, if other companions use them too. Then it forgets this one's name."""
    if not _COMMON:
        return None
    folder, line = _COMMON
    if function.__globals__ is globals() and function.__code__.co_firstlineno > line:
        return None
    function.__module__ = "builtins"  # which loading its code will import
    function.__qualname__ = f"{function.__name__}_{folder.name}"
    return folder / function.__name__


def cache_on_disk(dispatcher: Any, function: Callable[..., Any]) -> None:
    with suppress(RuntimeError, OSError):  # no folder can be written, or no source read
        store = _KernelCache(function)
        if stem := common_stem(function):
            source = numba.__version__.encode()
        else:  # a cached kernel imports its module by name, so each name needs its files
            stem = Path(store.cache_path, f"{function.__module__}.{function.__name__}")
            source = _source_digest(Path(function.__code__.co_filename))
        store._cache_file = _KernelFiles(stem, source)
        dispatcher._cache = store
