"""Open a pipeline's state for its one owner, and finish what a crash left undone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import disk
from ..config.settings import Config
from ..dedup.store import KeyStore
from ..errors import PipelineError
from . import history, retention
from .clock import Clock
from .journal import Journal
from .ledger import Ledger, open_ledger
from .objects import ObjectStore

_WATCH = 86400  # for inputs that grow after their commit
_KEEP_UNDO = 7 * 86400  # it is as large as all that files change in the context


@contextmanager
def owning(config: Config) -> Iterator[None]:
    """Raises disk.Locked if another process has the state, or the output directory."""
    with ExitStack() as locks:
        for folder, name in (config.state, "lock"), (config.output.directory, ".lock"):
            disk.make_folder(folder)
            locks.enter_context(disk.locked(folder / name))
        yield


@contextmanager
def open_storage(config: Config, accept_changes: bool = False) -> Iterator[Storage]:
    with ExitStack() as stack:
        ledger = stack.enter_context(open_ledger(config))
        _claim(config, ledger)
        config = history.with_known_key_order(config, ledger)
        output = config.output
        store = ObjectStore(output.url, output.storage_options) if output.url else None
        if accept_changes:
            history.accept_changes(config, ledger, store)
        history.check_outputs(config, ledger, store)
        keys, clock = None, Clock(ledger)
        if config.dedup:
            if ledger.fact("has_keys") and not (config.state / "keys").is_dir():
                raise PipelineError(
                    f"{config.state / 'keys'} is gone, so duplicates would pass"
                )
            keys = stack.enter_context(
                closing(KeyStore(config.state, config.dedup, clock.lag()))
            )
            if not ledger.fact("has_keys"):
                ledger.set_fact("has_keys", True)
        journal = Journal(config, ledger, keys.insert if keys else None, store)
        journal.recover()
        disk.remove(config.staging)
        disk.make_folder(config.staging)
        try:
            yield Storage(config, ledger, keys, journal, clock)
        finally:
            if journal.is_finished:
                disk.remove(config.staging)


def _claim(config: Config, ledger: Ledger) -> None:
    """Two pipelines with one history would take each other's records for duplicates."""
    owner, mine = ledger.fact("owner"), os.path.relpath(config.path, config.state)
    if owner == mine:
        return
    if owner and (other := Path(os.path.normpath(config.state / owner))).exists():
        raise PipelineError(
            f"{config.state} belongs to {other}: give this pipeline a [run] `state` of its own"
        )
    ledger.set_fact("owner", mine)


@dataclass(frozen=True)
class Storage:
    config: Config
    ledger: Ledger
    keys: KeyStore | None
    journal: Journal
    clock: Clock

    def expire(self, say: Callable[[str], None]) -> None:
        """Drop what is past its time. No decision waits for this or depends on it."""
        config, now = self.config, self.clock.trusted()
        keep_keys = config.dedup.keep if config.dedup else 0
        with self.ledger.transaction():
            self.clock.save()
            self.ledger.expire_watched(now - _WATCH)
            self.ledger.expire_files(
                now - max(keep_keys, _WATCH), now - config.ingest.keep_names
            )
            self.ledger.expire_undo(now - max(keep_keys, _KEEP_UNDO))
        if self.keys:
            self.keys.expire(self.clock.lag())
        if config.keep_context is not None and not config.on_expiry:
            self.ledger.expire_context(now - config.keep_context)
        retention.archive_logs(config, self.journal)
        retention.purge(config, self.journal, now, say)
