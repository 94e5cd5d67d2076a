"""Random records that are likely to be valid. The encoder has the last word on each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import permutations
from types import ModuleType
from typing import Any

from ... import types
from ..conditions import Compare, Condition, conjuncts, operands, terms_of
from ..expressions import Formula
from ..fields.storage import Value, overlap
from ..lints.boxes import comparisons
from ..lower.encoder.fills import Fills, amounts
from ..model import FieldRef, Operand, Store, Variable
from ..plan.layout import (
    Derived,
    Loop,
    Nest,
    Node,
    Path,
    Run,
    Slot,
    UnionNest,
    When,
    walk,
    walk_steps,
)
from ..plan.records import Plan, Record
from .formulas import INNER_COUNTS, Operands, inner_lists, roomy
from .values import ValueMaker

LONGEST_BLOCK = 40
_USUAL_AMOUNTS = 9  # how many sizes or counts above the least
_LARGEST_AMOUNT = 4096  # that a condition can ask for
_REPAIRS = 40


def variable_tests(plan: Plan) -> dict[Operand, list[Compare]]:
    """The comparisons of each variable with values, or with what another starts as."""
    tests: dict[Operand, list[Compare]] = defaultdict(list)
    for record in plan.occurring:
        steps = walk_steps(record.layout.steps)
        optional = (step.condition for step in steps if isinstance(step, When))
        for condition in (record.structure.full_condition, *optional):
            for it in comparisons(condition):
                if isinstance(it.operand, Variable) and it.values:
                    tests[it.operand].append(it)
                elif isinstance(it.operand, Variable) and isinstance(
                    it.other, Variable
                ):
                    for one, other in permutations((it.operand, it.other)):
                        tests[one].append(Compare(it.op, one, (other.initial,)))
    return dict(tests)


class RecordMaker:
    """The fields that steer something get a stored value first, near those that are tested."""

    def __init__(
        self,
        plan: Plan,
        record: Record,
        module: ModuleType,
        values: ValueMaker,
        of_variables: dict[Operand, list[Compare]],
        hints: dict[Variable, list[Any]],
    ) -> None:
        self._operands = Operands(plan, record, values.random, hints)
        self._plan, self._record, self._module = plan, record, module
        self._random, self._values = values.random, values
        self._fills = Fills(record)
        self._tests: dict[Slot, list[Compare]] = defaultdict(list)
        self._ranges: dict[Slot, range] = {}  # of sizes, counts and terms of sums
        named = (it for it in record.layout.slots.values() if it.field.name)
        self._makers = {slot: values.maker(slot.codec) for slot in named}
        self._plain: dict[Node, Callable[[int], Any]] = {
            slot: make
            for slot, make in self._makers.items()
            if not (slot.extent or slot in self._fills.observed)
        }
        self._inner = inner_lists(record)
        self._inner_counts = set(map(record.source, self._inner))
        self._survey(of_variables)
        self._cells: Sequence[Any] = ()
        self._stored: dict[Slot, Value] = {}
        self._pinned: set[Slot] = set()
        self._room: int | None = None  # that the case in the making leaves

    def _survey(self, of_variables: dict[Operand, list[Compare]]) -> None:
        record, structure = self._record, self._record.structure
        self._note_tests(structure.condition, ())
        for step in walk_steps(record.layout.steps):
            if isinstance(step, When):
                self._note_tests(step.condition, step.path[:-1])
            elif isinstance(step, Run):
                for rule in step.rules:
                    for test in comparisons(rule.condition):
                        if test.op in ("==", "in", "between"):  # others hold by chance
                            self._note_tests(test, rule.path[:-1])
            elif isinstance(step, Loop) and step.extent.until:
                self._note_tests(step.extent.until, step.path[:-1])
            elif (source := record.source(step)) and step.extent:
                self._limit(source, roomy(step), step.extent.adjust)
        if length := structure.length:  # filler that takes the rest keeps what is given
            least = -((length.adjust - structure.min_size) // length.unit)
            self._limit(record.slot(length.source), range(least, 1 << 64), 0)
        if (expect := structure.expect) and (it := expect.count).source:
            self._limit(record.slot(it.source), amounts(it), it.adjust)
        for action in structure.actions:
            if isinstance(action, Store):
                tests = of_variables.get(action.variable, [])
                self._tests[record.slot(action.source)] += tests
        for total in (it for block in self._plan.blocks for it in block.block.totals):
            term = dict(total.terms).get(record.name)
            if term and total.target.codec.checked:  # such a sum must not overflow
                most = total.target.codec.usual.stop // (2 * LONGEST_BLOCK)
                self._limit(record.slot(term), range(most + 1), 0)

    def _note_tests(self, condition: Condition | None, within: Path) -> None:
        for it in comparisons(condition):
            if isinstance(it.operand, FieldRef) and it.values:
                self._tests[self._record.slot(it.operand, within)].append(it)

    def _limit(self, slot: Slot, allowed: range, adjust: int) -> None:
        known = self._ranges.get(slot) or slot.codec.usual
        wanted = range(allowed.start - adjust, allowed.stop - adjust)
        self._ranges[slot] = overlap(known, wanted) or known

    def make(self, cells: Sequence[Any], room: int) -> Any:
        """`room` is how many records may follow this one, if it announces them."""
        self._cells, self._stored = cells, {}
        self._operands.start(cells, self._stored)
        self._meet_condition()
        expect = self._record.structure.expect
        if expect and expect.count.source:
            slot = self._record.slot(expect.count.source)
            if slot not in self._stored:
                self._stored[slot] = self._announced(slot, room - expect.count.adjust)
        self._pinned = set(self._stored)
        assert self._record.own_type
        return self._tuple(self._record.layout.members, self._record.own_type)

    def _announced(self, slot: Slot, wanted: int) -> int:
        """A count up to `wanted`, which it takes if too little would be left for another run."""
        allowed, count = self._ranges[slot], int(self._draw(slot))
        if count + max(allowed.start, 0) >= wanted:
            return max(allowed.start, min(wanted, allowed.stop - 1))
        return count

    def _meet_condition(self) -> None:
        terms = conjuncts(self._record.front.structure.condition)
        for term in terms:
            for it in operands(term):
                if isinstance(it, FieldRef):
                    slot = self._record.slot(it)
                    tag = self._fills.tags.get(slot)
                    self._stored[slot] = tag.values[0] if tag else self._draw(slot)
        for _ in range(_REPAIRS):
            broken = [it for it in terms if not self._operands.value(it.expression)]
            if not broken:
                return
            test = self._random.choice(list(terms_of(self._random.choice(broken))))
            fields = [it for it in operands(test) if isinstance(it, FieldRef)]
            if isinstance(test, Formula):
                self._stored |= {
                    it: self._draw(it) for it in map(self._record.slot, fields)
                }
            elif fields:
                field = self._random.choice(fields)
                others = [
                    self._value_of(it) for it in operands(test) if it is not field
                ]
                slot = self._record.slot(field)
                self._stored[slot] = self._near(slot, test, others or test.values)

    def _value_of(self, operand: Operand) -> Any:
        if isinstance(operand, Variable):
            return self._cells[self._plan.cell(operand)]
        return self._stored[self._record.slot(operand)]

    def _draw(self, slot: Slot) -> Any:
        """A stored value."""
        if (tests := self._tests.get(slot)) and self._random.random() < 0.85:
            test = self._random.choice(tests)
            return self._near(slot, test, test.values)
        return self._any(slot)

    def _any(self, slot: Slot) -> Any:
        if (
            hinted := self._operands.hinted(slot)
        ) is not None and slot not in self._ranges:
            return hinted
        if slot in self._ranges:
            spread = INNER_COUNTS if slot in self._inner_counts else _USUAL_AMOUNTS
            return self._random.choice(self._ranges[slot][:spread])
        return self._values.stored_maker(slot.codec)(0)

    def _near(self, slot: Slot, test: Compare, values: Sequence[Any]) -> Any:
        """A stored value that is likely to change the outcome of the test."""
        random, domain = self._random, slot.codec.storage.domain
        value = random.choice(values)
        exact = test.op in ("==", "in") and random.random() < 0.9
        if domain == "bool":
            return bool(value) == exact
        if not exact and random.random() < 0.4:
            return self._any(slot)
        if domain == "bytes":
            return value if exact else random.choice((value, value[:-1], value + b"a"))
        value += 0 if exact else random.choice((-1, 0, 1))
        if domain == "float":
            return value
        if test.mask is not None:
            value = self._any(slot) & ~test.mask | value & test.mask
        allowed = slot.codec.usual
        if slot in self._ranges:
            allowed = self._ranges[slot][:_LARGEST_AMOUNT]
        inside = allowed.start <= value < allowed.stop
        return int(value) if inside else self._any(slot)

    def _tuple(self, members: Sequence[Node], type: types.Type) -> Any:
        type = types.required(type)
        assert isinstance(type, types.Tuple)
        plain = self._plain
        values = [
            plain[node](0) if node in plain else self._value(node, member.type)
            for node, member in zip(members, type.members)
        ]
        return tuple.__new__(getattr(self._module, type.python), values)

    def _value(self, node: Node, type: types.Type) -> Any:
        if isinstance(node, Slot):
            return self._scalar(node)
        if isinstance(node, Derived):
            return None  # the encoder has no use for it
        if isinstance(node, UnionNest):
            return self._union(node, types.required(type))
        if isinstance(node, Nest):
            return self._tuple(node.members, type)
        if isinstance(node, Loop) and node.extent.until:
            return self._items_until(node, node.extent.until, type.parts[0])
        if isinstance(node, Loop):
            count = range(self._count(node))
            self._operands.facts["count", node.path] = len(count)
            return [
                self._value(node.item, types.required(type).parts[0]) for _ in count
            ]
        present = self._operands.value(node.test)
        self._operands.facts["has", node.path] = present
        return self._value(node.item, types.required(type)) if present else None

    def _count(self, loop: Loop) -> int:
        amount = self._amount(loop)
        if not loop.extent.in_bytes:
            return amount
        most = amount // loop.field.item_min_size
        return most if loop.stride else self._random.randint(min(most, 1), min(most, 4))

    def _items_until(self, loop: Loop, last: Condition, type: types.Type) -> list[Any]:
        """Items that would end the list too early or too late are left out."""
        items: list[Any] = []
        wanted = self._random.choice(amounts(loop.extent)[:4])
        for attempt in range(_REPAIRS * (wanted + 4)):
            item = self._value(loop.item, type)
            ends = self._operands.value(last.expression, loop.path[:-1])
            if ends and (len(items) + 1 >= wanted or attempt > _REPAIRS * wanted):
                items.append(item)
                break
            if not ends and len(items) + 1 < wanted:
                items.append(item)
            else:
                self._operands.forget_last(walk(loop.item))
        self._operands.facts["count", loop.path] = len(items)
        return items

    def _union(self, node: UnionNest, type: types.Type) -> Any:
        """Of an overlay's views just one has a value: if possible, one that could drop the record."""
        named = [it for it in node.cases if it.field.name]
        fit = [it for it in named if self._operands.value(it.test)]
        strict = list(filter(self._record.nulls.uncaught, fit))
        chosen = self._random.choice(strict or fit or named)
        self._operands.facts |= {("has", it.path): False for it in named}
        value = None
        if fit:
            self._operands.facts["has", chosen.path] = True
            own = type if node.union.shared else type.parts[named.index(chosen)]
            room = self._room_of(node)
            self._room = room and max(0, room - chosen.bare.min_size)
            value = self._value(chosen.item, types.required(own))
            self._room = None
        if node.union.shared:
            return value
        values = [value if it is chosen else None for it in named]
        return tuple.__new__(getattr(self._module, type.python), values)

    def _room_of(self, node: UnionNest) -> int | None:
        """The bytes that a case which takes the rest must fill, unless any number will do."""
        size = node.field.size
        if size and size.formula:
            wanted: int = self._operands.value(size.formula.expression, node.path[:-1])
            return max(0, min(wanted, _LARGEST_AMOUNT))
        return node.union.room or None

    def _scalar(self, slot: Slot) -> Any:
        if slot in self._fills.observed:
            if slot.extent and not slot.codec.storage.domain:
                size, make = self._amount(slot), self._values.stored_maker(slot.codec)
                self._operands.fitting(slot, lambda: make(size))
            elif slot not in self._pinned:
                self._operands.fitting(slot, lambda: self._draw(slot))
            try:
                return slot.codec.meant(self._stored[slot])
            except OverflowError:  # a time that a condition names, but no record holds
                return None
        return self._makers[slot](self._amount(slot) if slot.extent else 0)

    def _amount(self, step: Slot | Loop) -> int:
        extent, structure = step.extent, self._record.structure
        assert extent
        if (extent.source or extent.formula) and step.amount:
            wanted: int = self._operands.value(step.amount)
            return max(0, min(wanted, extent.min + _LARGEST_AMOUNT))
        if extent.rest and self._room is not None:
            item = step.field.item_min_size if step.field.count else 1
            return extent.min + self._room // item
        length = structure.length
        if extent.rest and length and self._record.slot(length.source) in self._tests:
            size: int = self._value_of(length.source) * length.unit + length.adjust
            item = step.field.item_min_size if isinstance(step, Loop) else 1
            amount = extent.min + (size - structure.min_size) // item
            if amount in amounts(extent)[:_LARGEST_AMOUNT]:
                return amount
        spread = INNER_COUNTS if step in self._inner else 2 * _USUAL_AMOUNTS
        return self._random.choice(amounts(extent)[:spread])
