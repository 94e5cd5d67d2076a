"""`recordsmith status`."""

from __future__ import annotations

import json
from pathlib import Path

import click

from ...runtime.drops import printable
from ..messages import echo
from .run import configured, pipeline_argument


@click.command("status")
@pipeline_argument
@click.option(
    "--format", type=click.Choice(["text", "json", "prometheus"]), default="text"
)
@click.option(
    "--context", is_flag=True, help="Print the context's state as JSON Lines instead."
)
def command(pipeline: Path, format: str, context: bool) -> None:
    """Say what a pipeline is running, what waits, and why."""
    from ...pipeline import status

    with configured(pipeline) as config:
        if context:
            for item in status.context_items(config):
                echo(json.dumps(item))
            return
        found = status.read_status(config)
    if format == "json":
        echo(json.dumps(found, indent=2))
    elif format == "prometheus":
        echo(status.as_prometheus(found).removesuffix("\n"))
    else:
        echo(*map(printable, status.as_text(found)))
