"""Lower the walk over a record's fields, and the checks of their values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import assert_never

from ..expressions import (
    Arithmetic,
    Between,
    Constant,
    Expression,
    Local,
    Not,
    add,
    inside,
    subtract,
)
from ..model import Extent, Length
from ..plan import layout
from ..plan.layout import Bound, Case, Loop, Run, Slot, When, anchor_name, walk_steps
from ..plan.records import Plan, Record
from ..program import (
    AT,
    LIMIT,
    ONE,
    SIZE,
    ZERO,
    Anchor,
    Assign,
    Branch,
    Check,
    Compute,
    Extend,
    Load,
    Maybe,
    Require,
    Step,
    Stop,
)
from .cursor import BAD, Bounds, Cursor, Faults, amount_of, stop_if
from .lists import list_steps, strided
from .unions import before_cases, shared_bytes, unsized_cases


def _up_to_tail(bound: Bound, steps: Iterator[layout.Step]) -> Iterator[layout.Step]:
    for it in steps:
        yield it
        if isinstance(it, Slot) and it.closes is bound:
            return


class Walk(Cursor):
    def __init__(self, plan: Plan, record: Record, faults: Faults) -> None:
        super().__init__(plan, record, faults)
        slots = (it for it in walk_steps(record.layout.steps) if isinstance(it, Slot))
        self._origins = {it.origin[0] for it in slots if it.origin}

    def value_checks(self) -> Iterator[Step]:
        """They wait until the record's end is known."""
        if self.structure.fixed:
            yield from before_cases(self.record)
            yield from self.parts(self.record.layout.lead)
        elif self.record.can_be_bad:
            yield Branch(BAD, [Stop("FAULT", SIZE, BAD)])

    def steps(self, steps: Sequence[layout.Step], bounds: Bounds) -> Iterator[Step]:
        read = self.record.read
        ahead = iter(steps)
        for it in ahead:
            match it:
                case Run(opens=Bound() as bound):
                    yield from self._bounded(
                        bound, [*_up_to_tail(bound, ahead)], bounds
                    )
                case Case():
                    others = islice(ahead, len(it.union.fields) - 1)
                    yield from unsized_cases(self, [it, *others], bounds)
                case When():
                    yield from self._optional(it, bounds)
                case Run() if not (it.size or it in self._origins):
                    yield from self.parts(it)
                case Run():
                    used = it in self._origins or not read.isdisjoint(it.parts)
                    yield Anchor(it.anchor, used)
                    yield from self.advance(Constant(it.size), bounds)
                    yield from (Load(it), *self.parts(it))
                case Loop():
                    yield Anchor(it.anchor, it in read and bool(it.stride))
                    yield from list_steps(self, it, bounds)
                case Slot():
                    assert it.extent
                    yield Anchor(it.anchor, it in read)
                    yield from self._sized(it, it.extent, bounds)
                    yield from (Load(it), *self._check(it))
                case _:
                    assert_never(it)

    def _bounded(
        self, bound: Bound, steps: list[layout.Step], bounds: Bounds
    ) -> Iterator[Step]:
        tail, name = steps.pop(), ".".join(bound.path)
        assert isinstance(tail, Slot) and tail.extent
        left, edge = amount_of(tail), Local(f"edge{tail.anchor}")
        if length := bound.length:
            source = self.record.slot(length.source, bound.path)
            known = [it.anchor for it in steps].index(source.anchor) + 1
            yield Assign(edge, AT)
            yield from self.steps(steps[:known], bounds)
            yield from self._own_length(tail, length, source, subtract(AT, edge))
            steps = steps[known:]
        else:
            room = subtract(add(bounds.limit, -tail.trailing), AT)
            yield from self.set_amount(tail, tail.extent, room)
        yield from self.advance(left, bounds)
        if bound.nested.omits_zeros:
            (run,) = steps
            assert isinstance(run, Run)
            yield from (Extend(run, left), Load(run), *self.parts(run))
            return
        yield from (Assign(edge, AT), Assign(AT, left, "-"))
        overrun = self.bad_length(f"has fields that overrun `{name}`")
        yield from self.steps(steps, Bounds(edge, overrun=overrun))
        if length and not length.skip_tails:
            unknown = self.bad_length(f"has bytes after the last field of `{name}`")
            yield stop_if(AT, "!=", edge, unknown)
        else:
            yield from (Anchor(tail.anchor, False), Assign(AT, edge), Load(tail))

    def _own_length(
        self, tail: Slot, length: Length, source: Slot, walked: Expression
    ) -> Iterator[Step]:
        """Leaves the bytes that are still to come."""
        size, stated = amount_of(tail), inside(length.expression, tail.path[:-1])
        if length.counts_rest:
            stated = add(add(stated, amount_of(source)), -1)
        wrong = self.bad_length(f"has an impossible `{source.name}`")
        yield Assign(size, stated)
        yield Branch(Not(Between(size, walked, Constant(length.max))), [wrong])
        yield Assign(size, walked, "-")

    def _optional(self, it: When, bounds: Bounds) -> Iterator[Step]:
        yield from self.if_unsound(it.condition, it.path, "a `when`")
        steps = [*self.steps(it.steps, bounds)]
        if it in self.record.consulted:
            yield Assign(flag := Local(f"has{it.anchor}"), ZERO)
            steps.insert(0, Assign(flag, ONE))
        yield Maybe(it, it.test, steps)

    def _sized(self, slot: Slot, extent: Extent, bounds: Bounds) -> Iterator[Step]:
        if extent.measured:
            yield from self.find_end(slot, bounds)
            return
        if slot.origin:
            run, offset = slot.origin
            behind = subtract(add(Local(anchor_name(run.anchor)), offset), AT)
            yield Assign(
                amount_of(slot), Arithmetic("%", behind, Constant(extent.align))
            )
        elif self._takes_all(slot, extent, bounds):
            yield Assign(amount_of(slot), subtract(bounds.limit, AT))
            yield Assign(AT, amount_of(slot), "+")
            return
        else:
            room = subtract(add(bounds.limit, -slot.trailing), AT)
            yield from self.set_amount(slot, extent, room)
        yield from self.advance(amount_of(slot), bounds)

    def _takes_all(self, slot: Slot, extent: Extent, bounds: Bounds) -> bool:
        """Whether it is the rest of an inner part, and any size will do."""
        is_inner = isinstance(bounds.limit, Local) and bounds.limit != LIMIT
        is_free = not extent.min and extent.max >= self.plan.definition.max_record
        return extent.rest and is_inner and is_free and not slot.trailing

    def parts(self, run: Run) -> Iterator[Step]:
        for part in run.parts:
            if isinstance(part, Loop):
                yield strided(self, part, Constant(part.extent.min))
            else:
                yield from self._check(part)
        for node in filter(self.record.output.__contains__, run.derived):
            problem = f"`{node.name}` cannot be computed"
            yield Compute(
                node, self.if_bad(problem, node) if node.formula.sound else None
            )
        for rule in run.rules:
            yield Require(
                rule, self.if_bad(f"`{'.'.join(rule.path)}` fails its `valid`", rule)
            )

    def _check(self, slot: Slot) -> Iterator[Step]:
        if slot in self.record.checked:
            yield Check(slot, self.if_bad(f"`{slot.name}` {slot.codec.fault}", slot))
        if slot.cases:
            yield from shared_bytes(self, slot)
