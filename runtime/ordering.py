"""One order for the items of a set, so that outputs do not depend on hashing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def in_order(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, list):
        return items
    try:
        return sorted(items)
    except (TypeError, ArithmeticError):  # None, complex numbers, decimal NaN
        return sorted(items, key=repr)
