"""`recordsmith run`, and what the pipeline's commands share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...runtime.drops import printable
from ..messages import say

if TYPE_CHECKING:
    from ...pipeline.config.settings import Config

pipeline_argument = click.argument(
    "pipeline",
    metavar="PIPELINE.toml",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)


@contextmanager
def configured(path: Path) -> Iterator[Config]:
    from ...pipeline import PipelineError
    from ...pipeline.config.reading import load_config

    try:
        yield load_config(path)
    except PipelineError as error:
        raise click.ClickException(
            "\n".join(map(printable, str(error).split("\n")))
        ) from None


@click.command("run")
@pipeline_argument
@click.option(
    "--once", is_flag=True, help="Process the files that are there, and exit."
)
def command(pipeline: Path, once: bool) -> None:
    """Run a file pipeline. SIGTERM or Ctrl-C lets the running files finish.

    With --once, it exits with 1 if a file failed or was invalid, bytes were unreadable,
    a step raised an exception, a delivered record has changed, or a look-up could not be loaded.
    """
    from ...pipeline.service import run

    with configured(pipeline) as config:
        totals = run(config, once, say)
    from ...pipeline.status import totals_text  # no sooner: it would delay the workers

    say("; ".join(totals_text(totals)))
    findings = (
        "files_failed",
        "files_invalid",
        "drops",
        "errors",
        "changed",
        "lookup_failures",
        "expiry_failures",
    )
    if once and any(totals[name] for name in findings):
        raise SystemExit(1)
