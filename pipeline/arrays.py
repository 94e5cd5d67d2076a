"""Between Arrow, NumPy and Python records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..columnar.from_rows import array_from_values
from ..runtime.times import Duration, Timestamp, from_nanoseconds, to_nanoseconds
from .file import RECORD

Vector = NDArray[Any]
Part = tuple[str, pa.RecordBatch]  # with the name of its table
_INSTANT = pa.timestamp("ns", "UTC")


# pyarrow's own conversions import pandas, which takes longer than a small file does.
def to_arrow(values: Vector) -> pa.Array:
    type, count = pa.from_numpy_dtype(values.dtype), len(values)
    if values.dtype == np.bool_:
        values = np.packbits(values, bitorder="little")
    return pa.Array.from_buffers(
        type, count, [None, pa.py_buffer(np.ascontiguousarray(values))]
    )


def to_numpy(array: pa.Array, dtype: type, extra: int = 0) -> Vector:
    """A view of the values, or of a string array's offsets. It knows nothing of nulls."""
    if array.type == pa.bool_():
        array = array.cast(pa.uint8())
    if not len(array):
        return np.zeros(extra, dtype)
    count = array.offset + len(array) + extra
    return np.frombuffer(array.buffers()[1], dtype, count)[array.offset :]


def record_numbers(batch: pa.RecordBatch) -> Vector:
    return to_numpy(batch.column(RECORD), np.int64)


def numbered(batch: pa.RecordBatch, numbers: Vector) -> pa.RecordBatch:
    return unnumbered(batch).append_column(RECORD, to_arrow(numbers))


def unnumbered(batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch.drop_columns([RECORD]) if RECORD in batch.schema.names else batch


def select(batch: pa.RecordBatch, wanted: Vector) -> pa.RecordBatch:
    return batch if wanted.all() else batch.filter(to_arrow(wanted))


def group_names(batch: pa.RecordBatch, column: str) -> pa.Array:
    names = batch.column(column).cast(pa.string())
    return names.fill_null("default") if names.null_count else names


def as_array(values: Any) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):
        return values.combine_chunks()
    if isinstance(values, list):
        return inferred(values)
    if (
        type(values) is np.ndarray
        and values.dtype.kind in "biu"
        and values.dtype.isnative
        and values.ndim == 1
    ):
        return to_arrow(values)
    return values if isinstance(values, pa.Array) else pa.array(values)


def as_batch(rows: Any, like: pa.Schema | None = None) -> pa.RecordBatch:
    """From anything that Arrow takes as a table, or from a list of records."""
    if isinstance(rows, pa.RecordBatch):
        return rows
    if isinstance(rows, list):
        return from_records(rows, like)
    if not hasattr(rows, "__arrow_c_stream__"):
        raise TypeError(f"expected a batch or a table, not {type(rows).__name__}")
    table = pa.RecordBatchReader.from_stream(rows).read_all()  # spares pandas
    schema = pa.schema(map(_plain_field, table.schema))
    columns = [column.combine_chunks() for column in table.cast(schema).columns]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _plain_field(field: pa.Field) -> pa.Field:
    return field.with_type(_plain(field.type))


def _plain(type: pa.DataType) -> pa.DataType:
    """Polars gives view types, at any depth, which Arrow cannot filter."""
    match type:
        case pa.DictionaryType():
            return pa.dictionary(type.index_type, _plain(type.value_type), type.ordered)
        case pa.StructType():
            return pa.struct(map(_plain_field, type))
        case pa.LargeListType():
            return pa.large_list(_plain_field(type.value_field))
        case pa.FixedSizeListType():
            return pa.list_(_plain_field(type.value_field), type.list_size)
    views = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    return views.get(type, type)


