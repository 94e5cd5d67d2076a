"""Seeded, valid test data for a binary definition.

A random walk through the structures, which the definition's own encoder keeps honest. It tries
first those that it has not written yet, and takes records back that lead nowhere.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from itertools import accumulate
from random import Random
from types import ModuleType
from typing import Any, NamedTuple

from ..conditions import conjuncts, operands, uses_variables
from ..expressions import evaluate
from ..model import SetVariable, Store, Update, Variable
from ..plan.records import Plan, Record
from .formulas import variable_hints
from .records import LONGEST_BLOCK, RecordMaker, variable_tests
from .values import ValueMaker

_TRIES = 30  # for one record
_PATIENCE = 12  # failures, after which a structure is no longer preferred
_SETBACKS = 200  # in a row, after which the stream ends early
_OVERTIME = 500  # records past the count, in order to close blocks
_REVOCABLE = 1000  # records that can still be taken back
_FULLEST = 40  # records in a container that cannot be ended, before it is taken back
_DATA_WEIGHT = 10  # of a plain record, against one that opens, closes or pads


class _Written(NamedTuple):
    name: str  # empty for the end of a container
    data: bytes
    before: Any  # a copy of the encoder, if this record changed what may follow
    complete: bool  # the stream may end after it


def _steers(record: Record, plan: Plan) -> bool:
    ends = (name for it in plan.blocks for name in (it.block.header, it.block.trailer))
    assigns = (
        isinstance(it, Store | SetVariable | Update) for it in record.structure.actions
    )
    return record.name in ends or any(assigns) or not record.structure.submits


class Sampler:
    """`module` is generated from `plan`, with the encoder."""

    def __init__(self, plan: Plan, module: ModuleType, seed: int) -> None:
        self._plan, self._module = plan, module
        self._random = Random(str(seed))  # as a number, -1 would be the same as 1
        tests, values = variable_tests(plan), ValueMaker(self._random)
        hints = variable_hints(plan)
        self._makers = {
            record: RecordMaker(plan, record, module, values, tests, hints)
            for record in plan.occurring
        }
        self._steering = {it for it in self._makers if _steers(it, plan)}
        bodies = [it.structure.body for it in self._makers if it.structure.body]
        self._exact = {it.records for it in bodies if it.item_fixed or it.width}
        self._optional = {it.records for it in bodies if it.condition}
        self._allowed = lru_cache(1024)(self._find_allowed)
        self._encoder = module.Encoder()
        self._recent: list[_Written] = []
        self._failures: Counter[str] = Counter()
        self._unclosable: set[str] = set()  # headers of blocks that led nowhere
        self._last_seen: dict[str, int] = {}
        self._weights: dict[tuple[Record, ...], list[float]] = {}
        self._number = 0
        self._released_open = False
        self.counts: Counter[str] = Counter()  # by structure
        self.refusal = ""  # the encoder's latest

    @property
    def absent(self) -> list[str]:
        return [it.name for it in self._makers if not self.counts[it.name]]

    def chunks(self, count: int) -> Iterator[bytes]:
        """About `count` records: more to close a block, and fewer if no more can follow."""
        setbacks = furthest = 0
        while setbacks < _SETBACKS and (self._number < count or self._encoder.awaited):
            if self._number > furthest and not self._open:
                setbacks, furthest = 0, self._number
            overdue = self._number >= count + _OVERTIME and not self._announced()
            if overdue or not self._advance(count - self._number - 1):
                setbacks += 1
                if overdue or setbacks == _SETBACKS or not self._retreat(setbacks):
                    if not self._give_up_block():
                        break
                    setbacks = 0
            if len(self._recent) >= 2 * _REVOCABLE and self._number % _REVOCABLE == 0:
                yield self._release(len(self._recent) - _REVOCABLE)
        yield self._release(len(self._recent))
        while self._recent:
            self._take_back()
        if self._released_open:  # the block could not be closed after all
            self.counts.clear()

    def _release(self, limit: int) -> bytes:
        """The oldest records, as far as the stream may end after them, or if they pile up."""
        ends = (n for n in range(limit, 0, -1) if self._recent[n - 1].complete)
        end = next(ends, limit if limit > 4 * _REVOCABLE else 0)
        if end:
            self._released_open = not self._recent[end - 1].complete
        data = b"".join(it.data for it in self._recent[:end])
        del self._recent[:end]
        return data

    def _take_back(self) -> _Written:
        last = self._recent.pop()
        if last.name:
            self.counts[last.name] -= 1
            self._number -= 1
        return last

    def _retreat(self, setbacks: int) -> bool:
        """Go back to before a record that steers: the last, or after many setbacks an earlier."""
        marks = [n for n, it in enumerate(self._recent) if it.before]
        if not marks:
            return False
        self._go_back(marks[max(0, len(marks) - 1 - setbacks // 20)])
        return True

    def _go_back(self, target: int) -> None:
        while len(self._recent) > target:
            last = self._take_back()
        self._encoder = last.before
        self._failures[last.name] += 1

    def _give_up_block(self) -> bool:
        """Take back the block that keeps the stream from ending, and start no other like it."""
        ends = (n for n, it in enumerate(self._recent, 1) if it.complete)
        start = max(ends, default=0)
        headers = {it.block.header for it in self._plan.blocks} - self._unclosable
        name = self._recent[start].name if start < len(self._recent) else ""
        if name not in headers or self.counts[name] > 1:
            return False
        self._unclosable.add(name)
        self._go_back(start)
        return True

    @property
    def _open(self) -> Sequence[Any]:
        """The encoder's open containers."""
        return getattr(self._encoder, "_levels", ())[1:]

    @property
    def _level(self) -> Plan:
        return self._plan.views[self._open[-1].stream] if self._open else self._plan

    @property
    def _variables(self) -> tuple[Any, ...]:
        return tuple(self._encoder.state[: len(self._plan.definition.variables)])

    def _announced(self) -> list[Record]:
        """Those of which one must come."""
        cell, cells = self._plan.announced_cell, self._encoder.state
        if cell is None or not (cells[cell] and self._level.announced):
            return []
        named = self._plan.records[cells[cell + 1]]
        family = self._plan.views.get(named.name)
        return family.detected if family else [named]

    def _advance(self, room: int) -> bool:
        if announced := self._announced():
            tries = (self._next_of(announced) for _ in range(_PATIENCE))
            return any(self._write(record, room) for record in tries)
        if self._open:
            return self._fill_container(room)
        trailer = self._plan.placed("end")
        if trailer and room <= 0 and self._write_trailer(trailer):
            return True
        return any(self._write(record, room) for record in self._choices(room))

    def _next_of(self, records: list[Record]) -> Record:
        if len(records) == 1:
            return records[0]
        new = [
            it
            for it in records
            if not (self.counts[it.name] or self._failures[it.name])
        ]
        return self._random.choice(new or records)

    def _write_trailer(self, trailer: Record) -> bool:
        """Unless a block that it does not end is open."""
        cells = self._encoder.state
        others = (it for it in self._plan.blocks if it.block.trailer != trailer.name)
        is_early = any(it.block.required and cells[it.open] for it in others)
        return not is_early and self._write(trailer, 0)

    def _fill_container(self, room: int) -> bool:
        """Not every body suits its container, so this goes on until one does."""
        level, due = self._open[-1], self._block_needs(room)[0]
        if any(self._write(it, room) for it in self._level.detected if it.name in due):
            return True
        held = self._number - level.number
        is_exact = self._level.level in self._exact
        may_lack = not held and self._level.level in self._optional
        chance = 0.5 if may_lack else 0.1 + held / 10
        wants_end = is_exact or room < 0 or self._random.random() < chance
        if wants_end and self._end_container():
            return True
        choices = self._choices(room) if held < _FULLEST else ()
        if any(self._write(it, room) for it in choices) or self._end_container():
            return True
        # So that the retreat takes the container.
        while self._recent and self._number > level.number:
            self._take_back()
        return False

    def _end_container(self) -> bool:
        encoder = self._encoder
        try:
            data = encoder.flush(len(self._open) - 1)
        except self._module.EncodeError:
            return False
        self._recent.append(_Written("", data, None, not encoder.awaited))
        return True

    def _find_allowed(
        self, level: Plan, variables: tuple[Any, ...], barred: frozenset[str | None]
    ) -> tuple[Record, ...]:
        """The structures that the variables do not rule out."""

        def allows(record: Record) -> bool:
            return record.name not in barred and all(
                evaluate(term.expression, lambda it: variables[self._plan.cell(it)])
                for term in conjuncts(record.structure.full_condition)
                if all(isinstance(it, Variable) for it in operands(term))
            )

        return tuple(filter(allows, level.detected))

    def _choices(self, room: int) -> Iterator[Record]:
        """The structures to try, the most wanted first."""
        random, (due, barred) = self._random, self._block_needs(room)
        allowed = self._allowed(self._level, self._variables, frozenset(barred))
        if due:
            yield from (it for it in allowed if it.name in due)
        # With many structures, looking through them for each record would take longest.
        early = self._number < _REVOCABLE + len(self._makers)
        if early or self._number % 16 == 0 or not room:
            self._weights.clear()
            patience = _PATIENCE if room else _SETBACKS
            new = [
                it
                for it in allowed
                if not self.counts[it.name] and self._failures[it.name] < patience
            ]
            yield from sorted(new, key=self._rank)
        if allowed not in self._weights:
            eager = self._number < _REVOCABLE and self._number % 100 < 50
            eager = eager and bool(self.absent)
            weights = (self._weight(it, eager) for it in allowed)
            self._weights[allowed] = list(accumulate(weights))
        for _ in range(2 if allowed else 0):
            yield from random.choices(allowed, cum_weights=self._weights[allowed])
        yield from random.sample(allowed, len(allowed))

    def _rank(self, record: Record) -> tuple[bool, bool, bool]:
        """First what changes nothing, then what a change of the variables could rule out.

        A constant that is set may rule others out for good, whereas a stored value can be chosen.
        """
        structure = record.structure
        fleeting = structure.submits and uses_variables(structure.full_condition)
        sets = any(isinstance(it, SetVariable) for it in structure.actions)
        return record in self._steering, not fleeting, sets

    def _mostly_fails(self, name: str) -> bool:
        return self._failures[name] >= _PATIENCE * (1 + self.counts[name])

    def _weight(self, record: Record, eager: bool) -> float:
        """`eager` steers more often, to reach the structures that are still absent."""
        if self._mostly_fails(record.name):
            return 0.02
        return 1 if record in self._steering and not eager else _DATA_WEIGHT

    def _block_needs(self, room: int) -> tuple[set[str], set[str | None]]:
        """The headers and trailers that should come now, and those that should not."""
        due: set[str] = set()
        barred: set[str | None] = set(self._unclosable)
        for cells in self._plan.blocks:
            header, trailer = cells.block.header, cells.block.trailer
            if self._encoder.state[cells.open]:
                barred.add(header if cells.block.required else None)
                age = self._number - self._last_seen.get(header or trailer, 0)
                old = age >= LONGEST_BLOCK and not self._mostly_fails(trailer)
                if old or room < len(self._plan.blocks):
                    due.add(trailer)
            elif header is not None:
                barred.add(trailer)
                if room >= 0:
                    due.add(header)
        return due, barred

    def _reachable(self, level: Plan) -> set[Record]:
        """The absent structures that the variables allow."""
        allowed = self._allowed(level, self._variables, frozenset())
        return {it for it in allowed if not self.counts[it.name]}

    def _write(self, record: Record, room: int) -> bool:
        structure, name, level = record.structure, record.name, self._level
        steers = record in self._steering
        before = (
            copy(self._encoder)
            if steers or structure.expect or structure.body
            else None
        )
        is_new = steers and not self.counts[name]
        wanted = self._reachable(level) - {record} if is_new else set()
        for attempt in range(_TRIES):
            encoder = self._encoder
            try:
                data = encoder.encode(self._makers[record].make(encoder.state, room))
            except self._module.EncodeError as error:
                self.refusal = error.message
                continue
            if (
                wanted
                and attempt < _TRIES // 3
                and not wanted <= self._reachable(level)
            ):
                self._encoder = copy(before)  # other values may leave them possible
                continue
            self._recent.append(_Written(name, data, before, not encoder.awaited))
            self.counts[name] += 1
            self._number += 1
            self._last_seen[name] = self._number
            return True
        self._failures[name] += 1
        return False
