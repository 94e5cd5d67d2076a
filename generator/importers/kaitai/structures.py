"""From types to structures: fields in order, with parameters and instances as computed fields."""

from __future__ import annotations

import keyword
import re
from collections.abc import Hashable
from dataclasses import replace

from ...binary.read.definition.limits import MAX_NESTING
from ...diagnostics import Location, Report
from ...names import Namespace, identifier
from ..source import SchemaProblem, malformed, too_deep, unsupported
from ..writer import Node, filler, node
from .attributes import AttributeReader
from .expressions import SCALARS, Translator
from .frames import Frame, Value
from .scalars import Part, enum_of, members
from .schema import Attribute, Type
from .syntax import Term

MAX_ELEMENTS = 100_000
MAX_CHAIN = 32
_CAN_FAIL = re.compile(r"[/%] (?![0-9.]*[1-9])|\[")
_COMPUTED = range(-(1 << 63), 1 << 63)


class Structures:
    def __init__(self, top: Type, report: Report) -> None:
        self._report, self._refused = report, set[Location]()
        self.nodes: list[Node] = []
        types = [it for file in top.files.values() for it in file.with_inner()]
        self._hidden = {name for it in types for name in it.spellings.values()}
        self._hidden |= {"", "variables", *keyword.kwlist}
        self._names = Namespace()
        self._alike: dict[Hashable, str] = {}
        self._open: list[Type] = [top]
        self._elements = self._chain = 0

    def pin(self, frame: Frame) -> str:
        """A name for its structure that no field hides."""
        wanted = identifier(frame.type.name)
        while frame.name in self._hidden:
            frame.name = self._names.take(wanted)
            wanted = f"{frame.type.name}_type"
        return frame.name

    def size_of(self, type: Type, at: Location) -> int | None:
        frame, kept = Frame(type), (self.nodes, self._alike, self._names)
        self.nodes, self._alike, self._names = [], {}, Namespace()
        self._fill(frame, at, [], None)
        self.nodes, self._alike, self._names = kept  # nothing nests the new ones
        return frame.reach.size

    def nest(self, frame: Frame, arguments: list[Term], caller: Translator) -> str:
        """The name of its structure; none if it has no fields."""
        self._fill(frame, caller.at, arguments, caller)
        if not frame.fields:
            return ""
        key = frame.type, frame.name, tuple(it.content for it in frame.fields)
        if key not in self._alike:
            self._alike[key] = str(self.add(frame).attributes["name"])
        return self._alike[key]

    def _fill(
        self,
        frame: Frame,
        at: Location,
        arguments: list[Term],
        caller: Translator | None,
    ) -> None:
        type = frame.type
        if type in self._open:
            help = "write out as many levels as you need, as types of their own"
            raise unsupported(f"the type `{type.name}`, which holds itself", at, help)
        if len(self._open) > MAX_NESTING:
            raise too_deep("types are nested", MAX_NESTING, at)
        if len(arguments) != len(type.params):
            message = (
                f"`{type.name}` has {len(type.params)} parameters, not {len(arguments)}"
            )
            raise malformed(message, at)
        self._count(1, at)
        self._open.append(type)
        try:
            for param, term in zip(type.params, arguments):
                assert caller
                self._bind(frame, param, replace(caller, viewer=frame), term)
            self.read(frame, type.seq)
        finally:
            self._open.pop()

    def add(self, frame: Frame) -> Node:
        type = frame.type
        name = frame.name or self._names.take(type.name)
        it = node("structure", type.at, *frame.fields, name=name, description=type.doc)
        self.nodes.append(it)
        return it

    def reserve(self, frame: Frame) -> None:
        """A record gets its type's name before a nested structure can."""
        frame.name = self._names.take(frame.type.name)

    def read(
        self, frame: Frame, seq: list[Attribute], owner: Frame | None = None
    ) -> None:
        """With an `owner`, the attributes stand apart from their type, whose names they use."""
        for it in seq:
            names = Translator(self, owner or frame, frame, it.at)
            reader = AttributeReader(it, names, self.nest)
            self._append(frame, it, reader.read())
            frame.kept_back += reader.kept_back
        self._end_bits(frame)
        if frame.kept_back:
            raise unsupported(
                "`_io.size - _io.pos` that leaves bytes unread", frame.type.at
            )
        for name in frame.type.instances:
            if name not in frame.members:
                self._compute_or_report(frame, name)

    def _compute_or_report(self, frame: Frame, name: str) -> None:
        """No other field's place depends on it, so one run can name all that must go."""
        chain = self._chain
        try:
            self.compute(frame, name)
        except SchemaProblem as it:
            if it.code != "unsupported":
                raise
            if it.at not in self._refused:
                self._refused.add(it.at)
                self._report.error(it.code, it.message, it.at, it.help)
            self._chain = chain
            frame.computing.clear()
            frame.refused[name] = it

    def _append(self, frame: Frame, attribute: Attribute, part: Part) -> None:
        at, before, own = attribute.at, frame.reach, part.reach
        if not part.bits:
            self._end_bits(frame)
        if own.opens_with_bits and before.ends_inside_byte:
            raise unsupported("bits that go on in a byte of another type or list", at)
        if before.takes_rest and (part.bits or own.size != 0):
            if not own.size or own.size > frame.kept_back:
                raise unsupported(
                    "a field after one that can run to the stream's end", at
                )
            frame.kept_back -= own.size
        if part.node:
            self._add_field(frame, attribute, part.node, part.value)
        size = own.size
        if part.bits and part.node:
            size, frame.bits = divmod(frame.bits + part.bits, 8)
            frame.bit_order = "lsb" if part.node.attributes["bitOrder"] else None
        before.size = (
            None if before.size is None or size is None else before.size + size
        )
        before.takes_rest |= own.takes_rest
        before.opens_with_bits |= before.may_be_absent and own.opens_with_bits
        before.ends_inside_byte &= own.may_be_absent
        before.ends_inside_byte |= own.ends_inside_byte
        before.may_be_absent &= own.may_be_absent

    def _end_bits(self, frame: Frame) -> None:
        if frame.bits:
            at, spare = frame.fields[-1].at, 8 - frame.bits
            frame.fields.append(filler(None, at, bits=spare, bitOrder=frame.bit_order))
            reach, frame.bits = frame.reach, 0
            reach.size = None if reach.size is None else reach.size + 1
            reach.ends_inside_byte = True

    def _add_field(
        self, frame: Frame, attribute: Attribute, field: Node, value: Value | None
    ) -> None:
        self._count(1 + len(field.children) + attribute.length // 8, attribute.at)
        if field.attributes.get("type") != "filler":
            field.set(name=attribute.name)
        frame.fields.append(field.set(description=attribute.text("doc")))
        if value:
            frame.members[attribute.name] = value

    def _count(self, elements: int, at: Location) -> None:
        self._elements += elements
        if self._elements > MAX_ELEMENTS:
            message = f"with each use of a type written out, there are over {MAX_ELEMENTS} fields"
            raise SchemaProblem("too-large", message, at)

    def _bind(
        self, frame: Frame, param: Attribute, caller: Translator, term: Term
    ) -> None:
        value = caller.value(term)
        if value.kind not in SCALARS:
            raise unsupported(f"a parameter that is a {value.kind}", param.at)
        if param.text("type") in ("f4", "f8") and value.kind == "int":
            value = Value("float", f"float({value.text})")
        self._add_computed(frame, param, value)

    def compute(self, frame: Frame, name: str) -> None:
        """Adds an instance to the frame, before the field that needs it."""
        self._count(1, frame.type.at)
        it = frame.type.instances[name]
        if "value" not in it.keys:
            help = "a parser reads from front to back; remove the instance, or move it to `seq`"
            raise unsupported(f"the instance `{name}`, which has a `pos`", it.at, help)
        for key in it.keys.keys() - {"value", "if", "enum", "doc", "doc-ref"}:
            raise malformed(f"`{key}` does not go with `value`", it.keys[key].at)
        if name in frame.computing:
            raise malformed(f"`{name}` depends on itself", it.at)
        if self._chain >= MAX_CHAIN:
            raise too_deep("instances read later ones", MAX_CHAIN, it.at)
        frame.computing.add(name)
        self._chain += 1
        names = Translator(self, frame, frame, it.at, has_position=False)
        when = names.read(it.keys["if"], "bool").text if "if" in it.keys else None
        value = names.read(it.keys["value"], *SCALARS)
        self._chain -= 1
        field = self._add_computed(frame, it, value).set(when=when)
        # Kaitai computes it on demand, so it does not stand in the record's way.
        if _CAN_FAIL.search(f"{value.text} {when}"):
            field.set(bad="null")

    def _add_computed(self, frame: Frame, attribute: Attribute, value: Value) -> Node:
        enum = enum_of(attribute, frame.type) or value.enum
        if enum and value.kind != "int":
            raise malformed("an `enum` needs an integer", attribute.at)
        field = node("field", attribute.at, value=value.text)
        if enum and not (value.is_field and enum is value.enum):
            field.set(type="int64").children += members(enum, _COMPUTED, attribute.at)
        own = Value(value.kind, enum=enum, encoding=value.encoding)
        self._add_field(frame, attribute, field, own)
        return field
