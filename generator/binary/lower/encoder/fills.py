"""Which fields of a structure the encoder fills in, and from what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from .....runtime.encode.values import Misfit
from .... import types
from ...conditions import Compare, Condition, conjuncts, operands
from ...fields.codec import Codec
from ...fields.endings import Stretchable
from ...fields.integers import Bits
from ...fields.storage import Value
from ...fields.text import Text
from ...model import Extent, FieldRef
from ...plan.layout import (
    Case,
    Loop,
    Nest,
    Node,
    Run,
    Slot,
    Step,
    UnionNest,
    When,
    walk,
    walk_steps,
)
from ...plan.records import Record
from ...plan.uses import derived_expressions, nodes_read, step_expressions


def is_deferred(step: Step) -> bool:
    """Whether other fields decide what is written: the record has no value that says so."""
    if isinstance(step, Run):
        return False
    if not step.field.name:
        return True
    if isinstance(step, Slot):
        return bool(step.cases)
    if isinstance(step, Case) and step.union.shared:
        return True
    if isinstance(step, When) and isinstance(step.item, UnionNest):
        return isinstance(step.item.union.shared, types.Optional)
    # None may mean absent, or present and null.
    return (
        isinstance(step, When)
        and isinstance(step.item, Slot)
        and (step.item.codec.nullable or step.item.codec.lenient)
    )


def amounts(extent: Extent) -> range:
    """The sizes or counts that the limits allow, and that the field which holds them can."""
    if not extent.source:
        return range(extent.min, extent.max + 1)
    held = extent.source.codec.writable
    low, high = held[0] + extent.adjust, held[-1] + extent.adjust
    return range(max(extent.min, low), min(extent.max, high) + 1)


def packs_as_is(codec: Codec) -> bool:
    """Whether `struct` checks all that there is to check."""
    storage = codec.storage
    whole = storage.domain in ("int", "float") and not isinstance(storage, Bits)
    return whole and codec.is_plain and not codec.writes_bytes


def padding_of(slot: Slot) -> tuple[Callable[..., bytes], bytes] | None:
    """How a value can be made longer, and still read the same."""
    storage = slot.codec.storage
    if isinstance(storage, Stretchable):
        return bytes.ljust, b"\0"
    if isinstance(storage, Text) and (pads := storage.trim or storage.trim_start):
        return bytes.ljust if storage.trim else bytes.rjust, pads[:1]
    return None


def is_sized_first(step: Step) -> bool:
    """Whether an expression gives the size before the field is written: filler, or what is padded."""
    if not (isinstance(step, Slot | Loop) and step.extent and step.extent.formula):
        return False
    is_padded = isinstance(step, Slot) and bool(step.cases or padding_of(step))
    return is_padded or not step.field.name


def _has_until(step: Step) -> bool:
    return isinstance(step, Loop) and bool(step.extent.until)


def _read_early(record: Record) -> Iterator[Node]:
    """What expressions read before all is filled in: for such sizes, and in nested functions."""
    for step in walk_steps(record.layout.steps):
        if is_sized_first(step):
            yield from nodes_read(record.layout, step_expressions(step))
        elif isinstance(step, Loop | When) and (
            isinstance(step.item, Nest) or _has_until(step)
        ):
            inner = [
                it for each in walk_steps(step.steps) for it in step_expressions(each)
            ]
            inner += derived_expressions(record.output.intersection(walk(step)))
            inner += step_expressions(step) if _has_until(step) else ()
            read = nodes_read(record.layout, inner)
            yield from (it for it in read if it.path[: len(step.path)] != step.path)


class Fills:
    def __init__(self, record: Record) -> None:
        self._record = record
        structure = record.structure
        self.claims: Counter[Slot] = Counter()  # how many things set each field
        self.defaults: dict[Slot, Value] = {}  # stored values, for `build`
        self.observed: set[Slot] = set()  # by conditions, actions and sums
        self._early: set[Slot] = set()  # read before the length and checksums are known
        self._sized: set[Slot] = set()  # always set by a size or count
        self._choosing: set[Slot] = set()  # a case
        self._survey_steps()
        self.checksums, self.circular = _checksum_order(record)
        late = [] if self.circular else list(self.checksums)
        if structure.length:
            late.append(record.slot(structure.length.source))
        self.totals = set(map(record.slot, record.compared))
        self.claims.update([*late, *self.totals])
        # The fields whose given value plays no part.
        self.ignored = self._sized | (set(late) - self._early - self.totals)
        for slot in self.claims:
            self.defaults.setdefault(slot, 0)
        self.given = set(_read_early(record))  # checked, where others are filled in
        self.ignored -= self.given
        self.ignored -= self._choosing
        for slot in record.layout.slots.values():
            match slot.field.valid:
                case Compare("==", FieldRef(path), (value,), None, None) if (
                    path == slot.path[-1:]
                ):
                    self.defaults[slot] = value
        if (expect := structure.expect) and expect.count.source:
            self.defaults.setdefault(record.slot(expect.count.source), 0)
        self.tags = self._tags()
        self.defaults |= {slot: it.values[0] for slot, it in self.tags.items()}
        self.observed |= {*record.steering, *self._named(structure.condition, ())}
        # The tags that need only be compared, each with its value and its item.
        self.compared: dict[Slot, tuple[Value, Value]] = {}
        for slot, term in self.tags.items():
            with suppress(Misfit, OverflowError):
                tag = slot.codec.meant(term.values[0])
                if type(tag) in (int, str, bytes) and slot not in self.claims:
                    self.compared[slot] = tag, slot.codec.writer.write(tag)

    def is_untouched(self, slot: Slot) -> bool:
        """Whether its value goes to `struct` as it is given."""
        return packs_as_is(slot.codec) and slot not in self.observed

    def _named(self, condition: Condition | None, within: tuple[str, ...]) -> set[Slot]:
        named = (it for it in operands(condition) if isinstance(it, FieldRef))
        return {self._record.slot(it, within) for it in named}

    def _survey_steps(self) -> None:
        steps = list(walk_steps(self._record.layout.steps))
        optional = {step.item for step in steps if isinstance(step, When)}
        for step in steps:
            if isinstance(step, Case):
                self._choosing |= self._named(step.condition, step.path[:-1])
            if isinstance(step, When) and is_deferred(step):
                self._early |= self._named(step.condition, step.path[:-1])
            if not isinstance(step, Slot | Loop) or not (extent := step.extent):
                continue
            length = self._record.structure.length
            if extent.rest and length and not step.field.name:
                self._early.add(self._record.slot(length.source))
            if not (source := self._record.source(step)):
                continue
            self.claims[source] += 1
            if not step.field.name:
                self._early.add(source)
            if step.field.name and step not in optional:
                self._sized.add(source)
            else:
                self.defaults[source] = amounts(extent).start - extent.adjust

    def _tags(self) -> dict[Slot, Compare]:
        """The fields that the condition fixes to one value."""
        tags = {}
        for term in conjuncts(self._record.structure.condition):
            if (
                isinstance(term, Compare)
                and isinstance(term.operand, FieldRef)
                and term.op in ("==", "in")
                and len(term.values) == 1
                and term.mask is None
            ):
                tags[self._record.slot(term.operand)] = term
        return tags


def _checksum_order(record: Record) -> tuple[list[Slot], bool]:
    """Each after those that it covers, and whether they cover each other instead."""
    slots = [it for it in record.layout.slots.values() if it.field.checksum]
    covered = {}
    for place, slot in enumerate(slots):
        checksum = slot.field.checksum
        assert checksum
        before = [
            it
            for it in slots[:place]
            if it.anchor or it.offset + it.codec.storage.size > checksum.start
        ]
        covered[slot] = slots[place + 1 :] if checksum.after else before
    with suppress(CycleError):
        return list(TopologicalSorter(covered).static_order()), False
    return slots, True
