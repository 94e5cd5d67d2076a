"""What a record's expressions read. Each is placed: its fields are named from the record's top."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..expressions import Expression, Fact, FieldRef, Item, inside, parts
from .layout import Derived, Layout, Loop, Node, Run, Slot, Step, When


def step_expressions(step: Step) -> Iterator[Expression]:
    """Those that a step evaluates, but for computed fields, which only matter if they are wanted."""
    if isinstance(step, Run):
        yield from (it.test for it in step.rules)
    elif isinstance(step, When):
        yield step.test
    elif step.extent and step.extent.until:
        yield inside(step.extent.until.expression, step.path[:-1])
    elif step.amount:
        yield step.amount


def derived_expressions(nodes: Iterable[Node]) -> Iterator[Expression]:
    for it in (node.formula for node in nodes if isinstance(node, Derived)):
        yield from filter(None, (it.value, it.present, it.sound))


def nodes_read(layout: Layout, expressions: Iterable[Expression]) -> Iterator[Node]:
    """Slots, the lists of which an item is read, and optional fields that are asked after."""
    for it in (part for expression in expressions for part in parts(expression)):
        match it:
            case FieldRef(path) | Fact("filled", path):
                yield layout.slots[path]
            case Item(FieldRef(path)):
                yield list_of(layout, layout.slots[path])
            case Fact("has", path):
                yield layout.nodes[path]


def list_at(layout: Layout, path: tuple[str, ...]) -> Loop | None:
    node = layout.nodes[path]
    node = node.item if isinstance(node, When) else node
    return node if isinstance(node, Loop) else None


def lists_around(layout: Layout, slot: Slot) -> Iterator[Loop]:
    outwards = (slot.path[:end] for end in range(len(slot.path), 0, -1))
    return filter(None, (list_at(layout, path) for path in outwards))


def list_of(layout: Layout, slot: Slot) -> Loop:
    """The innermost list that the slot lies in."""
    return next(lists_around(layout, slot))


def fact_local(layout: Layout, it: Fact) -> str:
    """The name under which a scan keeps an optional field's flag, or a list's count."""
    node = layout.nodes[it.path] if it.what == "has" else list_at(layout, it.path)
    assert isinstance(node, When | Loop)
    return f"{'has' if it.what == 'has' else 'n'}{node.anchor}"
