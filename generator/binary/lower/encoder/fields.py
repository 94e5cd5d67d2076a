"""Lower how the fields of a record, or of a nested one, become bytes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .....runtime.encode.endings import with_last
from .....runtime.encode.forms import as_tuple
from ...conditions import soundness
from ...encoding import (
    ALONE,
    CELLS,
    DATA,
    ITEM,
    NONE,
    RECORD,
    Counted,
    Each,
    Let,
    Packed,
    Term,
    Unpack,
    Write,
    call,
)
from ...expressions import (
    Constant,
    Expression,
    Local,
    Relation,
    SizeOf,
    add,
    inside,
    joined,
    negation,
    times,
)
from ...fields.endings import Terminated
from ...fields.orders import Switched
from ...plan.layout import (
    Case,
    Derived,
    Loop,
    Nest,
    Node,
    Run,
    Sized,
    Slot,
    Step,
    UnionNest,
    When,
    walk_steps,
)
from ...wording import condition_words
from . import packing, sizes, unions
from .body import Body, is_stateful, stored
from .checks import demands, unit_of
from .fills import amounts, is_deferred


def unpack(body: Body, members: Sequence[Node], value: Term) -> None:
    unused = body.fills.ignored | {it for it in members if isinstance(it, Derived)}
    names = [Local("_") if it in unused else body.local("f", it) for it in members]
    body.add(Unpack(names, value))
    for it in members:
        if isinstance(it, Nest):
            _take(body, it, body.local("f", it))


def _take(body: Body, node: Nest | Slot, value: Local) -> None:
    if isinstance(node, Slot):
        body.let(body.local("f", node), value)
    elif isinstance(node, UnionNest) and node.union.shared:
        body.shared |= dict.fromkeys(node.cases, value)
    else:
        unpack(body, node.members, call(as_tuple, value))


def _is_measured(it: Step) -> bool:
    return isinstance(it, Slot) and bool(it.extent and it.extent.measured)


def write(body: Body, slot: Slot) -> None:
    body.add(Write(slot.codec, body.local("f", slot), body.local("s", slot)))


def convert_runs(body: Body, parts: Sequence[Step]) -> None:
    slots = (it for it in walk_steps(parts) if isinstance(it, Slot))
    if any(isinstance(it.codec.storage, Switched) for it in slots):
        body.refuse(ALONE, "needs an Encoder, since a variable decides its byte order")
    fills, runs = body.fills, (it for it in parts if isinstance(it, Run))
    filled_in = fills.ignored | fills.totals
    for it in (it for run in runs for it in run.parts if it.field.name):
        if isinstance(it, Loop):
            if not fills.given:
                varying(body, it)
        elif it in fills.compared:
            tag = fills.compared[it][0]
            differs = Relation("!=", body.local("f", it), Constant(tag))
            body.refuse(differs, f"is a tag, and must be {tag!r}", it.path)
        elif not (it.cases or it in filled_in or fills.is_untouched(it)):
            write(body, it)
        elif it not in filled_in and len(it.codec.storage.codes) > 1:
            # It is split by masks, which a narrow NumPy integer would refuse.
            value = body.local("f", it)
            with body.branch(Local(f"{value.name}.__class__ is not int")):
                body.let(value, call(it.codec.writer, value))
    for part in parts:
        if isinstance(part, Slot) and _is_measured(part) and part not in filled_in:
            varying(body, part)


def _remaining(parts: Sequence[Step], in_order: bool) -> Iterator[Sized | When]:
    for part in parts:
        if isinstance(part, Run):
            lists = (it for it in part.parts if isinstance(it, Loop) and it.field.name)
            yield from lists if in_order else ()
            yield from (it for it in part.parts if isinstance(it, Slot) and it.cases)
        elif not _is_measured(part):
            yield part


def convert_others(body: Body, parts: Sequence[Step], later: Slot | None) -> None:
    with body.into(body.checks):
        demands(body, parts)
    in_order = bool(body.fills.given)  # a list's items may read what comes before it
    others = [it for it in _remaining(parts, in_order) if it is not later]
    for it in others if in_order else sorted(others, key=is_deferred):
        if isinstance(it, Case):
            unions.case(body, it)
        elif isinstance(it, When):
            optional(body, it)
        elif isinstance(it, Slot) and it.cases:
            unions.shared_bytes(body, it)
        else:
            varying(body, it)
    sizes.paddings(body, parts)


def pack(body: Body, parts: Sequence[Step], without: Slot | None) -> None:
    whole = [
        packing.pieces(body, [part for part in it.parts if part is not without])
        if isinstance(it, Run)
        else body.chunk(it)
        for it in parts
        if not (isinstance(it, Run) and it.is_cut)
    ]
    body.add(Let(DATA, Packed(whole, body.record.name), bytes))


def _nested(outer: Body, node: Nest | Slot, holder: Loop | When, value: Local) -> Term:
    """By a function for a record that is optional or in a list, or an item that may end its list."""
    body, flags, path = outer.nested(), [], holder.path
    _take(body, node, RECORD)
    convert_runs(body, holder.steps)
    convert_others(body, holder.steps, None)
    pack(body, holder.steps, None)
    body.steps += body.checks
    if isinstance(holder, Loop) and (last := holder.extent.until):
        flags.append(body.local("last", holder))
        if sound := soundness(last):
            unsound = negation(inside(sound, path[:-1]))
            body.refuse(unsound, "has an `until` that cannot be computed", path)
        differs = Relation("!=", flags[0], inside(last.expression, path[:-1]))
        problem = f"must end with the first item for which {condition_words(last)}"
        body.refuse(differs, problem, path)
    function = body.finish(body.record.name, node.path, *flags)
    return call(Local(function.name), value, CELLS, *function.outer)


def is_given(value: Local) -> Expression:
    return Relation("is not", value, NONE)


def optional(body: Body, it: When) -> None:
    there = is_given(body.local("f", it))
    if is_deferred(it):
        there = joined("or", there, it.test) if it.field.name else it.test
        if is_stateful(it.test):
            body.refuse(ALONE, "depends on a variable, so it needs an Encoder", it.path)
    if_there(body, it, there)
    problem = f"must be there if {condition_words(it.condition)}, and None otherwise"
    body.check(Relation("!=", body.local("has", it), it.test), problem, it.path)


def if_there(body: Body, it: When, there: Expression) -> None:
    item, value = it.item, body.local("f", it)
    body.let(flag := body.local("has", it), there)
    body.let(chunk := body.chunk(it), b"")
    with body.branch(flag):
        if not it.field.name and isinstance(run := it.steps[0], Run):
            body.let(chunk, call(bytes, run.size))
        elif isinstance(item, Nest):
            body.let(chunk, _nested(body, item, it, value))
        elif isinstance(item, Slot) and not item.extent:
            body.let(chunk, packing.alone(item.codec, call(item.codec.writer, value)))
        else:
            assert isinstance(item, Sized)
            varying(body, item, value, flag)


def varying(body: Body, it: Sized, value: Local | None = None, *guards: Local) -> None:
    """A list, or text, bytes or filler whose size varies."""
    extent, chunk, amount = it.extent, body.chunk(it), body.local("n", it)
    assert extent
    closed = it.closes if isinstance(it, Slot) else None
    if extent.align or (closed and closed.length):
        return  # it waits until all before it is filled in
    if (source := body.record.source(it)) and body.fills.claims[source] > 1:
        problem = f"needs another `{source.name}` than the rest of the record does"
        differs = Relation("!=", add(stored(source), extent.adjust), amount)
        body.check(joined("and", *guards, differs), problem, it.path)
    if not it.field.name:
        if not closed:
            _filler(body, it)
        return
    value = value or body.local("f", it)
    if isinstance(it, Slot):
        body.add(Write(it.codec, value, chunk))
        sizes.lengthen(body, it)
    else:
        _list(body, it, value)
    if unit_of(it) == "bytes":
        body.let(amount, SizeOf(chunk))
        body.limit(amount, amounts(extent), "bytes", it.path, least=0)
    if source:
        body.fill_in(source, add(amount, -extent.adjust))


def _filler(body: Body, it: Sized) -> None:
    assert it.extent
    if isinstance(it, Slot) and isinstance(it.codec.storage, Terminated):
        body.let(body.chunk(it), it.codec.storage.terminator)
        return
    body.let(amount := body.local("n", it), body.amount(it))
    if source := it.extent.source:
        body.limit(amount, amounts(it.extent), f"{unit_of(it)} of filler", source.path)
    elif it.extent.formula:
        body.limit(amount, amounts(it.extent), unit_of(it), it.path)
    size = times(amount, it.stride) if isinstance(it, Loop) else amount
    body.let(body.chunk(it), call(bytes, size))


def _list(body: Body, loop: Loop, values: Local) -> None:
    item, chunk, extent = loop.item, body.chunk(loop), loop.extent
    assert isinstance(item, Nest | Slot)
    body.let(count := body.local("n", loop), Counted(values))
    if not extent.in_bytes:
        body.limit(count, amounts(extent), "items", loop.path, least=0)
    if extent.until:
        each, last = _nested(body, item, loop, ITEM), body.local("last", loop)
        body.let(chunk, Each(each, [ITEM, last], call(with_last, values, count)))
    elif isinstance(item, Slot):
        body.let(chunk, packing.scalar_list(item, values, count))
    else:
        plain = packing.plain_records(loop, item, values)
        body.let(chunk, plain or Each(_nested(body, item, loop, ITEM), [ITEM], values))
    if extent.rest and (bits := loop.field.bit_item) and bits.width < 8:
        room = sizes.lacking(times(count, bits.width), 8)
        problem = "leaves room for another item in its last byte"
        body.refuse(Relation(">=", room, Constant(bits.width)), problem, loop.path)
