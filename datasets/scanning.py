"""One pass over one input, with either engine. `parse`, the pipeline and datasets read by it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cache, partial
from io import BufferedReader
from itertools import chain
from operator import methodcaller
from typing import TYPE_CHECKING, Any, cast
from weakref import proxy

from ..runtime.drops import Drop
from ..runtime.metrics import Metrics
from ..runtime.reader import Feeder, Source
from .engines import Engine
from .runs import BatchRun, RowRun, Run
from .suspects import OnSuspects, Quarantine
from .tables import Tables, has_fixed_tables

if TYPE_CHECKING:
    from ..columnar.crew import Crew

_COMPANION_CHUNK = 1 << 20


class Scan:
    """Gives the runs of each chunk. Raises DataError if the input cannot be read to its end."""

    def __init__(
        self,
        engine: Engine,
        source: Source,
        on_drop: Callable[[Drop], object],
        *,
        on_suspects: OnSuspects | None = None,  # takes them in place of the caller
        structure: str | None = None,
        columns: Sequence[str] | None = None,  # batches may lack the others
        inputs: dict[str, Any] | None = None,
        file_time: Callable[[], datetime | None] | None = None,  # for yearless dates
        state: bytes | None = None,  # a checkpoint to go on from
        is_start: bool = True,  # whether `source` starts where its file does
        is_end: bool = True,  # and ends there
        threads: int = 1,
        crew: Crew | None = None,  # lends its threads
        largest_chunk: int | None = None,
        numbered: bool = True,  # else batches may have no numbers
        live: bool = False,  # wait for no full chunk
        exact_text: bool = False,  # give rows for a chunk with bytes that do not decode
        as_batches: bool = False,  # the row module too gives runs as a companion does
        extra: bool = True,  # else each header of the input gives its own columns
    ) -> None:
        self._engine = engine
        self._structure = structure
        self._as_batches = as_batches
        self._quarantine = Quarantine(on_suspects) if on_suspects else None
        self._reports: list[Metrics] = []
        self._escaped: dict[str, int] = {}
        self._notes: dict[str, int] = {}
        self._count = 0
        self._numbered = numbered or bool(on_suspects)
        self._ordered = engine.rows.TAGGED and self._numbered
        # No callback may lead back here: in a cycle, the parser's last chunk would linger.
        if self._quarantine:
            on_drop = partial(self._quarantine.note, then=on_drop)
        feeder = (Feeder if is_start else _Resuming)(on_drop)
        options: dict[str, Any] = {
            "on_drop": feeder.report,
            "on_metrics": self._reports.append,
        }
        parser = _in_full_chunks(engine) if as_batches else engine.rows.Parser
        if engine.arrow:
            parser = _batch_parser(engine, live, exact_text)
            options |= {"structure": structure, "threads": threads}
            if columns is not None:
                options["columns"] = columns
            if self._ordered:
                options["order"] = True
            if not (extra or has_fixed_tables(engine.rows)):
                options["extra"] = False
        if file_time and hasattr(parser, "take_file_time"):
            options["file_time"] = file_time()
        self.parser = parser.restore(state, **options) if state else parser(**options)
        self.parser.crew, size = crew, parser.CHUNK_SIZE
        is_read_in_place = type(source) is BufferedReader and source.seekable()
        if is_read_in_place and not on_suspects:  # for which whole chunks are held back
            size = getattr(parser, "bulk_size", lambda: size)()
        self.parser.CHUNK_SIZE = min(size, largest_chunk or size)
        if not is_end:  # an unfinished record is the next part's
            self.parser.finish = partial(catch_up, proxy(self.parser))
        self._chunks = feeder.feed(self.parser, source, inputs or {})
        next(self._chunks)  # opens the file, so that a wrong path raises here

    def __iter__(self) -> Generator[list[Run], None, None]:
        with closing(self._chunks):
            chunks: Iterator[list[Run]] = map(self._runs, self._chunks)
            if self._quarantine:
                chunks = self._quarantine.screen(chunks, self.parser)
            yield from chunks

    def batches(self) -> Iterator[BatchRun]:
        """Of a scan with `as_batches`."""
        return cast("Iterator[BatchRun]", chain.from_iterable(self))

    @property
    def received(self) -> int:
        """Bytes so far, after decompression."""
        return int(self.parser.metrics.n_bytes_received_total)

    @property
    def metrics(self) -> Metrics:
        """At the end, those of the last report: the parser has reset since."""
        now: Metrics = self.parser.metrics
        metrics = self._reports[-1] if self._reports else now
        return metrics._replace(
            escaped={**now.escaped, **self._escaped}, notes={**now.notes, **self._notes}
        )

    def _runs(self, items: list[Any]) -> list[Run]:
        if self._engine.arrow and not isinstance(items, _Records):
            runs = [self._batch_run(*pair) for pair in items]
            return [it for it in runs if self._structure in (None, it.table)]
        self._count += len(items)
        if self._engine.arrow:  # the batches before may have left tables out
            self._count = self.parser.metrics.n_tuples_sent_total
        run = RowRun(items, range(self._count - len(items) + 1, self._count + 1))
        if self._structure is not None:
            tables = self._engine.rows.TABLES
            run = run.where([tables[type(it)][0] == self._structure for it in items])
        if self._as_batches:
            names = [name for name, _ in self._engine.rows.TABLES.values()]
            batches = map(self._as_batch, run.by_class())
            return [*sorted(batches, key=lambda it: names.index(it.table))]
        return [run] if run.records else []

    def _batch_run(self, table: str, batch: Any) -> BatchRun:
        import numpy as np

        if not self._numbered:
            return BatchRun(table, batch, np.empty(0, np.int64))
        if self._ordered:
            *columns, last = range(batch.num_columns)
            numbers = np.frombuffer(
                batch.column(last).buffers()[1], np.int64, len(batch)
            )
            return BatchRun(table, batch.select(columns), numbers)
        first, self._count = self._count + 1, self._count + len(batch)
        return BatchRun(table, batch, np.arange(first, self._count + 1))

    def _as_batch(self, run: RowRun) -> BatchRun:
        import numpy as np
        import pyarrow as pa

        from ..columnar.from_rows import batch_from_rows

        table, record = Tables(self._engine.rows).of_class(type(run.records[0]))
        schema = pa.schema(record.arrow(pa))
        batch = batch_from_rows(run.records, schema, self._escaped, self._notes)
        return BatchRun(table, batch, np.array(run.numbers, np.int64))


def catch_up(parser: Any) -> list[Any]:
    """Parse all that can be decided. To keep its time linear, a parser may put that off."""
    items: list[Any] = parser._advance(b"", False)
    parser._deliver_drops()
    return items


class _Resuming(Feeder):
    _hint = ""  # only a file's first bytes say whether it is compressed


class _Records(list[Any]):
    """Rows, in a stream of batches."""


@cache
def _in_full_chunks(engine: Engine) -> Any:
    """The row parser. Chunks decide how tables take turns, and drops with suspects."""
    from ..columnar.batches import full_chunks

    class Parser(engine.rows.Parser):  # type: ignore[misc, name-defined]
        def stream(self, chunks: Iterable[Any], **inputs: Any) -> Any:
            return super().stream(full_chunks(chunks, _COMPANION_CHUNK), **inputs)

    return Parser


@cache
def _batch_parser(engine: Engine, live: bool, exact_text: bool) -> Any:
    assert engine.arrow
    if not (live or exact_text):
        return engine.arrow.Parser

    from ..columnar.batches import full_chunks

    class Parser(engine.arrow.Parser):  # type: ignore[misc, name-defined]
        def stream(self, chunks: Iterable[Any], **inputs: Any) -> Iterator[list[Any]]:
            """Each chunk's batches at once, or its rows where a batch would not be exact.

            A batch cannot tell a byte that does not decode from the text `\\xNN`.
            """
            if not live:
                chunks = full_chunks(chunks, self.CHUNK_SIZE)
            feeds = (methodcaller("feed", chunk, **inputs) for chunk in chunks)
            for step in chain(feeds, [methodcaller("finish")]):
                before, escaped = self.checkpoint(), self.metrics.escaped
                batches = step(self)
                if exact_text and self.metrics.escaped != escaped:
                    yield _Records(step(engine.rows.Parser.restore(before)))
                else:
                    yield batches

    return Parser
