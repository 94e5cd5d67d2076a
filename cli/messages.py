"""What commands tell the user."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence

import click

from ..generator.diagnostics import Diagnostic
from ..runtime.drops import printable
from .process import dispensable


def say(message: str) -> None:
    echo(printable(message), err=True)


def echo(*lines: str, err: bool = False) -> None:
    color = False if os.environ.get("NO_COLOR") else None
    with dispensable(sys.stderr if err else sys.stdout):
        click.echo("\n".join(lines), err=err, color=color)


def usage_error(message: str) -> click.UsageError:
    return click.UsageError(printable(message))


def show_text(diagnostics: Sequence[Diagnostic]) -> None:
    for found in diagnostics:
        colour = "red" if found.level == "error" else "yellow"
        label, rest = str(found).split(":", 1)
        echo(f"{click.style(label, colour, bold=True)}:{rest}\n", err=True)


def show_json(diagnostics: Sequence[Diagnostic]) -> None:
    objects = [
        {
            "level": found.level,
            "code": found.code,
            "message": found.message,
            "file": found.location.file,
            "line": found.location.line or None,
            "source": found.location.text.strip() or None,
            "help": found.help or None,
            "note": found.note or None,
        }
        for found in diagnostics
    ]
    echo(json.dumps(objects, indent=2))


def show_github(diagnostics: Sequence[Diagnostic]) -> None:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request."""
    for found in diagnostics:
        file = _escape(found.location.file).replace(":", "%3A").replace(",", "%2C")
        line = f",line={found.location.line}" if found.location.line else ""
        parts = [found.message]
        parts += [f"help: {found.help}"] if found.help else []
        parts += [f"note: {found.note}"] if found.note else []
        message = "%0A".join(map(_escape, parts))
        echo(f"::{found.level} file={file}{line},title={found.code}::{message}")


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25")


SHOW = {"text": show_text, "json": show_json, "github": show_github}
