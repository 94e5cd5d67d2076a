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
from .objects import ObjectStore

Place = list[Any]  # a path with the size and the time of its file, or a URL with a size


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def today() -> str:
    return f"{datetime.now(UTC):%Y%m%d}"


class Plan:
    """Paths are stored relative to the configuration, so that the whole tree can move."""

    def __init__(self, config: Config, store: ObjectStore | None) -> None:
        self._config = config
        self._store = store
        self._base = os.path.join(config.base, "")
        self._objects: set[str] = set()
        self._targets: set[Path] = set()
        self.steps: dict[str, Any] = {
            "folders": [],
            "keys": [],
            "uploads": [],
            "downloads": [],
            "moves": [],
            "logs": {},
        }

    def uses(self, folder: Path) -> None:
        """A staging folder. It is removed when the plan is finished."""
        self.steps["folders"].append(self.relative(folder))

    def insert_keys(self, path: Path) -> None:
        self.steps["keys"].append(self.relative(path))

    def publish(self, staged: list[tuple[Path, str]]) -> list[Place]:
        """Takes staged files, with their names below the output directory."""
        if not self._store:
            root = self._config.output.directory
            return [self.move(path, root / name) for path, name in staged]
        places = []
        names = self._store.free_names([name for _, name in staged], self._objects)
        for (path, _), name in zip(staged, names):
            self.steps["uploads"].append([self.relative(path), name])
            places.append([f"{self._store.url}/{name}", path.stat().st_size])
        return places

    def withdraw(self, output: Place) -> Place | None:
        """Move it to `forgotten`. None if it has been taken or changed."""
        (path, *stamp), root = output, self._config.output.directory
        if self._store and path.startswith(prefix := f"{self._store.url}/"):
            name = path.removeprefix(prefix)
            if [self._store.size(name)] != stamp:
                return None
            target = self._free(root / "forgotten" / name.partition("/")[2])
            self.steps["downloads"].append([name, self.relative(target)])
            return [self.relative(target), *stamp]
        source = self._config.base / path
        if not has_stamp(source, stamp):
            return None
        inside = source.is_relative_to(root)
        below = source.relative_to(root).parts[1:] if inside else [source.name]
        return self.move(source, root.joinpath("forgotten", *below), source.stat())

    def move(
        self, source: Path, target: Path, found: os.stat_result | None = None
    ) -> Place:
        """With `found`, the file is moved only if it is still that one."""
        target = self._free(target)
        stat = found or source.stat()
        stamp = [stat.st_size, stat.st_mtime_ns]
        self.steps["moves"].append(
            [self.relative(source), self.relative(target), found and stamp]
        )
        return [self.relative(target), *stamp]

    def log(self, name: str, line: dict[str, Any]) -> None:
        path = self._config.output.directory / f"statistics/{today()}_{name}.jsonl"
        if not (log := self.steps["logs"].setdefault(self.relative(path), [])):
            log.append(path.stat().st_size if path.exists() else 0)
        log.append(json.dumps(line) + "\n")

    def relative(self, path: Path) -> str:
        return str(path).removeprefix(self._base)

    def _free(self, target: Path) -> Path:
        target = disk.free_name(target, self._targets)
        self._targets.add(target)
        return target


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
        store: ObjectStore | None,
    ) -> None:
        self._store = store
        self._config = config
        self._ledger = ledger
        self._insert_keys = insert_keys
        self.is_finished = False  # while it is not, staged files may be committed ones

    @contextmanager
    def commit(self) -> Iterator[Plan]:
        """The block's changes to the ledger and its plan all happen, or none does."""
        plan = Plan(self._config, self._store)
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
        if steps.get("uploads") or steps.get("downloads"):
            if not self._store:
                raise PipelineError(
                    "a commit to an object store is unfinished: run once more with its URL"
                )
            self._store.publish([(locate(p), name) for p, name in steps["uploads"]])
            for name, target in steps["downloads"]:
                self._store.withdraw(name, locate(target))
        folders: dict[Path, None] = {}
        for source, target, stamp in steps["moves"]:
            source, target = locate(source), locate(target)
            if has_stamp(source, stamp) if stamp else source.exists():
                disk.move(source, target)
            else:
                disk.finish_move(target)
            folders |= {target.parent: None, source.parent: None}
        staged = list(map(locate, steps["folders"]))  # these are about to go
        for folder in folders:
            if folder not in staged and folder.is_dir():
                disk.sync(folder)
        for path, (offset, *lines) in steps["logs"].items():
            disk.append_once(locate(path), offset, "".join(lines).encode())
        self._ledger.set_fact("plan", None)
        self.is_finished = True
        for folder in staged:
            disk.remove(folder)
