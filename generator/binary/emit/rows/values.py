"""Row text for one structure's values: those that conditions test, and those that records hold."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, assert_never

from .... import types
from ....code import Code, Library, bare, constant, plus
from ....names import Namespace, identifier
from ....render import literal
from ...expressions import Constant, Variable
from ...fields.addresses import Dotted
from ...fields.codec import is_nan
from ...fields.text import Text
from ...libraries import CHARACTERS, TYPING
from ...model import Submit
from ...plan.layout import (
    Case,
    Derived,
    Loop,
    Nest,
    Node,
    Slot,
    UnionNest,
    When,
    anchor_name,
)
from ...plan.records import Record
from ...read.mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromRecord,
    FromVariable,
    Source,
    as_text,
)
from ..operators import Spell, atom
from ..python import load, targets, text_function


@dataclass
class Scope:
    """The locals that all structures of one function share."""

    names: Namespace = field(default_factory=Namespace)
    variables: dict[Variable, str] = field(default_factory=dict)  # those that are read
    declarations: dict[str, str] = field(default_factory=dict)
    counters: dict[Record, str] = field(default_factory=dict)
    decodes_strictly: bool = False


class Values:
    def __init__(self, record: Record, scope: Scope, spell: Spell) -> None:
        self._record, self._scope, self._spell = record, scope, spell
        self._locals = Namespace()
        # The locals: unpacked items, checked values, and lists and optional fields.
        self.items: dict[Slot, list[str]] = {}
        self.stored: dict[Slot, str] = {}
        self.taken: dict[Slot, str] = {}  # stored values that have been worked out
        self._collected: dict[Node, str] = {}
        self._switches = {  # those whose cases share a type, and so a local
            case: it
            for it in record.output
            if isinstance(it, UnionNest) and it.union.shared
            for case in it.members
        }
        self._types: dict[Node, types.Type] = {}
        for source, type in zip(
            record.sources, record.table.type.parts if record.table else ()
        ):
            if isinstance(source, FromField) and not as_text(source, type):
                self._note_types(record.layout.nodes[source.path], type)

    def _note_types(self, node: Node, type: types.Type) -> None:
        """The table's types have the class names."""
        self._types[node] = type = types.required(type)
        if isinstance(node, UnionNest) and node.union.shared:
            for member in node.members:
                self._note_types(member, type)
        elif isinstance(node, Nest):
            for member, part in zip(node.members, type.parts):
                self._note_types(member, part)
        elif not isinstance(node, Slot | Derived):
            self._note_types(
                node.item, type.parts[0] if isinstance(node, Loop) else type
            )

    def class_of(self, nest: Nest) -> str:
        return self._types[nest].python

    def local(self, prefix: Literal["f", "b", "s"], node: Node) -> str:
        """For an item, bytes or a stored value. No other name of a module starts like these."""
        return self._locals.take(f"{prefix}_{identifier('_'.join(node.path))}")

    def collect(self, node: Loop | When) -> str:
        """Its type differs by structure, so it has a name of its own in the function."""
        name = self._scope.names.take(f"c_{identifier('_'.join(node.path))}")
        type = (self._types.get(node) or types.required(node.field.type)).python
        self._scope.declarations[name] = (
            type if isinstance(node, Loop) else f"{type} | None"
        )
        self._collected[node] = name
        return name

    def optional(self, node: When) -> tuple[Code, str]:
        """What makes its local None, and what sets that where it is there."""
        value, owner = self.value(node.item), self._switches.get(node, node)
        if isinstance(node, Case) and node.needs_floats:
            value = (
                f"list(map(float, {value}))" if node.field.count else f"float({value})"
            )
        before: Code = []
        if owner not in self._collected:
            self._collected[owner] = self.collect(node)
            before = [f"{self._collected[owner]} = None"]
        return before, f"{self._collected[owner]} = {value}"

    def hold(self, node: Derived) -> str:
        """The local for a computed field."""
        name = self._scope.names.take(f"c_{identifier('_'.join(node.path))}")
        self._scope.declarations[name] = TYPING.Any
        self._collected[node] = name
        return name

    def _computed(self, node: Derived) -> str:
        formula, spell = node.formula, self._spell
        if formula.codec.meaning or formula.domain == "bytes":
            value = formula.codec.value(atom(formula.value, spell))
            if isinstance(formula.value, Constant):
                value = constant("VALUE", value)
        else:
            value = spell(formula.value)
        return (
            f"({value} if {spell(formula.present)} else None)"
            if formula.present
            else value
        )

    def format(self, slots: list[Slot], size: int = 0) -> tuple[str, list[str]]:
        """The `struct` codes of the slots, padded to `size`, and the locals for their items."""
        names: list[str] = []
        codes, offset = "", 0
        for before, slot in zip([slots[0], *slots], slots):
            if slot.offset < offset:  # a bit field in the same bytes as the one before
                self.items[slot] = self.items[before]
                continue
            storage = slot.codec.storage
            self.items[slot] = [self.local("f", slot) for _ in storage.codes]
            names += self.items[slot]
            codes += _gap(slot.offset - offset) + "".join(storage.codes)
            offset = slot.offset + storage.size
        return codes + _gap(size - offset), names

    def read(self, slot: Slot) -> str:
        """The stored value."""
        if slot in self.taken:
            return self.taken[slot]
        if slot in self.items:
            return slot.codec.storage.stored(self.items[slot])
        return load(slot.codec.storage, anchor_name(slot.anchor), slot.offset)

    def null_tests(self, slot: Slot, stored: str, op: str) -> list[str]:
        codec, size, tests = slot.codec, slot.codec.storage.size, []
        for fill in codec.null_fills:
            start, end = (
                plus(anchor_name(slot.anchor), slot.offset + n) for n in (0, size)
            )
            unpacked = codec.storage.codes == [f"{size}s"]
            raw = (
                self.items[slot][0]
                if unpacked
                else f"{self._record.layout.buffer(slot.anchor)}[{start} : {end}]"
            )
            filled = constant("NULL", f"{bytes([fill])!r} * {size}")
            tests.append(f"{raw} {op} {filled}")
        for null in codec.nulls:
            if is_nan(null):
                tests.append(
                    f"{'' if op == '==' else 'not '}{Library('math').isnan}({stored})"
                )
            else:
                tests.append(f"{stored} {op} {literal(null)}")
        return tests

    def value(self, node: Node) -> str:
        null, value = self._record.nulls.by_node.get(node), self._good_value(node)
        return f"(None if {null.flag.name} else {value})" if null else value

    def _good_value(self, node: Node) -> str:
        if isinstance(node, UnionNest) and node.union.shared:
            return self._collected[node]
        if isinstance(node, Nest):
            members = [self.value(it) for it in node.members]
            return record_text(self._types[node].python, members)
        if isinstance(node, Derived):
            return self._collected.get(node) or self._computed(node)
        if not isinstance(node, Slot):
            return self._collected[node]
        stored = self.stored.get(node) or self.read(node)
        value = self._quick_value(node, stored) or node.codec.value(stored)
        is_null = " or ".join(self.null_tests(node, stored, "=="))
        return f"(None if {is_null} else {value})" if is_null else value

    def _quick_value(self, slot: Slot, stored: str) -> str | None:
        """A shorter way to the same value, where there is one."""
        codec, storage, items = slot.codec, slot.codec.storage, self.items[slot]
        if isinstance(codec.meaning, Dotted):
            octets = items if storage.order == ">" else items[::-1]
            return (
                'f"' + ".".join(f"{{{CHARACTERS.OCTETS}[{it}]}}" for it in octets) + '"'
            )
        if not isinstance(storage, Text):
            return None
        if storage.size == 1:
            each = codec.value(storage.stored(["raw"]))
            source = f"{{raw: {each} for raw in {CHARACTERS.SINGLE_BYTES}}}"
            return f"{constant('LETTERS', source)}[{items[0]}]"
        # The scan decodes strictly until that fails, and then takes the record again.
        structure = self._record.structure
        can_retry = structure.actions[0] == Submit() and structure.submits == 1
        if storage.encoding == "utf-8" and not codec.meaning and can_retry:
            self._scope.decodes_strictly = True
            return f"decode({bare(stored)})"
        return None

    def row(self) -> tuple[str, list[str]]:
        """The record's class and attributes."""
        assert self._record.table
        type = self._record.table.type
        pairs = zip(self._record.sources, type.parts)
        return type.python, [self._attribute(*it) for it in pairs]

    def _attribute(self, source: Source | None, type: types.Type) -> str:
        if source is None:
            return type.default
        value = self._source(source)
        if not as_text(source, type):
            return value
        spelled = f"{text_function(source.type)}({bare(value)})"
        is_optional = isinstance(source.type, types.Optional)
        return f"(None if {value} is None else {spelled})" if is_optional else spelled

    def _source(self, it: Source) -> str:
        match it:
            case FromField():
                return self.value(self._record.layout.nodes[it.path])
            case FromVariable():
                return it.variable.codec.value(self._scope.variables[it.variable])
            case FromConstant():
                return literal(it.plain)
            case FromInput():
                return f"inputs[{it.name!r}]"
            case FromRecord():
                return (
                    "origin + pos" if it.fact == "offset" else "number + len(out) + 1"
                )
        assert_never(it)


def _gap(size: int) -> str:
    return f"{size}x" if size > 0 else ""


def record_text(class_name: str, values: list[str]) -> str:
    return f"new({class_name}, ({targets([bare(value) for value in values])}))"
