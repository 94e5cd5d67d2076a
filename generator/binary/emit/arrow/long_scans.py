"""Print a long scan in parts. The time that Numba takes grows with the square of a function."""

from __future__ import annotations

from dataclasses import replace

from ....code import Block, Code, source_text
from ...libraries import RULES, columnar
from ...plan.records import Record
from ...program import Procedure, Step
from .kernel import stopping

LONGEST_SCAN = 250  # lines
UNPACKING = "cells, heap, counts, sizes, starts, kinds, tape = vectors"
_NUMBERS = ("pos", "stop", "end", "excused", "origin", "found", "last", "kind", "lead")
_PARAMETERS = {
    "data": "Vector",
    **dict.fromkeys(_NUMBERS, "int"),
    "final": "bool",
    "vectors": "Vectors",
}


def without_entering(record: Record, it: Procedure) -> tuple[Procedure, list[Step]]:
    """And the steps that scan a container's body. They do nothing after any other record.

    So a scan needs them only once, and an inner scan is not inlined for each container.
    """
    if not record.structure.body or record.structure.fill or record.is_frame:
        return it, []
    *close, scanning, unfinished = it.close
    return replace(it, close=close), [scanning, unfinished]


def as_function(name: str, body: Code, decorator: str = "inlined") -> tuple[str, str]:
    """A function that takes one record as `body` does, and its call."""
    if body[-1] == "continue":
        body = [*body[:-1], stopping("DONE")]
    parameters = ", ".join(f"{name}: {type}" for name, type in _PARAMETERS.items())
    head = f"@{decorator}\ndef {name}({parameters}) -> Scanned:"
    call = f"taken, found = {name}({', '.join(_PARAMETERS)})"
    return f"{head}\n{source_text([UNPACKING, *body], 1)}", call


def calling_part(first_cell: int) -> Code:
    """For the `shape` of a rare record. The parser compiles its part when this first stops."""
    arguments = f"cells[{first_cell} + shape], ({', '.join(_PARAMETERS)})"
    return [
        Block(
            f"if not cells[{first_cell} + shape]", stopping("FULL", "fault=shape + 1")
        ),
        f"taken, found = {columnar('state').call_part}({arguments})",
    ]


def going_on() -> Code:
    """After such a call."""
    return [
        "reason, pos, last = taken[:3]",
        Block(f"if reason != {RULES.DONE}", "return taken, found"),
    ]
