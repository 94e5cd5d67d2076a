"""The program's other half, for Arrow: each table's columns, and the marks that a scan notes for them.

`lower/columns/` makes it from the plan. A *vector* has a number for each row, a column a value.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from .. import types
from ..frozen import frozen
from ..records import Table
from .expressions import Expression, Local
from .fields.codec import Codec
from .fields.orders import Switched
from .fields.storage import BitForm, Domain, Storage, Value
from .plan.layout import Loop, Run, Slot, When, anchor_name, walk_steps
from .plan.records import Record
from .read.mapping import FromConstant, FromInput


@frozen
class Starts:
    """Where the table's records start, or `only` those of one structure."""

    only: Record | None = None


@frozen
class Mark:
    level: int
    index: int
    is_wide: bool  # it needs all 64 bits


@frozen
class ByKind:
    """For each record, the number that goes with its kind."""

    what: Literal["shifts", "sizes"]  # a kind that has no number gets -1 or 0
    numbers: tuple[tuple[int, int], ...]
    has_gaps: bool = False


@frozen
class Offsets:
    """Of lists that have `counts` `times` so many items."""

    counts: Mark
    times: int | None = None


@frozen
class EvenOffsets:
    rows: Rows
    count: int


@frozen
class Spread:
    """Where the items lie, of lists that start `offset` bytes after `at`."""

    at: Vector
    offset: int
    offsets: Rows
    stride: int


@frozen
class AnyFlag:
    flags: tuple[Vector, Vector]


@frozen
class PerItem:
    """For each item of some lists, the number of its list."""

    numbers: Vector
    offsets: Rows


@frozen
class UnlessBad:
    """Where a value is bad, its place becomes the hole, and its size or span 0."""

    numbers: Vector
    is_bad: Vector
    are_places: bool = False


@frozen
class UnlessFilled:
    """The places' `at`, but the hole where they have nothing but one of the `fills`."""

    places: Places
    fills: bytes


Rows = Starts | Offsets | EvenOffsets  # records, or the items of lists
Vector = Rows | Mark | ByKind | Spread | AnyFlag | PerItem | UnlessBad | UnlessFilled


@frozen
class Places:
    """Values lie `offset` bytes after `at`. Each kind may have its shift; one without lacks the value."""

    at: Vector
    offset: int
    size: int | Vector
    shifts: ByKind | None = None

    @property
    def has_holes(self) -> bool:
        return bool(self.shifts and self.shifts.has_gaps)


@frozen
class Bits:
    type: types.Type
    form: BitForm


@frozen
class Characters:
    field: str
    options: tuple[str, ...]
    is_recoded: bool  # afterwards, to UTF-8


@frozen
class Part:
    places: Places
    content: Bits | Characters


@dataclass(eq=False)
class Pass:
    """Gathers the plain values at one vector together."""

    at: Vector
    parts: list[Part] = field(default_factory=list)
    users: list[set[int]] = field(default_factory=list)  # each part's columns


@frozen
class Gathered:
    by: Pass
    index: int
    is_boolean: bool = False


@frozen
class Read:
    """By the field type's own kernel."""

    storage: Storage
    places: Places


@frozen
class EitherOrder:
    storage: Switched
    places: Places
    is_big: Mark  # for each record
    lists: tuple[Rows, ...]  # the offsets of those that they lie in, outermost first


@frozen
class Meant:
    """What plain values stand for, with the codec's nulls."""

    codec: Codec
    plain: Column
    unfilled: UnlessFilled | None


@frozen
class Noted:
    """A variable or computed field, as the scan noted it."""

    codec: Codec
    words: Vector
    domain: Domain
    is_variable: bool = False


@frozen
class Repeated:
    codec: Codec
    value: Value
    rows: Rows


@frozen
class Computed:
    """By a kernel of its own, from the columns of the slots that `value` reads."""

    codec: Codec
    value: Expression
    record: Record
    rows: Rows
    operands: dict[Slot, Column]


@frozen
class Struct:
    rows: Rows
    members: dict[str, Column]


@frozen
class Lists:
    offsets: Rows
    items: Column


FloatSource = Literal["IBM", "IEEE", "SIGNED", "SIGNED_SHORT"]


@frozen
class Listed:
    """Plain numbers, taken a list at a time: as they are, or made `float64` from another form."""

    lists: Places
    offsets: Rows
    form: types.Type | FloatSource
    big: bool


@frozen
class Nullable:
    """Null where the flag is, or is not, set."""

    flag: Mark
    null_if: bool
    column: Column


@frozen
class Cases:
    """Of a switch whose cases share a type. Each comes with the flag that it is chosen."""

    type: types.Type
    cases: Sequence[tuple[Mark, Column]]


@frozen
class Spelled:
    numbers: Column


@frozen
class Counted:
    records: Starts
    fact: str  # number or offset


@frozen
class Fixed:
    """One value for each structure. Here and below, those that are not named get the type's default."""

    records: Starts
    values: dict[Record, FromConstant | FromInput]
    type: types.Type


@frozen
class Merged:
    parts: dict[Record, Column]
    type: types.Type


@frozen
class Defaulted:
    shifts: ByKind
    column: Column
    type: types.Type


Column = (
    Gathered
    | Read
    | EitherOrder
    | Meant
    | Noted
    | Repeated
    | Computed
    | Struct
    | Lists
    | Listed
    | Nullable
    | Cases
    | Spelled
    | Counted
    | Fixed
    | Merged
    | Defaulted
)


@dataclass
class Level:
    """What a scan notes on the tape for each record, or each item of a list: `number`, then `marks`."""

    number: int
    marks: list[Expression] = field(default_factory=list)


@dataclass
class Notes:
    """Those of one structure."""

    levels: dict[Loop | None, Level] = field(default_factory=dict)

    def __contains__(self, local: str) -> bool:
        return any(Local(local) in level.marks for level in self.levels.values())

    def within(self, it: When) -> tuple[list[str], list[str]]:
        """The locals that are noted although the field may be absent: anchors, and numbers."""
        steps = [it, *walk_steps(it.steps)]
        anchors = dict.fromkeys(step.anchor for step in steps)
        derived = (d for run in steps if isinstance(run, Run) for d in run.derived)
        numbers = [f"{name}{n}" for n in anchors for name in ("n", "has")]
        numbers += (f"{name}{d.number}" for d in derived for name in ("word", "has"))
        places = [name for name in map(anchor_name, anchors) if name in self]
        return places, [name for name in numbers if name in self]


@frozen
class Columns:
    tables: dict[Table, list[Column]]
    notes: dict[Record, Notes]
    levels: Sequence[Level]  # by number
    has_holes: bool  # whether absent values are read from the zeros after the data
