"""Read files of ASN.1 BER records with asn1tools."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import asn1tools
import pyarrow as pa
from asn1tools.codecs import ber

from ....runtime.drops import HEAD_BYTES, Drop
from ...arrays import Part
from ...config.settings import Reader
from ...errors import BadFile, PipelineError
from .types import Types

_LONGEST_RECORD = 16 << 20
_CHUNK = 1 << 20
_RECORDS_IN_A_BATCH = 1 << 13


class Grammar:
    """Decodes records of one type. If that is a CHOICE, each alternative is a table."""

    def __init__(self, files: tuple[Path, ...], type: str) -> None:
        try:
            modules = asn1tools.parse_string(
                "\n".join(f.read_text("utf-8-sig") for f in files)
            )
            self._compiled = asn1tools.compile_dict(modules, "ber")
        except (asn1tools.Error, ValueError) as error:
            raise PipelineError(f"{files[0]}: {error}") from None
        if type not in self._compiled.types:
            raise PipelineError(
                f"{files[0]}: no type, or more than one, is named `{type}`"
            )
        self._type = type
        self._is_choice, self._tables = Types(modules).tables(type)
        self.schemas = {
            name: pa.schema(form.arrow) for name, form in self._tables.items()
        }

    def decode(self, data: bytes) -> tuple[str, dict[str, Any]]:
        value, table = self._compiled.decode(self._type, data), "Record"
        if self._is_choice:
            table, value = value
            if table is None:
                raise ValueError(f"the tag is no alternative of {self._type}")
        return table, self._tables[table].convert(value)


def load_grammar(reader: Reader) -> Grammar:
    stamps = tuple(path.stat().st_mtime_ns for path in reader.asn1)
    return _grammar(reader.asn1, reader.asn1_type, stamps)


@lru_cache(maxsize=16)
def _grammar(files: tuple[Path, ...], type: str, stamps: tuple[int, ...]) -> Grammar:
    return Grammar(files, type)


def read_ber(
    reader: Reader,
    stream: IO[bytes],
    on_drop: Callable[[Drop], None],
    notes: Counter[str],
) -> Iterator[Part]:
    grammar = load_grammar(reader)
    held: dict[str, list[dict[str, Any]]] = {}
    count = size = 0

    def batches() -> Iterator[Part]:
        for table, records in held.items():
            yield table, pa.RecordBatch.from_pylist(records, grammar.schemas[table])
        held.clear()

    for offset, data in _records(stream, reader.padding, notes):
        try:
            table, record = grammar.decode(data)
        except Exception as error:  # asn1tools lets built-in errors through on bad data
            on_drop(
                Drop(offset, len(data), "undecodable", data[:HEAD_BYTES], str(error))
            )
            continue
        held.setdefault(table, []).append(record)
        count, size = count + 1, size + len(data)
        if count == _RECORDS_IN_A_BATCH or size > _LONGEST_RECORD:
            yield from batches()
            count = size = 0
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
        end = _end_of_value(data, at)
        if end is not None:
            yield origin + at, data[at:end]
            at = end
        elif len(data) - at > _LONGEST_RECORD:
            raise BadFile(f"offset {origin + at}: a record is longer than 16 MiB")
        elif more := stream.read(_CHUNK):
            data, origin, at = data[at:] + more, origin + at, 0
        elif at < len(data):
            raise BadFile(f"offset {origin + at}: the file ends within a record")
        else:
            return


def _end_of_value(data: bytes, at: int) -> int | None:
    """None if `data` ends before the value does."""
    depth = 0  # of values without a length, which end at two zero bytes
    try:
        while True:
            if depth and data[at : at + 2] == b"\0\0":
                depth, at = depth - 1, at + 2
            else:
                length, at = ber.decode_length(
                    data, ber.skip_tag(data, at), enforce_definite=False
                )
                depth += length is None
                at += length or 0
            if not depth:
                return at
    except (asn1tools.DecodeError, IndexError):
        return None
