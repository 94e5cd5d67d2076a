"""Take back a processed file, so that it or a corrected one can run again."""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...generator.files import write_text
from .. import disk
from ..config.settings import Config
from ..errors import PipelineError
from .journal import Place, Plan, has_stamp, iso_time
from .ledger import Entry
from .storage import Storage, open_storage, owning


def forget(
    config: Config, name: str, reprocess: bool = False, keep_state: bool = False
) -> list[str]:
    return _ask(config, "file", name, reprocess, keep_state)


def forget_history(config: Config) -> list[str]:
    return _ask(config, "history")


def forget_problems(config: Config) -> list[str]:
    return _ask(config, "problems")


def accept_changes(config: Config) -> list[str]:
    with owning(config), open_storage(config, accept_changes=True):
        return ["accepted: what the history no longer finds counts as new"]


def _ask(config: Config, task: str, *arguments: object) -> list[str]:
    """Returns a report. If the pipeline is running, it does the work between files."""
    if not config.state.is_dir():
        raise PipelineError(
            f"{config.state} does not exist: this pipeline has never run"
        )
    request = config.state / "requests" / f"{time.time_ns()}-{os.getpid()}.request"
    answer = request.with_suffix(".answer")
    try:
        write_text(request, json.dumps([task, *arguments]))
        with disk.locked(request):  # shows that somebody waits for the answer
            while not answer.exists():
                with (
                    suppress(disk.Locked),
                    owning(config),
                    open_storage(config) as storage,
                ):
                    if not answer.exists():
                        return _serve(storage, task, *arguments)
        error, report = json.loads(answer.read_bytes())
    finally:
        request.unlink(missing_ok=True)
        answer.unlink(missing_ok=True)
    if error:
        raise PipelineError(error)
    return list(report)


def open_requests(config: Config) -> list[Path]:
    requests = sorted((config.state / "requests").glob("*.request"))
    return [
        r
        for r in requests
        if disk.is_locked(r) and not r.with_suffix(".answer").exists()
    ]


def answer_requests(storage: Storage) -> None:
    for request in open_requests(storage.config):
        answer: list[object]
        try:
            answer = [None, _serve(storage, *json.loads(request.read_bytes()))]
        except PipelineError as error:
            answer = [str(error), []]
        write_text(request.with_suffix(".answer"), json.dumps(answer))


def _serve(storage: Storage, task: str, *arguments: Any) -> list[str]:
    if task == "history":
        return [f"forgot the names and keys of {storage.ledger.remove_files()} files"]
    if task == "problems":
        problems = storage.ledger.fact("problems", [])
        storage.ledger.set_fact("problems", [])
        return [f"cleared: {text}" for text in problems] or ["nothing to clear"]
    return _forget(storage, *arguments)


def _forget(
    storage: Storage, name: str, reprocess: bool, keep_state: bool
) -> list[str]:
    config, entry = storage.config, _latest_named(storage, name)
    report = [f"forgot {entry.label}, committed {iso_time(entry.committed)}"]
    with storage.journal.commit() as plan:
        losses = remove_entry(storage, entry, plan, keep_state)
        report += [_withdraw(output, plan) for output in entry.places["outputs"]]
        if reprocess:
            path, *stamp = entry.places["input"]
            archived = config.base / path
            if not has_stamp(archived, stamp):
                raise PipelineError(
                    f"{path} is gone or changed, so it cannot be reprocessed"
                )
            target = config.base / entry.places["reprocess"] / entry.label
            moved = plan.move(archived, target, archived.stat())
            report.append(f"moved the input to {moved[0]}")
    return report + losses


def _latest_named(storage: Storage, name: str) -> Entry:
    """`name` may have any path before it. The subfolder that it ends with tells namesakes apart."""
    entries = storage.ledger.named(Path(name).name, None, -1)
    if not entries:
        raise PipelineError(f"no processed file named {name} is in the history")
    if fitting := [e for e in entries if f"/{name}".endswith(f"/{e.label}")]:
        return max(fitting, key=lambda entry: len(entry.folder))
    raise PipelineError(
        f"no processed file named {name} is in the history; did you mean {entries[0].label}?"
    )


def remove_entry(
    storage: Storage, entry: Entry, plan: Plan, keep_state: bool
) -> list[str]:
    """Returns a line for each file that lost records to this one."""
    ledger = storage.ledger
    displaced = ledger.displaced(entry.id)
    if not keep_state:
        check_undo(storage, entry)
        changes = {(group, key): before for group, key, before, _ in entry.undo or ()}
        ledger.change_context(changes, time.time())
    ledger.remove_file(entry.id)
    ledger.add_totals(Counter(["files_forgotten"]))
    line = {"file": entry.label, "sha256": entry.digest, "time": iso_time(time.time())}
    plan.log("forgotten", line | {"displaced": displaced})
    return [
        f"{other} lost {count} records as duplicates of this file's"
        for other, count in displaced
    ]


def _withdraw(output: Place, plan: Plan) -> str:
    if target := plan.withdraw(output):
        return f"moved {output[0]} to {target[0]}"
    return f"{output[0]} has been taken or changed: remove its rows where they went"


def check_undo(storage: Storage, entry: Entry) -> None:
    """Raises PipelineError unless its changes to the context can be undone."""
    if entry.undo is None:
        raise PipelineError(
            f"what {entry.name} changed in the context is no longer known:"
            " pass --keep-state to leave its share in the state"
        )
    places = {(group, key) for group, key, _, _ in entry.undo}
    if not places:
        return
    later = [
        other.name
        for other in storage.ledger.files_after(entry.id)
        if any((group, key) in places for group, key, _, _ in other.undo or ())
    ]
    if later:
        names = ", ".join(later[:-11:-1]) + (
            f" and {len(later) - 10} more" if later[10:] else ""
        )
        raise PipelineError(
            f"later files built on the context state that {entry.name} left: forget {names} first,"
            " or pass --keep-state to leave its share in the state"
        )
    for group, key, _, after in entry.undo:
        if storage.ledger.context_value(group, key) != after:
            raise PipelineError(
                f"the context's entry {key} has expired or changed since {entry.name}:"
                " pass --keep-state to leave the state as it is"
            )
