"""Make the plan: give each structure its table and class, and all state its cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ... import types
from ...records import SINGLE, Classes, Table
from .. import model
from ..fields.storage import Value
from ..read.mapping import FromField, Output
from .evidence import sealed_structures
from .layout import lay_out
from .records import BlockCells, Plan, Record

_USUAL_SIZE = 32  # a record up to this size is never doubted for its length alone


def make_plan(
    definition: model.Definition,
    output: Output | None,
    inputs: Sequence[types.Member],
    *,
    all_classes: bool,
) -> Plan:
    """Without an `output`, each structure that submits fills a table of its own."""
    classes = Classes()
    records = [
        Record(kind, it, lay_out(it)) for kind, it in enumerate(definition.structures)
    ]
    tables = [Table(SINGLE, classes.name(output.type, SINGLE))] if output else []
    occurring = {structure.name for structure in definition.occurring}
    for record in (it for it in records if it.name in occurring):
        structure = record.structure
        if output and record.name in output.sources:
            record.table, record.sources = tables[0], output.sources[record.name]
        elif not output and structure.submits:
            record.table = Table(record.name, classes.name(structure.type, record.name))
            record.sources = tuple(
                FromField((m.name,), m.type) for m in structure.type.members
            )
            tables.append(record.table)
        if all_classes or (record.table and not output):
            record.own_type = classes.name(structure.type, record.name)
    cells = [variable.initial for variable in definition.variables]
    announces = any(it.expect or it.place for it in definition.occurring)
    announced_cell = len(cells) if announces else None
    if announces:
        headers = ([1, it.kind] for it in records if it.structure.place == "start")
        cells += next(headers, [0, 0])
    by_name = {record.name: record for record in records}
    for name in definition.frames.values():
        by_name[name].is_frame = True
    for name in sealed_structures(definition):
        by_name[name].is_sealed = True
    blocks = [_place_block(block, cells, by_name) for block in definition.blocks]
    plan = Plan(
        definition,
        records,
        tables,
        classes,
        not output,
        tuple(inputs),
        cells,
        announced_cell,
        blocks,
    )
    bodies = {it.body.records for it in definition.occurring if it.body}
    for stream in (it for it in definition.streams if it.name in bodies):
        plan.stream_cells[stream.name] = len(cells)
        cells += [0] * 4
    # These come last, as checkpoints of version 1 lack them.
    if len({it.doubt is None for it in records if it.name in occurring}) > 1:
        plan.doubt_cell = len(cells)
        cells.append(0)
    if plan.unmeasured:
        plan.longest_cell = len(cells)
        cells.append(_USUAL_SIZE)
    for record in records:
        for node in filter(record.output.__contains__, record.nulls.by_node):
            plan.null_cells[record.name, node.path] = len(cells)
            cells.append(0)
    return plan


def _place_block(
    block: model.Block, cells: list[Value], records: dict[str, Record]
) -> BlockCells:
    first = len(cells)
    cells += [0] * (1 + len(block.totals))
    placed = BlockCells(block, first, tuple(range(first + 1, len(cells))))
    for cell, total in zip(placed.totals, block.totals):
        records[block.trailer].compared.append(total.target)
        for name, term in total.terms:
            records[name].totals.append((cell, term))
    return placed


def submitting_all(definition: model.Definition) -> model.Definition:
    """The same, but every structure emits one record."""

    def submitting(it: model.Structure) -> model.Structure:
        others = (action for action in it.actions if action != model.Submit())
        return it if it.submits == 1 else replace(it, actions=(*others, model.Submit()))

    return replace(definition, structures=tuple(map(submitting, definition.structures)))
