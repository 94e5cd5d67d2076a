"""The names and types of the tables that a parser module fills."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING

from ..generator import types
from ..generator.spl import parse_record

if TYPE_CHECKING:
    import pyarrow as pa


class Tables:
    """A module may add tables while it reads, as the one for Zeek does."""

    def __init__(self, module: ModuleType, only: str | None = None) -> None:
        self.only = only  # the one structure that is wanted
        self.tagged: bool = module.TAGGED
        self.mixed = self.tagged and only is None
        self._module = module
        self._classes: dict[type, tuple[str, types.Tuple]] = {}
        self._schemas: dict[str, tuple[pa.Schema, types.Tuple]] = {}

    def known(self) -> list[tuple[str, types.Tuple]]:
        tables = map(self.of_class, list(self._module.TABLES))
        return [table for table in tables if self.only in (None, table[0])]

    def of_class(self, kind: type) -> tuple[str, types.Tuple]:
        if kind not in self._classes:
            name, spl = self._module.TABLES[kind]
            self._classes[kind] = name, parse_record(spl)
        return self._classes[kind]

    def of_schema(self, name: str, schema: pa.Schema) -> types.Tuple:
        from ..writers.arrow_values import record_type

        if name not in self._schemas or self._schemas[name][0] != schema:
            exact = dict(self.known()).get(name)
            self._schemas[name] = schema, record_type(schema, exact)
        return self._schemas[name][1]
