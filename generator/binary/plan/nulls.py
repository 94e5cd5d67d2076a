"""Which bad values become None, by `bad="null"`: each makes the nearest such field None."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ...frozen import frozen
from ..expressions import Local
from .layout import (
    Case,
    Derived,
    Layout,
    Loop,
    Nest,
    Node,
    Run,
    Slot,
    Step,
    UnionNest,
    Validity,
    When,
    walk_steps,
)

Fallible = Slot | Derived | Validity | Case


@frozen
class Null:
    """A value that is None where a scan sets its flag."""

    node: Node
    number: int
    level: Loop | None  # the innermost list that it is an item of, or lies in
    is_case: bool  # then the case is absent

    @property
    def flag(self) -> Local:
        return Local(f"null{self.number}")


class Nulls:
    def __init__(
        self, layout: Layout, tested: Collection[Node], stated: Collection[Slot]
    ) -> None:
        """`tested` has the slots and computed fields that may become None if they are bad.

        Those in `stated` go into a variable or a total, which cannot be None.
        """
        self._layout, self._tested = layout, tested
        self._stated = {it.path for it in stated}
        self._around: dict[Node, Null] = {}
        for member in layout.members:
            self._survey(member, None, None, False)
        used = map(self._nearest, self._fallible(layout.steps))
        self.by_node = {it.node: it for it in used if it}

    def _survey(
        self, node: Node, around: Null | None, level: Loop | None, is_case: bool
    ) -> None:
        if node.field.lenient and not isinstance(node, Loop | When):
            around = Null(node, len(self._around), level, is_case)
        if around:
            self._around[node] = around
        if isinstance(node, Nest):
            for it in node.cases if isinstance(node, UnionNest) else node.members:
                self._survey(it, around, level, False)
        elif isinstance(node, Loop):
            self._survey(node.item, around, node, False)
        elif isinstance(node, When):
            self._survey(node.item, around, level, isinstance(node, Case))

    def _fallible(self, steps: Sequence[Step]) -> Iterator[Fallible]:
        for step in walk_steps(steps):
            if isinstance(step, Run):
                yield from step.rules
                yield from (it for it in step.derived if it in self._tested)
            elif isinstance(step, Slot):
                yield from (
                    it
                    for it in step.cases
                    if it.refuses or it.sound or not it.lies_in(step)
                )
                if step in self._tested:
                    yield step

    def _nearest(self, it: Fallible) -> Null | None:
        node = self._layout.nodes.get(it.path) if isinstance(it, Validity) else it
        node = node.item if isinstance(node, When) else node
        return self._around.get(node) if node else None

    def catching(self, it: Fallible) -> Null | None:
        """None if a fault there drops the record."""
        is_kept = isinstance(it, Slot) and it not in self._tested
        is_kept |= isinstance(it, Validity) and it.path in self._stated
        return None if is_kept else self._nearest(it)

    def uncaught(self, view: Case) -> list[Fallible]:
        """What can drop the record in a view. The view itself stands for its sizes."""
        is_rest = view.bare.rest and isinstance(view.item, Slot)  # any bytes fit
        sizes: list[Fallible] = [] if view.bare.fixed or is_rest else [view]
        found = (*sizes, *self._fallible(view.steps))
        return [it for it in found if not self.catching(it)]
