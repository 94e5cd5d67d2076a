"""Operators as Python spells them, for rows, kernels and the encoder alike."""

from __future__ import annotations

from collections.abc import Callable

from ..expressions import (
    Among,
    Arithmetic,
    Between,
    Conditional,
    Constant,
    Expression,
    FieldRef,
    Fits,
    IsGood,
    Junction,
    Not,
    Relation,
    Variable,
)

Spell = Callable[[Expression], str]
_AND, _NOT, COMPARISON, _ATOM = 1, 2, 4, 9
# A comparison takes brackets around `&`, which spares the reader a doubt.
_ON_BITS = ("&", "|", "^", "<<", ">>")
_TIGHTNESS = {"+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6, "min": _ATOM}
_TIGHTNESS |= dict.fromkeys(_ON_BITS, COMPARISON)


def _tightness(it: Expression) -> int:
    match it:
        case Arithmetic("-", Constant(int(0))):
            return _ATOM
        case Arithmetic(op):
            return _TIGHTNESS[op]
        case Relation() | Among() | Between() | IsGood() | Fits():
            return COMPARISON - 1
        case Junction("and"):
            return _AND
    return _NOT if isinstance(it, Not) else _ATOM


def enclosed(it: Expression, spell: Spell, beside: int = COMPARISON) -> str:
    """In brackets, unless it binds more tightly than the operator `beside` it."""
    return spell(it) if _tightness(it) > beside else f"({spell(it)})"


def atom(it: Expression, spell: Spell) -> str:
    """Fit to stand beside any operator."""
    return enclosed(it, spell, _ATOM - 1)


def operation(it: Arithmetic | Junction | Not | Conditional, spell: Spell) -> str:
    """An `or` is always in brackets, so that tests can be joined by `and`."""
    match it:
        case Not(FieldRef() | Variable() as flag) if spell(flag).endswith(" != 0)"):
            return spell(flag).removesuffix("!= 0)") + "== 0)"
        case Conditional(test, then, otherwise):
            other = spell(otherwise)
            if isinstance(otherwise, Conditional):
                other = other[1:-1]
            return f"({spell(then)} if {spell(test)} else {other})"
        case Not(term):
            return f"not {enclosed(term, spell, _NOT)}"
        case Junction("and", terms):
            return " and ".join(map(spell, terms))
        case Junction(_, terms):
            return "(" + " or ".join(enclosed(t, spell, _AND) for t in terms) + ")"
        case Arithmetic("min", Arithmetic("min", first, second), third):
            return f"min({spell(first)}, {spell(second)}, {spell(third)})"
        case Arithmetic("min", left, right):
            return f"min({spell(left)}, {spell(right)})"
        case Arithmetic("-", Constant(int(0)), right):
            return f"-{enclosed(right, spell, _ATOM - 1)}"
        case Arithmetic("&", left, Constant(int(mask))) if 0 <= mask < 1 << 63:
            return f"{enclosed(left, spell, _ATOM - 1)} & 0x{mask:X}"
        case Arithmetic(op, left, right) if op in _ON_BITS:
            return f"{atom(left, spell)} {op} {atom(right, spell)}"
    level = _TIGHTNESS[it.op]
    return f"{enclosed(it.left, spell, level - 1)} {it.op} {enclosed(it.right, spell, level)}"
