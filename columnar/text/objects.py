"""JSON lines through pyarrow's reader.

That also takes NaN, and objects that share a line or span several, so such lines are kept from it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from ...runtime.text.jsonl.nesting import is_too_deep
from .arrays import as_flags, cell_values, finite_numbers, with_absent
from .blocks import Arrays, ArrowLines, Flags, Sieve, Target
from .delimited import one_array

_NOT_JSON = {
    b"N": re.compile(rb"NaN\s*[,\]}]"),
    b"I": re.compile(rb"Inf(?:inity)?\s*[,\]}]"),
}
_LONG_LINE = 1000  # a shorter one is within the limits on nesting and digits
_LONG_NUMBER = re.compile(rb"(?<![0-9])[0-9]{600}")
_LONG_FRACTION = re.compile(rb"\.[0-9]{4}")


class ObjectLines(ArrowLines):
    FRACTION: ClassVar[type]

    def _read_columns(self, sieve: Sieve, target: Target) -> Arrays | None:
        """The reader checks a value's type only if it builds the column, so it builds all."""
        schema = target.schema
        data, codes, starts = sieve.data, sieve.codes, sieve.starts
        sieve.doubt |= codes[starts[:-1]] != ord("{")
        sieve.doubt |= codes[starts[1:] - 2] != ord("}")
        for letter, pattern in _NOT_JSON.items():
            if letter in data:
                sieve.suspect_at(
                    np.array([it.start() for it in pattern.finditer(data)])
                )
        for index in np.flatnonzero(np.diff(starts) > _LONG_LINE).tolist():
            line = data[starts[index] : starts[index + 1]]
            if is_too_deep(line.decode("latin-1")) or _LONG_NUMBER.search(line):
                sieve.doubt[index] = True
        table = self._read_objects(sieve, schema)
        if table is None:  # one bad line fails them all; the row parser knows which
            doubts: set[int] = set()
            self._guess(data.decode("utf-8", "surrogateescape"), sieve.count, doubts)
            sieve.suspect_lines(doubts)
            table = self._read_objects(sieve, schema)
        if table is None or self._may_have_lost_digits(table, schema, data):
            return None
        doubt: Flags = np.zeros(len(sieve.lines), bool)
        columns = {
            field.name: _fit(shape, one_array(table[key]), field.type, doubt)
            for (key, shape), field in zip(self._layout.members, schema)
        }
        sieve.doubt[sieve.lines[doubt]] = True
        return columns

    def _may_have_lost_digits(
        self, table: pa.Table, schema: pa.Schema, data: bytes
    ) -> bool:
        """A float holds no nanoseconds, and pyarrow misreads some numbers as decimals."""
        as_strings = next(_written_types(self._layout, pa.struct(list(schema))))
        has_floats = self.FRACTION is not float and table.schema != pa.schema(
            as_strings
        )
        return has_floats and bool(_LONG_FRACTION.search(data))

    def _read_objects(self, sieve: Sieve, schema: pa.Schema) -> Any:
        data = sieve.sure_lines()
        reading = arrow_json.ReadOptions(
            self._threads > 1, len(data) // self._threads + 1
        )
        for written in _written_types(self._layout, pa.struct(list(schema))):
            parsing = arrow_json.ParseOptions(pa.schema(written), False, "ignore")
            try:
                table = arrow_json.read_json(pa.BufferReader(data), reading, parsing)
            except pa.ArrowException:
                continue
            return table if table.num_rows == len(sieve.lines) else None
        return None


def _written_types(shape: Any, type: pa.DataType) -> Iterator[pa.DataType]:
    """Times may be written as strings or as numbers."""

    def written(shape: Any, type: pa.DataType, number: pa.DataType) -> pa.DataType:
        if shape.kind == "object":
            members = zip(shape.members, type)
            return pa.struct({k: written(s, f.type, number) for (k, s), f in members})
        if shape.kind == "list":
            return pa.list_(written(shape.item, type.value_type, number))
        if shape.kind == "cell":
            return number if shape.number else pa.string()
        return pa.float64() if shape.kind == "float" else type

    yield from dict.fromkeys(
        written(shape, type, it) for it in (pa.string(), pa.float64())
    )


def _fit(shape: Any, values: pa.Array, type: pa.DataType, doubt: Flags) -> pa.Array:
    nulls = values.is_null() if values.null_count else None
    if shape.kind == "object":
        parts = [
            _fit(member, part, field.type, doubt)
            for (_, member), part, field in zip(shape.members, values.flatten(), type)
        ]
        return pa.StructArray.from_arrays(parts, fields=list(type), mask=nulls)
    if shape.kind == "list":
        among: Flags = np.zeros(len(values.values), bool)
        items = _fit(shape.item, values.values, type.value_type, among)
        if among.any():
            doubt[pc.list_parent_indices(values).to_numpy()[among]] = True
        return pa.ListArray.from_arrays(values.offsets, items, type, mask=nulls)
    if shape.kind == "float":
        # To Python `-0` is an integer, which has no sign.
        doubt |= as_flags(pc.equal(values.view(pa.int64()), -(2**63)))
        values = finite_numbers(values, type, doubt)
    elif shape.kind == "cell":
        cell = shape.text if values.type == pa.string() else shape.number
        values = cell_values(cell, values.cast(pa.string()), type, doubt)
    return with_absent(values, shape.absent)
