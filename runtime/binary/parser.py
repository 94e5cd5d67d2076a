"""The parser of binary records. A generated scan consumes clean records; this does the rest."""

from __future__ import annotations

from typing import Any, ClassVar

from ..checkpoints import restored_drop, restored_like
from ..drops import HEAD_BYTES, Drop
from ..parser import Item, StreamParser
from .rules import (
    ANY_FILL,
    CHECK,
    DONE,
    EXCUSED,
    FAULT,
    FILLING,
    HELD,
    IMPOSSIBLE,
    LONG,
    NO_FILL,
    NO_MATCH,
    SHORT,
    TAIL,
    UNDECIDED,
    Fault,
    Rules,
    Stop,
    fill_end,
)
from .trials import NeedMore, Trials


class StructureParser(StreamParser[Item]):
    RULES: ClassVar[Rules]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._reset()

    def _reset(self) -> None:
        self._cells = list(self.RULES.cells)
        self._last = -1  # the kind of the last record
        self._filling = -1  # the kind whose fill is being skipped
        self._lost: Drop | None = None  # grows until parsing resumes
        self._searched = 0  # the offset up to which a record in doubt hides nothing

    @property
    def state(self) -> list[Any]:
        """For tools: a copy of the cells, from which `RULES.scan` would go on."""
        return list(self._cells)

    def _is_failing(self) -> bool:
        return self._lost is not None

    def _variables(self) -> dict[str, Any]:
        return self.RULES.variables(self._cells) if self.RULES.variables else {}

    def _byte_counts(self) -> list[int]:
        # A scan adds to `_sizes` only what a structure's fixed size does not cover.
        parts = zip(self.RULES.kinds, self._counts, self._sizes)
        return [layout.size * count + extra for layout, count, extra in parts]

    def _save(self) -> Any:
        return [self._cells, self._last, self._filling, self._lost]

    def _load(self, state: Any) -> None:
        cells, *latest, lost = state
        self._cells = [*cells, *self.RULES.cells[len(cells) :]]
        self._last, self._filling = restored_like([0, 0], latest)
        self._lost = restored_drop(lost)
        # Kernels index by kinds without a check.
        rules, kinds = self.RULES, range(-1, len(self.STRUCTURES))
        announced = self._cells[rules.announced + 1] if rules.announced >= 0 else 0
        if (
            list(map(type, self._cells)) != list(map(type, rules.cells))
            or any(kind not in kinds for kind in (self._last, self._filling, announced))
            or (self._filling >= 0 and rules.kinds[self._filling].fill == NO_FILL)
        ):
            raise ValueError("the checkpoint is damaged")

    def _run(
        self,
        data: bytes,
        pos: int,
        stop: int,
        end: int,
        final: bool,
        excused: int,
        out: list[Item],
    ) -> Stop:
        """Scan the records that start before `stop`. The one at `excused` is not doubted again."""
        return self.RULES.scan(
            data,
            pos,
            stop,
            end,
            final,
            excused,
            self._origin,
            self._number,
            self._inputs,
            self._cells,
            self._counts,
            self._sizes,
            out,
        )

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        self._data, self._end, self._final = data, end, final
        self._trials: Trials | None = None
        pos = 0
        while pos < end and not self._wanted:
            if self._lost:
                pos = self._look_for_exit(self._lost, pos)
            elif self._filling >= 0:
                pos = self._skip_fill(pos)
            else:
                pos = self._handle(self._run(data, pos, end, end, final, -1, out), out)
        if final:
            self._report_missing(end)
        self._data, self._trials = b"", None
        return pos

    def _handle(self, stop: Stop, out: list[Item]) -> int:
        """Deal with what stopped a scan, and return where to go on."""
        status, pos, last, kind, size = (
            stop.reason,
            stop.pos,
            stop.last,
            stop.kind,
            stop.size,
        )
        if last >= 0:
            self._last = last
        if status == DONE:
            return pos
        if status == FILLING:
            self._filling = kind
        elif status == UNDECIDED:
            self._wanted = self._end - pos + 1
        elif status == SHORT and size > self.RULES.max_record:
            return self._lose_track(
                pos, kind, f"is longer than {self.RULES.max_record} bytes"
            )
        elif status == SHORT and not self._final:
            self._wanted = min(size + stop.rest, self.RULES.max_record + 1)
        elif status == NO_MATCH:
            count = self.RULES.variable_count
            self._cells[:count] = self.RULES.cells[:count]
            self._lost = self._damage(pos, pos, "no-match", "no structure matches")
        elif status == IMPOSSIBLE:
            return self._lose_track(pos, kind, self.RULES.faults[stop.fault].message)
        elif status == LONG:
            self._cells[self.RULES.longest] = 2 * size
        elif status == CHECK:
            self._report_check(pos, self.RULES.faults[stop.fault], size)
        else:
            try:
                return self._settle_doubt(stop, out)
            except NeedMore as need:
                self._searched = max(self._searched, self._origin + need.resume)
                self._wanted = need.end - pos
        return pos

    def _settle_doubt(self, stop: Stop, out: list[Item]) -> int:
        """The record here claims `size` bytes. Believe that unless good records lie inside."""
        status, pos, kind, size = stop.reason, stop.pos, stop.kind, stop.size
        detail = size - stop.rest
        layout, name = self.RULES.kinds[kind], self.STRUCTURES[kind]
        claimed = pos + size
        limit = min(claimed, self._end)
        if status == SHORT:
            certain, claimed = bool(layout.size and not layout.has_length), -1
        elif status == HELD:
            certain = self._trial().has_successor(claimed)
        else:
            certain = status == FAULT and size == layout.size
        if not certain:
            first, last, fields_end = (
                pos + 1,
                limit,
                pos + detail if status == TAIL else -1,
            )
            if status == TAIL and layout.skips_tail:
                first, last = fields_end, fields_end + 1
            first = max(first, self._searched - self._origin)
            within = claimed if claimed <= self._end else -1
            found = self._trial().next_run(first, last, self._cells, within, fields_end)
            if found < last:
                message = f"`{name}` claims {size} bytes, but a record starts after {found - pos}"
                self._drop(self._damage(pos, found, "bad-length", message))
                self._announce(0)
                return found
        if status == TAIL and not layout.skips_tail:
            self._searched = self._origin + limit
            believed = self._trial().lengths_lead_on(claimed, self._cells)
        else:
            believed = status in (TAIL, HELD)
        if believed:
            return self._accept(stop, out)
        if status == SHORT:
            message = f"the input ends inside `{name}`, which needs {size} bytes"
            self._drop(self._damage(pos, limit, "truncated", message))
            return limit
        if status == FAULT:
            fault = self.RULES.faults[stop.fault]
            self._drop(
                self._damage(pos, limit, fault.reason, f"`{name}` {fault.message}")
            )
        elif status == TAIL:
            message = f"`{name}` claims {size} bytes, not {detail}, and no record follows them"
            self._drop(self._damage(pos, limit, "bad-length", message))
        elif self.RULES.skips_unknown:
            self._counts[kind] += 1
            self._sizes[kind] += size - layout.size
            self._last = kind
        else:
            self._drop(
                self._damage(
                    pos, limit, "unknown-type", "no structure matches this record"
                )
            )
        self._announce(self._announced() - 1)
        if layout.fill != NO_FILL:
            self._filling = kind
        return limit

    def _accept(self, doubt: Stop, out: list[Item]) -> int:
        status, pos, kind, size = doubt.reason, doubt.pos, doubt.kind, doubt.size
        detail = size - doubt.rest
        while True:
            stop = self._run(self._data, pos, pos + 1, self._end, self._final, pos, out)
            after = self._handle(stop, out)
            if stop.reason != CHECK:
                break
        if status == TAIL and not self.RULES.kinds[kind].skips_tail:
            message = f"`{self.STRUCTURES[kind]}` has {size} bytes, but its fields only {detail}"
            self._drop(self._damage(pos + detail, pos + size, "unknown-tail", message))
        return after

    def _lose_track(self, pos: int, kind: int, problem: str) -> int:
        message = f"`{self.STRUCTURES[kind]}` {problem}"
        self._lost = self._damage(pos, pos + 1, "bad-length", message)
        self._dropped += 1
        self._announce(0)
        return pos + 1

    def _look_for_exit(self, lost: Drop, pos: int) -> int:
        try:
            if lost.reason == "no-match":
                found = self._trial().next_sync(pos, self._cells)
            else:
                found = self._trial().next_run(pos, self._end, self._cells)
        except NeedMore as need:
            found = need.resume
            self._wanted = need.end - found
        head = (
            lost.head + self._data[pos : min(found, pos + HEAD_BYTES - len(lost.head))]
        )
        self._lost = Drop(lost[0], lost.length + found - pos, lost[2], head, *lost[4:])
        self._dropped += found - pos
        if found < self._end and not self._wanted:
            self._report_lost()
        return found

    def _report_lost(self) -> None:
        if self._lost and self._lost.length:
            self._drop(self._lost, counted=True)
        self._lost = None

    def _skip_fill(self, pos: int) -> int:
        kind, end = self._filling, self._end
        layout = self.RULES.kinds[kind]
        boundary = (
            pos + -(self._origin + pos) % layout.align if layout.align else end + 1
        )
        after = min(boundary, end)
        if layout.fill != ANY_FILL:
            after = fill_end(self._data, pos, after, layout.fill)
        self._sizes[kind] += after - pos
        if after < end or after == boundary:
            self._filling = -1
        return after

    def _report_check(self, pos: int, fault: Fault, stated: int) -> None:
        message = fault.message
        if fault.total >= 0:
            message += f" is {stated}, but the records give {self._cells[fault.total]}"
        self._drop(self._damage(pos, pos, fault.reason, message))
        self._cells[fault.block] = EXCUSED

    def _report_missing(self, end: int) -> None:
        self._report_lost()
        if count := self._announced():
            name = self.STRUCTURES[self._cells[self.RULES.announced + 1]]
            message = f"the input ends before {count} more announced `{name}`"
            self._drop(self._damage(end, end, "missing-records", message))
        for fault in self.RULES.required:
            if self._cells[fault.block]:
                self._drop(self._damage(end, end, fault.reason, fault.message))

    def _announced(self) -> int:
        cell = self.RULES.announced
        return self._cells[cell] if cell >= 0 else 0

    def _announce(self, count: int) -> None:
        if self.RULES.announced >= 0:
            self._cells[self.RULES.announced] = max(count, 0)

    def _damage(self, start: int, end: int, reason: str, message: str) -> Drop:
        head = self._data[start : min(end, start + HEAD_BYTES)]
        previous = self.STRUCTURES[self._last] if self._last >= 0 else None
        return Drop(self._origin + start, end - start, reason, head, message, previous)

    def _trial(self) -> Trials:
        if self._trials is None:
            self._trials = Trials(
                self.RULES,
                self._data,
                self._end,
                self._final,
                self._origin,
                self._inputs,
            )
        return self._trials
