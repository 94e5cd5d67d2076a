"""Everything that the back ends print, worked out once from the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ....runtime.binary.rules import SEALING_BITS
from ... import types
from ...canonical import fingerprint
from ...frozen import frozen
from ...records import Classes, Table
from .. import model
from ..canonical import describe_parser
from ..conditions import Condition
from ..expressions import Expression, full_path
from ..fields.digits import Digits
from ..fields.storage import Value
from ..fields.times import WrittenTime
from ..read.mapping import FromField, Source
from .dispatch import Candidate, Choice, plan_dispatch
from .evidence import (
    condition_bits,
    condition_pins,
    doubt_after,
    has_checksum,
    record_bits,
    record_pins,
)
from .front import before_walk
from .layout import (
    Derived,
    Layout,
    Loop,
    Node,
    Path,
    Run,
    Sized,
    Slot,
    Step,
    walk,
    walk_steps,
)
from .nulls import Nulls
from .search import Search, any_of, with_successor
from .uses import derived_expressions, nodes_read, step_expressions

STRONG_SYNC_BITS = 32


@dataclass(eq=False)
class Record:
    """A structure as the parser meets it."""

    kind: int
    structure: model.Structure
    layout: Layout
    table: Table | None = None  # None if it emits nothing
    sources: tuple[Source | None, ...] = ()
    # Its class without a mapping, or for the encoder.
    own_type: types.Tuple | None = None
    # The cell and the term of each total that it adds to; and as a trailer, those that it states.
    totals: list[tuple[int, model.FieldRef | None]] = field(default_factory=list)
    compared: list[model.FieldRef] = field(default_factory=list)
    is_frame: bool = False  # it stands for the records of unknown type
    is_sealed: bool = False  # by the checksums of its containers

    @property
    def name(self) -> str:
        return self.structure.name

    @cached_property
    def front(self) -> Record:
        """As it is while it is detected."""
        layout, condition = self.layout, self.structure.condition
        if not condition or layout.front is layout:
            return self
        structure = replace(self.structure, condition=before_walk(condition, layout))
        return Record(self.kind, structure, layout.front)

    @property
    def candidate(self) -> Candidate:
        front = self.front
        return Candidate(self.kind, front.layout, front.structure.full_condition)

    def slot(self, reference: model.FieldRef, within: tuple[str, ...] = ()) -> Slot:
        return self.layout.slots[full_path(reference, within)]

    def source(self, it: Sized) -> Slot | None:
        """The field that holds its size or count."""
        named = it.extent.source if it.extent else None
        return self.slot(named, it.path[:-1]) if named else None

    def reach(self, condition: Condition) -> int:
        """How many of its first bytes a structure's condition reads."""
        read = nodes_read(self.layout.front, [condition.expression])
        return max((it.reach for it in read if isinstance(it, Sized)), default=0)

    @cached_property
    def output(self) -> set[Node]:
        """The nodes whose values are emitted."""
        paths = (it.path for it in self.sources if isinstance(it, FromField))
        return {node for path in paths for node in walk(self.layout.nodes[path])}

    @cached_property
    def checked(self) -> set[Slot]:
        """The slots whose bad values drop the record, or become None."""
        wanted = {*self.output, *self._kept}
        return {it for it in wanted if isinstance(it, Slot) and it.codec.checked}

    @cached_property
    def unsure(self) -> set[Derived]:
        """Likewise the computed fields."""
        return {
            it for it in self.output if isinstance(it, Derived) and it.formula.sound
        }

    @cached_property
    def nulls(self) -> Nulls:
        tested: set[Node] = {*(self.checked - self._kept), *self.unsure}
        return Nulls(self.layout, tested, self.stated)

    @cached_property
    def _kept(self) -> set[Slot]:
        """Those whose values outlast the record."""
        return {*self.stated, *(self.slot(it.source) for it in self._stores)}

    @cached_property
    def stated(self) -> set[Slot]:
        """Without those that only other records' expressions read, which test `valid` again."""
        stored = (it.source for it in self._stores if not it.variable.is_hidden)
        summed = (term for _, term in self.totals if term)
        return set(map(self.slot, (*stored, *summed, *self.compared)))

    @property
    def _stores(self) -> list[model.Store]:
        return [it for it in self.structure.actions if isinstance(it, model.Store)]

    @cached_property
    def read(self) -> set[Node]:
        """The nodes that anything needs, once the structure is detected."""
        lists = {it for it in walk_steps(self.layout.steps) if isinstance(it, Loop)}
        lists = {it for it in lists if it in self.consulted or self.has_checks(it)}
        steps = walk_steps(self.layout.steps)
        unions = (it for it in steps if isinstance(it, Slot) and it.cases)
        return {*self.output, *self.steering, *lists, *unions}

    @cached_property
    def steering(self) -> set[Slot]:
        """The slots that lengths, checks and actions depend on."""
        length, expect = self.structure.length, self.structure.expect
        sources = length and length.source, expect and expect.count.source
        return {
            *self._kept,
            *(self.slot(it) for it in sources if it),
            *(it for it in self.consulted if isinstance(it, Slot)),
            *(it for it in self.layout.slots.values() if it.field.checksum),
        }

    @cached_property
    def expressions(self) -> list[Expression]:
        """All that the walk over its fields evaluates."""
        steps = walk_steps(self.layout.steps)
        own = [it for step in steps for it in step_expressions(step)]
        own += [it for update in self.structure.updates for it in update.expressions]
        return [*own, *derived_expressions(self.output)]

    @cached_property
    def consulted(self) -> set[Node]:
        return set(nodes_read(self.layout, self.expressions))

    def _tests_values(self, steps: Sequence[Step]) -> bool:
        if any(isinstance(it, Slot) and it.cases for it in walk_steps(steps)):
            return True
        runs = (it for it in walk_steps(steps) if isinstance(it, Run))
        return any(it.rules or not self.unsure.isdisjoint(it.derived) for it in runs)

    @cached_property
    def can_be_bad(self) -> bool:
        """Whether any of its values can drop it."""
        return bool(self.checked) or self._tests_values(self.layout.steps)

    @property
    def emits(self) -> int:
        return self.structure.submits if self.table else 0

    @cached_property
    def doubt(self) -> int | None:
        if self.is_sealed:
            return 0
        digits = any(
            isinstance(it.codec.storage, Digits | WrittenTime) for it in self.checked
        )
        return doubt_after(self.structure, self.layout, self.emits, digits)

    def has_checks(self, loop: Loop) -> bool:
        return not self.checked.isdisjoint(walk(loop)) or self._tests_values(loop.steps)


