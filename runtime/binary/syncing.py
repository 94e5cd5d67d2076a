"""The part of a binary parser that resumes at a `<sync>` structure after nothing has matched."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, NamedTuple

from ..checkpoints import restored_like
from ..drops import Drop
from ..parser import Item
from .patterns import Search
from .recovery import Recovering
from .rules import (
    DONE,
    FAULT,
    IMPOSSIBLE,
    NO_FILL,
    NO_MATCH,
    SEALING_BITS,
    UNDECIDED,
    VOUCHING_BITS,
)
from .searching import Searcher
from .trials import AT_END, CUT_SHORT, OUT_OF_REACH, NeedMore

_FARTHEST_TRIAL = 16 << 20
_NEAR = 2048  # bytes, which any trial can afford
_LONGEST_TEXT = 4096
_UNCONFIRMED = "too few good records follow to confirm the tag"
_PRINTABLE = re.compile(rb"[ -~\t\r\n]*")


class Sync(NamedTuple):
    # Gives how many records must confirm a sync structure here, or -NO_MATCH or -UNDECIDED.
    test: Callable[[bytes, int, int, bool, list[Any]], int]
    tags: Search
    followed: Search | None = (
        None  # a tag of one byte, and then what may follow its record
    )
    tag_bytes: bytes = b""  # with `followed`

    def passed_tags(self, data: bytes, pos: int, found: int, end: int) -> int:
        """How many tags the search for `followed` has gone by."""
        lead = self.tags.width - 1
        passed = data[pos + lead : min(found + lead, end)]
        return len(passed) - len(passed.translate(None, self.tag_bytes))


class SyncSearcher(Searcher):
    def __init__(self, sync: Sync, *others: Any) -> None:
        super().__init__(*others)
        self._sync = sync

    def next_sync(self, pos: int, cells: list[Any], refusals: dict[str, int]) -> int:
        """The first place from `pos` where a sync structure is confirmed, or the end."""
        sync, data, end, tried = self._sync, self._data, self._end, 0

        def passes(at: int) -> bool:
            nonlocal tried
            following = sync.test(data, at, end, self._final, cells)
            if following == -UNDECIDED:
                raise NeedMore(end + 1)
            if following >= 0:
                if not (why := self._refusal(at, 1 + following, self._copy(cells))):
                    return True
                refusals[why] += 1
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
            if sync.followed:  # it passed over tags without a trial
                tags = sync.passed_tags(data, pos, found, end)
                refusals[_UNCONFIRMED] += max(tags - tried, 0)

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
                it = self._rules.kinds[kind]
                if it.has_checksum and it.evidence >= SEALING_BITS:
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

    def _near_exit(self, pos: int) -> int:
        """Most damage ends at the first likely tag, which takes little of a search's work."""
        sync, rules, data = self._SYNC, self.RULES, self._data
        is_in_body = rules is not type(self).RULES
        is_leaping = self._allowance.resume > self.offset + pos
        if is_in_body or is_leaping or rules.announced >= 0:
            return pos
        places, end = sync.followed or sync.tags, min(self._end, pos + _NEAR)
        found = after = places.find(data, pos, end)
        if found + places.width > end:
            return pos
        following, cells = sync.test(data, found, end, False, self._cells), self.state
        if following < 0:
            return pos
        # Where no size varies, a scan that gets so far has passed enough records.
        span = following * self._largest_size()
        for _ in range(1 if span else 1 + following):
            if after + span >= end:
                return pos
            if (after := self._try_scan(after, after + span + 1, end, cells)) < 0:
                return pos
        self._refusals.clear()
        if sync.followed and (tags := sync.passed_tags(data, pos, found, end)):
            self._refusals[_UNCONFIRMED] = tags
        return found

    @classmethod
    @cache
    def _largest_size(cls) -> int:
        """Of a record, or 0 if there is no telling."""
        sizes = [it.size if it.fill == NO_FILL else 0 for it in cls.RULES.kinds]
        return max(sizes) if all(sizes) else 0

    def _try_scan(self, pos: int, stop: int, end: int, cells: list[Any]) -> int:
        """Where a scan without effects gets to if all is clean, or -1."""
        counts, origin = [0] * len(self._counts), self.offset
        data, inputs = self._data, self._inputs
        result = self.RULES.scan(
            data,
            pos,
            stop,
            end,
            False,
            -1,
            origin,
            0,
            inputs,
            cells,
            counts,
            counts,
            [],
        )
        return result.pos if result.reason == DONE else -1

    def _next_sync(self, pos: int) -> int:
        return self._searcher().next_sync(pos, self._cells, self._refusals)

    def _explain(self, message: str) -> str:
        if self._refusals and (total := sum(self._refusals.values())):
            reasons = sorted((-n, why) for why, n in self._refusals.items() if n)
            tags = "1 sync tag was" if total == 1 else f"{total} sync tags were"
            each = [f"{-n} because {why}" for n, why in reasons]
            whys = ", ".join(each) if len(each) > 1 else f"because {reasons[0][1]}"
            message += f"; {tags} turned down{':' if len(each) > 1 else ''} {whys}"
        return super()._explain(message)

    def _searcher(self) -> SyncSearcher:
        return SyncSearcher(self._SYNC, self._ENTRY, self._allowance, *self._stretch())
