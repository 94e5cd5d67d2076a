"""Say what a pipeline is doing and what it is waiting for. Any process may ask."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .commit.ledger import open_ledger
from .config.settings import Config
from .disk import is_locked
from .intake.listing import why_ignored
from .intake.scanning import Intake
from .pausing import is_paused

Status = dict[str, Any]
_LISTED = 20
_TROUBLE_BYTES = 1000
_OUTCOMES = ("processed", "duplicate", "invalid", "failed", "forgotten")
_RECORDS = ("written", "rejected", "duplicates")
_COUNTERS = {
    "read": ("records_read_total", "Records read from processed files."),
    "null_keys": ("null_keys_total", "Rows that passed because they had no key."),
    "errors": ("step_errors_total", "Records on which a step raised an exception."),
    "dropped_bytes": ("dropped_bytes_total", "Bytes that gave no record."),
    "expired": ("context_expired_total", "Entries that `on_expiry` has taken."),
    "lookup_loads": ("lookup_loads_total", "Look-up loads that succeeded."),
    "lookup_failures": ("lookup_failures_total", "Look-up loads that failed."),
}


def queue_status(intake: Intake, why: str) -> Status:
    waiting = chain(intake.held.items(), ((arrival.path, why) for arrival in intake))
    return {
        "waiting_count": len(intake) + len(intake.held),
        "waiting": [
            {"file": p.name, "why": text} for p, text in islice(waiting, _LISTED)
        ],
        "ignored_count": len(intake.ignored),
        "ignored": sorted(intake.ignored[:_LISTED]),
    }


def note_trouble(config: Config, text: str) -> None:
    """Overwrites in place, which works on a full disk."""
    path = config.state / "trouble"
    with suppress(OSError), path.open("r+b" if path.exists() else "wb") as file:
        file.write(
            text.encode("utf-8", "replace")[:_TROUBLE_BYTES].ljust(_TROUBLE_BYTES)
        )


def read_status(config: Config) -> Status:
    status: Status = {
        "state": "stopped",
        "running": [],
        "problems": [],
        "totals": {},
        "lookups": {},
    }
    trouble, live = (
        _text(config.state / "trouble").strip(),
        _text(config.state / "status.json"),
    )
    is_running = is_locked(config.state / "lock")
    if is_running and live and not trouble:
        return _with_age(json.loads(live))
    why = "the pipeline is not running"
    if is_running:
        status["state"] = "stalled" if trouble else "starting"
        why = f"the pipeline is {status['state']}"
    status["problems"] = [trouble] if trouble else []
    if live and not is_running:  # what the last run left unsolved
        with suppress(ValueError):  # a crash of the machine may leave it torn
            last = json.loads(live)
            changes = last.get("changes", [])  # the ledger says which still stand
            status["problems"] += [p for p in last["problems"] if p not in changes]
    status["paused"] = is_paused(config)
    intake = Intake(config)
    try:
        intake.scan()
        if (config.state / "ledger.sqlite").exists():
            with open_ledger(config, read_only=True) as ledger:
                if ledger.format:
                    status["totals"] = ledger.fact("totals", {})
                    status["problems"] += ledger.fact("problems", [])
                    status["lookups"] = lookup_status(ledger.fact("lookups", {}))
    except OSError as error:
        status["problems"].append(f"{error.filename}: {error.strerror}")
    return _with_age(status | queue_status(intake, why))


def _with_age(status: Status) -> Status:
    return status | {"oldest_running_seconds": _oldest_age(status)}


def _oldest_age(status: Status) -> float:
    now = time.time()
    return round(max([0, *(now - job["started"] for job in status["running"])]), 1)


def is_at_rest(config: Config, since: float) -> bool:
    """Whether no pipeline runs, or one has said after `since` that it is paused."""
    if not is_locked(config.state / "lock"):
        return True
    live = json.loads(_text(config.state / "status.json") or "{}")
    is_stalled = bool(_text(config.state / "trouble").strip())
    return is_stalled or (live.get("state") == "paused" and live["updated"] > since)


def lookup_status(lookups: dict[str, dict[str, Any]]) -> Status:
    return {
        name: {k: facts[k] for k in ("version", "rows")}
        for name, facts in lookups.items()
    }


def context_items(config: Config) -> Iterator[dict[str, Any]]:
    """The committed state of the context's function."""
    if (config.state / "ledger.sqlite").exists():
        with open_ledger(config, read_only=True) as ledger:
            for item in ledger.context_items() if ledger.format else ():
                yield dict(zip(("group", "key", "value"), map(json.loads, item)))


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except FileNotFoundError:
        return ""


