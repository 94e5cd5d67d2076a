"""Compile XML definitions of record formats into standalone Python parsers."""

from __future__ import annotations

import os
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .generator.diagnostics import DefinitionError, Diagnostic
from .generator.options import Options
from .runtime.interface import ParserModule

if TYPE_CHECKING:
    from .generator.compiler import Generated

__version__ = "0.1.0"
__all__ = [
    "DefinitionError",
    "Diagnostic",
    "ParserModule",
    "generate",
    "load",
    "load_arrow",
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

    return parser_files(definition, Options(**{**options, "arrow": True})).arrow()
