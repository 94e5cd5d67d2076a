"""What a condition says about a record's bytes: how many bits it fixes, and which."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....runtime.binary.rules import VOUCHING_BITS
from ..conditions import Compare, Condition, Logic, conjuncts
from ..expressions import OPERATORS
from ..fields.endings import Terminated
from ..fields.storage import Comparable, Pins, Value
from ..fields.text import Text
from ..model import Definition, FieldRef, Structure
from .layout import Layout


def condition_bits(condition: Condition | None) -> int:
    by_field: dict[object, int] = {}
    for term in conjuncts(condition):
        if isinstance(term, Compare):
            by_field[term.operand] = max(
                by_field.get(term.operand, 0), _comparison_bits(term)
            )
        elif isinstance(term, Logic) and term.op == "or":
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
    elif isinstance(storage, Text | Terminated):
        bits = min(bits, *(8 * len(v) + 8 for v in values if isinstance(v, bytes)))
    return max(0, bits - (max(choices, 1) - 1).bit_length())


def is_open_ended(structure: Structure) -> bool:
    """Whether any length suits its fields."""
    length = structure.length
    return bool(length and (length.skip_tails or structure.has_rest))


def _length_is_checked(structure: Structure) -> bool:
    return bool(structure.length) and not is_open_ended(structure)


def has_checksum(structure: Structure) -> bool:
    return any(it.checksum for it in structure.fields)


def sealed_structures(definition: Definition) -> set[str]:
    """Those that occur only in bodies which a checksum covers."""
    sealed: set[str] = set()
    for stream in definition.streams:
        containers = [
            it
            for it in definition.occurring
            if it.body and it.body.records == stream.name
        ]
        if containers and all(it.name in sealed or _seals(it) for it in containers):
            sealed |= {it.name for it in definition.met_in(stream.name)}
    return sealed - {it.name for it in definition.met_in("")}


def _seals(container: Structure) -> bool:
    fields = container.fields
    body = next(n for n, it in enumerate(fields) if it.records)
    checksums = ((n, it.checksum) for n, it in enumerate(fields) if it.checksum)
    return any(checksum.after == (n < body) for n, checksum in checksums)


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
    slot = layout.front.slots[condition.operand.path]
    skipped, storage = slot.codec.storage.narrowed()
    values: Iterable[Value] = condition.values
    assert isinstance(storage, Comparable)
    if condition.other or storage.domain in ("float", "bool"):
        return {}
    if condition.op not in ("==", "in"):
        if storage.domain != "int" or storage.stored_bits > 8 or storage.checked:
            return {}
        values = [value for value in storage.range if holds(condition, value)]
        each = [storage.pins(value, None) for value in values]
    else:
        each = [storage.pins(value, condition.mask) for value in values]
    return {slot.offset + skipped + at: allowed for at, allowed in either(each).items()}


def holds(comparison: Compare, value: Value) -> bool:
    """Whether a comparison with values holds for a stored value."""
    if comparison.mask is not None and isinstance(value, int):
        value &= comparison.mask
    if comparison.op == "in":
        return value in comparison.values
    ops = (">=", "<=") if comparison.op == "between" else (comparison.op,)
    return all(OPERATORS[op](value, limit) for op, limit in zip(ops, comparison.values))


def both(*each: Pins) -> Pins:
    merged: Pins = {}
    for pins in each:
        merged |= {
            at: merged.get(at, allowed) & allowed for at, allowed in pins.items()
        }
    return merged


def either(each: Sequence[Pins]) -> Pins:
    if len(each) == 1:
        return dict(each[0])
    shared = [
        at for at in (each[0] if each else ()) if all(at in pins for pins in each)
    ]
    return {at: frozenset().union(*(pins[at] for pins in each)) for at in shared}


def possible(pins: Pins) -> bool:
    return all(pins.values())
