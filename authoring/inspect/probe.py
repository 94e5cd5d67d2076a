"""Questions about one binary record, answered by running the record program on its bytes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, assert_never

from ...generator.binary.conditions import Condition
from ...generator.binary.emit.rows.module import render_module
from ...generator.binary.expressions import (
    Arithmetic,
    Constant,
    Expression,
    Fact,
    FieldRef,
    Item,
    Local,
    Variable,
    evaluate,
)
from ...generator.binary.fields.orders import Switched
from ...generator.binary.fields.storage import Fallible
from ...generator.binary.plan.layout import (
    Case,
    Derived,
    Loop,
    Path,
    Run,
    Slot,
    anchor_name,
)
from ...generator.binary.plan.records import Plan, Record
from ...generator.binary.plan.uses import fact_local, list_of
from ...generator.binary.program import (
    Abandon,
    Anchor,
    Assign,
    Branch,
    Check,
    Compute,
    Emit,
    Enter,
    Extend,
    Items,
    Keep,
    Load,
    Maybe,
    Measure,
    Procedure,
    Program,
    Require,
    Step,
    Stop,
    Tally,
    Verify,
)
from ...generator.frozen import frozen
from ...runtime.binary.parser import StructureParser

MOST_ITEMS = 16  # of a list
_MOST_PIECES = 2000


def parser_class(program: Program) -> type[StructureParser[Any]]:
    """Load the whole generated module, on the installed runtime in place of a copy."""
    module: dict[str, Any] = {"__name__": "parser"}
    source = render_module(program, for_tools=True)
    source = f"from __future__ import annotations\n{source}"  # as a bundle starts
    exec(compile(source, "<parser>", "exec", dont_inherit=True), module)
    made: type[StructureParser[Any]] = module["Parser"]
    return made


@frozen
class Piece:
    """Where a scalar lies in a record, or a whole list of scalars."""

    node: Slot | Loop | Derived
    names: tuple[str, ...]  # its path, with the indexes of items
    start: int
    size: int
    value: Any = None  # of a computed field
    problem: str = ""  # that an expression finds
    count: int = 1
    zeros: int = 0  # that follow, but were left out

    @property
    def name(self) -> str:
        return ".".join(self.names)


def _place(it: Piece) -> tuple[int, int, int]:
    """Computed fields come first, then those that were left out, which all lie at one place."""
    if isinstance(it.node, Derived):
        return it.start, 0, 0
    return (it.start, 1, it.node.offset) if it.zeros else (it.start, 2, 0)


def in_order(slot: Slot, cells: Sequence[Any]) -> Slot:
    """With the byte order that the variables give it."""
    if not isinstance(storage := slot.codec.storage, Switched):
        return slot
    return replace(slot, codec=replace(slot.codec, storage=storage.settled(cells)))


def stored_value(slot: Slot, raw: bytes) -> Any:
    """What conditions see of a field whose bytes start `raw`."""
    skipped, storage = slot.codec.storage.narrowed()
    return storage.read(raw if slot.extent else raw[skipped : skipped + storage.size])


def is_bad(slot: Slot, stored: Any) -> bool:
    storage = slot.codec.storage
    return isinstance(storage, Fallible) and storage.is_bad(stored)


def field_value(slot: Slot, raw: bytes) -> Any:
    """Raises ValueError if it is bad."""
    codec, stored = slot.codec, stored_value(slot, raw)
    if codec.is_null(stored) or codec.is_filled(raw):
        return None
    if is_bad(slot, stored):
        raise ValueError(codec.fault)
    if codec.valid_counts is not None and stored not in codec.valid_counts:
        raise ValueError(f"is {stored}, which is out of range for a time")
    return codec.meant(stored)


class _Stopped(Exception):
    pass


class _Abandoned(Exception):
    pass


class Walk:
    """Over a record's fields, as far as its bytes and lengths allow. It checks no value."""

    def __init__(
        self, plan: Plan, record: Record, data: bytes, cells: Sequence[Any]
    ) -> None:
        self._plan, self._record, self._data, self._cells = plan, record, data, cells
        self._locals = {
            "pos": 0,
            "at": 0,
            "end": len(data),
            "lead": record.layout.lead.size,
        }
        self._indexes: dict[Path, int] = {}  # of the items that it is in
        self._cuts: dict[Run, int] = {}  # where runs that omit zeros end
        self.pieces: list[Piece] = []
        self.size = 0  # that the record claims
        self.fields_end = 0  # 0 unless it gets there

    def run(self, procedure: Procedure) -> None:
        """The length is not tested: the fields are walked as far as they go, whatever it is."""
        self._note_run(self._record.layout.lead)  # even if the data ends inside it
        try:
            self._steps([*procedure.enter, *procedure.walk])
        except _Stopped:
            pass
        else:
            self.size = self.value(procedure.size)
            self.fields_end = self.value(procedure.fields_end)
            if self._record.structure.fixed:  # its lists are walked among the checks
                self._steps(
                    [
                        it
                        for it in procedure.checks
                        if isinstance(it, Items | Require | Compute | Maybe | Assign)
                    ]
                )
        self._sort_pieces()

    def _sort_pieces(self) -> None:
        """By their place, but the fields of each view of an overlay stay together."""
        self.pieces.sort(key=_place)
        starts: dict[tuple[str, ...], int] = {}  # of the unions

        def key(it: Piece) -> list[tuple[int, int, int]]:
            path, nodes = it.node.path, self._record.layout.nodes
            views = []
            for depth, name in enumerate(path):
                if isinstance(case := nodes.get(path[: depth + 1]), Case):
                    union = *it.names[:depth], name.removesuffix(f".{case.field.name}")
                    views.append((starts.setdefault(union, it.start), 3, case.anchor))
            return [*views, _place(it)]

        self.pieces.sort(key=key)

    def value(self, expression: Expression) -> Any:
        return evaluate(expression, self._leaf)

    def _leaf(self, it: Local | Variable | FieldRef | Fact | Item) -> Any:
        if isinstance(it, Local):
            return self._locals[it.name]
        if isinstance(it, Variable):
            return self._cells[self._plan.cell(it)]
        layout = self._record.layout
        if isinstance(it, Fact) and it.what != "filled":
            return self._locals[fact_local(layout, it)]
        if isinstance(it, Item):
            assert isinstance(it.index, Constant)
            loop = list_of(layout, slot := self._record.slot(it.term))
            start = self._start(loop) + int(it.index.value) * loop.stride + slot.offset
        else:
            start = self._start(slot := layout.slots[it.path])
        size = (
            self._locals[f"n{slot.anchor}"] if slot.extent else slot.codec.storage.size
        )
        start, given = self._given(slot, start, size)
        raw = self._data[start : start + given] + bytes(size - given)
        return (
            slot.codec.is_filled(raw)
            if isinstance(it, Fact)
            else stored_value(in_order(slot, self._cells), raw)
        )

    def _given(
        self, node: Slot | Loop | Derived, start: int, size: int
    ) -> tuple[int, int]:
        """The start and size of those of its bytes that were not left out."""
        if isinstance(node, Derived) or not (
            run := self._record.layout.cut.get(node.anchor)
        ):
            return start, size
        start = min(start, self._cuts[run])
        return start, min(size, self._cuts[run] - start)

    def _start(self, node: Slot | Loop | Derived) -> int:
        """A run without bytes has no anchor."""
        return (
            self._locals.get(anchor_name(node.anchor), self._locals["at"]) + node.offset
        )

    def _steps(self, steps: Sequence[Step]) -> None:
        for it in steps:
            match it:
                case Assign(target, value, op):
                    assert isinstance(target, Local)
                    self._locals[target.name] = self.value(
                        Arithmetic(op, target, value) if op else value
                    )
                case Maybe(can_abandon=True):
                    with suppress(_Abandoned):
                        self._steps([Branch(it.test, it.steps)])
                case Abandon(flag):
                    self._locals[flag.name] = 1
                    raise _Abandoned
                case Branch(test, inner) | Maybe(_, test, inner):
                    if self.value(test):
                        self._steps(inner)
                case Stop(_, size):
                    self.size = self.value(size) if size else 0
                    raise _Stopped
                case Anchor(number):
                    self._locals[anchor_name(number)] = self._locals["at"]
                case Measure(_, storage, found, limit):
                    at = self._locals["at"]
                    end = max(at, min(len(self._data), self.value(limit)))
                    self._locals[found.name] = storage.measure(self._data, at, end)
                    self._steps(it.steps)
                case Extend(run, given):
                    at = self._locals["at"]
                    self._locals[anchor_name(run.anchor)] = at - self.value(given)
                    self._cuts[run] = at
                case Load() | Items() if self._locals["at"] > len(self._data):
                    raise _Stopped
                case Load(part):
                    if isinstance(part, Slot):
                        self._note(part, self._locals["at"] - self._start(part))
                    elif part.anchor:
                        self._note_run(part)
                case Items():
                    self._items(it)
                case Require(rule):
                    self._require(rule.path, rule.test)
                case Compute(node):
                    self._compute(node)
                case Check() | Verify() | Keep() | Emit() | Enter() | Tally():
                    pass
                case _:
                    assert_never(it)

    def _items(self, it: Items) -> None:
        loop = it.loop
        if it.more:
            self._indexes[loop.path] = 0
            while self.value(it.more):
                self._steps(it.steps)
                self._indexes[loop.path] += 1
        elif isinstance(loop.item, Slot):
            count = self.value(it.count)
            self._note(loop, loop.field.span(count), count=count)
        else:
            for index in range(min(self.value(it.count), MOST_ITEMS)):
                self._indexes[loop.path] = index
                self._locals[anchor_name(loop.item_anchor)] = (
                    self._start(loop) + index * loop.stride
                )
                self._steps(it.steps)

    def _require(self, path: Path, test: Expression) -> None:
        own = (
            n for n, it in enumerate(self.pieces) if it.node.path[: len(path)] == path
        )
        if not self.value(test) and (last := max(own, default=-1)) >= 0:
            self.pieces[last] = replace(self.pieces[last], problem="fails its `valid`")

    def _compute(self, node: Derived) -> None:
        formula, value, problem = node.formula, None, ""
        if formula.sound and not self.value(formula.sound):
            problem = f"`{formula.text}` cannot be computed"
        elif not formula.present or self.value(formula.present):
            stored = self.value(formula.value)
            value = formula.codec.meant(
                bool(stored) if formula.domain == "bool" else stored
            )
        self._note(node, 0, value, problem)

    def _note_run(self, run: Run) -> None:
        for part in run.parts:
            if isinstance(part, Slot):
                self._note(part, part.codec.storage.size)

    def _note(
        self,
        node: Slot | Loop | Derived,
        size: int,
        value: Any = None,
        problem: str = "",
        count: int = 1,
    ) -> None:
        indexes = [
            self._indexes.get(node.path[: n + 1], -1) for n in range(len(node.path))
        ]
        if max(indexes) < MOST_ITEMS and len(self.pieces) < _MOST_PIECES:
            names = (it if n < 0 else f"{it}[{n}]" for it, n in zip(node.path, indexes))
            if isinstance(node, Slot):
                node = in_order(node, self._cells)
            elif isinstance(node, Loop) and isinstance(node.item, Slot):
                node = replace(node, item=in_order(node.item, self._cells))
            start, given = self._given(node, self._start(node), size)
            facts = value, problem, count, size - given
            self.pieces.append(Piece(node, tuple(names), start, given, *facts))


class Probe:
    """`data` starts with the record, and `cells` are the parser's state before it."""

    def __init__(self, program: Program) -> None:
        self.plan, self._program = program.plan, program

    def walk(self, record: Record, data: bytes, cells: Sequence[Any]) -> Walk:
        walk = Walk(self.plan, record, data, cells)
        walk.run(self._program.procedure(record))
        return walk

    def holds(
        self, condition: Condition, record: Record, data: bytes, cells: Sequence[Any]
    ) -> bool:
        return bool(Walk(self.plan, record, data, cells).value(condition.expression))
