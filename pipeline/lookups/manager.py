"""Keep the look-ups current: load beside the running files, and swap between them."""

from __future__ import annotations

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..commit.journal import Journal, iso_time
from ..commit.ledger import Ledger
from ..config.settings import Config, LookupSource
from ..disk import make_folder, remove
from ..errors import BadFile
from ..intake.listing import visible_files
from ..intake.settling import Settling, Stamp, is_open_for_writing, is_unchanged, stamp
from ..workers.orders import Version
from ..workers.pools import Call, Workers
from .commands import Command, read_commands

_RETRY_SECONDS = 30


@dataclass
class _Load:
    commands: list[Command]
    command_file: Path | None = None
    # What the configured sources are like, of those that it loads whole.
    origins: dict[str, str] = field(default_factory=dict)
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    future: Future[dict[str, Version]] = field(default_factory=Future)
    started: float = field(default_factory=time.time)


class LookupManager:
    def __init__(
        self,
        config: Config,
        ledger: Ledger,
        journal: Journal,
        workers: Workers,
        say: Callable[[str], None],
    ) -> None:
        self._config = config
        self._ledger = ledger
        self._journal = journal
        self._workers = workers
        self._say = say
        self._folder = config.state / "lookups"
        self._settling = Settling(config.ingest.settle)
        self._digests: dict[Path, tuple[Stamp, str]] = {}
        self._failed: dict[str, tuple[str, float]] = {}  # origin, time of the next try
        self._gone: set[str] = set()
        self._load: _Load | None = None
        self._unsettled = False
        self._has_caught_up = not config.lookups
        stored = ledger.fact("lookups", {})
        self.current: dict[str, dict[str, Any]] = {
            source.name: stored[source.name]
            for source in config.lookups
            if source.name in stored
        }
        self.problems: dict[str, str] = {}
        self.failures = 0
        if config.lookups:
            make_folder(self._folder)
            make_folder(config.commands)

    @property
    def future(self) -> Future[Any] | None:
        return self._load.future if self._load else None

    @property
    def is_busy(self) -> bool:
        return self._load is not None or self._unsettled

    @property
    def folders(self) -> dict[str, Path]:
        return {
            name: self._folder / facts["folder"] for name, facts in self.current.items()
        }

    def obstacle(self) -> str | None:
        """Why no file may start. Commands that were there at the start come first."""
        for source in self._config.lookups:
            if source.name not in self.current:
                why = self.problems.get(source.name, "it is loading")
                return f"the look-up `{source.name}` has no data: {why}"
        return None if self._has_caught_up else "the look-ups are loading"

    def poll(self, start_more: bool = True) -> None:
        if self._load and self._load.future.done():
            load, self._load = self._load, None
            self._finish(load)
        if self._config.lookups and not self._load and start_more:
            self._unsettled = False
            asked = self._next_command()
            self._load = self._changed_source(asked.origins if asked else ()) or asked
            self._has_caught_up |= not self.is_busy
            if self._load and not self._load.future.done():
                arguments = (
                    self._load.commands,
                    self.folders,
                    self._folder,
                    self._ledger.seed,
                )
                call = Call("lookups.loading", "build_versions", arguments)
                self._load.future = self._workers.submit(call)

    def tidy(self, in_use: Iterable[Path]) -> None:
        if self._config.lookups and not self._load:
            stored = (
                self._folder / f["folder"]
                for f in self._ledger.fact("lookups", {}).values()
            )
            for folder in set(self._folder.iterdir()) - {*stored, *in_use}:
                remove(folder)

    def _changed_source(self, asked_for: Container[str]) -> _Load | None:
        for source in self._config.lookups:
            name, load = source.name, _Load([Command("init", source, source.file)])
            try:
                if name in asked_for or not self._settle(load):
                    continue
                if isinstance(source.database, Path):
                    source.database.stat()
                load.origins[name] = origin = self._origin(source, load)
            except OSError as error:
                self._note_gone(name, f"{error.filename}: {error.strerror}")
                continue
            if name in self._gone:
                self._gone.remove(name)
                self._failed.pop(name, None)
            failed, retry_at = self._failed.get(name, ("", 0))
            if origin == self.current.get(name, {}).get("origin"):
                self.problems.pop(name, None)
                self._failed.pop(name, None)
            elif origin != failed or time.monotonic() > retry_at:
                return load
        return None

    def _note_gone(self, name: str, why: str) -> None:
        """A look-up that only commands have ever filled needs no source."""
        if name not in self.current:
            self.problems.setdefault(name, why)
        elif self.current[name]["origin"]:
            self.problems[name] = (
                f"`{name}` keeps its rows, but has lost its source: {why}"
            )
            if name not in self._gone:
                self._gone.add(name)
                self.failures += 1
                self._say(self.problems[name])

    def _origin(self, source: LookupSource, load: _Load) -> str:
        content: object = source.refresh and time.time() // source.refresh
        if path := source.file:
            stat = load.files[path]
            if self._digests.get(path, [None])[0] != stamp(stat):
                with path.open("rb") as file:
                    self._digests[path] = (
                        stamp(stat),
                        hashlib.file_digest(file, "sha256").hexdigest(),
                    )
            content = self._digests[path][1]
        database = getattr(source.database, "name", source.database)
        settings = source.key, source.columns, source.csv, source.encoding, source.query
        return hashlib.sha256(
            ascii((content, database, str(source.connect), settings)).encode()
        ).hexdigest()

    def _next_command(self) -> _Load | None:
        make_folder(self._config.commands)
        files = (
            p
            for p in visible_files(self._config.commands)
            if p.suffix.lower() == ".cmd"
        )
        if (path := min(files, default=None)) is None:
            return None
        load = _Load([], path)
        try:
            if not self._settle(load):
                return None
            load.commands = read_commands(path, self._config.lookups)
            if not self._settle(load):
                return None
            for command in load.commands:
                if command.action == "init" and command.file == command.source.file:
                    load.origins[command.source.name] = self._origin(
                        command.source, load
                    )
            return load
        except (BadFile, FileNotFoundError, PermissionError) as error:
            load.future.set_exception(BadFile(str(error)))
            return load

    def _settle(self, load: _Load) -> bool:
        """Note the load's files as they are now, and tell whether they are ready."""
        for path in filter(None, (load.command_file, *(c.file for c in load.commands))):
            load.files[path] = stat = path.stat()
            if self._settling.remaining(path, stat) or is_open_for_writing(path):
                self._unsettled = True
                for command in load.commands:
                    if command.source.name not in self.current:
                        self.problems[command.source.name] = (
                            f"{path} is still being written"
                        )
                return False
        return True

    def _finish(self, load: _Load) -> None:
        if not all(is_unchanged(path, stat) for path, stat in load.files.items()):
            return  # it is loaded again when it has settled
        versions, error = {}, None
        try:
            built = load.future.result()
            if not load.command_file:
                self._refuse_loss(built)
            versions = built
        except BadFile as failure:
            error = str(failure)
        current = self.current | {
            name: self._facts(name, version, load.origins.get(name))
            for name, version in versions.items()
        }
        with self._journal.commit() as plan:
            self._ledger.set_fact("lookups", current)
            self._ledger.add_totals(
                Counter(["lookup_failures" if error else "lookup_loads"])
            )
            for path, stat in load.files.items():
                configured = any(path == source.file for source in self._config.lookups)
                if load.command_file and not configured:
                    folder = self._config.commands / ("failed" if error else "archive")
                    plan.move(path, folder / path.name, stat)
            line = {
                "file": load.command_file and load.command_file.name,
                "commands": [f"{c.action};{c.source.name}" for c in load.commands],
                "error": error,
                "start": iso_time(load.started),
                "end": iso_time(time.time()),
                "lookups": {
                    name: {
                        key: current[name][key] for key in ("version", "rows", "bytes")
                    }
                    | {
                        "repeated_keys": version.repeated,
                        "title_lines": version.title_lines,
                    }
                    for name, version in versions.items()
                },
            }
            plan.log("lookups", line)
        self.current = current
        self._report(load, versions, error)

    def _refuse_loss(self, versions: dict[str, Version]) -> None:
        """A cut export or a table that is being refilled must not go live by itself."""
        for name, version in versions.items():
            before = self.current.get(name, {}).get("rows")
            if before is None and not version.rows:
                fault = "has no rows"
            elif before and 2 * version.rows < before:
                fault = f"would shrink from {before} rows to {version.rows}"
            else:
                continue
            raise BadFile(
                f"`{name}` {fault}; if that is right, give the command `init;{name}`"
            )

    def _facts(self, name: str, version: Version, origin: str | None) -> dict[str, Any]:
        before = self.current.get(name, {})
        return {
            "version": before.get("version", 0) + 1,
            "folder": version.folder.name,
            "rows": version.rows,
            "bytes": sum(path.stat().st_size for path in version.folder.iterdir()),
            "origin": origin or before.get("origin"),
        }

    def _report(
        self, load: _Load, versions: dict[str, Version], error: str | None
    ) -> None:
        self.problems.pop("commands", None)
        for name, version in versions.items():
            if name in load.origins or name not in self._failed:
                self.problems.pop(name, None)
                self._failed.pop(name, None)
            repeated = f"; {version.repeated} gave way to later rows with the same key"
            self._say(
                f"look-up {name}: version {self.current[name]['version']},"
                f" {version.rows} rows{repeated if version.repeated else ''}"
            )
        if error is None:
            return
        self.failures += 1
        if load.command_file:
            self.problems["commands"] = error = f"{load.command_file.name}: {error}"
        else:
            source = load.commands[0].source
            self.problems[source.name] = error
            delay = float("inf") if source.file else _RETRY_SECONDS
            self._failed[source.name] = (
                load.origins[source.name],
                time.monotonic() + delay,
            )
        self._say(f"a look-up was not changed: {error}")
