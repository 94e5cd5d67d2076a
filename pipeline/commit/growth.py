"""Deal with files that turn out to be longer than they were at their commit."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress

from ..errors import PipelineError
from ..intake.namesakes import Namesake, Namesakes, starts_with
from ..intake.scanning import Arrival
from .forgetting import check_undo, remove_entry
from .journal import Place, has_stamp
from .ledger import Entry
from .storage import Storage

_NAMESAKES = 8


def namesakes_of(storage: Storage, arrival: Arrival, refuses: str) -> Namesakes:
    config, ledger, name = storage.config, storage.ledger, arrival.path.name
    if refuses == "nothing" and not arrival.origin.entrance:
        return Namesakes()
    since = 0 if arrival.origin.entrance else time.time() - config.ingest.keep_names
    latest = tuple(
        Namesake(e.id, e.size, e.digest, config.base / e.places["input"][0])
        for e in ledger.named(name, arrival.origin.folder, _NAMESAKES)
        if e.latest > since
    )
    return Namesakes(latest, ledger.digests(name, arrival.stat.st_size, since), refuses)


def return_grown(
    storage: Storage, say: Callable[[str], None], latest: int = -1
) -> None:
    """A sender that still had its file open has gone on writing where the file was moved."""
    base, ledger = storage.config.base, storage.ledger
    for path, size, digest, entrance in ledger.watched(latest):
        try:
            if os.stat(os.path.join(base, path)).st_size <= size:
                continue
        except OSError:
            continue
        if os.path.lexists(base / entrance):
            continue
        has_grown = starts_with(base / path, size, digest)
        with storage.journal.commit() as plan:
            ledger.unwatch(path)
            if has_grown:
                plan.move(base / path, base / entrance)
        if has_grown:
            say(f"{path} has grown since it was read; it runs again as {entrance}")


def take_back(storage: Storage, entry: Entry) -> list[str] | None:
    """Forget the file if nothing of it has got out, and report. Otherwise leave it as it is.

    Only once its results are moved is it sure that no consumer has been quicker.
    """
    base, ledger = storage.config.base, storage.ledger
    if "withdrawn" not in entry.places:
        if not _seems_untouched(storage, entry):
            return None
        with storage.journal.commit() as plan:
            entry.places["withdrawn"] = [
                plan.withdraw(r) for r in _results(storage, entry)
            ]
            ledger.set_places(entry)
    withdrawn = entry.places.pop("withdrawn")
    moved = [
        (base / place[0], base / result[0])
        for place, result in zip(withdrawn, _results(storage, entry))
        if place and (base / place[0]).exists()
    ]
    with storage.journal.commit() as plan:
        if len(moved) == len(withdrawn) and _can_undo(storage, entry):
            for output in entry.places["outputs"]:
                plan.withdraw(output)
            return remove_entry(storage, entry, plan, keep_state=False)
        for source, target in moved:
            plan.move(source, target)
        ledger.set_places(entry)
    return None


def _results(storage: Storage, entry: Entry) -> list[Place]:
    config = storage.config
    rejected = config.output.directory / "rejected"
    return [
        output
        for output in entry.places["outputs"]
        if not (config.base / output[0]).is_relative_to(rejected)
    ]


def _seems_untouched(storage: Storage, entry: Entry) -> bool:
    """Readers of an object store, and a writer of the user's, leave no trace."""
    base, output = storage.config.base, storage.config.output
    return (
        not (output.url or output.writer or output.format == "none")
        and not entry.places.get("is_rest")
        and all(
            has_stamp(base / path, stamp) for path, *stamp in _results(storage, entry)
        )
        and _can_undo(storage, entry)
    )


def _can_undo(storage: Storage, entry: Entry) -> bool:
    with suppress(PipelineError):
        check_undo(storage, entry)
        return True
    return False
