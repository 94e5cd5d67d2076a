"""The part of a binary parser that doubts lengths, and finds its way out of damage."""

from __future__ import annotations

from typing import Any, ClassVar

from ...checkpoints import restored_drop, restored_like, saved_drop
from ...drops import HEAD_BYTES, Drop
from ...parser import Item
from ..parser import StructureParser
from ..rules import (
    CHECK,
    DONE,
    FAULT,
    FILLING,
    HELD,
    IMPOSSIBLE,
    LONG,
    NO_MATCH,
    SHORT,
    TAIL,
    UNDECIDED,
    UNKNOWN,
    Kind,
    Stop,
)
from .patterns import Search
from .searching import Allowance, Searcher
from .trials import NeedMore, walked

UNMATCHED = "no structure matches"
_FREE_REREADING = 1 << 18  # bytes


class Recovering(StructureParser[Item]):
    _ENTRY: ClassVar[Search]  # for any record that has evidence
    _PACE: ClassVar[int]  # the bytes that a scan walks in the time that one pays for

    def _reset(self) -> None:
        cell = self.RULES.longest  # which outlasts a reset
        earlier = getattr(self, "_cells", None) if cell >= 0 else None
        super()._reset()
        if earlier:
            self._cells[cell] = earlier[cell]
        self._lost = None
        self._allowance = Allowance(self.offset, self._PACE)
        self._reread, self._waited_at = 0, self.offset

    def finish(self) -> list[Item]:
        records = super().finish()
        self._allowance, self._waited_at = Allowance(0, self._PACE), 0
        return records

    @property
    def suspects(self) -> range:
        """Damage that has not ended is still to be reported, with its own."""
        return (self._lost and self._lost.suspects) or super().suspects

    def _save(self) -> Any:
        it = self._allowance
        allowance = [it.resume, it.short, it.long, it.wasted, it.has_saved]
        lost = saved_drop(self._lost)
        return {**super()._save(), "lost": lost, "allowance": allowance}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        it, cell = self._allowance, self.RULES.announced
        saved = restored_like([0, 0, 0, 0, False], state["allowance"])
        it.resume, it.short, it.long, it.wasted, it.has_saved = saved
        if lost := restored_drop(state["lost"]):
            self._lost, self._detour = lost, type(self)._look_for_exit
        # Kernels index by kinds without a check.
        if cell >= 0 and not 0 <= self._cells[cell + 1] < len(self.STRUCTURES):
            raise ValueError("the checkpoint is damaged")

    def _handle(self, stop: Stop) -> int:
        reason, pos, most = stop.reason, stop.pos, self.RULES.max_record
        if reason == NO_MATCH:
            return self._leave_unmatched(pos)
        if reason == SHORT and stop.size > most:
            return self._lose_track(stop, f"is longer than {most} bytes")
        if reason == SHORT and not self._final:
            self._wait(pos, min(stop.size + stop.rest, most + 1))
        elif reason == UNDECIDED:
            self._wanted = self._end - pos + 1
        elif reason == IMPOSSIBLE:
            return self._lose_track(stop, self.RULES.faults[stop.fault].message)
        elif reason in (CHECK, FILLING):
            return super()._handle(stop)
        else:
            try:
                return self._doubt_size(stop) if reason == LONG else self._doubt(stop)
            except NeedMore as need:
                self._wait(pos, need.end - pos)
        return pos

    def _leave_unmatched(self, pos: int) -> int:
        self._allowance.has_saved = False
        if self._cells:
            count = self.RULES.variable_count
            self._cells[:count] = self.RULES.cells[:count]
            self._announce(0)
        if (after := self._pass_gap(pos)) == pos:
            suspects = self._suspects(self._count_records(self._out))
            self._get_lost(self._damage(pos, pos, "no-match", UNMATCHED, suspects))
        return after

    def _pass_gap(self, pos: int) -> int:
        """Drop the damage and give its end, if that is near and plain to see; else `pos`."""
        return pos

    def _wait(self, pos: int, wanted: int) -> None:
        """For `wanted` bytes; or for half as many again, if waiting has been in vain too often.

        A list shows its size only item by item, and is walked from its start each time.
        """
        offset, held = self.offset + pos, self._end - pos
        self._reread = max(self._reread - 4 * (offset - self._waited_at), 0)
        if self._reread > _FREE_REREADING and wanted < held + held // 2:
            wanted = held + held // 2
        self._reread += held
        self._wanted, self._waited_at = wanted, offset

    def _doubt(self, stop: Stop) -> int:
        """The record here claims `size` bytes. Believe that unless good records lie inside."""
        reason, pos, size = stop.reason, stop.pos, stop.size
        kind, claimed = self.RULES.kinds[stop.kind], pos + size
        first, last = pos + 1, min(claimed, self._end)
        fields_end = claimed - stop.rest if reason == TAIL else -1
        if reason == TAIL and kind.skips_tail:
            first, last = fields_end, fields_end + 1
        if reason == SHORT:
            certain = bool(kind.size and not kind.has_length)
        elif reason == HELD:
            certain = self._searcher().has_successor(claimed)
        else:
            certain = reason == FAULT and size == kind.size
        if not certain:
            self._allowance.limit_waste(self.offset + pos, walked(self.RULES, stop))
            within = claimed if claimed <= self._end else -1
            found = self._searcher().next_run(
                first, last, self._cells, within, fields_end
            )
            if found < last:
                return self._cut(stop, found, found)
        if reason in (SHORT, FAULT):
            return super()._handle(stop)
        if reason == UNKNOWN:
            return self._pass_unknown(stop)
        if reason == TAIL and not kind.skips_tail:
            return self._drop_tail(stop)
        return self._accept(pos)

    def _doubt_size(self, stop: Stop) -> int:
        """An unusually long record may hold others, unless they show its length to be wrong."""
        pos, claimed, searcher = stop.pos, stop.pos + stop.size, self._searcher()
        found = searcher.swallowed_run(pos, claimed, self._cells)
        if found < claimed:
            after = searcher.resumption(pos, found, claimed, self._cells)
            if after >= 0:
                return self._cut(stop, found, after)
        self._cells[self.RULES.longest] = 2 * stop.size
        return pos

    def _cut(self, stop: Stop, found: int, after: int) -> int:
        name, pos = self.STRUCTURES[stop.kind], stop.pos
        message = f"`{name}` claims {stop.size} bytes, but a record starts after {found - pos}"
        self._drop(self._bad_length(stop, after, message))
        self._announce(0)
        return after

    def _bad_length(self, stop: Stop, end: int, message: str) -> Drop:
        kind = self.RULES.kinds[stop.kind]
        size = walked(self.RULES, stop)
        if stop.reason == SHORT and stop.size <= self.RULES.max_record:
            size = min(size, self._end - stop.pos)
        self._allowance.waste(self.offset + stop.pos, size)
        drop = self._damage(stop.pos, end, "bad-length", message)
        return self._accusing(drop, kind)

    def _pass_unknown(self, stop: Stop) -> int:
        kind, after = stop.kind, stop.pos + stop.size
        if self.RULES.kinds[kind].is_skipped:
            self._counts[kind] += 1
            self._sizes[kind] += stop.size - self.RULES.kinds[kind].size
            self._last = kind
        else:
            # No suspects: if the length is wrong too, the next drop names them.
            message = "no structure matches this record"
            self._drop(self._damage(stop.pos, after, "unknown-type", message))
        self._pass_over(kind)
        return after

    def _drop_tail(self, stop: Stop) -> int:
        """Garbage can look like a record with a tail, so what follows must bear the length out."""
        name, size, used = self.STRUCTURES[stop.kind], stop.size, stop.size - stop.rest
        pos, claimed, allowance = stop.pos, stop.pos + size, self._allowance
        allowance.resume = max(allowance.resume, self.offset + claimed)
        if self._searcher().lengths_lead_on(pos, self._cells):
            after = self._accept(pos)
            message = f"`{name}` has {size} bytes, but its fields only {used}"
            self._drop(self._damage(pos + used, claimed, "unknown-tail", message))
            return after
        message = (
            f"`{name}` claims {size} bytes, not {used}, and no record follows them"
        )
        self._drop(self._bad_length(stop, claimed, message))
        self._pass_over(stop.kind)
        return claimed

    def _accept(self, pos: int) -> int:
        while True:
            stop = self._run(self._data, pos, pos + 1, pos)
            if stop.last >= 0:
                self._last = stop.last
            after = stop.pos if stop.reason == DONE else self._handle(stop)
            if stop.reason != CHECK:
                return after

    def _pass_over(self, kind: int) -> None:
        super()._pass_over(kind)
        self._announce(self._announced() - 1)

    def _lose_track(self, stop: Stop, problem: str) -> int:
        message = f"`{self.STRUCTURES[stop.kind]}` {problem}"
        self._allowance.has_saved = False
        self._allowance.limit_waste(self.offset + stop.pos, walked(self.RULES, stop))
        self._get_lost(self._bad_length(stop, stop.pos + 1, message))
        return stop.pos + 1

    def _get_lost(self, drop: Drop) -> None:
        self._lost, self._detour = drop, type(self)._look_for_exit
        self._dropped += drop.length
        self._announce(0)

    def _look_for_exit(self, pos: int) -> int:
        lost = self._lost
        assert lost
        try:
            found = self._next_exit(pos, lost.reason)
        except NeedMore as need:
            found = need.resume
            self._wait(found, need.end - found)
        offset, length, reason, head = lost[:4]
        if len(head) < HEAD_BYTES:
            head += self._bytes_at(pos, min(found, pos + HEAD_BYTES - len(head)))
        grown = offset, length + found - pos, reason, head
        self._lost = tuple.__new__(Drop, grown + lost[4:])
        self._dropped += found - pos
        if found < self._end and not self._wanted:
            self._report_lost()
        return found

    def _next_exit(self, pos: int, reason: str) -> int:
        if reason == "no-match":
            return self._next_sync(pos)
        return self._searcher().next_run(pos, self._end, self._cells)

    def _next_sync(self, pos: int) -> int:
        return self._end

    def _explain(self, message: str) -> str:
        if self._allowance.has_saved:
            return f"{message}; to bound its time, the search left some places untried"
        return message

    def _report_lost(self) -> None:
        if (lost := self._lost) and lost.length:
            if (message := self._explain(lost.message)) != lost.message:
                lost = lost._replace(message=message)
            self._drop(lost, counted=True)
            self._cleared = self._sent + self._count_records(self._out)
        self._lost = self._detour = None

    def _report_unfinished(self) -> None:
        self._report_cut_short()
        super()._report_unfinished()

    def _report_cut_short(self) -> None:
        self._report_lost()
        if (count := self._announced()) and self._last >= 0:
            name = self.STRUCTURES[self._cells[self.RULES.announced + 1]]
            message = f"the input ends before {count} more announced `{name}`"
            drop = self._damage(self._end, self._end, "missing-records", message)
            self._drop(self._accusing(drop, Kind()))

    def _announced(self) -> int:
        cell = self.RULES.announced
        return self._cells[cell] if cell >= 0 else 0

    def _announce(self, count: int) -> None:
        if self.RULES.announced >= 0:
            self._cells[self.RULES.announced] = max(count, 0)

    def _stretch(self) -> tuple[Any, ...]:
        return (
            self.RULES,
            self._data,
            self._end,
            self._final,
            self.offset,
            self._inputs,
        )

    def _searcher(self) -> Searcher:
        return Searcher(self._ENTRY, self._allowance, *self._stretch())
