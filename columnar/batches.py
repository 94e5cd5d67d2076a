"""From a stream of batches to the readers and tables that a companion returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast
from weakref import WeakKeyDictionary

import pyarrow as pa

from ..runtime.drops import DataError
from ..runtime.metrics import Metrics
from ..runtime.parser import Chunk, StreamParser
from ..runtime.reader import Reader, Source

Batch = tuple[str, pa.RecordBatch]  # with the name of its table
_READERS: WeakKeyDictionary[Any, Reader[Batch]] = WeakKeyDictionary()


def metrics(reader: pa.RecordBatchReader) -> Metrics:
    """The metrics of a reader that `read` returned. pyarrow's class has no room for them."""
    return _READERS[reader].metrics


def chosen_schemas(
    schemas: dict[str, pa.Schema], structure: str | None, columns: Sequence[str] | None
) -> dict[str, pa.Schema]:
    """The tables that a parser is asked for, each with those of `columns` that it has."""
    if structure is not None:
        if structure not in schemas:
            raise ValueError(f"structure is one of {list(schemas)}")
        schemas = {structure: schemas[structure]}
    if columns is None:
        return schemas
    if isinstance(columns, str):
        raise TypeError(f"columns is a list of names, such as [{columns!r}]")
    known = dict.fromkeys(name for it in schemas.values() for name in it.names)
    wanted: dict[str, None] = {}
    for name in columns:
        if name not in known:
            raise ValueError(f"no column is named {name!r}: there are {list(known)}")
        if name in wanted:
            raise ValueError(f"the column {name!r} is chosen twice")
        wanted[name] = None
    return {
        table: pa.schema(it.field(n) for n in wanted if it.get_field_index(n) >= 0)
        for table, it in schemas.items()
    }


def schemas_of(pairs: Reader[Batch]) -> dict[str, pa.Schema]:
    schemas: dict[str, pa.Schema] = cast(Any, pairs.parser).schemas
    return schemas


def full_chunks(pieces: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """Joins what pipes and codecs give, since each batch has a fixed cost."""
    held: list[Chunk] = []
    total = 0
    try:
        for piece in pieces:
            held.append(piece)
            total += len(piece)
            if total >= size:
                yield piece if len(held) == 1 else b"".join(held)
                held, total = [], 0
            elif not isinstance(memoryview(piece).obj, bytes):
                held[-1] = bytes(piece)  # its owner may read the next one into it
    except Exception:  # of the source: it comes after the records before it
        if held:
            yield b"".join(held)
        raise
    if held:
        yield held[0] if len(held) == 1 else b"".join(held)


def read_table(
    parser: type[StreamParser[Batch]],
    schemas: dict[str, pa.Schema],
    source: Source,
    structure: str | None,
    options: dict[str, Any],
) -> pa.RecordBatchReader:
    """`parser` takes the option `structure`, and may leave the other tables unbuilt."""
    if structure is None and len(schemas) == 1:
        (structure,) = schemas
    if structure is None or structure not in schemas:
        raise ValueError(f"pass structure= one of {list(schemas)}, or call tables()")
    pairs = Reader(parser, source, {**options, "structure": structure})
    wanted = (batch for name, batch in pairs if name == structure)
    return batch_reader(pairs, schemas_of(pairs)[structure], wanted)


def batch_reader(
    pairs: Reader[Batch], schema: pa.Schema, batches: Iterator[pa.RecordBatch]
) -> pa.RecordBatchReader:
    """A reader of `batches`, which come from `pairs`."""

    def warning_of_drops() -> Iterator[pa.RecordBatch]:
        # A query may stop after any batch, and pyarrow does not tell us when it closes.
        for batch in batches:
            if pairs.feeder.warn:
                pairs.feeder.warn()
            yield batch

    reader = pa.RecordBatchReader.from_batches(schema, warning_of_drops())
    _READERS[reader] = pairs
    return reader


def read_tables(pairs: Reader[Batch]) -> dict[str, pa.Table]:
    schemas = schemas_of(pairs)
    found: dict[str, list[pa.RecordBatch]] = {name: [] for name in schemas}

    def joined() -> dict[str, pa.Table]:
        return {
            name: pa.Table.from_batches(batches, None if batches else schemas[name])
            for name, batches in found.items()
        }

    try:
        for name, batch in pairs:
            found.setdefault(name, []).append(batch)
    except DataError as error:
        error.tables = joined()
        raise
    return joined()
