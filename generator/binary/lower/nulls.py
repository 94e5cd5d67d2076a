"""Add the steps that clear and count the flags of `bad="null"`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..expressions import Cell, Local
from ..plan.nulls import Null
from ..plan.records import Plan, Record
from ..program import ZERO, Assign, Branch, Items, Maybe, Procedure, Step


def with_nulls(procedure: Procedure, plan: Plan, record: Record) -> Procedure:
    """They are counted as the record is left, so one that is dropped or read again adds nothing."""
    nulls = list(record.nulls.by_node.values())
    if not nulls:
        return procedure
    cleared = [Assign(_count(it), ZERO) for it in nulls]
    counted = [
        Branch(_count(it), [Assign(Cell(cell), _count(it), "+")])
        for it in nulls
        if (cell := plan.null_cells.get((record.name, it.node.path))) is not None
    ]
    return replace(
        procedure,
        walk=[*cleared, *_in_lists(procedure.walk, nulls)],
        checks=[*_in_lists(procedure.checks, nulls)],
        leave=[*counted, *procedure.leave],
    )


def _count(it: Null) -> Local:
    return Local(f"nulls{it.number}") if it.level else it.flag


def _in_lists(steps: Sequence[Step], nulls: Sequence[Null]) -> Iterator[Step]:
    for step in steps:
        if not isinstance(step, Items | Maybe | Branch):
            yield step
            continue
        inner = [*_in_lists(step.steps, nulls)]
        for it in nulls:
            if isinstance(step, Items) and it.level is step.loop:
                added = Assign(_count(it), it.flag, "+")
                inner = [Assign(it.flag, ZERO), *inner, added]
        yield replace(step, steps=inner)
