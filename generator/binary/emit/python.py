"""Expressions in plain Python, as the row scan and the encoder print them."""

from __future__ import annotations

from collections.abc import Callable
from struct import calcsize
from typing import assert_never

from ... import types
from ...code import bare, constant, plus
from ...render import literal
from ..expressions import (
    Among,
    Amount,
    Arithmetic,
    Between,
    ByteOf,
    Cell,
    Conditional,
    Constant,
    Convert,
    Expression,
    Fact,
    FieldRef,
    Fits,
    IsGood,
    Item,
    Junction,
    Local,
    Not,
    Operand,
    Relation,
    Search,
    SizeOf,
    Variable,
    add,
    bounds,
    subtract,
)
from ..fields.digits import BAD_IN_ROWS
from ..fields.storage import Storage
from ..libraries import STRUCT, runtime
from ..plan.layout import Loop, Slot, anchor_name
from ..program import Keep
from .operators import Spell, atom, enclosed, operation

Read = Operand | Fact | Item | Local | Search  # what each emitter reads in its own way


def python_text(expression: Expression, leaf: Callable[[Read], str]) -> str:
    def spell(it: Expression) -> str:
        match it:
            case Constant():
                return constant_text(it)
            case FieldRef() | Variable() | Fact() | Item() | Local() | Search():
                return leaf(it)
            case Cell(index):
                return f"cells[{index}]"
            case Amount(source):
                return leaf(source)
            case IsGood(source):
                return f"{leaf(source)} != {BAD_IN_ROWS}"
            case Relation(op, left, right):
                return f"{enclosed(left, spell)} {op} {enclosed(right, spell)}"
            case Between(term, low, high):
                return " <= ".join(enclosed(part, spell) for part in (low, term, high))
            case Among(term, values) | Not(Among(term, values)):
                members = ", ".join(dict.fromkeys(map(literal, values)))
                op = "not in" if isinstance(it, Not) else "in"
                return f"{enclosed(term, spell)} {op} {{{members}}}"
            case Fits(term):
                return spell(Between(term, *map(Constant, bounds(term))))
            case Convert(to, term):
                return f"{to}({bare(spell(term))})"
            case SizeOf(term):
                return f"len({spell(term)})"
            case ByteOf(term, index):
                return f"{spell(term)}[{spell(index)}]"
            # Much sooner than a call of `min`.
            case Arithmetic(
                "min",
                Local() as end,
                Arithmetic("+", Local() as start, Constant() as most),
            ):
                is_near = Relation("<", subtract(end, start), most)
                return spell(Conditional(is_near, end, add(start, most)))
            # Beside a float, Python converts an integer by itself, and sooner.
            case Arithmetic(op, left, Convert("float", right)):
                return operation(Arithmetic(op, left, right), spell)
            case Arithmetic(op, Convert("float", left), right):
                return operation(Arithmetic(op, left, right), spell)
            case Arithmetic() | Junction() | Not() | Conditional():
                return operation(it, spell)
        assert_never(it)

    return spell(expression)


def constant_text(it: Constant) -> str:
    return constant(it.name, literal(it.value)) if it.name else literal(it.value)


def strided_head(loop: Loop, count: str) -> str:
    """Of a loop over the places of a list's items."""
    start = plus(anchor_name(loop.anchor), loop.offset)
    places = f"{start}, {start} + {count} * {loop.stride}, {loop.stride}"
    return f"for {anchor_name(loop.item_anchor)} in range({places})"


def item_start(loop: Loop, start: str, index: Expression, spell: Spell) -> str:
    """`start` is where the list's anchor lies."""
    if isinstance(index, Constant):
        return plus(start, loop.offset + int(index.value) * loop.stride)
    return f"{plus(start, loop.offset)} + {atom(index, spell)} * {loop.stride}"


def filled_test(slot: Slot, base: str, data: str = "data") -> str:
    """Whether the slot is all one of its `nullFill` bytes."""
    size = slot.codec.storage.size
    fills = ", ".join(f"{bytes([it])!r} * {size}" for it in slot.codec.null_fills)
    raw = f"{data}[{plus(base, slot.offset)} : {plus(base, slot.offset + size)}]"
    return f"({raw} in {constant('NULLS', f'({fills},)')})"


def struct_method(
    hint: str, order: str, codes: str, method: str = "unpack_from"
) -> str:
    if order.startswith("{"):  # a variable decides
        big, little = (struct_method(hint, it, codes, method) for it in "><")
        test = order.partition(" if ")[2].partition(" else ")[0]
        return f"({big} if {test} else {little})"
    return constant(hint, f"{STRUCT.Struct}({(order or '<') + codes!r}).{method}")


def load(storage: Storage, base: str, offset: int, data: str = "data") -> str:
    """The stored value, straight from the data."""
    skipped, storage = storage.narrowed()
    offset += skipped
    items = []
    for code in storage.codes:
        at, size = plus(base, offset), calcsize(f"<{code}")
        if code == "B":
            items.append(f"{data}[{at}]")
        elif code.endswith("s"):
            items.append(f"{data}[{at} : {plus(base, offset + size)}]")
        else:
            items.append(
                f"{struct_method('unpack', storage.order, code)}({data}, {at})[0]"
            )
        offset += size
    return storage.stored(items)


def targets(names: list[str]) -> str:
    return f"{names[0]}," if len(names) == 1 else ", ".join(names)


def text_function(type: types.Type) -> str:
    """What spells a number that a mapping wants as text."""
    is_float32 = types.required(type) == types.Float(32)
    return runtime("binary.values.digits").float32_text if is_float32 else "str"


def kept(it: Keep, cell: str, text: Callable[[Expression], str]) -> str:
    """What a variable's cell becomes."""
    if it.index is None:
        return text(it.value)
    return f"{runtime('binary.actions').with_entry}({cell}, {text(it.index)}, {text(it.value)})"
