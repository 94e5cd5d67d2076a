"""`recordsmith generate`"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ...generator.diagnostics import counted
from ...generator.options import Options
from ...generator.project.settings import Target
from ..messages import say, show_text
from ..options import definition_options, project_targets, refuse_options
from ..protection import Protected


@click.command("generate")
@click.argument("definition", required=False)
@definition_options
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    metavar="MODULE.py",
    help="Where to write the module. Default: standard output.",
)
@click.option("--arrow", is_flag=True, help="Also write MODULE_arrow.py.")
@click.option("--encoder", is_flag=True, help="Add encoding of every structure.")
@click.option("--serializer", is_flag=True, help="Add the tuple serializer.")
@click.option(
    "--check", is_flag=True, help="Write nothing, and fail if a module is stale."
)
@click.option(
    "--fail-on-change", is_flag=True, help="Fail after writing a module, as hooks do."
)
def command(
    definition: str | None,
    output: str | None,
    check: bool,
    fail_on_change: bool,
    **options: Any,
) -> None:
    """Write a standalone parser module.

    DEFINITION is an XML file or the name of a built-in format. Without one, builds the
    parsers that pyproject.toml lists. A module whose code is the same is left untouched.
    """
    if definition is None:
        _build(project_targets({**options, "output": output}), check, fail_on_change)
    elif output in (None, "-"):
        flags = {"check": check, "fail_on_change": fail_on_change}
        refuse_options({"arrow": options["arrow"], **flags}, "needs -o MODULE.py")
        _print(definition, Options(**options))
    else:
        path = Path(str(output))
        if path.suffix != ".py" and (path.is_file() or not path.exists()):
            raise click.UsageError("the name of a module must end in .py")
        target = Target(definition, Options(name=path.stem, **options), path)
        _build([target], check, fail_on_change)


def _print(definition: str, options: Options) -> None:
    from ...generator.compiler import generate

    generated = generate(definition, options)
    show_text(generated.warnings)
    click.echo(generated.source.encode(), nl=False)


def _build(targets: list[Target], check: bool, fail_on_change: bool) -> None:
    from ...generator.project.building import build

    inputs = Protected(it for t in targets for it in (t.definition, t.options.mapping))
    paths = [path for target in targets for path in target.paths]
    for path in paths:
        inputs.claim(path)
    outcome = build(targets, write=not check)
    show_text(outcome.diagnostics)
    for path in outcome.changed:
        if check:
            say(f"{'stale' if path.exists() else 'missing'}: {path}")
        else:
            say(f"wrote {path}")
    if check and outcome.changed:
        say("run the same command without --check to bring them up to date")
    if outcome.failed or ((check or fail_on_change) and outcome.changed):
        raise SystemExit(1)
    if current := len(paths) - len(outcome.changed):
        say(f"{counted(current, 'module')} up to date")
