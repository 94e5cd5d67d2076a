"""What the hooks for hatchling and setuptools do."""

from __future__ import annotations

from pathlib import Path

from ... import DefinitionError
from ...generator.project.building import build
from ...generator.project.settings import read_project
from ..messages import say, show_text


def build_project(project: Path) -> list[Path]:
    """Bring the project's modules up to date, and return them all. A problem ends the build."""
    try:
        targets = read_project(project)
    except DefinitionError as error:
        raise SystemExit(str(error)) from None
    if not targets:
        raise SystemExit(
            "recordsmith: pyproject.toml has no [[tool.recordsmith.parsers]]"
        )
    outcome = build(targets)
    show_text(outcome.diagnostics)
    if outcome.failed:
        raise SystemExit("recordsmith: the definitions have errors")
    for path in outcome.changed:
        say(f"recordsmith: wrote {path}")
    return [path for target in targets for path in target.paths]
