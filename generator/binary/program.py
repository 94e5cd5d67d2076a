"""The record program: what a parser does, as typed steps. `lower/` makes it from the plan.

Nothing has an effect until every check has passed, so a scan can stop at a record and run again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ...runtime.binary.rules import Fault
from ..frozen import frozen
from ..names import identifier
from .expressions import Cell, Constant, Expression, Local, Variable
from .fields.endings import Measurable
from .plan.dispatch import Tag, Values
from .plan.layout import Derived, Loop, Run, Slot, Validity, When
from .plan.records import Plan, Record

ZERO, ONE = Constant(0), Constant(1)
POS, END = Local("pos"), Local("end")  # the record's start, and the end of the data
STOP = Local("stop")  # no record is started from here on
ORIGIN = Local("origin")  # the offset of the data in the stream
EXCUSED_AT = Local("excused")  # a record here is spared the doubts about what follows
AT, LIMIT = Local("at"), Local("limit")  # how far the walk is, and may go
SIZE, COUNT = Local("size"), Local("count")
FOUND = Local("found")  # how many records the data has given
REASON = Local("reason")  # why the scan of a body stopped; 0 for DONE
LAST = Local("last")  # the kind of the last record
# Constants of a structure. As names they let structures share a kernel's code.
KIND, LEAD = Local("kind"), Local("lead")  # its number, and the size of its first run

# `runtime/binary/rules.py` says what each means.
Reason = Literal[
    "SHORT",
    "FILLING",
    "IMPOSSIBLE",
    "FAULT",
    "UNKNOWN",
    "TAIL",
    "HELD",
    "CHECK",
    "FULL",
    "LONG",
    "INSIDE",
    "DISCARD",
]


@frozen
class Assign:
    target: Local | Cell
    value: Expression
    op: Literal["", "+", "-"] = ""


@frozen
class Branch:
    test: Expression
    steps: Sequence[Step]


@frozen
class Stop:
    """End the scan, and leave the rest to the damage handler."""

    reason: Reason
    size: Expression | None = None
    fault: Expression | None = None
    rest: Expression | None = None


@frozen
class Anchor:
    """What lies at this anchor starts at `AT`."""

    number: int
    used: bool  # by a scan


@frozen
class Measure:
    """Set `size` for a value at `AT` that shows its own end. It passes `limit` if the end is not before that.

    `steps` move `AT` on, and stop if it has no end. So an emitter that finds one may just move.
    """

    slot: Slot
    storage: Measurable
    size: Local
    limit: Expression
    steps: Sequence[Step]


@frozen
class Extend:
    """Anchor a run that has only the `given` bytes before `AT`. It is read as if zeros followed."""

    run: Run
    given: Local


@frozen
class Load:
    """The bytes of a run, or of a slot whose size varies, have arrived and can be read."""

    part: Run | Slot


@frozen
class Check:
    """Test a slot's value."""

    slot: Slot
    if_bad: Stop | Assign


@frozen
class Require:
    """Test a field's `valid`."""

    rule: Validity
    if_bad: Stop | Assign


@frozen
class Compute:
    """Give a computed field its value. Without `if_bad` it always has one, or is None."""

    node: Derived
    if_bad: Stop | Assign | None


@frozen
class Verify:
    """Test a checksum of the bytes from `start` to `end`."""

    slot: Slot
    start: Expression
    end: Expression
    if_wrong: Stop


@frozen
class Items:
    """Take `steps` for each item of a list: `count` at its stride, or as long as `more` holds."""

    loop: Loop
    count: Expression
    steps: Sequence[Step]
    more: Expression | None = None


@frozen
class Maybe:
    """An optional field."""

    node: When
    test: Expression
    steps: Sequence[Step]
    unless: Local | None = None  # it is absent after all if the steps set this
    can_abandon: bool = False


@frozen
class Abandon:
    """Set the flag, and leave the innermost list, or case that `can_abandon`."""

    flag: Local


@frozen
class Keep:
    variable: Variable
    value: Expression
    index: Expression | None = None  # of a table's entry


@frozen
class Emit:
    """Add the record to its table."""


@frozen
class Enter:
    """Scan a container's body. It moves `start` on, and sets `REASON` and `LAST`."""

    level: Plan
    start: Cell
    end: Cell


@frozen
class Tally:
    """Add to the structure's metrics."""

    what: Literal["counts", "sizes"]
    amount: Expression


Effect = Assign | Keep | Emit
Step = (
    Effect
    | Enter
    | Branch
    | Stop
    | Anchor
    | Extend
    | Measure
    | Load
    | Check
    | Require
    | Compute
    | Verify
    | Items
    | Maybe
    | Abandon
    | Tally
)


@frozen
class Bulk:
    """`COUNT` records at once: set it, emit them all, and leave."""

    enter: Sequence[Step]
    leave: Sequence[Step]


@frozen
class Procedure:
    """What is done with a record once its structure is chosen, in this order."""

    enter: Sequence[Step]  # load the first run, and read the length
    measure: Sequence[Step]  # test the length
    walk: Sequence[Step]  # over the other fields
    checks: Sequence[Step]
    effects: Sequence[Effect]
    leave: Sequence[Step]  # move on past the record
    close: Sequence[Step]  # count it, and skip its fill
    size: Expression  # after the walk
    fields_end: Expression
    bulk: Bulk | None  # another way, if nothing but the records' values matters


@frozen
class Try:
    """Choose a structure if `test` holds. `missing` holds if that needs bytes yet to come."""

    record: Record
    test: Expression | None = None
    missing: Expression | None = None


@frozen
class Dispatch:
    """Narrow the choice by a tag. If no case chooses, what follows is tried."""

    name: str  # of the local that holds the tag
    tag: Tag
    reach: int  # the bytes that it needs; 0 if they are known to be there
    cases: dict[Values, list[Choice]]


Choice = Try | Dispatch


@frozen
class Program:
    plan: Plan
    # While records are announced: by the kind in the cell, what is tried instead.
    announcements: dict[Record, Sequence[Choice]]
    detection: Sequence[Choice]
    sync: Sequence[Choice]  # among the structures at which parsing resumes
    procedures: dict[Record, Procedure]
    faults: dict[Fault, Constant]
    required: Sequence[Constant]  # the faults of blocks that are open at the end
    inner: Sequence[Program] = ()  # for the streams in containers, outermost first

    def procedure(self, record: Record) -> Procedure:
        """From whichever level has it."""
        levels = (it.procedures for it in (self, *self.inner))
        return next(it[record] for it in levels if record in it)


def kind_of(record: Record) -> Constant:
    return Constant(record.kind, f"KIND_{identifier(record.name).upper()}")
