"""Lower the function that encodes a structure: its fields, its framing, its place in a stream."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from .....runtime.encode.forms import wrong_total
from .....runtime.encode.stream import Seams, still_announced
from ...conditions import conjuncts, operands, uses_variables
from ...encoding import (
    ALONE,
    CELLS,
    DATA,
    IN_STREAM,
    RECORD,
    Let,
    Own,
    Packed,
    Refuse,
    Slice,
    call,
)
from ...expressions import (
    Arithmetic,
    ByteOf,
    Cell,
    Conditional,
    Constant,
    Expression,
    FieldRef,
    Local,
    Not,
    Relation,
    add,
    joined,
    negation,
)
from ...model import Total
from ...plan.layout import Run, Slot
from ...program import COUNT, ZERO, Assign, Effect, Emit, kind_of
from ...wording import condition_words
from . import fields, packing, sizes
from .body import Body, outside, stored
from .fills import amounts
from .rivals import Rivals

_TOTAL, _SUM, _SEAMS = Local("total"), Local("checksum"), Local("seams")


def lower_fields(body: Body) -> None:
    """All that makes the record's bytes, and tests them by themselves."""
    structure, parts = body.record.structure, body.record.layout.steps
    fillers = (it for it in parts if isinstance(it, Slot) and it.path == ("",))
    rest = next((it for it in fillers if it.field.rest and structure.length), None)
    checksums, last = body.fills.checksums, parts[-1]
    # The usual case: one checksum ends the record, so that it can be appended.
    closes = isinstance(last, Run) and checksums and checksums == last.parts[-1:]
    if structure.body:
        body.refuse(ALONE, "holds records, so it needs an Encoder")
    fields.unpack(body, body.record.layout.members, RECORD)
    fields.convert_runs(body, parts)
    _totals(body)
    fields.convert_others(body, parts, later=rest)
    tail = sizes.measure_record(body, rest)
    for slot in checksums:
        if slot in body.fills.ignored and not closes:
            body.fill_in(slot, 0)
    fields.pack(body, parts, without=checksums[0] if closes else None)
    for slot in checksums:
        _checksum(body, slot, bool(closes))
    if tail:
        body.add(Assign(DATA, tail, "+"))
    body.steps += body.checks
    if (expect := structure.expect) and (source := expect.count.source):
        body.let(COUNT, expect.count.expression)
        unit = f"announced `{expect.structure}`"
        body.limit(COUNT, amounts(expect.count), unit, source.path)
    _conditions(body, "breaks the condition")


def lower_sequence(
    body: Body, effects: Sequence[Effect], rivals: Rivals, has_seams: bool
) -> None:
    """All that depends on the records around it. `effects` are the parser's."""
    structure = body.record.structure
    alone, in_stream = (rivals.check(body.record, alone=it) for it in (True, False))
    if alone == in_stream:
        body.steps += alone
        alone = in_stream = []
    with body.branch(ALONE):
        body.steps += alone
    with body.branch(IN_STREAM):
        body.in_stream = True
        _order(body)
        _conditions(body, "can only come while")
        for it in structure.updates:
            if it.known:
                problem = f"gives no value that `{it.variable.name}` can hold"
                body.refuse(negation(it.known), problem)
        if structure.discard:
            body.refuse(IN_STREAM, "would be dropped")
        body.steps += in_stream
        if has_seams:
            _seam(body, rivals)
        body.steps += (it for it in effects if not isinstance(it, Emit))


def _totals(body: Body) -> None:
    """A trailer by itself keeps the totals that it is given."""
    slots: dict[Slot, list[Expression]] = {}
    for cells in body.plan.blocks:
        if cells.block.trailer == body.record.name:
            for cell, total in zip(cells.totals, cells.block.totals):
                slot = body.record.slot(total.target)
                slots.setdefault(slot, []).append(_held(total, Cell(cell)))
    for slot, totals in slots.items():
        if slot not in body.fills.ignored:
            with body.branch(ALONE):
                fields.write(body, slot)
            with body.branch(IN_STREAM):
                _fill_total(body, slot, totals[0])
        if len(totals) > 1 or body.fills.claims[slot] > 1:
            differs = (Relation("!=", stored(slot), it) for it in totals)
            body.check(joined("or", *differs), "cannot equal its total", slot.path)


