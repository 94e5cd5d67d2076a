"""The part of a binary parser that resumes at a `<sync>` structure after nothing has matched."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple

from ...checkpoints import restored_like
from ...drops import Drop
from ...parser import Item
from ..rules import DONE, FAULT, IMPOSSIBLE, NO_FILL, NO_MATCH, UNDECIDED, VOUCHING_BITS
from .patterns import Search
from .recovery import UNMATCHED, Recovering
from .searching import Searcher
from .trials import AT_END, CUT_SHORT, OUT_OF_REACH, NeedMore

_FARTHEST_TRIAL = 16 << 20
_NEAR = 2048  # bytes, which any trial can afford
_FREE_REFUSALS = 8  # in each drop, so many short trials cost the allowance nothing
_LONGEST_TEXT = 4096
_UNCONFIRMED = "too few good records follow to confirm the tag"
_PRINTABLE = re.compile(rb"[ -~\t\r\n]*")


class Sync(NamedTuple):
    # Gives how many records must confirm a sync structure here, or -NO_MATCH or -UNDECIDED.
    test: Callable[[bytes, int, int, bool, list[Any]], int]
    tags: Search
    followed: Search | None = None  # a one-byte tag, and what may follow its record
    tag_bytes: bytes = b""  # with `followed`

    def passed_tags(self, data: bytes, pos: int, found: int, end: int) -> int:
        """How many tags the search for `followed` has gone by."""
        lead = self.tags.width - 1
        passed = data[pos + lead : min(found + lead, end)]
        return len(passed) - len(passed.translate(None, self.tag_bytes))


def gap_end(
    data: Any,
    pos: int,
    end: int,
    cells: Any,
    probe: Any,
    next_tag: Callable[[Any, int, int], tuple[int, int]],
    try_scan: Callable[[Any, int, int, int], tuple[int, ...]],
    facts: tuple[Any, int, int],
) -> tuple[int, int]:
    """Where a search from `pos` would end, and the tags that it would turn down on the way.

    It gives `pos` unless that is near and plain to see. Numba compiles it for companions.
    `next_tag` gives a place and its `Sync.test`, and starts a trial in `cells`. `try_scan`
    takes that further, and gives a stop's reason, pos and last.
    """
    sealed, announced, largest = facts
    start, end = pos, min(end, pos + _NEAR)
    for refused in range(_FREE_REFUSALS + 1):
        start, following = next_tag(probe, start, end)
        if following < 0:
            break
        far = start + following * largest + 1
        if largest and far < end:  # a scan that gets so far has passed enough records
            if try_scan(probe, start, far, end)[0] == DONE:
                return start, refused
            next_tag(probe, start, end)
        reason, after, last = DONE, start, -1
        while reason == DONE and after + 1 < end:
            if announced < 0 or not cells[announced]:
                following -= 1
            reason, after, last = try_scan(probe, after, after + 1, end)
            if reason == DONE and (following < 0 or sealed[last]):
                return start, refused
        if reason != NO_MATCH or last >= 0:
            break
        text = after
        while text < end and (32 <= data[text] < 127 or data[text] in (9, 10, 13)):
            text += 1
        if text > after and next_tag(probe, after + 1, end)[0] <= text:
            break  # a search may pass over this text
        start += 1
    return pos, 0


def _turned_down(refusals: Mapping[str, int]) -> str:
    """The end of a drop's message."""
    if not (total := sum(refusals.values())):
        return ""
    reasons = sorted((-count, why) for why, count in refusals.items() if count)
    tags = "1 sync tag was" if total == 1 else f"{total} sync tags were"
    if len(reasons) == 1:
        return f"; {tags} turned down because {reasons[0][1]}"
    each = ", ".join(f"{-count} because {why}" for count, why in reasons)
    return f"; {tags} turned down: {each}"


_GAP_MESSAGES = [
    UNMATCHED + _turned_down({_UNCONFIRMED: count})
    for count in range(_FREE_REFUSALS + 1)
]


