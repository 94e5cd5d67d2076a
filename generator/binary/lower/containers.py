"""Lower what a container does beyond any other record: find its body, and scan it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..expressions import (
    Cell,
    Expression,
    Local,
    Not,
    Relation,
    add,
    joined,
    subtract,
)
from ..fields.endings import Terminated
from ..plan.layout import Run, Slot
from ..plan.records import Plan, Record
from ..program import (
    AT,
    END,
    FOUND,
    POS,
    REASON,
    STOP,
    ZERO,
    Assign,
    Branch,
    Enter,
    Load,
    Maybe,
    Measure,
    Step,
    Stop,
    Tally,
)
from .cursor import amount_of

BODY, BODY_END = Local("body"), Local("body_end")


class Body:
    """Of a container. Its cells are those of a `Stream` in the runtime."""

    def __init__(self, plan: Plan, record: Record) -> None:
        self._record, self._inner = record, plan.inside(record)
        first = plan.stream_cells[self._inner.level]
        self._next, self._end, self._before, self._start = map(
            Cell, range(first, first + 4)
        )

    def finding(self, walk: Sequence[Step]) -> Iterator[Step]:
        """The walk, which also notes where the body lies."""
        yield from _within(self._record.layout.lead, POS)
        yield from _noting(walk)

    def opening(self) -> Iterator[Step]:
        yield Tally("sizes", subtract(BODY, BODY_END))
        yield from (Assign(self._next, BODY), Assign(self._end, BODY_END))
        yield Assign(self._before, add(FOUND, -self._record.emits))
        if any(it.structure.fill for it in self._inner.met):
            is_header = self._record.structure.is_carried_header
            yield Assign(self._start, POS if is_header else BODY)

    def at_its_start(self, fill: Sequence[Step]) -> Iterator[Step]:
        yield from (Assign(POS, self._next), *fill)
        yield from (Assign(self._next, POS), Assign(POS, self._end))

    def scanning(self) -> Step:
        """A scan of one record leaves the body alone: it is a trial, or a tool watches."""
        done: list[Expression] = [Not(REASON)]
        if self._inner.announced:
            done.append(Not(Cell(self._inner.announced_cell or 0)))
        steps: list[Step] = [
            Enter(self._inner, self._next, self._end),
            Branch(joined("and", *done), [Assign(self._end, ZERO)]),
        ]
        return Branch(joined("and", Relation("==", STOP, END), self._end), steps)

    def if_unfinished(self) -> Step:
        return Branch(self._end, [Stop("INSIDE")])


def _noting(steps: Sequence[Step]) -> Iterator[Step]:
    for it in steps:
        if isinstance(it, Maybe) and it.node.field.records:
            yield Assign(BODY, ZERO)
            yield Assign(BODY_END, ZERO)
            it = replace(it, steps=[*_noting(it.steps)])
        if isinstance(it, Measure) and it.slot.field.records:
            yield Assign(BODY, AT)
        yield it
        match it:
            case Load(Slot() as slot) if slot.field.records:
                storage = slot.codec.storage
                mark = storage.terminator if isinstance(storage, Terminated) else b""
                if not mark:
                    yield Assign(BODY, subtract(AT, amount_of(slot)))
                yield Assign(BODY_END, add(AT, -len(mark)))
            case Load(Run() as run):
                yield from _within(run, add(AT, -run.size))


def _within(run: Run, start: Expression) -> Iterator[Step]:
    for part in run.parts:
        if part.field.records:
            yield Assign(BODY, add(start, part.offset))
            yield Assign(BODY_END, add(BODY, part.field.item_min_size))
