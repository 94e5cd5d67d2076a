"""Row text that takes bytes apart with `struct`, in as few calls as will do."""

from __future__ import annotations

from collections.abc import Iterator

from ....code import Code, bare, plus
from ....names import identifier
from ...fields.integers import Bits
from ...libraries import ITERTOOLS, STRUCT
from ...plan.layout import (
    Nest,
    Node,
    Run,
    Slot,
    anchor_name,
)
from ...plan.records import Record
from ...program import (
    Items,
)
from ...read.mapping import FromField
from ..python import (
    struct_method,
    targets,
)
from .values import Values, record_text


class Unpacker:
    def __init__(self, record: Record, values: Values) -> None:
        self._record, self._values, self._buffer = record, values, record.layout.buffer
        self.whole_record = ""  # the call that gives the record as it stands

    def run(self, run: Run) -> Code:
        slots = self._wanted(run)
        orders = _orders(slots)
        code: Code = []
        for order in orders if slots else ():
            group = [
                it for it in slots if (it.codec.storage.order or orders[0]) == order
            ]
            codes, names = self._values.format(group)
            call = f"{self._method(order, codes)}({self._buffer(run.anchor)}, {anchor_name(run.anchor)})"
            if len(orders) == 1 and self._is_whole_record(names):
                self.whole_record = call
            elif codes in ("B", "BB"):
                data, start = self._buffer(run.anchor), anchor_name(run.anchor)
                code += (
                    f"{it} = {data}[{plus(start, n)}]" for n, it in enumerate(names)
                )
            else:
                code.append(f"{targets(names)} = {call}")
        return [*code, *self._shared_bits(slots)]

    def _shared_bits(self, slots: list[Slot]) -> Iterator[str]:
        """A bit field that an expression reads, too, is cut out only once."""
        record, values = self._record, self._values
        for it in slots:
            is_shared, storage = it in record.consulted, it.codec.storage
            is_number = isinstance(storage, Bits) and storage.domain == "int"
            if is_shared and is_number and it in record.output:
                name = values.local("s", it)
                yield f"{name} = {bare(storage.stored(values.items[it]))}"
                values.taken[it] = name

    def slice(self, slot: Slot) -> Code:
        if slot not in self._record.read or slot in self._values.taken or slot.cases:
            return []
        name = self._values.local("b", slot)
        self._values.items[slot] = [name]
        return [f"{name} = data[{anchor_name(slot.anchor)} : at]"]

    def many_records(self) -> str:
        """`count` records from `pos` on, if one call can unpack them."""
        slots, size = (
            self._wanted(self._record.layout.lead),
            self._record.structure.min_size,
        )
        order, *others = _orders(slots)
        if others or not slots:
            return ""
        codes, names = self._values.format(slots, size)
        each = f"{self._method(order, codes, 'iter_unpack')}(data[pos : pos + count * {size}])"
        type, values = self._values.row()
        made = f"map(new, {ITERTOOLS.repeat}({type}), {each})"
        if values != names:
            made = f"[{record_text(type, values)} for {targets(names)} in {each}]"
        return made

    def whole_list(self, it: Items, count: str) -> str:
        """Its value without a loop, if there is such a way."""
        loop, item = it.loop, it.loop.item
        data, start = (
            self._buffer(loop.anchor),
            plus(anchor_name(loop.anchor), loop.offset),
        )
        if isinstance(item, Slot) and (bits := loop.field.bit_item):
            self._values.items[item] = ["item"]
            each, items = (
                bare(self._values.value(item)),
                bits.unpacked(data, start, count),
            )
            return items if each == "item" else f"[{each} for item in {items}]"
        if loop not in self._record.output:
            return ""
        if not (isinstance(item, Slot) and item.codec.as_is):
            return self._plain_records(it, start, count)
        order, (code,) = item.codec.storage.order, item.codec.storage.codes
        if loop.extent.fixed:
            return f"[*{struct_method('unpack_list', order, count + code)}({data}, {start})]"
        form = f'f"{order or "<"}{{{count}}}{code}"'
        return f"[*{STRUCT.unpack_from}({form}, {data}, {start})]"

    def _plain_records(self, it: Items, start: str, count: str) -> str:
        """A list without a loop, if `struct` gives each item's values as they are."""
        loop, item = it.loop, it.loop.item
        if type(item) is not Nest or len(it.steps) > 1 or not item.members:
            return ""
        slots = [m for m in item.members if isinstance(m, Slot) and m.codec.as_is]
        order, *others = _orders(slots)
        steers = not self._record.steering.isdisjoint(slots)
        if len(slots) < len(item.members) or others or steers:
            return ""
        codes, _ = self._values.format(slots, loop.stride)
        places = f"{start} : {start} + {count} * {loop.stride}"
        each = f"{self._method(order, codes, 'iter_unpack')}({self._buffer(loop.anchor)}[{places}])"
        kind = f"{ITERTOOLS.repeat}({self._values.class_of(item)})"
        return f"[*map(new, {kind}, {each})]"

    def _wanted(self, run: Run) -> list[Slot]:
        return [
            it
            for it in run.parts
            if isinstance(it, Slot) and it in self._record.read and not it.cases
        ]

    def _method(self, order: str, codes: str, method: str = "unpack_from") -> str:
        return struct_method(
            f"unpack_{identifier(self._record.name)}", order, codes, method
        )

    def _is_whole_record(self, names: list[str]) -> bool:
        """Whether these items are the record as it stands, and are needed for nothing else."""
        record = self._record
        paths = [it.path for it in record.sources if isinstance(it, FromField)]
        if not (paths and record.structure.fixed) or record.steering:
            return False
        as_is = all(_unpacks_as_is(record.layout.nodes[path]) for path in paths)
        return as_is and self._values.row()[1] == names


def _orders(slots: list[Slot]) -> list[str]:
    orders = (it.codec.storage.order for it in slots)
    return list(dict.fromkeys(filter(None, orders))) or ["<"]


def _unpacks_as_is(node: Node) -> bool:
    return isinstance(node, Slot) and node.codec.as_is
