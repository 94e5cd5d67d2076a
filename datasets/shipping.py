"""A companion in a form that reaches workers on other machines."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ..generator import loading
from ..generator.files import replacing
from ..generator.loading import ParserFiles, cache_folder, parser_files
from ..generator.options import Document, Options


class Companion:
    """Pickles with its source, so that a worker needs neither the definition nor our disk."""

    def __init__(self, definition: Document | ModuleType, options: dict[str, Any]):
        self._module: ModuleType | None = None
        if isinstance(definition, ModuleType):
            self._module = definition if hasattr(definition, "SCHEMAS") else None
            self._files = _files_of(definition.rows if self._module else definition)
        else:
            self._files = parser_files(definition, Options(**options, arrow=True))
        is_generated = isinstance(definition, ModuleType) or not self._files.cached
        if options and is_generated:
            raise TypeError(f"{min(options)}= is not for a generated module")
        path = self._files.path
        self._sources = {path: path.read_bytes()}
        if not (companion := path.with_stem(f"{path.stem}_arrow")).exists():
            raise ValueError(
                "the module has no companion: generate it with --arrow, "
                "or pass the definition itself"
            )
        self._sources[companion] = companion.read_bytes()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_module": None}

    @property
    def module(self) -> ModuleType:
        if self._module is None:
            # Only in the cache does a path say which code it has, and imports go by path.
            sources = self._sources.items()
            is_here = self._files.cached and all(_holds(*it) for it in sources)
            self._module = (self._files if is_here else self._copied()).arrow()
        return self._module

    def _copied(self) -> ParserFiles:
        key = hashlib.sha256(b"".join(self._sources.values())).hexdigest()[:32]
        folder = loading.writable(cache_folder()) / key
        for path, source in self._sources.items():
            if not _holds(folder / path.name, source):
                with replacing(folder / path.name) as file:
                    file.write(source)
        return ParserFiles(folder / self._files.path.name)


def _files_of(rows: ModuleType) -> ParserFiles:
    path = Path(rows.__file__ or "")
    # Under the name that it has in the cache, its kernels are compiled already.
    is_cached = rows.__name__.startswith(f"{loading.__name__}.{path.parent.name}.")
    return ParserFiles(path, cached=(path,) if is_cached else ())


def _holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        return path.read_bytes() == content
    return False
