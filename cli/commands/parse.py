"""`recordsmith parse`"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ...datasets.rejects import REJECT
from ...datasets.threads import usable_cores
from ...generator.files import replacing
from ...writers import FORMATS, Writer, open_writer
from ..conversion import Conversion
from ..engines import chosen_tables, load_engine
from ..inputs import find_inputs, input_values
from ..options import definition_options
from ..outputs import Destination, format_of, open_output
from ..process import abandon_standard_output
from ..progress import Progress
from ..protection import Protected
from ..summary import Result, Summary


@click.command("parse")
@click.argument("definition")
@click.argument("data", nargs=-1, required=True, type=click.Path(allow_dash=True))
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
    "--columns", metavar="A,B", help="Write only these columns, in this order."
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
    "--rejects",
    type=click.Path(dir_okay=False),
    help="Write all drops there as CSV, and suspect records in place of the output.",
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
    columns: str | None,
    settings: tuple[str, ...],
    metrics: Path | None,
    rejects: str | None,
    allow_drops: bool,
    engine: str,
    threads: int | None,
    **options: Any,
) -> None:
    """Turn data into JSON Lines, CSV, Parquet or Arrow.

    DEFINITION is an XML file, a generated module or the name of a built-in format.
    DATA are files, folders, globs or URLs, or - for standard input. Files may be compressed.
    """
    if data.count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    inputs = find_inputs(data)
    protected = Protected([definition, options["mapping"], *(i.file for i in inputs)])
    if metrics:
        protected.claim(metrics)
    format = format or format_of(output)
    chosen = load_engine(definition, options, engine, inputs, format)
    threads = (threads or usable_cores()) if chosen.arrow else 1
    tables = chosen_tables(chosen, structure, columns)
    values = input_values(chosen.rows.Parser, settings)
    destination = Destination(output, format, threads, protected)
    summary = Summary()
    try:
        with ExitStack() as stack:
            report = metrics and stack.enter_context(replacing(metrics))
            rejected = stack.enter_context(_reject_file(rejects, destination))
            out = stack.enter_context(open_output(destination, tables))
            progress = stack.enter_context(Progress(inputs, destination.is_terminal))
            conversion = Conversion(
                chosen, out, format, threads, rejected, progress.update
            )
            for source in inputs:
                result = Result(source, shares_rejects=len(inputs) > 1)
                try:
                    conversion.read(result, source.values(values))
                finally:
                    summary.add(result)
                progress.finish_input()
                if report:
                    report.write(result.metrics_line())
        summary.show(out)
    except BrokenPipeError:  # the reader has enough, as with `| head`
        abandon_standard_output()
        summary.show_early_end()
    if summary.unreadable or (summary.drops and not allow_drops):
        raise SystemExit(1)


@contextmanager
def _reject_file(name: str | None, output: Destination) -> Iterator[Writer | None]:
    if name is None:
        yield None
        return
    if name == output.name == "-":
        raise click.UsageError(
            "the records go to standard output: give --rejects a file"
        )
    with Destination(name, "csv", 1, output.protected).open() as file:
        writer = open_writer("csv", file, REJECT)
        yield writer
        writer.close()
