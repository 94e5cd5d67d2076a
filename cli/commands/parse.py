"""`recordsmith parse`"""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from ...generator.files import replacing
from ...writers import FORMATS
from ..engines import choose_engine
from ..inputs import Input, input_values
from ..options import definition_options
from ..outputs import Destination, format_of, open_output
from ..process import dedicated, usable_cores
from ..progress import Progress
from ..protection import Protected
from ..summary import Summary


@click.command("parse")
@click.argument("definition")
@click.argument(
    "data",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
)
@definition_options
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    default="-",
    help="A file, or a folder for one table a structure. Default: standard output.",
)
@click.option(
    "--format",
    type=click.Choice(list(FORMATS)),
    help="Default: what the suffix of OUT says, else jsonl.",
)
@click.option(
    "--structure", metavar="NAME", help="Write only this structure's records."
)
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    help="The value of an input attribute. `filename` is set for you.",
)
@click.option(
    "--metrics",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the parser's metrics there, as one line of JSON for each input.",
)
@click.option(
    "--allow-drops", is_flag=True, help="Exit with 0 although data was dropped."
)
@click.option(
    "--engine",
    type=click.Choice(["auto", "rows", "arrow"]),
    default="auto",
    help="Default: arrow, the compiled path, if it is installed and the input is large.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 256),
    metavar="N",
    help="For the compiled path. Default: the cores, up to 8.",
)
def command(
    definition: str,
    data: tuple[str, ...],
    output: str,
    format: str | None,
    structure: str | None,
    settings: tuple[str, ...],
    metrics: Path | None,
    allow_drops: bool,
    engine: str,
    threads: int | None,
    **options: Any,
) -> None:
    """Turn data into JSON Lines, CSV, Parquet or Arrow.

    DEFINITION is an XML file, a generated module or the name of a built-in format.
    DATA are files, which may be compressed, or - for standard input.
    """
    if data.count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    click.get_current_context().with_resource(dedicated())
    inputs = [Input(name) for name in data]
    protected = Protected([definition, options["mapping"], *(i.file for i in inputs)])
    if metrics:
        protected.claim(metrics)
    format = format or format_of(output)
    threads = threads or usable_cores()
    reader = choose_engine(definition, options, engine, inputs, format, threads)
    reader.select(structure)
    values = input_values(reader.rows.Parser.INPUTS, settings)
    summary = Summary()
    with ExitStack() as stack:
        report = metrics and stack.enter_context(replacing(metrics))
        destination = Destination(output, format, reader.threads, protected)
        out = stack.enter_context(open_output(destination, reader.tables))
        progress = stack.enter_context(Progress(inputs, hidden=destination.is_terminal))
        for source in inputs:
            result = reader.read(source, source.values(values), out, progress.update)
            summary.add(result)
            progress.finish_input()
            if report:
                report.write(result.metrics_line())
    summary.show(out)
    if summary.unreadable or (summary.drops and not allow_drops):
        raise SystemExit(1)
