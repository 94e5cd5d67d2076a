"""Trial parses, which have no effects: they say whether parsing may resume at a place."""

from __future__ import annotations

from typing import Any

from .rules import (
    CHECK,
    DONE,
    EXCUSED,
    FILLING,
    HELD,
    LONG,
    NO_FILL,
    NO_MATCH,
    SHORT,
    TAIL,
    UNDECIDED,
    UNKNOWN,
    UNSUMMED,
    Rules,
)

_UNCLEAN, _AT_END, _CUT_SHORT = -1, -2, -3
_LONGEST_FILL = 1 << 16
_LONGEST_RUN = 16
_FARTHEST_TRIAL = 16 << 20


class NeedMore(Exception):
    """Nothing can be decided until the data reaches `end`. A search can go on from `resume`."""

    def __init__(self, end: int) -> None:
        self.end = end
        self.resume = 0


class Trials:
    """Over one stretch of data, from the state in `cells`."""

    def __init__(
        self,
        rules: Rules,
        data: bytes,
        end: int,
        final: bool,
        origin: int,
        inputs: dict[str, Any],
    ) -> None:
        self._rules = rules
        self._data = data
        self._end = end
        self._final = final
        self._origin = origin
        self._inputs = inputs
        self._claim = DONE, 0  # what stopped the latest step, and that record's size
        self._uncounted = [0] * len(rules.kinds)

    def next_sync(self, pos: int, cells: list[Any]) -> int:
        """The first place from `pos` where a sync structure is confirmed, or the end."""
        data, end, sync = self._data, self._end, self._rules.sync
        try:
            while sync and pos < end:
                for search in self._rules.sync_searches:
                    pos = search.find(data, pos, end)
                following = (
                    sync(data, pos, end, self._final, cells) if pos < end else -NO_MATCH
                )
                if following == -UNDECIDED:
                    raise NeedMore(end + 1)
                if following >= 0 and self._confirms(
                    pos, 1 + following, self._copy(cells)
                ):
                    return pos
                pos += 1
        except NeedMore as need:
            need.resume = pos
            raise
        return end

    def next_run(
        self,
        pos: int,
        limit: int,
        cells: list[Any],
        claimed: int = -1,
        fields_end: int = -1,
    ) -> int:
        """The first place from `pos` where a convincing run starts, or `limit`."""
        entry = self._rules.entry
        reach = min(self._end, limit + entry.width - 1)
        try:
            while (pos := entry.find(self._data, pos, reach)) < limit:
                # Most places fail without a checksum, which may cover a great many bytes.
                run = pos, cells, claimed, fields_end
                if self._convinces(*run, UNSUMMED) and self._convinces(*run, -1):
                    return pos
                pos += 1
        except NeedMore as need:
            need.resume = pos
            raise
        return limit

    def has_successor(self, pos: int) -> bool:
        """Whether the end, or what looks like a record, is at `pos`."""
        entry = self._rules.entry
        if pos + entry.width > self._end and not self._final:
            raise NeedMore(pos + entry.width)
        return pos == self._end or entry.fits(self._data, pos, self._end)

    def lengths_lead_on(self, pos: int, state: list[Any]) -> bool:
        """Whether, going by lengths, the end, a clean record or three tails in a row come soon."""
        cells, tails = self._copy(state), 0
        for _ in range(_LONGEST_RUN):
            kind = self._step(pos, cells)[0]
            if kind != _UNCLEAN:
                return kind != _CUT_SHORT
            status, size = self._claim
            tails = tails + 1 if status == TAIL else 0
            if tails == 3 or status not in (TAIL, UNKNOWN):
                return tails == 3
            pos += size
        return False

    def _confirms(self, pos: int, count: int, cells: list[Any]) -> bool:
        farthest = pos + _FARTHEST_TRIAL
        while count and pos <= farthest:
            count -= self._detects(cells)
            kind, pos, endless = self._step(pos, cells)
            if kind < 0 or endless:
                return kind != _UNCLEAN
        return True

    def _detects(self, cells: list[Any]) -> bool:
        """Whether the next record must show what it is. An announced one proves nothing."""
        return self._rules.announced < 0 or not cells[self._rules.announced]

    def _convinces(
        self, start: int, state: list[Any], claimed: int, fields_end: int, excused: int
    ) -> bool:
        cells, pos, evidence, count = self._copy(state), start, 0, 0
        while True:
            count += self._detects(cells)
            kind, pos, endless = self._step(pos, cells, excused)
            if kind < 0 or count > _LONGEST_RUN:
                return kind == _AT_END and evidence >= 16
            evidence += self._rules.kinds[kind].evidence
            if not evidence:
                return False
            if 0 <= claimed < pos:
                if self._step(claimed, self._copy(state))[0] not in (
                    _UNCLEAN,
                    _CUT_SHORT,
                ):
                    return False
                claimed = -1
            if evidence >= 64 or (
                pos == claimed and (evidence >= 32 or start == fields_end)
            ):
                return True
            if endless or pos - start > self._rules.max_record:
                return False

    def _copy(self, cells: list[Any]) -> list[Any]:
        cells = list(cells)
        if self._rules.announced >= 0:
            cells[self._rules.announced] = 0
        return cells

    def _step(
        self, start: int, cells: list[Any], excused: int = -1
    ) -> tuple[int, int, bool]:
        """The kind of the clean record here, its end, and whether its fill is too long to follow."""
        rules, end, final = self._rules, self._end, self._final
        if start >= end:
            if not final:
                raise NeedMore(start + 1)
            return _AT_END, start, False
        while True:
            stop = rules.scan(
                self._data,
                start,
                start + 1,
                end,
                final,
                excused,
                self._origin,
                0,
                self._inputs,
                cells,
                self._uncounted,
                self._uncounted,
                [],
            )
            status, pos, last, kind, size = (
                stop.reason,
                stop.pos,
                stop.last,
                stop.kind,
                stop.size,
            )
            if status == LONG:
                cells[rules.longest] = size
            elif status == CHECK:
                cells[rules.faults[stop.fault].block] = EXCUSED
            elif status == HELD or (status == TAIL and rules.kinds[kind].skips_tail):
                excused = start
            else:
                break
        self._claim = status, size
        if status in (DONE, FILLING) and last >= 0:
            layout = rules.kinds[last]
            endless = (
                layout.fill != NO_FILL and pos - start - layout.size >= _LONGEST_FILL
            )
            if status == FILLING and not (final or endless):
                raise NeedMore(end + 1)
            return last, pos, endless
        if status == UNDECIDED or (status == SHORT and size <= rules.max_record):
            if not final:
                raise NeedMore(max(start + size, end + 1))
            return _CUT_SHORT, end, False
        return _UNCLEAN, start, False
