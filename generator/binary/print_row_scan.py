"""The scan of the row module: `struct` unpacks each run, and records are named tuples."""

from __future__ import annotations

from struct import calcsize

from .. import types
from ..code import Block, Code, bare
from ..names import Namespace, identifier
from ..render import comment, literal
from .layout import Loop, Nest, Node, Run, Slot, When, walk_steps
from .meanings import Codec, Dotted
from .model import Compare, SetVariable, Store, Submit, Variable, operands
from .plan import Plan, Record
from .print_checksums import row_checksum
from .print_detection import anchor_name, position
from .print_scan import ScanPrinter
from .read_mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromRecord,
    FromVariable,
    Source,
    as_text,
)
from .storage import Storage, plus
from .storage_text import Text

_MOST_LOCAL_COUNTERS = 32


class RowScanPrinter(ScanPrinter):
    BAD = "BAD_NUMBER"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._items: dict[
            Slot, list[str]
        ] = {}  # what is unpacked, in the current record
        self._stored: dict[Slot, str] = {}  # locals that hold checked values
        self._collected: dict[
            Node, str
        ] = {}  # locals that hold lists and optional values
        self._types: dict[Node, types.Type] = {}
        self._locals = Namespace()
        self._shared = Namespace()  # locals whose type differs by structure
        self.declarations: dict[str, str] = {}
        self._unpacked_whole = ""  # the call that gives the record as it stands
        self.decodes_strictly = False
        self.counters: dict[int, str] = {}
        read = _variables_read(plan)
        self.variable_names = {
            variable: self._shared.take(f"v_{identifier(variable.name)}")
            for variable in plan.definition.variables
            if variable in read
        }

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
            made = f"[{_record(type, values)} for {_targets(names)} in {each}]"
        limits = [f"(end - pos) // {size}", f"(stop - pos + {size - 1}) // {size}"]
        announced = record in plan.announced
        return [
            f"count = min({', '.join(limits + [f'cells[{cell}]'] * announced)})",
            Block("if not count", self.stop("SHORT", self.lead)),
            f"out += {made}",
            *[f"cells[{cell}] -= count"] * announced,
            f"counts[{record.kind}] += count",
            f"last = {record.kind}",
            f"pos += count * {size}",
            "continue",
        ]

    def _note_types(self, node: Node, type: types.Type) -> None:
        """The table's types have the class names."""
        self._types[node] = type = types.required(type)
        if isinstance(node, Nest):
            for member, part in zip(node.members, type.parts):
                self._note_types(member, part)
        elif not isinstance(node, Slot):
            self._note_types(
                node.item, type.parts[0] if isinstance(node, Loop) else type
            )

    def load(self, storage: Storage, anchor: int, offset: int) -> str:
        skipped, storage = storage.narrowed()
        base, offset = anchor_name(anchor), offset + skipped
        items = []
        for code in storage.codes:
            at, size = plus(base, offset), calcsize(f"<{code}")
            if code == "B":
                items.append(f"data[{at}]")
            elif code.endswith("s"):
                items.append(f"data[{at} : {plus(base, offset + size)}]")
            else:
                items.append(
                    f"{self._unpacker('unpack', storage.order, code)}(data, {at})[0]"
                )
            offset += size
        return storage.stored(items, self.constants)

    def read(self, slot: Slot) -> str:
        if slot in self._items:
            return slot.codec.storage.stored(self._items[slot], self.constants)
        return super().read(slot)

    def variable(self, variable: Variable) -> str:
        return self.variable_names[variable]

    def compare(self, comparison: Compare, left: str, right: str | None) -> str:
        if comparison.mask is not None:
            left = f"({left} & 0x{comparison.mask:X})"
        values = [literal(value) for value in comparison.values]
        if comparison.op == "between":
            return f"{values[0]} <= {left} <= {values[1]}"
        if comparison.op == "in":
            right = "{" + ", ".join(dict.fromkeys(values)) + "}"
        return f"{left} {comparison.op} {right or values[0]}"

    def _unpacker(self, hint: str, order: str, codes: str) -> str:
        return self.constants.name(
            hint, f"Struct({(order or '<') + codes!r}).unpack_from"
        )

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
                code.append(f"{_targets(names)} = {call}")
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

    def _is_null(self, slot: Slot, stored: str) -> str:
        codec, tests = slot.codec, []
        if codec.null_fill is not None:
            size = codec.storage.size
            raw = f"data[{position(slot)} : {position(slot, size)}]"
            if codec.storage.codes == [f"{size}s"]:
                raw = self._items[slot][0]
            filled = self.constants.name(
                "NULL", f"{bytes([codec.null_fill])!r} * {size}"
            )
            tests.append(f"{raw} == {filled}")
        if codec.null is not None:
            tests.append(f"{stored} == {literal(codec.null)}")
        return " or ".join(tests)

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
            test += f" and not ({self._is_null(slot, name)})"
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

    def value(self, node: Node) -> str:
        if isinstance(node, Nest):
            return _record(
                self._types[node].python, [self.value(it) for it in node.members]
            )
        if not isinstance(node, Slot):
            return self._collected[node]
        stored = self._stored.get(node) or self.read(node)
        value = self._quick_value(node, stored) or node.codec.value(
            stored, self.constants
        )
        return (
            f"(None if {self._is_null(node, stored)} else {value})"
            if node.codec.nullable
            else value
        )

    def _quick_value(self, slot: Slot, stored: str) -> str | None:
        """A shorter way to the same value, where there is one."""
        codec, storage, items = slot.codec, slot.codec.storage, self._items[slot]
        if isinstance(codec.meaning, Dotted):
            octets = items if storage.order == ">" else items[::-1]
            return 'f"' + ".".join(f"{{OCTETS[{octet}]}}" for octet in octets) + '"'
        if not isinstance(storage, Text):
            return None
        if storage.size == 1:
            each = codec.value(storage.stored(["raw"], self.constants), self.constants)
            source = f"{{raw: {each} for raw in SINGLE_BYTES}}"
            return f"{self.constants.name('LETTERS', source)}[{items[0]}]"
        # The scan decodes strictly until that fails, and then takes the record again.
        actions = self.record.structure.actions
        can_retry = actions[0] == Submit() and self.record.structure.submits == 1
        if storage.encoding == "utf-8" and not codec.meaning and can_retry:
            self.decodes_strictly = True
            return f"decode({stored})"
        return None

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
        return [f"values = {_tuple(values)}", f"out.append(new({type}, values))"]

    def _values(self) -> tuple[str, list[str]]:
        """The record's class and attributes."""
        assert self.record.table
        type = self.record.table.type
        return type.python, [
            self._attribute(*it) for it in zip(self.record.sources, type.parts)
        ]

    def _attribute(self, source: Source | None, type: types.Type) -> str:
        if source is None:
            return type.default
        if isinstance(source, FromField):
            value = self.value(self.record.layout.nodes[source.path])
        elif isinstance(source, FromVariable):
            value = source.variable.codec.value(
                self.variable(source.variable), self.constants
            )
        elif isinstance(source, FromConstant):
            value = literal(source.plain)
        elif isinstance(source, FromInput):
            value = f"inputs[{source.name!r}]"
        else:
            value = (
                "origin + pos" if source.fact == "offset" else "number + len(out) + 1"
            )
        if not as_text(source, type):
            return value
        spell = (
            "float32_text" if types.required(source.type) == types.Float(32) else "str"
        )
        if isinstance(source.type, types.Optional):
            return f"(None if {value} is None else {spell}({bare(value)}))"
        return f"{spell}({bare(value)})"

    def may_start(self, first: str, stop: str) -> str:
        reach = plus(stop, self.plan.entry_search.width - 1)
        return f"({reach} > end or _ENTRY.find(data, {first}, {reach}) < {stop})"

    def starts(self, at: str) -> str:
        return f"_ENTRY.fits(data, {at}, end)"


def _targets(names: list[str]) -> str:
    return ", ".join(names) + "," * (len(names) == 1)


def _tuple(values: list[str]) -> str:
    return f"({_targets([bare(value) for value in values])})"


def _record(class_name: str, values: list[str]) -> str:
    return f"new({class_name}, {_tuple(values)})"


def _orders(slots: list[Slot]) -> list[str]:
    return list(
        dict.fromkeys(filter(None, (it.codec.storage.order for it in slots)))
    ) or ["<"]


def _unpacks_as_is(node: Node) -> bool:
    if not isinstance(node, Slot):
        return False
    storage = node.codec.storage
    return node.codec == Codec(storage) and len("".join(storage.codes)) == 1


def _variables_read(plan: Plan) -> set[object]:
    read: set[object] = set()
    for record in (*plan.detected, *plan.announced):
        whens = (
            it.condition
            for it in walk_steps(record.layout.steps)
            if isinstance(it, When)
        )
        for condition in (record.structure.full_condition, *whens):
            read.update(operands(condition))
        read.update(
            it.variable for it in record.sources if isinstance(it, FromVariable)
        )
    return read
