"""The work of `parse`: each input through a scan, into the output and the reject file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import IO, Any, cast

from ..datasets.engines import Engine
from ..datasets.inputs import open_input
from ..datasets.rejects import Reject, drop_rejects, suspect_rejects
from ..datasets.runs import BatchRun, RowRun, Run
from ..datasets.scanning import Scan
from ..datasets.tables import Tables
from ..datasets.threads import WORTH_THREADS
from ..runtime.drops import DataError, Drop
from ..writers import Writer
from ..writers.base import shared_crew
from .engines import check_columns
from .inputs import Input
from .outputs import Output
from .pipes import Pipe, Recording
from .summary import Result


@dataclass(frozen=True)
class Conversion:
    engine: Engine
    out: Output
    format: str
    threads: int
    rejects: Writer | None
    progress: Callable[[IO[bytes], int], None]

    def read(self, result: Result, values: dict[str, Any]) -> None:
        """Fills `result` as it goes, so that an early end finds the drops there."""
        source, tables, json = result.source, self.out.tables, self.format == "jsonl"
        small = source.size is not None and source.size < WORTH_THREADS
        threads, is_checked = 1 if small else self.threads, tables.are_fixed
        with ExitStack() as stack:
            file = read = stack.enter_context(source.open(threads))
            rejecting = None
            if self.rejects:
                read, again = stack.enter_context(_rereadable(source, file))
                rejecting = _Rejecting(self.rejects, again, tables.whole(), result)
            scan = Scan(
                self.engine,
                read,
                rejecting.drop if rejecting else result.drops,
                on_suspects=rejecting.suspects if rejecting else None,
                structure=tables.only,
                columns=tables.columns if tables.are_fixed and not rejecting else None,
                inputs=values,
                file_time=source.remote.modified if source.remote else None,
                threads=threads,
                crew=shared_crew(threads) if threads > 1 else None,
                numbered=json and tables.mixed,
                live=isinstance(file, Pipe),
                exact_text=json,
                extra=False,  # as the row module has none
            )
            try:
                for runs in scan:
                    if runs and not is_checked:
                        check_columns(tables)
                        is_checked = True
                    self._write([tables.narrowed(run) for run in runs])
                    if source.size is None and _is_idle(file):
                        self.out.flush()
                    self.progress(file, scan.received)
            except DataError as error:
                result.unreadable = str(error)
        result.metrics = scan.metrics
        if self.engine.arrow:
            result.escaped = Counter({} if json else result.metrics.escaped)
        else:
            result.escaped = self.out.take_escaped()

    def _write(self, runs: list[Run]) -> None:
        if batches := [it for it in runs if isinstance(it, BatchRun) and len(it.batch)]:
            self.out.write_batches(batches)
        for run in runs:
            if isinstance(run, RowRun):
                self.out.write_rows(run.records)


def _is_idle(pipe: IO[bytes]) -> bool:
    """Whether the next read may have to wait."""
    return not (isinstance(pipe, Pipe) and pipe.look_ahead(1, seconds=0.01))


@contextmanager
def _rereadable(
    source: Input, file: IO[bytes]
) -> Iterator[tuple[IO[bytes], Callable[[], IO[bytes]]]]:
    """What to read in place of `file`, and a way to what has been read."""
    with ExitStack() as stack:
        if source.size is None or source.remote or source.name == "-":
            recording = stack.enter_context(Recording(file))
            yield cast(IO[bytes], recording), lambda: recording.copy
        else:
            yield file, cache(lambda: stack.enter_context(open_input(source.name)))


@dataclass(frozen=True)
class _Rejecting:
    writer: Writer
    again: Callable[[], IO[bytes]]
    tables: Tables
    result: Result

    def drop(self, drop: Drop) -> None:
        self.result.drops(drop)
        for reject in drop_rejects(drop, self.again):
            self._write([reject])

    def suspects(self, run: Run, drops: list[Drop]) -> None:
        self.result.suspects += len(drops)
        self._write(suspect_rejects(run, drops, self.tables))

    def _write(self, rejects: list[Reject]) -> None:
        if self.result.shares_rejects:
            label = self.result.source.label
            rejects = [it._replace(comment=f"{label}: {it.comment}") for it in rejects]
        self.writer.write_rows(rejects)
