"""The fields of one binary record, as they are shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...generator.binary.conditions import operands
from ...generator.binary.fields.integers import Bits
from ...generator.binary.model import FieldRef
from ...generator.binary.plan.layout import Case, Derived, Loop, Slot
from ...generator.binary.plan.records import Record
from ...generator.diagnostics import counted
from .data import Part
from .probe import MOST_ITEMS, Piece, Probe, field_value
from .words import codec_words, union_words, value_words

_ITEM_WIDTH = 10  # a list gets an item for so many characters of the longest value


class PartReader:
    """`data` starts with the record, at the offset `origin`. Values have `longest` characters."""

    def __init__(
        self,
        probe: Probe,
        record: Record,
        data: bytes,
        origin: int,
        cells: Sequence[Any],
        longest: int,
    ) -> None:
        self._walk = probe.walk(record, data, cells)
        self._layout, self._data = record.layout, data
        self._origin, self._longest = origin, longest

    def parts(self) -> list[Part]:
        parts, reached = [], 0
        for piece in self._walk.pieces:
            if piece.start + piece.size > len(self._data):
                break
            if not (piece.size or piece.node.field.name):
                continue
            if piece.start > reached:
                parts.append(self._gap("more items", reached, piece.start))
            parts.append(self._in_context(self._part(piece), piece))
            reached = max(reached, piece.start + piece.size)  # views overlap
        if reached < len(self._data):
            what = "not read" if reached >= self._walk.fields_end else "more items"
            parts.append(self._gap(what, reached, len(self._data)))
        return parts

    def _gap(self, what: str, start: int, end: int) -> Part:
        return Part("...", "", what, self._origin + start, self._origin + end)

    def _span(self, piece: Piece) -> tuple[int, int]:
        start, size, node = self._origin + piece.start, piece.size, piece.node
        if isinstance(node, Slot) and not (node.extent or piece.zeros):
            skipped, narrow = node.codec.storage.narrowed()
            start, size = start + skipped, narrow.size
        return start, start + size

    def _part(self, piece: Piece) -> Part:
        node, (start, end) = piece.node, self._span(piece)
        if isinstance(node, Derived):
            return self._computed(piece, node)
        slot = node.item if isinstance(node, Loop) else node
        assert isinstance(slot, Slot)
        if not slot.field.name:
            name = "(records)" if slot.field.records else "(filler)"
            return Part(name, "", "", start, end)
        if slot.cases:
            return Part(
                piece.name,
                "",
                union_words(slot.cases[0].union),
                start,
                end,
                heads=True,
            )
        value, bad = self._value(piece, slot)
        part = Part(piece.name, value, codec_words(slot.codec), start, end, bad)
        if isinstance(node, Loop):
            bits = slot.field.bit_item
            each = f", {counted(bits.width, 'bit')} each" if bits else ""
            return replace(part, type=f"{piece.count:,} × {part.type}{each}")
        if isinstance(storage := slot.codec.storage.narrowed()[1], Bits):
            raw = self._data[start - self._origin : end - self._origin]
            type = f"{part.type}, {counted(storage.width, 'bit')}"
            bits_shown = _bit_pattern(storage, raw)
            return replace(part, type=type, first_bit=storage.first, bits=bits_shown)
        return part

    def _computed(self, piece: Piece, node: Derived) -> Part:
        named = {it.path for it in operands(node.formula) if isinstance(it, FieldRef)}
        sources = {
            it.node.path: self._span(it)
            for it in (self._walk.pieces if named else ())
            if it.node.path in named and it.start < piece.start
        }
        return Part(
            piece.name,
            piece.problem or value_words(piece.value, self._longest),
            f"computed as `{node.formula.text}`",
            *self._span(piece),
            bad=bool(piece.problem),
            sources=tuple(sources.values()),
        )

    def _value(self, piece: Piece, slot: Slot) -> tuple[str, bool]:
        """In words, and whether it is bad."""
        first, last = piece.start, piece.start + piece.size
        raw, bad = self._data[first:last] + bytes(piece.zeros), False
        try:
            if isinstance(piece.node, Loop):
                value = self._items(slot, raw, piece.count)
            else:
                value = value_words(field_value(slot, raw), self._longest)
        except ValueError as error:
            value, bad = str(error), True
        if piece.problem:
            value, bad = f"{value}, which {piece.problem}", True
        if slot.field.checksum and self._walk.fields_end:
            checksum, storage = slot.checksum
            covered = (
                self._data[last : self._walk.fields_end]
                if checksum.after
                else self._data[checksum.start : first]
            )
            if value != str(right := checksum.of(covered, storage)):
                value, bad = f"{value}, but the bytes give {right} (0x{right:x})", True
        return value, bad

    def _items(self, slot: Slot, raw: bytes, count: int) -> str:
        shown = min(count, max(MOST_ITEMS, self._longest // _ITEM_WIDTH))
        stride = len(raw) // max(count, 1)
        if bits := slot.field.bit_item:
            values = list(map(slot.codec.meant, bits.read_all(raw, shown)))
        else:
            places = (n * stride for n in range(shown))
            values = [_item_value(slot, raw[at : at + stride]) for at in places]
        text = value_words(values, self._longest)
        if count > shown or text.endswith("..."):
            return f"{text.rstrip('.]')}...] ({counted(count, 'item')})"
        return text

    def _in_context(self, part: Part, piece: Piece) -> Part:
        """Named as in the output, with what chose it and what `bad="null"` makes of it."""
        path, names, nulled = piece.node.path, list(piece.names), ""
        for depth, name in enumerate(path, 1):
            node = self._layout.nodes.get(path[:depth])
            # The last name of a case starts with those of the unions around it.
            for dot in (
                n for n, it in enumerate(name) if it == "." and isinstance(node, Case)
            ):
                union = self._layout.nodes.get((*path[: depth - 1], name[:dot]))
                if union and union.field.lenient:
                    nulled = ".".join((*names[: depth - 1], name[:dot]))
            if isinstance(node, Case) and node.union.selector:
                if node.union.shared:
                    switch = name.removesuffix(f".{node.field.name}")
                    names[depth - 1] = switch + names[depth - 1].removeprefix(name)
                if depth == len(path) and not part.heads:
                    chosen = f"chosen by `{node.union.selector.text}`"
                    part = replace(part, type=f"{part.type}, {chosen}")
            if node and node.field.lenient:
                nulled = ".".join(names[:depth])
        if nulled and part.bad:
            what = "it" if nulled == ".".join(names) else f"`{nulled}`"
            part = replace(part, value=f"{part.value}, so {what} is null")
        return replace(part, name=".".join(names)) if part.name == piece.name else part


def _item_value(slot: Slot, raw: bytes) -> Any:
    try:
        return field_value(slot, raw)
    except ValueError:
        if not slot.field.lenient:
            raise
        return None


def _bit_pattern(storage: Bits, raw: bytes) -> str:
    """The bytes in binary, with a dot for each bit of another field."""
    own = range(storage.first, storage.first + storage.width)
    places = range(8) if storage.big else range(7, -1, -1)
    return " ".join(
        "".join(
            digit if 8 * n + place in own else "."
            for digit, place in zip(f"{byte:08b}", places)
        )
        for n, byte in enumerate(raw)
    )
