"""A computed copy of a switch whose cases have one type, but store it in different ways."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ....diagnostics import Report
from ....document import Element
from ...expressions import (
    Among,
    Conditional,
    Constant,
    Expression,
    FieldRef,
    Formula,
    Not,
    parts,
)
from ...expressions import operations as operate
from ...expressions.formula import FALSE, within
from ...fields.codec import Codec
from ...fields.integers import Int
from ...fields.ip import Spelled
from ...fields.meanings import Enumerated, Scaled
from ...fields.text import Text
from ...fields.times import Counted
from ...literals import Problem, encode_text
from .names import operand

_Convert = Callable[[FieldRef], Formula]
_ROOM = 1 << 48  # for the numbers of one case's enum


def as_copy(it: Formula, element: Element, report: Report) -> Formula:
    """With a value that one codec turns into what the chosen case gives."""
    cases = [part for part in parts(it.value) if isinstance(part, FieldRef)]
    codecs = {operand(case).codec for case in cases}
    if len(codecs) < 2 or not any(map(_kind, cases)):
        return it
    alike = [case for case in cases if _kind(case) == _kind(cases[0])]
    for other in [case for case in cases if case not in alike][:1]:
        both = f"both `{cases[0].name}` and `{other.name}`"
        message = f"no one field can copy {both}, so the second is a bad value here"
        help = "name the cases, and copy each"
        report.warning("uncomputable-value", message, element.location, help)
    codec, convert = _in_common(alike)

    def rebuilt(part: Expression) -> Formula:
        if isinstance(part, Conditional):
            arms = rebuilt(part.then), rebuilt(part.otherwise)
            return operate.chosen(operate.typed(part.test), *arms)
        assert isinstance(part, FieldRef)
        if part in alike:
            return convert(part)
        return operate.literal(b"" if it.domain == "bytes" else 0).requiring(FALSE)

    new = rebuilt(it.value)
    return replace(it, value=new.value, codec=codec).requiring(new.sound)


def _kind(case: FieldRef) -> type | None:
    """None for a number."""
    storage, meaning = case.codec.storage, case.codec.meaning
    if isinstance(storage, Spelled | Text):
        return type(storage) if isinstance(storage, Spelled) else Text
    return None if meaning is None or isinstance(meaning, Scaled) else type(meaning)


def _in_common(cases: Sequence[FieldRef]) -> tuple[Codec, _Convert]:
    first = operand(cases[0]).codec
    if isinstance(first.storage, Text):
        return Codec(first.storage), _as_text
    if isinstance(first.meaning, Counted):
        unit = "ns" if first.meaning.unit == "ns" else "us"
        return Codec(Int(8, True), Counted(unit)), _as_time
    if not isinstance(first.meaning, Enumerated):
        return first, operate.typed

    # Each case's members move to numbers of their own. Unknown values stay.
    starts = {case: 2 * n * _ROOM for n, case in enumerate(cases, 1)}
    members = ((starts[it] + int(n), name) for it in cases for n, name in _members(it))

    def as_member(case: FieldRef) -> Formula:
        own = operate.typed(case).requiring(within(case, -_ROOM, _ROOM - 1))
        known = operate.typed(Among(case, tuple(int(n) for n, _ in _members(case))))
        moved = operate.calculated("+", own, operate.literal(starts[case]))
        return operate.chosen(known, moved, own)

    return Codec(Int(8, True), Enumerated(tuple(members))), as_member


def _members(case: FieldRef) -> Sequence[tuple[int | str, str]]:
    meaning = case.codec.meaning
    return [*meaning.names.items()] if isinstance(meaning, Enumerated) else []


def _as_time(case: FieldRef) -> Formula:
    time = case.codec.meaning
    assert isinstance(time, Counted)
    tick = 1 if time.unit == "ns" else 1000
    step, epoch = (operate.literal(it // tick) for it in (time.step, time.epoch))
    count = operate.calculated("*", operate.typed(case), step)
    return operate.calculated("+", count, epoch)


def _encoded(text: str, storage: Text) -> bytes | None:
    """None if its encoding lacks a letter."""
    with suppress(Problem):
        return encode_text(text, storage.encoding)
    return None


def _as_text(case: FieldRef) -> Formula:
    storage = case.codec.storage
    assert isinstance(storage, Text)

    def named(members: Sequence[tuple[bytes, bytes]]) -> Expression:
        """By halves, lest a long enum nest too deeply."""
        if not members:
            return case
        half = members[: (len(members) + 1) // 2]
        is_in_half = Among(case, tuple(stored for stored, _ in half))
        then = named(half) if len(half) > 1 else Constant(half[0][1])
        return Conditional(is_in_half, then, named(members[len(half) :]))

    spelled, unspelled = [], []
    for value, name in _members(case):
        match _encoded(str(value), storage), _encoded(name, storage):
            case bytes(stored), bytes(text):
                spelled.append((stored, text))
            case bytes(stored), None:
                unspelled.append(stored)
    is_spelled = Not(Among(case, tuple(unspelled))) if unspelled else None
    return operate.typed(named(spelled)).requiring(is_spelled)
