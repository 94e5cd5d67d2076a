"""What a generated binary module tells the parser about its definition."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Stop(NamedTuple):
    """Why and where a scan stopped consuming clean records."""

    reason: int
    pos: int
    last: int  # the kind of the last record consumed, or -1
    kind: int = 0  # of the record at `pos`
    size: int = 0
    fault: int = 0
    rest: int = 0


DONE = 0
UNDECIDED = 1  # a condition needs more bytes
NO_MATCH = 2
SHORT = 3  # the record needs `size` bytes, and then at least `rest` more
FILLING = 4  # the fill after a record goes on past the data
IMPOSSIBLE = 5  # a length or count has the `fault`; `size` bytes were walked
FAULT = 6  # the record claims `size` bytes, but has the `fault`
UNKNOWN = 7  # a record of unknown type claims `size` bytes
TAIL = 8  # the record claims `size` bytes, of which its fields leave `rest`
HELD = 9  # nothing known follows the `size` bytes of a header and its announced records
CHECK = 10  # a block's check has the `fault`; the trailer's field is `size`
FULL = 11  # a kernel needs more room
LONG = 12  # nothing checks the record's `size`, and it is far above those so far
INSIDE = 13  # the last record is a container whose body is not done
DISCARD = 14  # a `<drop>` with the `fault`, of `size` bytes; if 0, up to good records

NO_FILL = -2
ANY_FILL = -1
# Set in a block's cell once its check is reported, so that the record then passes.
EXCUSED = 2
# So much evidence seldom holds by chance.
VOUCHING_BITS = 16
# A record with a checksum and so much evidence needs no others to confirm it.
SEALING_BITS = 32


class Kind(NamedTuple):
    """A structure. Its number is its place in the definition."""

    size: int = 0  # 0 where it varies
    has_length: bool = False
    skips_tail: bool = False
    is_skipped: bool = False  # as a record of unknown type
    is_open_ended: bool = False  # any length suits its fields
    has_checksum: bool = False
    has_uneven_list: bool = False  # or other field whose end shows only as it is read
    tag_bits: int = 0  # that its condition fixes
    evidence: int = 0  # all the bits that a clean record must get right
    doubt: int | None = None  # how many records are suspect after it; None for all
    counted: int = -1  # the cell that counts its block, if only short tags vouch there
    fill: int = NO_FILL
    align: int = 0

    @property
    def is_sealed(self) -> bool:
        return self.has_checksum and self.evidence >= SEALING_BITS


class Fault(NamedTuple):
    reason: str
    message: str
    block: int = -1  # the cell that says whether the block is open
    total: int = -1  # the cell that a trailer's field should equal
    least: int = 0  # totals have 64 bits, and count from here


class Rules(NamedTuple):
    scan: Callable[..., Stop]
    kinds: tuple[Kind, ...]
    max_record: int
    faults: Mapping[int, Fault] = {}
    cells: tuple[Any, ...] = ()  # at first: the variables, then what framing needs
    variable_count: int = 0  # of those that are reset where no structure matches
    variables: Callable[[list[Any]], dict[str, Any]] | None = None
    announced: int = -1  # the cell that counts such records; their kind is in the next
    doubt: int = -1  # the cell that counts suspects, where the last kind cannot tell
    longest: int = -1  # the cell with the size above which a scan stops for LONG
    required: tuple[Fault, ...] = ()  # for the blocks that must be closed at the end
