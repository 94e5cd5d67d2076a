"""Import parsers: generated files, or definitions by way of the user's cache folder.

Numba caches only what comes from a real file. A hit imports nothing of the compiler.
"""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from .builtin import locate
from .files import write_text
from .options import Options

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

Document = str | os.PathLike[str] | bytes
_ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class ParserFiles:
    """A generated module on disk. It can be pickled and sent to another process."""

    path: Path
    warnings: str = ""

    @property
    def has_arrow(self) -> bool:
        return self.path.with_stem(f"{self.path.stem}_arrow").exists()

    def rows(self) -> ModuleType:
        return self._import(self.path.stem)

    def arrow(self) -> ModuleType:
        return self._import(f"{self.path.stem}_arrow")

    def _import(self, stem: str) -> ModuleType:
        # A package of its own for each folder keeps equal file names apart.
        folder = os.fsencode(self.path.parent.resolve())
        package = f"_recordsmith_{hashlib.sha256(folder).hexdigest()[:16]}"
        if package not in sys.modules:
            spec = ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations = [os.fsdecode(folder)]
            sys.modules[package] = module_from_spec(spec)
        if "." not in stem:
            return import_module(f"{package}.{stem}")
        name = f"{package}.{stem.replace('.', '-')}"  # a dot would mean a package
        if name not in sys.modules:
            loader = SourceFileLoader(name, str(self.path.with_stem(stem)))
            sys.modules[name] = module_from_spec(ModuleSpec(name, loader))
            loader.exec_module(sys.modules[name])
        return sys.modules[name]


def cache_folder() -> Path:
    if chosen := os.environ.get("RECORDSMITH_CACHE"):
        return Path(chosen)
    return (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "recordsmith"
    )


def parser_files(definition: Document, options: Options) -> ParserFiles:
    """The files for a definition, or for a generated module if it is the path of one."""
    if not isinstance(definition, bytes) and Path(definition).suffix == ".py":
        return ParserFiles(Path(definition))
    definition = _rereadable(locate(definition))
    mapping = options.mapping and _rereadable(options.mapping)
    options = replace(options, name="parser", mapping=mapping)
    documents = (definition, mapping or b"")
    key = hashlib.sha256(_compiler_stamp())
    for document in documents:
        key.update(hashlib.sha256(_content(document)).digest())
    key.update(ascii(replace(options, mapping=None)).encode())
    # Copies of a definition share their code, but warnings name the files.
    names = ascii([os.fspath(it) for it in documents if not isinstance(it, bytes)])
    folder = _writable(cache_folder()) / key.hexdigest()[:32]
    path = folder / "parser.py"
    warnings = folder / f"{hashlib.sha256(names.encode()).hexdigest()[:16]}.txt"
    if not (path.exists() and warnings.exists()):
        from .compiler import generate

        generated = generate(definition, options, pretty=False)
        if not path.exists():  # a newer file would have its kernels compiled again
            if generated.arrow_source:
                write_text(folder / "parser_arrow.py", generated.arrow_source)
            write_text(path, generated.source)
        write_text(warnings, "\n\n".join(map(str, generated.warnings)))
    return ParserFiles(path, warnings.read_text("utf-8"))


def _writable(folder: Path) -> Path:
    """`folder`, or where there is no home to write to, one that lasts for this process."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(_temporary_folder().name)


@cache
def _temporary_folder() -> TemporaryDirectory[str]:
    from tempfile import TemporaryDirectory

    return TemporaryDirectory(prefix="recordsmith-")


def _rereadable(document: Document) -> Document:
    """A pipe can be read only once, so its content stands in for it."""
    if not isinstance(document, bytes) and Path(document).is_fifo():
        return _content(document)
    return document


def _content(document: Document) -> bytes:
    if isinstance(document, bytes):
        return document
    try:
        with open(document, "rb") as file:
            return file.read(16 << 20)
    except OSError:
        return os.urandom(16)  # a miss, so that the compiler says what is wrong


@cache
def _compiler_stamp() -> bytes:
    """Changes with any file that shapes generated code."""
    folders = (
        _ROOT / name for name in ("generator", "templates", "runtime", "columnar")
    )
    files = (
        p for f in folders for p in f.rglob("*") if p.suffix in (".py", ".j2", ".xml")
    )
    stamp = hashlib.sha256()
    for path in sorted(files):
        stamp.update(path.read_bytes())
    return stamp.digest()
