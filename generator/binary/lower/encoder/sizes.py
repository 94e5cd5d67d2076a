"""Lower how an encoder fills in lengths, and pads a value, a bounded structure or a record."""

from __future__ import annotations

from collections.abc import Sequence

from .....runtime.encode.endings import size_with_length
from .....runtime.encode.forms import wrong_amount, wrong_size, wrong_units
from ...encoding import Own, Packed, Refuse, Term, call
from ...expressions import (
    Arithmetic,
    Constant,
    Expression,
    Local,
    Relation,
    SizeOf,
    add,
    subtract,
)
from ...fields.endings import Stretchable
from ...model import Field, Length
from ...plan.layout import Bound, Run, Slot, Step
from ...program import SIZE, ZERO, Assign
from . import packing
from .body import Body, dotted, outside
from .fills import amounts, is_sized_first, padding_of

_TAIL, _USED = Local("tail"), Local("used")


def lacking(size: Expression, unit: int) -> Expression:
    """To a multiple of `unit`."""
    return Arithmetic("%", subtract(ZERO, size), Constant(unit))


def at_most(amount: Expression, slot: Slot) -> Expression:
    assert slot.extent
    return Arithmetic("min", amount, Constant(slot.extent.max))


def lengthen(body: Body, slot: Slot) -> None:
    """Bring a value to the size that it must have, if it can be padded."""
    if not slot.extent or slot.extent.measured:
        return
    storage, chunk, allowed = slot.codec.storage, body.chunk(slot), amounts(slot.extent)
    wanted = body.amount(slot) if is_sized_first(slot) else None
    if isinstance(storage, Stretchable):
        least = at_most(wanted, slot) if wanted else allowed.start
        most = wanted or allowed.stop - 1
        body.let(chunk, Own(storage.stretched, (chunk, least, most)))
        return
    if allowed.start > 0:
        _pad(body, slot, allowed.start)
    if wanted:
        _pad(body, slot, at_most(wanted, slot))


def _pad(body: Body, slot: Slot, size: Term) -> None:
    if padding := padding_of(slot):
        body.let(body.chunk(slot), call(padding[0], body.chunk(slot), size, padding[1]))


def paddings(body: Body, parts: Sequence[Step]) -> None:
    """The innermost first, since a bounded structure may set a varint before it."""
    opened: list[int] = []
    for index, it in enumerate(parts):
        if isinstance(it, Run) and it.opens:
            opened.append(index)
        elif isinstance(it, Slot) and it.closes:
            _align(body, inner := parts[opened.pop() + 1 : index])
            _close(body, it, it.closes, inner)
    _align(body, parts)


def _align(body: Body, parts: Sequence[Step]) -> None:
    for index, it in enumerate(parts):
        if isinstance(it, Slot) and it.origin and it.extent:
            run, offset = it.origin
            size = body.size_of(parts[parts.index(run) : index], -offset)
            body.let(body.chunk(it), call(bytes, lacking(size, it.extent.align)))


def _close(body: Body, tail: Slot, bound: Bound, inner: Sequence[Step]) -> None:
    """Set the size of a bounded structure, and fill what its `inner` parts leave."""
    extent, size, chunk = tail.extent, body.local("n", tail), body.chunk(tail)
    assert extent
    source = body.record.source(tail)
    if source and bound.length:
        body.let(size, _size_before(body, inner, source))
        body.let(chunk, b"")
        _fill_length(body, bound.length, bound.nested.fields, source, tail)
        return
    if inner and isinstance(run := inner[-1], Run) and run.is_cut:
        # The tail has all of its bytes.
        body.let(chunk, Packed([packing.pieces(body, run.parts)], body.record.name))
        body.let(chunk, call(bytes.rstrip, chunk, b"\0"))
        body.let(_USED, SizeOf(chunk))
        filled = call(bytes.ljust, chunk, size, b"\0")
    else:
        body.let(_USED, body.size_of(inner))
        filled = call(bytes, subtract(size, _USED))
    # A `rest` field would take a tail, unless the structure's own length ends it.
    is_exact = not bound.nested.length and any(it.rest for it in bound.nested.fields)
    is_free = extent.rest or (source and source not in body.fills.given)
    allowed, given = amounts(extent), body.amount(tail)
    least = call(max, _USED, *([allowed.start] if source else []), given)
    body.let(size, given if not is_free else _USED if is_exact else least)
    body.limit(size, allowed, "bytes", tail.path)
    if not is_free:
        room = size if is_exact else 0, size
        wrong = call(wrong_amount, dotted(tail.path), _USED, "bytes", *room)
        body.add(Refuse(Relation("!=" if is_exact else ">", _USED, size), wrong))
    elif source:
        body.fill_in(source, add(size, -extent.adjust))
    body.let(chunk, filled)


