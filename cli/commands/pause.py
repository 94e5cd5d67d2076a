"""`recordsmith pause`."""

from __future__ import annotations

import time
from pathlib import Path

import click

from ..messages import echo
from .run import configured, pipeline_argument


@click.command("pause")
@pipeline_argument
@click.option("--no-wait", is_flag=True, help="Do not wait for the running files.")
def command(pipeline: Path, no_wait: bool) -> None:
    """Start no more files until `resume`, and wait for the running ones to finish."""
    from ...pipeline.pausing import is_paused, pause
    from ...pipeline.status import is_at_rest

    with configured(pipeline) as config:
        pause(config)
        since = time.time()
        while not (no_wait or is_at_rest(config, since)):
            if not is_paused(config):
                raise click.ClickException("the pipeline was resumed meanwhile")
            time.sleep(0.1)
    echo("pausing" if no_wait else "paused")
