"""What a condition says about a record's bytes: how many bits it fixes, and which."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence

from ....runtime.binary.rules import VOUCHING_BITS
from ..fields.meanings import Value
from ..fields.numbers import Bits, Digits, Int
from ..fields.storage import Storage
from ..fields.text import Blob, Text
from ..model import Compare, Condition, FieldRef, Logic, Structure, conjuncts
from .layout import Layout

# By offset, the bytes that can stand there. Every record that matches fits its pins.
Pins = dict[int, frozenset[int]]
OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MOST_PINS = 16


def condition_bits(condition: Condition | None) -> int:
    by_field: dict[object, int] = {}
    for term in conjuncts(condition):
        if isinstance(term, Compare):
            by_field[term.operand] = max(
                by_field.get(term.operand, 0), _comparison_bits(term)
            )
        elif term.op == "or":
            by_field[term] = min(map(condition_bits, term.terms))
    return sum(by_field.values())


def _comparison_bits(term: Compare) -> int:
    storage, values = term.operand.codec.storage, term.values
    if not (isinstance(term.operand, FieldRef) and values):
        return 0
    if (
        term.op == "between"
        and isinstance(values[0], int)
        and isinstance(values[1], int)
    ):
        choices = values[1] - values[0] + 1
    elif term.op in ("==", "in"):
        choices = len(set(values))
    else:
        return 0
    bits = storage.stored_bits if term.mask is None else term.mask.bit_count()
    if storage.domain == "bool":
        bits = 1
    elif isinstance(storage, Text):
        bits = min(bits, *(8 * len(v) + 8 for v in values if isinstance(v, bytes)))
    return max(0, bits - (max(choices, 1) - 1).bit_length())


def is_open_ended(structure: Structure) -> bool:
    """Whether any length suits its fields."""
    length = structure.length
    return bool(length and (length.skip_tails or any(f.rest for f in structure.fields)))


def _length_is_checked(structure: Structure) -> bool:
    return bool(structure.length) and not is_open_ended(structure)


def has_checksum(structure: Structure) -> bool:
    return any(it.checksum for it in structure.fields)


def doubt_after(
    structure: Structure, layout: Layout, emits: int, checks_digits: bool
) -> int | None:
    """How many of the latest records are suspect once one of these has passed.

    A tag or a length vouches for the records before, but a cut may lie behind it. Weak evidence
    may have held by chance, so it leaves one more in doubt. None if it vouches for nothing.
    """
    bits = record_bits(structure, layout)
    if has_checksum(structure):
        return 0
    if bits or structure.length or checks_digits:
        return emits if bits >= VOUCHING_BITS else emits + 1
    return None


def record_bits(structure: Structure, layout: Layout) -> int:
    bits = condition_bits(structure.condition)
    bits += sum(
        s.codec.storage.stored_bits for s in layout.slots.values() if s.field.checksum
    )
    if structure.length and _length_is_checked(structure):
        bits += structure.length.source.codec.storage.stored_bits
    return bits


def record_pins(structure: Structure, layout: Layout) -> Pins:
    """The pins of a clean record."""
    pins = condition_pins(structure.condition, layout)
    if (
        (length := structure.length)
        and structure.fixed
        and _length_is_checked(structure)
    ):
        value = (structure.min_size - length.adjust) // length.unit
        pins = both(
            pins, condition_pins(Compare("==", length.source, (value,)), layout)
        )
    return pins


def condition_pins(condition: Condition | None, layout: Layout) -> Pins:
    if isinstance(condition, Logic) and condition.op != "not":
        each = [condition_pins(term, layout) for term in condition.terms]
        return both(*each) if condition.op == "and" else either(each)
    if not (isinstance(condition, Compare) and isinstance(condition.operand, FieldRef)):
        return {}
    slot = layout.slots[condition.operand.path]
    skipped, storage = slot.codec.storage.narrowed()
    values: Iterable[Value] = condition.values
    if condition.other or storage.domain in ("float", "bool"):
        return {}
    if condition.op not in ("==", "in"):
        if storage.domain != "int" or storage.stored_bits > 8 or storage.checked:
            return {}
        values = [value for value in storage.range if holds(condition, value)]
        each = [_value_pins(storage, value, None) for value in values]
    else:
        each = [_value_pins(storage, value, condition.mask) for value in values]
    return {slot.offset + skipped + at: allowed for at, allowed in either(each).items()}


def holds(comparison: Compare, value: Value) -> bool:
    """Whether a comparison with values holds for a stored value."""
    if comparison.mask is not None and isinstance(value, int):
        value &= comparison.mask
    if comparison.op == "in":
        return value in comparison.values
    ops = (">=", "<=") if comparison.op == "between" else (comparison.op,)
    return all(OPERATORS[op](value, limit) for op, limit in zip(ops, comparison.values))


def _value_pins(storage: Storage, value: Value, mask: int | None) -> Pins:
    if isinstance(storage, Int | Bits) and isinstance(value, int):
        mask = (1 << storage.stored_bits) - 1 if mask is None else mask
        shift = storage.shift if isinstance(storage, Bits) else 0
        masks, wanted = (
            (number << shift).to_bytes(storage.size, "big" if storage.big else "little")
            for number in (mask, value & mask)
        )
        pairs = enumerate(zip(masks, wanted))
        return {
            at: frozenset(b for b in range(256) if b & m == w)
            for at, (m, w) in pairs
            if m
        }
    if isinstance(storage, Digits) and isinstance(value, int) and storage.pad < 0:
        digits = f"{abs(value):0{storage.digits}}"
        if storage.kind == "zoned":
            return {
                at: frozenset(range(0xA0 + int(d), 256, 16))
                for at, d in enumerate(digits)
            }
        if storage.kind in ("bcd", "packed"):
            return _literal_pins(bytes.fromhex(digits[: len(digits) // 2 * 2]))
    if isinstance(value, bytes) and isinstance(storage, Blob):
        return _literal_pins(value[: storage.size])
    if (
        isinstance(value, bytes)
        and isinstance(storage, Text)
        and not storage.trim_start
    ):
        pins = _literal_pins(value[: storage.size])
        if len(value) < min(storage.size, _MOST_PINS):
            pins[len(value)] = frozenset((0, *storage.trim))
        return pins
    return {}


def _literal_pins(literal: bytes) -> Pins:
    return {at: frozenset([byte]) for at, byte in enumerate(literal[:_MOST_PINS])}


def both(*each: Pins) -> Pins:
    merged: Pins = {}
    for pins in each:
        merged |= {
            at: merged.get(at, allowed) & allowed for at, allowed in pins.items()
        }
    return merged


def either(each: Sequence[Pins]) -> Pins:
    shared = [
        at for at in (each[0] if each else ()) if all(at in pins for pins in each)
    ]
    return {at: frozenset().union(*(pins[at] for pins in each)) for at in shared}


def possible(pins: Pins) -> bool:
    return all(pins.values())
