"""Build the tables and columns that a parser is asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa

from ...batches import Batch, chosen_schemas
from ...from_rows import batch_of
from ..found import Chosen, Found, kind_table, number_array
from .packing import pack_rare_kinds
from .passes import Gatherer

_NUMBER = pa.field("_number", pa.int64())


class TableBuilder(NamedTuple):
    schema: pa.Schema
    # A gatherer whose parts are the columns, or a function that gives at least those chosen.
    columns: Gatherer | Callable[[Found, Chosen], list[pa.Array]]
    kind: int = -1  # or all
    size: int = 0  # the first bytes of a record that hold all its values, if some do


class Projection:
    def __init__(
        self,
        tables: dict[str, TableBuilder],
        structure: str | None,
        columns: Sequence[str] | None,
        order: bool,
    ) -> None:
        whole = {name: it.schema for name, it in tables.items()}
        self.schemas = chosen_schemas(whole, structure, columns)
        self._tables = {
            tables[name].kind: (
                name,
                _TableProjection(tables[name], schema, order).batch,
            )
            for name, schema in self.schemas.items()
        }
        sizes = {tables[name].kind: tables[name].size for name in self.schemas}
        self._sizes = kind_table(sizes, max(sizes, default=0) + 1, 0)

    def batches(self, found: Found) -> list[Batch]:
        if -1 in self._tables:
            name, build = self._tables[-1]
            return [(name, build(found))]
        pack_rare_kinds(found, self._sizes)
        kinds = filter(self._tables.__contains__, found.present())
        tables = ((found.only(kind), *self._tables[kind]) for kind in kinds)
        return [(name, build(part)) for part, name, build in tables]


class _TableProjection:
    def __init__(self, table: TableBuilder, schema: pa.Schema, order: bool) -> None:
        self._build, self._order = table.columns, order
        self._indexes = list(map(table.schema.get_field_index, schema.names))
        self._chosen = frozenset(self._indexes)
        self._schema = schema.append(_NUMBER) if order else schema
        self._maker = None
        if isinstance(table.columns, Gatherer) and self._indexes:
            self._maker = table.columns.batch_maker(self._indexes, schema)

    def batch(self, found: Found) -> pa.RecordBatch:
        if self._maker:
            batch = self._maker.batch(found)
            if not self._order:
                return batch
            numbers = number_array(found.numbers(), pa.int64())
            return batch.append_column(_NUMBER, numbers)
        if isinstance(self._build, Gatherer):
            columns = self._build.gather(found, found.starts, self._chosen)
        else:
            columns = self._build(found, self._chosen) if self._chosen else []
        arrays = [columns[index] for index in self._indexes]
        if self._order:
            arrays.append(number_array(found.numbers(), pa.int64()))
        if not arrays:
            return batch_of({}, self._schema, len(found))
        return pa.RecordBatch.from_arrays(arrays, schema=self._schema)
