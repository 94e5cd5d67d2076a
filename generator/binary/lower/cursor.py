"""Lower the moves of `AT` through a record, and the stops where one goes wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from ....runtime.binary.rules import Fault
from ..conditions import Condition, soundness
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
)
from ..fields.endings import Measurable, Varint
from ..model import Extent
from ..plan.layout import (
    Loop,
    Path,
    Slot,
)
from ..plan.nulls import Fallible
from ..plan.records import Plan, Record
from ..program import (
    AT,
    LEAD,
    LIMIT,
    POS,
    SIZE,
    Assign,
    Branch,
    Measure,
    Step,
    Stop,
)

BAD = Local("bad")  # the first fault among the values


def stop_if(left: Expression, op: str, right: Expression, stop: Stop) -> Branch:
    return Branch(Relation(op, left, right), [stop])


def amount_of(node: Slot | Loop) -> Local:
    """Its size or count."""
    return Local(f"n{node.anchor}")


def _always_fits(extent: Extent) -> bool:
    """Whether its field cannot hold a number outside the limits."""
    if not extent.source or extent.source.codec.checked:
        return False
    held, adjust = extent.source.codec.storage.range, extent.adjust
    return extent.min <= held[0] + adjust and held[-1] + adjust <= extent.max


class Faults:
    def __init__(self) -> None:
        self.numbers: dict[Fault, Constant] = {}

    def number(self, reason: str, message: str, *facts: int) -> Constant:
        words = re.findall("[A-Za-z0-9]+", message.removeprefix("has a bad value"))
        number = Constant(
            len(self.numbers) + 1, "_".join(["FAULT", *words[:7]]).upper()
        )
        return self.numbers.setdefault(Fault(reason, message, *facts), number)


class Bounds(NamedTuple):
    limit: Expression = LIMIT
    # The bytes that enclosing lists need for their other items.
    owed: tuple[Expression, ...] = ()
    overrun: Stop | None = None  # for passing the limit, if that is not the record's


class Cursor:
    def __init__(self, plan: Plan, record: Record, faults: Faults) -> None:
        self.plan, self.record, self.faults = plan, record, faults
        self.structure = structure = record.structure
        self.size = LEAD if structure.fixed and not structure.length else SIZE
        self.end = add(POS, LEAD) if structure.fixed else AT  # of the fields

    def advance(self, size: Expression, bounds: Bounds) -> Iterator[Step]:
        if bounds.overrun:
            overrun = bounds.overrun
        elif self.structure.length:
            overrun = self.bad_length("has fields that overrun its length")
        else:
            owed = reduce(add, bounds.owed) if bounds.owed else None
            overrun = Stop("SHORT", subtract(AT, POS), rest=owed)
        yield Assign(AT, size, "+")
        yield stop_if(AT, ">", bounds.limit, overrun)

    def find_end(
        self, slot: Slot, bounds: Bounds, unended: Stop | None = None
    ) -> Iterator[Step]:
        storage, size, limit = slot.codec.storage, amount_of(slot), bounds.limit
        assert isinstance(storage, Measurable) and slot.extent
        most, is_varint = slot.extent.max, isinstance(storage, Varint)
        is_capped = not is_varint and most < self.plan.definition.max_record
        if is_capped:
            limit = Arithmetic("min", limit, add(AT, most))
        moved, *checks = self.advance(size, bounds)
        if is_capped or is_varint:
            unended = unended or self.bad_length(f"{storage.unended} `{slot.name}`")
            checks.insert(0, stop_if(size, ">", Constant(most), unended))
        yield Measure(slot, storage, size, limit, [moved, *checks])

    def set_amount(
        self, node: Slot | Loop, extent: Extent, rest: Expression
    ) -> Iterator[Step]:
        yield Assign(amount_of(node), node.amount or rest)
        if not (extent.fixed or _always_fits(extent)):
            yield self.within_limits(node, extent)

    def within_limits(self, node: Slot | Loop, extent: Extent) -> Branch:
        what = "size" if isinstance(node, Slot) or extent.in_bytes else "count"
        name = "its records" if node.field.records else f"`{'.'.join(node.path)}`"
        allowed = f"not {extent.min} to {extent.max}"
        wrong = self.bad_length(f"has an impossible {what} of {name} ({allowed})")
        limits = Constant(extent.min), Constant(extent.max)
        return Branch(Not(Between(amount_of(node), *limits)), [wrong])

    def if_unsound(self, it: Condition, path: Path, what: str) -> Iterator[Step]:
        if sound := soundness(it):
            message = f"has {what} of `{'.'.join(path)}` that cannot be computed"
            yield Branch(negation(inside(sound, path[:-1])), [self.bad_length(message)])

    def bad_length(self, message: str) -> Stop:
        fault = self.faults.number("bad-length", message)
        if self.structure.length:
            return Stop("FAULT", SIZE, fault)
        return Stop("IMPOSSIBLE", subtract(AT, POS), fault)

    def if_bad(self, problem: str, where: Fallible) -> Stop | Assign:
        if null := self.record.nulls.catching(where):
            return Assign(null.flag, Constant(1))
        fault = self.faults.number("bad-value", f"has a bad value: {problem}")
        if self.structure.fixed:
            return Stop("FAULT", self.size, fault)
        return Assign(BAD, joined("or", BAD, fault))
