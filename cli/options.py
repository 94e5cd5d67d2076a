"""The options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from ..generator.project.settings import Target

Command = TypeVar("Command", bound=Callable[..., Any])

carrier_option = click.option(
    "--carrier",
    metavar="pcap",
    help="The records are in the UDP payloads of a pcap or pcapng file."
    " Narrow it as in 'pcap dst host 10.0.0.1 port 2055'.",
)
_DEFINITION_OPTIONS = (
    click.option("-m", "--mapping", metavar="MAPPING", help="The mapping document."),
    click.option(
        "--schema",
        metavar="SPL",
        help="The output attributes, such as 'rstring caller, uint32 duration'.",
    ),
    click.option(
        "--input",
        metavar="SPL",
        help="The input attributes, such as 'rstring filename'.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The encoding of text input, in place of the definition's.",
    ),
    click.option(
        "--year",
        type=click.IntRange(1000, 9999),
        metavar="YEAR",
        help="The year of dates in text that have none, as in syslog.",
    ),
    carrier_option,
    click.option(
        "--all-structures",
        is_flag=True,
        help="Give a record for every structure, whatever its actions say.",
    ),
)


def definition_options(command: Command) -> Command:
    """Adds options that arrive under the names of the fields of `Options`."""
    for option in reversed(_DEFINITION_OPTIONS):
        command = option(command)
    return command


def refuse_options(options: dict[str, Any], reason: str) -> None:
    for name, value in options.items():
        if value:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")


def project_targets(options: dict[str, Any]) -> list[Target]:
    """For a command without DEFINITION, which takes all its `options` from the project."""
    from ..generator.project.settings import find_project, read_project

    refuse_options(options, "needs a DEFINITION")
    path = find_project()
    if path and (targets := read_project(path)):
        return targets
    raise click.UsageError(
        "give a DEFINITION, or list [[tool.recordsmith.parsers]] in pyproject.toml"
    )
