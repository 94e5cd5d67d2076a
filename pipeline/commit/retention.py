"""Delete old files where the configuration asks for it, and say which."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..config.settings import Config
from .journal import Journal, iso_time, today


def archive_logs(config: Config, journal: Journal) -> None:
    statistics = config.output.directory / "statistics"
    logs = statistics.glob("????????_*.jsonl")
    if old := [log for log in logs if log.name[:8] < today()]:
        with journal.commit() as plan:
            for log in old:
                plan.move(log, statistics / "archive" / log.name)


def purge(
    config: Config, journal: Journal, now: float, say: Callable[[str], None]
) -> None:
    for folder, keep in _folders(config):
        if old := dict(_older(folder, now - keep)):
            with journal.commit() as plan:  # so that nothing goes without its line
                for path, stat in old.items():
                    line = {"path": plan.relative(path), "size": stat.st_size}
                    plan.log("deleted", line | {"arrived": iso_time(stat.st_ctime)})
            for path in old:
                path.unlink(missing_ok=True)
            say(f"retention: deleted {len(old)} files from {plan.relative(folder)}")
        for parent, _, names in os.walk(folder, topdown=False):
            if Path(parent) != folder and not names:
                with suppress(OSError):
                    os.rmdir(parent)


def _folders(config: Config) -> Iterator[tuple[Path, float]]:
    if config.keep_archive is not None:
        for directory in config.ingest.directories:
            for name in ("archive", "duplicate"):
                yield directory / name, config.keep_archive
    if config.keep_outputs is not None:
        for name in ("load", "rejected", "forgotten", "statistics/archive"):
            yield config.output.directory / name, config.keep_outputs


def _older(folder: Path, before: float) -> Iterator[tuple[Path, os.stat_result]]:
    """By the time that a file was moved there."""
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if (stat := path.lstat()).st_ctime < before:
                    yield path, stat
