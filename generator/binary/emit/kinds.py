"""The number of a structure, under its name."""

from __future__ import annotations

from collections.abc import Mapping

from ...code import constant
from ..libraries import FOUND
from ..plan.records import Plan, Record
from ..program import kind_of


def kind_text(record: Record) -> str:
    return constant(kind_of(record).name, str(record.kind))


def kind_table(
    plan: Plan, hint: str, values: Mapping[int, int | str], default: int
) -> str:
    """An array with a number for each kind."""
    pairs = (f"{kind_text(plan.records[kind])}: {it}" for kind, it in values.items())
    arguments = f"{{{', '.join(pairs)}}}, {len(plan.records)}, {default}"
    return constant(hint, f"{FOUND.kind_table}({arguments})")
