"""The row module's named tuples, made from finished columns. That is quicker than one by one.

A value is made when its record is asked for, or shortly before. So it is still in the cache when
it is used, and too few records are alive at a time to start the garbage collector.
"""

from __future__ import annotations

from array import array as packed_array
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date, datetime, timezone
from functools import cache, partial
from itertools import chain, islice, repeat
from operator import methodcaller
from types import ModuleType, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa

from ..runtime.parser import Chunk
from .batches import Batch, full_chunks

_Values = Callable[[pa.Array], Iterable[Any]]
_VALUES_AT_A_TIME = 1024  # of one column


class _NotInArrow(Exception):
    """A column does not hold all that the row module gives."""


@cache
def record_parser(parser: Any, rows: ModuleType) -> Any:
    """A parser for `Reader`. Its `stream` gives the records of each chunk as they are asked for."""
    schemas, is_tagged = parser().schemas, rows.TAGGED
    inexact = getattr(parser, "INEXACT_TYPES", ())
    try:
        if not all(isinstance(it, str | int) for it in parser.INPUTS.values()):
            raise _NotInArrow
        makers = {
            name: _values_for(record, pa.struct(schemas[name]), inexact)
            for record, (name, _) in rows.TABLES.items()
        }
    except _NotInArrow:
        return rows.Parser

    class RecordParser(parser):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            rows.Parser(**options)  # refuses what only batches can do
            super().__init__(order=is_tagged, **options)
            self._row_options = {**options, "on_drop": None, "on_metrics": None}

        def stream(self, chunks: Iterable[Chunk], **inputs: Any) -> Iterator[Any]:
            self._set_inputs(inputs)
            chunks = full_chunks(chunks, self.CHUNK_SIZE)
            feeds = (methodcaller("feed", chunk) for chunk in chunks)
            for step in chain(feeds, [methodcaller("finish")]):
                before, batches = self.checkpoint(), step(self)
                if self._escaped:
                    # A column cannot tell such a byte from the text `\xNN`.
                    self._escaped.clear()
                    yield step(rows.Parser.restore(before, **self._row_options))
                elif is_tagged:
                    yield _in_stream_order(batches, makers)
                else:
                    each = [makers[name](it.to_struct_array()) for name, it in batches]
                    yield each[0] if len(each) == 1 else chain(*each)

    return RecordParser


def _in_stream_order(batches: list[Batch], makers: dict[str, _Values]) -> Iterator[Any]:
    """The last column of each batch has the numbers of its records."""
    sources = np.empty(sum(len(batch) for _, batch in batches), object)
    first = min((batch[-1][0].as_py() for _, batch in batches), default=0)
    for name, batch in batches:
        *columns, last = range(batch.num_columns)
        records = makers[name](batch.select(columns).to_struct_array())
        sources[batch[last].to_numpy() - first] = records
    return map(next, sources.flat)


def _values_for(hint: Any, type: pa.DataType, inexact: Collection[int]) -> _Values:
    """`hint` is the annotation of the values."""
    if type.id in inexact:
        raise _NotInArrow
    if get_origin(hint) in (Union, UnionType):
        others = [it for it in get_args(hint) if it is not NoneType]
        if len(others) == 1:
            return partial(_with_nulls, _values_for(others[0], type, inexact))
    elif get_origin(hint) is list and pa.types.is_list(type):
        return partial(_lists, _values_for(get_args(hint)[0], type.value_type, inexact))
    elif hasattr(hint, "_fields"):
        hints = get_type_hints(hint).values()
        parts = [_values_for(it, part.type, inexact) for it, part in zip(hints, type)]
        return partial(_named_tuples, hint, parts)
    elif pa.types.is_decimal(type):
        return partial(_decimals, hint)
    elif pa.types.is_timestamp(type):
        epoch = hint(1970, 1, 1, tzinfo=timezone.utc)
        return partial(_in_blocks, partial(_instants, epoch))
    elif hint in (int, float):
        return _numbers
    elif hint is str and pa.types.is_string(type):
        return _texts
    elif hint in (bool, str, bytes, date) or pa.types.is_time(type):
        return partial(_in_blocks, _plain_values)
    raise _NotInArrow


def _in_blocks(values: _Values, array: pa.Array) -> Iterable[Any]:
    """For `values` that are made all at once."""
    step = _VALUES_AT_A_TIME
    if len(array) <= step:
        return values(array)
    blocks = (array[at : at + step] for at in range(0, len(array), step))
    return chain.from_iterable(map(values, blocks))


def _numbers(array: pa.Array) -> Iterable[Any]:
    """The standard library's array makes each number as it is asked for, which NumPy's cannot."""
    numbers = array.to_numpy()
    if numbers.dtype == np.uint8:
        octets: bytes = numbers.tobytes()
        return octets
    packed = packed_array(numbers.dtype.char)
    packed.frombytes(numbers.view(np.uint8))
    return packed


def _texts(array: pa.Array) -> Iterable[Any]:
    """A column of single letters, such as tags and flags, is one text."""
    if not len(array):
        return ()
    _, offsets, data = array.buffers()
    ends = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset)
    if ends[-1] - ends[0] == len(array) and (ends[1:] > ends[:-1]).all():
        return str(data[int(ends[0]) : int(ends[-1])], "ascii")
    return _in_blocks(_plain_values, array)


def _plain_values(array: pa.Array) -> Iterable[Any]:
    values: list[Any] = array.to_numpy(zero_copy_only=False).tolist()
    return values


def _with_nulls(values: _Values, array: pa.Array) -> Iterable[Any]:
    if not array.null_count:
        return values(array)
    present = iter(values(array.drop_null()))
    sources = np.array([repeat(None), present], object)
    is_valid = array.is_valid().to_numpy(zero_copy_only=False)
    return map(next, sources.take(is_valid.view(np.uint8)).flat)


def _named_tuples(record: type, parts: list[_Values], array: pa.Array) -> Iterable[Any]:
    columns = [values(array.field(index)) for index, values in enumerate(parts)]
    tuples = zip(*columns) if columns else repeat((), len(array))
    return map(tuple.__new__, repeat(record), tuples)


def _lists(values: _Values, array: pa.Array) -> Iterable[Any]:
    offsets = array.offsets.to_numpy()
    counts = np.diff(offsets).tolist()
    items = iter(values(array.values[int(offsets[0]) : int(offsets[-1])]))
    return map(list, map(islice, repeat(items), counts))


def _decimals(kind: type, array: pa.Array) -> Iterable[Any]:
    return map(kind, _in_blocks(_plain_values, array.cast(pa.string())))


def _instants(epoch: datetime, array: pa.Array) -> Iterable[Any]:
    ticks = array.view(pa.int64()).to_numpy()
    micros, nanos = np.divmod(ticks, 1000 if array.type.unit == "ns" else 1)
    spans = micros.view("m8[us]").tolist()
    moments: list[Any] = list(map(datetime.__add__, repeat(epoch), spans))
    for index, extra in zip(np.flatnonzero(nanos).tolist(), nanos[nanos != 0].tolist()):
        moments[index].nanosecond = extra
    return moments
