"""From a stream of batches to the readers and tables that a companion returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any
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


def full_chunks(pieces: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """Joins what pipes and codecs give, since each batch has a fixed cost."""
    held: list[Chunk] = []
    total = 0
    for piece in pieces:
        held.append(piece)
        total += len(piece)
        if total >= size:
            yield piece if len(held) == 1 else b"".join(held)
            held, total = [], 0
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
    return batch_reader(pairs, schemas[structure], wanted)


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


def read_tables(
    pairs: Reader[Batch], schemas: dict[str, pa.Schema]
) -> dict[str, pa.Table]:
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
