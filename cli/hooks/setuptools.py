"""The setuptools plug-in. It is loaded by every build in the environment, so it stays light."""

from __future__ import annotations

import re
from pathlib import Path


def install(distribution: object) -> None:
    """Generate before setuptools looks for modules, if the project builds with recordsmith."""
    project = Path("pyproject.toml")
    # Tools also make distributions that run no command and belong to no project.
    if getattr(distribution, "script_args", None) and _builds_with_us(project):
        from .building import build_project

        build_project(project)


def _builds_with_us(project: Path) -> bool:
    import tomllib

    try:
        settings = tomllib.loads(project.read_text("utf-8"))
        requires = settings["build-system"]["requires"]
        named = any(re.match(r"(?i)\s*recordsmith(?![\w.-])", it) for it in requires)
        return named and "recordsmith" in settings["tool"]
    except (OSError, ValueError, LookupError, TypeError):  # setuptools reports these
        return False