def to_records(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    names = [name for name in batch.schema.names if name != RECORD]
    if not names:
        return [{} for _ in range(len(batch))]
    return [
        dict(zip(names, row)) for row in zip(*(_values(batch.column(n)) for n in names))
    ]


def _values(array: pa.Array) -> list[Any]:
    if array.type == _INSTANT:
        ticks = array.view(pa.int64()).to_pylist()
        return [None if tick is None else from_nanoseconds(tick) for tick in ticks]
    values: list[Any] = array.to_pylist()
    return values


def from_records(
    records: Sequence[Mapping[str, Any]], like: pa.Schema | None = None
) -> pa.RecordBatch:
    """A column keeps the type that it has in `like` as long as its values fit."""
    known = {field.name: field.type for field in like or ()}
    columns = {}
    for name in dict.fromkeys(chain.from_iterable(records)):
        values = [record.get(name) for record in records]
        try:
            columns[name] = _column(values, known.get(name))
        except (pa.ArrowException, OverflowError, ValueError) as error:
            raise TypeError(
                f"the values of `{name}` have no common type: {error}"
            ) from None
    return pa.RecordBatch.from_pydict(columns)


def _column(values: list[Any], known: pa.DataType | None) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return array_from_values(values, pa.string(), "", {})
    if known is not None:
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            if known == _INSTANT and all(issubclass(k, datetime) for k in kinds):
                return array_from_values(values, known, "", {})
            # Arrow cuts off fractions and drops new fields without a word.
            exact = pa.array(values, known) if _may_fit(kinds, known) else None
            if exact is not None and (
                not kinds
                or (kinds == {int} and pa.types.is_integer(known))
                or (kinds == {float} and known == pa.float64())
                or exact.to_pylist() == values
            ):
                return exact
    return inferred(values)


def inferred(values: Sequence[Any]) -> pa.Array:
    try:
        array = pa.array(values)
    except OverflowError:
        return pa.array(values, pa.uint64())
    type = _with_whole_times(array.type, values)
    return array if type == array.type else pa.array(map(_ticks, values), type)


def _with_whole_times(type: pa.DataType, values: Iterable[Any]) -> pa.DataType:
    """Arrow drops nanoseconds, and bends all of a column's times to the kind of the first."""
    present = (value for value in values if value is not None)
    if pa.types.is_list(type):
        items = chain.from_iterable(present)
        return pa.list_(_with_whole_times(type.value_type, items))
    if pa.types.is_struct(type):
        dicts = list(present)
        return pa.struct(
            (f.name, _with_whole_times(f.type, (it.get(f.name) for it in dicts)))
            for f in type
        )
    if not pa.types.is_temporal(type):
        return type
    times = list(present)
    if len(kinds := sorted(set(map(_kind_of_time, times)))) > 1:
        raise ValueError(f"there are {' and '.join(kinds)}")
    if any(getattr(time, "nanosecond", 0) for time in times):
        return pa.timestamp("ns", type.tz)
    if any(getattr(span, "nanoseconds", 0) for span in times):
        return pa.duration("ns")
    return type


def _kind_of_time(value: object) -> str:
    if isinstance(value, datetime):
        return "times with a zone" if value.tzinfo else "times without a zone"
    if isinstance(value, date):
        return "dates"
    return "numbers" if isinstance(value, int) else "times"


def _ticks(value: Any) -> Any:
    """With numbers in place of our own times, whose nanoseconds Arrow does not see."""
    if isinstance(value, dict):
        return {name: _ticks(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_ticks, value))
    if isinstance(value, Timestamp) and value.nanosecond:
        return to_nanoseconds(value)
    if isinstance(value, Duration) and value.nanoseconds:
        return value // timedelta(microseconds=1) * 1000 + value.nanoseconds
    return value


def _may_fit(kinds: set[type], known: pa.DataType) -> bool:
    """2.0 equals 2, but a float that is whole in this file will not be in the next."""
    if any(issubclass(kind, float) for kind in kinds):
        return bool(pa.types.is_floating(known))
    return not (Decimal in kinds and pa.types.is_integer(known))


def common_schema(one: pa.Schema, other: pa.Schema) -> pa.Schema:
    """The narrowest schema that holds the rows of both."""
    unified = pa.unify_schemas([one, other], promote_options="permissive")
    shared = set(one.names) & set(other.names)
    return pa.schema(
        [f if f.name in shared else f.with_nullable(True) for f in unified]
    )
