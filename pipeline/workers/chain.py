"""What a worker does with one file. It writes only to that file's folder in the staging area.

Without a context, `process` does it all. With one, `prepare` spools the records, the
coordinator marks duplicates, and `deliver` writes the rest.
"""

from __future__ import annotations

import os
import socket
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ..arrays import (
    Part,
    Vector,
    record_numbers,
    select,
    to_arrow,
    unnumbered,
)
from ..commit.sinks import Widened, write_rejects, write_results
from ..config.hooks import Hook
from ..dedup import files as key_files
from ..dedup.hashing import FileKeys
from ..dedup.store import stage_keys
from ..disk import sync
from ..errors import PipelineError, blaming_file, describe
from ..file import copy_of
from ..intake.rest import Rest, copy_beginning
from ..lookups.store import open_lookups
from ..readers.reading import Reading
from ..rejects import Rejects
from ..steps.running import Step, check_errors, tap
from ..steps.schemas import Fitting
from .orders import Decision, Order, Prepared, Result, Tally
from .spool import Chunk, Spool

Outcome = TypeVar("Outcome")


def process(order: Order) -> Result:
    return _attempts(order, lambda work: work.process())


def prepare(order: Order) -> Prepared | Result:
    return _attempts(order, lambda work: work.prepare())


def deliver(order: Order, prepared: Prepared, decision: Decision) -> Result:
    return _attempts(order, lambda work: work.deliver(prepared, decision))


def _attempts(order: Order, task: Callable[[_Work], Outcome]) -> Outcome | Result:
    schemas: dict[str, pa.Schema] = {}
    for _ in range(3):
        work = _Work(order, schemas)
        try:
            return task(work)
        except Widened:
            continue
        except (OSError, PipelineError):
            raise  # not about this file: the staging area, or the configuration
        except Exception as error:
            return Result("failed", describe(error), Tally(errors=work.file.errors))
    return Result("failed", "the steps give other columns each time they run")


