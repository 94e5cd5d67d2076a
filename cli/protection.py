"""Keep a command from writing over what it reads."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from ..runtime.drops import printable


class Protected:
    """The files that a command reads: paths, descriptors, or None for one that is absent."""

    def __init__(self, inputs: Iterable[Any]) -> None:
        self._inputs = {_identity(it) for it in inputs if it is not None} - {None}
        self._outputs: set[object] = set()

    def claim(self, output: Path | int) -> None:
        """Refuse an output that is an input under any name, another output, or a URL."""
        name = printable(str(output)) if isinstance(output, Path) else "standard output"
        if (scheme := re.match(r"\w{2,}:/", name)) and not os.path.isdir(scheme[0]):
            raise click.UsageError(f"an output is a local path, not {scheme[0]}/")
        if _identity(output) in self._inputs:
            raise click.UsageError(f"{name} is an input too: write somewhere else")
        if isinstance(output, Path):
            if output.exists() and not output.is_file():  # such as /dev/null
                return
            output = Path(os.path.realpath(output))
        if (file := _identity(output) or output) in self._outputs:
            raise click.UsageError(f"two outputs would be written to {name}")
        self._outputs.add(file)


def _identity(file: Any) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
