"""`recordsmith encode`"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from types import ModuleType
from typing import IO

import click

from ...generator.diagnostics import DefinitionError, counted
from ...generator.loading import parser_files
from ...generator.options import Document, Options
from ...runtime.drops import printable
from ..destination import Destination
from ..inputs import Input
from ..json_records import BadLine, JsonRecords
from ..messages import echo, say
from ..options import carrier_option, refuse_options
from ..protection import Protected

_SPOOL_IN_MEMORY = 32 << 20


@click.command("encode")
@click.argument("definition")
@click.argument(
    "records",
    default="-",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
)
@click.option(
    "-o", "--output", metavar="OUT", default="-", help="Default: standard output."
)
@carrier_option
def command(definition: str, records: str, output: str, carrier: str | None) -> None:
    """Turn the JSON Lines of `parse` back into bytes.

    DEFINITION is a structure document, or a module generated with --encoder. RECORDS is a
    file, which may be compressed, or by default standard input. It holds the output of
    `parse --all-structures` without a mapping. Tags may be left out, and lengths, counts,
    checksums and totals are filled in.
    """
    source = Input(records)
    _, module = load_encoder(definition, "encode", carrier)
    encoder = module.Encoder()
    protected = Protected([definition, source.file])
    with whole_output(output, protected) as out, source.open() as file:
        lines = JsonRecords(module, file)
        try:
            out.writelines(encoder.chunks(lines))
            encoder.finish()
        except BadLine as error:
            raise _failure(source, lines.line, str(error)) from None
        except module.EncodeError as error:
            problem = error.message
            if isinstance(error, module.SequenceError) and (
                lack := _lack(module, lines)
            ):
                problem += f". {lack}"
            raise _failure(source, lines.line_of(error.number), problem) from None
    say(f"wrote {counted(lines.records, 'record')}")
    if lack := _lack(module, lines):
        say(f"note: {lack}")


def _failure(source: Input, line: int, problem: str) -> click.ClickException:
    return click.ClickException(printable(f"{source.label}, line {line}: {problem}"))


def _lack(module: ModuleType, lines: JsonRecords) -> str:
    """A hint, if the input looks like the output of `parse` without --all-structures."""
    silent = module.UNSUBMITTED
    if not silent or not lines.seen.isdisjoint(silent):
        return ""
    names = ", ".join(f"`{name}`" for name in silent)
    return f"`parse` gives the structures that do not submit ({names}) only with --all-structures"


def load_encoder(
    definition: str, command: str, carrier: str | None
) -> tuple[Document, ModuleType]:
    """The definition in a form that can be read again, and its module."""
    path = Path(definition)
    if path.suffix == ".py":
        refuse_options({"carrier": carrier}, "does not apply to a generated module")
    document: Document = path.read_bytes() if path.is_fifo() else definition
    only_binary = click.UsageError(
        printable(f"`{command}` needs a binary definition, whose root is <structures>")
    )
    try:
        files = parser_files(document, Options(encoder=True, carrier=carrier))
    except DefinitionError as error:
        if any(it.location.file == "--encoder" for it in error.diagnostics):
            raise only_binary from None
        raise
    if files.warnings:
        echo(files.warnings, "", err=True)
    text = files.path.read_bytes()
    if b"\nBUILD = " not in text or b"\nENCODABLE: " not in text:
        unfit = printable(f"{definition} was not generated with --encoder")
        raise click.UsageError(unfit) if path.suffix == ".py" else only_binary
    return document, files.rows()


@contextmanager
def whole_output(name: str, protected: Protected) -> Iterator[IO[bytes]]:
    """Nothing is written unless the block ends without an error, not even to a pipe."""
    destination = Destination(name, "binary", protected)
    if destination.is_terminal:
        raise click.UsageError("binary data is not for a terminal: give -o a file")
    with destination.open() as file:
        if name != "-" and (os.path.isfile(name) or not os.path.exists(name)):
            yield file
            return
        with SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
            yield spool
            spool.seek(0)
            shutil.copyfileobj(spool, file)
