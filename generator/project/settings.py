"""The parsers that a user's pyproject.toml lists under `[tool.recordsmith]`."""

from __future__ import annotations

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from ..builtin import FORMATS
from ..diagnostics import DefinitionError, Location, Report, suggest
from ..frozen import frozen
from ..options import Options

_KEYS = {
    **dict.fromkeys(
        ("definition", "output", "mapping", "schema", "input", "encoding", "carrier"),
        str,
    ),
    **dict.fromkeys(("arrow", "encoder", "serializer", "all-structures"), bool),
    "year": int,
}
_WANTED = {str: "a string", bool: "true or false", int: "a whole number"}
_HEADER = re.compile(r"\s*\[\[\s*tool\.recordsmith\.parsers\s*\]\]")


@frozen
class Target:
    """A module to generate."""

    definition: str
    options: Options
    output: Path

    @property
    def paths(self) -> list[Path]:
        """The row module, then the companion if there is one."""
        companion = self.output.with_stem(f"{self.output.stem}_arrow")
        return [self.output, companion] if self.options.arrow else [self.output]


def find_project() -> Path | None:
    """The nearest pyproject.toml, from the current folder upwards."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "pyproject.toml").is_file():
            return Path(os.path.relpath(folder / "pyproject.toml"))
    return None


def read_project(path: Path) -> list[Target]:
    """Raises DefinitionError with every problem of the table."""
    report = Report()
    try:
        text = path.read_text("utf-8-sig")
        table = tomllib.loads(text).get("tool", {}).get("recordsmith", {})
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        report.error("bad-project", f"not valid TOML: {error}", Location(str(path)))
        raise DefinitionError(report.diagnostics) from None
    lines = text.split("\n")
    starts = [n for n, line in enumerate(lines) if _HEADER.match(line)]
    targets: list[Target] = []
    taken: set[Path] = set()
    for index, entry in enumerate(_entries(table, Location(str(path)), report)):
        place = _Place(str(path), lines, starts[index] if index < len(starts) else None)
        if not _is_sound(entry, place, report):
            continue
        targets.append(_target(entry, path.parent))
        for output in targets[-1].paths:
            if output.resolve() in taken:
                message = f"two parsers write `{output}`"
                report.error("bad-project", message, place.of("output"))
            taken.add(output.resolve())
    if report.errors:
        raise DefinitionError(report.diagnostics)
    return targets


@frozen
class _Place:
    """Finds an entry's lines, which `tomllib` does not keep."""

    file: str
    lines: list[str]
    start: int | None

    def of(self, key: str) -> Location:
        if self.start is None:
            return Location(self.file)
        found = self.start
        for number in range(self.start + 1, len(self.lines)):
            if self.lines[number].lstrip().startswith("["):
                break
            if self.lines[number].partition("=")[0].strip() == key:
                found = number
        return Location(self.file, found + 1, self.lines[found])


def _entries(table: Any, at: Location, report: Report) -> list[dict[str, Any]]:
    help = "begin each parser with `[[tool.recordsmith.parsers]]`"
    entries = table.get("parsers", []) if isinstance(table, dict) else None
    if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        report.error("bad-project", "`parsers` must be a list of tables", at, help)
        return []
    for key in table:
        if key != "parsers":
            message = f"unknown key `{key}` in `[tool.recordsmith]`"
            report.error("bad-project", message, at, help)
    return entries


def _is_sound(entry: dict[str, Any], place: _Place, report: Report) -> bool:
    errors = report.errors
    hints = []
    for key, value in entry.items():
        if key not in _KEYS:
            hints.append(suggest(key, _KEYS))
            report.error(
                "bad-project", f"unknown key `{key}`", place.of(key), hints[-1]
            )
        elif type(value) is not _KEYS[key] or "\0" in str(value):
            wanted = _WANTED[_KEYS[key]]
            report.error("bad-project", f"`{key}` must be {wanted}", place.of(key))
        elif key == "output" and Path(str(value)).suffix != ".py":
            report.error("bad-project", "`output` must end in `.py`", place.of(key))
    for key in ("definition", "output"):
        if key not in entry and f"did you mean `{key}`?" not in hints:
            report.error("bad-project", f"a parser needs `{key}`", place.of(key))
    return report.errors == errors


def _target(entry: dict[str, Any], folder: Path) -> Target:
    values = {key.replace("-", "_"): value for key, value in entry.items()}
    definition, output = values.pop("definition"), folder / values.pop("output")
    if definition not in FORMATS:
        definition = str(folder / definition)
    if "mapping" in values:
        values["mapping"] = folder / values["mapping"]
    return Target(definition, Options(name=output.stem, **values), output)
