"""`recordsmith parse`"""

from __future__ import annotations

import sys
from contextlib import ExitStack
from typing import Any

import click

from ...datasets.threads import usable_cores
from ...runtime.drops import printable
from ...writers import FORMATS
from ...writers.base import Misfit
from ..conversion import Conversion
from ..destination import Destination, format_of
from ..engines import chosen_tables, load_engine
from ..inputs import find_inputs, input_values
from ..options import definition_options
from ..outputs import open_output
from ..process import abandon, dispensable
from ..progress import Progress
from ..protection import Protected
from ..rejects import RejectFile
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
    type=click.Path(dir_okay=False),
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
    metrics: str | None,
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
    format = format or format_of(output)
    chosen = load_engine(definition, options, engine, inputs, format)
    threads = (threads or usable_cores()) if chosen.arrow else 1
    tables = chosen_tables(chosen, structure, columns)
    values = input_values(chosen.rows.Parser, settings)
    destination = Destination(output, format, protected)
    summary = Summary()
    try:
        with ExitStack() as stack:
            report = rejected = None
            if metrics is not None:
                report = stack.enter_context(
                    Destination(metrics, "jsonl", protected).open()
                )
            if rejects is not None:
                file = stack.enter_context(
                    Destination(rejects, "csv", protected).open()
                )
                rejected = RejectFile(file, tables, len(inputs) > 1, format == "jsonl")
            out = stack.enter_context(open_output(destination, tables, threads))
            progress = stack.enter_context(Progress(inputs, destination.is_terminal))
            conversion = Conversion(
                chosen, out, format, threads, rejected, progress.update
            )
            for source in inputs:
                result = Result(source)
                try:
                    conversion.read(result, source.values(values))
                finally:
                    summary.add(result)
                progress.finish_input()
                if report:
                    with dispensable(report):
                        report.write(result.metrics_line())
        summary.show(out)
    except BrokenPipeError:  # the reader has enough, as with `| head`
        abandon(sys.stdout)
        summary.show_early_end()
    except Misfit as error:
        problem = f"{format} cannot hold a record, though jsonl can: {error}"
        raise click.ClickException(printable(problem)) from None
    except OverflowError as error:  # of Arrow's 32-bit offsets
        raise click.ClickException(f"{error}: try --engine rows") from None
    if summary.unreadable or (summary.drops and not allow_drops):
        raise SystemExit(1)
