"""Turn an input into numbered batches, and what does not parse into rejects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any

import numpy as np

from ...datasets.inputs import open_input
from ...datasets.rejects import drop_rejects, suspect_rejects
from ...datasets.runs import BatchRun, Run
from ...datasets.tables import Tables
from ...generator.loading import ParserFiles
from ...runtime.compression import compression_hint
from ...runtime.drops import Drop
from ..arrays import Part, as_batch, from_records, numbered
from ..config.hooks import Hook
from ..errors import BadFile, blaming_file
from ..file import File
from ..rejects import Rejects
from ..workers.orders import Order
from .definitions import reader_parser, scan_file

_ROWS_IN_A_BATCH = 1 << 16
_RECORDS_IN_A_BATCH = 1 << 13


class Reading:
    """One pass over one file."""

    def __init__(
        self, order: Order, file: File, rejects: Rejects, notes: Counter[str]
    ) -> None:
        reader, parser = order.reader, order.parser
        if parser and not parser.is_whole():
            parser = reader_parser(reader)
        self._reader = reader
        self._parser = parser
        self._waiting = order.waiting
        self._function = reader.function and reader.function.load()
        self._file = file
        self._rejects = rejects
        self._notes = notes
        self._opened = ExitStack()
        self._again: IO[bytes] | None = None
        self._first_drop: Drop | None = None
        self._last_drop: Drop | None = None
        self.records = self.suspects = self.drops = self.dropped_bytes = 0

    def __iter__(self) -> Iterator[Part]:
        with self._opened, blaming_file(self._function):
            for run in self._parsed(self._parser) if self._parser else self._unparsed():
                self.records += len(run.batch)
                for start in range(0, len(run.batch), _ROWS_IN_A_BATCH):
                    rows = slice(start, start + _ROWS_IN_A_BATCH)
                    piece = numbered(run.batch[rows], run.numbers[rows])
                    yield self._reader.table or run.table, piece
        if self._first_drop and not self.records:
            lack = "trusted" if self.suspects else "read"
            raise BadFile(f"no record could be {lack}: {self._first_drop}")

    def _unparsed(self) -> Iterator[BatchRun]:
        stream = self._opened.enter_context(open_input(self._file.path))
        if self._function:
            return _gathered(self._function(stream, self._file), self._reader.function)
        return self._decoded(stream)

    def _decoded(self, stream: IO[bytes]) -> Iterator[BatchRun]:
        from .asn1.reader import read_ber

        hint = compression_hint(stream.read(8))
        hint = hint and f" ({hint})"
        stream.seek(0)

        def on_drop(drop: Drop) -> None:
            self._drop(drop._replace(message=drop.message + hint))

        try:
            yield from read_ber(self._reader, stream, on_drop, self._notes)
        except BadFile as error:
            raise BadFile(f"{error}{hint}") from None

    def _parsed(self, parser: ParserFiles) -> Iterator[BatchRun]:
        self._tables = Tables(parser.rows())
        on_suspects = self._reject if self._reader.suspects == "reject" else None
        scan = scan_file(
            parser, self._file.path, self._drop, on_suspects, self._waiting
        )
        yield from scan.batches()
        metrics, last = scan.metrics, self._last_drop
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
        for reject in drop_rejects(drop, self._reopened):
            self._rejects.add(reject)

    def _reopened(self) -> IO[bytes]:
        if self._again is None:
            self._again = self._opened.enter_context(open_input(self._file.path))
        return self._again

    def _reject(self, runs: Sequence[Run], causes: dict[int, Drop]) -> None:
        for reject in suspect_rejects(runs, causes, self._tables):
            self.suspects += 1
            self._rejects.add(reject._replace(table=self._reader.table or reject.table))


def _gathered(items: Iterable[Any], hook: Hook | None) -> Iterator[BatchRun]:
    """A user's reader yields batches or records, either of them alone or after a table's name."""
    held: dict[str, dict[int, dict[str, Any]]] = {}  # by table and number
    count = 0

    def released(table: str) -> BatchRun:
        records = held.pop(table)
        return BatchRun(table, from_records([*records.values()]), np.array([*records]))

    for item in items:
        table, rows = (
            item if type(item) is tuple and len(item) == 2 else ("Record", item)
        )
        if isinstance(rows, dict):
            if not rows:
                raise BadFile(f"{hook} yielded a record without values")
            records, count = held.setdefault(table, {}), count + 1
            records[count] = dict(rows)  # the reader may fill it anew
            if len(records) == _RECORDS_IN_A_BATCH:
                yield released(table)
        else:
            if table in held:
                yield released(table)
            batch = as_batch(rows)
            yield BatchRun(table, batch, np.arange(len(batch)) + (count + 1))
            count += len(batch)
    yield from map(released, list(held))
