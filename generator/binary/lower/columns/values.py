"""Lower the nodes of one structure's layout to columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import assert_never

from .... import types
from ....frozen import frozen
from ...columns import (
    AnyFlag,
    Cases,
    Column,
    Computed,
    EitherOrder,
    EvenOffsets,
    FloatSource,
    Listed,
    Lists,
    Mark,
    Meant,
    Noted,
    Nullable,
    Offsets,
    PerItem,
    Places,
    Repeated,
    Rows,
    Spread,
    Struct,
    UnlessBad,
    UnlessFilled,
    Vector,
)
from ...expressions import (
    Cell,
    Constant,
    Convert,
    Expression,
    Fact,
    FieldRef,
    Item,
    Local,
    Not,
    Variable,
    domain,
    parts,
)
from ...fields.codec import Codec
from ...fields.digits import Digits
from ...fields.floats import IbmFloat
from ...fields.orders import Switched
from ...fields.storage import Storage
from ...fields.text import Text, Utf16
from ...plan.layout import Derived, Loop, Nest, Node, Slot, UnionNest, When, anchor_name
from ...plan.records import Record
from ...plan.uses import list_at
from .needs import Needs, Passes


def scalar(
    needs: Needs,
    codec: Codec,
    places: Places,
    plain: Callable[[Storage, Places], Column],
) -> Column:
    unfilled = None
    if codec.null_fills:
        unfilled = UnlessFilled(places, bytes(codec.null_fills))
        needs.has_holes |= places.has_holes
        # Any bytes do for digits, and without holes the input needs no copy.
        if not (isinstance(codec.storage, Digits) and codec.valid_counts is None):
            needs.has_holes = True
            places = replace(places, at=unfilled, shifts=None)
    column = plain(codec.storage, places)
    return column if codec.is_plain else Meant(codec, column, unfilled)


@frozen
class Values:
    """Those of a structure's records, or of the items of one of their lists."""

    needs: Needs
    passes: Passes
    record: Record
    rows: Rows
    anchors: dict[int, Vector]  # those that need no marks
    level: Loop | None = None
    lists: tuple[Rows, ...] = ()  # the offsets of each level, down to this one
    there: Mark | None = None  # the flag of the optional field that they lie in
    is_bad: Vector | None = None  # whether a field that they lie in is None for that
    as_floats: bool = False  # whether a switch makes its lists of numbers `float64`

    def column(self, node: Node) -> Column:
        null = self.record.nulls.by_node.get(node)
        if not null or null.is_case:
            return self._good(node)
        self.needs.has_holes = True
        flag = self._mark(null.flag.name)
        is_bad = AnyFlag((self.is_bad, flag)) if self.is_bad else flag
        return Nullable(flag, True, replace(self, is_bad=is_bad)._good(node))

    def _good(self, node: Node) -> Column:
        match node:
            case Slot():
                return self._slot(node)
            case UnionNest() if node.union.shared:
                return self._cases(node, node.union.shared)
            case Nest():
                members = {it.field.name: self.column(it) for it in node.members}
                return Struct(self.rows, members)
            case When(item=item):
                # Where it is absent, a list has no items to read.
                self.needs.has_holes |= not isinstance(item, Loop)
                there = self._mark(f"has{node.anchor}")
                return Nullable(there, False, replace(self, there=there).column(item))
            case Loop():
                offsets = self._offsets(node)
                return Lists(offsets, self._items(node, offsets))
            case Derived():
                column = self._derived(node)
                if not node.formula.present:
                    return column
                return Nullable(self._mark(f"has{node.number}"), False, column)
        assert_never(node)

    def _mark(self, local: str, is_wide: bool = False) -> Mark:
        return self.needs.mark(self.record, self.level, Local(local), is_wide)

    def _at(self, anchor: int) -> Vector:
        return self.anchors.get(anchor) or self._mark(anchor_name(anchor))

    def _slot(self, it: Slot) -> Column:
        storage = it.codec.storage
        size: int | Vector = self._mark(f"n{it.anchor}") if it.extent else storage.size
        at = self._at(it.anchor)
        # Under a null, digits must fit their type, and text must not count as escaped.
        if self.is_bad and (it.codec.checked or isinstance(storage, Text | Utf16)):
            if isinstance(size, int):
                at = UnlessBad(at, self.is_bad, are_places=True)
            else:
                size = UnlessBad(size, self.is_bad)
        return scalar(self.needs, it.codec, Places(at, it.offset, size), self._plain)

    def _plain(self, storage: Storage, places: Places) -> Column:
        if not isinstance(storage, Switched):
            return self.passes.plain(storage, places, self.level, bool(self.there))
        cell = Cell(storage.by.cell)
        is_big = Convert("int", cell if storage.by.big_if else Not(cell))
        mark = self.needs.mark(self.record, None, is_big)
        return EitherOrder(storage, places, mark, self.lists)

    def _cases(self, it: UnionNest, type: types.Type) -> Column:
        as_floats = types.required(type) == types.List(types.Float(64))
        values = replace(self, as_floats=as_floats)
        named = (case for case in it.cases if case.field.name)
        cases = [(self._mark(f"has{it.anchor}"), values.column(it)) for it in named]
        return Cases(type, cases)

    def _offsets(self, loop: Loop) -> Rows:
        if not (loop.extent.fixed and loop.stride):
            return Offsets(self._mark(f"n{loop.anchor}"))
        if self.there:
            return Offsets(self.there, loop.extent.min)
        return EvenOffsets(self.rows, loop.extent.min)

    def _items(self, loop: Loop, offsets: Rows) -> Column:
        item, anchors = loop.item, dict[int, Vector]()
        if isinstance(item, Slot) and loop.field.bit_item:
            lists = Places(self._at(loop.anchor), loop.offset, offsets)
            return scalar(self.needs, item.codec, lists, self._plain)
        if loop.stride:
            at = self._at(loop.anchor)
            if listed := _listed_form(loop, self.as_floats):
                return Listed(Places(at, loop.offset, loop.stride), offsets, *listed)
            anchors[loop.item_anchor] = Spread(at, loop.offset, offsets, loop.stride)
        items = replace(self, rows=offsets, anchors=anchors, level=loop, there=None)
        is_bad = self.is_bad and PerItem(self.is_bad, offsets)
        return replace(items, lists=(*self.lists, offsets), is_bad=is_bad).column(item)

    def _derived(self, it: Derived) -> Column:
        codec, value = it.formula.codec, it.formula.value
        if isinstance(value, Constant):
            return Repeated(codec, value.value, self.rows)
        if not (
            all(map(self._has_column, parts(value))) and self.needs.gets_kernel(value)
        ):
            words: Vector = self._mark(f"word{it.number}", is_wide=True)
            if self.is_bad and domain(value) == "bytes":
                words = UnlessBad(words, self.is_bad)
            return Noted(codec, words, domain(value))
        fields = (part for part in parts(value) if isinstance(part, FieldRef))
        operands = {slot: self._operand(slot) for slot in map(self.record.slot, fields)}
        return Computed(codec, value, self.record, self.rows, operands)

    def _operand(self, it: Slot) -> Column:
        self.needs.has_holes |= bool(it.anchor)  # it may be optional
        storage = it.codec.storage
        return self._plain(
            storage, Places(self._at(it.anchor), it.offset, storage.size)
        )

    def _has_column(self, it: Expression) -> bool:
        """Whether there is one of numbers for it, with a row for each of the level's."""
        if isinstance(it, Variable | Fact | Item) or domain(it) == "bytes":
            return False
        if not isinstance(it, FieldRef):
            return True
        layout, slot = self.record.layout, self.record.slot(it)
        outwards = (it.path[:end] for end in range(len(it.path), 0, -1))
        lists = (list_at(layout, path) for path in outwards if path in layout.nodes)
        is_number = domain(it) != "bool" and not (
            slot.extent or it.codec.storage.checked
        )
        return is_number and next(filter(None, lists), None) is self.level


def _listed_form(
    loop: Loop, as_floats: bool
) -> tuple[types.Type | FloatSource, bool] | None:
    """With the byte order, if the items are plain numbers that can be taken a list at a time."""
    if not (isinstance(loop.item, Slot) and loop.item.codec.is_plain):
        return None
    storage = loop.item.codec.storage
    type, form = storage.type, storage.bit_form
    if isinstance(storage, IbmFloat) and storage.size == loop.stride == 4:
        return "IBM", storage.big
    if not form or form.width != 8 * loop.stride:
        return None
    if as_floats and form.signed and form.width == 32:
        return "IEEE" if isinstance(type, types.Float) else "SIGNED", form.big
    if as_floats and storage.name == "int16":
        return "SIGNED_SHORT", form.big
    is_whole = isinstance(type, types.Integer | types.Float) and type.bits == form.width
    return (type, form.big) if is_whole else None
