"""Lower a record's own size: its first run, its length, and the limit of its walk."""

from __future__ import annotations

from collections.abc import Iterator

from ..expressions import (
    Arithmetic,
    Between,
    Constant,
    Expression,
    Local,
    Not,
    Relation,
    add,
    subtract,
)
from ..model import Length, Union
from ..plan.layout import Run, Slot
from ..program import (
    AT,
    END,
    LEAD,
    LIMIT,
    POS,
    SIZE,
    ZERO,
    Anchor,
    Assign,
    Branch,
    Load,
    Step,
    Stop,
)
from .cursor import BAD, Bounds, amount_of, stop_if
from .walk import Walk

AFTER = Local("after")  # the end of a record of fixed size


class Lengths:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._record, self._structure = walk, walk.record, walk.structure
        length = walk.structure.length
        source = walk.record.slot(length.source) if length else None
        self._varint = source if source and source.extent else None  # as the length

    def enter(self) -> list[Step]:
        lead, short = self._record.layout.lead, Stop("SHORT", LEAD)
        steps: list[Step] = []
        if self._walk.size == LEAD:
            steps = [Assign(AFTER, add(POS, LEAD)), stop_if(AFTER, ">", END, short)]
        elif lead.size:
            steps = [stop_if(add(POS, LEAD), ">", END, short)]
        steps.append(Load(lead))
        length = self._structure.length
        if length and self._varint:
            return [*steps, *self._varint_length(length, self._varint)]
        return [*steps, Assign(SIZE, length.expression)] if length else steps

    def _varint_length(self, length: Length, slot: Slot) -> Iterator[Step]:
        size, walked = length.expression, subtract(AT, POS)
        yield Assign(AT, add(POS, self._record.layout.lead.size))
        yield Anchor(slot.anchor, True)
        wrong = self._walk.faults.number(
            "bad-length", f"has an impossible `{slot.name}`"
        )
        bounds = Bounds(END, overrun=Stop("SHORT", walked))
        yield from self._walk.find_end(slot, bounds, Stop("IMPOSSIBLE", fault=wrong))
        yield Load(slot)
        if length.counts_rest:
            size = add(add(size, amount_of(slot)), -1)
        yield Assign(SIZE, size)

    def measure(self) -> list[Step]:
        structure, length = self._structure, self._structure.length
        if not length:
            return []
        allowed = f"its size is {structure.min_size} to {length.max} bytes"
        fault = self._walk.faults.number(
            "bad-length", f"has an impossible `{length.source.name}` ({allowed})"
        )
        least: Expression = LEAD if structure.fixed else Constant(structure.min_size)
        if self._varint:
            least = add(amount_of(self._varint), structure.min_size - 1)
        checks: list[Step] = [
            Branch(
                Not(Between(SIZE, least, Constant(length.max))),
                [Stop("IMPOSSIBLE", fault=fault)],
            ),
            stop_if(add(POS, SIZE), ">", END, Stop("SHORT", SIZE)),
        ]
        if structure.fixed and not self._record.is_frame:
            return [Branch(Relation("!=", SIZE, LEAD), checks)]
        return checks

    def fields(self) -> list[Step]:
        structure, (lead, *others) = self._structure, self._record.layout.steps
        assert isinstance(lead, Run)
        if structure.fixed:
            return []
        most = Arithmetic("min", END, add(POS, self._walk.plan.definition.max_record))
        steps: list[Step] = [
            Assign(LIMIT, add(POS, SIZE) if structure.length else most),
        ]
        if self._varint:
            others.remove(self._varint)
            if not any(not isinstance(it, Run) or it.size for it in others):
                steps.clear()  # nothing is held to the limit
        else:
            steps.append(Assign(AT, add(POS, lead.size)))
        if self._record.can_be_bad:
            steps.append(Assign(BAD, ZERO))
        steps += [*self._walk.parts(lead), *self._walk.steps(others, Bounds())]
        if structure.length:
            return steps
        has_switch = any(isinstance(it.item, Union) for it in structure.fields)
        if has_switch and not (structure.min_size or structure.place):
            # Only some cases may take the rest of a body. The scan would stay in place.
            steps.append(stop_if(AT, "==", POS, self._walk.bad_length("has no bytes")))
        return [*steps, Assign(SIZE, subtract(AT, POS))]
