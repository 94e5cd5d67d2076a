"""Print what a companion needs to scan on over plain damage."""

from __future__ import annotations

from typing import NamedTuple

from ....code import source_text
from ...libraries import columnar
from ...model import Update
from ...plan.records import Plan
from ...program import Program
from .detection import kernel_chooser
from .expressions import Heap


class GapTexts(NamedTuple):
    test: str  # the body of `_sync`
    tags: str


def gap_texts(program: Program, heap: Heap) -> GapTexts | None:
    plan = program.plan
    if not _has_plain_gaps(plan):
        return None
    chooser = kernel_chooser(plan, heap, plan.confirmations)
    patterns = plan.sync_searches[-1].patterns
    allowed = {
        at: bytes(
            sorted({byte for pins in patterns for byte in pins.get(at, range(256))})
        )
        for at in sorted({at for pins in patterns for at in pins})
    }
    tags = f"{columnar('gaps').tag_table}({allowed})"
    return GapTexts(source_text(chooser.code(program.sync), 1), tags)


def _has_plain_gaps(plan: Plan) -> bool:
    if not plan.sync or plan.stream_cells:
        return False
    actions = (it for record in plan.records for it in record.structure.actions)
    # A kernel changes a table in place, and so would a trial.
    has_table = any(isinstance(it, Update) and it.index for it in actions)
    return any(plan.sync_searches[-1].patterns) and not has_table
