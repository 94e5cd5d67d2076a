"""Pickle tasks and their answers. Most of their paths recur, and a path is slow to build."""

from __future__ import annotations

import io
import pickle
from functools import lru_cache
from pathlib import Path, PosixPath
from typing import Any


def packed(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (_path, (str(value),)) if type(value) is PosixPath else NotImplemented


@lru_cache(maxsize=1024)
def _path(text: str) -> Path:
    return Path(text)
