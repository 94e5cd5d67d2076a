"""`recordsmith import`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ...generator.files import write_text
from ...generator.importers.options import ImportOptions
from ..messages import say, show_text
from ..protection import Protected


@click.command("import")
@click.argument("schema")
@click.option(
    "-o", "--output", metavar="OUT", default="-", help="Default: standard output."
)
@click.option(
    "--root", metavar="NAME", help="The record, type or struct that the data holds."
)
@click.option(
    "--records",
    type=click.Choice(["fixed", "rdw", "bdw", "lines"]),
    help="COBOL: how records follow each other. Default: fixed.",
)
@click.option(
    "--encoding", metavar="NAME", help="COBOL: of the data's text. Default: cp037."
)
@click.option(
    "--floats",
    type=click.Choice(["ibm", "ieee"]),
    help="COBOL: the format of COMP-1 and COMP-2. Default: ibm.",
)
@click.option(
    "--when",
    metavar="NAME=EXPRESSION",
    multiple=True,
    help="COBOL: when a record or a view of REDEFINES applies. Repeatable.",
)
@click.option(
    "--rdw",
    type=click.Choice(["LL00", "00LL", "LLLL", "LL", "ll00", "00ll", "llll", "ll"]),
    help="COBOL: the bytes of an RDW. L is big endian, l little. Default: LL00.",
)
@click.option(
    "--rdw-counts",
    type=click.Choice(["record", "rest"]),
    help="COBOL: with `rest`, an RDW does not count itself. Default: record.",
)
@click.option("--header", metavar="NAME|BYTES", help="COBOL: what starts the file.")
@click.option("--trailer", metavar="NAME|BYTES", help="COBOL: what ends the file.")
@click.option(
    "--occurs",
    type=click.Choice(["padded", "shifted", "unpadded"]),
    help="COBOL: what OCCURS DEPENDING ON does with the room that it leaves.",
)
@click.option(
    "--dialect",
    type=click.Choice(["ibm", "gnucobol"]),
    help="COBOL: the compiler, for the sizes and byte order of numbers. Default: ibm.",
)
@click.option(
    "--point",
    type=click.Choice([".", ","]),
    help="COBOL: the decimal point of edited pictures.",
)
@click.option(
    "--pad",
    type=click.Choice(["nul", "space"]),
    help="COBOL: what may follow the digits of an unsigned integer.",
)
@click.option(
    "--bad",
    type=click.Choice(["drop", "null"]),
    help="COBOL: what a number with bad digits gives. Default: drop.",
)
@click.option(
    "--whole", is_flag=True, help="Kaitai: the top-level type is always one record."
)
@click.option(
    "--raw", is_flag=True, help="XTCE: stored values, not calibrated or enumerated."
)
@click.option(
    "--framing",
    type=click.Choice(["none", "sofh", "mdp3"]),
    help="SBE: what is around the messages. Default: none.",
)
@click.option(
    "--target", metavar="TRIPLE", help="C: a clang target. Default: this machine."
)
@click.option(
    "-I",
    "--include",
    metavar="FOLDER",
    multiple=True,
    help="C: where to look for included headers. Repeatable.",
)
@click.option(
    "-D",
    "--define",
    metavar="NAME[=VALUE]",
    multiple=True,
    help="C: a macro that the build defines. Repeatable.",
)
@click.option(
    "--enums",
    type=click.Choice(["int", "short"]),
    help="C: short is -fshort-enums. Default: int; bare ARM targets have none.",
)
def command(schema: str, output: str, **options: Any) -> None:
    """Turn a schema that you have into a structure document.

    SCHEMA is a COBOL copybook (.cpy), a Kaitai schema (.ksy), an XTCE document or
    an SBE schema (.xml), or a C header (.h).
    """
    from ...generator.importers.kinds import import_schema

    Protected([schema]).claim(1 if output == "-" else Path(output))
    given = {name: value for name, value in options.items() if value is not None}
    imported = import_schema(Path(schema), ImportOptions(**given))
    show_text(imported.warnings)
    if output == "-":
        click.echo(imported.document.encode(), nl=False)
    else:
        write_text(Path(output), imported.document)
        say(f"wrote {output}")
