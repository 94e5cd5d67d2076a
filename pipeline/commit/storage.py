"""Open a pipeline's state for its one owner, and finish what a crash left undone."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .. import disk
from ..config.settings import Config
from ..dedup.store import KeyStore
from ..errors import PipelineError
from .journal import Journal, today
from .ledger import Ledger, open_ledger


@contextmanager
def owning(config: Config) -> Iterator[None]:
    """Raises disk.Locked if another process has the state, or the output directory."""
    with ExitStack() as locks:
        for folder, name in (config.state, "lock"), (config.output.directory, ".lock"):
            disk.make_folder(folder)
            locks.enter_context(disk.locked(folder / name))
        yield


@contextmanager
def open_storage(config: Config) -> Iterator[Storage]:
    with ExitStack() as stack:
        ledger = stack.enter_context(open_ledger(config))
        _claim(config, ledger)
        keys = None
        if config.dedup:
            if ledger.fact("has_keys") and not (config.state / "keys").is_dir():
                raise PipelineError(
                    f"{config.state / 'keys'} is gone, so duplicates would pass"
                )
            keys = stack.enter_context(closing(KeyStore(config.state, config.dedup)))
            if not ledger.fact("has_keys"):
                ledger.set_fact("has_keys", True)
        journal = Journal(config, ledger, keys.insert if keys else None)
        journal.recover()
        disk.remove(config.staging)
        disk.make_folder(config.staging)
        try:
            yield Storage(config, ledger, keys, journal)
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

    def expire(self) -> None:
        """Drop what is past its time. No decision waits for this or depends on it."""
        config, now = self.config, time.time()
        keep_keys = config.dedup.keep if config.dedup else 0
        self.ledger.expire_files(now - keep_keys, now - config.ingest.keep_names)
        if self.keys:
            self.keys.filter.rotate()
        if config.keep_context is not None:
            self.ledger.expire_context(now - config.keep_context)
        statistics = config.output.directory / "statistics"
        for log in statistics.glob("????????_*.jsonl"):
            if log.name[:8] < today():
                disk.move(log, statistics / "archive" / log.name)
        if config.keep_archive is not None:
            for directory in config.ingest.directories:
                for name in ("archive", "duplicate"):
                    _purge(directory / name, now - config.keep_archive)
        if config.keep_outputs is not None:
            for name in ("load", "rejected", "forgotten", "statistics/archive"):
                _purge(config.output.directory / name, now - config.keep_outputs)


def _purge(folder: Path, before: float) -> None:
    """By the time that a file was moved there."""
    for parent, _, names in os.walk(folder, topdown=False):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if path.lstat().st_ctime < before:
                    path.unlink()
        if Path(parent) != folder:
            with suppress(OSError):
                os.rmdir(parent)
