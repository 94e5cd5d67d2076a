"""One schema for each table: fixed by its first file, and amended by the configuration."""

from __future__ import annotations

import json
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import pyarrow as pa

from ..arrays import common_schema
from ..config.settings import Config, Declared
from ..errors import BadFile, PipelineError
from .types import exactly, is_open, parse_type, type_text

if TYPE_CHECKING:
    from ..commit.ledger import Ledger

Stored = dict[str, str]  # by table, in Arrow's own format as Base64


def _store(schema: pa.Schema) -> str:
    return b64encode(schema.remove_metadata().serialize()).decode()


@lru_cache(maxsize=1024)
def _load(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(b64decode(text)))


class Schemas:
    """What the first files have fixed."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.fixed: Stored = ledger.fact("schemas", {})

    def is_news(self, learnt: Stored) -> bool:
        return not learnt.items() <= self.fixed.items()

    def knows_any(self, learnt: Stored) -> bool:
        return not learnt.keys().isdisjoint(self.fixed)

    def fix(self, learnt: Stored) -> None:
        """Within the transaction of the file."""
        if self.is_news(learnt):
            self.fixed = self.fixed | learnt
            self._ledger.set_fact("schemas", self.fixed)


def check_declared(config: Config) -> None:
    places = [(f"[tables.{_key(n)}]", types) for n, types in config.tables.items()]
    places += [
        (f"[[lookups]] {source.name}", dict(source.columns))
        for source in config.lookups
        if source.query
    ]
    for place, declared in places:
        for name, text in declared.items():
            try:
                parse_type("null" if text is None else text)
            except ValueError as error:
                raise PipelineError(
                    f"{config.path.name}: {place}: `{name}`: {error}"
                ) from None


def open_type_fault(learnt: Stored) -> str | None:
    """A column of nulls would leave its type to whoever reads the output."""
    for table, text in learnt.items():
        if fields := [field for field in _load(text) if is_open(field.type)]:
            return (
                f"the first file of the table `{table}` has no value to tell the type of"
                f" {', '.join(f'`{field.name}`' for field in fields)}; "
                + _advice(table, fields)
                + ", or another type"
            )
    return None


class Fitting:
    """Brings the batches of one file to the schemas of their tables."""

    def __init__(self, config: Config, fixed: Stored) -> None:
        self._declared = config.tables
        self._is_off = config.output.format == "none"
        self._fixed = fixed
        self._targets: dict[str, pa.Schema] = {}
        self._seen: dict[str, pa.Schema] = {}

    @property
    def learnt(self) -> Stored:
        """Of the tables that had no schema."""
        return {table: _store(schema) for table, schema in self._seen.items()}

    def fit(self, table: str, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Raises BadFile."""
        if self._is_off:
            return batch
        for name in batch.schema.names:
            if (count := len(batch.schema.get_all_field_indices(name))) > 1:
                raise BadFile(f"the table `{table}` has {count} columns named `{name}`")
        declared = self._declared.get(table, {})
        if table in self._fixed:
            if table not in self._targets:
                self._targets[table] = _amended(_load(self._fixed[table]), declared)
            return fitted(table, batch, self._targets[table])
        batch = fitted(table, batch, _amended(batch.schema, declared))
        if (seen := self._seen.setdefault(table, batch.schema)) != batch.schema:
            self._seen[table] = agreed_schema(table, seen, batch.schema)
        return batch


def agreed_schema(table: str, one: pa.Schema, other: pa.Schema) -> pa.Schema:
    """For two batches of a table. Raises BadFile."""
    try:
        return common_schema(one, other)
    except pa.ArrowException as error:
        raise BadFile(
            f"the rows of the table `{table}` do not agree: {error}"
        ) from None


def _amended(schema: pa.Schema, declared: Declared) -> pa.Schema:
    fields = {field.name: field for field in schema}
    for name, text in declared.items():
        if text is None:
            fields.pop(name, None)
        else:
            fields[name] = pa.field(name, parse_type(text))
    return pa.schema(fields.values())


def fitted(table: str, batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema == schema:
        return batch
    given = dict(zip(batch.schema.names, batch.columns))
    columns, faults, needed = [], [], []
    for field in schema:
        array = given.pop(field.name, pa.nulls(len(batch)))
        columns.append(column := exactly(array, field.type))
        if column is None:
            faults.append(
                f"`{field.name}` is {type_text(field.type)}, and not all of this file's"
                f" {type_text(array.type)} values fit that"
            )
            needed.append(field.with_type(_wider(field.type, array.type)))
        elif column.null_count and not field.nullable:
            faults.append(f"`{field.name}` lacks values, which it never did")
            needed.append(field)
    for name, array in given.items():
        faults.append(f"it has no column `{name}`")
        needed.append(pa.field(name, array.type))
    if faults:
        raise BadFile(
            f"the rows do not fit the table `{table}`: {'; '.join(faults)}; "
            + _advice(table, needed)
        )
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _wider(old: pa.DataType, new: pa.DataType) -> pa.DataType:
    with suppress(pa.ArrowException):
        both = common_schema(pa.schema({"": old}), pa.schema({"": new}))[0].type
        if both != old:
            return both
    return new


def _advice(table: str, fields: list[pa.Field]) -> str:
    lines = (f"{_key(f.name)} = {_quoted(type_text(f.type))}" for f in fields)
    return (
        f"under [tables.{_key(table)}] in the configuration, add {' and '.join(lines)}"
    )


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
