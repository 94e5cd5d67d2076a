"""`recordsmith inspect`"""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...generator.options import Options
from ...runtime.compression import compression_hint
from ...runtime.drops import printable
from ..messages import echo, say, show_text
from ..options import definition_options, refuse_options

if TYPE_CHECKING:
    from ...authoring.inspect.data import Data, Entry
    from ...authoring.inspect.map import Inspector
    from ...generator.compiler import Checked

_COUNT, _PAGE_COUNT, _LARGEST_COUNT = 10, 500, 10_000
_PAGE_VALUE = 10_000  # characters


def _read_offset(context: click.Context, option: object, text: str | None) -> int:
    try:
        offset = int(text or "0", 16 if "x" in (text or "").lower() else 10)
    except ValueError:
        offset = -1
    if not 0 <= offset < 1 << 62:
        raise click.BadParameter("give a number of bytes, such as 4096 or 0x1000")
    return offset


@click.command("inspect")
@click.argument("definition")
@click.argument("data", required=False)
@definition_options
@click.option(
    "--offset",
    metavar="N",
    callback=_read_offset,
    help="Start at the record that holds this byte.",
)
@click.option("--first-drop", is_flag=True, help="Start just before the first drop.")
@click.option(
    "--jump",
    is_flag=True,
    help="Take --offset for the start of a record, and parse nothing before it.",
)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1, _LARGEST_COUNT),
    help=f"How many records and drops to show: {_COUNT}, or {_PAGE_COUNT} with --html.",
)
@click.option(
    "--whole",
    is_flag=True,
    help="Follow long drops and padding to their end, and map all of the file.",
)
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a page with a map of the file and a hex view.",
)
def command(definition: str, data: str | None, **options: Any) -> None:
    """Show a definition's layouts, or how it reads DATA.

    For bytes that are dropped, says why, and what the likely mistake is.
    """
    from ...authoring.inspect.describe import describe
    from ...generator.compiler import check
    from ..inspect.terminal import show_description

    names = ("offset", "first_drop", "jump", "count", "whole", "html")
    viewing = {name: options.pop(name) for name in names}
    if data is None:
        refuse_options(viewing, "needs DATA")
    checked = check(definition, Options(**options))
    show_text(checked.warnings)
    if data is None:
        show_description(describe(checked))
    else:
        _inspect_data(definition, Options(**options), checked, data, **viewing)


def _inspector(
    definition: str, options: Options, checked: Checked, data: Data, longest: int
) -> Inspector:
    from ...generator.binary.plan.records import Plan

    if isinstance(checked.plan, Plan):
        from ...authoring.inspect.binary import BinaryInspector

        return BinaryInspector(checked.plan, data, longest)
    from ...authoring.inspect.records import RecordInspector
    from ...generator.loading import parser_files

    module = parser_files(definition, options).rows()
    return RecordInspector(
        module, data, getattr(checked.plan, "encoding", None), longest
    )


def _add_file_hint(entries: list[Entry], inspector: Inspector, data: Data) -> None:
    """The wrong kind of file explains all, so guesses at the definition give way."""
    drops = [entry for entry in entries if entry.kind == "drop"]
    hint = compression_hint(data.read(0, 8)) if drops else ""
    if entries and (hint := hint or inspector.file_hint()):
        for entry in drops:
            entry.hints = []
        for entry in (entries[0], *drops[:1]):
            entry.hints = [hint]


def _command_line(path: str) -> str:
    """This call, without the options that choose the place."""
    context = click.get_current_context()
    words = ["recordsmith", "inspect", context.params["definition"], path]
    for option in context.command.params:
        value = context.params.get(option.name or "")
        chooses = option.name in ("offset", "first_drop", "jump")
        if isinstance(option, click.Option) and value and not chooses:
            for it in value if option.multiple else [value]:
                words += option.opts[-1:] if it is True else [option.opts[-1], str(it)]
    return shlex.join(words)


def _inspect_data(
    definition: str,
    options: Options,
    checked: Checked,
    path: str,
    *,
    offset: int,
    first_drop: bool,
    jump: bool,
    count: int | None,
    whole: bool,
    html: Path | None,
) -> None:
    from ...authoring.inspect.data import Data, View, approach, beginning
    from ...authoring.inspect.map import file_map, with_excerpts
    from ...authoring.inspect.words import SHORT_VALUE
    from ...datasets.inputs import is_compressed, open_input
    from ..inspect.page import Call, fitting, write_page
    from ..inspect.terminal import show_entries
    from ..protection import Protected

    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise click.UsageError("DATA must be a file: inspect reads parts of it twice")
    if html:
        Protected([definition, options.mapping, path]).claim(html)
    with open_input(path) as file:
        data = Data(file, None if is_compressed(path) else os.path.getsize(path))
        longest = _PAGE_VALUE if html else SHORT_VALUE
        inspector = _inspector(definition, options, checked, data, longest)
        start = beginning(inspector.parser, offset if jump else 0, path)
        mark, found = approach(inspector.parser, start, data, offset, first_drop)
        if found is None:
            echo(f"no drop from offset {offset} to the end, at {data.size}")
            mark = start
        if found is not None or html:
            count = count or (_PAGE_COUNT if html else _COUNT)
            before = 0 if found is None or not first_drop else max(2, count // 50)
            view = View(offset if found is None else found, count, before, whole)
            entries = (fitting if html else list)(inspector.entries(mark, view))
            if offset and not entries and not data.problem:
                raise click.UsageError(
                    f"the data has no offset {offset}: it ends at {data.size}"
                )
            _add_file_hint(entries, inspector, data)
            if html:
                marks = beginning(inspector.parser, 0, path), mark
                overview = file_map(inspector, entries, marks, data, whole)
                entries = with_excerpts(entries, overview, inspector, data)
                call = Call(definition, path, _command_line(path), view.offset)
                write_page(html, call, entries, overview, data)
                say(f"wrote {html}")
            else:
                show_entries(entries, data)
    if data.problem:
        problem = f"{path}: it cannot be read past offset {data.size}: {data.problem}"
        raise click.ClickException(printable(problem))
