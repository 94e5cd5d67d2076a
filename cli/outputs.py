"""Where the records of `parse` go: one stream, or a folder with one table a structure."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import click

from ..datasets.runs import BatchRun
from ..datasets.tables import Tables
from ..generator import types
from ..generator.records import SINGLE
from ..writers import FORMATS, Writer, open_writer
from ..writers.base import Rows
from ..writers.lines import MixedJsonWriter, by_class
from .destination import Destination
from .messages import usage_error

Batches = Sequence[BatchRun]


class Output:
    _file: IO[bytes]  # the latest that was opened

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.records: Counter[str] = Counter()  # by table
        self._writers: list[Writer] = []

    @property
    def notes(self) -> Counter[str]:
        return sum((writer.notes for writer in self._writers), Counter())

    def flush(self) -> None:
        """Pass on what was written, for a reader that waits."""
        for writer in self._writers:
            writer.flush()
        self._file.flush()

    def take_escaped(self) -> Counter[str]:
        """The writers' counts since the last call."""
        escaped: Counter[str] = Counter()
        for writer in self._writers:
            writer.flush()
            escaped += writer.escaped
            writer.escaped.clear()
        return escaped

    def write_rows(self, records: Rows) -> None:
        raise NotImplementedError

    def write_batches(self, batches: Batches) -> None:
        raise NotImplementedError

    def close(self) -> None:
        for writer in self._writers:
            writer.close()


class _JsonOutput(Output):
    def __init__(self, tables: Tables, file: IO[bytes], threads: int) -> None:
        super().__init__(tables)
        for name, record in tables.known() if tables.tagged else ():
            if any(it.name == "_structure" for it in record.members):
                message = f"`{name}` has a field `_structure`, which in JSON Lines names the structure"
                raise usage_error(f"{message}: rename it, or choose another format")
        self._file = file
        self._writer = MixedJsonWriter(file, tables.of_class, tables.tagged, threads)
        self._writers.append(self._writer)

    def write_rows(self, records: Rows) -> None:
        for kind, count in Counter(map(type, records)).items():
            self.records[self.tables.of_class(kind)[0]] += count
        self._writer.write_rows(records)

    def write_batches(self, batches: Batches) -> None:
        import pyarrow as pa

        numbered = []
        for run in batches:
            name, batch = run.table, run.batch
            self.records[name] += batch.num_rows
            record = self.tables.of_schema(name, batch.schema)
            if self.tables.mixed:
                batch = batch.append_column("_number", pa.array(run.numbers))
                numbered.append((name, record, batch))
            else:
                self._writer.write_named(name, record, batch)
        self._writer.write_numbered(numbered)


class _TableOutput(Output):
    """Opens each table's file when its first record comes."""

    def __init__(
        self, tables: Tables, to: Destination, files: ExitStack, threads: int
    ) -> None:
        super().__init__(tables)
        self._to, self._threads = to, threads
        self._format = FORMATS[to.format]
        self._files = files
        self._open: dict[str, tuple[types.Tuple, Writer]] = {}
        self._stems: dict[str, str] = {}
        if not tables.mixed:
            self._file = files.enter_context(to.open())
        elif to.name == "-" or (os.path.exists(to.name) and not os.path.isdir(to.name)):
            raise usage_error(
                f"{to.format} holds one table, and there is one for each structure: "
                "give -o a folder, or choose one with --structure"
            )
        else:
            for name, _ in tables.known():
                self._path(name)

    def write_rows(self, records: Rows) -> None:
        for kind, group in by_class(records).items():
            name, record = self.tables.of_class(kind)
            self._writer(name, record).write_rows(group)
            self.records[name] += len(group)

    def write_batches(self, batches: Batches) -> None:
        for run in batches:
            record = self.tables.of_schema(run.table, run.batch.schema)
            self._writer(run.table, record).write_batch(run.batch)
            self.records[run.table] += run.batch.num_rows

    def flush(self) -> None:
        if not (self._format.columnar or self.tables.mixed):
            super().flush()

    def close(self) -> None:
        # Empty tables are written too, so that no file of an earlier run passes for new.
        for name, record in self.tables.known():
            if name not in self._open and (self.tables.mixed or not self._open):
                self._writer(name, record)
        if not (self._open or self.tables.mixed) and self._format.columnar:
            self._writer(SINGLE, types.Tuple(()))  # the input had not even a header
        super().close()

    def _writer(self, name: str, record: types.Tuple) -> Writer:
        if name not in self._open and (self.tables.mixed or not self._open):
            if self.tables.mixed:
                self._file = self._files.enter_context(self._to.open(self._path(name)))
            writer = open_writer(
                self._to.format,
                self._file,
                record,
                structure=name,
                threads=self._threads,
            )
            self._open[name] = record, writer
            self._writers.append(writer)
        first, found = self._open.get(name, (None, None))
        if found is None or (first is not record and first != record):
            raise click.ClickException(
                f"the columns change within the input, and {self._to.format} holds one "
                "table: parse the parts one by one, or write JSON Lines"
            )
        return found

    def _path(self, name: str) -> Path:
        """A name that stays in the folder, and differs from the others in more than case."""
        if name not in self._stems:
            stem = wanted = re.sub(r"[^\w.-]|^[.-]", "_", name)[:60] or "_"
            taken, number = {it.casefold() for it in self._stems.values()}, 1
            while stem.casefold() in taken:
                number += 1
                stem = f"{wanted}_{number}"
            self._stems[name] = stem
        return Path(self._to.name, self._stems[name] + self._format.suffix)


@contextmanager
def open_output(to: Destination, tables: Tables, threads: int) -> Iterator[Output]:
    """Files appear when the block ends without an error."""
    with ExitStack() as files:
        out: Output
        if to.format == "jsonl":
            out = _JsonOutput(tables, files.enter_context(to.open()), threads)
        else:
            out = _TableOutput(tables, to, files, threads)
        yield out
        out.close()
