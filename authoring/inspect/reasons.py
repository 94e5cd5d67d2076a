"""Why each structure does not match at a place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...generator.binary.conditions import Compare, Condition, Logic, operands
from ...generator.binary.expressions import Formula
from ...generator.binary.model import FieldRef, Operand, Variable
from ...generator.binary.plan.records import Record
from ...generator.binary.wording import operand_words, stored_words, wanted_words
from ...generator.diagnostics import Location
from ...generator.frozen import frozen
from .data import Data, Reason
from .probe import Probe, in_order, is_bad, stored_value


class _PastTheEnd(Exception):
    def __init__(self, name: str, location: Location) -> None:
        self.name, self.location = name, location


@frozen
class _Candidate:
    probe: Probe
    record: Record
    data: bytes
    cells: Sequence[Any]

    def test(self, condition: Condition) -> tuple[bool, list[Compare | Formula]]:
        """The result, and the comparisons that decide it."""
        if not isinstance(condition, Logic):
            for it in operands(condition):
                if isinstance(it, FieldRef) and self._raw(it) is None:
                    raise _PastTheEnd(it.name, condition.location)
            return self.probe.holds(condition, self.record, self.data, self.cells), [
                condition
            ]
        deciding: list[Compare | Formula] = []
        for term in condition.terms:
            result, comparisons = self.test(term)
            if condition.op == "not":
                return not result, comparisons
            if result == (condition.op == "or"):
                return result, comparisons
            deciding += comparisons
        return condition.op == "and", deciding

    def _raw(self, reference: FieldRef) -> bytes | None:
        slot = self.record.slot(reference)
        if slot.reach > len(self.data):
            return None
        return self.data[slot.offset : slot.offset + slot.codec.storage.size]

    def _found(self, operand: Operand, mask: int | None = None) -> str:
        if isinstance(operand, Variable):
            value = self.cells[self.probe.plan.cell(operand)]
        else:
            slot = self.record.slot(operand)
            value = stored_value(in_order(slot, self.cells), self._raw(operand) or b"")
            if is_bad(slot, value):
                return "no number"
        value = value if mask is None else value & mask
        plain = type(value) is int and value > 9 and not operand.codec.meaning
        return stored_words(value, operand.codec) + (f" (0x{value:x})" if plain else "")

    def explain(self, it: Compare | Formula) -> str:
        if isinstance(it, Formula):
            named = dict.fromkeys(operands(it))
            values = ", ".join(f"`{one.name}` is {self._found(one)}" for one in named)
            result = (
                "holds, which a `not` rules out"
                if self.test(it)[0]
                else "does not hold"
            )
            return f"`{it.text}` {result}" + (f": {values}" if values else "")
        wanted = wanted_words(it).removeprefix("= ")
        wanted += f", which is {self._found(it.other)}" if it.other else ""
        found = f"{operand_words(it)} is {self._found(it.operand, it.mask)}"
        if self.test(it)[0]:
            return f"{found}, which a `not` rules out"
        return (
            f"{found}, which is ruled out"
            if it.op == "!="
            else f"{found}, not {wanted}"
        )


def rule_out(
    probe: Probe, record: Record, data: Data, offset: int, cells: Sequence[Any]
) -> Reason:
    structure, group = record.front.structure, record.structure.group
    size = record.reach(structure.condition) if structure.condition else 0
    head = data.read(offset, max(size, record.layout.lead.size))
    candidate = _Candidate(probe, record.front, head, cells)
    tests = [(structure.condition, "")]
    if (
        group
    ):  # the own condition is told first: if it holds, only the group is in the way
        tests.append((group.condition, f"its group `{group.name}` is off: "))
    for condition, prefix in tests:
        try:
            holds, deciding = candidate.test(condition) if condition else (True, [])
        except _PastTheEnd as end:
            return Reason(
                record.name, f"the data ends before `{end.name}`", str(end.location)
            )
        if not holds:
            why = "; ".join(map(candidate.explain, deciding[:4]))
            if len(deciding) > 4:
                why += "; ..."
            return Reason(record.name, prefix + why, str(deciding[0].location))
    return Reason(record.name, "its condition holds", str(structure.location))