class SyncSearcher(Searcher):
    _is_free = False  # the latest trial

    def __init__(self, sync: Sync, *others: Any) -> None:
        super().__init__(*others)
        self._sync = sync

    def next_sync(self, pos: int, cells: list[Any], refusals: dict[str, int]) -> int:
        """The first place from `pos` where a sync structure is confirmed, or the end."""
        sync, data, end, tried = self._sync, self._data, self._end, 0

        def untried(at: int) -> int:
            return (
                max(sync.passed_tags(data, pos, at, end) - tried, 0)
                if sync.followed
                else 0
            )

        def passes(at: int) -> bool:
            nonlocal tried
            following = sync.test(data, at, end, self._final, cells)
            if following == -UNDECIDED:
                raise NeedMore(end + 1)
            if following >= 0:
                if not (why := self._refusal(at, 1 + following, self._copy(cells))):
                    return True
                refusals[why] += 1
                if (count := sum(refusals.values())) <= _FREE_REFUSALS:
                    count += untried(at)
                self._is_free = count <= _FREE_REFUSALS and sum(self._walks) <= _NEAR
            tried += 1
            return False

        found = pos
        try:
            found = self._first(sync.followed or sync.tags, pos, end, passes)
            return found
        except NeedMore as need:
            found = need.resume
            raise
        finally:
            if count := untried(found):
                refusals[_UNCONFIRMED] += count

    def _pay(self, pos: int) -> None:
        if not self._is_free:
            super()._pay(pos)
        self._is_free = False

    def _find(self, places: Search, pos: int, limit: int) -> int:
        pos = super()._find(places, pos, limit)
        # The tag alone serves the end of the data.
        if places is self._sync.followed and pos + places.width > self._end:
            return super()._find(self._sync.tags, pos, limit)
        return pos

    def _refusal(self, start: int, count: int, cells: list[Any]) -> str:
        """Why `count` clean records do not start here, or nothing."""
        pos = previous = start
        while count and pos <= start + _FARTHEST_TRIAL:
            detects = self._detects(cells)
            kind, after, endless = self.step(pos, cells)
            if kind in (AT_END, CUT_SHORT) or endless:
                break
            if kind >= 0:
                if self._rules.kinds[kind].is_sealed:
                    break
                count -= detects
            elif kind == OUT_OF_REACH:
                self._allowance.has_saved = True
                return _UNCONFIRMED
            elif pos == start and self._stop.reason in (FAULT, IMPOSSIBLE):
                return f"the record {self._rules.faults[self._stop.fault].message}"
            elif (
                self._stop.reason != NO_MATCH
                or (after := self._bridge(previous, pos, cells)) == pos
            ):
                return _UNCONFIRMED
            previous, pos = pos, after
        return ""

    def _bridge(self, previous: int, pos: int, cells: list[Any]) -> int:
        """Devices often print text between their frames. Passes over it, up to the next tag."""
        if self._stop.reason != NO_MATCH:
            return super()._bridge(previous, pos, cells)
        data, end, tags = self._data, self._end, self._sync.tags
        is_text = _PRINTABLE.fullmatch
        # Among records that are text themselves, it proves nothing.
        if not is_text(data, pos, pos + 1) or is_text(data, previous, pos):
            return pos
        limit = pos + _LONGEST_TEXT
        after = self._find(tags, pos + 1, limit)
        if after < limit and after + tags.width > end:
            if not self._final:
                raise NeedMore(end + 1)
            after = end
        self._walks.append(0)
        if after >= limit or not is_text(data, pos, after):
            return pos
        # A short tag occurs by chance, and so do a few letters behind its record.
        if (
            tags.width - tags.lead < VOUCHING_BITS // 8
            and data[after - 1] not in b"\r\n"
        ):
            return pos
        count = self._rules.variable_count
        cells[:count] = self._rules.cells[:count]
        return after


class Syncing(Recovering[Item]):
    _SYNC: ClassVar[Sync]

    def _reset(self) -> None:
        super()._reset()
        self._refusals: dict[str, int] = defaultdict(int)  # in the present drop

    def _save(self) -> Any:
        return {**super()._save(), "refusals": list(self._refusals.items())}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._refusals.update(
            dict(restored_like(["", 0], it) for it in state["refusals"])
        )

    def _get_lost(self, drop: Drop) -> None:
        super()._get_lost(drop)
        self._refusals.clear()

    def _pass_gap(self, pos: int) -> int:
        rules = self.RULES
        is_in_body = rules is not type(self).RULES
        if is_in_body or self._allowance.resume > self.offset + pos:
            return pos
        cells: list[Any] = []
        probe, facts = (self, cells, [0] * len(rules.kinds)), self._gap_facts()
        after, refused = gap_end(
            self._data, pos, self._end, cells, probe, _next_tag, _try_scan, facts
        )
        if after > pos:
            self._drop_gap(pos, after, refused, self._count_records(self._out))
        return after

    @classmethod
    @cache
    def _gap_facts(cls) -> tuple[list[bool], int, int]:
        """Which kinds are sealed; `Rules.announced`; the largest record, if sizes tell the count."""
        kinds, announced = cls.RULES.kinds, cls.RULES.announced
        sizes = [it.size if it.fill == NO_FILL else 0 for it in kinds]
        largest = max(sizes) if all(sizes) and announced < 0 else 0
        return [it.is_sealed for it in kinds], announced, largest

    def _drop_gap(self, start: int, end: int, refused: int, fresh: int) -> None:
        message, suspects = _GAP_MESSAGES[refused], self._suspects(fresh)
        self._drop(self._damage(start, end, "no-match", message, suspects))
        self._cleared = self._sent + fresh

    def _next_sync(self, pos: int) -> int:
        tags, end = self._SYNC.tags, self._end
        if not (self._SYNC.followed or self._final):  # most garbage has no long tag
            pos = tags.find(self._data, pos, end)
            if pos + tags.width > end and not tags.fits(self._data, pos, end):
                self._wanted = end - pos + 1
                return pos
        return self._searcher().next_sync(pos, self._cells, self._refusals)

    def _explain(self, message: str) -> str:
        return super()._explain(message + _turned_down(self._refusals))

    def _searcher(self) -> SyncSearcher:
        return SyncSearcher(self._SYNC, self._ENTRY, self._allowance, *self._stretch())


# For `gap_end`: a parser, and a trial's cells and counts.
_Probe = tuple[Syncing[Any], list[Any], list[int]]


def _next_tag(probe: _Probe, pos: int, end: int) -> tuple[int, int]:
    parser, cells, _ = probe
    sync, data, cells[:] = parser._SYNC, parser._data, parser._cells
    pos = sync.tags.find(data, pos, end)
    if pos + sync.tags.width > end:
        return pos, -UNDECIDED
    return pos, sync.test(data, pos, end, False, cells)


def _try_scan(probe: _Probe, pos: int, stop: int, end: int) -> tuple[int, ...]:
    it, cells, counts = probe
    return it.RULES.scan(
        it._data,
        pos,
        stop,
        end,
        False,
        -1,
        it.offset,
        0,
        it._inputs,
        cells,
        counts,
        counts,
        [],
    )[:3]
