"""What a generated binary module tells the parser about its definition."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

# A scan consumes clean records until it has to stop. It returns why and where, the kind of the
# last record that it consumed (or -1), and the kind, size and detail of the one that stopped it.
Stop = tuple[int, int, int, int, int, int]

DONE = 0
UNDECIDED = 1  # a condition needs more bytes
NO_MATCH = 2
SHORT = 3  # the record needs `size` bytes, and then at least `detail` more
FILLING = 4  # the fill after a record goes on past the data
IMPOSSIBLE = 5  # a length or count says nothing about where the record ends
FAULT = 6  # the record claims `size` bytes, but has the fault numbered `detail`
UNKNOWN = 7  # a record of unknown type claims `size` bytes
TAIL = 8  # the record claims `size` bytes, but its fields end after `detail`
HELD = 9  # nothing known follows the `size` bytes of a header and its announced records
CHECK = 10  # a block's check failed; the trailer's field is `size`
FULL = 11  # a kernel needs more room

# In place of the position of an excused record: test no checksums.
UNSUMMED = -2
NO_FILL = -2
ANY_FILL = -1
# Set in a block's cell once its check is reported, so that the record then passes.
EXCUSED = 2


class Layout(NamedTuple):
    size: int = 0  # 0 where it varies
    has_length: bool = False
    skips_tail: bool = False
    evidence: int = 0  # the bits that a clean record of this kind must get right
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
    layouts: tuple[Layout, ...]
    max_record: int
    entry: Search  # for any record that has evidence
    faults: tuple[Fault, ...] = ()
    cells: tuple[
        Any, ...
    ] = ()  # the initial state: the variables, then what framing needs
    variable_count: int = 0
    variables: Callable[[list[Any]], dict[str, Any]] | None = None
    announced: int = (
        -1
    )  # the cell that counts announced records; their kind is in the next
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
