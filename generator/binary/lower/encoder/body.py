"""One function of an encoder in the making: its steps, its locals, and what its expressions read.

A field's Python value is `f_name`, and its item `s_name`. A part whose size varies is `b_name`,
its size or count `n_name`, and whether it is there `has_name`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy

from .....runtime.encode import forms
from ....names import Namespace, identifier
from ...encoding import (
    ALONE,
    IN_STREAM,
    NONE,
    Computed,
    Filled,
    Function,
    If,
    Let,
    Loaded,
    Refuse,
    Step,
    Term,
    call,
)
from ...expressions import (
    Arithmetic,
    Between,
    Cell,
    Constant,
    Expression,
    Fact,
    FieldRef,
    Item,
    Local,
    Not,
    Operand,
    Relation,
    SizeOf,
    Variable,
    add,
    joined,
    parts,
)
from ...fields.text import Blob, Text
from ...plan import layout
from ...plan.layout import Case, Node, Path, Run, Slot, When
from ...plan.records import Plan, Record
from ...plan.uses import list_of
from ...program import ZERO
from .fills import Fills

_LONGEST_SUM = 32  # Python, too, reads a longer one by recursion
_Leaf = Local | Operand | Fact | Item
_Inner = Step | Computed | Expression


def dotted(path: Path) -> str:
    return ".".join(filter(None, path))


def stored(slot: Slot) -> FieldRef:
    """A field that is not filled in yet will be, when this is read."""
    return FieldRef(slot.path, slot.codec)


def is_stateful(it: Expression) -> bool:
    return any(isinstance(part, Variable | Cell) for part in parts(it))


def known(test: Expression) -> Expression:
    """False for a record by itself, if it reads the stream's state."""
    return joined("and", IN_STREAM, test) if is_stateful(test) else test


def outside(amount: Expression, allowed: range, least: int | None = None) -> Expression:
    """The amount is known to be no less than `least`."""
    if least is not None and least >= allowed.start:
        return Relation(">", amount, Constant(allowed.stop - 1))
    return Not(Between(amount, Constant(allowed.start), Constant(allowed.stop - 1)))


