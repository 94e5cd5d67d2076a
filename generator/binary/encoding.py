"""The record program of an encoder. `lower/encoder/` makes it from the plan.

A function checks its values, fills in sizes and counts, packs, and then tests conditions, when
every field has its final value. `CELLS` is the parser's own state, or None for a record by itself.
It changes only after every check has passed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from .. import types
from ..frozen import frozen
from .expressions import Expression, Local, Relation
from .fields.codec import Codec
from .fields.storage import Storage
from .fields.writing import Writer
from .plan.layout import Loop, Slot
from .plan.records import Plan, Record
from .program import Assign, Choice, Keep

RECORD, CELLS = Local("record"), Local("cells")  # what a function takes
DATA = Local("data")  # and gives
ITEM, NONE = Local("item"), Local("None")
ALONE, IN_STREAM = Relation("is", CELLS, NONE), Relation("is not", CELLS, NONE)
Callee = Callable[..., object] | Writer | Local


@frozen
class Call:
    """Of the runtime, a field type's writer, or one of the encoder's own functions."""

    function: Callee
    arguments: Sequence[Term]
    keywords: Mapping[str, Term]


def call(function: Callee, /, *arguments: Term, **keywords: Term) -> Call:
    return Call(function, arguments, keywords)


@frozen
class Own:
    """What a field type computes: `method` is the one that prints that."""

    method: Callable[..., str]
    arguments: Sequence[Term]


@frozen
class Slice:
    """Of `DATA`."""

    start: Expression | None
    stop: Expression | None


@frozen
class Loaded:
    """A stored value, read back from bytes. Without `start` they are all its own."""

    slot: Slot
    data: Expression
    start: Expression | None = None
    offset: int = 0


@frozen
class Filled:
    """Whether a slot in these bytes is all its `nullFill`."""

    slot: Slot
    data: Local


@frozen
class Counted:
    """The number of items. It fails for what is no list."""

    value: Local


@frozen
class Word:
    """Bit fields, each in its place."""

    parts: Sequence[Term]


# With what `struct` takes for it, or None for zeros.
Piece = tuple[Storage, "Term"]


@frozen
class Packed:
    """Bytes, and runs of pieces, one after another."""

    parts: Sequence[Term | list[Piece]]
    name: str = ""  # of the structure


@frozen
class Listed:
    """The bytes of `count` numbers, or else of records of numbers, that `struct` takes as they are."""

    storages: Sequence[Storage]
    values: Term
    count: Local | None = None


@frozen
class Each:
    """The bytes `of` each item, joined."""

    of: Term
    targets: Sequence[Local]
    values: Term


Scalar = tuple[Slot, tuple[Loop, ...]]  # with the lists that it lies in


@frozen
class View:
    """Of an overlay. It sees values in its fixed start, and then the `rest` as bytes."""

    name: str
    data: Expression  # None if it is not given
    seen: Sequence[Scalar]
    rest: Slice | None
    doubted: Sequence[Scalar]  # whose bad values drop the record, where it `applies`
    applies: Expression | None
    placed: Sequence[
        Scalar
    ]  # whose bytes follow from their values, if any view has text


Plain = None | int | float | str | bytes | types.Tuple  # which stands for its class
Computed = (
    Call
    | Own
    | Slice
    | Loaded
    | Filled
    | Counted
    | Word
    | Packed
    | Listed
    | Each
    | View
)
Term = Expression | Computed | Callee | Plain | tuple["Term", ...]


@frozen
class Let:
    target: Local | None  # None: it is done for its effect
    value: Term
    type: type | None = None  # where a type checker needs it


@frozen
class Unpack:
    fields: Sequence[Local]
    value: Term


@frozen
class Write:
    """Check a value, and make its item."""

    codec: Codec
    value: Local
    item: Local


@frozen
class If:
    test: Expression
    steps: list[Step]


@frozen
class Refuse:
    test: Expression
    error: Call


@frozen
class InCase:
    """A misfit in these steps is that of a switch's value."""

    switch: str
    value: Local
    steps: Sequence[Step]


@frozen
class Unrivalled:
    """Refuse the record if the detector takes it for an earlier structure."""

    detector: str
    record: Record


Step = Assign | Keep | Let | Unpack | Write | If | Refuse | InCase | Unrivalled


@frozen
class Function:
    name: str
    outer: Sequence[Local]  # what it takes after the usual two
    steps: Sequence[Step]
    reads: Mapping[Expression, Term]  # where its expressions find fields and variables


@frozen
class Encoding:
    plan: Plan
    functions: list[Function]
    detectors: dict[str, Sequence[Choice]]
    # By kind: the name, an offset that its condition tests, and whether variables count.
    rivals: dict[int, tuple[str, int, bool]]
    has_seams: bool
    # What the runtime knows of each structure: an `Encodable`, and perhaps a `Place`.
    encodables: dict[Record, Call]
    places: dict[Record, Call]
    base: type  # of its class
    route: Call | None  # of the capture that it writes
