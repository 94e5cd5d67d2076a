"""Read command files: one `init;name`, `update;name` or `delete;name` a line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..config.settings import LookupSource
from ..errors import BadFile, blaming_file

_LINE = re.compile(
    r"(?:file_)?(init|update|delete)(?:_file)?\s*(?:[;,\s]\s*([^;,]*?)[;,\s]*)?", re.I
)
_LARGEST_FILE = 1 << 16


@dataclass(frozen=True)
class Command:
    action: str  # init, update or delete
    source: LookupSource
    file: Path | None  # None stands for the source's query


def read_commands(path: Path, sources: Sequence[LookupSource]) -> list[Command]:
    """Raises BadFile."""
    with blaming_file():
        if path.stat().st_size > _LARGEST_FILE:
            raise BadFile("a command file may have 64 KiB at most")
        lines = path.read_text("utf-8-sig").splitlines()
    commands = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            try:
                commands += _commands(line, path.parent, sources)
            except BadFile as error:
                raise BadFile(f"line {number}: {error}") from None
    if not commands:
        raise BadFile("it holds no command")
    return commands


def _commands(
    line: str, folder: Path, sources: Sequence[LookupSource]
) -> list[Command]:
    match = _LINE.fullmatch(line[:300])
    if match is None:
        raise BadFile(
            f"expected `init;name`, `update;name` or `delete;name`, not {line[:60]!r}"
        )
    action, name = match[1].lower(), match[2]
    chosen = [source for source in sources if not name or source.name == name]
    if not chosen:
        raise BadFile(
            f"no look-up is named `{name}`; there are {', '.join(s.name for s in sources)}"
        )
    mark = ".del" if action == "delete" else ""
    commands = []
    for source in chosen:
        beside = (
            folder / f"{source.name}{mark}{suffix}" for suffix in (".csv", ".parquet")
        )
        if data := next(filter(Path.exists, beside), None):
            commands.append(Command(action, source, data))
        elif action == "init" or (action == "update" and source.query):
            commands.append(Command(action, source, source.file))
    if not commands:
        raise BadFile(
            f"`{action}` needs {name or '<name>'}{mark}.csv or .parquet beside the command file"
        )
    return commands
