"""Print how scalars are checked and how a run of them is packed.

A field's Python value is the local `f_name`. What `struct` takes for it is its *item*.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import groupby

from ...runtime.encode_values import Misfit
from ..code import Block, Code
from ..names import Namespace, identifier
from ..render import literal
from .encoder_fills import Fills
from .encoder_values import (
    EncoderConstants,
    gives_bytes,
    is_short_text,
    python_value,
    storage_writer,
    writer_for,
)
from .layout import Loop, Node, Run, Slot
from .meanings import Codec
from .model import Condition, Variable
from .plan import Plan, Record
from .print_row_scan import RowScanPrinter
from .storage_numbers import Bits, Bool, Float, Int
from .storage_text import Blob, Text

_ASCII_SUPERSETS = ("utf-8", "ascii", "iso8859-1", "iso8859-15", "cp1252")


def refuse(problem: str, field: str = "", error: str = "EncodeError") -> str:
    return f"raise {error}({problem!r}{f', {field!r}' * bool(field)})"


def dotted(node: Node) -> str:
    return ".".join(filter(None, node.path))


class ScalarPrinter(RowScanPrinter):
    """Conditions and actions are printed as for the parser, but read items."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.constants = EncoderConstants()
        self.item: dict[Slot, str] = {}

    def begin(self, record: Record) -> None:
        self.record = record
        self.fills = Fills(record)
        self.settled: list[Condition] = []  # the tags that are checked already
        self._names = Namespace()
        self._named: dict[tuple[str, Node], str] = {}

    def local(self, prefix: str, node: Node) -> str:
        if (prefix, node) not in self._named:
            stem = identifier(f"{prefix}_{'_'.join(node.path) or 'filler'}")
            self._named[prefix, node] = self._names.take(stem)
        return self._named[prefix, node]

    def variable(self, variable: Variable) -> str:
        return f"cells[{self.plan.cell(variable)}]"

    def read(self, slot: Slot) -> str:
        if slot not in self.item:
            return super().read(slot)
        item, storage = self.item[slot], slot.codec.storage
        if not gives_bytes(slot.codec):
            return item
        if isinstance(storage, Float | Bool):
            return (
                f"unpack_from({(storage.order or '<') + storage.codes[0]!r}, {item})[0]"
            )
        return storage.stored([item], self.constants)

    def writer(self, codec: Codec) -> str:
        return writer_for(codec).name(self.constants)

    def set_number(self, slot: Slot, number: str) -> str:
        """Fill in a field with a stored value that is known to fit."""
        if gives_bytes(slot.codec):
            number = (
                f"{storage_writer(slot.codec.storage).name(self.constants)}({number})"
            )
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
        item = f"{self.writer(codec)}({value})"
        if quick := _quick_way(codec, value):
            item = f"{quick} else {item}"
        self.item[slot] = self.local("s", slot)
        return [f"{self.item[slot]} = {item}"]

    def _tag(self, slot: Slot, value: str) -> Code:
        """A tag is only compared, since its item is known."""
        term = self.fills.tags.get(slot)
        with suppress(Misfit, OverflowError):
            tag = term and python_value(slot.codec, term.values[0])
            if term and type(tag) in (int, str, bytes):
                self.item[slot] = literal(writer_for(slot.codec).write(tag))
                self.settled.append(term)
                wrong = refuse(f"is a tag, and must be {tag!r}", dotted(slot))
                return [Block(f"if {value} != {tag!r}", wrong)]
        return []

    def alone(self, codec: Codec, item: str) -> str:
        """The bytes of one item."""
        storage = codec.storage
        if gives_bytes(codec):
            return item
        if isinstance(storage, Int) and not has_own_code(codec):
            return _to_bytes(item, storage)
        return f"{self._packer(storage.order, storage.codes[0])}({item})"

    def _packer(self, order: str, codes: str, hint: str = "pack") -> str:
        return self.constants.name(hint, f"Struct({(order or '<') + codes!r}).pack")

    def pack_run(self, run: Run, code: Code) -> list[str]:
        """Expressions for the run's bytes, one for each change of byte order."""
        calls: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        for _, sharing in groupby(run.parts, lambda part: part.offset):
            order, codes, items = self._packed(list(sharing), code)
            if order and calls[-1][0] not in ("", order):
                calls.append(("", [], []))
            before, all_codes, all_items = calls[-1]
            calls[-1] = (before or order, all_codes + codes, all_items + items)
        hint = f"pack_{identifier(self.record.name)}"
        return [
            f"{self._packer(order, ''.join(codes), hint)}({', '.join(items)})"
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
        storage = part.codec.storage
        if isinstance(storage, Bits):
            named = (it for it in parts if isinstance(it, Slot) and it.field.name)
            item, storage = " | ".join(map(self._shifted, named)), storage.word
            if not has_own_code(Codec(storage)):
                code.append(f"{self.local('w', part)} = {item}")
                item = self.local("w", part)
        elif gives_bytes(part.codec):
            return "", [f"{size}s"], [self.item[part]]
        else:
            item = self.item[part]
        items = _split(item, storage) if isinstance(storage, Int) else [item]
        return storage.order, storage.codes, items

    def _shifted(self, slot: Slot) -> str:
        item, bits = self.item[slot], slot.codec.storage
        assert isinstance(bits, Bits)
        if bits.signed:
            item = f"({item} & 0x{(1 << bits.width) - 1:X})"
        return f"{item} << {bits.shift}" if bits.shift else item


def has_own_code(codec: Codec) -> bool:
    """Whether the item is a number that `struct` packs in one piece."""
    return not gives_bytes(codec) and len("".join(codec.storage.codes)) == 1


def packs_as_is(codec: Codec) -> bool:
    """Whether `struct` checks all that there is to check."""
    storage = codec.storage
    simple = isinstance(storage, Int | Float) and storage.size <= 8
    return simple and codec == Codec(storage)


def _quick_way(codec: Codec, value: str) -> str:
    """`item if test`, for the usual values. The writer takes the others."""
    storage = codec.storage
    if codec != Codec(storage):
        return ""
    if storage.domain == "bool":
        return f"{value} if type({value}) is bool"
    if isinstance(storage, Int | Bits):
        low, high = storage.range[0], storage.range[-1]
        return f"{value} if type({value}) is int and {low} <= {value} <= {high}"
    if isinstance(storage, Blob):
        return f"{value} if type({value}) is bytes and len({value}) == {storage.size}"
    if (
        isinstance(storage, Text)
        and storage.encoding in _ASCII_SUPERSETS
        and not (storage.trim or storage.trim_start or is_short_text(storage))
    ):
        fits = f'len({value}) <= {storage.size} and "\\0" not in {value}'
        return f"{value}.encode() if {value}.isascii() and {fits}"
    return ""


def _to_bytes(item: str, storage: Int) -> str:
    order = "big" if storage.big else "little"
    return f"int.to_bytes({item}, {storage.size}, {order!r}{', signed=True' * storage.signed})"


def _split(item: str, storage: Int) -> list[str]:
    """An item for each of `storage.codes`. Packing the top one checks the range."""
    if storage.size > 8:
        return [_to_bytes(item, storage)]
    sizes = [size for size in (1, 2, 4, 8) if storage.size & size]
    items = []
    for place, size in enumerate(sizes):
        shift = 8 * sum(sizes[place + 1 :])
        text = f"{item} >> {shift}" if shift else item
        items.append(f"{text} & 0x{(1 << 8 * size) - 1:X}" if place else text)
    return items if storage.big else items[::-1]
