"""Lower the whole plan, and each structure's checks and effects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from ....runtime.binary.rules import EXCUSED
from .. import model
from ..expressions import (
    Arithmetic,
    Between,
    Cell,
    Constant,
    Expression,
    Junction,
    Local,
    Not,
    Relation,
    Search,
    add,
    joined,
    subtract,
    times,
)
from ..plan import dispatch
from ..plan.layout import Loop, Slot, anchor_name
from ..plan.records import BlockCells, Plan, Record
from ..program import (
    AT,
    COUNT,
    END,
    EXCUSED_AT,
    KIND,
    LAST,
    LEAD,
    ONE,
    ORIGIN,
    POS,
    SIZE,
    STOP,
    ZERO,
    Assign,
    Branch,
    Bulk,
    Choice,
    Effect,
    Emit,
    Keep,
    Procedure,
    Program,
    Step,
    Stop,
    Tally,
    Try,
    Verify,
    kind_of,
)
from ..read.mapping import FromRecord
from . import totals
from .choices import lower_choices
from .containers import Body
from .cursor import Faults, stop_if
from .lengths import AFTER, Lengths
from .nulls import with_nulls
from .walk import Walk

_LONGEST_HOLD = 1 << 20  # longer announced runs are not held back
_UNEXCUSED = Relation("!=", POS, EXCUSED_AT)


def lower(plan: Plan) -> Program:
    faults = Faults()
    top, *inner = (_lower_level(it, faults) for it in plan.levels)
    return replace(top, inner=inner)


def _lower_level(plan: Plan, faults: Faults) -> Program:
    procedures = {it: _Lowering(plan, it, faults).procedure() for it in plan.met}
    required = [_missing_trailer(it, faults) for it in plan.blocks if it.block.required]
    sync = [
        dispatch.Candidate(it.kind, it.layout, it.front.structure.condition)
        for it in plan.sync
    ]
    choices = lower_choices(plan, plan.dispatch), lower_choices(plan, sync)
    return Program(
        plan, _announcements(plan), *choices, procedures, faults.numbers, required
    )


def _announcements(plan: Plan) -> dict[Record, Sequence[Choice]]:
    found: dict[Record, Sequence[Choice]] = {}
    for it in plan.announced:
        if it.structure.place:
            found[it] = lower_choices(plan, [it.candidate])
        elif not it.structure.detected:
            found[it] = [Try(it)]
    for family in plan.families:
        found[plan.by_name[family.level]] = lower_choices(plan, family.dispatch)
    return found


def _missing_trailer(cells: BlockCells, faults: Faults) -> Constant:
    message = f"the trailer `{cells.block.trailer}` is missing"
    return faults.number("missing-trailer", message, cells.open)


class _Lowering:
    def __init__(self, plan: Plan, record: Record, faults: Faults) -> None:
        self._plan, self._record, self._structure = plan, record, record.structure
        self._faults = faults
        self._walk = Walk(plan, record, faults)

    def procedure(self) -> Procedure:
        walk, own = self._walk, Lengths(self._walk)
        enter, measure, fields = own.enter(), own.measure(), own.fields()
        if self._record.is_frame:
            checks, effects, leave = [self._unknown()], [], [*self._leave()]
            if self._record in (it.frame for it in self._plan.families):
                left = Cell(self._plan.announced_cell or 0)
                leave.append(Branch(left, [Assign(left, ONE, "-")]))
        else:
            checks, effects = [*self._checks()], [*self._effects()]
            leave = [*self._doubt(Constant(self._record.emits)), *self._leave()]
        match measure, fields, checks:
            case [Branch(differs, inner)], [], [
                Branch(Junction("and", (first, *others)), stop),
                *later,
            ] if first == differs:
                # A record of the usual length needs that tested only once.
                tail = Branch(joined("and", *others), stop)
                measure, checks = [Branch(differs, [*inner, tail])], later
        close: list[Step] = [Tally("counts", ONE), Assign(LAST, KIND)]
        fill = (
            [*_fill(self._structure.fill, self._plan)] if self._structure.fill else []
        )
        if self._structure.body and not self._record.is_frame:
            body = Body(self._plan, self._record)
            fields, leave = [*body.finding(fields)], [*body.opening(), *leave]
            if fill and self._structure.is_carried_header:
                close, fill = [*close, *body.at_its_start(fill)], []
            fill = [body.scanning(), *fill, body.if_unfinished()]
        close += fill
        steps = enter, measure, fields, checks, effects, leave, close
        procedure = Procedure(*steps, walk.size, walk.end, self._bulk())
        return with_nulls(procedure, self._plan, self._record)

    def _unknown(self) -> Step:
        length, stop = self._structure.length, Stop("UNKNOWN", SIZE)
        if not (length and length.skip_types):
            return stop
        # Trials stop after one record, and for them an unknown one is never clean.
        is_trial = Relation("==", STOP, add(POS, 1))
        hides_one = Search("may_start", (add(POS, 1), add(POS, SIZE)))
        return Branch(joined("or", is_trial, hides_one), [stop])

    def _checks(self) -> Iterator[Step]:
        yield from self._announced_count()
        slots = self._record.layout.slots.values()
        yield from (self._checksum(it) for it in slots if it.field.checksum)
        yield from self._walk.value_checks()
        yield from self._update_checks()
        if length := self._structure.length:
            yield self._tail(length)
        if (
            self._plan.longest_cell is not None
            and self._record in self._plan.unmeasured
        ):
            doubts: list[Expression] = [
                Relation(">", SIZE, Cell(self._plan.longest_cell))
            ]
            if length and not length.skip_tails:  # one with a tail has been searched
                doubts.append(_UNEXCUSED)
            yield Branch(joined("and", *doubts), [Stop("LONG", SIZE)])
        if item_size := self._plan.held_size(self._record):
            yield from self._hold(item_size)
        for cells in self._plan.blocks:
            yield from self._block_checks(cells)
        if it := self._structure.discard:
            fault = self._faults.number(it.reason, it.message)
            yield Stop("DISCARD", None if it.search else self._walk.size, fault)

    def _update_checks(self) -> Iterator[Step]:
        tested: set[Expression] = set()
        for it in self._structure.updates:
            if it.known and it.known not in tested:
                tested.add(it.known)
                message = f"has a bad value for the variable `{it.variable.name}`"
                fault = self._faults.number("bad-value", message)
                yield Branch(Not(it.known), [Stop("FAULT", self._walk.size, fault)])

    def _announced_count(self) -> Iterator[Step]:
        expect = self._structure.expect
        if expect and (limits := expect.count).source and limits.expression:
            message = f"has an impossible `{limits.source.name}`"
            stop = Stop(
                "IMPOSSIBLE",
                self._walk.size,
                self._faults.number("bad-length", message),
            )
            yield Assign(COUNT, limits.expression)
            yield Branch(
                Not(Between(COUNT, Constant(limits.min), Constant(limits.max))), [stop]
            )

    def _checksum(self, slot: Slot) -> Verify:
        (checksum, storage), anchor = slot.checksum, Local(anchor_name(slot.anchor))
        fault = self._faults.number("bad-checksum", f"fails its checksum `{slot.name}`")
        covered = add(POS, checksum.start), add(anchor, slot.offset)
        if checksum.after:
            covered = add(anchor, slot.offset + storage.size), self._walk.end
        return Verify(slot, *covered, Stop("FAULT", self._walk.size, fault))

    def _tail(self, length: model.Length) -> Step:
        used, rest = subtract(AT, POS), subtract(add(POS, SIZE), AT)
        if self._structure.fixed:
            used, rest = LEAD, subtract(SIZE, LEAD)
        doubts: list[Expression] = [Relation("!=", SIZE, used), _UNEXCUSED]
        if length.skip_tails:
            doubts.append(Search("may_start", (self._walk.end, add(self._walk.end, 1))))
        return Branch(joined("and", *doubts), [Stop("TAIL", SIZE, rest=rest)])

    def _hold(self, item_size: int) -> Iterator[Step]:
        span = Local("span")
        after = add(POS, span)
        arrived = Relation("<=", add(after, self._plan.entry_search.width), END)
        followed = joined("and", arrived, Search("starts", (after,)))
        if self._plan.level:
            followed = joined("or", Relation("==", after, END), followed)
        short = Relation("<=", span, Constant(_LONGEST_HOLD))
        yield Assign(span, add(self._walk.size, times(COUNT, item_size)))
        yield Branch(
            Junction("and", (COUNT, short, _UNEXCUSED, Not(followed))),
            [Stop("HELD", span)],
        )

    def _block_checks(self, cells: BlockCells) -> Iterator[Step]:
        block, state = cells.block, Cell(cells.open)
        if self._record.name == block.header and block.required:
            fault = _missing_trailer(cells, self._faults)
            yield stop_if(state, "==", ONE, Stop("CHECK", fault=fault))
        if self._record.name != block.trailer:
            return
        checks = []
        if block.header is not None:
            message = f"`{block.trailer}` comes without a `{block.header}`"
            fault = self._faults.number("missing-header", message, cells.open)
            checks.append(stop_if(state, "==", ZERO, Stop("CHECK", fault=fault)))
        checks += [
            self._total_check(cells, *it) for it in zip(cells.totals, block.totals)
        ]
        if checks:
            yield Branch(Relation("!=", state, Constant(EXCUSED, "EXCUSED")), checks)

    def _total_check(self, cells: BlockCells, cell: int, total: model.Total) -> Branch:
        stated = add(total.target, -total.adjust)
        message = f"`{total.target.name}` of `{cells.block.trailer}`"
        if total.adjust:
            message += f", less {total.adjust},"
        facts = cells.open, cell, totals.least(total)
        fault = self._faults.number("trailer-mismatch", message, *facts)
        differs = totals.differs(total, stated, Cell(cell))
        return Branch(differs, [Stop("CHECK", stated, fault)])

    def _effects(self) -> Iterator[Effect]:
        record = self._record
        for action in self._structure.actions:
            yield from self._action(action)
        if not self._structure.expect:  # else the count is a new one
            yield from self._fewer_announced(ONE)
        for cells in self._plan.blocks:
            block = cells.block
            if record.name in (block.header, block.trailer):
                yield Assign(
                    Cell(cells.open), ONE if record.name == block.header else ZERO
                )
                yield from (Assign(Cell(cell), ZERO) for cell in cells.totals)
            elif block.header is None and record.name in block.members:
                yield Assign(Cell(cells.open), ONE)
            for cell, total in zip(cells.totals, block.totals):
                if record.name in (terms := dict(total.terms)):
                    yield from totals.adding(total, Cell(cell), terms[record.name])

    def _action(self, action: model.Action) -> list[Effect]:
        match action:
            case model.Submit():
                return [Emit()] if self._record.table else []
            case model.Store():
                return [Keep(action.variable, action.source)]
            case model.SetVariable():
                return [Keep(action.variable, Constant(action.value))]
            case model.Update(variable, value, index):
                return [Keep(variable, value.value, index.value if index else None)]
            case model.Discard():
                return []
            case model.Expect():
                cell = self._plan.announced_cell or 0
                kind = kind_of(self._plan.by_name[action.structure])
                return [Assign(Cell(cell), COUNT), Assign(Cell(cell + 1), kind)]
        assert_never(action)

    def _fewer_announced(self, count: Expression) -> Iterator[Assign]:
        if self._record in self._plan.announced:
            yield Assign(Cell(self._plan.announced_cell or 0), count, "-")

    def _doubt(self, emitted: Expression) -> Iterator[Step]:
        cell, doubt = self._plan.doubt_cell, self._record.doubt
        if cell is not None and doubt is not None:
            yield Assign(Cell(cell), Constant(doubt))
        elif cell is not None and self._record.emits:
            yield Assign(Cell(cell), emitted, "+")

    def _leave(self) -> Iterator[Step]:
        structure, length = self._structure, self._structure.length
        whole = length and (length.skip_tails or self._record.is_frame)
        if not structure.fixed:
            yield Tally("sizes", SIZE if whole or not length else subtract(AT, POS))
        elif whole:
            yield Tally("sizes", subtract(SIZE, LEAD))
        if length:
            yield Assign(POS, SIZE, "+")
        else:
            yield Assign(POS, AFTER if structure.fixed else AT)

    def _bulk(self) -> Bulk | None:
        plan, record, structure = self._plan, self._record, self._structure
        announced = record in plan.announced
        if structure.body or (announced and structure.detected):
            return None
        alone = plan.dispatch == [dispatch.Candidate(record.kind, record.layout, None)]
        plain = (
            structure.fixed and structure.actions == (model.Submit(),) and record.table
        )
        framed = structure.length or structure.fill or plan.blocks or record.can_be_bad
        if not ((announced or alone) and plain) or framed or _needs_position(record):
            return None
        size = structure.min_size
        arrived, wanted = subtract(END, POS), add(subtract(STOP, POS), size - 1)
        one, other = (Arithmetic("//", it, Constant(size)) for it in (arrived, wanted))
        count = Arithmetic("min", one, other)
        if announced:
            count = Arithmetic("min", count, Cell(plan.announced_cell or 0))
        leave = [
            *self._fewer_announced(COUNT),
            *self._doubt(COUNT),
            Tally("counts", COUNT),
        ]
        return Bulk(
            [Assign(COUNT, count), Branch(Not(COUNT), [Stop("SHORT", LEAD)])],
            [*leave, Assign(LAST, KIND), Assign(POS, times(COUNT, size), "+")],
        )


def _needs_position(record: Record) -> bool:
    return any(isinstance(it, FromRecord) for it in record.sources) or any(
        isinstance(it, Loop)
        or it.field.checksum
        or (isinstance(it, Slot) and it.codec.null_fills)
        for it in record.read
    )


def _fill(fill: model.Fill, plan: Plan) -> Iterator[Step]:
    after: Expression = END
    unfinished: Expression = Relation("==", POS, END)
    if fill.align:
        offset, align = add(ORIGIN, POS), Constant(fill.align)
        if plan.level:
            offset = subtract(POS, Cell(plan.stream_cells[plan.level] + 3))
        lacking = Arithmetic("%", subtract(ZERO, offset), align)
        after = Arithmetic("min", END, add(POS, lacking))
        unfinished = joined("and", unfinished, Arithmetic("%", offset, align))
    if fill.byte is not None:
        after = Search("fill_end", (after, Constant(fill.byte)))
    yield Assign(AT, after)
    yield Tally("sizes", subtract(AT, POS))
    yield Assign(POS, AT)
    if not plan.level:  # a body has arrived whole
        yield Branch(unfinished, [Stop("FILLING")])
