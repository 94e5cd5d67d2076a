"""Turn an input into numbered batches, and what does not parse into rejects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np

from ...datasets.inputs import open_input
from ...generator.loading import ParserFiles
from ...runtime.drops import Drop
from ..arrays import Part, as_batch, from_records, numbered
from ..config.hooks import Hook
from ..config.settings import Reader
from ..errors import BadFile, blaming_file
from ..file import File
from ..rejects import Rejects
from .definitions import Parsing, reader_parser

_ROWS_IN_A_BATCH = 1 << 16
_RECORDS_IN_A_BATCH = 1 << 13
_BYTES_IN_A_CELL = 1 << 15  # as hex, this is still within what CSV readers take


class Reading:
    """One pass over one file."""

    def __init__(
        self,
        reader: Reader,
        parser: ParserFiles | None,
        file: File,
        rejects: Rejects,
        notes: Counter[str],
    ) -> None:
        if parser and not parser.path.exists():  # compiled on another machine
            parser = reader_parser(reader)
        self._reader = reader
        self._parser = parser
        self._function = reader.function and reader.function.load()
        self._file = file
        self._rejects = rejects
        self._notes = notes
        self._opened = ExitStack()
        self._again: IO[bytes] | None = None
        self._first_drop: Drop | None = None
        self._last_drop: Drop | None = None
        self.records = self.drops = self.dropped_bytes = 0

    def __iter__(self) -> Iterator[Part]:
        with self._opened, blaming_file(self._function):
            for table, batch in self._parts():
                for start in range(0, len(batch), _ROWS_IN_A_BATCH):
                    piece = batch[start : start + _ROWS_IN_A_BATCH]
                    numbers = np.arange(self.records + 1, self.records + 1 + len(piece))
                    self.records += len(piece)
                    yield self._reader.table or table, numbered(piece, numbers)
        if self._first_drop and not self.records:
            raise BadFile(f"no record could be read: {self._first_drop}")

    def _parts(self) -> Iterator[Part]:
        if self._parser:
            return self._parsed(self._parser)
        stream = self._opened.enter_context(open_input(self._file.path))
        if self._function:
            return _gathered(self._function(stream, self._file), self._reader.function)
        from .asn1.reader import read_ber

        return read_ber(self._reader, stream, self._drop, self._notes)

    def _parsed(self, parser: ParserFiles) -> Iterator[Part]:
        parsing = Parsing(parser, self._file.path, self._drop)
        yield from parsing
        metrics, last = parsing.metrics, self._last_drop
        self._notes.update(metrics.notes)
        self._notes.update(
            {f"escaped {name}": n for name, n in metrics.escaped.items()}
        )
        if (
            last is not None
            and last.line is None
            and last.offset + last.length >= metrics.n_bytes_received_total
            and self._reader.damaged_end == "fail"
        ):
            raise BadFile(f"the file cannot be read to its end: {last}")

    def _drop(self, drop: Drop) -> None:
        self.drops += 1
        self.dropped_bytes += drop.length
        self._first_drop = self._first_drop or drop
        self._last_drop = drop
        reason, comment = "unreadable", drop.message or drop.reason
        if drop.previous is not None:
            comment += f" (the record before, {drop.previous!r}, may be damaged too)"
        offset = drop.offset
        for data in self._dropped_bytes(drop):
            text = (
                data.hex()
                if drop.line is None
                else data.decode("utf-8", "backslashreplace")
            )
            self._rejects.add_bytes(reason, comment, drop.line, offset, len(data), text)
            reason, comment, offset = "continued", "", offset + len(data)

    def _dropped_bytes(self, drop: Drop) -> Iterator[bytes]:
        """A drop holds only its first bytes. The rest is read again."""
        if len(drop.head) >= drop.length:
            yield drop.head
            return
        if self._again is None:
            self._again = self._opened.enter_context(open_input(self._file.path))
        self._again.seek(drop.offset)
        for left in range(drop.length, 0, -_BYTES_IN_A_CELL):
            yield self._again.read(min(left, _BYTES_IN_A_CELL))


def _gathered(items: Iterable[Any], hook: Hook | None) -> Iterator[Part]:
    """A user's reader yields batches or records, either of them alone or after a table's name."""
    held: dict[str, list[dict[str, Any]]] = {}
    for item in items:
        table, rows = (
            item if type(item) is tuple and len(item) == 2 else ("Record", item)
        )
        if isinstance(rows, dict):
            if not rows:
                raise BadFile(f"{hook} yielded a record without values")
            records = held.setdefault(table, [])
            records.append(rows)
            if len(records) == _RECORDS_IN_A_BATCH:
                yield table, from_records(held.pop(table))
        else:
            if table in held:
                yield table, from_records(held.pop(table))
            yield table, as_batch(rows)
    for table, records in held.items():
        yield table, from_records(records)
