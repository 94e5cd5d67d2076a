"""The work of `parse`: each input through a scan, into the output and the reject file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, Any

from ..datasets.engines import Engine
from ..datasets.runs import BatchRun, RowRun, Run
from ..datasets.scanning import Scan
from ..datasets.threads import WORTH_THREADS
from ..datasets.urls import without_secrets
from ..generator.frozen import frozen
from ..runtime.drops import DataError
from ..writers.base import shared_crew
from .engines import check_columns
from .outputs import Output
from .pipes import Pipe
from .rejects import RejectFile
from .summary import Result

_ROWS_HELD = 16 << 20  # bytes of input, however few records they are


@frozen
class Conversion:
    engine: Engine
    out: Output
    format: str
    threads: int
    rejects: RejectFile | None
    progress: Callable[[IO[bytes], int], None]

    def read(self, result: Result, values: dict[str, Any]) -> None:
        """Fills `result` as it goes, so that an early end finds the drops there."""
        source, tables, json = result.source, self.out.tables, self.format == "jsonl"
        small = source.size is not None and source.size < WORTH_THREADS
        threads, is_checked = 1 if small else self.threads, tables.are_fixed
        with ExitStack() as stack:
            file = read = stack.enter_context(source.open(threads))
            if rejects := self.rejects:
                read = stack.enter_context(rejects.reading(result, file))
            scan = Scan(
                self.engine,
                read,
                rejects.drop if rejects else result.drops,
                on_suspects=rejects.suspects if rejects else None,
                structure=tables.only,
                columns=tables.columns if tables.are_fixed and not rejects else None,
                inputs=values,
                file_time=source.remote.modified if source.remote else None,
                threads=threads,
                crew=shared_crew(threads) if threads > 1 else None,
                numbered=json and tables.mixed,
                live=isinstance(file, Pipe),
                exact_text=json,
                extra=False,  # as the row module has none
            )
            due = _ROWS_HELD
            try:
                for runs in scan:
                    if runs and not is_checked:
                        check_columns(tables)
                        is_checked = True
                    self._write([tables.narrowed(run) for run in runs])
                    if source.size is None and _is_idle(file):
                        self.out.flush()
                    if not self.engine.arrow and scan.received >= due:
                        result.escaped += self.out.take_escaped()  # and lets rows go
                        due = scan.received + _ROWS_HELD
                    self.progress(file, scan.received)
            except DataError as error:
                result.unreadable = without_secrets(str(error))
        result.metrics = scan.metrics
        if self.engine.arrow:
            result.escaped = Counter({} if json else result.metrics.escaped)
        else:
            result.escaped += self.out.take_escaped()

    def _write(self, runs: list[Run]) -> None:
        if batches := [it for it in runs if isinstance(it, BatchRun) and len(it.batch)]:
            self.out.write_batches(batches)
        for run in runs:
            if isinstance(run, RowRun):
                self.out.write_rows(run.records)


def _is_idle(pipe: IO[bytes]) -> bool:
    """Whether the next read may have to wait."""
    return not (isinstance(pipe, Pipe) and pipe.look_ahead(1, seconds=0.01))
