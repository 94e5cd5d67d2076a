"""`recordsmith resume`."""

from __future__ import annotations

from pathlib import Path

import click

from ..messages import echo
from .run import configured, pipeline_argument


@click.command("resume")
@pipeline_argument
def command(pipeline: Path) -> None:
    """Let a paused pipeline go on."""
    from ...pipeline.pausing import is_paused, resume

    with configured(pipeline) as config:
        was_paused = is_paused(config)
        resume(config)
    echo("resumed" if was_paused else "the pipeline was not paused")
