"""Lower the walk over a record's fields: its length, its bounds, and the checks of its values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, assert_never

from ....runtime.binary.rules import Fault
from ..expressions import (
    Arithmetic,
    Between,
    Constant,
    Expression,
    Local,
    Not,
    Relation,
    add,
    inside,
    joined,
    negation,
    subtract,
    times,
)
from ..fields.endings import Measurable, Varint
from ..model import Condition, Extent, Length, soundness
from ..plan import layout
from ..plan.layout import Bound, Case, Loop, Run, Slot, When, anchor_name, walk_steps
from ..plan.nulls import Fallible
from ..plan.records import Plan, Record
from ..program import (
    AT,
    END,
    LEAD,
    LIMIT,
    POS,
    SIZE,
    Anchor,
    Assign,
    Branch,
    Check,
    Compute,
    Extend,
    Items,
    Load,
    Maybe,
    Measure,
    Require,
    Step,
    Stop,
)
from .unions import SharedBytes, before_cases, case_steps, no_case

AFTER = Local("after")  # the end of a record of fixed size
_BAD = Local("bad")  # the first fault among the values


def stop_if(left: Expression, op: str, right: Expression, stop: Stop) -> Branch:
    return Branch(Relation(op, left, right), [stop])


def amount_of(node: Slot | Loop) -> Local:
    """Its size or count."""
    return Local(f"n{node.anchor}")


def _up_to_tail(bound: Bound, steps: Iterator[layout.Step]) -> Iterator[layout.Step]:
    for it in steps:
        yield it
        if isinstance(it, Slot) and it.closes is bound:
            return


def _always_fits(extent: Extent) -> bool:
    """Whether its field cannot hold a number outside the limits."""
    if not extent.source or extent.source.codec.checked:
        return False
    held, adjust = extent.source.codec.storage.range, extent.adjust
    return extent.min <= held[0] + adjust and held[-1] + adjust <= extent.max


class Faults:
    def __init__(self) -> None:
        self.numbers: dict[Fault, Constant] = {}

    def number(
        self, reason: str, message: str, block: int = -1, total: int = -1
    ) -> Constant:
        words = re.findall("[A-Za-z0-9]+", message.removeprefix("has a bad value"))
        number = Constant(
            len(self.numbers) + 1, "_".join(["FAULT", *words[:7]]).upper()
        )
        return self.numbers.setdefault(Fault(reason, message, block, total), number)


class _Bounds(NamedTuple):
    limit: Expression = LIMIT
    owed: tuple[
        Expression, ...
    ] = ()  # bytes that enclosing lists need for their other items
    overrun: Stop | None = None  # for passing the limit, if that is not the record's


class Walk:
    def __init__(self, plan: Plan, record: Record, faults: Faults) -> None:
        self._plan, self._record, self._faults = plan, record, faults
        self._structure = structure = record.structure
        self.size = LEAD if structure.fixed and not structure.length else SIZE
        self.end = add(POS, LEAD) if structure.fixed else AT  # of the fields
        source = record.slot(structure.length.source) if structure.length else None
        self._varint = source if source and source.extent else None  # as the length
        slots = (it for it in walk_steps(record.layout.steps) if isinstance(it, Slot))
        self._origins = {it.origin[0] for it in slots if it.origin}

    def enter(self) -> list[Step]:
        lead, short = self._record.layout.lead, Stop("SHORT", LEAD)
        steps: list[Step] = []
        if self.size == LEAD:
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
        wrong = self._faults.number("bad-length", f"has an impossible `{slot.name}`")
        bounds = _Bounds(END, overrun=Stop("SHORT", walked))
        yield from self._find_end(slot, bounds, Stop("IMPOSSIBLE", fault=wrong))
        yield Load(slot)
        if length.counts_rest:
            size = add(add(size, amount_of(slot)), -1)
        yield Assign(SIZE, size)

    def measure(self) -> list[Step]:
        structure, length = self._structure, self._structure.length
        if not length:
            return []
        fault = self._faults.number(
            "bad-length", f"has an impossible `{length.source.name}`"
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
        most = Arithmetic("min", END, add(POS, self._plan.definition.max_record))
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
            steps.append(Assign(_BAD, Constant(0)))
        steps += [*self._parts(lead), *self._steps(others, _Bounds())]
        return steps if structure.length else [*steps, Assign(SIZE, subtract(AT, POS))]

    def value_checks(self) -> Iterator[Step]:
        """They wait until the record's end is known."""
        if self._structure.fixed:
            yield from before_cases(self._record)
            yield from self._parts(self._record.layout.lead)
        elif self._record.can_be_bad:
            yield Branch(_BAD, [Stop("FAULT", SIZE, _BAD)])

    def _steps(self, steps: Sequence[layout.Step], bounds: _Bounds) -> Iterator[Step]:
        read = self._record.read
        ahead = iter(steps)
        for it in ahead:
            match it:
                case Run(opens=Bound() as bound):
                    yield from self._bounded(
                        bound, [*_up_to_tail(bound, ahead)], bounds
                    )
                case When():
                    yield from self._optional(it, bounds)
                case Run() if not (it.size or it in self._origins):
                    yield from self._parts(it)
                case Run():
                    used = it in self._origins or not read.isdisjoint(it.parts)
                    yield Anchor(it.anchor, used)
                    yield from self._advance(Constant(it.size), bounds)
                    yield from (Load(it), *self._parts(it))
                case Loop():
                    yield Anchor(it.anchor, it in read and bool(it.stride))
                    yield from self._list(it, bounds)
                case Slot():
                    assert it.extent
                    yield Anchor(it.anchor, it in read)
                    yield from self._sized(it, it.extent, bounds)
                    yield from (Load(it), *self._check(it))
                case _:
                    assert_never(it)

    def _bounded(
        self, bound: Bound, steps: list[layout.Step], bounds: _Bounds
    ) -> Iterator[Step]:
        tail, name = steps.pop(), ".".join(bound.path)
        assert isinstance(tail, Slot) and tail.extent
        left, edge = amount_of(tail), Local(f"edge{tail.anchor}")
        if length := bound.length:
            source = self._record.slot(length.source, bound.path)
            known = [it.anchor for it in steps].index(source.anchor) + 1
            yield Assign(edge, AT)
            yield from self._steps(steps[:known], bounds)
            yield from self._own_length(tail, length, source, subtract(AT, edge))
            steps = steps[known:]
        else:
            room = subtract(add(bounds.limit, -tail.trailing), AT)
            yield from self._measure(tail, tail.extent, room)
        yield from self._advance(left, bounds)
        if bound.nested.omits_zeros:
            (run,) = steps
            assert isinstance(run, Run)
            yield from (Extend(run, left), Load(run), *self._parts(run))
            return
        yield from (Assign(edge, AT), Assign(AT, left, "-"))
        overrun = self._bad_length(f"has fields that overrun `{name}`")
        yield from self._steps(steps, _Bounds(edge, overrun=overrun))
        if length and not length.skip_tails:
            unknown = self._bad_length(f"has bytes after the last field of `{name}`")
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
        wrong = self._bad_length(f"has an impossible `{source.name}`")
        yield Assign(size, stated)
        yield Branch(Not(Between(size, walked, Constant(length.max))), [wrong])
        yield Assign(size, walked, "-")

    def _optional(self, it: When, bounds: _Bounds) -> Iterator[Step]:
        if sound := soundness(it.condition):
            message = f"has a `when` of `{'.'.join(it.path)}` that cannot be computed"
            yield Branch(
                negation(inside(sound, it.path[:-1])), [self._bad_length(message)]
            )
        if isinstance(it, Case):
            yield from self._case(it, bounds)
            return
        steps = [*self._steps(it.steps, bounds)]
        if it in self._record.consulted:
            yield Assign(flag := Local(f"has{it.anchor}"), Constant(0))
            steps.insert(0, Assign(flag, Constant(1)))
        yield Maybe(it, inside(it.condition.expression, it.path[:-1]), steps)

    def _sized(self, slot: Slot, extent: Extent, bounds: _Bounds) -> Iterator[Step]:
        if extent.measured:
            yield from self._find_end(slot, bounds)
            return
        if slot.origin:
            run, offset = slot.origin
            behind = subtract(add(Local(anchor_name(run.anchor)), offset), AT)
            yield Assign(
                amount_of(slot), Arithmetic("%", behind, Constant(extent.align))
            )
        else:
            room = subtract(add(bounds.limit, -slot.trailing), AT)
            yield from self._measure(slot, extent, room)
        yield from self._advance(amount_of(slot), bounds)

    def _find_end(
        self, slot: Slot, bounds: _Bounds, unended: Stop | None = None
    ) -> Iterator[Step]:
        storage, size, limit = slot.codec.storage, amount_of(slot), bounds.limit
        assert isinstance(storage, Measurable) and slot.extent
        most, is_varint = slot.extent.max, isinstance(storage, Varint)
        is_capped = not is_varint and most < self._plan.definition.max_record
        if is_capped:
            limit = Arithmetic("min", limit, add(AT, most))
        moved, within = self._advance(size, bounds)
        yield from (Measure(slot, storage, size, limit), moved)
        if is_capped or is_varint:
            unended = unended or self._bad_length(f"{storage.unended} `{slot.name}`")
            yield stop_if(size, ">", Constant(most), unended)
        yield within

    def _case(self, it: Case, bounds: _Bounds) -> Iterator[Step]:
        """Of a switch that has no size but its case's."""
        if it.refuses:
            test = inside(it.condition.expression, it.path[:-1])
            yield Branch(test, [self._bad_length(f"cannot be read: {no_case(it)}")])
        else:
            yield from case_steps(self._record, it, [*self._steps(it.steps, bounds)])

    def _advance(self, size: Expression, bounds: _Bounds) -> Iterator[Step]:
        if bounds.overrun:
            overrun = bounds.overrun
        elif self._structure.length:
            overrun = self._bad_length("has fields that overrun its length")
        else:
            owed = reduce(add, bounds.owed) if bounds.owed else None
            overrun = Stop("SHORT", subtract(AT, POS), rest=owed)
        yield Assign(AT, size, "+")
        yield stop_if(AT, ">", bounds.limit, overrun)

    def _bad_length(self, message: str) -> Stop:
        fault = self._faults.number("bad-length", message)
        if self._structure.length:
            return Stop("FAULT", SIZE, fault)
        return Stop("IMPOSSIBLE", subtract(AT, POS), fault)

    def _measure(
        self, node: Slot | Loop, extent: Extent, rest: Expression
    ) -> Iterator[Step]:
        given = extent.expression
        yield Assign(amount_of(node), inside(given, node.path[:-1]) if given else rest)
        if not (extent.fixed or _always_fits(extent)):
            yield self._within_limits(node, extent)

    def _within_limits(self, node: Slot | Loop, extent: Extent) -> Branch:
        what = "size" if isinstance(node, Slot) or extent.in_bytes else "count"
        name = "its records" if node.field.records else f"`{'.'.join(node.path)}`"
        wrong = self._bad_length(f"has an impossible {what} of {name}")
        limits = Constant(extent.min), Constant(extent.max)
        return Branch(Not(Between(amount_of(node), *limits)), [wrong])

    def _list(self, loop: Loop, bounds: _Bounds) -> Iterator[Step]:
        count, zero, one = amount_of(loop), Constant(0), Constant(1)
        own = bounds._replace(limit=add(bounds.limit, -loop.trailing))
        if loop.extent.until:
            yield from self._until(loop, loop.extent.until, bounds)
        elif loop.extent.in_bytes:
            yield from self._filling(loop, bounds)
        elif item := loop.field.bit_item:
            yield from self._bit_list(loop, item.width, own)
        elif loop.stride:
            # Rounded up, so that bytes left over are an overrun.
            fitting = Arithmetic("//", subtract(AT, own.limit), Constant(loop.stride))
            yield from self._measure(loop, loop.extent, subtract(zero, fitting))
            yield from self._advance(times(count, loop.stride), own)
            yield self._strided(loop, count)
        elif loop.extent.rest:
            yield Assign(count, zero)
            each = [*self._steps(loop.steps, own), Assign(count, one, "+")]
            yield Items(loop, count, each, Relation("<", AT, own.limit))
            yield self._within_limits(loop, loop.extent)
        else:
            left = Local(f"left{loop.anchor}")
            owed = (*bounds.owed, times(left, loop.field.item_min_size))
            yield from self._measure(loop, loop.extent, zero)
            yield Assign(left, count)
            steps = self._steps(loop.steps, bounds._replace(owed=owed))
            yield Items(loop, count, [Assign(left, one, "-"), *steps], left)

    def _bit_list(self, loop: Loop, width: int, bounds: _Bounds) -> Iterator[Step]:
        """The rest has as many items as fit, or one too many if a whole byte would be left."""
        count, room = amount_of(loop), times(subtract(bounds.limit, AT), 8)
        fitting = Arithmetic("//", add(room, max(width - 8, 0)), Constant(width))
        yield from self._measure(loop, loop.extent, fitting)
        size = Arithmetic("//", add(times(count, width), 7), Constant(8))
        yield from self._advance(size, bounds)
        yield self._strided(loop, count)

    def _until(self, loop: Loop, last: Condition, bounds: _Bounds) -> Iterator[Step]:
        count, more = amount_of(loop), Local(f"more{loop.anchor}")
        name, within = ".".join(loop.path), loop.path[:-1]
        each = [*self._steps(loop.steps, bounds), Assign(count, Constant(1), "+")]
        if sound := soundness(last):
            message = f"has an `until` of `{name}` that cannot be computed"
            each.append(
                Branch(negation(inside(sound, within)), [self._bad_length(message)])
            )
        each.append(
            Branch(inside(last.expression, within), [Assign(more, Constant(0))])
        )
        yield from (Assign(count, Constant(0)), Assign(more, Constant(1)))
        goes_on: Expression = more
        if loop.extent.max < self._plan.definition.max_record:
            goes_on = joined(
                "and", more, Relation("<", count, Constant(loop.extent.max))
            )
        yield Items(loop, count, each, goes_on)
        if goes_on != more:
            yield Branch(
                more,
                [self._bad_length(f"has no last item within the `max` of `{name}`")],
            )
        if loop.extent.min > 1:
            yield self._within_limits(loop, loop.extent)

    def _filling(self, loop: Loop, bounds: _Bounds) -> Iterator[Step]:
        """The amount is in bytes at first."""
        count, edge = amount_of(loop), Local(f"edge{loop.anchor}")
        uneven = self._bad_length(f"has items that overrun `{'.'.join(loop.path)}`")
        yield from self._measure(loop, loop.extent, count)
        yield from self._advance(count, bounds)
        if loop.stride:
            stride = Constant(loop.stride)
            if loop.stride > 1:
                yield Branch(Arithmetic("%", count, stride), [uneven])
                yield Assign(count, Arithmetic("//", count, stride))
            yield self._strided(loop, count)
            return
        yield from (
            Assign(edge, AT),
            Assign(AT, count, "-"),
            Assign(count, Constant(0)),
        )
        each = self._steps(loop.steps, _Bounds(edge, overrun=uneven))
        counted = Assign(count, Constant(1), "+")
        yield Items(loop, count, [*each, counted], Relation("<", AT, edge))

    def _strided(self, loop: Loop, count: Expression) -> Items:
        (run,) = loop.steps
        assert isinstance(run, Run)
        return Items(loop, count, [Load(run), *self._parts(run)])

    def _parts(self, run: Run) -> Iterator[Step]:
        for part in run.parts:
            if isinstance(part, Loop):
                yield self._strided(part, Constant(part.extent.min))
            else:
                yield from self._check(part)
        for node in filter(self._record.output.__contains__, run.derived):
            problem = f"`{node.name}` cannot be computed"
            yield Compute(
                node, self._if_bad(problem, node) if node.formula.sound else None
            )
        for rule in run.rules:
            yield Require(
                rule, self._if_bad(f"`{'.'.join(rule.path)}` fails its `valid`", rule)
            )

    def _check(self, slot: Slot) -> Iterator[Step]:
        if slot in self._record.checked:
            yield Check(slot, self._if_bad(f"`{slot.name}` {slot.codec.fault}", slot))
        if slot.cases:
            yield from SharedBytes(
                self._record,
                self._faults.numbers,
                lambda steps, limit: self._steps(steps, _Bounds(limit)),
                self._parts,
                self._if_bad,
            ).steps(slot)

    def _if_bad(self, problem: str, where: Fallible) -> Stop | Assign:
        if null := self._record.nulls.catching(where):
            return Assign(null.flag, Constant(1))
        fault = self._faults.number("bad-value", f"has a bad value: {problem}")
        if self._structure.fixed:
            return Stop("FAULT", self.size, fault)
        return Assign(_BAD, joined("or", _BAD, fault))