def _sizes(length: Length) -> range:
    held = length.source.codec.writable
    low, high = (it * length.unit + length.adjust for it in (held[0], held[-1]))
    return range(max(low, 1), min(high, length.max) + 1)


def _size_before(body: Body, parts: Sequence[Step], source: Slot) -> Expression:
    """A varint length is not known yet, and counts as one byte."""
    known = [it for it in parts if it is not source]
    return body.size_of(known, 1 if source.extent else 0)


def _fill_length(
    body: Body, length: Length, fields: Sequence[Field], source: Slot, tail: Slot | None
) -> Local | None:
    """Of a record, or of the nested one with this `tail`. Gives the zeros that round it up."""
    size, zeros = (body.local("n", tail) if tail else SIZE), None
    counted, unit = add(size, -length.adjust), Constant(length.unit)

    def check() -> None:
        if tail:
            body.limit(size, _sizes(length), "bytes", tail.path)
        else:
            _limit_record(body, source.name, _sizes(length))

    if length.unit > 1 and length.skip_tails and not any(it.rest for it in fields):
        zeros = body.chunk(tail) if tail else _TAIL
        body.let(zeros, call(bytes, lacking(counted, length.unit)))
        body.add(Assign(size, SizeOf(zeros), "+"))
    elif length.unit > 1:
        wrong = call(wrong_units, source.name, size, unit)
        body.add(Refuse(Arithmetic("%", counted, unit), wrong))
    if source.extent and not length.counts_rest:
        write = source.codec.storage.writer()
        body.let(size, call(size_with_length, size, length.adjust, write))
    check()
    body.fill_in(
        source, Arithmetic("//", counted, unit) if length.unit > 1 else counted
    )
    if length.counts_rest:
        body.add(Assign(size, add(SizeOf(body.chunk(source)), -1), "+"))
        check()
    return zeros


def measure_record(body: Body, rest: Slot | None) -> Local | None:
    """`rest` is filler that takes what the length leaves. Gives zeros that must follow all."""
    structure, parts = body.record.structure, body.record.layout.steps
    if not (length := structure.length):
        if varying := [it.name for it in structure.fields if not it.fixed]:
            body.let(SIZE, body.size_of(parts))
            _limit_record(
                body, varying[-1], range(1, body.plan.definition.max_record + 1)
            )
        return None
    source = body.record.slot(length.source)
    value, odd = divmod(structure.min_size - length.adjust, length.unit)
    if structure.fixed and structure.min_size in _sizes(length) and not odd:
        body.fill_in(source, value)
        return None
    size = _size_before(body, [it for it in parts if it is not rest], source)
    body.let(SIZE, size)
    if rest:
        _rest_filler(body, rest, length)
    for it in (it for it in parts if isinstance(it, Slot) and len(it.path) == 1):
        if length.unit > 1 and it.field.rest and padding_of(it):
            more = lacking(add(SIZE, -length.adjust), length.unit)
            _pad(body, it, at_most(add(body.local("n", it), more), it))
            body.let(SIZE, size)
    return _fill_length(body, length, structure.fields, source, None)


def _rest_filler(body: Body, rest: Slot, length: Length) -> None:
    """It keeps the record as long as the given length says, if the fields leave room."""
    assert rest.extent
    least, most = rest.extent.min, min(rest.extent.max, length.max)
    body.let(amount := body.local("n", rest), subtract(length.expression, SIZE))
    with body.branch(outside(amount, range(least, most + 1))):
        more = lacking(add(SIZE, least - length.adjust), length.unit)
        body.let(amount, add(Constant(least), more if length.unit > 1 else 0))
    body.let(body.chunk(rest), call(bytes, amount))
    body.add(Assign(SIZE, amount, "+"))


def _limit_record(body: Body, field: str, allowed: range) -> None:
    wrong = call(wrong_size, field, SIZE, allowed.start, allowed.stop - 1)
    body.add(Refuse(outside(SIZE, allowed, body.record.layout.lead.size), wrong))
