"""Lower switches and overlays. The cases of a switch come out side by side, so rows can chain them.

Where the size of the bytes is known, the walk goes back to their start for each case. What does
not fit is then a bad value, as the record's end does not depend on it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..expressions import Constant, Local, Relation, add, negation
from ..plan import layout
from ..plan.layout import Case, Run, Slot, anchor_name
from ..plan.records import Record
from ..program import (
    AT,
    ONE,
    POS,
    ZERO,
    Abandon,
    Assign,
    Branch,
    Items,
    Load,
    Maybe,
    Measure,
    Step,
    Stop,
)
from .cursor import Bounds, Faults, amount_of

if TYPE_CHECKING:
    from .walk import Walk


def unsized_cases(
    walk: Walk, cases: Sequence[layout.Step], bounds: Bounds
) -> Iterator[Step]:
    """Of a switch that has no size but its case's."""
    chosen, tested = [], set()
    for it in cases:
        assert isinstance(it, Case)
        if (sound := it.sound) not in tested:
            tested.add(sound)
            yield from walk.if_unsound(it.condition, it.path, "a `when`")
        if it.refuses:
            steps: list[Step] = [walk.bad_length(f"cannot be read: {no_case(it)}")]
        else:
            steps = [*walk.steps(it.steps, bounds)]
        chosen.append(_chosen(walk.record, it, steps))
    yield from _side_by_side(walk.record, chosen)


def shared_bytes(walk: Walk, slot: Slot) -> Iterator[Step]:
    """The cases of an overlay, or of a sized switch."""
    resume, tested = _resume(slot), set()
    if _is_walked(slot):
        yield Assign(resume, AT)
    is_overlay = slot.cases[0].union.is_overlay
    for rivals in [[it] for it in slot.cases] if is_overlay else [slot.cases]:
        for it in rivals:
            if (sound := it.sound) and sound not in tested:
                tested.add(sound)
                problem = f"the choice of `{it.path[-1]}` cannot be computed"
                yield Branch(negation(sound), [walk.if_bad(problem, it)])
        yield from _one_of(walk, slot, [it for it in rivals if not it.refuses])
        if (last := rivals[-1]).refuses:
            yield Branch(last.test, [walk.if_bad(no_case(last), last)])
    if _is_walked(slot):
        yield Assign(AT, resume)


def before_cases(record: Record) -> list[Step]:
    """A record of fixed size has no walk, but its cases may."""
    slots = (
        it for it in layout.walk_steps(record.layout.steps) if isinstance(it, Slot)
    )
    return [Assign(AT, POS)] if any(map(_is_walked, slots)) else []


def _one_of(walk: Walk, slot: Slot, cases: Sequence[Case]) -> Iterator[Step]:
    record, cut = walk.record, Local(f"cut{cases[0].anchor}")
    chosen, blamed = [], []
    for it in cases:
        null = record.nulls.by_node.get(it.item)
        flag = None if it.lies_in(slot) else null.flag if null else cut
        chosen.append(_chosen(record, it, [*_within(walk, slot, it, flag)], flag))
        if flag is cut:
            name = ".".join(it.path).rstrip(".")
            problem = f"`{name}` does not fit the bytes of `{slot.name}`"
            blamed.append(Branch(it.test, [walk.if_bad(problem, it)]))
    if blamed:
        yield Assign(cut, ZERO)
    yield from _side_by_side(record, chosen)
    if blamed:
        yield Branch(cut, blamed if len(blamed) > 1 else blamed[0].steps)


def _within(walk: Walk, slot: Slot, it: Case, cut: Local | None) -> Iterator[Step]:
    """Without `cut` the case always fits."""
    start = add(Local(anchor_name(slot.anchor)), slot.offset)
    size = amount_of(slot) if slot.extent else Constant(slot.codec.storage.size)
    if cut and not it.bare.fixed:
        end = _resume(slot) if slot.extent else add(start, size)
        yield Assign(AT, start)
        yield from _abandoning([*walk.steps(it.steps, Bounds(end))], cut, walk.faults)
        return
    (run,) = it.steps
    assert isinstance(run, Run)
    if cut:
        yield Branch(Relation("<", size, Constant(run.size)), [Abandon(cut)])
    if it.field.name:
        yield Assign(Local(anchor_name(run.anchor)), start)
        yield from (Load(run), *walk.parts(run))


def _chosen(
    record: Record, it: Case, steps: Sequence[Step], cut: Local | None = None
) -> Maybe:
    """It is absent after all if the steps set its flag or `cut`."""
    null = record.nulls.by_node.get(it.item)
    if it in record.consulted:
        steps = [Assign(_has(it), ONE), *steps]
    return Maybe(it, it.test, steps, null.flag if null else cut, cut is not None)


def _side_by_side(record: Record, cases: Sequence[Maybe]) -> Iterator[Step]:
    asked = [it for it in cases if it.node in record.consulted]
    yield from (Assign(_has(it.node), ZERO) for it in asked)
    yield from (it for it in cases if it.steps or it.node.field.name)
    for it in asked:
        if it.unless:
            yield Branch(it.unless, [Assign(_has(it.node), ZERO)])


def _abandoning(steps: Sequence[Step], cut: Local, faults: Faults) -> Iterator[Step]:
    """The same steps, but they leave the case where they would stop for a size."""
    for step in steps:
        changed = _abandons(step, cut, faults)
        yield changed
        if isinstance(step, Items) and changed != step:
            yield Branch(cut, [Abandon(cut)])


def _abandons(step: Step, cut: Local, faults: Faults) -> Step:
    if isinstance(step, Stop):
        reasons = (it.reason for it, n in faults.numbers.items() if n == step.fault)
        return step if "bad-value" in reasons else Abandon(cut)
    if isinstance(step, Branch | Items | Maybe | Measure):
        return replace(step, steps=[*_abandoning(step.steps, cut, faults)])
    return step


def _is_walked(slot: Slot) -> bool:
    return not all(it.bare.fixed for it in slot.cases)


def _resume(slot: Slot) -> Local:
    return Local(f"resume{slot.cases[0].anchor}")


def _has(it: layout.When) -> Local:
    return Local(f"has{it.anchor}")


def no_case(it: Case) -> str:
    assert it.union.selector
    return f"`{it.path[-1].rstrip('.')}` has no case for its `{it.union.selector.text}`"
