"""Make a structure's expressions read other variables, which may have no value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from ...conditions import Condition
from ...expressions import Conditional, Expression, Formula, Junction, Variable, parts
from ...expressions.formula import Guard, either, every, implied, opposite
from ...expressions.tree import children, substituted
from ...model import Extent, Field, Nested, Structure, Update
from .comparisons import as_formula


def rebound(
    structure: Structure, others: Mapping[Variable, Variable], has_values: Expression
) -> Structure:
    """What needs one of them cannot be computed unless `has_values` holds."""

    def swap(it: Expression) -> Expression | None:
        return others.get(it) if isinstance(it, Variable) else None

    def needs(it: Guard) -> Guard:
        match it:
            case None:
                return None
            case Conditional(test, then, otherwise):
                return every(needs(test), either(test, needs(then), needs(otherwise)))
            case Junction(op, terms):
                later: Guard = None
                for term in reversed(terms):
                    goes_on = term if op == "and" else opposite(term)
                    later = every(needs(term), implied(goes_on, later))
                return later
        return has_values if swap(it) else every(*map(needs, children(it)))

    def guarded(it: Formula) -> Formula:
        sound = every(needs(it.sound), it.sound, needs(it.present))
        it = replace(it, sound=sound).requiring(needs(it.value))
        guards = {"present": it.present, "sound": it.sound}
        swapped: Any = {k: substituted(v, swap) for k, v in guards.items() if v}
        return replace(it, value=substituted(it.value, swap), **swapped)

    def changed(it: Any) -> Any:
        if isinstance(it, tuple):
            return tuple(map(changed, it))
        if isinstance(it, Structure | Field | Nested | Extent | Update):
            names = (part.name for part in fields(it))
            return replace(it, **{name: changed(getattr(it, name)) for name in names})
        if isinstance(it, Condition) and any(map(swap, parts(it.expression))):
            return replace(guarded(as_formula(it)), location=it.location)
        return it

    result: Structure = changed(structure)
    return result
