"""The rows of a reject file, for drops and for suspects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import IO, NamedTuple

from ..generator.spl import parse_tuple
from ..runtime.drops import Drop
from ..writers.layout import json_layout
from ..writers.row_text import RowText, encode_lines, spell_undecoded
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


def suspect_rejects(
    runs: Sequence[Run],
    causes: dict[int, Drop],
    tables: Tables,
    exact_text: bool = False,
) -> list[Reject]:
    """By number. Without `exact_text`, rows spell undecodable bytes as batches do."""
    rejects = []
    for run in runs:
        for table, numbers, lines in _as_json(run, tables):
            for number, line in zip(map(int, numbers), lines):
                comment = (
                    f"it may be part of the damage at offset {causes[number].offset}"
                )
                data = (
                    encode_lines([line]).decode()
                    if exact_text
                    else spell_undecoded(line, json=True)
                )
                rejects.append(Reject("suspect", comment, number, table, data=data))
    return sorted(rejects, key=attrgetter("record"))


def _as_json(
    run: Run, tables: Tables
) -> Iterator[tuple[str, Iterable[int], Iterable[str]]]:
    """For each table, its name, and the numbers and lines of its records."""
    for part in [run] if isinstance(run, BatchRun) else run.by_class():
        if isinstance(part, BatchRun):
            from ..writers.arrow_values import python_values

            table, record = part.table, tables.of_schema(part.table, part.batch.schema)
            rows = python_values(part.batch.to_struct_array(), record)
        else:
            (table, record), rows = tables.of_class(type(part.records[0])), part.records
        text = RowText(json_layout(record, end=""), Counter(), Counter())
        yield table, part.numbers, text.lines(rows)
