"""One version of the user's code for a whole run.

The sources are read once, at the start. Every process of the run imports from that copy, so
an edit takes effect at the next start and never sooner.
"""

from __future__ import annotations

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import machinery
from importlib.util import decode_source, find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .settings import Config

_OURSELVES = __name__.partition(".")[0]


@dataclass(frozen=True)
class Code:
    sources: dict[Path, bytes] = field(default_factory=dict)
    roots: tuple[Path, ...] = ()  # the folders that hold its top-level modules
    version: str | None = None


_active = Code()


def active_version() -> str | None:
    return _active.version


def read_source(path: Path) -> bytes:
    """As it was at the start of the run."""
    return _active.sources[path] if path in _active.sources else path.read_bytes()


def capture(config: Config) -> Code:
    # The folder that each file's name is relative to.
    files = {path: path.parent for reader in config.readers for path in reader.asn1}
    sources = {path: path.read_bytes() for path in files}
    roots = {hook.source.parent for hook in config.hooks if hook.source}
    named = {hook.module.partition(".")[0] for hook in config.hooks if not hook.source}
    named = set(filter(str.isidentifier, named))
    if any((config.base / name).is_dir() for name in named):
        roots.add(config.base)
    for root in roots:
        modules = _beside(root, named)
        sources |= modules
        files |= dict.fromkeys(modules, root)
    for place in (place for name in named for place in _installed(name)):
        modules = _package(place) if place.is_dir() else _read([place])
        sources |= modules
        files |= dict.fromkeys(modules, place.parent)
        roots.add(place.parent)
    # By relative names, so that a copy of the folder has the same version.
    listing = sorted((str(p.relative_to(files[p])), s) for p, s in sources.items())
    version = hashlib.sha256(ascii(listing).encode()).hexdigest()[:12]
    return Code(sources, tuple(sorted(roots)), version if sources else None)


def _beside(root: Path, named: set[str]) -> dict[Path, bytes]:
    """The modules and packages of a folder. Other folders there may be full of data."""
    wanted = named | {path.parent.name for path in root.glob("*/__init__.py")}
    modules = new = _read(root.glob("*.py"))
    seen: set[str] = set()
    while wanted := wanted.union(*map(_imported, new.values())) - seen:
        seen |= wanted
        new = {p: s for name in wanted for p, s in _package(root / name).items()}
        modules = modules | new
    return modules


def _imported(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _read(paths: Iterable[Path]) -> dict[Path, bytes]:
    sources = {}
    for path in paths:
        with suppress(PermissionError, FileNotFoundError, IsADirectoryError):
            sources[path] = path.read_bytes()
    return sources


def _package(folder: Path) -> dict[Path, bytes]:
    return {} if folder.name == _OURSELVES else _read(folder.rglob("*.py"))


def _installed(name: str) -> list[Path]:
    """Where a top-level module lies, or the folders of a package."""
    spec = None
    if name not in sys.stdlib_module_names:
        with suppress(ValueError):
            spec = find_spec(name)
    if spec is None:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    return [Path(p) for p in places if p.endswith(".py") or os.path.isdir(p)]


@contextmanager
def running(code: Code) -> Iterator[None]:
    """Within the block, this process imports the user's modules from `code`."""
    global _active
    folders = {
        str(folder)
        for path in code.sources
        for folder in path.parents
        if any(folder.is_relative_to(root) for root in code.roots)
    }
    added = [str(root) for root in code.roots if str(root) not in sys.path]
    _forget_modules()
    _active = code
    sys.path += added
    sys.path_importer_cache.update({f: _Finder(f) for f in folders})
    try:
        yield
    finally:
        _active = Code()
        sys.path[:] = [entry for entry in sys.path if entry not in added]
        for folder in folders:
            sys.path_importer_cache.pop(folder, None)
        _forget_modules()


def _forget_modules() -> None:
    for name, module in list(sys.modules.items()):
        if (
            type(module) is ModuleType
            and type(vars(module).get("__loader__")) is Loader
        ):
            del sys.modules[name]


class Loader(machinery.SourceFileLoader):
    """It passes over cached bytecode, which may be of another version."""

    def get_code(self, fullname: str | None) -> CodeType:
        source = read_source(Path(self.path))
        return compile(source, self.path, "exec", dont_inherit=True)

    def get_source(self, fullname: str) -> str:
        return decode_source(read_source(Path(self.path)))


class _Finder(machinery.FileFinder):
    def __init__(self, path: str) -> None:
        super().__init__(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )

    def find_spec(
        self, fullname: str, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        stem = Path(self.path, fullname.rpartition(".")[2])
        for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if path in _active.sources:
                loader = Loader(fullname, str(path))
                return spec_from_file_location(fullname, path, loader=loader)
        return super().find_spec(fullname, target)
