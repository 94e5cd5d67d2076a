"""Compile XML definitions of record formats into standalone Python parsers."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .extras import naming_extras
from .generator.diagnostics import DefinitionError, Diagnostic
from .generator.options import Options
from .runtime.drops import DataError
from .runtime.interface import ParserModule

if TYPE_CHECKING:
    from .datasets.dataset import Dataset
    from .datasets.parts import FileDrop
    from .datasets.sources import Sources
    from .generator.compiler import Generated

__version__ = "0.2.2"
__all__ = [
    "DataError",
    "DefinitionError",
    "Diagnostic",
    "ParserModule",
    "dataset",
    "generate",
    "load",
    "load_arrow",
    "migrate_checkpoint",
    "validate",
]

# A path, the name of a built-in format, or the document's bytes. The functions below take
# the fields of `Options` as keywords, and import the compiler late to keep start-up short.
Definition = str | os.PathLike[str] | bytes


def validate(definition: Definition, **options: Any) -> tuple[Diagnostic, ...]:
    """Every error and warning of the documents."""
    from .generator.compiler import check

    try:
        return check(definition, Options(**options)).warnings
    except DefinitionError as error:
        return error.diagnostics


def generate(definition: Definition, **options: Any) -> Generated:
    """The module's `source`, its `arrow_source` and the `warnings`. Raises DefinitionError."""
    from .generator import compiler

    return compiler.generate(definition, Options(**options))


def load(definition: Definition, **options: Any) -> ModuleType:
    """The parser as a module. Raises DefinitionError."""
    from .generator.loading import parser_files

    return parser_files(definition, Options(**options)).rows()


def load_arrow(definition: Definition, **options: Any) -> ModuleType:
    """The Arrow companion as a module. Its attribute `rows` is the row module."""
    from .generator.loading import parser_files

    with naming_extras():
        return parser_files(definition, Options(**{**options, "arrow": True})).arrow()


def migrate_checkpoint(checkpoint: bytes, module: ModuleType) -> bytes:
    """For the same definition, where a release has corrected how it is read. Raises ValueError."""
    from .runtime.checkpoints import migrated_for

    migrated = migrated_for(module.Parser, checkpoint)
    module.Parser.restore(migrated)
    return migrated


def dataset(
    definition: Definition | ModuleType,
    source: Sources,
    *,
    structure: str | None = None,
    filename: bool | str = False,
    on_drop: Callable[[FileDrop], object] | None = None,
    inputs: Mapping[str, Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    threads: int | None = None,
    part_size: int = 32 << 20,
    **options: Any,
) -> Dataset:
    """Paths, globs, folders or URLs as one table, for pyarrow, Polars, DuckDB, Dask and Spark.

    `definition` may also be a generated module. A drop raises DataError, unless `on_drop` takes it.
    """
    with naming_extras():
        from .datasets.dataset import Dataset
        from .datasets.shipping import Companion
        from .datasets.sources import find_files
        from .datasets.threads import usable_cores

        return Dataset(
            Companion(definition, options),
            find_files(source, storage_options),
            structure=structure,
            filename=filename,
            on_drop=on_drop,
            inputs=inputs or {},
            threads=usable_cores() if threads is None else threads,
            part_size=part_size,
        )
