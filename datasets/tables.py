"""The names and types of the tables that a parser module fills."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

from ..generator import types
from ..generator.spl import parse_record
from .runs import BatchRun, RowRun, Run

if TYPE_CHECKING:
    import pyarrow as pa


def has_fixed_tables(module: ModuleType) -> bool:
    """Else each header of the input adds one to `TABLES`, as in Zeek logs."""
    return not hasattr(module, "_class_for")


class Tables:
    def __init__(
        self,
        module: ModuleType,
        only: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        self.only = only  # the one structure that is wanted
        self.columns = columns  # each table gives those that it has
        self.tagged: bool = module.TAGGED
        self.mixed = self.tagged and only is None
        self.are_fixed = has_fixed_tables(module)
        self._module = module
        self._classes: dict[type, tuple[str, types.Tuple]] = {}
        self._schemas: dict[str, tuple[pa.Schema, types.Tuple]] = {}
        self._narrowing: Callable[[type], tuple[type, list[int]]] = cache(self._narrow)

    def known(self) -> list[tuple[str, types.Tuple]]:
        kinds = list(self._module.TABLES)
        if self.columns is not None:
            kinds = [self._narrowing(kind)[0] for kind in kinds]
        tables = map(self.of_class, kinds)
        return [table for table in tables if self.only in (None, table[0])]

    def whole(self) -> Tables:
        """With all columns."""
        return Tables(self._module, self.only)

    def narrowed(self, run: Run) -> Run:
        """With just the chosen columns. Rows become tuples of classes that `of_class` knows."""
        if self.columns is None:
            return run
        if isinstance(run, BatchRun):
            present = set(run.batch.schema.names)
            batch = run.batch.select([it for it in self.columns if it in present])
            return BatchRun(run.table, batch, run.numbers)
        records = []
        for record in run.records:
            narrow, places = self._narrowing(type(record))
            records.append(narrow([record[at] for at in places]))
        return RowRun(records, run.numbers)

    def _narrow(self, kind: type) -> tuple[type, list[int]]:
        name, record = self.of_class(kind)
        names = {member.name: at for at, member in enumerate(record.members)}
        places = [names[it] for it in self.columns or () if it in names]
        narrow = type(kind.__name__, (tuple,), {"__slots__": ()})
        members = tuple(record.members[at] for at in places)
        self._classes[narrow] = name, types.Tuple(members)
        return narrow, places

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
