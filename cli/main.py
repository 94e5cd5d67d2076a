"""The `recordsmith` command. Each subcommand is the `command` of the module of its name."""

from __future__ import annotations

import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from .. import DefinitionError, __version__
from ..extras import advice
from ..runtime.drops import printable
from .messages import echo
from .process import abandon, dedicated

_PIPELINE_COMMANDS = ("run", "status", "pause", "resume", "forget")
_COMMANDS = (
    *("validate", "generate", "parse", "inspect", "diff", "encode", "sample", "import"),
    *_PIPELINE_COMMANDS,
)


class _Commands(click.Group):
    """Imports only the command that runs, and turns expected failures into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = import_module(f".commands.{name}", __package__).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _PIPELINE_COMMANDS:  # those run users' code
            ctx.with_resource(dedicated())
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DefinitionError as error:
            echo(str(error), err=True)
            ctx.exit(1)
        except ModuleNotFoundError as error:
            if error.name is None:  # a codec, and the message says what to install
                raise click.ClickException(str(error)) from error
            message = advice(error.name, _is_pipeline(ctx))
            if message is None:
                raise
            raise click.ClickException(message) from error
        except MemoryError as error:
            message = "out of memory: a record or the definition is too large for it"
            raise click.ClickException(message) from error
        except KeyboardInterrupt:
            ctx.exit(130)  # as shells have it: 1 would pass for a run with drops
        except OSError as error:
            if isinstance(error, BrokenPipeError) and not _is_pipeline(ctx):
                abandon(sys.stdout)  # the reader has enough, as with `| head`
                ctx.exit(0)
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                printable(f"{place}{error.strerror or error}")
            ) from error


def _is_pipeline(ctx: click.Context) -> bool:
    return ctx.invoked_subcommand in _PIPELINE_COMMANDS


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="recordsmith")
def main() -> None:
    """Compile XML definitions of record formats into standalone Python parsers."""