def _held(total: Total, cell: Cell) -> Expression:
    """A binary field holds a total modulo its range, and a decimal one a sum's last digits."""
    value, storage = add(cell, total.adjust), total.target.codec.storage
    if modulus := total.decimal_modulus:
        signed = Constant(modulus), Constant(-modulus)
        return Arithmetic("%", value, Conditional(Relation(">=", value, ZERO), *signed))
    if storage.checked:
        return value
    low, span = storage.range.start, Constant(storage.range.stop - storage.range.start)
    return add(Arithmetic("%", add(value, -low), span), low)


def _fill_total(body: Body, slot: Slot, total: Expression) -> None:
    if slot.codec.checked:
        body.let(_TOTAL, total)
        total, held = _TOTAL, slot.codec.valid_counts or slot.codec.writable
        body.add(Refuse(outside(total, held), call(wrong_total, slot.name, total)))
    body.fill_in(slot, total)


def _checksum(body: Body, slot: Slot, closes: bool) -> None:
    parts, (checksum, storage) = body.record.layout.steps, slot.checksum
    before = list(takewhile(lambda it: it.anchor != slot.anchor, parts))
    start, end = (body.size_of(before, slot.offset + n) for n in (0, storage.size))
    head, tail = Slice(None, None if closes else start), Slice(end, None)
    covered = Slice(Constant(checksum.start), head.stop) if checksum.start else head
    value = Own(
        partial(checksum.in_rows, field=storage), [tail if checksum.after else covered]
    )
    if body.fills.circular:
        problem = "is wrong, and cannot be filled in: checksums cover each other"
        body.let(_SUM, value)
        body.refuse(Relation("!=", stored(slot), _SUM), problem, slot.path)
    else:
        body.fill_in(slot, value)
        packed = packing.alone(slot.codec, body.item(slot))
        body.let(DATA, Packed([head, packed] if closes else [head, packed, tail]))


def _conditions(body: Body, words: str) -> None:
    """In a stream those on variables, and otherwise the rest."""
    settled = [body.fills.tags[slot] for slot in body.fills.compared]
    for term in conjuncts(body.record.structure.full_condition):
        if uses_variables(term) == body.in_stream and term not in settled:
            paths = (it.path for it in operands(term) if isinstance(it, FieldRef))
            problem = f"{words} {condition_words(term)}"
            body.refuse(negation(term.expression), problem, next(paths, ()))


def _order(body: Body) -> None:
    plan, structure, name = body.plan, body.record.structure, body.record.name
    if plan.announced_cell is not None and plan.announced:
        left, kind = Cell(plan.announced_cell), Cell(plan.announced_cell + 1)
        waiting = call(still_announced, left, ByteOf(Local("Parser.STRUCTURES"), kind))
        if plan.by_name[name] not in plan.announced:
            body.add(Refuse(left, waiting))
        else:
            body.refuse(Not(left), "is not announced by a record before it")
            named = plan.by_name[structure.stream if structure.detected else name]
            if len(plan.announced) > 1:
                body.add(Refuse(Relation("!=", kind, kind_of(named)), waiting))
    for cells in plan.blocks:
        block, is_open = cells.block, Cell(cells.open)
        if name == block.header and block.required:
            body.refuse(
                is_open, f"comes before the `{block.trailer}` of the one before"
            )
        elif name == block.trailer and block.header is not None:
            body.refuse(Not(is_open), f"comes without a `{block.header}`")


def _seam(body: Body, rivals: Rivals) -> None:
    structure = body.record.structure
    fill = None if structure.is_carried_header else structure.fill
    options = {"fill": fill.byte or 0} if fill else {}
    options |= {"align": fill.align} if fill and fill.align else {}
    body.add(Let(_SEAMS, Cell(-1), Seams))
    if rivals.is_short(body.record):
        detection = Local(rivals.in_stream), kind_of(body.record), CELLS
        body.let(DATA, call(Seams.join_short, _SEAMS, DATA, *detection, **options))
    elif fill or any(
        it.fill and it.fill.align for it in body.plan.definition.occurring
    ):
        body.let(DATA, call(Seams.join, _SEAMS, DATA, **options))
    else:
        with body.branch(Local("seams.watching")):
            body.let(DATA, call(Seams.join, _SEAMS, DATA))
