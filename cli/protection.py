"""Keep a command from writing over what it reads, and terminals from obeying data."""

from __future__ import annotations

import io
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import click

from ..runtime.drops import printable

# All control characters but tab and line feed, in UTF-8.
_CONTROLS = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


class Protected:
    """The files that a command reads: paths, descriptors, or None for one that is absent."""

    def __init__(self, inputs: Iterable[Any]) -> None:
        self._inputs = {_identity(it) for it in inputs if it is not None} - {None}
        self._outputs: set[Path] = set()

    def claim(self, output: Path | int) -> None:
        """Refuse an output that is an input under any name, or another output."""
        name = printable(str(output)) if isinstance(output, Path) else "standard output"
        if _identity(output) in self._inputs:
            raise click.UsageError(f"{name} is an input too: write somewhere else")
        if isinstance(output, Path) and (output.is_file() or not output.exists()):
            if output.resolve() in self._outputs:
                raise click.UsageError(f"two outputs would be written to {name}")
            self._outputs.add(output.resolve())


def _identity(file: Any) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class TerminalFile(io.RawIOBase):
    """Passes text on with its control characters spelled as in JSON."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal

    def write(self, data: Any) -> int:
        self._terminal.write(_CONTROLS.sub(lambda m: rb"\u%04x" % m[0][-1], data))
        self._terminal.flush()
        return len(data)
