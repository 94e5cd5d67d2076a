"""A file on its way through the pipeline, and its commit."""

from __future__ import annotations

import time
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..config.code import active_version
from ..dedup.deciding import Verdict
from ..intake.listing import GROWN, REPROCESS
from ..intake.scanning import Arrival
from ..workers.orders import Order, Prepared, Result
from .history import check_given_tables
from .journal import Place, Plan, iso_time
from .ledger import Entry, Ledger

_COUNTS = (
    "read",
    "written",
    "rejected",
    "duplicates",
    "null_keys",
    "errors",
    "changed",
    "drops",
    "dropped_bytes",
)


@dataclass(eq=False)
class Job:
    arrival: Arrival
    order: Order | None = None  # an invalid file gets none
    lookups: dict[str, int] = field(default_factory=dict)  # their version numbers
    future: Future[Any] | None = None
    prepared: Prepared | None = None
    verdict: Verdict | None = None
    result: Result | None = None
    started: float = field(default_factory=time.time)

    @property
    def group(self) -> str | None:
        return self.order.file.group if self.order else None

    @property
    def has_succeeded(self) -> bool:
        return self.result is not None and self.result.outcome == "processed"

    @property
    def stage(self) -> str:
        if self.future:
            return "writing" if self.verdict else "reading"
        return "waiting for the files before it"

    def undecide(self) -> None:
        if self.future:
            self.future.cancel()
        self.future = self.verdict = self.result = None

    def record(
        self, file_id: int, archive: Path, plan: Plan, ledger: Ledger
    ) -> dict[str, Any]:
        """Enter the result, within a transaction. Returns the statistics line."""
        assert self.result
        order, result, verdict, now = self.order, self.result, self.verdict, time.time()
        outputs = []
        if order and self.has_succeeded:
            plan.uses(order.folder)
            outputs = plan.publish(result.staged)
        archived = self._move_input(archive, plan, ledger)
        if order and self.has_succeeded:
            check_given_tables(
                order.config, ledger, order.reader.name, result.tally.keyed
            )
            if result.keys:
                plan.insert_keys(result.keys)
            changes, before = (verdict.changes, verdict.before) if verdict else ({}, {})
            ledger.change_context(changes, now)
            reprocess = plan.relative(self.arrival.origin.directory / REPROCESS)
            entry = Entry(
                id=verdict.decision.file_id if verdict else file_id,
                name=order.file.name,
                digest=result.tally.digest,
                committed=now,
                latest=max(now, order.file.time.timestamp()),
                places={
                    "input": archived,
                    "outputs": outputs,
                    "reprocess": reprocess,
                    "is_rest": bool(order.delivered),
                },
                size=self.arrival.stat.st_size,
                folder=self.arrival.origin.folder,
                undo=[
                    [*place, before[place], value] for place, value in changes.items()
                ],
            )
            ledger.add_file(entry, verdict.displaced_by if verdict else {})
        line = self._line(result, now) | {
            "input": archived[0],
            "outputs": [o[0] for o in outputs],
        }
        plan.log("statistics", line)
        if result.tally.changed:
            ledger.add_problem(
                f"{self.arrival.label}: {result.tally.changed} records were delivered from a cut"
                f" copy and differ now: see {outputs[-1][0] if outputs else 'its rejects'},"
                " correct them where they went, and run `forget --problems`"
            )
        return line

    def _move_input(self, target: Path, plan: Plan, ledger: Ledger) -> Place:
        assert self.result
        arrival, digest = self.arrival, self.result.tally.digest
        place = plan.move(arrival.path, target, arrival.stat)
        if marker := arrival.marker:
            with suppress(FileNotFoundError):
                plan.move(marker, target.with_name(marker.name), marker.stat())
        if self.result.outcome in ("processed", "duplicate"):
            entrance = plan.relative(
                arrival.origin.directory.joinpath(GROWN, arrival.label)
            )
            ledger.watch(place[0], place[1], digest, entrance, time.time())
        return place

    def _line(self, result: Result, now: float) -> dict[str, Any]:
        file, tally = self.order and self.order.file, result.tally
        return {
            "file": self.arrival.label,
            "outcome": result.outcome,
            "error": result.error or None,
            **{name: getattr(tally, name) for name in _COUNTS},
            "duplicate_rows": tally.duplicate_rows,
            "rows": dict(tally.rows),
            "counters": dict(tally.counters),
            "notes": dict(tally.notes),
            "warning": tally.warning or None,
            "reader": file and file.reader,
            "group": self.group,
            "lookups": self.lookups,
            "code": active_version(),
            "size": self.arrival.stat.st_size,
            "sha256": tally.digest or None,
            "file_time": file and file.time.isoformat(),
            "start": iso_time(self.started),
            "end": iso_time(now),
            "worker": tally.worker or None,
        }


def totals_of(lines: list[dict[str, Any]]) -> Counter[str]:
    totals = Counter(f"files_{line['outcome']}" for line in lines)
    for name in _COUNTS:
        totals[name] = sum(line[name] for line in lines)
    return totals


def summary_of(line: dict[str, Any]) -> str:
    if line["outcome"] == "processed":
        text = ", ".join(f"{line[name]} {name}" for name in _COUNTS[:4])
        if line["null_keys"]:
            text += f", {line['null_keys']} without a key"
        if line["errors"]:
            text += f"; steps raised on {line['errors']}"
        if line["changed"]:
            text += f"; {line['changed']} differ from what was delivered"
        if line["drops"]:
            text += f"; {line['dropped_bytes']} bytes were unreadable"
    else:
        text = line["outcome"]
    return ": ".join(filter(None, (line["file"], text, line["error"], line["warning"])))
