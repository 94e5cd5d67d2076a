"""The rows of a reject file, for drops and for suspects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

from ..generator import types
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
    run: Run, drops: list[Drop], tables: Tables, exact_text: bool = False
) -> list[Reject]:
    """`drops` has, for each record, the one that names it.

    Without `exact_text`, rows spell undecodable bytes as batches do.
    """
    causes = dict(zip(map(int, run.numbers), drops))
    rejects = []
    for part in [run] if isinstance(run, BatchRun) else run.by_class():
        if isinstance(part, BatchRun):
            table, record = part.table, tables.of_schema(part.table, part.batch.schema)
        else:
            table, record = tables.of_class(type(part.records[0]))
        for number, data in zip(map(int, part.numbers), _as_json(part, record)):
            data = (
                encode_lines([data]).decode()
                if exact_text
                else spell_undecoded(data, json=True)
            )
            comment = f"it may be part of the damage at offset {causes[number].offset}"
            rejects.append(Reject("suspect", comment, number, table, data=data))
    return rejects


def _as_json(run: Run, record: types.Tuple) -> Iterable[str]:
    text = RowText(json_layout(record, end=""), Counter(), Counter())
    if isinstance(run, BatchRun):
        from ..writers.arrow_values import python_values

        return text.lines(python_values(run.batch.to_struct_array(), record))
    return text.lines(run.records)
