"""Where a structure's values lie, as offsets from anchors.

Anchor 0 is the record's start. Each field whose size varies starts a new anchor, whose position
is found while the record is walked. `steps` say how to walk; nodes say how values nest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from ... import types
from ...code import plus
from ..conditions import Condition, soundness
from ..expressions import Expression, Formula, inside
from ..fields.checksums import Checksum
from ..fields.codec import Codec
from ..fields.integers import Int
from ..fields.text import Blob, Filler
from ..model import Extent, Field, Length, Nested, Structure, Union, case_path, min_size

Path = tuple[str, ...]
_TAIL = Field("", Codec(Filler(0)))


def _amount(it: Sized) -> Expression | None:
    """Its size or count, unless that shows only as it is read."""
    given = it.extent.expression if it.extent else None
    return given and inside(given, it.path[:-1])


@dataclass(eq=False)
class Slot:
    """One scalar. With an `extent` its size varies, and it is a step too."""

    path: Path
    field: Field
    codec: Codec
    anchor: int
    offset: int
    extent: Extent | None = None
    trailing: int = 0  # the bytes after it, for an extent that takes the rest
    origin: tuple[Run, int] | None = None  # where its structure starts, for `align`
    closes: Bound | None = None  # it is the tail of that, and `extent` is the whole's
    cases: Sequence[Case] = ()  # of the union whose bytes it is
    amount = cached_property(_amount)

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def position(self) -> str:
        """As source text."""
        return plus(anchor_name(self.anchor), self.offset)

    @property
    def reach(self) -> int:
        """From the anchor to the end of the bytes that hold the value."""
        skipped, storage = self.codec.storage.narrowed()
        return self.offset + skipped + storage.size

    @property
    def checksum(self) -> tuple[Checksum, Int]:
        assert self.field.checksum and isinstance(self.codec.storage, Int)
        return self.field.checksum, self.codec.storage


@dataclass(eq=False)
class Nest:
    path: Path
    field: Field
    members: list[Node]


@dataclass(eq=False)
class Loop:
    """A list. It lies in a run if its size is fixed, and is a step otherwise."""

    path: Path
    field: Field
    extent: Extent
    anchor: int
    offset: int
    trailing: int
    item_anchor: int
    steps: list[Step]
    item: Node
    amount = cached_property(_amount)

    @property
    def stride(self) -> int:
        """The size of an item; 0 where that varies."""
        return self.field.item_min_size if self.field.item_fixed else 0

    @property
    def reach(self) -> int:
        """From the anchor to its end, if it lies in a run."""
        return self.offset + self.field.min_size


@dataclass(eq=False)
class When:
    """An optional field."""

    path: Path
    field: Field
    condition: Condition
    anchor: int
    steps: list[Step]
    item: Node

    @cached_property
    def test(self) -> Expression:
        return inside(self.condition.expression, self.path[:-1])

    @cached_property
    def sound(self) -> Expression | None:
        """Whether `test` can be computed, unless it always can."""
        return (sound := soundness(self.condition)) and inside(sound, self.path[:-1])


@dataclass(eq=False)
class Case(When):
    """Of a switch, or a view of an overlay."""

    union: Union
    refuses: bool  # it stands for the values that have no case

    @property
    def bare(self) -> Field:
        return replace(self.field, condition=None)

    def lies_in(self, slot: Slot) -> bool:
        """Whether it fits its union's bytes, whatever the data."""
        room = slot.extent.min if slot.extent else slot.codec.storage.size
        return self.bare.fixed and self.bare.min_size <= room

    @property
    def needs_floats(self) -> bool:
        """Whether it has integers, and its switch floats."""
        own, shared = self.field.item, self.union.shared
        is_whole = isinstance(own, Codec) and isinstance(own.type, types.Integer)
        return bool(is_whole and shared and types.Float(64) in shared.walk())


@dataclass(eq=False)
class UnionNest(Nest):
    """Its cases are steps of their own, unless its size is known: then a slot has them."""

    union: Union
    cases: list[Case]  # also those without a value


@dataclass(eq=False)
class Derived:
    """A computed field."""

    path: Path
    field: Field
    formula: Formula  # its fields are named from the record's top
    number: int  # which no anchor has
    anchor: int  # with `offset`, where it stands among the fields
    offset: int

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass(eq=False)
class Validity:
    """A field's `valid`."""

    path: Path
    condition: Condition

    @property
    def test(self) -> Expression:
        return inside(self.condition.expression, self.path[:-1])


