"""The user's functions: how they are named and found."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import PipelineError, describe
from .code import Loader

_IMPORTING = threading.RLock()


@dataclass(frozen=True)
class Hook:
    """A function as the configuration names it. Each process imports it for itself."""

    module: str
    name: str
    source: Path | None  # where the module lies beside the configuration
    per_record: bool = False

    @classmethod
    def parse(cls, text: str, base: Path, per_record: bool = False) -> Hook:
        module, _, name = text.rpartition(":")
        if not module or not name.isidentifier():
            raise ValueError(f'expected "module:function", not {text!r}')
        source = base / (module if module.endswith(".py") else f"{module}.py")
        if source.is_file():
            return cls(module, name, source, per_record)
        if module.endswith(".py"):
            raise ValueError(f"there is no file {source}")
        return cls(module, name, None, per_record)

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> Callable[..., Any]:
        try:
            with _IMPORTING:
                if self.source is None:
                    module = import_module(self.module)
                else:
                    module = _import_file(self.source)
        except Exception as error:
            raise PipelineError(f"cannot import {self}: {describe(error)}") from None
        function: Callable[..., Any] | None = getattr(module, self.name, None)
        if not callable(function):
            raise PipelineError(f"`{self.module}` has no function `{self.name}`")
        return function


def _import_file(source: Path) -> ModuleType:
    name = f"{source.stem}_{hashlib.sha256(os.fsencode(source)).hexdigest()[:8]}"
    if name not in sys.modules:
        if str(source.parent) not in sys.path:
            sys.path.append(str(source.parent))  # for the modules beside it
        loader = Loader(name, str(source))
        spec = spec_from_file_location(name, source, loader=loader)
        assert spec
        sys.modules[name] = module_from_spec(spec)
        try:
            loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