class Body:
    def __init__(
        self, plan: Plan, record: Record, functions: list[Function], names: Namespace
    ) -> None:
        """`functions` and their `names` are those of the whole encoder."""
        self.plan, self.record, self.fills = plan, record, Fills(record)
        self._functions, self._function_names = functions, names
        self._names = Namespace()
        self._locals: dict[tuple[str, Node], Local] = {}
        self.shared: dict[Case, Local] = {}  # the value of a switch that has one type
        self.steps: list[Step] = []
        self.checks: list[Step] = []  # for when all is filled in
        self.in_stream = False  # that is certain where steps are being added

    def nested(self) -> Body:
        inner = copy(self)
        inner.steps, inner.checks = [], []
        return inner

    def local(self, prefix: str, node: Node) -> Local:
        if (prefix, node) not in self._locals:
            stem = identifier(f"{prefix}_{'_'.join(node.path) or 'filler'}")
            self._locals[prefix, node] = Local(self._names.take(stem))
        return self._locals[prefix, node]

    def chunk(self, node: Node) -> Local:
        node = node.item if isinstance(node, When) else node
        is_item = isinstance(node, Slot) and node.extent and node.extent.measured
        return self.local("s" if is_item else "b", node)

    def item(self, slot: Slot) -> Expression:
        if slot in self.fills.compared:
            return Constant(self.fills.compared[slot][1])
        if slot.cases:
            return self.chunk(slot)
        return self.local("f" if self.fills.is_untouched(slot) else "s", slot)

    def size_of(self, parts: Sequence[layout.Step], extra: int = 0) -> Expression:
        runs = (it for it in parts if isinstance(it, Run) and not it.is_cut)
        fixed = sum(run.size for run in runs) + extra
        varying = [SizeOf(self.chunk(it)) for it in parts if not isinstance(it, Run)]
        return add(_sum(varying), fixed) if varying else Constant(fixed)

    def add(self, step: Step) -> None:
        self.steps.append(step)

    @contextmanager
    def into(self, steps: list[Step]) -> Iterator[None]:
        outer, self.steps = self.steps, steps
        yield
        self.steps = outer

    def branch(self, test: Expression) -> AbstractContextManager[None]:
        self.add(step := If(test, []))
        return self.into(step.steps)

    def let(self, target: Local, value: Term) -> None:
        self.add(Let(target, value))

    def fill_in(self, slot: Slot, number: Term) -> None:
        """With a stored value that is known to fit."""
        if slot in self.fills.given:
            wanted = call(forms.require_given, slot.name, stored(slot), number)
            self.add(Let(None, wanted))
        elif slot.codec.writes_bytes:
            self.let(self.local("s", slot), call(slot.codec.storage.writer(), number))
        else:
            self.let(self.local("s", slot), number)

    def refuse(self, test: Expression, problem: Term, path: Path = ()) -> None:
        error = forms.SequenceError if is_stateful(test) else forms.EncodeError
        wrong = call(error, problem, *filter(None, [dotted(path)]))
        self.add(Refuse(test if self.in_stream else known(test), wrong))

    def check(self, test: Expression, problem: str, path: Path) -> None:
        """Refuse, once all is filled in."""
        with self.into(self.checks):
            self.refuse(test, problem, path)

    def limit(
        self,
        amount: Expression,
        allowed: range,
        unit: str,
        path: Path,
        least: int | None = None,
    ) -> None:
        facts = dotted(path), amount, unit, allowed.start, allowed.stop - 1
        wrong = call(forms.wrong_amount, *facts)
        self.add(Refuse(outside(amount, allowed, least), wrong))

    def amount(self, it: layout.Sized) -> Expression:
        """The size or count that other fields give before this one is written, or else the least."""
        assert it.extent
        if (formula := it.extent.formula) and is_stateful(formula.expression):
            problem = f"needs an Encoder, since `{formula.text}` reads a variable"
            self.refuse(ALONE, problem)
        return it.amount or Constant(it.extent.min)

    def finish(self, name: str, within: Path = (), *flags: Local) -> Function:
        """That of the nested record `within` takes the other locals that it reads, and `flags`."""
        reads: dict[Expression, Term] = {}
        leaves = list(_leaves(self.steps))
        for it in leaves:
            if not (isinstance(it, Local) or it in reads):
                reads[it] = self._source(it, within)
                leaves += _leaves(reads[it])
        used = set(leaves)
        outer = [
            local
            for (_, node), local in self._locals.items()
            if local in used and not self._lies_in(node.path, within)
        ]
        hint = identifier("_".join((name, *within)))
        name = self._function_names.take(f"_encode_{hint}")
        self._functions.append(Function(name, [*outer, *flags], self.steps, reads))
        return self._functions[-1]

    def _lies_in(self, path: Path, within: Path) -> bool:
        """A union's cases have paths of its own length, like a neighbour with a dot in its name."""
        head = path[: len(within)]
        if (it := self.record.layout.nodes.get(head)) and it.field.name == head[-1]:
            return head == within
        return ".".join((*path, "")).startswith(".".join((*within, "")))

    def _source(self, it: Operand | Fact | Item, within: Path) -> Term:
        """What lies in an optional field or a list is read back from the bytes of that."""
        if isinstance(it, Variable):
            return Cell(self.plan.cell(it))
        nodes, path = (
            self.record.layout.nodes,
            (it.term if isinstance(it, Item) else it).path,
        )
        if isinstance(it, Fact) and it.what == "has":
            return self.local("has", nodes[path])
        if isinstance(it, Fact) and it.what == "count":
            return SizeOf(self.local("f", nodes[path]))
        slot = self.record.layout.slots[path]
        outer = (path[:n] for n in range(1, len(path) + 1) if path[:n] != within[:n])
        optional = (node for node in map(nodes.get, outer) if isinstance(node, When))
        around = next(map(self.chunk, optional), None)
        if isinstance(it, Item):
            loop = list_of(self.record.layout, slot)
            start = Arithmetic("*", it.index, Constant(loop.stride))
            offset = slot.offset + (loop.offset if around else 0)
            return Loaded(slot, around or self.chunk(loop), start, offset)
        if isinstance(it, Fact):
            is_none = Relation("is", self.local("f", slot), NONE)
            return Filled(slot, around) if around else is_none
        if slot.extent and (around or isinstance(slot.codec.storage, Text | Blob)):
            return Loaded(slot, self.chunk(slot))
        if around:
            return Loaded(slot, around, Constant(slot.offset))
        item, is_raw = self.item(slot), slot.codec.storage.codes[0].endswith("s")
        return (
            Loaded(slot, item, None if is_raw else ZERO)
            if slot.codec.writes_bytes
            else item
        )


def _sum(terms: Sequence[Expression]) -> Expression:
    if len(terms) == 1:
        return terms[0]
    cut = -1 if len(terms) <= _LONGEST_SUM else len(terms) // 2
    return add(_sum(terms[:cut]), _sum(terms[cut:]))


def _leaves(it: object) -> Iterator[_Leaf]:
    if isinstance(it, _Leaf):
        yield it
    elif isinstance(it, list | tuple):
        for part in it:
            yield from _leaves(part)
    elif isinstance(it, _Inner):
        yield from _leaves([*vars(it).values()])