class _Work:
    def __init__(self, order: Order, schemas: dict[str, pa.Schema]) -> None:
        self._order = order
        self._config = order.config
        self._schemas = schemas
        # Its files start with this name. An earlier attempt may still be writing its own.
        self._stem = order.folder / os.urandom(8).hex()
        self._rejects = Rejects(self._stem.with_suffix(".rejects"))
        self._tally = Tally()
        self.file = copy_of(order.file, open_lookups(order.lookups))

    def process(self) -> Result:
        if known := self._known():
            return known
        return self._write(self._transformed(), [], [])

    def prepare(self) -> Prepared | Result:
        if known := self._known():
            return known
        dedup, rows = self._config.dedup, 0
        spool = Spool(self._stem.with_suffix(".records"))
        keys = FileKeys(self._order, self._stem)
        for chunk in self._transformed():
            spool.write(chunk)
            for table, batch in chunk:
                if dedup and dedup.covers(table):
                    self._tally.keyed.add(table)
                    keyless = keys.add(table, self.file.group, batch, rows)
                    self._tally.null_keys += keyless
                rows += len(batch)
        keys.close()
        self._rejects.flush()
        file = replace(self.file, lookups={})
        return Prepared(
            spool,
            keys.sorter.keys,
            keys.sorter.repeated,
            keys.former.keys if keys.former else None,
            self._rejects.spool,
            rows,
            file,
            self._tally,
        )

    def deliver(self, prepared: Prepared, decision: Decision) -> Result:
        self._tally = prepared.tally.copy()
        self.file = copy_of(decision.file, self.file.lookups)
        marks = key_files.numbers_in(decision.marks, np.int64)
        chunks = self._unmarked(prepared.records, marks, decision.names)
        keys = self._stage_keys(prepared, decision, marks)
        earlier = [prepared.rejects, decision.rejects]
        return replace(self._write(chunks, decision.tables.parts(), earlier), keys=keys)

    def _known(self) -> Result | None:
        with blaming_file():
            found = self._order.namesakes.compare(self.file.path)
        self._tally.digest, self._tally.warning = found.digest, found.warning
        if found.beginning:
            return Result("longer", beginning=found.beginning)
        return Result("duplicate", tally=self._tally) if found.is_duplicate else None

    def _undelivered(self, reading: Reading) -> Iterator[Part]:
        order, tally, file = self._order, self._tally, self.file
        if not order.delivered:
            yield from reading
            return
        path = copy_beginning(
            file.path, order.delivered.size, self._stem.with_suffix(".beginning")
        )
        start = replace(file, path=path, counters=Counter())
        unheard = Rejects(self._stem.with_suffix(".unheard"))
        beginning = Reading(order, start, unheard, Counter())
        rest = Rest(beginning, self._stem, self._rejects)
        yield from rest.of(reading)
        tally.changed = rest.changed + rest.lacking
        tally.read += rest.lacking
        tally.duplicates += rest.same
        tally.rejected += tally.changed

    def _transformed(self) -> Iterator[Chunk]:
        config, tally, reader = self._config, self._tally, self._order.reader
        if config.ingest.prepare:
            function = config.ingest.prepare.load()
            with blaming_file(function):
                function(self.file)
        reading = Reading(self._order, self.file, self._rejects, tally.notes)
        stages = [
            self._stage(reader.convert, Step.transform),
            self._tap("read"),
            self._stage(config.validate, Step.validate),
            self._stage(config.transform, Step.transform),
            self._tap("transformed"),
        ]
        for part in self._undelivered(reading):
            chunk = [part]
            for stage in stages:
                chunk = stage(chunk)
            tally.rejected += len(part[1]) - _count_records(chunk)
            yield chunk
        tally.read += reading.records + reading.suspects + reading.drops
        tally.rejected += reading.suspects + reading.drops
        tally.drops, tally.dropped_bytes = reading.drops, reading.dropped_bytes
        check_errors(self.file, reading.records, config.max_errors)

    def _unmarked(
        self, spool: Spool, marks: Vector, names: dict[int, str]
    ) -> Iterator[Chunk]:
        policy = self._config.dedup and self._config.dedup.duplicates
        show, tally, row = self._tap("deduplicated"), self._tally, 0
        for chunk in spool.chunks():
            unique, kept = [], []
            for table, batch in chunk:
                mine, row = marks[row : row + len(batch)], row + len(batch)
                accepted = mine != key_files.REFUSED
                duplicate = accepted & (mine != 0)
                tally.duplicate_rows += int(np.count_nonzero(duplicate))
                if policy == "flag":
                    batch = batch.append_column("duplicate", to_arrow(duplicate))
                elif duplicate.any():
                    if policy == "reject":
                        comments = _first_seen(mine[duplicate], names)
                        self._rejects.add_rows(
                            "duplicate", comments, table, select(batch, duplicate)
                        )
                    batch, accepted = select(batch, ~duplicate), accepted[~duplicate]
                unique.append((table, batch))
                kept.append((table, select(batch, accepted)))
            tally.duplicates += _count_records(chunk) - _count_records(unique)
            tally.rejected += _count_records(unique) - _count_records(kept)
            yield show([part for part in kept if len(part[1])])

    def _stage_keys(
        self, prepared: Prepared, decision: Decision, marks: Vector
    ) -> Path | None:
        if not decision.new_keys:
            return None

        def new(block: Vector) -> Vector:
            return block.compress(
                marks[block[:, key_files.ROW].view(np.int64)] <= 0, axis=0
            )

        entries = map(new, key_files.blocks(prepared.keys))
        return stage_keys(self._stem, entries, decision.new_keys, decision.file_id)

    def _write(
        self, chunks: Iterable[Chunk], extra: Iterable[Part], rejects: list[Spool]
    ) -> Result:
        output, tally, file = self._config.output, self._tally, self.file
        finish = self._stage(self._config.post_context, Step.transform)
        show = self._tap("written")
        fitting = Fitting(self._config, self._order.schemas)

        def finished() -> Iterator[Part]:
            for chunk in chunks:
                result = show(finish(chunk))
                written = _count_records(result)
                tally.rejected += _count_records(chunk) - written
                tally.written += written
                yield from result

        def counted() -> Iterator[Part]:
            for table, batch in chain(finished(), extra):
                tally.rows[table] += len(batch)
                yield table, fitting.fit(table, unnumbered(batch))

        staged = write_results(
            counted(), output, file, self._stem, self._schemas, tally.notes
        )
        check_errors(file, tally.read - tally.drops, self._config.max_errors)
        tally.errors, tally.warning = file.errors, file.first_error or tally.warning
        self._rejects.flush()
        lost = chain.from_iterable(
            spool.parts() for spool in (*rejects, self._rejects.spool)
        )
        staged += write_rejects(lost, output, file, self._stem, tally.notes)
        sync(self._order.folder)
        tally.counters = file.counters
        tally.worker = f"{socket.gethostname()}:{os.getpid()}"
        return Result("processed", tally=tally, staged=staged, schemas=fitting.learnt)

    def _stage(
        self,
        hook: Hook | None,
        run: Callable[[Step, str, pa.RecordBatch], Iterator[Part]],
    ) -> Callable[[Chunk], Chunk]:
        if hook is None:
            return lambda chunk: chunk
        step = Step(hook, self.file, self._rejects)
        return lambda chunk: [
            out for part in chunk for out in run(step, *part) if len(out[1])
        ]

    def _tap(self, name: str) -> Callable[[Chunk], Chunk]:
        if name not in self._config.taps:
            return lambda chunk: chunk
        show = tap(self._config.taps[name], self.file, self._tap_failed)

        def passing(chunk: Chunk) -> Chunk:
            for part in chunk:
                show(part)
            return chunk

        return passing

    def _tap_failed(self, message: str) -> None:
        self._tally.notes["tap_errors"] += 1
        self._tally.warning = self._tally.warning or message


def _count_records(chunk: Chunk) -> int:
    if not chunk:
        return 0
    numbers = np.concatenate([record_numbers(batch) for _, batch in chunk])
    return len(numbers if (numbers[1:] > numbers[:-1]).all() else np.unique(numbers))


def _first_seen(marks: Vector, names: dict[int, str]) -> list[str]:
    comments = {id: f"first seen in {name}" for id, name in names.items()}
    comments[key_files.REPEATED] = "first seen in this file"
    return [comments[mark] for mark in marks.tolist()]
