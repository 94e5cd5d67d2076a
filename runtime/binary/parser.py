"""The parser of binary records. A generated scan consumes clean records; this does the rest.

It is enough for untagged records of fixed size. A generated parser adds those of `FillSkipping`,
`BlockChecking`, `Recovering` and `Syncing` that its definition needs. Each deals with the stops
that it knows, and passes on the others. A tool may extend `_run`, `_handle`, `_skip_fill` and
`_drop` to watch a parser at work.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from operator import add, mul
from typing import Any, ClassVar

from ..checkpoints import restored_like
from ..drops import HEAD_BYTES, MOST_SUSPECTS, Drop
from ..parser import Item, StreamParser
from .rules import DONE, SHORT, VOUCHING_BITS, Kind, Rules, Stop


class StructureParser(StreamParser[Item]):
    # With more than 30 other attributes, an object is slower to make and to use.
    __slots__ = (
        "_cells",
        "_cleared",
        "_data",
        "_detour",
        "_end",
        "_final",
        "_last",
        "_out",
    )
    RULES: ClassVar[Rules]

    def _reset(self) -> None:
        self._cells = list(self.RULES.cells)
        self._last = -1  # the kind of the last record
        self._cleared = self._sent  # records that no later drop will name
        # Takes the scan's place while fill or damage lasts. Unbound, so that copies work.
        self._detour: Callable[[Any, int], int] | None = None

    @property
    def state(self) -> list[Any]:
        """For tools: a copy of the cells, from which `RULES.scan` would go on."""
        return list(self._cells)

    def _variables(self) -> dict[str, Any]:
        return self.RULES.variables(self._cells) if self.RULES.variables else {}

    def _byte_counts(self) -> list[int]:
        # A scan adds to `_sizes` only what a structure's fixed size does not cover.
        fixed = map(mul, self._fixed_sizes(), self._counts)
        return list(map(add, fixed, self._sizes))

    @classmethod
    @cache
    def _fixed_sizes(cls) -> list[int]:
        return [kind.size for kind in cls.RULES.kinds]

    def _save(self) -> Any:
        return {"cells": self._cells, "last": self._last, "cleared": self._cleared}

    def _load(self, state: Any) -> None:
        if isinstance(state, list):  # version 1, which also lacks the last cells
            parts = dict(zip(("cells", "last", "filling", "lost"), state, strict=True))
            parts["cells"] += self._cells[len(parts["cells"]) :]
            state = {**self._save(), **parts, "cleared": self._sent - self._number}
        self._restore(state)
        self._variables()  # a time may be out of range

    def _restore(self, state: dict[str, Any]) -> None:
        self._last = restored_like(0, state["last"])
        self._cleared = restored_like(0, state["cleared"])
        self._cells = list(state["cells"])
        fits = list(map(type, self._cells)) == list(map(type, self.RULES.cells))
        if not (fits and -1 <= self._last < len(self.STRUCTURES)):
            raise ValueError("the checkpoint is damaged")

    def _run(self, data: bytes, pos: int, stop: int, excused: int) -> Stop:
        """Scan the records that start before `stop`. The one at `excused` is not doubted again."""
        return self.RULES.scan(
            data,
            pos,
            stop,
            self._end,
            self._final,
            excused,
            self.offset,
            self._number,
            self._inputs,
            self._cells,
            self._counts,
            self._sizes,
            self._out,
        )

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        self._data, self._end, self._final = data, end, final
        self._out = out
        pos = self._parse(data, 0, end)
        if final:
            self._report_unfinished()
        self._data, self._out = b"", []
        return pos

    def _parse(self, data: bytes, pos: int, end: int) -> int:
        while pos < end and not self._wanted:
            if self._detour:
                pos = self._detour(self, pos)
                continue
            stop = self._run(data, pos, end, -1)
            reason, pos, last, _, size, _, rest = stop
            if last >= 0:
                self._last = last
            if reason == SHORT and size + rest <= 1024 and not self._final:
                self._wanted = size + rest  # as most chunks end
            elif reason != DONE:
                pos = self._handle(stop)
        return pos

    def _handle(self, stop: Stop) -> int:
        """Deal with a record that is short or has a fault, and return where to go on."""
        pos, name, kind = (
            stop.pos,
            self.STRUCTURES[stop.kind],
            self.RULES.kinds[stop.kind],
        )
        if stop.reason != SHORT:
            fault = self.RULES.faults[stop.fault]
            message = f"`{name}` {fault.message}"
            drop = self._damage(pos, pos + stop.size, fault.reason, message)
        elif self._final:
            message = f"the input ends inside `{name}`, which needs {stop.size} bytes"
            drop = self._damage(pos, self._end, "truncated", message)
        else:
            self._wanted = stop.size
            return pos
        self._drop(self._accusing(drop, kind))
        if stop.reason != SHORT:
            self._pass_over(stop.kind)
        return pos + drop.length

    def _pass_over(self, kind: int) -> None:
        """Go on after a whole record that the scan did not consume."""

    def _report_unfinished(self) -> None:
        """Report what is missing at the end."""

    def _damage(
        self,
        start: int,
        end: int,
        reason: str,
        message: str,
        suspects: range = range(0),
    ) -> Drop:
        size = end - start
        head = self._bytes_at(start, end if size < HEAD_BYTES else start + HEAD_BYTES)
        previous = self.STRUCTURES[self._last] if self._last >= 0 else None
        facts = (
            self.offset + start,
            size,
            reason,
            head,
            message,
            previous,
            None,
            None,
            None,
            suspects,
        )
        return tuple.__new__(Drop, facts)

    def _bytes_at(self, start: int, end: int) -> bytes:
        return self._data[start:end]

    def _accusing(self, drop: Drop, kind: Kind) -> Drop:
        """With its suspects, unless the tag of its own `kind` shows that the parser is in step."""
        held = kind.evidence if drop.reason == "bad-value" else kind.tag_bits
        # A record whose length is wrong may be chance, so that takes a longer tag.
        vouched = held >= VOUCHING_BITS * (2 if drop.reason == "bad-length" else 1)
        fresh = self._count_records(self._out)
        suspects = range(0) if vouched else self._suspects(fresh)
        self._cleared = self._sent + fresh
        return tuple.__new__(Drop, (*drop[:-1], suspects)) if suspects else drop

    @property
    def suspects(self) -> range:
        return self._suspects(0)

    def _suspects(self, fresh: int) -> range:
        """`fresh` records have come of the present chunk."""
        rules, after = self.RULES, self._number + fresh + 1
        doubt = (
            rules.kinds[self._last].doubt
            if rules.doubt < 0
            else self._cells[rules.doubt]
        )
        most = MOST_SUSPECTS if doubt is None or doubt > MOST_SUSPECTS else doubt
        uncleared = self._sent + fresh - self._cleared
        count = uncleared if uncleared < most else most  # noqa: FURB136 - `min` is slow
        return range(after - count, after)


class NullCounting(StructureParser[Item]):
    """Reports the bad values that became None."""

    _NULLS: ClassVar[dict[int, str]]  # the cells that count them, and their notes

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        used = super()._consume(data, end, final, out)
        for cell, note in self._NULLS.items():
            if count := self._cells[cell]:
                self._notes[note] = self._notes.get(note, 0) + count
                self._cells[cell] = 0
        return used
