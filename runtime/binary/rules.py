"""What a generated binary module tells the parser about its definition."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple


class Stop:
    """Why and where a scan stopped consuming clean records."""

    __slots__ = ("fault", "kind", "last", "pos", "reason", "rest", "size")

    def __init__(
        self,
        reason: int,
        pos: int,
        last: int,
        kind: int = 0,
        size: int = 0,
        fault: int = 0,
        rest: int = 0,
    ) -> None:
        self.reason, self.pos = reason, pos
        self.last = last  # the kind of the last record consumed, or -1
        self.kind, self.size = kind, size  # of the record at `pos`
        self.fault, self.rest = fault, rest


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

# In place of the position of an excused record: test no checksums.
UNSUMMED = -2
NO_FILL = -2
ANY_FILL = -1
# Set in a block's cell once its check is reported, so that the record then passes.
EXCUSED = 2
# So much evidence seldom holds by chance.
VOUCHING_BITS = 16


class Kind(NamedTuple):
    """A structure. Its number is its place in the definition."""

    size: int = 0  # 0 where it varies
    has_length: bool = False
    skips_tail: bool = False
    is_open_ended: bool = False  # any length suits its fields
    has_checksum: bool = False
    tag_bits: int = 0  # that its condition fixes
    evidence: int = 0  # all the bits that a clean record must get right
    doubt: int | None = None  # how many records are suspect after it; None for all
    fill: int = NO_FILL
    align: int = 0


class Fault(NamedTuple):
    reason: str
    message: str
    block: int = -1  # the cell that says whether the block is open
    total: int = -1  # the cell that a trailer's field should equal


class Search:
    """Finds where a record may start: `pattern` fits from `lead` to `width` bytes into it."""

    def __init__(
        self, pattern: bytes, lead: int, width: int, literal: bool = False
    ) -> None:
        self._pattern = pattern
        self._lead = lead
        self._literal = literal
        self.width = width

    @cached_property
    def _regex(self) -> re.Pattern[bytes]:
        source = re.escape(self._pattern) if self._literal else self._pattern
        return re.compile(source, re.DOTALL)

    def fits(self, data: bytes, pos: int, end: int) -> bool:
        return self._regex.match(data, pos + self._lead, end) is not None

    def find(self, data: bytes, pos: int, end: int) -> int:
        """The first place from `pos` where it fits, or that is too near `end` to tell."""
        if pos + self.width > end:
            return pos
        if self._literal:
            found = data.find(self._pattern, pos + self._lead, end)
        else:
            match = self._regex.search(data, pos + self._lead, end)
            found = match.start() if match else -1
        return min(found - self._lead if found >= 0 else end, end - self.width + 1)


class Rules(NamedTuple):
    scan: Callable[..., Stop]
    kinds: tuple[Kind, ...]
    max_record: int
    entry: Search  # for any record that has evidence
    faults: Mapping[int, Fault] = {}
    cells: tuple[
        Any, ...
    ] = ()  # the initial state: the variables, then what framing needs
    variable_count: int = 0
    variables: Callable[[list[Any]], dict[str, Any]] | None = None
    announced: int = (
        -1
    )  # the cell that counts announced records; their kind is in the next
    doubt: int = -1  # the cell that counts suspects, where the last kind cannot tell
    longest: int = -1  # the cell with the size above which a scan stops for LONG
    required: tuple[Fault, ...] = ()  # for the blocks that must be closed at the end
    skips_unknown: bool = False
    # Gives how many records must confirm a sync structure here, or -NO_MATCH or -UNDECIDED.
    sync: Callable[[bytes, int, int, bool, list[Any]], int] | None = None
    sync_searches: tuple[Search, ...] = ()


@cache
def _run_of(byte: int) -> re.Pattern[bytes]:
    return re.compile(re.escape(bytes([byte])) + b"*")


def fill_end(data: bytes, pos: int, limit: int, byte: int) -> int:
    match = _run_of(byte).match(data, pos, limit)
    return match.end() if match else pos
