"""List what lies in the input directories."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..config.settings import Config

REPROCESS, GROWN = "reprocess", "grown"  # further ways in
_OURS = ("archive", "duplicate", "invalid", "failed", REPROCESS, GROWN)


class Origin(NamedTuple):
    directory: Path  # the input directory
    entrance: str  # REPROCESS, GROWN or nothing
    folder: str  # below that, with a final slash; or nothing


class Listing:
    def __init__(self, config: Config) -> None:
        self._ingest = ingest = config.ingest
        output = config.output.directory
        self._ours = {config.state, config.commands, output, *ingest.directories}
        self._ours |= {d / name for d in ingest.directories for name in _OURS}
        self._ours |= {
            output / name for name in ("load", "rejected", "statistics", "forgotten")
        }
        self.unread: list[str] = []  # folders

    def __iter__(self) -> Iterator[tuple[Origin, Path]]:
        for directory in self._ingest.directories:
            for entrance in ("", REPROCESS, GROWN):
                if not entrance or (directory / entrance).is_dir():
                    yield from self._walk(Origin(directory, entrance, ""))

    def _walk(self, origin: Origin) -> Iterator[tuple[Origin, Path]]:
        here = origin.directory / origin.entrance / origin.folder
        for entry in _visible(here):
            path = here / entry.name
            if entry.is_file():
                yield origin, path
            elif entry.is_dir() and path not in self._ours:
                folder = f"{origin.folder}{entry.name}/"
                if (
                    self._ingest.subfolders
                    and not entry.is_symlink()
                    and os.access(path, os.R_OK | os.X_OK)
                ):
                    with suppress(FileNotFoundError):
                        yield from self._walk(origin._replace(folder=folder))
                else:
                    self.unread.append(folder)


def why_ignored(name: str) -> str:
    if name.endswith("/"):
        return (
            "it is a folder; `subfolders = true` reads all but linked and locked ones"
        )
    return "no pattern matches its name"


def visible_files(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _visible(folder) if entry.is_file()]


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    """Without dot files, and links that cannot be followed."""
    with os.scandir(folder) as entries:
        return [
            entry
            for entry in entries
            if not entry.name.startswith(".")
            and (not entry.is_symlink() or os.path.exists(entry))
        ]
