"""Print how the scalars of one structure are checked, and how a run of them is packed.

A field's Python value is the local `f_name`. What `struct` takes for it is its *item*.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import groupby

from .....runtime.encode.values import Misfit
from ....code import Block, Code
from ....names import Namespace, identifier
from ....render import literal
from ...expressions import Expression, Fact, FieldRef, Item, Local, Variable
from ...fields.codec import Codec
from ...fields.integers import Bits, Int
from ...fields.orders import Switched
from ...fields.storage import Storage
from ...libraries import FORMS, STRUCT
from ...model import Condition
from ...plan.layout import Loop, Node, Slot
from ...plan.records import Plan, Record
from ..python import Read, python_text, struct_method
from .fills import Fills
from .formulas import operand_text


def refuse(problem: str, field: str = "", error: str = FORMS.EncodeError) -> str:
    arguments = f"{problem!r}, {field!r}" if field else repr(problem)
    return f"raise {error}({arguments})"


def dotted(node: Node) -> str:
    return ".".join(filter(None, node.path))


class Scalars:
    def __init__(self, plan: Plan, record: Record) -> None:
        self._plan, self.record = plan, record
        self.fills = Fills(record)
        self.item: dict[Slot, str] = {}
        self.settled: list[Condition] = []  # the tags that are checked already
        self.within: tuple[str, ...] = ()  # the nested record whose function is printed
        self._names = Namespace()
        self.named: dict[tuple[str, Node], str] = {}

    def local(self, prefix: str, node: Node) -> str:
        if isinstance(node, Slot) and node.extent and node.extent.measured:
            prefix = "s" if prefix == "b" else prefix  # its item is all its bytes
        if (prefix, node) not in self.named:
            stem = identifier(f"{prefix}_{'_'.join(node.path) or 'filler'}")
            self.named[prefix, node] = self._names.take(stem)
        return self.named[prefix, node]

    def text(self, expression: Expression) -> str:
        return python_text(expression, self._leaf)

    def _leaf(self, it: Read) -> str:
        if isinstance(it, FieldRef | Fact | Item):
            return operand_text(self, it)
        assert isinstance(it, Variable | Local)
        return f"cells[{self._plan.cell(it)}]" if isinstance(it, Variable) else it.name

    def read(self, slot: Slot) -> str:
        """The stored value. A field that is not filled in yet will be, when this runs."""
        item, storage = self.item.get(slot) or self.local("s", slot), slot.codec.storage
        if not slot.codec.writes_bytes:
            return item
        if not (code := storage.codes[0]).endswith("s"):
            item = f"{STRUCT.unpack_from}({(storage.order or '<') + code!r}, {item})[0]"
        return storage.stored([item])

    def set_number(self, slot: Slot, number: str) -> str:
        """Fill in a field with a stored value that is known to fit."""
        if slot in self.fills.given:
            return (
                f"{FORMS.require_given}({dotted(slot)!r}, {self.read(slot)}, {number})"
            )
        if slot.codec.writes_bytes:
            number = f"{slot.codec.storage.writer().name}({number})"
        self.item[slot] = self.local("s", slot)
        return f"{self.item[slot]} = {number}"

    def convert(self, slot: Slot) -> Code:
        """From the value of a field of fixed size to its item."""
        value, codec = self.local("f", slot), slot.codec
        if slot not in self.fills.claims and (check := self._tag(slot, value)):
            return check
        if packs_as_is(codec) and slot not in self.fills.observed:
            self.item[slot] = value
            return []
        self.item[slot] = self.local("s", slot)
        return write(codec, value, self.item[slot])

    def _tag(self, slot: Slot, value: str) -> Code:
        """A tag is only compared, since its item is known."""
        term = self.fills.tags.get(slot)
        with suppress(Misfit, OverflowError):
            tag = term and slot.codec.meant(term.values[0])
            if term and type(tag) in (int, str, bytes):
                self.item[slot] = literal(slot.codec.writer.write(tag))
                self.settled.append(term)
                wrong = refuse(f"is a tag, and must be {tag!r}", dotted(slot))
                return [Block(f"if {value} != {tag!r}", wrong)]
        return []

    def pack_run(self, parts: list[Slot | Loop], code: Code) -> list[str]:
        """Expressions for the run's bytes, one for each change of byte order."""
        calls: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        for _, sharing in groupby(parts, lambda part: part.offset):
            order, codes, items = self._packed(list(sharing), code)
            if order and calls[-1][0] not in ("", order):
                calls.append(("", [], []))
            before, all_codes, all_items = calls[-1]
            calls[-1] = (before or order, all_codes + codes, all_items + items)
        hint = f"pack_{identifier(self.record.name)}"
        return [
            f"{packer(order, ''.join(codes), hint)}({', '.join(items)})"
            for order, codes, items in calls
            if codes
        ]

    def _packed(
        self, parts: list[Slot | Loop], code: Code
    ) -> tuple[str, list[str], list[str]]:
        """The byte order, codes and items of a field, or of bit fields that share bytes."""
        part = parts[0]
        size = (
            part.field.min_size if isinstance(part, Loop) else part.codec.storage.size
        )
        if not any(it.field.name for it in parts):
            return "", [f"{size}x"], []
        if isinstance(part, Loop):
            return "", [f"{size}s"], [self.local("b", part)]
        storage = packed_as(part.codec)
        if isinstance(storage, Bits):
            named = (it for it in parts if isinstance(it, Slot) and it.field.name)
            item, storage = " | ".join(map(self._shifted, named)), storage.word
            if not has_own_code(Codec(storage)):
                code.append(f"{self.local('w', part)} = {item}")
                item = self.local("w", part)
        elif part.codec.writes_bytes:
            return "", [f"{size}s"], [self.item[part]]
        else:
            item = self.item[part]
        items = storage.split(item) if isinstance(storage, Int) else [item]
        return storage.order, storage.codes, items

    def _shifted(self, slot: Slot) -> str:
        assert isinstance(slot.codec.storage, Bits)
        return slot.codec.storage.shifted(self.item[slot])


def write(codec: Codec, value: str, item: str) -> Code:
    """Usual values take a quick way. The writer takes the others, or refuses them."""
    written = codec.writer.applied(value)
    if codec.is_plain and not codec.lenient:
        return codec.storage.quick_write(value, item, written)
    return [f"{item} = {written}"]


def alone(codec: Codec, item: str) -> str:
    """The bytes of one item."""
    storage = packed_as(codec)
    if codec.writes_bytes:
        return item
    if isinstance(storage, Int) and not has_own_code(codec):
        return storage.to_bytes(item)
    return f"{packer(storage.order, storage.codes[0])}({item})"


def packer(order: str, codes: str, hint: str = "pack") -> str:
    return struct_method(hint, order, codes, "pack")


def packed_as(codec: Codec) -> Storage:
    """An address is packed as the one integer that it is, however the parser unpacks it."""
    it = codec.storage
    return (
        Int(it.size, it.signed, it.big)
        if isinstance(it, Int) and not isinstance(it, Switched)
        else it
    )


def has_own_code(codec: Codec) -> bool:
    """Whether the item is a number that `struct` packs in one piece."""
    return not codec.writes_bytes and len("".join(packed_as(codec).codes)) == 1


def packs_as_is(codec: Codec) -> bool:
    """Whether `struct` checks all that there is to check."""
    storage = codec.storage
    whole = storage.domain in ("int", "float") and not isinstance(storage, Bits)
    return whole and codec.is_plain and not codec.writes_bytes
