"""Read files of ASN.1 BER records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import lru_cache
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ....datasets.runs import BatchRun
from ....runtime.drops import HEAD_BYTES, Drop
from ...config.code import read_source
from ...config.settings import Reader
from ...errors import BadFile, PipelineError
from .elements import Short, elements, end_of
from .grammar import BadGrammar, Grammar
from .types import Types

_LONGEST_RECORD = 16 << 20
_CHUNK = 1 << 20
_RECORDS_IN_A_BATCH = 1 << 13


class Records:
    """Decodes records of one type. If that is a CHOICE, each alternative is a table."""

    def __init__(self, text: str, type: str, zone: tzinfo | None) -> None:
        self._is_choice, (arrow, self._decode) = Types(Grammar(text), zone).root(type)
        tables = arrow if self._is_choice else [pa.field("Record", arrow)]
        self._bare = {t.name for t in tables if not pa.types.is_struct(t.type)}
        self.schemas = {
            t.name: pa.schema({"value": t.type} if t.name in self._bare else t.type)
            for t in tables
        }

    def decode(self, data: bytes, notes: Counter[str]) -> tuple[str, dict[str, Any]]:
        (element,) = elements(data, 0, len(data))
        table, value = "Record", self._decode(data, element, notes)
        if self._is_choice:
            ((table, value),) = value.items()
        return table, {"value": value} if table in self._bare else value


def load_grammar(reader: Reader) -> Records:
    try:
        text = "\n".join(read_source(path).decode("utf-8-sig") for path in reader.asn1)
        return _records_of(text, reader.asn1_type, reader.timezone)
    except RecursionError:
        raise PipelineError(f"{reader.asn1[0]}: a type is defined as itself") from None
    except (BadGrammar, UnicodeDecodeError) as error:
        raise PipelineError(f"{reader.asn1[0]}: {error}") from None


_records_of = lru_cache(maxsize=16)(Records)


def read_ber(
    reader: Reader,
    stream: IO[bytes],
    on_drop: Callable[[Drop], None],
    notes: Counter[str],
) -> Iterator[BatchRun]:
    grammar = load_grammar(reader)
    held: dict[str, dict[int, dict[str, Any]]] = {}  # by table and number
    noted: Counter[str] = Counter()  # of one record; it counts if that is kept
    count = size = 0

    def batches() -> Iterator[BatchRun]:
        for table, records in held.items():
            batch = pa.RecordBatch.from_pylist(
                [*records.values()], grammar.schemas[table]
            )
            yield BatchRun(table, batch, np.array([*records]))
        held.clear()

    for offset, data in _records(stream, reader.padding, notes):
        try:
            table, record = grammar.decode(data, noted)
        except (ValueError, OverflowError, RecursionError) as error:
            why = "it is nested too deep" if type(error) is RecursionError else error
            on_drop(Drop(offset, len(data), "undecodable", data[:HEAD_BYTES], str(why)))
            noted.clear()
            continue
        if noted:
            notes.update(noted)
            noted.clear()
        count, size = count + 1, size + len(data)
        held.setdefault(table, {})[count] = record
        if count % _RECORDS_IN_A_BATCH == 0 or size > _LONGEST_RECORD:
            yield from batches()
            size = 0
    yield from batches()


def _records(
    stream: IO[bytes], padding: bytes, notes: Counter[str]
) -> Iterator[tuple[int, bytes]]:
    data, origin, at = b"", 0, 0
    while True:
        start = at
        while at < len(data) and data[at] in padding:
            at += 1
        if at > start:
            notes["padding_bytes"] += at - start
        try:
            end = end_of(data, at, len(data))
        except Short:
            end = None
        except ValueError:
            raise BadFile(f"offset {origin + at}: no BER record starts here") from None
        if (end or len(data)) - at > _LONGEST_RECORD:
            raise BadFile(f"offset {origin + at}: a record is longer than 16 MiB")
        if end is not None:
            yield origin + at, data[at:end]
            at = end
        elif more := stream.read(_CHUNK):
            data, origin, at = data[at:] + more, origin + at, 0
        elif at < len(data):
            raise BadFile(f"offset {origin + at}: the file ends within a record")
        else:
            return
