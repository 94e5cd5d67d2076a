"""Trial parses, which have no effects: they say what a scan would make of a place."""

from __future__ import annotations

from typing import Any

from ..rules import (
    CHECK,
    DONE,
    EXCUSED,
    FAULT,
    FILLING,
    HELD,
    IMPOSSIBLE,
    LONG,
    NO_FILL,
    SHORT,
    TAIL,
    UNDECIDED,
    UNKNOWN,
    Rules,
    Stop,
)

# What a step gives in place of a kind.
UNCLEAN, AT_END, CUT_SHORT, OUT_OF_REACH = -1, -2, -3, -4
LONGEST_RUN = 16  # records that a trial follows
_UNTAGGED_PER_RECORD = 16  # announced ones that it follows in place of one
_LONGEST_FILL = 1 << 16
ANY_REACH = 1 << 62


class NeedMore(Exception):
    """Nothing can be decided until the data reaches `end`. A search can go on from `resume`."""

    def __init__(self, end: int) -> None:
        self.end = end
        self.resume = 0


def walked(rules: Rules, stop: Stop) -> int:
    """At most how many bytes the scan has worked through, in a record that it did not consume."""
    kind = rules.kinds[stop.kind]
    if stop.reason == TAIL:
        return stop.size - stop.rest
    if stop.reason == FAULT and rules.faults[stop.fault].reason != "bad-length":
        return stop.size
    is_walking = stop.reason == FAULT or (
        stop.reason in (SHORT, IMPOSSIBLE) and not kind.has_length
    )
    return (
        min(stop.size, rules.max_record) if is_walking and kind.has_uneven_list else 0
    )


class Trials:
    """Over one stretch of data. The answers do not depend on how much has arrived."""

    def __init__(
        self,
        rules: Rules,
        data: bytes,
        end: int,
        final: bool,
        origin: int,
        inputs: dict[str, Any],
    ) -> None:
        self._rules, self._origin, self._inputs = rules, origin, inputs
        self._data, self._end, self._final = data, end, final
        self._uncounted = [0] * len(rules.kinds)
        self._reach = ANY_REACH  # the most bytes that one step may look at
        self._walks: list[int] = []  # the bytes that each step did look at
        self._stop = Stop(DONE, 0, -1)  # of the latest step

    def step(
        self, start: int, cells: list[Any], excused: int = -1
    ) -> tuple[int, int, bool]:
        """The kind of the clean record here, its end, and whether its fill is too long to follow."""
        if start >= self._end:
            if not self._final:
                raise NeedMore(start + 1)
            return AT_END, start, False
        rules, limit = self._rules, start + self._reach
        capped = limit <= self._end
        end, final = (limit, False) if capped else (self._end, self._final)
        stop = self._stop = self.scan(start, end, final, cells, excused)
        reason, size = stop.reason, stop.size
        if stop.last >= 0:
            kind, size = rules.kinds[stop.last], stop.pos - start
            endless = kind.fill != NO_FILL and size - kind.size >= _LONGEST_FILL
            if reason == FILLING and not (final or endless or capped):
                raise NeedMore(end + 1)
            self._walks.append(kind.size + _LONGEST_FILL if endless else size)
            return stop.last, stop.pos, endless or (capped and reason == FILLING)
        if reason not in (SHORT, UNDECIDED):
            self._walks.append(walked(rules, stop))
            return UNCLEAN, start, False
        too_long = size > min(self._reach, rules.max_record)
        if not (too_long or capped or final):
            raise NeedMore(max(start + size, end + 1))
        most = self._reach if too_long else end - start
        self._walks.append(min(walked(rules, stop), most))
        if size > rules.max_record:
            return UNCLEAN, start, False
        if too_long or capped:
            return OUT_OF_REACH, start, False
        return CUT_SHORT, end, False

    def scan(
        self, start: int, end: int, final: bool, cells: list[Any], excused: int = -1
    ) -> Stop:
        """One record, without the doubts and checks that do not make it unclean."""
        rules, counts = self._rules, self._uncounted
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
                counts,
                counts,
                [],
            )
            reason = stop.reason
            if reason == CHECK:
                cells[rules.faults[stop.fault].block] = EXCUSED
            elif reason == LONG:
                cells[rules.longest] = stop.size
            elif reason == HELD or (
                reason == TAIL and rules.kinds[stop.kind].skips_tail
            ):
                excused = start
            else:
                return stop

    def lengths_lead_on(self, pos: int, state: list[Any]) -> bool:
        """Whether the end, a clean record or three tails in a row soon follow the tail here."""
        cells, tails, left = list(state), 0, LONGEST_RUN * _UNTAGGED_PER_RECORD
        _, pos, endless = self.step(pos, cells, pos)
        while left > 0 and not endless:
            detects = self._detects(cells)
            kind, after, endless = self.step(pos, cells)
            if kind >= 0 and not (detects or self._rules.kinds[kind].evidence):
                pos, tails, left = after, 0, left - 1
                continue
            if kind != UNCLEAN:
                return kind != CUT_SHORT
            reason, left = self._stop.reason, left - _UNTAGGED_PER_RECORD
            tails = tails + 1 if reason == TAIL else 0
            if tails == 3 or reason not in (TAIL, UNKNOWN):
                return tails == 3
            if tails:
                _, pos, endless = self.step(pos, cells, pos)
            else:
                pos += self._stop.size
                if not detects:
                    cells[self._rules.announced] -= 1
        return endless

    def _detects(self, cells: list[Any]) -> bool:
        """Whether the next record must show what it is. An announced one proves nothing."""
        return self._rules.announced < 0 or not cells[self._rules.announced]

    def _copy(self, cells: list[Any]) -> list[Any]:
        cells = list(cells)
        if self._rules.announced >= 0:
            cells[self._rules.announced] = 0
        return cells
