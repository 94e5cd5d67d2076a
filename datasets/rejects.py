"""The rows of a reject file, for drops and for suspects."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from ..generator import types
from ..generator.spl import parse_tuple
from ..runtime.drops import Drop
from ..writers import open_writer
from .runs import BatchRun, Run
from .tables import Tables

REJECT = parse_tuple(
    "tuple<rstring reason, rstring comment, optional<int64> record,"
    " optional<rstring> table, optional<int64> line, optional<int64> offset,"
    " optional<int64> length, optional<rstring> data>"
)
_BYTES_IN_A_CELL = 1 << 15  # as hex, this is still within what CSV readers take


class Reject(NamedTuple):
    reason: str
    comment: str
    record: int | None = None
    table: str | None = None
    line: int | None = None
    offset: int | None = None
    length: int | None = None
    data: str | None = None


def drop_rejects(drop: Drop, again: Callable[[], IO[bytes]]) -> Iterator[Reject]:
    """A drop holds only its first bytes. `again` gives the input, to seek the rest in."""
    reason, comment, offset = "unreadable", drop.message or drop.reason, drop.offset
    for data in _dropped_bytes(drop, again):
        is_binary = drop.line is None
        text = data.hex() if is_binary else data.decode("utf-8", "backslashreplace")
        yield Reject(reason, comment, None, None, drop.line, offset, len(data), text)
        reason, comment, offset = "continued", "", offset + len(data)


def _dropped_bytes(drop: Drop, again: Callable[[], IO[bytes]]) -> Iterator[bytes]:
    if len(drop.head) >= drop.length:
        yield drop.head
        return
    file = again()
    file.seek(drop.offset)
    for left in range(drop.length, 0, -_BYTES_IN_A_CELL):
        yield file.read(min(left, _BYTES_IN_A_CELL))


def suspect_rejects(run: Run, drops: list[Drop], tables: Tables) -> list[Reject]:
    """`drops` has, for each record, the one that names it."""
    causes = dict(zip(map(int, run.numbers), drops))
    rejects = []
    for part in [run] if isinstance(run, BatchRun) else run.by_class():
        if isinstance(part, BatchRun):
            table, record = part.table, tables.of_schema(part.table, part.batch.schema)
        else:
            table, record = tables.of_class(type(part.records[0]))
        for number, data in zip(map(int, part.numbers), _as_json(part, record)):
            comment = f"it may be part of the damage at offset {causes[number].offset}"
            rejects.append(Reject("suspect", comment, number, table, data=data))
    return rejects


def _as_json(run: Run, record: types.Tuple) -> list[str]:
    lines = io.BytesIO()
    writer = open_writer("jsonl", lines, record)
    if isinstance(run, BatchRun):
        from ..writers.arrow_values import python_values

        writer.write_rows(python_values(run.batch.to_struct_array(), record))
    else:
        writer.write_rows(run.records)
    writer.close()
    return lines.getvalue().decode().split("\n")[:-1]
