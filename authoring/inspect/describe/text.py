"""A text definition in words, for `recordsmith inspect`."""

from __future__ import annotations

from ....generator.text.nodes import Node
from ....generator.text.plan import TextPlan
from ....runtime.drops import printable

_SAID_ELSEWHERE = ("name", "type", "description", "format", "encoding")


def describe(plan: TextPlan) -> list[str]:
    """The format, and each record's fields with their types and directives."""
    lines = [f"format {plan.format}, encoding {plan.encoding}", *plan.remarks]
    for table, record in zip(plan.tables, plan.records):
        lines += ["", f"{table.name}  {_directives(record)}"]
        rows = [(node.path, _type(node), _directives(node)) for node in record.walk()][
            1:
        ]
        names, kinds = (max((len(row[n]) for row in rows), default=0) for n in (0, 1))
        lines += [
            f"  {name:{names}}  {kind:{kinds}}  {more}" for name, kind, more in rows
        ]
    return [printable(line.rstrip()) for line in lines]


def _type(node: Node) -> str:
    """A composite's parts have lines of their own."""
    return node.base.spl.partition("<")[0] if node.children else node.type.spl


def _directives(node: Node) -> str:
    return " ".join(
        f'{k}="{v}"' for k, v in node.own.items() if k not in _SAID_ELSEWHERE
    )
