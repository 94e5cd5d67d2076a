"""Parse the data around a drop again, under a guess at what the definition should have said."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ...generator.binary import model
from ...generator.binary.plan.layout import lay_out
from ...generator.binary.plan.records import Plan
from ...generator.frozen import frozen
from ...runtime.binary.damage.trials import AT_END, NeedMore, Trials
from ...runtime.binary.rules import Rules
from .data import Data
from .trace import Scene

_SAMPLE = 1 << 18  # bytes on each side of the drop
_LONGEST_RUN = 16  # records that have evidence
_MOST_STEPS = 400
_CONVINCING_BITS = 32


@frozen
class Run:
    """The clean records that a guess gives from the drop on."""

    kinds: tuple[int, ...]
    # The records that have evidence; then their brevity, as a wrong guess swallows some.
    worth: tuple[int, int]
    bits: int
    shifts: int  # how many records it made longer or shorter
    complete: bool  # it ends with the file, or the body

    @property
    def convinces(self) -> bool:
        return self.bits >= _CONVINCING_BITS or (self.complete and bool(self.kinds))


@frozen
class Shift:
    """Bytes to add to the records of some kinds, or to the one that starts at `pos`."""

    delta: int = 0
    kinds: Collection[int] = ()
    pos: int = -1


class Sample:
    """The data around a drop, from the start of the record before it.

    In a container it ends with the body, which is parsed like an input of its own.
    """

    def __init__(self, plan: Plan, data: Data, scene: Scene) -> None:
        first = scene.previous and (scene.previous.announcer or scene.previous)
        near = first if first and scene.offset - first.start <= _SAMPLE else None
        self.start, self.cells = (
            (near.start, near.cells) if near else (scene.offset, scene.cells)
        )
        self.drop = scene.offset - self.start
        size = self.drop + _SAMPLE
        if scene.within:
            body, self.cells = scene.within[-1], list(self.cells)
            size = min(size, body.end - self.start)
            # The cell from which `align` counts.
            self.cells[plan.stream_cells[plan.level] + 3] = body.start - self.start
        self.data = data.read(self.start, size)
        self.final = len(self.data) < self.drop + _SAMPLE

    def replay(
        self,
        rules: Rules,
        inputs: dict[str, Any],
        shift: Shift | None = None,
    ) -> Run:
        size, data = len(self.data), self.data
        if self.final and shift and shift.delta < 0:
            data += bytes(
                -shift.delta
            )  # or the last record could not be the shorter one
        trials = Trials(rules, data, len(data), self.final, self.start, inputs)
        cells, pos, bits = list(self.cells), 0, 0
        kinds: list[int] = []
        evident = shifts = 0
        for _ in range(_MOST_STEPS):
            try:
                is_over = self.final and pos >= size
                kind, end = (AT_END, pos) if is_over else trials.step(pos, cells)[:2]
            except NeedMore:
                break
            if kind < 0:
                owed = rules.announced >= 0 and cells[rules.announced]
                ends = kind == AT_END and pos == size and not owed
                return Run(tuple(kinds), (evident, -pos), bits, shifts, ends)
            added = (
                shift.delta
                if shift and (kind in shift.kinds or pos == shift.pos)
                else 0
            )
            end += added
            if end <= pos or (self.final and end > size) or evident == _LONGEST_RUN:
                break
            if shifts or end - added > self.drop:  # else the parser has seen it already
                kinds.append(kind)
                bits += rules.kinds[kind].evidence
                evident += bool(rules.kinds[kind].evidence)
            shifts += bool(added)
            pos = end
        return Run(tuple(kinds), (evident, -pos), bits, shifts, False)


def flipped(plan: Plan, name: str | None) -> Plan:
    """With the other byte order in the fields of this name, or in all."""

    def flip(fields: Sequence[model.Field]) -> tuple[model.Field, ...]:
        return tuple(map(flip_one, fields))

    def flip_one(it: model.Field) -> model.Field:
        if isinstance(it.item, model.Nested):
            return replace(it, item=replace(it.item, fields=flip(it.item.fields)))
        storage: Any = it.item.storage
        if it.value or not storage.byte_order or name not in (None, it.name):
            return it
        return replace(
            it, item=replace(it.item, storage=replace(storage, big=not storage.big))
        )

    return _variant(
        plan, [replace(it, fields=flip(it.fields)) for it in plan.definition.structures]
    )


def adjusted(plan: Plan, length: model.Length, delta: int) -> Plan:
    """With `delta` added to this length, in all structures that have it."""
    other = replace(length, adjust=length.adjust + delta)
    structures = plan.definition.structures
    return _variant(
        plan,
        [replace(it, length=other) if it.length == length else it for it in structures],
    )


def _variant(plan: Plan, structures: Sequence[model.Structure]) -> Plan:
    records = [
        replace(record, structure=it, layout=lay_out(it))
        for record, it in zip(plan.records, structures)
    ]
    definition = replace(plan.definition, structures=tuple(structures))
    return replace(plan, definition=definition, records=records)
