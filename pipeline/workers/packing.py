"""Pickle tasks and their answers. The configuration and most paths recur, and are slow to build."""

from __future__ import annotations

import io
import pickle
from functools import lru_cache
from pathlib import Path, PosixPath
from typing import Any

from ..config.settings import Config


def packed(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is PosixPath:
            return _path, (str(value),)
        if type(value) is Config:
            return _config, (_pickled(value),)
        return NotImplemented


@lru_cache(maxsize=1)
def _pickled(config: Config) -> bytes:
    return pickle.dumps(config)


@lru_cache(maxsize=1)
def _config(data: bytes) -> Any:
    return pickle.loads(data)


@lru_cache(maxsize=1024)
def _path(text: str) -> Path:
    return Path(text)
