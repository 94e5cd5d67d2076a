"""Values for the operands of expressions. Nothing is solved: likely values are tried until one fits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from ..conditions import terms_of
from ..expressions import (
    Among,
    Between,
    Constant,
    Expression,
    Fact,
    FieldRef,
    Formula,
    Item,
    Variable,
    evaluate,
    inside,
    parts,
)
from ..lower.encoder.fills import amounts
from ..model import Store, min_size
from ..plan.layout import Loop, Node, Path, Run, Sized, Slot, When, walk_steps
from ..plan.records import Plan, Record
from ..plan.uses import list_of, nodes_read

_TRIES = 40
_LARGEST_AMOUNT = 300  # above the least
INNER_COUNTS = 3  # how many above the least for a list in a list, where they multiply


def inner_lists(record: Record) -> set[Loop]:
    """Those in the items of another."""
    lists = (it for it in walk_steps(record.layout.steps) if isinstance(it, Loop))
    return {
        it for outer in lists for it in walk_steps(outer.steps) if isinstance(it, Loop)
    }


def roomy(step: Sized) -> range:
    """Its sizes or counts, without those that are too small for a bounded structure's fields."""
    assert step.extent
    allowed = amounts(step.extent)
    bound = step.closes if isinstance(step, Slot) else None
    if not bound or bound.length or bound.nested.omits_zeros:
        return allowed
    return range(max(allowed.start, min_size(bound.nested.fields)), allowed.stop)


def _near_least(step: Sized, spread: int) -> Expression:
    assert step.amount
    near = roomy(step)[: spread + 1]
    return Between(step.amount, Constant(near.start), Constant(near.stop - 1))


def _demands(record: Record) -> Iterator[Expression]:
    """What must hold of a record that the parser takes."""
    for step in walk_steps(record.layout.steps):
        if isinstance(step, Run):
            yield from (it.test for it in step.rules)
            wanted = (it for it in step.derived if it in record.output)
            yield from filter(None, (it.formula.sound for it in wanted))
        elif isinstance(step, When):
            yield from filter(None, [step.sound])
        elif step.extent and step.extent.formula:
            yield _near_least(step, _LARGEST_AMOUNT)


def _steering(record: Record) -> Iterator[Expression]:
    yield from _demands(record)
    whens = (it for it in walk_steps(record.layout.steps) if isinstance(it, When))
    conditions = [(it.condition, it.path[:-1]) for it in whens]
    loops = (it for it in walk_steps(record.layout.steps) if isinstance(it, Loop))
    conditions += [(it.extent.until, it.path[:-1]) for it in loops if it.extent.until]
    for condition, within in (*conditions, (record.structure.full_condition, ())):
        formulas = (it for it in terms_of(condition) if isinstance(it, Formula))
        yield from (inside(it.expression, within) for it in formulas)


def _literals(expression: Expression) -> Iterator[Any]:
    for it in parts(expression):
        if isinstance(it, Constant | Among):
            yield from it.values if isinstance(it, Among) else [it.value]


def variable_hints(plan: Plan) -> dict[Variable, list[Any]]:
    """For each variable that an expression is steered by, the literals beside it."""
    hints: dict[Variable, list[Any]] = defaultdict(list)
    for record in plan.occurring:
        for expression in _steering(record):
            for it in {it for it in parts(expression) if isinstance(it, Variable)}:
                hints[it] += _literals(expression)
    return dict(hints)


class Operands:
    """What is known of the record in the making."""

    def __init__(
        self,
        plan: Plan,
        record: Record,
        random: Random,
        of_variables: dict[Variable, list[Any]],
    ) -> None:
        self._plan, self._record, self._random = plan, record, random
        self._hints: dict[Slot, list[Any]] = defaultdict(list)
        for expression in _steering(record):
            for slot in self._slots(expression):
                self._hints[slot] += _literals(expression)
        self._demands = self._by_last_operand(_demands(record))
        inner = (it for it in inner_lists(record) if it.extent.formula)
        short = (
            _near_least(it, INNER_COUNTS - 1) for it in inner if not it.extent.in_bytes
        )
        self._wishes = self._by_last_operand(short)
        for it in record.structure.actions:
            if isinstance(it, Store) and it.variable in of_variables:
                self._hints[record.slot(it.source)] += of_variables[it.variable]
        self.start((), {})

    def _by_last_operand(
        self, tests: Iterable[Expression]
    ) -> dict[Slot, list[Expression]]:
        order = {slot: n for n, slot in enumerate(self._record.layout.slots.values())}
        found: dict[Slot, list[Expression]] = defaultdict(list)
        for test in tests:
            in_lists = any(isinstance(it, Item) for it in parts(test))
            if not in_lists and (slots := self._slots(test)):
                found[max(slots, key=order.__getitem__)].append(test)
        return found

    def _slots(self, expression: Expression) -> set[Slot]:
        nodes = nodes_read(self._record.layout, [expression])
        return {it for it in nodes if isinstance(it, Slot)}

    def start(self, cells: Sequence[Any], stored: dict[Slot, Any]) -> None:
        self._cells, self._stored = cells, stored
        self.facts: dict[tuple[str, Path], int] = {}
        self.drawn: dict[Slot, list[Any]] = defaultdict(list)

    def value(self, expression: Expression, within: Path = ()) -> Any:
        return evaluate(inside(expression, within), self._leaf)

    def _leaf(self, it: Variable | FieldRef | Fact | Item) -> Any:
        if isinstance(it, Variable):
            return self._cells[self._plan.cell(it)]
        if isinstance(it, Fact):
            return it.what != "filled" and self.facts[it.what, it.path]
        if isinstance(it, FieldRef):
            return self._stored[self._record.slot(it)]
        if not (drawn := self.drawn[slot := self._record.slot(it.term)]):
            return self._stored[slot]  # a structure's condition pins all items to one
        count = self.facts["count", list_of(self._record.layout, slot).path]
        return drawn[len(drawn) - count + self.value(it.index)]

    def forget_last(self, nodes: Iterable[Node]) -> None:
        """The item that was just made does not go into its list."""
        for it in nodes:
            if isinstance(it, Slot):
                del self.drawn[it][-1:]

    def hinted(self, slot: Slot) -> Any:
        """A small number, or a value near a literal. None if any value is as good."""
        random, domain = self._random, slot.codec.storage.domain
        if slot not in self._hints or random.random() < 0.1:
            return None
        kind = {"int": int, "float": float, "bytes": bytes}.get(domain)
        near = [it for it in self._hints[slot] if type(it) is kind]
        value: Any = random.choice(near) if near and random.random() < 0.5 else None
        if domain != "int":
            return value
        value = (
            random.randrange(9)
            if value is None
            else value + random.choice((-1, 0, 0, 1))
        )
        usual = slot.codec.usual
        return value if usual.start <= value < usual.stop else None

    def fitting(self, slot: Slot, draw: Callable[[], Any]) -> None:
        """Draw a stored value, until what it is the last operand of holds."""
        for attempt in range(_TRIES):
            wishes = self._wishes[slot] if attempt < _TRIES // 2 else []
            self._stored[slot] = draw()
            with suppress(LookupError):  # a list or an optional field is yet to come
                if not all(map(self.value, self._demands[slot] + wishes)):
                    continue
            break
        self.drawn[slot].append(self._stored[slot])
