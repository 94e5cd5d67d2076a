"""A binary definition in words, for `recordsmith inspect`."""

from __future__ import annotations

from collections.abc import Iterator

from ....generator.binary import model
from ....generator.binary.carrier.pcap import CarriedPlan
from ....generator.binary.plan.records import Plan, Record
from ....generator.binary.wording import condition_words
from .. import words
from ..layout import field_rows, size_words, source_words
from ..table import table


def describe(plan: Plan) -> list[str]:
    """A carrier is only named: its structures would bury the definition's."""
    if isinstance(plan, CarriedPlan):
        return [f"carrier: {plan.traffic.text}", "", *describe(plan.carried)]
    definition = plan.definition
    shown = {*(it.name for it in definition.occurring), *definition.frames.values()}
    sections = [_structure(plan, it) for it in plan.records if it.name in shown]
    general = [
        f"variable `{it.name}`: {words.variable_words(it)}"
        for it in definition.variables
        if not it.is_hidden
    ]
    general += [f"block {words.block_words(it)}" for it in definition.blocks]
    general += [f"sync on `{name}`" for name in definition.sync]
    sections += [general] if general else []
    if not plan.tagged:
        sections.append(["output", *table(list(_output(plan)))])
    return [line for section in sections for line in ("", *section)][1:]


def _structure(plan: Plan, record: Record) -> list[str]:
    structure, length = record.structure, record.structure.length
    when = condition_words(structure.condition)
    if group := structure.group:
        own = f"{when}, " if structure.condition else ""
        when = f"{own}in the group `{group.name}`: {condition_words(group.condition)}"
    actions = [
        words.action_words(it)
        for it in structure.actions
        if record.table or it != model.Submit()
    ]
    if record.is_frame:
        when = "no other structure matches"
        actions = ["skip" if length and length.skip_types else "drop"]
    elif structure.place:
        own = f", {when}" if structure.full_condition else ""
        when = f"once, at the {structure.place}{own}"
    elif not structure.detected:
        when = "announced"
    facts = {
        "among": structure.stream and f"the records of `{structure.stream}`",
        "when": when,
        "length": words.length_words(length),
        "then": "; ".join(actions) or "nothing",
        "fill": words.fill_words(structure.fill),
    }
    rows = field_rows(structure, plan.definition.max_record)
    texts = [(it.offset, it.size, it.name, it.type) for it in rows]
    return [
        f"{record.name}: {size_words(structure)} ({structure.location})",
        *(f"  {label}: {text}" for label, text in facts.items() if text),
        *table([("offset", "size", "field", "type"), *texts], right=2),
    ]


def _output(plan: Plan) -> Iterator[tuple[str, str, str]]:
    yield "attribute", "type", "from"
    for index, member in enumerate(plan.tables[0].type.members):
        feeders: dict[str, list[str]] = {}
        for record in (it for it in plan.records if it.table):
            feeders.setdefault(source_words(record.sources[index]), []).append(
                record.name
            )
        sources = (
            f"{source} in {', '.join(names)}" if len(feeders) > 1 else source
            for source, names in feeders.items()
        )
        yield member.name, member.type.spl, "; ".join(sources)
