"""The running totals of blocks, computed so that rows and the kernel's 64 bits agree."""

from __future__ import annotations

from collections.abc import Iterator

from ..expressions import (
    Arithmetic,
    Cell,
    Constant,
    Expression,
    FieldRef,
    Relation,
    add,
    subtract,
    times,
)
from ..model import Total
from ..program import Assign

_KEPT = 10**18  # a multiple of every decimal field's modulus
_SMALL = 10**10  # no block has enough such terms to overflow
_QUARTER = 1 << 62


def differs(total: Total, stated: Expression, cell: Cell) -> Expression:
    storage, difference = total.target.codec.storage, subtract(stated, cell)
    if total.decimal_modulus:
        return Arithmetic("%", difference, Constant(total.decimal_modulus))
    bits = 64 if storage.checked else storage.stored_bits
    return Arithmetic("&", difference, Constant((1 << bits) - 1))


def least(total: Total) -> int:
    """Where the 64 bits start that a message shows of either side."""
    fields = filter(None, (total.target, *(term for _, term in total.terms)))
    is_unsigned = any(it.codec.storage.range.stop > 1 << 63 for it in fields)
    if is_unsigned and not total.target.codec.storage.range.start:
        return min(0, -total.adjust)
    return -(1 << 63)


def adding(total: Total, cell: Cell, term: FieldRef | None) -> Iterator[Assign]:
    """An overflow does a binary total no harm, but would change the digits of a decimal one."""
    if not (term and total.decimal_modulus and term.codec.storage.range.stop > _SMALL):
        yield Assign(cell, term or Constant(1), "+")
        return
    yield Assign(cell, _addable(term), "+")
    yield Assign(cell, _last_digits(cell))


def _addable(term: FieldRef) -> Expression:
    """A number with the same last digits, which leaves room in an int64."""
    stop = term.codec.storage.range.stop
    if stop <= _QUARTER:
        return term
    if stop <= 2 * _QUARTER:
        return _last_digits(term)
    # A kernel takes a large uint64 for negative, so its top bits are read apart.
    top = Arithmetic("&", Arithmetic("//", term, Constant(_QUARTER)), Constant(3))
    rest = Arithmetic("&", term, Constant(_QUARTER - 1))
    return add(times(top, _QUARTER % _KEPT), rest)


def _last_digits(number: Expression) -> Expression:
    """With its sign."""
    is_negative = Relation("<", number, Constant(0))
    return subtract(Arithmetic("%", number, Constant(_KEPT)), times(is_negative, _KEPT))
