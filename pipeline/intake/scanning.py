"""Find the inputs, put them in order, and say what each one is."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...runtime.compression import COMPRESSIONS
from ..commit.journal import today
from ..config.settings import Config, Reader
from ..errors import BadFile, PipelineError, blaming_file
from ..file import File
from .listing import REPROCESS, Listing, Origin
from .settling import Settling, is_open_for_writing, is_unchanged

_COMPRESSED = re.compile(
    rf"({'|'.join(map(re.escape, COMPRESSIONS))})\Z", re.IGNORECASE
)


@dataclass(frozen=True)
class Arrival:
    path: Path
    stat: os.stat_result
    origin: Origin
    marker: Path | None

    @property
    def label(self) -> str:
        return self.origin.folder + self.path.name


def _search(pattern: re.Pattern[str] | None, name: str) -> re.Match[str] | None:
    if pattern is None:
        return None
    return pattern.search(name) or pattern.search(_COMPRESSED.sub("", name))


class Intake:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._ingest = config.ingest
        self._settling = Settling(config.ingest.settle)
        self._urgent: deque[Arrival] = deque()
        self._others: deque[Arrival] = deque()
        self.held: dict[Path, str] = {}  # files that are not ready, and why
        self.ignored: list[str] = []  # names of files and folders
        self.settles_in = 0.0

    def __len__(self) -> int:
        return len(self._urgent) + len(self._others)

    def __iter__(self) -> Iterator[Arrival]:
        yield from self._urgent
        yield from self._others

    def scan(
        self, busy: Container[Path] = (), only: Container[Path] | None = None
    ) -> None:
        """Queue what is new, behind what waits already."""
        queued = {arrival.path for arrival in self}
        self.held, self.ignored, self.settles_in = {}, [], 0.0
        found, listing = [], Listing(self._config)
        for origin, path in listing:
            if path in queued or path in busy or self._is_marker(path.name):
                continue
            if not self._is_wanted(path.name):
                self.ignored.append(origin.folder + path.name)
                continue
            if only is not None and path not in only:
                continue
            marker = self._marker(path, origin)
            if marker and not os.path.exists(marker):
                self.held[path] = f"there is no {marker.name} yet"
                continue
            with suppress(FileNotFoundError):
                stat = path.stat()
                if remaining := self._settling.remaining(path, stat):
                    self.held[path] = (
                        f"it changed less than {self._ingest.settle:g} s ago"
                    )
                    self.settles_in = max(self.settles_in, remaining)
                else:
                    found.append(Arrival(path, stat, origin, marker))
        self.ignored += listing.unread
        found.sort(key=lambda arrival: arrival.label)
        try:
            found.sort(key=self._rank, reverse=self._ingest.descending)
        except TypeError as error:
            raise PipelineError(
                f"cannot sort by {self._ingest.order_by}: {error}"
            ) from None
        for arrival in found:
            first = arrival.origin.directory == self._ingest.directories[0]
            (self._urgent if first else self._others).append(arrival)

    def clear(self) -> None:
        self._urgent.clear()
        self._others.clear()

    def take(self, busy_names: Container[str]) -> Arrival | None:
        """A file waits for one of the same name, whose duplicate it may be."""
        while queue := self._urgent or self._others:
            if queue[0].path.name in busy_names:
                return None
            arrival = queue.popleft()
            if not is_unchanged(arrival.path, arrival.stat):
                if arrival.path.exists():
                    self.held[arrival.path] = "it changed while it waited"
            elif is_open_for_writing(arrival.path):
                self.held[arrival.path] = "a process has it open for writing"
            else:
                return arrival
        return None

    def identify(self, arrival: Arrival) -> tuple[File, Reader]:
        """Raises BadFile if the file is invalid."""
        name, config = arrival.path.name, self._config
        file = self._file(arrival)
        if match := _search(config.group_pattern, name):
            file.group = match[1] or file.group
        if self._ingest.order_by:
            self._custom_rank(arrival)
        if self._ingest.classify:
            function = self._ingest.classify.load()
            with blaming_file(function):
                chosen = function(file)
            readers = [reader for reader in config.readers if reader.name == chosen]
            fault = f"{self._ingest.classify} gave {chosen!r}, which names no reader"
        else:
            readers = [
                reader for reader in config.readers if _search(reader.pattern, name)
            ]
            fault = "no reader's pattern matches its name"
        if not readers:
            raise BadFile(fault)
        file.reader = readers[0].name
        return file, readers[0]

    def refuses(self, arrival: Arrival) -> str:
        """What makes it the duplicate of an earlier file of its name."""
        ingest = self._ingest
        if (
            not ingest.dedup_names
            or arrival.origin.entrance == REPROCESS
            or _search(ingest.reprocess_pattern, arrival.path.name)
        ):
            return "nothing"
        return "name" if ingest.same_name == "refuse" else "content"

    def destination(self, arrival: Arrival, outcome: str) -> Path:
        ingest, origin = self._ingest, arrival.origin
        folder = ingest.directories[0] if ingest.shared_archive else origin.directory
        if outcome != "processed":
            return folder / outcome / arrival.label
        day = today() if ingest.archive_by_day else ""
        return folder / "archive" / day / arrival.label

    def _marker(self, path: Path, origin: Origin) -> Path | None:
        if not (marker := self._ingest.done_marker) or origin.entrance:
            return None
        before, part, after = marker
        return path.with_name(before + getattr(path, part) + after)

    def _is_marker(self, name: str) -> bool:
        marker = self._ingest.done_marker
        return bool(marker and name.startswith(marker[0]) and name.endswith(marker[2]))

    def _is_wanted(self, name: str) -> bool:
        if self._ingest.pattern:
            patterns = [self._ingest.pattern, self._ingest.reprocess_pattern]
            return any(_search(pattern, name) for pattern in patterns)
        return any(
            not r.pattern or _search(r.pattern, name) for r in self._config.readers
        )

    def _rank(self, arrival: Arrival) -> tuple[bool, Any]:
        try:
            if self._ingest.order_by:
                return True, self._custom_rank(arrival)
            if self._ingest.order == "time":
                return True, self._time(arrival)
        except BadFile:
            return False, 0  # `identify` finds it invalid
        return (
            True,
            arrival.stat.st_size if self._ingest.order == "size" else arrival.label,
        )

    def _custom_rank(self, arrival: Arrival) -> Any:
        assert self._ingest.order_by
        function = self._ingest.order_by.load()
        with blaming_file(function):
            return function(self._file(arrival))

    def _file(self, arrival: Arrival) -> File:
        folder = arrival.origin.folder.removesuffix("/")
        return File(arrival.path, self._time(arrival), folder=folder)

    def _time(self, arrival: Arrival) -> datetime:
        if not self._ingest.times:
            with blaming_file():
                return datetime.fromtimestamp(arrival.stat.st_mtime, UTC)
        for pattern, format in self._ingest.times:
            if match := _search(pattern, arrival.path.name):
                try:
                    moment = datetime.strptime(match[1] or "", format)
                    return (
                        moment.astimezone(UTC)
                        if moment.tzinfo
                        else moment.replace(tzinfo=UTC)
                    )
                except (ValueError, OverflowError):
                    raise BadFile(
                        f"{match[1]!r} in its name is no time like {format}"
                    ) from None
        raise BadFile("no [[ingest.time]] pattern matches its name")
