"""Make sure that the parser takes an encoded record for its own structure, and not for a rival.

A rival is a structure that is tried earlier. Where the conditions rule all out, nothing is printed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ....code import Block, Code
from ...expressions import Expression, Fact, Local, Variable
from ...libraries import FORMS, STREAM
from ...lints.boxes import Box, Context, Space, TooHard, meet, pinned
from ...lower.choices import lower_choices
from ...model import FieldRef, operands
from ...plan.dispatch import Candidate, Choice, Switch, plan_dispatch
from ...plan.evidence import condition_pins
from ...plan.records import Plan, Record
from ..detection import Chooser
from ..kinds import kind_text
from ..python import Read, filled_test, load, python_text
from .fills import uses_variables

_MOST_BOXES = 300  # bounds the work of comparing each with each


def _tested_spans(record: Record) -> list[range]:
    named = (
        it
        for it in operands(record.structure.full_condition)
        if isinstance(it, FieldRef)
    )
    slots = map(record.slot, named)
    return [range(it.offset, it.offset + it.codec.storage.size) for it in slots]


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


class Detection:
    """Among the structures of one stream."""

    def __init__(self, plan: Plan, suffix: str) -> None:
        self._plan, self.in_stream = plan, f"_detect{suffix}_in_stream"
        candidates = [it.candidate for it in plan.detected]
        stateless = [it for it in candidates if not uses_variables(it.condition)]
        self._choices = {self.in_stream: plan_dispatch(candidates)}
        if len(stateless) < len(candidates):
            self._choices[f"_detect{suffix}_alone"] = plan_dispatch(stateless)
        self._rivalled = set(_overlapping(candidates))
        self._rivalled -= set(_unrivalled(self._choices[self.in_stream]))
        spans = {record: _tested_spans(record) for record in plan.detected}
        self._reach = max(
            (it.stop for each in spans.values() for it in each), default=0
        )
        # By kind: the name, an offset that its condition tests, and whether variables count.
        self.rivals = {
            it.kind: (
                it.name,
                tested[-1].start if tested else -1,
                uses_variables(it.structure.full_condition),
            )
            for it, tested in spans.items()
            if self._rivalled
        }
        fills = [it.fill for it in plan.definition.occurring if it.fill]
        self.has_seams = bool(fills) or any(map(self.is_short, plan.detected))
        self.aligns = any(it.align for it in fills)

    def is_short(self, record: Record) -> bool:
        """Whether a rival's condition may read past the record's end."""
        return record.kind in self._rivalled and record.structure.min_size < self._reach

    def checks(self, record: Record) -> tuple[Code, Code]:
        """For a record by itself, and for one in a stream."""

        def check(function: str) -> Code:
            found = f"(rival := {function}(data, 0, len(data), True, cells))"
            wrong = f"raise {FORMS.Mistaken}(*_RIVALS[rival])"
            return [Block(f"if 0 <= {found} < {kind_text(record)}", wrong)]

        if record.kind not in self._rivalled:
            return [], []
        return check([*self._choices][-1]), check(self.in_stream)

    def functions(self) -> dict[str, Code]:
        chooser = Chooser(
            lambda tag: load(tag.storage, "pos", tag.offset),
            self._test,
            lambda record: [f"return {kind_text(record)}"],
            f"return {STREAM.TOO_EARLY}",
            f"return {STREAM.NONE_MATCHES}",
        )
        return {
            name: chooser.code(lower_choices(self._plan, choices))
            for name, choices in self._choices.items()
            if self._rivalled
        }

    def _test(self, record: Record, test: Expression) -> str:
        def leaf(it: Read) -> str:
            if isinstance(it, FieldRef):
                return load(it.codec.storage, "pos", record.slot(it).offset)
            if isinstance(it, Fact):
                return filled_test(record.layout.slots[it.path], "pos")
            assert isinstance(it, Variable | Local)
            return (
                f"cells[{self._plan.cell(it)}]" if isinstance(it, Variable) else it.name
            )

        return python_text(test, leaf)