@dataclass(eq=False)
class Run:
    """Neighbours of fixed size, and what can be computed once they are read. It may have no bytes."""

    anchor: int
    size: int = 0
    parts: list[Slot | Loop] = field(default_factory=list)
    derived: list[Derived] = field(default_factory=list)
    rules: list[Validity] = field(default_factory=list)
    opens: Bound | None = None  # then it has nothing else
    is_cut: bool = False  # it is all of a bounded structure that omits its last zeros


@dataclass(eq=False)
class Bound:
    """A nested structure whose size is given. Its steps lie between an empty run and its tail."""

    path: Path
    nested: Nested
    length: Length | None = None  # if it is the structure's own


Node = Slot | Nest | Loop | When | Derived
Sized = Slot | Loop
Step = Run | Slot | Loop | When


@dataclass(eq=False)
class Layout:
    steps: list[Step]  # the first is the run at anchor 0, perhaps empty
    members: list[Node]
    nodes: dict[Path, Node]  # the outermost node of each field
    slots: dict[Path, Slot]

    @property
    def lead(self) -> Run:
        assert isinstance(self.steps[0], Run)
        return self.steps[0]

    @cached_property
    def cut(self) -> dict[int, Run]:
        """For each anchor in a run that omits zeros, that run."""
        runs = (
            it for it in walk_steps(self.steps) if isinstance(it, Run) and it.is_cut
        )
        return {it.anchor: run for run in runs for it in walk_steps([run])}

    @cached_property
    def front(self) -> Layout:
        """As a structure's condition sees it, before any walk: what has a fixed offset is at anchor 0."""
        starts = dict(_starts(self.steps, 0))
        if len(starts) == 1:
            return self
        moved = {
            it: replace(it, anchor=0, offset=starts[it.anchor] + it.offset)
            for it in walk_steps(self.steps)
            if isinstance(it, Sized) and it.anchor in starts
        }
        lists = {it.path: it for it in moved.values() if isinstance(it, Loop)}
        slots = {it.path: it for it in moved.values() if isinstance(it, Slot)}
        return replace(self, nodes=self.nodes | lists, slots=self.slots | slots)

    def buffer(self, anchor: int) -> str:
        """In rows, the local that has the bytes at this anchor."""
        return f"whole{self.cut[anchor].anchor}" if anchor in self.cut else "data"


def _starts(steps: Sequence[Step], offset: int) -> Iterator[tuple[int, int]]:
    """The anchors that lie at a fixed offset, with that."""
    for run in steps:
        if not isinstance(run, Run) or (run.is_cut and offset):
            return
        yield run.anchor, offset
        for part in run.parts:
            for case in part.cases if isinstance(part, Slot) else ():
                yield from _starts(case.steps, offset + part.offset)
        offset += run.size


def anchor_name(anchor: int) -> str:
    """Of the local that holds its position."""
    return f"at{anchor}" if anchor else "pos"


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Nest):
        for member in node.members:
            yield from walk(member)
    elif not isinstance(node, Slot | Derived):
        yield from walk(node.item)


def walk_steps(steps: Sequence[Step]) -> Iterator[Step]:
    """With the parts of runs, and all that loops and optional fields hold."""
    for step in steps:
        yield step
        if isinstance(step, Slot):
            yield from walk_steps(step.cases)
        else:
            yield from walk_steps(step.parts if isinstance(step, Run) else step.steps)


def lay_out(structure: Structure) -> Layout:
    builder = _Builder()
    steps: list[Step] = [Run(0)]
    members = builder.fields(structure.fields, (), steps)
    return Layout(steps, members, builder.nodes, builder.slots)


def _bounds(it: Field, nested: Nested, path: Path) -> list[tuple[Bound, Path, Extent]]:
    """The outer first. Each with a path beside the fields that its extent names."""
    bounds = [(Bound(path, nested), path, it.size)] if it.size else []
    if length := nested.length:
        extent = Extent(0, length.max, length.source)
        bounds.append((Bound(path, nested, length), (*path, ""), extent))
    return bounds


