"""`recordsmith forget`."""

from __future__ import annotations

from pathlib import Path

import click

from ...runtime.drops import printable
from .run import configured, pipeline_argument


@click.command("forget")
@pipeline_argument
@click.argument("names", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--reprocess", is_flag=True, help="Also queue the archived input to run again."
)
@click.option("--keep-state", is_flag=True, help="Leave the context's state as it is.")
def command(
    pipeline: Path, names: tuple[str, ...], reprocess: bool, keep_state: bool
) -> None:
    """Take back processed files, so that they can run again.

    FILE is the name that an input had. Of several with that name, the latest is meant.
    """
    from ...pipeline.commit.forgetting import forget

    with configured(pipeline) as config:
        for name in names:
            report = forget(config, Path(name).name, reprocess, keep_state)
            click.echo("\n".join(map(printable, report)))
