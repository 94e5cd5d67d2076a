"""`recordsmith forget`."""

from __future__ import annotations

from pathlib import Path

import click

from ...runtime.drops import printable
from ..messages import echo
from .run import configured, pipeline_argument


@click.command("forget")
@pipeline_argument
@click.argument("names", metavar="[FILE]...", nargs=-1)
@click.option(
    "--reprocess", is_flag=True, help="Also queue the archived input to run again."
)
@click.option("--keep-state", is_flag=True, help="Leave the context's state as it is.")
@click.option(
    "--history",
    type=click.Choice(["changed", "all"]),
    help="Give up the names and keys that a change has put out of reach, or all of them."
    " Outputs stay.",
)
@click.option(
    "--problems", is_flag=True, help="Clear the problems of records that have changed."
)
def command(
    pipeline: Path,
    names: tuple[str, ...],
    reprocess: bool,
    keep_state: bool,
    history: str | None,
    problems: bool,
) -> None:
    """Take back processed files, so that they can run again.

    FILE is the name that an input had, with its subfolder if it had one. Of several with
    that name, the latest is meant.
    """
    from ...pipeline.commit import forgetting

    if [bool(names), problems, bool(history)].count(True) != 1:
        raise click.UsageError("give one of FILE, --problems or --history")
    with configured(pipeline) as config:
        if history == "changed":
            _show(forgetting.accept_changes(config))
        if history == "all":
            _show(forgetting.forget_history(config))
        if problems:
            _show(forgetting.forget_problems(config))
        for name in names:
            _show(forgetting.forget(config, name, reprocess, keep_state))


def _show(report: list[str]) -> None:
    echo(*map(printable, report))
