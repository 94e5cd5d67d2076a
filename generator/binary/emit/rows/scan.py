"""The scan of the row module: `struct` unpacks each run, and records are named tuples."""

from __future__ import annotations

from .... import types
from ....code import Block, Code, bare, negated
from ....names import Namespace, identifier
from ....render import comment, literal
from ...fields.meanings import Codec
from ...fields.storage import plus
from ...model import SetVariable, Store, Submit
from ...plan.layout import Loop, Node, Run, Slot, When
from ...plan.records import Plan, Record
from ...read.mapping import FromField, FromRecord, as_text
from ..checksums import row_checksum
from ..detection import anchor_name, position
from .values import RowValuePrinter, record_text, targets, tuple_text

_MOST_LOCAL_COUNTERS = 32


class RowScanPrinter(RowValuePrinter):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._locals = Namespace()
        self._unpacked_whole = ""  # the call that gives the record as it stands
        self.declarations: dict[str, str] = {}
        self.counters: dict[int, str] = {}

    def body(self, record: Record, repeats: bool = False) -> Code:
        """`repeats`: the record is announced, or the only one that can come."""
        self._locals, self._unpacked_whole = Namespace(), ""
        if record.table:
            for source, member in zip(record.sources, record.table.type.members):
                if isinstance(source, FromField) and not as_text(source, member.type):
                    self._note_types(record.layout.nodes[source.path], member.type)
        self.record = record
        many = self._many() if repeats else None
        code = [f"# Structure: {comment(record.name)}", *(many or super().body(record))]
        self._items, self._stored = {}, {}
        return code

    def _many(self) -> Code | None:
        """All the records that have arrived at once, if nothing but their values matters."""
        record, structure, plan = self.record, self.record.structure, self.plan
        slots = self._wanted(record.layout.lead)
        plain = structure.fixed and structure.actions == (Submit(),) and record.table
        placed = any(isinstance(it, FromRecord) for it in record.sources) or any(
            isinstance(it, Loop)
            or it.field.checksum
            or (isinstance(it, Slot) and it.codec.null_fill is not None)
            for it in record.read
        )
        framed = structure.length or structure.fill or plan.blocks or record.checked
        if not (plain and slots) or placed or framed or len(_orders(slots)) > 1:
            return None
        size, cell = structure.min_size, plan.announced_cell
        layout, names = self._format(slots, _orders(slots)[0], size)
        each = self.constants.name(
            f"unpack_{identifier(record.name)}", f"Struct({layout!r}).iter_unpack"
        )
        each += f"(data[pos : pos + count * {size}])"
        type, values = self._values()
        made = f"map(new, repeat({type}), {each})"
        if values != names:
            made = f"[{record_text(type, values)} for {targets(names)} in {each}]"
        limits = [f"(end - pos) // {size}", f"(stop - pos + {size - 1}) // {size}"]
        announced = record in plan.announced
        return [
            f"count = min({', '.join(limits + [f'cells[{cell}]'] * announced)})",
            Block("if not count", self.stop("SHORT", self.lead)),
            f"out += {made}",
            *[f"cells[{cell}] -= count"] * announced,
            *self.count_doubt("count"),
            f"counts[{self.kind}] += count",
            f"last = {self.kind}",
            f"pos += count * {size}",
            "continue",
        ]

    def fetch(self, part: Run | Slot) -> Code:
        if isinstance(part, Slot):
            if part not in self.record.read:
                return []
            self._items[part] = [self._local("b", part)]
            return [f"{self._items[part][0]} = data[{position(part)} : at]"]
        slots = self._wanted(part)
        orders = _orders(slots)
        code: Code = []
        for order in orders if slots else ():
            group = [
                it for it in slots if (it.codec.storage.order or orders[0]) == order
            ]
            layout, names = self._format(group, order)
            unpack = self.constants.name(
                f"unpack_{identifier(self.record.name)}",
                f"Struct({layout!r}).unpack_from",
            )
            call = f"{unpack}(data, {anchor_name(part.anchor)})"
            if self._is_whole_record(names, len(orders)):
                self._unpacked_whole = call
            else:
                code.append(f"{targets(names)} = {call}")
        return code

    def _is_whole_record(self, names: list[str], calls: int) -> bool:
        """Whether what one call unpacks is the record as it stands, and is needed for nothing else."""
        record = self.record
        fields = [
            record.layout.nodes[it.path]
            for it in record.sources
            if isinstance(it, FromField)
        ]
        simple = (
            calls == 1
            and record.table
            and record.structure.fixed
            and not record.steering
        )
        return bool(
            simple
            and fields
            and all(map(_unpacks_as_is, fields))
            and self._values()[1] == names
        )

    def _wanted(self, run: Run) -> list[Slot]:
        return [
            it for it in run.parts if isinstance(it, Slot) and it in self.record.read
        ]

    def _format(
        self, slots: list[Slot], order: str, size: int = 0
    ) -> tuple[str, list[str]]:
        """The `struct` format of the slots, padded to `size`, and the locals for its items."""
        names: list[str] = []
        codes, offset = order, 0
        for before, slot in zip([slots[0], *slots], slots):
            if slot.offset < offset:  # a bit field in the same bytes as the one before
                self._items[slot] = self._items[before]
                continue
            storage = slot.codec.storage
            self._items[slot] = [self._local("f", slot) for _ in storage.codes]
            names += self._items[slot]
            codes += f"{slot.offset - offset}x" * (slot.offset > offset) + "".join(
                storage.codes
            )
            offset = slot.offset + storage.size
        return codes + f"{size - offset}x" * (size > offset), names

    def _local(self, prefix: str, node: Node) -> str:
        return self._locals.take(f"{prefix}_{identifier('_'.join(node.path))}")

    def check(self, slot: Slot) -> tuple[Code, str, Code]:
        storage, valid = slot.codec.storage, slot.codec.valid_counts
        prefix = "raw" if slot.extent else storage.type.python
        name = self._stored[slot] = self._local(prefix, slot)
        test = (
            storage.bad(name)
            if valid is None
            else f"not {valid[0]} <= {name} <= {valid[-1]}"
        )
        if slot.codec.nullable:
            test += f" and {negated(self._is_null(slot, name))}"
        repair: Code = [f"{name} = 0"] if slot.codec.meaning else []
        return [f"{name} = {self.read(slot)}"], test, repair

    def needs_items(self, loop: Loop) -> bool:
        return loop in self.record.output and not _unpacks_as_is(loop.item)

    def _collect(self, node: Loop | When, annotation: str) -> str:
        name = self._collected[node] = self._shared.take(
            f"c_{identifier('_'.join(node.path))}"
        )
        self.declarations[name] = annotation
        return name

    def items(self, loop: Loop, count: str, each: Block | None) -> Code:
        if loop not in self.record.output:
            return [each] if each else []
        name = self._collect(loop, self._types[loop].python)
        if each:
            append = f"{name}.append({bare(self.value(loop.item))})"
            return [f"{name} = []", Block(each.head, *each.body, append)]
        assert isinstance(loop.item, Slot)
        storage, at = (
            loop.item.codec.storage,
            plus(anchor_name(loop.anchor), loop.offset),
        )
        if loop.extent.fixed:
            unpack = self._unpacker(
                "unpack_list", storage.order, count + storage.codes[0]
            )
            return [f"{name} = list({unpack}(data, {at}))"]
        layout = f'f"{storage.order or "<"}{{{count}}}{storage.codes[0]}"'
        return [f"{name} = list(unpack_from({layout}, data, {at}))"]

    def optional(self, optional: When, present: Block) -> Code:
        if optional not in self.record.output:
            return [present]
        type = self._types.get(optional) or types.required(optional.field.type)
        name = self._collect(optional, f"{type.python} | None")
        return [
            f"{name} = None",
            Block(present.head, *present.body, f"{name} = {self.value(optional.item)}"),
        ]

    def counter(self) -> str:
        """Locals are quicker, but each costs every call of the scan."""
        if len(self.plan.detected) > _MOST_LOCAL_COUNTERS:
            return super().counter()
        return self.counters.setdefault(self.record.kind, f"count{self.record.kind}")

    def fails_checksum(self, slot: Slot) -> str:
        return f"excused != UNSUMMED and {super().fails_checksum(slot)}"

    def checksum(self, slot: Slot) -> str:
        start, end = self.covered(slot)
        return row_checksum(slot.field, f"data[{start} : {end}]", self.constants)

    def assign(self, action: SetVariable | Store) -> Code:
        if isinstance(action, Store):
            value = self.read(self.record.slot(action.source))
        else:
            value = literal(action.value)
        cell, name = (
            f"cells[{self.plan.cell(action.variable)}]",
            self.variable_names.get(action.variable),
        )
        return [" = ".join(filter(None, (name, cell, value)))]

    def submit(self) -> Code:
        type, values = self._values()
        if self._unpacked_whole:
            return [f"out.append(new({type}, {self._unpacked_whole}))"]
        self.declarations["values"] = "tuple[Any, ...]"
        return [f"values = {tuple_text(values)}", f"out.append(new({type}, values))"]

    def may_start(self, first: str, stop: str) -> str:
        reach = plus(stop, self.plan.entry_search.width - 1)
        return f"({reach} > end or _ENTRY.find(data, {first}, {reach}) < {stop})"

    def starts(self, at: str) -> str:
        return f"_ENTRY.fits(data, {at}, end)"


def _orders(slots: list[Slot]) -> list[str]:
    return list(
        dict.fromkeys(filter(None, (it.codec.storage.order for it in slots)))
    ) or ["<"]


def _unpacks_as_is(node: Node) -> bool:
    if not isinstance(node, Slot):
        return False
    storage = node.codec.storage
    return node.codec == Codec(storage) and len("".join(storage.codes)) == 1
