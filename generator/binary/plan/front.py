"""A structure is chosen before it is walked, so its condition reads only its front."""

from __future__ import annotations

from dataclasses import replace

from ..conditions import Condition, Logic
from ..expressions import Expression, Fact, FieldRef, Formula, parts
from ..expressions.tree import substituted
from ..literals import Problem
from ..model import Nested
from .layout import Case, Layout
from .uses import lists_around


def before_walk(condition: Condition, layout: Layout) -> Condition:
    """With the test that chooses a case in place of its flag, where nothing else decides that."""

    def chosen(it: Expression) -> Expression | None:
        if not (isinstance(it, Fact) and it.what == "has"):
            return None
        case = layout.nodes[it.path]
        if not (isinstance(case, Case) and case.bare.fixed):
            return None
        may_be_bad = case.field.lenient and isinstance(case.field.item, Nested)
        return None if may_be_bad else case.test

    if isinstance(condition, Logic):
        terms = tuple(before_walk(it, layout) for it in condition.terms)
        return replace(condition, terms=terms)
    if isinstance(condition, Formula):
        value = substituted(condition.expression, chosen)
        return replace(condition, value=value, present=None, sound=None)
    return condition


def check_front(condition: Condition | None, layout: Layout) -> None:
    for it in parts(before_walk(condition, layout).expression if condition else None):
        if isinstance(it, FieldRef):
            slot = layout.front.slots[it.path]
            if not next(lists_around(layout.front, slot), slot).anchor:
                continue
        elif not isinstance(it, Fact) or it.what == "filled":
            continue
        message = f"`{'.'.join(it.path)}` is known only once its structure is chosen"
        help = "test the fields before it, or choose by it in a `switch`"
        raise Problem("unusable-field", message, help)
