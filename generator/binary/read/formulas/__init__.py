"""Read the expressions of a definition: a subset of Python, typed here and never evaluated.

Each function raises a `Problem` that underlines the mistake.
"""

from __future__ import annotations

from dataclasses import replace

from ....document import Element
from ...conditions import Condition, terms_of
from ...expressions import Formula
from ...expressions.operations import NONE
from ...literals import Problem
from ..scope import Scope, refuse_tables
from .comparisons import as_formula
from .reader import Reader
from .source import Source


def read_test(element: Element, attribute: str, scope: Scope) -> Condition:
    source = Source(element, attribute)
    tree = source.parse()
    condition = Reader(source, scope).test(tree)
    if any(isinstance(it, Formula) for it in terms_of(condition)):
        with source.at(tree):
            source.limited(as_formula(condition))
    return condition


def read_number(element: Element, attribute: str, scope: Scope) -> Formula:
    """An integer without a scale."""
    source = Source(element, attribute)
    number = Reader(source, scope).number(source.parse(), whole=True)
    return replace(number, text=source.text, location=element.location)


def read_formula(element: Element, attribute: str, scope: Scope) -> Formula:
    """Of any type."""
    source = Source(element, attribute)
    tree = source.parse()
    formula = Reader(source, scope).value(tree)
    if formula is NONE:
        with source.at(tree):
            raise Problem("type-mismatch", "`None` alone has no type")
    with source.at(tree):
        refuse_tables(formula.value)
    return replace(formula, text=source.text, location=element.location)
