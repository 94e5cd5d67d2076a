"""Lower how switches and overlays become bytes. Each case is written as an optional field is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .....runtime.encode.forms import as_list, wrong_amount
from .....runtime.encode.unions import overlaid, padded, whole
from ...encoding import NONE, InCase, Let, Refuse, Scalar, Slice, Step, View, call
from ...expressions import (
    Conditional,
    Constant,
    Not,
    Relation,
    SizeOf,
    joined,
    negation,
)
from ...fields.floats import Float
from ...fields.integers import Int
from ...fields.text import Blob, Text, Utf16
from ...plan.layout import Case, Loop, Nest, Run, Slot
from ..unions import no_case
from . import fields
from .body import Body, dotted, known
from .checks import demands
from .sizes import at_most


def case(body: Body, it: Case) -> None:
    value, switch = body.shared.get(it), it.union.name
    if it.refuses:
        path = *it.path[:-1], it.path[-1].rstrip(".")
        body.refuse(it.test, no_case(it).partition("` ")[2], path)
        body.let(body.chunk(it), b"")
    elif it.union.is_overlay:
        _view(body, it)
    elif not (value and it.field.name):
        fields.optional(body, it)
        if value:
            test = joined("and", it.test, fields.is_given(value))
            body.refuse(test, "must be None, as its case has no value", (switch,))
    else:
        own, steps = body.local("f", it), list[Step]()
        with body.into(steps):
            body.add(Let(own, Conditional(known(it.test), value, NONE), Any))
            if it.needs_floats:
                each = call(list, call(map, whole, call(as_list, own)))
                with body.branch(fields.is_given(own)):
                    body.let(own, each if it.field.count else call(whole, own))
            fields.optional(body, it)
        body.steps += (
            steps if isinstance(it.item, Nest) else [InCase(switch, value, steps)]
        )


def _view(body: Body, it: Case) -> None:
    """It may be None although it applies: another view then gives the bytes."""
    flag, applies = body.local("has", it), [it.test] if _is_conditional(it) else []
    if not it.field.name:
        body.let(flag, False)
        body.let(body.chunk(it), b"")
        return
    if applies:
        problem = "must be None, as its `when` does not hold"
        body.check(joined("and", flag, negation(it.test)), problem, it.path)
    tested = {slot for slot, _ in _scalars(_start(it))}
    if not tested.issuperset(body.record.nulls.uncaught(it)):
        problem = "must be given, or its bytes could drop the record"
        body.check(joined("and", Not(flag), *applies), problem, it.path)
    fields.if_there(body, it, fields.is_given(body.local("f", it)))


def shared_bytes(body: Body, slot: Slot) -> None:
    """Of a union whose size is known. What its case leaves is zeros."""
    extent, chunk = slot.extent, body.chunk(slot)
    for it in slot.cases:
        case(body, it)
    with body.into(body.checks):
        demands(body, [it for it in slot.cases if not it.refuses])
    least = Constant(extent.min if extent else slot.codec.storage.size)
    size = at_most(body.amount(slot), slot) if extent and extent.formula else least
    named = [it for it in slot.cases if it.field.name]
    data = call(bytes.join, b"", tuple(map(body.chunk, slot.cases)))
    if slot.cases[0].union.is_overlay:
        data = call(overlaid, size, *_views(body, named))
    if extent:
        body.let(chunk, call(bytes.ljust, data, size, b"\0"))
        fields.varying(body, slot, chunk)
    else:
        body.let(chunk, call(padded, dotted(slot.path), data, size))
    for it in (it for it in named if it.field.rest):
        own, room = SizeOf(body.chunk(it)), SizeOf(chunk)
        differs = joined("and", body.local("has", it), Relation("!=", own, room))
        wrong = call(wrong_amount, dotted(it.path), own, "bytes", room, room)
        body.add(Refuse(differs, wrong))


def _views(body: Body, cases: list[Case]) -> list[View]:
    slots = (slot for it in cases for slot, _ in _scalars(_start(it)))
    has_text = any(isinstance(it.codec.storage, Text | Utf16) for it in slots)
    return [_seen(body, it, has_text) for it in cases]


def _seen(body: Body, it: Case, has_text: bool) -> View:
    record, chunk, run = body.record, body.chunk(it), _start(it)
    named = [each for each in _scalars(run) if each[0].field.name]
    checked = (each for each in _scalars(run) if each[0] in record.checked)
    return View(
        dotted(it.path),
        Conditional(body.local("has", it), chunk, NONE),
        named,
        None if it.steps == [run] else Slice(Constant(run.size), SizeOf(chunk)),
        [each for each in checked if not record.nulls.catching(each[0])],
        known(it.test) if _is_conditional(it) else None,
        [each for each in named if has_text and _shows_its_bytes(each[0])],
    )


def _shows_its_bytes(slot: Slot) -> bool:
    """But for the pads of text. Digits and booleans have several spellings."""
    is_exact = isinstance(slot.codec.storage, Int | Float | Blob | Text | Utf16)
    return is_exact and not slot.field.bit_item


def _is_conditional(view: Case) -> bool:
    return view.condition != view.union.ALWAYS


def _start(it: Case | Loop) -> Run:
    return it.steps[0] if isinstance(it.steps[0], Run) else Run(0)


def _scalars(run: Run, *loops: Loop) -> Iterator[Scalar]:
    for it in run.parts:
        if isinstance(it, Loop):
            yield from _scalars(_start(it), *loops, it)
        else:
            yield it, loops