@frozen
class BlockCells:
    """A block's state among the cells: whether it is open, and its totals."""

    block: model.Block
    open: int
    totals: tuple[int, ...]


@dataclass(eq=False)
class Plan:
    """The parser's state is a list of cells: the variables, then what framing needs.

    A plan sees one `level`: the input itself, or a stream that containers hold.
    """

    definition: model.Definition
    records: list[Record]  # one for every structure, in document order
    tables: list[Table]
    classes: Classes
    tagged: bool
    inputs: tuple[types.Member, ...]
    cells: list[Value]  # their initial values
    announced_cell: int | None  # the records still announced; their kind is in the next
    blocks: list[BlockCells]
    # See `doubt` and `longest` in the runtime's `Rules`.
    doubt_cell: int | None = None
    longest_cell: int | None = None
    # By structure and field, those that count the bad values which became None.
    null_cells: dict[tuple[str, Path], int] = field(default_factory=dict)
    stream_cells: dict[str, int] = field(default_factory=dict)  # each body's first
    level: str = ""
    top: Plan | None = None

    @cached_property
    def meaning(self) -> Any:
        """The canonical description."""
        tables = [it.type for it in self.tables]
        sources = [it.sources for it in self.records]
        return describe_parser(self.definition, tables, sources, self.inputs)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.meaning)

    @cached_property
    def views(self) -> dict[str, Plan]:
        """The plan as each stream sees it."""
        if self.top:
            return self.top.views
        names = (it.name for it in self.definition.streams)
        return {"": self} | {it: replace(self, level=it, top=self) for it in names}

    @property
    def levels(self) -> list[Plan]:
        """Those that have a scan, outermost first."""
        return [self.views[name] for name in ("", *self.stream_cells)]

    def inside(self, container: Record) -> Plan:
        assert container.structure.body
        return self.views[container.structure.body.records]

    @cached_property
    def occurring(self) -> list[Record]:
        """At any level."""
        met = (it for plan in self.levels for it in (*plan.detected, *plan.announced))
        return list(dict.fromkeys(met))

    def placed(self, place: str) -> Record | None:
        return next((it for it in self.records if it.structure.place == place), None)

    @cached_property
    def unmeasured(self) -> list[Record]:
        """Those in which a raised length shows only by the records that it swallows."""
        if self.level or not any(map(self.evidence, self.detected)):
            return []
        open_ended = (
            it for it in (*self.detected, *self.announced) if it.structure.has_rest
        )
        return [it for it in open_ended if not has_checksum(it.structure)]

    @cached_property
    def by_name(self) -> dict[str, Record]:
        return {record.name: record for record in self.records}

    @cached_property
    def detected(self) -> list[Record]:
        own = (it for it in self.records if it.structure.stream == self.level)
        return [it for it in own if it.structure.detected]

    @cached_property
    def announced(self) -> list[Record]:
        """The parser itself announces those at the start and the end."""
        return [
            self.by_name[it.name]
            for it in self.definition.met_in(self.level)
            if not it.detected or it.stream != self.level
        ]

    @cached_property
    def families(self) -> list[Plan]:
        """The streams whose records are announced at this level."""
        names = (it.structure.stream for it in self.announced if it.structure.detected)
        return [self.views[name] for name in dict.fromkeys(names)]

    @cached_property
    def met(self) -> list[Record]:
        """All that this level's scan has a procedure for."""
        frames = filter(None, (it.frame for it in (self, *self.families)))
        return list(dict.fromkeys((*self.announced, *self.detected, *frames)))

    @property
    def frame(self) -> Record | None:
        name = self.definition.frames.get(self.level)
        return None if name is None else self.by_name[name]

    def cell(self, variable: model.Variable) -> int:
        return self._cells[variable]

    @cached_property
    def _cells(self) -> dict[model.Variable, int]:
        return {it: n for n, it in enumerate(self.definition.variables)}

    @cached_property
    def dispatch(self) -> list[Choice]:
        candidates = [it.candidate for it in self.detected]
        if self.frame:
            candidates.append(Candidate(self.frame.kind, self.frame.layout, None))
        return plan_dispatch(candidates)

    @cached_property
    def sync(self) -> list[Record]:
        return [self.by_name[name] for name in self.definition.sync if not self.level]

    def confirmations(self, record: Record) -> int:
        """The records that must follow this one before a search for it ends."""
        strong = condition_bits(record.structure.condition) >= STRONG_SYNC_BITS
        return 0 if strong else self.definition.confirm

    def evidence(self, record: Record) -> int:
        return record_bits(record.structure, record.layout)

    def held_size(self, record: Record) -> int:
        """The size of the records that this one announces, if they wait for what follows."""
        expect = record.structure.expect
        if not (expect and expect.hold) or expect.detects:
            return 0
        item = self.by_name[expect.structure].structure
        simple = item.fixed and not (item.fill or item.length or record.structure.fill)
        return item.min_size if simple else 0

    @cached_property
    def entry_search(self) -> Search:
        """For the start of any record that has evidence, and no place of its own."""
        anywhere = (it for it in self.detected if not it.structure.is_carried_header)
        evident = filter(self.evidence, anywhere)
        return any_of([record_pins(it.structure, it.layout) for it in evident])

    @cached_property
    def sync_searches(self) -> list[Search]:
        """The pickiest first. Each later one needs fewer bytes, so it serves the end of a chunk."""
        tags = [condition_pins(it.structure.condition, it.layout) for it in self.sync]
        strict = None
        sealed = any(
            has_checksum(it.structure) and self.evidence(it) >= SEALING_BITS
            for it in self.detected
        )
        if all(map(self.confirmations, self.sync)) and not (self.frame or sealed):
            # Only conditions: a record that the end cuts short passes, whatever its length.
            pins = [
                condition_pins(it.structure.condition, it.layout)
                for it in self.detected
            ]
            sizes = [_size_before_successor(it.structure) for it in self.detected]
            strict = with_successor(tags, list(zip(pins, sizes)), pins)
        return [*filter(None, [strict]), any_of(tags)]

    @property
    def unfed(self) -> dict[str, list[str]]:
        """For each attribute of a mapping, the structures that emit it without feeding it."""
        members = () if self.tagged else self.tables[0].type.members
        emitting = [record for record in self.records if record.table]
        return {
            member.name: lacking
            for n, member in enumerate(members)
            if (lacking := [it.name for it in emitting if not it.sources[n]])
        }


def _size_before_successor(structure: model.Structure) -> int:
    simple = structure.fixed and not (
        structure.fill or structure.expect or structure.length
    )
    return structure.min_size if simple else 0
