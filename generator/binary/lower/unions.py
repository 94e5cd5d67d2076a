"""Lower the cases that share bytes whose size is known: those of an overlay, or of a sized switch.

The walk goes back to the start for each. What does not fit is a bad value, as the record's end
does not depend on it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ....runtime.binary.rules import Fault
from ..expressions import Constant, Expression, Local, add, inside, negation
from ..model import soundness
from ..plan import layout
from ..plan.layout import Case, Run, Slot, anchor_name
from ..plan.nulls import Fallible
from ..plan.records import Record
from ..program import AT, POS, Abandon, Assign, Branch, Items, Load, Maybe, Step, Stop

_ZERO, _ONE = Constant(0), Constant(1)


def no_case(it: Case) -> str:
    assert it.union.selector
    return f"`{it.path[-1].rstrip('.')}` has no case for its `{it.union.selector.text}`"


def case_steps(
    record: Record, it: Case, steps: Sequence[Step], cut: Local | None = None
) -> Iterator[Step]:
    """Take the steps if the case is chosen. It is absent after all if they set its flag or `cut`."""
    null = record.nulls.by_node.get(it.item)
    unless = null.flag if null else cut
    has, is_asked = Local(f"has{it.anchor}"), it in record.consulted
    if is_asked:
        yield Assign(has, _ZERO)
        steps = [Assign(has, _ONE), *steps]
    if steps or it.field.name:
        yield Maybe(it, _test(it), steps, unless, cut is not None)
    if is_asked and unless:
        yield Branch(unless, [Assign(has, _ZERO)])


def _test(it: Case) -> Expression:
    return inside(it.condition.expression, it.path[:-1])


@dataclass
class SharedBytes:
    record: Record
    faults: dict[Fault, Constant]
    walk: Callable[[Sequence[layout.Step], Expression], Iterator[Step]]  # to a limit
    parts: Callable[[Run], Iterator[Step]]
    if_bad: Callable[[str, Fallible], Stop | Assign]

    def steps(self, slot: Slot) -> Iterator[Step]:
        start = add(Local(anchor_name(slot.anchor)), slot.offset)
        size = Local(f"n{slot.anchor}") if slot.extent else slot.codec.storage.size
        resume = Local(f"resume{slot.cases[0].anchor}")
        walks = not all(it.refuses or it.lies_in(slot) for it in slot.cases)
        if walks:
            yield Assign(resume, AT)
        tested = set()
        for it in slot.cases:
            if (sound := soundness(it.condition)) and sound not in tested:
                tested.add(sound)
                problem = f"the choice of `{it.path[-1]}` cannot be computed"
                unsound = negation(inside(sound, it.path[:-1]))
                yield Branch(unsound, [self.if_bad(problem, it)])
            if it.refuses:
                yield Branch(_test(it), [self.if_bad(no_case(it), it)])
            elif it.lies_in(slot):
                yield from case_steps(self.record, it, [*self._in_place(it, start)])
            else:
                yield from self._walked(it, slot, start, add(start, size))
        if walks:
            yield Assign(AT, resume)

    def _in_place(self, it: Case, start: Expression) -> Iterator[Step]:
        (run,) = it.steps
        assert isinstance(run, Run)
        if it.field.name:
            yield Assign(Local(anchor_name(run.anchor)), start)
            yield from (Load(run), *self.parts(run))

    def _walked(
        self, it: Case, slot: Slot, start: Expression, end: Expression
    ) -> Iterator[Step]:
        null = self.record.nulls.by_node.get(it.item)
        cut = null.flag if null else Local(f"cut{it.anchor}")
        steps = [Assign(AT, start), *self.walk(it.steps, end)]
        if not null:
            yield Assign(cut, _ZERO)
        yield from case_steps(self.record, it, [*self._abandoning(steps, cut)], cut)
        if not null:
            name = ".".join(it.path).rstrip(".")
            problem = f"`{name}` does not fit the bytes of `{slot.name}`"
            yield Branch(cut, [self.if_bad(problem, it)])

    def _abandoning(self, steps: Sequence[Step], cut: Local) -> Iterator[Step]:
        """The same steps, but they leave the case where they would stop for a size."""
        for step in steps:
            changed = self._abandons(step, cut)
            yield changed
            if isinstance(step, Items) and changed != step:
                yield Branch(cut, [Abandon(cut)])

    def _abandons(self, step: Step, cut: Local) -> Step:
        if isinstance(step, Stop):
            reasons = (it.reason for it, n in self.faults.items() if n == step.fault)
            return step if "bad-value" in reasons else Abandon(cut)
        changes: dict[str, object] = {
            name: self._abandons(part, cut)
            for name, part in vars(step).items()
            if isinstance(part, Stop)
        }
        if isinstance(step, Branch | Items | Maybe):
            changes["steps"] = [*self._abandoning(step.steps, cut)]
        return replace(step, **changes)  # type: ignore[arg-type]


def before_cases(record: Record) -> list[Step]:
    """A record of fixed size has no walk, but its cases may."""
    walks = any(
        isinstance(it, Slot) and not all(c.refuses or c.lies_in(it) for c in it.cases)
        for it in layout.walk_steps(record.layout.steps)
    )
    return [Assign(AT, POS)] if walks else []
