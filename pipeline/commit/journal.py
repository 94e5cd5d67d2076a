"""Tie changes on disk to a transaction of the ledger.

The transaction stores a plan. Each step of the plan is safe to repeat, and a plan is finished,
now or at the next start, before another is made.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .. import disk
from ..config.settings import Config
from ..errors import PipelineError
from .ledger import Ledger

Place = list[Any]  # a path, with the size and the time that its file has


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def today() -> str:
    return f"{datetime.now(UTC):%Y%m%d}"


class Plan:
    """Paths are stored relative to the configuration, so that the whole tree can move."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._targets: set[Path] = set()
        self.steps: dict[str, Any] = {
            "folders": [],
            "keys": [],
            "moves": [],
            "logs": {},
        }

    def uses(self, folder: Path) -> None:
        """A staging folder. It is removed when the plan is finished."""
        self.steps["folders"].append(self.relative(folder))

    def insert_keys(self, path: Path) -> None:
        self.steps["keys"].append(self.relative(path))

    def move(
        self, source: Path, target: Path, found: os.stat_result | None = None
    ) -> Place:
        """With `found`, the file is moved only if it is still that one."""
        target = disk.free_name(target, self._targets)
        self._targets.add(target)
        stat = found or source.stat()
        stamp = [stat.st_size, stat.st_mtime_ns]
        self.steps["moves"].append(
            [self.relative(source), self.relative(target), found and stamp]
        )
        return [self.relative(target), *stamp]

    def log(self, name: str, line: dict[str, Any]) -> None:
        path = self._config.output.directory / "statistics" / f"{today()}_{name}.jsonl"
        size = path.stat().st_size if path.exists() else 0
        log = self.steps["logs"].setdefault(self.relative(path), [size])
        log.append(json.dumps(line) + "\n")

    def relative(self, path: Path) -> str:
        inside = path.is_relative_to(self._config.base)
        return str(path.relative_to(self._config.base) if inside else path)


def has_stamp(path: Path, stamp: list[int]) -> bool:
    try:
        stat = path.stat()
    except FileNotFoundError:
        return False
    return [stat.st_size, stat.st_mtime_ns] == stamp


class Journal:
    def __init__(
        self,
        config: Config,
        ledger: Ledger,
        insert_keys: Callable[[list[Path]], None] | None,
    ) -> None:
        self._config = config
        self._ledger = ledger
        self._insert_keys = insert_keys
        self.is_finished = False  # while it is not, staged files may be committed ones

    @contextmanager
    def commit(self) -> Iterator[Plan]:
        """The block's changes to the ledger and its plan all happen, or none does."""
        plan = Plan(self._config)
        with self._ledger.transaction():
            yield plan
            self._ledger.set_fact("plan", plan.steps)
            self.is_finished = False
        self._carry_out(plan.steps)

    def recover(self) -> None:
        if steps := self._ledger.fact("plan"):
            for folder in map(self._config.base.joinpath, steps["folders"]):
                if not folder.is_dir():
                    raise PipelineError(
                        f"{folder} is gone, and may hold committed results: restore it, or to"
                        " go on without them, create it empty"
                    )
            self._carry_out(steps)
        self.is_finished = True

    def _carry_out(self, steps: dict[str, Any]) -> None:
        locate = self._config.base.joinpath
        if steps["keys"] and self._insert_keys:
            self._insert_keys(list(map(locate, steps["keys"])))
        folders: dict[Path, None] = {}
        for source, target, stamp in steps["moves"]:
            source, target = locate(source), locate(target)
            if has_stamp(source, stamp) if stamp else source.exists():
                disk.move(source, target)
            else:
                disk.finish_move(target)
            folders |= {target.parent: None, source.parent: None}
        for folder in filter(Path.is_dir, folders):
            disk.sync(folder)
        for path, (offset, *lines) in steps["logs"].items():
            disk.append_once(locate(path), offset, "".join(lines).encode())
        self._ledger.set_fact("plan", None)
        self.is_finished = True
        for folder in steps["folders"]:
            disk.remove(locate(folder))
