"""The likely mistake behind a drop. Each guess is put to the parser, and told only if it works."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...generator.binary import model
from ...generator.binary.conditions import operands
from ...generator.binary.fields.endings import Measurable
from ...generator.binary.lower.procedures import lower
from ...generator.binary.plan.layout import Slot
from ...generator.binary.plan.records import Plan, Record
from ...generator.diagnostics import counted
from ...runtime.binary.observing import rules_at
from ...runtime.binary.parser import StructureParser
from ...runtime.binary.rules import (
    CHECK,
    HELD,
    IMPOSSIBLE,
    NO_MATCH,
    SHORT,
    TAIL,
    Rules,
)
from .data import Data
from .probe import parser_class, stored_value
from .replay import Run, Sample, Shift, adjusted, flipped
from .trace import Scene
from .words import length_words

_SHIFTS = sorted(range(-64, 65), key=abs)[1:]
_HOPS = 4  # from one length to the next
_MOST_VARIANTS = 4
_MOST_STRUCTURES = 200  # another byte order means another compilation


class Adviser:
    """For the drops at one `level` of the plan."""

    def __init__(
        self, plan: Plan, level: int, parser: type[StructureParser[Any]], data: Data
    ) -> None:
        self._whole_plan, self._level = plan, level
        self._plan = plan.levels[level]
        self._input = "container" if level else "file"
        self._rules = rules_at(parser, level)
        self._inputs = parser.INPUTS
        self._data = data
        self._variants: dict[str | None, Rules] = {}
        self._sound: set[int] = (
            set()
        )  # the kinds that parse well before or after the drop

    def hints(self, scene: Scene, end: int) -> list[str]:
        """For the drop that ends at `end`."""
        if scene.status == CHECK:
            return self._swapped_total(scene)
        sample = Sample(self._plan, self._data, scene)
        after = Sample(
            self._plan, self._data, replace(scene, offset=end, previous=None)
        )
        self._sound = set(after.replay(self._rules, self._inputs).kinds[:-1])
        self._sound.update(filter(scene.proven, range(len(scene.counts))))
        hint = (
            self._other_byte_order(scene, sample)
            or self._wrong_adjust(scene, sample)
            or self._wrong_fields(scene, sample)
            or self._wrong_size(scene, sample)
            or self._ends_otherwise(scene, sample)
        )
        return [hint] if hint else []

    def _rules_of(self, variant: Plan) -> Rules:
        return rules_at(parser_class(lower(variant)), self._level)

    def _culprit(self, scene: Scene) -> Record | None:
        return None if scene.status == NO_MATCH else self._plan.records[scene.kind]

    def _raw(self, scene: Scene, slot: Slot) -> bytes:
        return self._data.read(scene.offset + slot.offset, slot.codec.storage.size)

    def _swapped_total(self, scene: Scene) -> list[str]:
        record, cell = (
            self._plan.records[scene.kind],
            self._rules.faults[scene.fault].total,
        )
        for block in self._plan.blocks:
            if cell in block.totals:
                total = block.block.totals[block.totals.index(cell)]
                slot = record.slot(total.target)
                if slot.codec.storage.byte_order and not slot.anchor:
                    swapped = stored_value(slot, self._raw(scene, slot)[::-1])
                    if swapped - total.adjust == scene.cells[cell]:
                        return [_order_hint(slot)]
        return []

    def _suspects(self, scene: Scene) -> Iterator[Slot]:
        """The fields whose byte order can have led to this drop."""
        previous = scene.previous and (scene.previous.announcer or scene.previous)
        for record in (
            self._culprit(scene),
            previous and self._plan.records[previous.kind],
        ):
            if record:
                steering = replace(record, sources=()).read
                slots = record.layout.slots.values()
                yield from (
                    it for it in slots if it in steering or it in record.checked
                )
        for record in self._plan.detected:
            for it in operands(record.structure.condition):
                if isinstance(it, model.FieldRef):
                    yield record.slot(it)

    def _other_byte_order(self, scene: Scene, sample: Sample) -> str:
        if len(self._plan.records) > _MOST_STRUCTURES:
            return ""
        suspects: dict[str, Slot] = {}
        for slot in self._suspects(scene):
            if slot.codec.storage.byte_order:
                suspects.setdefault(slot.field.name, slot)
        if not suspects:
            return ""
        for name in (*list(suspects)[:_MOST_VARIANTS], None):
            if name not in self._variants:
                self._variants[name] = self._rules_of(flipped(self._whole_plan, name))
            run = sample.replay(self._variants[name], self._inputs)
            if run.convinces and run.kinds[0] not in self._sound:
                if name is not None:
                    return _order_hint(suspects[name])
                endian = _other_order(next(iter(suspects.values())))
                return (
                    "the other byte order would match, for all fields:"
                    f' try endian="{endian}" on <structures>'
                )
        return ""

    def _starts_record(self, sample: Sample, pos: int, cells: Sequence[Any]) -> bool:
        """Whether the end is there, or a structure's condition holds."""
        data, counts = sample.data, [0] * len(self._rules.kinds)
        if pos >= len(data):
            return pos == len(data) and sample.final
        place = (data, pos, pos + 1, len(data), True, -1, sample.start, 0)
        stop = self._rules.scan(*place, self._inputs, list(cells), counts, counts, [])
        unknown = self._plan.records[stop.kind] is self._plan.frame
        return stop.last >= 0 or not (stop.reason == NO_MATCH or unknown)

    def _claimed(self, record: Record, sample: Sample, pos: int) -> int:
        """The size that the length of a record at `pos` gives; 0 if it is cut off."""
        length = record.structure.length
        assert length
        slot = record.slot(length.source)
        storage, at = slot.codec.storage, pos + slot.offset
        size = storage.size
        if isinstance(storage, Measurable):
            at = pos + record.layout.lead.size
            size = storage.measure(sample.data, at, max(at, len(sample.data)))
        if len(raw := sample.data[at : at + size]) < size:
            return 0
        longer = size - 1 if length.counts_rest else 0
        return int(stored_value(slot, raw) * length.unit + length.adjust + longer)

    def _leads_on(
        self, record: Record, scene: Scene, sample: Sample, pos: int, delta: int
    ) -> bool:
        """Whether the lengths from `pos` on, each with `delta` added, lead from record to record."""
        for _ in range(_HOPS):
            size = self._claimed(record, sample, pos) + delta
            if size <= 0 or not self._starts_record(sample, pos + size, scene.cells):
                return False
            if (pos := pos + size) == len(sample.data):
                break
        return True

    def _wrong_fields(self, scene: Scene, sample: Sample) -> str:
        """A record's `<length>` and its fields disagree, and the next record sides with the length."""
        record = self._culprit(scene)
        if not (record and record.structure.length) or record.kind in self._sound:
            return ""
        if scene.status != TAIL and not (
            scene.status == IMPOSSIBLE and record.structure.fixed
        ):
            return ""
        claimed = self._claimed(record, sample, sample.drop)
        used = (
            scene.size - scene.rest
            if scene.status == TAIL
            else record.structure.min_size
        )
        if claimed <= 0 or claimed == used:
            return ""
        if not self._leads_on(record, scene, sample, sample.drop, 0):
            return ""
        return (
            f"{_misfit(record, claimed - used)}: its length says {claimed},"
            f" and its fields add up to {used}"
        )

    def _wrong_adjust(self, scene: Scene, sample: Sample) -> str:
        """Every length is off by the same number of bytes."""
        previous = scene.previous if sample.drop else None
        record = self._plan.records[previous.kind] if previous else self._culprit(scene)
        length = record and record.structure.length
        if not (record and length) or len(self._plan.records) > _MOST_STRUCTURES:
            return ""
        fitting = (it for it in _SHIFTS if self._leads_on(record, scene, sample, 0, it))
        if record.kind in self._sound or not (delta := next(fitting, 0)):
            return ""
        rules = self._rules_of(adjusted(self._whole_plan, length, delta))
        if not sample.replay(rules, self._inputs).convinces:
            return ""
        return (
            f"each record is {counted(abs(delta), 'byte')} {'longer' if delta > 0 else 'shorter'} than"
            f" {length_words(length)}: check `counts` and `adjust` of <length> ({length.location})"
        )

    def _wrong_size(self, scene: Scene, sample: Sample) -> str:
        """Records follow cleanly if those of some structure are longer or shorter."""
        previous, records = scene.previous, self._plan.records
        kinds = [it.kind for it in (previous, previous and previous.announcer) if it]
        if scene.status == HELD and (expect := records[scene.kind].structure.expect):
            kinds = [self._plan.by_name[expect.structure].kind, scene.kind]
        elif not sample.drop:
            return ""
        guesses: list[Collection[int]] = [[kind] for kind in kinds]
        guesses += [_sharing(self._plan, records[kinds[0]]), ()]
        best: tuple[Run, Collection[int], int] | None = None
        own = previous.start - sample.start if previous else -1
        for delta in _SHIFTS:
            for guess in guesses:
                # With no structure to blame, only the record before the drop is off.
                shift = Shift(delta, guess, -1 if guess else own)
                run = sample.replay(self._rules, self._inputs, shift)
                if run.convinces and (not best or run.worth > best[0].worth):
                    best = run, guess, delta
        if best is None:
            return ""
        run, guess, delta = best
        record = records[kinds[0]]
        recurs = run.shifts > 1
        if not guess or (not recurs and kinds[0] in self._sound):
            fit = f"other `{record.name}` records fit the definition"
            if delta < 0:
                return f"the previous record seems to have lost {counted(-delta, 'byte')}: {fit}"
            return (
                f"good records start {counted(delta, 'byte')} further on, and {fit}:"
                " these bytes are damage, or a structure that the definition lacks"
            )
        blamed = records[next(iter(guess))] if len(guess) == 1 else record
        hint = f"{_misfit(blamed, delta)}: with {abs(delta)} {'more' if delta > 0 else 'fewer'}, "
        hint += (
            f"the rest of the {self._input} parses"
            if run.complete
            else f"the next {counted(len(run.kinds), 'record')} parse"
        )
        if len(guess) > 1 and recurs:
            hint += ". So are the structures that share its first fields: look at their base"
        elif not recurs:
            other = ", or a structure be missing" if delta > 0 else ""
            hint += f". No other `{blamed.name}` confirms it: the data may be damaged instead{other}"
        return hint

    def _ends_otherwise(self, scene: Scene, sample: Sample) -> str:
        """A file of few records gives no evidence but its end."""
        left, record = len(sample.data) - sample.drop, self._culprit(scene)
        if not sample.final:
            return ""
        if scene.status == SHORT and record and not scene.counts[record.kind]:
            delta = left - scene.size
        elif (
            scene.status == NO_MATCH
            and scene.previous
            and scene.previous.end == scene.offset
        ):
            record, delta = self._plan.records[scene.previous.kind], left
        else:
            return ""
        structure = record.structure
        plain = structure.fixed and not (structure.length or record.kind in self._sound)
        if not plain or 2 * abs(delta) > structure.min_size:
            return ""
        return (
            f"if the {self._input} is whole and ends with it, {_misfit(record, delta)}"
        )


def _misfit(record: Record, delta: int) -> str:
    verdict = f"{counted(abs(delta), 'byte')} too {'short' if delta > 0 else 'long'}"
    return f"`{record.name}` ({record.structure.location}) is {verdict}"


def _sharing(plan: Plan, record: Record) -> list[int]:
    """The structures that inherit the same first field."""
    first = record.structure.fields[0]
    return [
        it.kind
        for it in plan.records
        if any(f is first for f in it.structure.fields[:1])
    ]


def _other_order(slot: Slot) -> str:
    return "little" if slot.codec.storage.byte_order == "big endian" else "big"


def _order_hint(slot: Slot) -> str:
    return (
        f"the other byte order would match for `{slot.name}` ({slot.field.location}):"
        f' try endian="{_other_order(slot)}" on it, or on <structures> for all fields'
    )
