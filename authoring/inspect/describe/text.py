"""A text definition in words, for `recordsmith inspect`."""

from __future__ import annotations

from ....generator.text.nodes import Node
from ....generator.text.plan import TextPlan
from ..table import table

_SAID_ELSEWHERE = ("name", "type", "description", "format", "encoding")


def describe(plan: TextPlan) -> list[str]:
    """The format, and each record's fields with their types and directives."""
    lines = [f"format {plan.format}, encoding {plan.encoding}", *plan.remarks]
    for output, record in zip(plan.tables, plan.records):
        _, *fields = record.walk()
        lines += ["", f"{output.name}  {_directives(record)}".rstrip()]
        lines += table([(it.path, _type(it), _directives(it)) for it in fields])
    return lines


def _type(node: Node) -> str:
    """A composite's parts have lines of their own."""
    return node.base.spl.partition("<")[0] if node.children else node.type.spl


def _directives(node: Node) -> str:
    return " ".join(
        f'{k}="{v}"' for k, v in node.own.items() if k not in _SAID_ELSEWHERE
    )
