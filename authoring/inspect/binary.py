"""The entries of binary data: each record's fields, and the story of each drop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...generator.binary.carrier.pcap import without_carrier
from ...generator.binary.lower.procedures import lower
from ...generator.binary.plan.records import Plan, Record
from ...generator.diagnostics import counted
from ...runtime.binary.rules import CHECK, DISCARD, HELD, NO_MATCH, TAIL, UNKNOWN
from .captures import capture_hint
from .data import Data, Entry, Part, View, select
from .hints import Adviser
from .parts import PartReader
from .probe import Probe, parser_class
from .reasons import rule_out
from .trace import Dropped, Filled, Scene, Seen, is_padding, trace
from .words import value_words

_MOST_REASONS = 50
_MOST_ADVISED = 10  # drops


class BinaryInspector:
    def __init__(self, plan: Plan, data: Data, longest: int) -> None:
        """A value is cut after `longest` characters."""
        program = lower(plan)
        self.parser = parser_class(program)
        self._plan = plan
        self._data = data
        self._probe = Probe(program)
        self._longest = longest
        self._own = own = without_carrier(plan).by_name
        self._advisers = {  # a carrier's structures are not the user's to mend
            level: Adviser(plan, level, self.parser, data)
            for level, it in enumerate(plan.levels)
            if any(record.name in own for record in (*it.detected, *it.announced))
        }
        self._advised = 0

    def entries(self, mark: bytes, view: View) -> Iterator[Entry]:
        events = select(trace(self.parser, self._probe, mark, self._data, view), view)
        for event in events:
            if event.start < event.end and not self._data.piece(event.end - 1):
                event.end = self._data.size or 0  # the last line may lack its end
                if event.start >= event.end:
                    continue
            entry = self._entry(event)
            if not isinstance(event, Filled):
                records = self._plan.records
                entry.within = [
                    (records[it.kind].name, it.container) for it in event.within
                ]
            yield entry

    def file_hint(self) -> str:
        is_carried = without_carrier(self._plan) is not self._plan
        return "" if is_carried else capture_hint(self.parser, self._data)

    def padding(self, kind: int, count: int, size: int) -> int:
        """How much of `size` bytes that `count` records of a kind took is known to be fill."""
        structure = self._plan.records[kind].structure
        if is_padding(structure):
            return size
        known = structure.fill and structure.fixed and not structure.length
        return size - count * structure.min_size if known and not structure.body else 0

    def _entry(self, event: Seen | Filled | Dropped) -> Entry:
        if isinstance(event, Dropped):
            return self._drop(event)
        record = self._plan.records[event.kind]
        if isinstance(event, Filled):
            name = record.name if is_padding(record.structure) else "fill"
            return Entry("padding", name, event.start, event.end, open=event.open)
        entry = Entry("record", record.name, event.start, event.end)
        whole = event.whole or event
        parts = self._parts(record, whole.start, whole.end, event.cells)
        entry.parts = [
            it
            for it in parts
            if (
                event.start <= it.start and it.end <= event.end
                if it.start < it.end
                else event.start == whole.start
            )
        ]
        if event.whole and not event.body:
            entry.remark, entry.resumes = "after its records", True
        elif record.is_frame:
            entry.remark = "of unknown type, skipped"
        elif event.output is None and not event.body:
            entry.remark = "emits nothing"
        elif event.output is not None and not self._plan.tagged:
            pairs = zip(self._plan.tables[0].type.members, event.output)
            values = (
                f"{member.name}={value_words(value, self._longest)}"
                for member, value in pairs
            )
            entry.notes.append(f"emits {', '.join(values)}")
        if event.body:
            entry.remark = f"and {counted(event.body, 'byte')} of records"
        return entry

    def _parts(
        self, record: Record, start: int, end: int, cells: Sequence[Any]
    ) -> list[Part]:
        data = self._data.read(
            start, min(end - start, self._plan.definition.max_record)
        )
        reader = partial(PartReader, self._probe, record)
        lines = getattr(self.parser, "_LINES", None)
        if not lines or record.kind in lines.kinds:
            return reader(data, start, cells, self._longest).parts()
        data = data.partition(lines.end)[0].removesuffix(b"\r")
        full, end = data.ljust(lines.width, lines.fill), start + len(data)
        return [
            replace(it, start=min(it.start, end), end=min(it.end, end))
            for it in reader(full, start, cells, self._longest).parts()
        ]

    def _drop(self, event: Dropped) -> Entry:
        drop, scene = event.drop, event.scene
        entry = Entry(
            "drop", drop.reason, event.start, event.end, drop.message, event.open
        )
        if scene and scene.status in (NO_MATCH, UNKNOWN):
            detected = self._candidates(scene)
            entry.reasons = [
                rule_out(self._probe, it, self._data, scene.offset, scene.cells)
                for it in detected[:_MOST_REASONS]
            ]
            if more := len(detected[_MOST_REASONS:]):
                entry.notes.append(f"also ruled out: {counted(more, 'more structure')}")
        if scene and scene.status not in (NO_MATCH, CHECK, TAIL):
            entry.parts = self._attempt(scene, event.end)
        entry.notes += self._notes(event)
        adviser = scene and scene.status != DISCARD and self._advisers.get(scene.level)
        if scene and adviser and self._advised < _MOST_ADVISED:
            self._advised += 1
            entry.hints = adviser.hints(scene, event.end)
        return entry

    def _candidates(self, scene: Scene) -> list[Record]:
        plan = self._plan.levels[scene.level]
        cell = plan.announced_cell or 0
        if not (plan.announced and scene.cells[cell]):
            return plan.detected
        named = plan.records[scene.cells[cell + 1]]
        return plan.views[named.name].detected if named.name in plan.views else [named]

    def _attempt(self, scene: Scene, end: int) -> list[Part]:
        """The fields of the structure that matched, as far as they lie in the drop."""
        parts = self._parts(
            self._plan.records[scene.kind], scene.offset, end, scene.cells
        )
        return parts if any(it.value for it in parts) else []

    def _named(self, kind: int) -> str:
        """With its place in the definition, which a carrier's structure lacks."""
        it = self._plan.records[kind].structure
        return (
            f"`{it.name}` ({it.location})" if it.name in self._own else f"`{it.name}`"
        )

    def _notes(self, event: Dropped) -> Iterator[str]:
        scene, previous = event.scene, event.previous
        if scene and scene.status not in (NO_MATCH, UNKNOWN, CHECK, TAIL):
            what = "announced records of " if scene.status == HELD else ""
            yield f"read as {what}{self._named(scene.kind)}"
        if previous:
            yield (
                f"previous record: {self._named(previous.kind)},"
                f" {counted(previous.end - previous.start, 'byte')} at offset {previous.start}"
            )
        elif event.within:
            yield "no record comes before it in its container"
        else:
            yield "no record comes before it"
        if event.drop.reason == "no-match" and scene and scene.level:
            yield "the rest of its container's records are dropped"
        elif event.drop.reason == "no-match" and not self._plan.sync:
            yield "the definition has no <sync>, so all the rest is dropped"
