"""`recordsmith sample`"""

from __future__ import annotations

from typing import cast

import click

from ...generator.binary.carrier.pcap import without_carrier
from ...generator.binary.plan.records import Plan
from ...generator.binary.sample.streams import Sampler
from ...generator.compiler import check
from ...generator.diagnostics import counted
from ...generator.options import Options
from ...runtime.drops import printable
from ..messages import say
from ..options import carrier_option
from ..protection import Protected
from .encode import load_encoder, whole_output

_MOST_NAMES = 10


@click.command("sample")
@click.argument("definition")
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1),
    default=1000,
    metavar="N",
    help="How many records. A few more may close a block. Default: 1000.",
)
@click.option(
    "--seed",
    type=int,
    default=0,
    help="The same seed gives the same bytes. Default: 0.",
)
@click.option(
    "-o", "--output", metavar="OUT", default="-", help="Default: standard output."
)
@carrier_option
def command(
    definition: str, count: int, seed: int, output: str, carrier: str | None
) -> None:
    """Make valid test data for a binary definition.

    DEFINITION is a structure document. The data parses without a drop.
    """
    if definition.endswith(".py"):
        raise click.UsageError("give the structure document, not a generated module")
    document, module = load_encoder(definition, "sample", carrier)
    plan = cast(Plan, check(document, Options(encoder=True, carrier=carrier)).plan)
    sampler = Sampler(without_carrier(plan), module, seed)
    with whole_output(output, Protected([definition])) as file:
        file.writelines(sampler.chunks(count))
        if not (written := sampler.counts.total()):
            problem = (
                "found no stream that the definition allows: `recordsmith validate` "
                "warns of conditions that cannot hold"
            )
            if sampler.refusal:
                problem += f". The last record tried was refused: {sampler.refusal}"
            raise click.ClickException(printable(problem))
    say(f"wrote {counted(written, 'record')}")
    if written < count:
        say("warning: found no way to go on to the count")
    if absent := sampler.absent:
        names = ", ".join(f"`{name}`" for name in absent[:_MOST_NAMES])
        if len(absent) > _MOST_NAMES:
            names += f" and {len(absent) - _MOST_NAMES:,} more"
        say(f"warning: no {names}: a larger --count or another --seed may find them")
