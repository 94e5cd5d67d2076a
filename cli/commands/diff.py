"""`recordsmith diff`"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from ... import DefinitionError
from ...generator.diagnostics import counted
from ...generator.options import Options
from ...runtime.drops import printable
from ..messages import echo, show_text
from ..options import definition_options


@click.command("diff")
@click.argument("old")
@click.argument("new")
@definition_options
@click.option(
    "--old-mapping", metavar="MAPPING", help="OLD's mapping, if it has another."
)
@click.option(
    "--old-schema", metavar="SPL", help="OLD's output attributes, if they differ."
)
def command(
    old: str, new: str, old_mapping: str | None, old_schema: str | None, **options: Any
) -> None:
    """Show what changed in layouts and output from OLD to NEW.

    Exits with 1 if a change breaks existing data or readers, and with 2 if a definition has
    errors.
    """
    from ...authoring.diff import compare
    from ...generator.compiler import check

    now = Options(**options)
    then = replace(
        now,
        mapping=now.mapping if old_mapping is None else old_mapping or None,
        schema=now.schema if old_schema is None else old_schema or None,
    )
    try:
        before, after = check(old, then), check(new, now)
    except DefinitionError as error:
        show_text(error.diagnostics)
        raise SystemExit(2) from None
    changes = compare(before, after)
    lines = []
    for change in sorted(changes, key=lambda it: (not it.breaks, it.breaks)):
        verdict = f"breaks {change.breaks}" if change.breaks else "compatible"
        label = click.style(f"{verdict:14}", "red" if change.breaks else "green")
        lines.append(f"{label}  {printable(f'{change.subject}: {change.what}')}")
    breaking = sum(bool(it.breaks) for it in changes)
    total = f"{counted(len(changes), 'change')}, {breaking:,} breaking"
    echo(*lines, total if changes else "no changes")
    if breaking:
        raise SystemExit(1)
