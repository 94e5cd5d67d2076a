"""The entries of binary data: each record's fields, and the story of each drop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...generator.binary.plan.layout import Derived, Loop, Slot
from ...generator.binary.plan.records import Plan, Record
from ...runtime.binary.rules import CHECK, HELD, NO_MATCH, TAIL, UNKNOWN
from .data import Data, Entry, Part, View, select
from .hints import Adviser
from .probe import MOST_ITEMS, Piece, Probe, field_value, parser_class
from .reasons import rule_out
from .trace import Dropped, Filled, Scene, Seen, is_padding, trace
from .words import amount, codec_words, value_words

_MOST_REASONS = 50
_MOST_ADVISED = 10  # drops


class BinaryInspector:
    def __init__(self, plan: Plan, data: Data) -> None:
        self.parser = parser_class(plan)
        self._plan = plan
        self._data = data
        self._probe = Probe(plan)
        self._adviser = Adviser(self._probe, self.parser, data)
        self._advised = 0

    def entries(self, mark: bytes, view: View) -> list[Entry]:
        events = select(trace(self.parser, self._probe, mark, self._data, view), view)
        return list(map(self._entry, events))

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
            it for it in parts if event.start <= it.start and it.end <= event.end
        ]
        if event.whole and not event.body:
            entry.remark, entry.resumes = "after its records", True
        elif record.is_frame:
            entry.remark = "of unknown type, skipped"
        elif event.output is None and not event.body:
            entry.remark = "emits nothing"
        elif event.output is not None and not self._plan.tagged:
            pairs = zip(self._plan.tables[0].type.members, event.output)
            values = (f"{member.name}={value_words(value)}" for member, value in pairs)
            entry.notes.append(f"emits {', '.join(values)}")
        if event.body:
            entry.remark = f"and {amount(event.body)} of records"
        return entry

    def _parts(
        self, record: Record, start: int, end: int, cells: Sequence[Any]
    ) -> list[Part]:
        data = self._data.read(
            start, min(end - start, self._plan.definition.max_record)
        )
        walk = self._probe.walk(record, data, cells)
        parts, reached = [], 0
        for piece in walk.pieces:
            if piece.start + piece.size > len(data):
                break
            is_empty = not (piece.size or piece.node.field.name)
            if is_empty and (
                piece.node.field.records or getattr(piece.node, "closes", None)
            ):
                continue
            if piece.start > reached:
                parts.append(
                    Part("...", "", "more items", start + reached, start + piece.start)
                )
            parts.append(self._part(piece, data, start, walk.fields_end))
            reached = max(reached, piece.start + piece.size)  # views overlap
        if reached < len(data):
            what = "not read" if reached >= walk.fields_end else "more items"
            parts.append(Part("...", "", what, start + reached, start + len(data)))
        return parts

    def _part(self, piece: Piece, data: bytes, origin: int, fields_end: int) -> Part:
        node, first, last = piece.node, piece.start, piece.start + piece.size
        if isinstance(node, Derived):
            value = piece.problem or value_words(piece.value)
            type = f"computed as `{node.formula.text}`"
            return Part(
                piece.name,
                value,
                type,
                origin + first,
                origin + last,
                bool(piece.problem),
            )
        slot = node.item if isinstance(node, Loop) else node
        assert isinstance(slot, Slot)
        value, bad, raw = "", False, data[first:last] + bytes(piece.zeros)
        try:
            if isinstance(node, Loop) and slot.field.name:
                value = self._items(slot, raw, piece.count)
            elif slot.field.name:
                value = value_words(field_value(slot, raw))
        except ValueError as error:
            value, bad = str(error), True
        if piece.problem:
            value, bad = f"{value}, which {piece.problem}", True
        if slot.field.checksum and fields_end:
            checksum, storage = slot.checksum
            covered = (
                data[last:fields_end]
                if checksum.after
                else data[checksum.start : first]
            )
            if value != str(right := checksum.of(covered, storage)):
                value, bad = f"{value}, but the bytes give {right} (0x{right:x})", True
        if not (isinstance(node, Loop) or slot.extent or piece.zeros):
            skipped, narrow = slot.codec.storage.narrowed()
            first, last = first + skipped, first + skipped + narrow.size
        name = piece.name if slot.field.name else "(filler)"
        name = "(records)" if slot.field.records else name
        type = codec_words(slot.codec) if slot.field.name else ""
        return Part(name, value, type, origin + first, origin + last, bad)

    def _items(self, slot: Slot, raw: bytes, count: int) -> str:
        shown, stride = min(count, MOST_ITEMS), len(raw) // max(count, 1)
        if bits := slot.field.bit_item:
            values = list(map(slot.codec.meant, bits.read_all(raw, shown)))
        else:
            places = (n * stride for n in range(shown))
            values = [field_value(slot, raw[at : at + stride]) for at in places]
        text = value_words(values)
        if count > MOST_ITEMS or text.endswith("..."):
            return f"{text.rstrip('.]')}...] ({amount(count, 'item')})"
        return text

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
                entry.notes.append(f"also ruled out: {amount(more, 'more structure')}")
        if scene and scene.status not in (NO_MATCH, CHECK, TAIL):
            entry.parts = self._attempt(scene, event.end)
        entry.notes += self._notes(event)
        if scene and not scene.level and self._advised < _MOST_ADVISED:
            self._advised += 1
            entry.hints = self._adviser.hints(scene, event.end)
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
        return parts if len(parts) > 1 or (parts and parts[0].name != "...") else []

    def _notes(self, event: Dropped) -> Iterator[str]:
        scene, previous = event.scene, event.previous
        if scene and scene.status not in (NO_MATCH, UNKNOWN, CHECK, TAIL):
            structure = self._plan.records[scene.kind].structure
            what = "announced records of " if scene.status == HELD else ""
            yield f"read as {what}`{structure.name}` ({structure.location})"
        if previous:
            structure = self._plan.records[previous.kind].structure
            yield (
                f"previous record: `{structure.name}` ({structure.location}),"
                f" {amount(previous.end - previous.start)} at offset {previous.start}"
            )
        else:
            yield "no record comes before it"
        if event.drop.reason == "no-match" and scene and scene.level:
            yield "the rest of its container's records are dropped"
        elif event.drop.reason == "no-match" and not self._plan.sync:
            yield "the definition has no <sync>, so all the rest is dropped"