class _Builder:
    def __init__(self) -> None:
        self._anchors = count(1)
        self.nodes: dict[Path, Node] = {}
        self.slots: dict[Path, Slot] = {}

    def fields(
        self, fields: Sequence[Field], path: Path, steps: list[Step]
    ) -> list[Node]:
        members, origin = [], None
        if any(it.size and it.size.align for it in fields):
            origin = (run := self._run(steps)), run.size
        for index, it in enumerate(fields):
            trailing = min_size(fields[index + 1 :]) if it.rest else 0
            node = self._optional(it, (*path, it.name), trailing, steps)
            if isinstance(node, Slot) and it.size and it.size.align:
                node.origin = origin
            if it.name:
                self.nodes[node.path] = node
                members.append(node)
        return members

    def _optional(
        self, it: Field, path: Path, trailing: int, steps: list[Step]
    ) -> Node:
        if not it.condition:
            return self._tested(it, path, trailing, steps)
        anchor = next(self._anchors)
        inner: list[Step] = []
        item = self._tested(it, path, trailing, inner)
        steps.append(when := When(path, it, it.condition, anchor, inner, item))
        return when

    def _tested(self, it: Field, path: Path, trailing: int, steps: list[Step]) -> Node:
        node: Node
        if it.value:
            run, formula = self._run(steps), it.value.inside(path[:-1])
            node = Derived(path, it, formula, next(self._anchors), run.anchor, run.size)
            run.derived.append(node)
        else:
            node = self._repeated(it, path, trailing, steps)
        if it.valid:
            self._run(steps).rules.append(Validity(path, it.valid))
        return node

    def _repeated(
        self, it: Field, path: Path, trailing: int, steps: list[Step]
    ) -> Node:
        if not it.count:
            return self._single(it, path, trailing, steps)
        run = self._run(steps) if it.count.fixed and it.item_fixed else None
        anchor, offset = (run.anchor, run.size) if run else (next(self._anchors), 0)
        item_anchor = next(self._anchors)
        inner: list[Step] = [Run(item_anchor)] if it.item_fixed else []
        item = self._single(it, path, 0, inner)
        loop = Loop(
            path, it, it.count, anchor, offset, trailing, item_anchor, inner, item
        )
        if run:
            run.parts.append(loop)
            run.size += it.span(it.count.min)
        else:
            steps.append(loop)
        return loop

    def _single(self, it: Field, path: Path, trailing: int, steps: list[Step]) -> Node:
        if isinstance(it.item, Union):
            return self._union(it, it.item, path, trailing, steps)
        if isinstance(it.item, Nested):
            bounds = _bounds(it, it.item, path)
            steps += (Run(next(self._anchors), opens=bound) for bound, _, _ in bounds)
            nest = Nest(path, it, self.fields(it.item.fields, path, steps))
            if it.item.omits_zeros:
                self._run(steps).is_cut = True
            for bound, named, extent in reversed(bounds):
                place = next(self._anchors), 0, extent, trailing
                steps.append(Slot(named, _TAIL, Codec(Filler(0)), *place, closes=bound))
            return nest
        if it.size:
            slot = Slot(path, it, it.item, next(self._anchors), 0, it.size, trailing)
            steps.append(slot)
        else:
            run = self._run(steps)
            slot = Slot(path, it, it.item, run.anchor, run.size)
            run.parts.append(slot)
            run.size += it.item.storage.advance
        self.slots[path] = slot
        return slot

    def _union(
        self, it: Field, union: Union, path: Path, trailing: int, steps: list[Step]
    ) -> Node:
        slot = None
        if it.size or union.room:
            blob = replace(it, item=Codec(Blob(union.room)))
            slot, trailing = self._single(blob, path, trailing, steps), 0
            del self.slots[path]  # nothing reads it as such
        cases = []
        for case in union.fields:
            assert case.condition
            own, anchor = case_path(path, case.name), next(self._anchors)
            inner: list[Step] = []
            item = self._tested(case, own, trailing, inner)
            refuses = union.is_partial and case is union.fields[-1]
            when = own, case, case.condition, anchor, inner, item
            cases.append(Case(*when, union, refuses))
        if isinstance(slot, Slot):
            slot.cases = cases
        else:
            steps += cases
        members: list[Node] = [case for case in cases if case.field.name]
        self.nodes |= {case.path: case for case in members}
        return UnionNest(path, it, members, union, cases)

    def _run(self, steps: list[Step]) -> Run:
        if steps and isinstance(steps[-1], Run) and not steps[-1].opens:
            return steps[-1]
        run = Run(next(self._anchors))
        steps.append(run)
        return run
