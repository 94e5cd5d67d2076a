"""A file on its way through the pipeline, and its commit."""

from __future__ import annotations

import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..config.code import active_version
from ..dedup.deciding import Verdict
from ..intake.scanning import Arrival
from ..workers.orders import Order, Prepared, Result
from .journal import Plan, iso_time
from .ledger import Entry, Ledger

_COUNTS = (
    "read",
    "written",
    "rejected",
    "duplicates",
    "null_keys",
    "errors",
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
        archived = plan.move(self.arrival.path, archive, self.arrival.stat)
        if order and self.has_succeeded:
            if result.keys:
                plan.insert_keys(result.keys)
            changes, before = (verdict.changes, verdict.before) if verdict else ({}, {})
            ledger.change_context(changes, now)
            reprocess = plan.relative(self.arrival.directory / "reprocess")
            entry = Entry(
                id=verdict.decision.file_id if verdict else file_id,
                name=order.file.name,
                digest=result.tally.digest,
                committed=now,
                latest=max(now, order.file.time.timestamp()),
                places={"input": archived, "outputs": outputs, "reprocess": reprocess},
                size=self.arrival.stat.st_size,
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
        return line

    def _line(self, result: Result, now: float) -> dict[str, Any]:
        file, tally = self.order and self.order.file, result.tally
        return {
            "file": self.arrival.path.name,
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
        if line["drops"]:
            text += f"; {line['dropped_bytes']} bytes were unreadable"
    else:
        text = line["outcome"]
    return ": ".join(filter(None, (line["file"], text, line["error"], line["warning"])))
