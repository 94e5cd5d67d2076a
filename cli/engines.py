"""The two ways in which `parse` reads: the row module, and its compiled companion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import IO, Any

import click

from ..generator.diagnostics import printable, suggest
from ..generator.loading import parser_files
from ..generator.options import Options
from .inputs import Input
from .options import refuse_options
from .outputs import Output
from .summary import Result
from .tables import Tables

# The input, in bytes, from which the compiled path wins back the time that it takes to load.
_WORTH_COMPILING = 16 << 20


class RowEngine:
    threads = 1

    def __init__(self, rows: ModuleType, options: dict[str, Any]) -> None:
        self.rows = rows
        self.tables = Tables(rows)
        self._options = options

    def select(self, structure: str | None) -> None:
        names = [name for name, _ in self.rows.TABLES.values()]
        if structure is not None and not self.tables.tagged:
            raise click.UsageError("--structure needs a parser with several structures")
        if structure is not None and names and structure not in names:
            problem = f"no records are named `{structure}`; {suggest(structure, names)}"
            raise click.BadParameter(
                printable(problem.rstrip("; ")), param_hint="--structure"
            )
        self.tables = Tables(self.rows, structure)

    def read(
        self,
        source: Input,
        values: dict[str, Any],
        out: Output,
        progress: Callable[[IO[bytes], int], None],
    ) -> Result:
        result = Result(source)
        reports: list[Any] = []
        options = {"on_drop": result.drops, "on_metrics": reports.append}
        with source.open() as file:
            reader = self._start(file, {**self._options, **options, **values})
            try:
                for items in reader.lists:
                    self._write(items, out)
                    if source.size is None:  # a pipe may stay silent for long
                        out.flush()
                    progress(file, reader.metrics.n_bytes_received_total)
            except self.rows.DataError as error:
                result.unreadable = str(error)
        result.metrics = reports[-1] if reports else reader.metrics
        result.escaped = out.take_escaped()
        return result

    def _start(self, file: IO[bytes], options: dict[str, Any]) -> Any:
        return self.rows.read(file, **options)

    def _write(self, items: list[Any], out: Output) -> None:
        if (only := self.tables.only) is not None:
            tables = self.rows.TABLES
            items = [record for record in items if tables[type(record)][0] == only]
        if items:
            out.write_rows(items)


def choose_engine(
    definition: str,
    options: dict[str, Any],
    engine: str,
    inputs: Sequence[Input],
    format: str,
    threads: int,
) -> RowEngine:
    files = parser_files(definition, Options(**options))
    if files.warnings:
        click.echo(f"{files.warnings}\n", err=True)
    if definition.endswith(".py"):
        refuse_options(options, "is for a definition, not for a generated module")
        if b"\nBUILD = " not in files.path.read_bytes():
            raise click.UsageError(printable(f"{definition} is not a generated module"))
    return RowEngine(files.rows(), {})
