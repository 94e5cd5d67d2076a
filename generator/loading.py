"""Import parsers: generated files, or definitions by way of the user's cache folder.

Numba caches only what comes from a real file. A hit imports nothing of the compiler.
This module doubles as the package of the cache's folders, so that any process can import a
loaded parser by its name, as unpickling does.
"""

from __future__ import annotations

import hashlib
import os
import sys
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from threading import RLock
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from .builtin import locate
from .files import replacing
from .frozen import frozen
from .options import Document, Options

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_ROOT = Path(__file__).parent.parent
_IMPORTING = RLock()
OWN_PART = "# What is particular to this definition."  # all above it is copied


@frozen
class ParserFiles:
    """A generated module on disk. It can be pickled and sent to another process."""

    path: Path
    warnings: str = ""
    cached: tuple[Path, ...] = ()  # all its files, if they are in the cache
    kernels: Path | None = None  # of the copied code, for all that one compiler makes

    @property
    def has_arrow(self) -> bool:
        return (
            self._companion in self.cached if self.cached else self._companion.exists()
        )

    @property
    def _companion(self) -> Path:
        return self.path.with_stem(f"{self.path.stem}_arrow")

    def is_whole(self) -> bool:
        """The cache may have been damaged or deleted since, or be another machine's."""
        return self.path.exists() and None not in map(_read_sealed, self.cached)

    def rows(self) -> ModuleType:
        return self._import(self.path)

    def arrow(self) -> ModuleType:
        self.rows()
        return self._import(self._companion, self.kernels)

    def _import(self, path: Path, kernels: Path | None = None) -> ModuleType:
        # A package of its own for each folder keeps equal file names apart.
        folder = path.parent.absolute() if self.cached else path.parent.resolve()
        key = folder.name if self.cached else _short_hash(os.fsencode(folder))
        package = f"{__name__}.{key}"
        name = f"{package}.{path.stem.replace('.', '-')}"  # a dot would mean a package
        with _IMPORTING:
            if package not in sys.modules:
                spec = ModuleSpec(package, None, is_package=True)
                spec.submodule_search_locations = [str(folder)]
                sys.modules[package] = module_from_spec(spec)
            if name not in sys.modules:
                loading = _CacheLoader if self.cached else _CheckingLoader
                loader = loading(name, str(folder / path.name))
                module = module_from_spec(spec_from_loader(name, loader))  # type: ignore[arg-type]
                if kernels:  # see columnar/caching.py
                    source = path.read_bytes()
                    line = source.count(b"\n", 0, source.index(OWN_PART.encode()))
                    vars(module)["COMMON_KERNELS"] = kernels, line
                sys.modules[name] = module
                try:
                    loader.exec_module(module)
                except BaseException:
                    del sys.modules[name]
                    raise
            return sys.modules[name]


class _CheckingLoader(SourceFileLoader):
    """Seals its bytecode files, and takes a damaged one for missing."""

    def get_data(self, path: str) -> bytes:
        if not path.endswith(".pyc"):
            return super().get_data(path)
        if (data := _read_sealed(Path(path))) is None:
            raise FileNotFoundError(path)
        return data

    def set_data(self, path: str, data: Any, **options: Any) -> None:
        super().set_data(path, _sealed(bytes(data)), **options)


class _CacheLoader(_CheckingLoader):
    """Keeps bytecode even under PYTHONDONTWRITEBYTECODE, which images set to spare their source."""

    def get_code(self, fullname: str) -> CodeType | None:
        setting, sys.dont_write_bytecode = sys.dont_write_bytecode, False
        try:
            return super().get_code(fullname)
        finally:
            sys.dont_write_bytecode = setting


def _sealed(data: bytes) -> bytes:
    """With a checksum at the end, where Python ignores it in source and in bytecode."""
    return data + b"\n# %08x\n" % zlib.crc32(data)


def _read_sealed(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        if stored == _sealed(data := stored[: -len(_sealed(b""))]):
            return data
    return None


def _write_sealed(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(_sealed(text.encode()))


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def cache_folder() -> Path:
    if chosen := os.environ.get("RECORDSMITH_CACHE"):
        return Path(chosen)
    return Path(
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
        "recordsmith",
    )


__path__ = [str(cache_folder())]


def parser_files(definition: Document, options: Options) -> ParserFiles:
    """The files for a definition, or for a generated module if it is the path of one."""
    if not isinstance(definition, bytes) and Path(definition).suffix == ".py":
        return ParserFiles(Path(definition))
    definition = _rereadable(locate(definition))
    mapping = options.mapping and _rereadable(options.mapping)
    options = replace(options, name="parser", mapping=mapping)
    documents = (definition, mapping or b"")
    # Copies of a definition share their code, but warnings name the files.
    names = ascii([os.fspath(it) for it in documents if not isinstance(it, bytes)])
    folder = writable(cache_folder()) / _key(definition, options)
    names_of_code = (
        ("parser.py", "parser_arrow.py") if options.arrow else ("parser.py",)
    )
    paths = tuple(folder / name for name in names_of_code)
    warnings_path = folder / f"{_short_hash(names.encode())}.txt"
    warnings = _read_sealed(warnings_path)
    kernels = folder.with_name("kernels") / _compiler_stamp().hex()[:16]
    lacking = [path for path in paths if _read_sealed(path) is None]
    if warnings is not None and not lacking:
        return ParserFiles(paths[0], warnings.decode(), paths, kernels)
    from .compiler import generate

    generated = generate(definition, options, pretty=False)
    for path, source in zip(paths, (generated.source, generated.arrow_source or "")):
        if path in lacking:
            _write_sealed(path, source)
    text = "\n\n".join(map(str, generated.warnings))
    _write_sealed(warnings_path, text)
    return ParserFiles(paths[0], text, paths, kernels)


def is_in_cache(definition: Document, options: Options) -> bool:
    """Whether it has been loaded before. A pipe is not looked at, which would use it up."""
    documents = locate(definition), options.mapping or b""
    if any(map(_is_pipe, documents)):
        return False
    return os.path.isdir(cache_folder() / _key(documents[0], options))


def _key(definition: Document, options: Options) -> str:
    key = hashlib.sha256(_compiler_stamp())
    for document in (definition, options.mapping or b""):
        key.update(hashlib.sha256(_content(document)).digest())
    key.update(ascii(replace(options, name="parser", mapping=None)).encode())
    return key.hexdigest()[:32]


def writable(folder: Path) -> Path:
    """`folder`, or where there is no home to write to, one that lasts for this process."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return folder
    os.environ["RECORDSMITH_CACHE"] = _temporary_folder().name  # for child processes
    return cache_folder()


@cache
def _temporary_folder() -> TemporaryDirectory[str]:
    from tempfile import TemporaryDirectory

    return TemporaryDirectory(prefix="recordsmith-")


def _rereadable(document: Document) -> Document:
    """A pipe can be read only once, so its content stands in for it."""
    return _content(document) if _is_pipe(document) else document


def _is_pipe(document: Document) -> bool:
    return not isinstance(document, bytes) and Path(document).is_fifo()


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
    stamp = hashlib.sha256()
    for top in ("generator", "templates", "runtime", "columnar"):
        for folder, inner, names in os.walk(_ROOT / top):
            inner[:] = sorted({*inner} - {"__pycache__", "importers"})
            for name in sorted(names):
                if name.endswith((".py", ".j2", ".xml")):
                    with open(os.path.join(folder, name), "rb", buffering=0) as file:
                        stamp.update(file.read())
    return stamp.digest()
