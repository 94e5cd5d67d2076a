"""Row text for values: those that conditions test, and those that records hold."""

from __future__ import annotations

from struct import calcsize

from .... import types
from ....code import bare
from ....names import Namespace, identifier
from ....render import literal
from ...fields.meanings import Dotted
from ...fields.storage import Storage, plus
from ...fields.text import Text
from ...model import Compare, Submit, Variable, operands
from ...plan.layout import Loop, Nest, Node, Slot, When, walk_steps
from ...plan.records import Plan
from ...read.mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromVariable,
    Source,
    as_text,
)
from ..detection import anchor_name, position
from ..scan import ScanPrinter


class RowValuePrinter(ScanPrinter):
    BAD = "BAD_NUMBER"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        # The locals of the current record: unpacked items, checked values, lists and optionals.
        self._items: dict[Slot, list[str]] = {}
        self._stored: dict[Slot, str] = {}
        self._collected: dict[Node, str] = {}
        self._types: dict[Node, types.Type] = {}
        self._shared = Namespace()  # locals whose type differs by structure
        self.decodes_strictly = False
        read = _variables_read(plan)
        self.variable_names = {
            variable: self._shared.take(f"v_{identifier(variable.name)}")
            for variable in plan.definition.variables
            if variable in read
        }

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

    def value(self, node: Node) -> str:
        if isinstance(node, Nest):
            return record_text(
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


def targets(names: list[str]) -> str:
    return ", ".join(names) + "," * (len(names) == 1)


def tuple_text(values: list[str]) -> str:
    return f"({targets([bare(value) for value in values])})"


def record_text(class_name: str, values: list[str]) -> str:
    return f"new({class_name}, {tuple_text(values)})"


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