def as_text(status: Status) -> Iterator[str]:
    totals, now = status["totals"], time.time()
    yield f"state: {status['state']}"
    if status.get("paused"):
        yield "paused: no file starts until `recordsmith resume`"
    if status.get("code"):
        yield f"code: {status['code']}"
    if now - status.get("updated", now) > 10:
        yield f"problem: the coordinator has been busy for {now - status['updated']:.0f} s"
    yield from (f"problem: {problem}" for problem in status["problems"])
    for job in status["running"]:
        yield f"running: {job['file']}: {job['stage']}, started {now - job['started']:.0f} s ago"
    yield from (f"waiting: {item['file']}: {item['why']}" for item in status["waiting"])
    yield from (f"ignored: {name}: {why_ignored(name)}" for name in status["ignored"])
    for kind in ("waiting", "ignored"):
        if more := status[f"{kind}_count"] - len(status[kind]):
            yield f"{kind}: {more} more"
    for name, facts in status["lookups"].items():
        yield f"look-up {name}: version {facts['version']}, {facts['rows']} rows"
    yield from totals_text(totals)


def totals_text(totals: dict[str, int]) -> Iterator[str]:
    files = {outcome: totals.get(f"files_{outcome}", 0) for outcome in _OUTCOMES}
    yield "files: " + ", ".join(
        f"{n} {name}" for name, n in files.items() if n or name == "processed"
    )
    yield "records: " + ", ".join(
        f"{totals.get(name, 0)} {name}" for name in ("read", *_RECORDS)
    )
    if count := totals.get("null_keys"):
        yield f"null keys: {count} rows passed without a check for duplicates"
    if count := totals.get("errors"):
        yield f"exceptions: steps raised on {count} records"


def as_prometheus(status: Status) -> str:
    totals = status["totals"]
    lines: list[str] = []

    def metric(name: str, help: str, samples: Any, label: str = "") -> None:
        kind = "counter" if name.endswith("_total") else "gauge"
        name = f"recordsmith_{name}"
        lines.extend((f"# HELP {name} {help}", f"# TYPE {name} {kind}"))
        if label:
            lines.extend(
                f'{name}{{{label}="{key}"}} {value}' for key, value in samples.items()
            )
        else:
            lines.append(f"{name} {samples}")

    metric(
        "up",
        "Whether the pipeline runs.",
        int(status["state"] not in ("stopped", "stalled")),
    )
    metric("paused", "Whether it is paused.", int(status.get("paused", False)))
    metric("problems", "Problems that `status` reports.", len(status["problems"]))
    files = {outcome: totals.get(f"files_{outcome}", 0) for outcome in _OUTCOMES}
    metric("files_total", "Files by outcome.", files, "outcome")
    records = {outcome: totals.get(outcome, 0) for outcome in _RECORDS}
    metric("records_total", "Records by outcome.", records, "outcome")
    for key, (name, help) in _COUNTERS.items():
        metric(name, help, totals.get(key, 0))
    metric("files_running", "Files being processed.", len(status["running"]))
    metric(
        "oldest_running_seconds", "Age of the oldest running file.", _oldest_age(status)
    )
    metric("files_waiting", "Files that have not started.", status["waiting_count"])
    metric("files_ignored", "Files that no pattern matches.", status["ignored_count"])
    for fact in ("version", "rows"):
        samples = {name: facts[fact] for name, facts in status["lookups"].items()}
        metric(f"lookup_{fact}", f"Each look-up's {fact}.", samples, "lookup")
    if "filter_fill" in status:
        metric(
            "dedup_filter_fill", "Above 0.35, dedup slows down.", status["filter_fill"]
        )
    if "updated" in status:
        metric("updated_seconds", "When these figures were taken.", status["updated"])
    return "\n".join(lines) + "\n"
