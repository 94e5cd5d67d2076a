"""The part of a file's work that depends on the files before it: duplicates and the context.

Files are decided in intake order. An earlier file that is decided but not yet committed
counts as committed; if it fails after all, the later ones are decided again.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..arrays import Part, Vector, group_names, select, to_numpy
from ..commit.ledger import Changes, Ledger
from ..config.hooks import Hook
from ..config.settings import Config
from ..errors import BadFile
from ..file import File, copy_of
from ..rejects import Rejects
from ..steps.context import State
from ..steps.running import Step
from ..workers.orders import Decision, Prepared
from ..workers.spool import Scratch, Spool
from . import files as key_files
from .files import HIGH, ROW
from .filter import Bloom, masks_of
from .store import KeyStore

_MOST_WORDS = 1 << 22


@dataclass
class Verdict:
    """A decision, with what the coordinator must commit along with it."""

    prepared: Prepared
    decision: Decision
    filter: Bloom  # of its keys, for the files that are decided before it commits
    displaced_by: Counter[int] = field(default_factory=Counter)
    changes: Changes = field(default_factory=dict)
    before: Changes = field(default_factory=dict)


class Decider:
    def __init__(self, config: Config, ledger: Ledger, store: KeyStore | None) -> None:
        self._config = config
        self._ledger = ledger
        self._store = store
        self._last_former_id, self._last_former_commit = ledger.fact(
            "former_keys", (0, 0)
        )

    @property
    def has_former_keys(self) -> bool:
        dedup = self._config.dedup
        return bool(dedup and self._last_former_commit > time.time() - dedup.keep)

    def decide(
        self, file_id: int, folder: Path, prepared: Prepared, earlier: Sequence[Verdict]
    ) -> Verdict:
        """Raises BadFile if the context's function fails the file."""
        stem = folder / str(file_id)  # each decision has an id of its own
        rejects = Rejects(stem.with_suffix(".rejects"))
        # The context's function may change it, and the file may be decided again.
        file = copy_of(prepared.file, {}) if self._config.context else prepared.file
        tables = Spool(stem.with_suffix(".tables"))
        marked = Scratch(stem.with_suffix(".marks"))
        decision = Decision(file_id, file, marked, tables, rejects.spool)
        verdict = Verdict(
            prepared, decision, Bloom(min(prepared.rows // 2 + 64, _MOST_WORDS))
        )
        with key_files.new_marks(marked, prepared.rows) as marks:
            if self._store:
                self._mark_duplicates(self._store, verdict, marks, earlier)
            if self._config.context:
                self._run_context(
                    self._config.context, verdict, marks, rejects, earlier
                )
        return verdict

    def _mark_duplicates(
        self,
        store: KeyStore,
        verdict: Verdict,
        marks: Vector,
        earlier: Sequence[Verdict],
    ) -> None:
        prepared, decision = verdict.prepared, verdict.decision
        for entries in key_files.blocks(prepared.former) if prepared.former else ():
            highs = entries[:, HIGH].copy()
            suspected = entries[store.filter.may_hold(highs, masks_of(highs))]
            owners = self._owners(store, suspected, decision.names)
            marks[suspected[:, ROW]] = np.where(
                owners > self._last_former_id, 0, owners
            )
        for entries in key_files.blocks(prepared.repeated):
            marks[entries[:, ROW]] = key_files.REPEATED
        for entries in key_files.blocks(prepared.keys):
            highs = entries[:, HIGH].copy()
            masks, owners = masks_of(highs), np.zeros(len(entries), np.int64)
            verdict.filter.set(highs, masks)
            if len(suspects := np.flatnonzero(store.filter.may_hold(highs, masks))):
                owners[suspects] = self._owners(
                    store, entries[suspects], decision.names
                )
            if prepared.former:
                owners = np.where(owners, owners, marks[entries[:, ROW]])
            for other in earlier:
                suspects = np.flatnonzero(
                    other.filter.may_hold(highs, masks) & (owners == 0)
                )
                if len(suspects):
                    found = key_files.contained(entries[suspects], other.prepared.keys)
                    owners[suspects[found]] = other.decision.file_id
                    decision.names[other.decision.file_id] = other.decision.file.name
            taken = np.flatnonzero(owners)
            marks[entries[taken, ROW]] = owners[taken]
            verdict.displaced_by.update(owners[taken].tolist())
            decision.new_keys += len(entries) - len(taken)

    def _owners(
        self, store: KeyStore, entries: Vector, names: dict[int, str]
    ) -> Vector:
        """For each key, the committed file that has it, or 0. Adds those files to `names`."""
        assert self._config.dedup
        since = time.time() - self._config.dedup.keep
        owners = store.owners(entries)
        ids = set(owners.tolist()) - {0}
        live = {id: name for id in ids if (name := self._ledger.name_of(id, since))}
        names.update(live)
        return np.where(np.isin(owners, list(live)), owners, 0)

    def before_commit(self, verdicts: Sequence[Verdict]) -> None:
        """No sooner: in the filter, the keys of a file that runs again would all be suspects."""
        if self._store and verdicts:
            for verdict in verdicts:
                for entries in key_files.blocks(verdict.prepared.keys):
                    self._store.filter.add(entries[:, HIGH].copy())
            self._store.filter.save()

    def _run_context(
        self,
        hook: Hook,
        verdict: Verdict,
        marks: Vector,
        rejects: Rejects,
        earlier: Sequence[Verdict],
    ) -> None:
        file = verdict.decision.file
        step, start = Step(hook, file, rejects), 0
        pending = [other.changes for other in reversed(earlier)]
        for table, batch in verdict.prepared.records.parts():
            mine, start = marks[start : start + len(batch)], start + len(batch)
            for group, wanted in self._groups(file, table, batch, mine == 0):
                state = State(
                    group, self._ledger, pending, verdict.changes, verdict.before
                )
                for piece, result in step.calls(table, select(batch, wanted), state):
                    if parts := _emitted(step, table, piece, result):
                        verdict.decision.tables.write(parts)
                mine[np.flatnonzero(wanted)[step.failed]] = key_files.REFUSED

    def _groups(
        self, file: File, table: str, batch: pa.RecordBatch, unique: Vector
    ) -> Iterator[tuple[str, Vector]]:
        column = self._config.group_column
        if column is None:
            if unique.any():
                yield file.group, unique
            return
        if column not in batch.schema.names:
            raise BadFile(f"the table `{table}` has no column `{column}` to group by")
        groups = group_names(batch, column).dictionary_encode()
        numbers = to_numpy(groups.indices, np.int32)
        for number, name in enumerate(groups.dictionary.to_pylist()):
            if (wanted := unique & (numbers == number)).any():
                yield name, wanted


def _emitted(
    step: Step, table: str, piece: pa.RecordBatch, result: object
) -> list[Part]:
    if result is None:
        return []
    if step.hook.per_record and isinstance(result, list):
        result = [[] if item is None else item for item in result]
    parts = [part for part in step.parts(table, piece, result) if len(part[1])]
    if any(name == table for name, _ in parts):
        raise BadFile(
            f"{step.hook} must return nothing, or rows for a table of its own"
        )
    return parts
