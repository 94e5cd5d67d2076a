"""`recordsmith validate`"""

from __future__ import annotations

from typing import Any

import click

from ... import DefinitionError, Diagnostic
from ...generator.diagnostics import counted
from ...generator.options import Options
from ..messages import SHOW, say
from ..options import definition_options, project_targets


@click.command("validate")
@click.argument("definitions", metavar="[DEFINITION]...", nargs=-1)
@definition_options
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--format",
    type=click.Choice(list(SHOW)),
    default="text",
    help="How to show the findings.",
)
def command(
    definitions: tuple[str, ...], strict: bool, format: str, **options: Any
) -> None:
    """Check definitions, and show all their problems.

    Without a DEFINITION, checks the parsers that pyproject.toml lists.
    """
    from ...generator.compiler import check

    found: list[Diagnostic] = []
    jobs = [(definition, Options(**options)) for definition in definitions]
    try:
        jobs = jobs or [(t.definition, t.options) for t in project_targets(options)]
    except DefinitionError as error:
        found += error.diagnostics
    for job in jobs:
        try:
            found += check(*job).warnings
        except DefinitionError as error:
            found += error.diagnostics
    found = list(dict.fromkeys(found))
    SHOW[format](found)
    errors = sum(it.level == "error" for it in found)
    counts = f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}"
    say(f"checked {counted(len(jobs), 'definition')}: {counts}")
    if errors or (strict and found):
        raise SystemExit(1)
