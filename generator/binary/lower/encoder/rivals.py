"""Make sure that the parser takes an encoded record for its own structure, and not for a rival.

A rival is a structure that is tried earlier. Where the conditions rule all out, nothing is tested.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ... import program
from ...conditions import operands, uses_variables
from ...encoding import Unrivalled
from ...lints.boxes import Box, Context, Space, TooHard, meet, pinned
from ...model import FieldRef
from ...plan.dispatch import Candidate, Choice, Switch, plan_dispatch
from ...plan.evidence import condition_pins
from ...plan.records import Plan, Record
from ..choices import lower_choices

_MOST_BOXES = 300  # bounds the work of comparing each with each


def _unrivalled(choices: Sequence[Choice]) -> Iterator[int]:
    for first in choices[:1]:
        if isinstance(first, Switch):
            for case in first.cases.values():
                yield from _unrivalled(case)
        else:
            yield first.kind


def _overlapping(candidates: Sequence[Candidate]) -> Iterator[int]:
    """The kinds whose condition may hold together with an earlier one."""
    space = Space(((it.condition, Context(it.layout)) for it in candidates), {})
    earlier: list[Box] = []
    for it in candidates:
        boxes = [pinned(condition_pins(it.condition, it.layout))]
        with suppress(TooHard):
            boxes = meet(boxes, space.boxes(it.condition, Context(it.layout)))
        if len(earlier) > _MOST_BOXES or meet(boxes, earlier):
            yield it.kind
        earlier += boxes


class Rivals:
    """Among the structures of one stream."""

    def __init__(self, plan: Plan, suffix: str) -> None:
        self.in_stream = f"_detect{suffix}_in_stream"
        candidates = [it.candidate for it in plan.detected]
        stateless = [it for it in candidates if not uses_variables(it.condition)]
        choices = {self.in_stream: plan_dispatch(candidates)}
        if len(stateless) < len(candidates):
            choices[f"_detect{suffix}_alone"] = plan_dispatch(stateless)
        self._rivalled = set(_overlapping(candidates))
        self._rivalled -= set(_unrivalled(choices[self.in_stream]))
        self._reach = 0
        self.detectors: dict[str, Sequence[program.Choice]] = {}
        self.by_kind: dict[int, tuple[str, int, bool]] = {}
        if not self._rivalled:
            return
        self.detectors = {name: lower_choices(plan, it) for name, it in choices.items()}
        for it in (record.front for record in plan.detected):
            named = operands(condition := it.structure.full_condition)
            slots = [it.slot(each) for each in named if isinstance(each, FieldRef)]
            ends = (slot.offset + slot.codec.storage.size for slot in slots)
            self._reach = max([self._reach, *ends])
            offset = slots[-1].offset if slots else -1
            self.by_kind[it.kind] = it.name, offset, uses_variables(condition)

    def is_short(self, record: Record) -> bool:
        """Whether a rival's condition may read past the record's end."""
        return record.kind in self._rivalled and record.structure.min_size < self._reach

    def check(self, record: Record, *, alone: bool) -> list[Unrivalled]:
        if record.kind not in self._rivalled:
            return []
        return [Unrivalled([*self.detectors][-1] if alone else self.in_stream, record)]
