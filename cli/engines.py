"""What the options of `parse` ask of the engine, and why it may be refused."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..datasets.engines import WORTH_COMPILING, Engine, Workload, choose_engine
from ..datasets.tables import Tables
from ..generator.diagnostics import suggest
from ..generator.loading import ParserFiles, is_in_cache, parser_files
from ..generator.options import Options
from ..runtime.drops import printable
from ..writers import FORMATS
from .inputs import Input
from .messages import echo, usage_error
from .options import refuse_options


def load_engine(
    definition: str,
    options: dict[str, Any],
    engine: str,
    inputs: Sequence[Input],
    format: str,
) -> Engine:
    if definition.endswith(".py"):
        refuse_options(options, "is for a definition, not for a generated module")
        if b"\nBUILD = " not in Path(definition).read_bytes():
            raise usage_error(f"{definition} is not a generated module")
    if FORMATS[format].vendor:  # they hold what a batch has lost
        if engine == "arrow":
            raise usage_error(f"--engine arrow cannot write {format}")
        engine = "rows"

    def generate(arrow: bool) -> ParserFiles:
        files = parser_files(definition, Options(arrow=arrow, **options))
        if files.warnings:
            echo(files.warnings, "", err=True)
        if engine == "arrow" and not files.has_arrow:
            raise usage_error(
                f"{definition} has no companion: generate it with --arrow"
            )
        return files

    workload = Workload(
        len(inputs),
        lambda: _expected_size(inputs),
        lambda: is_in_cache(definition, Options(arrow=True, **options)),
    )
    try:
        return choose_engine(generate, workload if engine == "auto" else engine)
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError):
            raise
        raise click.ClickException(printable(str(error))) from None


def _expected_size(inputs: Sequence[Input]) -> int:
    # Opening a later pipe could wait for a writer that waits for us.
    sources = [inputs[0], *(it for it in inputs[1:] if it.size is not None)]
    return sum(source.expected_size(WORTH_COMPILING) for source in sources)


def chosen_tables(engine: Engine, structure: str | None, columns: str | None) -> Tables:
    names = [name for name, _ in engine.rows.TABLES.values()]
    if structure is not None and not engine.rows.TAGGED:
        raise click.UsageError("--structure needs a parser with several structures")
    if structure is not None and names and structure not in names:
        problem = f"no records are named `{structure}`; {suggest(structure, names)}"
        raise click.BadParameter(
            printable(problem.rstrip("; ")), param_hint="--structure"
        )
    chosen = None if columns is None else [it.strip() for it in columns.split(",")]
    tables = Tables(engine.rows, structure, chosen)
    if tables.are_fixed:
        check_columns(tables)
    return tables


def check_columns(tables: Tables) -> None:
    chosen = tables.columns or []
    records = (record for _, record in tables.whole().known())
    names = list(dict.fromkeys(m.name for record in records for m in record.members))
    for at, name in enumerate(chosen):
        if name not in names:
            problem = f"no column is named `{name}`; {suggest(name, names)}"
        elif name in chosen[:at]:
            problem = f"`{name}` is given twice"
        else:
            continue
        raise click.BadParameter(
            printable(problem.rstrip("; ")), param_hint="--columns"
        )
