"""Print how scalars are checked and how a run of them is packed.

A field's Python value is the local `f_name`. What `struct` takes for it is its *item*.
"""

from __future__ import annotations

import ast
from contextlib import suppress
from itertools import groupby

from .....runtime.encode.values import Misfit
from ....code import Block, Code
from ....names import Namespace, identifier
from ....render import literal
from ...fields.meanings import Codec
from ...fields.numbers import Bits, Bool, Float, Int
from ...fields.storage import Constants
from ...fields.text import Blob, Text
from ...model import Condition, Variable
from ...plan.layout import Loop, Node, Slot
from ...plan.records import Plan, Record
from ..rows.scan import RowScanPrinter
from .fills import Fills
from .values import (
    gives_bytes,
    is_short_text,
    packed_as,
    python_value,
    storage_writer,
    writer_for,
)

_OPPOSITES: dict[type, type[ast.cmpop]] = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
}
# The arguments of `str.encode`, for the encodings that it need not look up.
_QUICK_ENCODINGS = {"utf-8": "", "ascii": '"ascii"', "iso8859-1": '"latin-1"'}


def refuse(problem: str, field: str = "", error: str = "EncodeError") -> str:
    return f"raise {error}({problem!r}{f', {field!r}' * bool(field)})"


def dotted(node: Node) -> str:
    return ".".join(filter(None, node.path))


def negated(test: str) -> str:
    """`test` is from `holds`, which puts `and` and `or` in parentheses."""
    match ast.parse(test, mode="eval").body:
        case ast.UnaryOp(ast.Not()):
            return test.removeprefix("not ")
        case ast.Compare(left, [op], right) if type(op) in _OPPOSITES:
            return ast.unparse(ast.Compare(left, [_OPPOSITES[type(op)]()], right))
    return f"not {test}"


def enclosed(test: str) -> str:
    joined = isinstance(ast.parse(test, mode="eval").body, ast.BoolOp)
    return test if joined else f"({test})"


class CellsPrinter(RowScanPrinter):
    """Prints conditions and actions as for the parser, but keeps variables only in `cells`."""

    def __init__(self, plan: Plan, constants: Constants) -> None:
        super().__init__(plan)
        self.constants = constants
        self.variable_names = {}

    def variable(self, variable: Variable) -> str:
        return f"cells[{self.plan.cell(variable)}]"

    def submit(self) -> Code:
        return []


class ScalarPrinter(CellsPrinter):
    def begin(self, record: Record) -> None:
        self.record = record
        self.fills = Fills(record)
        self.item: dict[Slot, str] = {}
        self.settled: list[Condition] = []  # the tags that are checked already
        self._names = Namespace()
        self._named: dict[tuple[str, Node], str] = {}

    def local(self, prefix: str, node: Node) -> str:
        if (prefix, node) not in self._named:
            stem = identifier(f"{prefix}_{'_'.join(node.path) or 'filler'}")
            self._named[prefix, node] = self._names.take(stem)
        return self._named[prefix, node]

    def read(self, slot: Slot) -> str:
        """The stored value. A field that is not filled in yet will be, when this runs."""
        item, storage = self.item.get(slot) or self.local("s", slot), slot.codec.storage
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
        self.item[slot] = self.local("s", slot)
        return self.write(codec, value, self.item[slot])

    def write(self, codec: Codec, value: str, item: str) -> Code:
        """Usual values take a quick way. The writer takes the others, or refuses them."""
        written = writer_for(codec).applied(value, self.constants)
        if steps := _quick_text(codec, value, item):
            return [
                Block("try", *steps),
                Block("except ValueError", f"{item} = {written}"),
            ]
        if test := _quick_test(codec, value):
            written = f"{value} if {test} else {written}"
        return [f"{item} = {written}"]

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
        storage = packed_as(codec)
        if gives_bytes(codec):
            return item
        if isinstance(storage, Int) and not has_own_code(codec):
            return _to_bytes(item, storage)
        return f"{self.packer(storage.order, storage.codes[0])}({item})"

    def packer(self, order: str, codes: str, hint: str = "pack") -> str:
        return self.constants.name(hint, f"Struct({(order or '<') + codes!r}).pack")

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
            f"{self.packer(order, ''.join(codes), hint)}({', '.join(items)})"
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
    return not gives_bytes(codec) and len("".join(packed_as(codec).codes)) == 1


def packs_as_is(codec: Codec) -> bool:
    """Whether `struct` checks all that there is to check."""
    storage = codec.storage
    simple = isinstance(storage, Int | Float) and storage.size <= 8
    return simple and codec == Codec(storage)


def _quick_test(codec: Codec, value: str) -> str:
    """A test that the value is its own item."""
    storage = codec.storage
    if codec != Codec(storage):
        return ""
    if storage.domain == "bool":
        return f"type({value}) is bool"
    if isinstance(storage, Int | Bits):
        low, high = storage.range[0], storage.range[-1]
        return f"type({value}) is int and {low} <= {value} <= {high}"
    if isinstance(storage, Blob):
        sized = f" and len({value}) == {storage.size}" * bool(storage.size)
        return f"type({value}) is bytes{sized}"
    return ""


def _quick_text(codec: Codec, value: str, item: str) -> Code:
    """Statements that raise ValueError unless the text is simple. `struct` pads with NUL."""
    text = codec.storage
    if not (isinstance(text, Text) and text.encoding in _QUICK_ENCODINGS):
        return []
    if codec != Codec(text) or is_short_text(text) or text.trim_start or text.trim[1:]:
        return []
    code: Code = [f"{item} = {value}.encode({_QUICK_ENCODINGS[text.encoding]})"]
    unfit = [f"len({item}) > {text.size}", f"0 in {item}"] if text.size else []
    unfit += [f"{item}[-1:] == {text.trim!r}"] if text.trim else []
    if unfit:
        code.append(Block(f"if {' or '.join(unfit)}", "raise ValueError"))
    if text.trim and text.size:
        code.append(f"{item} = {item}.ljust({text.size}, {text.trim!r})")
    return code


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
