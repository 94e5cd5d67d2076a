"""The search for good records in damage, within a bound on its work."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

from ..rules import UNKNOWN, VOUCHING_BITS
from .patterns import Search
from .trials import (
    ANY_REACH,
    AT_END,
    CUT_SHORT,
    LONGEST_RUN,
    OUT_OF_REACH,
    UNCLEAN,
    NeedMore,
    Trials,
)

# Work is priced in bytes of input, each of which pays for about 0.3 microseconds.
_STEP_PRICE = 32
_SAVINGS = 1 << 19  # the most that undamaged input saves up, in each account
_LEAP = 1024  # bytes passed over at a time, which pay for the next stretch's trials
_SHORT_WALK = 2048  # bytes

_CONVINCING_BITS = 64
_MOST_BRIDGES = 256  # unknown types or stretches of text, in one run
_MOST_TUNNELLED = 2  # records with which a long one may end


class Allowance:
    """Keeps searches linear: failed trials are paid for by the input that the parser passes.

    Once the savings are spent, a search leaps over stretches untried. Long records have their own
    account, so that a few wrong lengths do not use up what short ones need.
    """

    def __init__(self, offset: int, pace: int) -> None:
        self._pace = pace
        self.resume = offset  # no place before it is tried
        # The offsets up to which the input is spent.
        self.short = self.long = self.wasted = offset - _SAVINGS
        self.has_saved = False  # by leaving something untried

    def reach(self, offset: int) -> int:
        """The longest record that a trial here can afford."""
        saved = offset - self.long
        return ANY_REACH if saved >= _SAVINGS else max(saved * self._pace, _SHORT_WALK)

    def pay(self, offset: int, walks: list[int]) -> None:
        price = 0
        for size in walks:
            if size > _SHORT_WALK:
                self.long = max(self.long, offset - _SAVINGS) + size // self._pace
                size = 0
            price += _STEP_PRICE + size // self._pace
        self.short = max(self.short, offset - _SAVINGS) + (price or _STEP_PRICE)
        if self.short > offset:
            # Uneven leaps cannot keep step with the records, and miss them for ever.
            self.resume = max(self.resume, self.short + _LEAP + offset % 61)
            self.has_saved = True

    def waste(self, offset: int, size: int, steps: int = 0) -> None:
        """For work on bytes that the parser will meet again."""
        price = size // self._pace + steps * _STEP_PRICE
        self.wasted = max(self.wasted, offset - _SAVINGS) + price

    def limit_waste(self, offset: int, size: int) -> None:
        """Give up on the `size` bytes that a scan has walked, if it has too often done so twice."""
        if self.wasted > offset and size > _SHORT_WALK:
            self.resume = max(self.resume, offset + size)
            self.has_saved = True


class Searcher(Trials):
    def __init__(self, entry: Search, allowance: Allowance, *stretch: Any) -> None:
        super().__init__(*stretch)
        self._entry, self._allowance = entry, allowance
        self._least_bits = 1  # a record with less evidence adds none to a run

    def has_successor(self, pos: int) -> bool:
        """Whether the end, or what looks like a record, is at `pos`."""
        if pos + self._entry.width > self._end and not self._final:
            raise NeedMore(pos + self._entry.width)
        return pos == self._end or self._entry.fits(self._data, pos, self._end)

    def next_run(
        self,
        pos: int,
        limit: int,
        cells: list[Any],
        claimed: int = -1,
        fields_end: int = -1,
    ) -> int:
        """The first place from `pos` where a convincing run starts, or `limit`."""

        def starts_run(at: int) -> bool:
            if not self._convinces(at, cells, claimed, fields_end):
                return False
            # A weak tag with any length may be chance, and end where a true record starts.
            kind, after, _ = self.step(at, self._copy(cells))
            first = self._rules.kinds[kind]
            if first.is_open_ended and first.evidence < VOUCHING_BITS:
                return self.swallowed_run(at, after, cells) == after
            return True

        return self._first(self._entry, pos, limit, starts_run)

    def swallowed_run(self, start: int, end: int, cells: list[Any]) -> int:
        """Where strong records convince without passing the `end` of the one at `start`, or `end`."""
        inner = copy(self)
        inner._end, inner._final, inner._least_bits = end, True, VOUCHING_BITS
        found = inner.next_run(start + 1, end, cells)
        if found < end:
            self._allowance.resume = self._origin + found
        return found

    def resumption(self, start: int, pos: int, claimed: int, state: list[Any]) -> int:
        """Where to go on if the records from `pos` refute the length at `start`, or -1.

        They do if they run across its `claimed` end and no four clean ones start there, or if
        several lead just to it. The input's first record has none to be compared with.
        """
        allowance, offset, self._walks = self._allowance, self._origin + pos, []
        is_spent = allowance.wasted > offset
        if not is_spent or self._are_clean(claimed, 4, state):
            end, count = self._follow(pos, claimed, state)
            if end == claimed and count > _MOST_TUNNELLED and self._origin + start:
                allowance.waste(offset, sum(self._walks))
                # Records nested ever deeper would be walked again at each depth.
                return claimed if is_spent else pos
            if end <= claimed or self._are_clean(claimed, 4, state):
                return -1
        allowance.waste(offset, sum(self._walks), len(self._walks))
        return pos

    def _follow(self, pos: int, limit: int, state: list[Any]) -> tuple[int, int]:
        """How far records lead from `pos` towards `limit`, and how many are not mere padding."""
        data, cells, count = self._data, self._copy(state), 0
        while pos < limit:
            kind, after, _ = self.step(pos, cells)
            if kind == UNCLEAN and self._stop.reason == UNKNOWN:
                after += self._stop.size
            elif kind < 0:
                break
            count += data.count(data[pos], pos, after) < after - pos
            pos = after
        return pos, count

    def _are_clean(self, pos: int, count: int, state: list[Any]) -> bool:
        cells = self._copy(state)
        for _ in range(count):
            kind, pos, endless = self.step(pos, cells)
            if kind < 0 or endless:
                return kind == AT_END or endless
        return True

    def _first(
        self, places: Search, pos: int, limit: int, passes: Callable[[int], bool]
    ) -> int:
        data, end, origin, allowance = (
            self._data,
            self._end,
            self._origin,
            self._allowance,
        )
        try:
            while True:
                pos = self._find(places, max(pos, allowance.resume - origin), limit)
                if pos >= limit:
                    return limit
                unsure = pos + places.width > end and not self._final
                if unsure and not places.fits(data, pos, end):
                    raise NeedMore(end + 1)
                self._reach, self._walks = allowance.reach(origin + pos), []
                if passes(pos):
                    return pos
                self._pay(pos)
                pos += 1
        except NeedMore as need:
            need.resume, allowance.resume = pos, origin + pos
            raise
        finally:
            self._reach = ANY_REACH

    def _pay(self, pos: int) -> None:
        self._allowance.pay(self._origin + pos, self._walks)

    def _find(self, places: Search, pos: int, limit: int) -> int:
        return places.find(self._data, pos, min(self._end, limit + places.width - 1))

    def _convinces(
        self, start: int, state: list[Any], claimed: int, fields_end: int
    ) -> bool:
        cells, pos, previous = self._copy(state), start, start
        evidence = count = bridges = 0
        while True:
            detects = self._detects(cells)
            kind, after, endless = self.step(pos, cells)
            if kind == UNCLEAN and evidence and bridges < _MOST_BRIDGES:
                after, bridges = self._bridge(previous, pos, cells), bridges + 1
                if after == pos:
                    return False
            elif kind < 0 or (count := count + detects) > LONGEST_RUN:
                self._allowance.has_saved |= kind == OUT_OF_REACH
                return kind == AT_END and evidence >= VOUCHING_BITS
            elif (bits := self._rules.kinds[kind].evidence) >= self._least_bits:
                evidence += bits
            if not evidence:
                return False
            previous, pos = pos, after
            if 0 <= claimed < pos:
                # Any bytes are a record of unknown type, so those never outweigh a claim.
                if bridges or self.step(claimed, self._copy(state))[0] not in (
                    UNCLEAN,
                    CUT_SHORT,
                ):
                    return False
                claimed, bridges = -1, _MOST_BRIDGES
            if evidence >= _CONVINCING_BITS or (
                pos == claimed
                and (evidence >= _CONVINCING_BITS // 2 or start == fields_end)
            ):
                return True
            if endless or pos - start > self._rules.max_record:
                return False

    def _bridge(self, previous: int, pos: int, cells: list[Any]) -> int:
        """The end of what is at `pos`, if it is not clean but no sign of damage either."""
        return pos + self._stop.size if self._stop.reason == UNKNOWN else pos
