"""The user's functions: how they are named and found."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import PipelineError, describe

_IMPORTING = threading.RLock()


@dataclass(frozen=True)
class Hook:
    """A function as the configuration names it. Each process imports it for itself."""

    module: str
    name: str
    source: Path | None  # where the module lies beside the configuration
    stamp: int = 0  # of the source, so that a long-lived worker imports a newer one
    per_record: bool = False

    @classmethod
    def parse(cls, text: str, base: Path, per_record: bool = False) -> Hook:
        module, _, name = text.rpartition(":")
        if not module or not name.isidentifier():
            raise ValueError(f'expected "module:function", not {text!r}')
        source = base / (module if module.endswith(".py") else f"{module}.py")
        if source.is_file():
            return cls(module, name, source, source.stat().st_mtime_ns, per_record)
        if module.endswith(".py"):
            raise ValueError(f"there is no file {source}")
        return cls(module, name, None, 0, per_record)

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> Callable[..., Any]:
        try:
            with _IMPORTING:
                if self.source is None:
                    module = import_module(self.module)
                else:
                    module = _import_file(self.source, self.stamp)
        except Exception as error:
            raise PipelineError(f"cannot import {self}: {describe(error)}") from None
        function: Callable[..., Any] | None = getattr(module, self.name, None)
        if not callable(function):
            raise PipelineError(f"`{self.module}` has no function `{self.name}`")
        return function


@lru_cache(maxsize=64)
def _import_file(source: Path, stamp: int) -> ModuleType:
    if str(source.parent) not in sys.path:
        sys.path.append(str(source.parent))  # for the modules beside it
    name = f"{source.stem}_{hashlib.sha256(os.fsencode(source)).hexdigest()[:8]}"
    spec = spec_from_file_location(name, source)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
