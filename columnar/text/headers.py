"""Zeek logs whose columns come from their headers. The first header fixes the schema."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from ...runtime.checkpoints import restored_like
from ...runtime.drops import DataError
from ...runtime.reader import Reader
from ..batches import Batch, batch_reader, chosen_schemas, schemas_of
from ..from_rows import array_from_values
from .blocks import Target
from .delimited import DelimitedLines

EXTRA_TYPE = pa.map_(pa.string(), pa.string())
_ZEEK_ARROW = {"rstring": pa.string(), "timestamp(us)": pa.timestamp("us", "UTC")}


def _zeek_schema(types: Sequence[Sequence[Any]]) -> pa.Schema:
    items = (
        _ZEEK_ARROW.get(spl) or pa.type_for_alias(spl.replace("boolean", "bool"))
        for _, spl, _ in types
    )
    return pa.schema(
        (name, pa.list_(item) if many else item)
        for (name, _, many), item in zip(types, items)
    )


def _extra_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join("-" if item is None else _extra_text(item) for item in value)
    if isinstance(value, bool):
        return "T" if value else "F"
    return value.isoformat() if isinstance(value, datetime) else str(value)


class HeaderLines(DelimitedLines):
    """Columns that the first header lacks, or types otherwise, go as text to the map `extra`.

    With `extra=False` each batch has just the columns of its own header instead.
    """

    def __init__(self, extra: bool = True, **options: Any) -> None:
        self._has_extra = extra
        self._has_checked_names = False
        self._first: Sequence[Sequence[Any]] = ()
        self._schemas: dict[type, pa.Schema] = {}
        super().__init__(**options)

    def _chosen_schemas(self) -> dict[str, pa.Schema]:
        """What is known before a header: no type, and not whether the names are right."""
        names = self._chosen_names
        untyped = [(name, pa.null()) for name in dict.fromkeys(names or ())]
        schema = pa.schema([("extra", EXTRA_TYPE)] if names is None else untyped)
        return chosen_schemas({"Record": schema}, self._structure, names)

    def _bind(self) -> Any:
        layout = super()._bind()  # type: ignore[misc]
        self._first = self._first or layout.types
        self._schemas[layout.record] = _zeek_schema(layout.types)
        return layout

    def _save(self) -> Any:
        return [*super()._save(), self._first]  # the row parser can load it too

    def _load(self, state: Any) -> None:
        super()._load(state)
        columns = state[2] if len(state) > 2 else ()
        self._first = [restored_like(["", "", True], column) for column in columns]
        _zeek_schema(self._first)  # refuses unknown types

    def _consume(self, data: bytes, end: int, final: bool, out: list[Batch]) -> int:
        used = super()._consume(data, end, final, out)
        if final and self._layout and not any(self._counts):  # a header without rows
            schema = self._schemas[self._layout.record]
            self._emit("Record", pa.RecordBatch.from_pylist([], schema), out)
        return used

    def _target(self, record: type) -> Target:
        schema, names = self._schemas[record], self._chosen_names
        # Any other name is wrong, which `_emit` says with all names, or that of the map.
        is_usual = names is not None and {*names} <= {it[0] for it in self._first}
        chosen = {*schema.names} & {*(names or ())} if is_usual else {*schema.names}
        return Target("Record", schema, chosen)

    def _emit(
        self, name: str, batch: pa.RecordBatch, out: list[Any], places: Any = None
    ) -> None:
        batch = self._conformed(batch) if self._has_extra else batch
        if (names := self._chosen_names) is not None:
            if self._has_checked_names:  # a later header may lack some
                names = [it for it in names if it in batch.schema.names]
            self.schemas = chosen_schemas({name: batch.schema}, None, names)
            self._has_checked_names = True
        super()._emit(name, batch, out, places)

    def _conformed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        fixed, count = _zeek_schema(self._first), batch.num_rows
        given = dict(zip(batch.schema, batch.columns))
        columns = [
            given.pop(f) if f in given else pa.nulls(count, f.type) for f in fixed
        ]
        if given:
            rows = zip(*(column.to_pylist() for column in given.values()))
            pairs = [
                {f.name: _extra_text(v) for f, v in zip(given, row) if v is not None}
                for row in rows
            ]
            extra = array_from_values(pairs, EXTRA_TYPE, "", {})
        else:
            none = pa.array([], pa.string())
            offsets = np.zeros(count + 1, np.int32)
            extra = pa.MapArray.from_arrays(offsets, none, none, EXTRA_TYPE)
        spare = "extra"
        while spare in fixed.names:
            spare += "_"
        schema = fixed.append(pa.field(spare, EXTRA_TYPE))
        return pa.RecordBatch.from_arrays([*columns, extra], schema=schema)


def read_after_header(pairs: Reader[Batch]) -> pa.RecordBatchReader:
    """Read up to the first batch, which has the schema."""
    failure = None
    try:
        first = [batch for _, batch in islice(pairs, 1)]
    except DataError as error:  # for whoever reads the batches
        first, failure = [], error

    def batches() -> Iterator[pa.RecordBatch]:
        yield from chain(first, (batch for _, batch in pairs))
        if failure:
            raise failure

    schema = first[0].schema if first else schemas_of(pairs)["Record"]
    return batch_reader(pairs, schema, batches())
