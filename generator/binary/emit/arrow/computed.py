"""Kernels that compute a column from other columns, several times quicker than a scan notes it.

Floats are arguments, so calibrations of one shape share a kernel.
"""

from __future__ import annotations

from ....code import Block, source_text
from ....render import literal
from ...expressions import (
    Constant,
    Expression,
    Fact,
    FieldRef,
    Formula,
    Item,
    Variable,
    domain,
    parts,
)
from ...libraries import columnar
from ...plan.layout import Loop, Slot
from ...plan.records import Plan, Record
from ...plan.uses import list_at
from .expressions import Heap, KernelText

_MOST_KERNELS = 24  # each takes a moment to compile; the scan computes the rest


class _OverColumns(KernelText):
    def __init__(self, plan: Plan, record: Record) -> None:
        super().__init__(plan, record, Heap())
        self.slots: dict[Slot, str] = {}
        self.floats: list[str] = []

    def __call__(self, it: Expression) -> str:
        match it:
            case Constant(float(value)):
                self.floats.append(literal(value))
                return f"floats[{len(self.floats) - 1}]"
            case FieldRef():
                column = self.slots.setdefault(
                    self._record.slot(it), f"column{len(self.slots)}"
                )
                return f"np.{domain(it)}64({column}[i])"
        return super().__call__(it)


def _has_columns(it: Expression, record: Record, level: Loop | None) -> bool:
    """Whether there is a column of numbers for it, with a row for each of the level's."""
    if isinstance(it, Variable | Fact | Item) or domain(it) == "bytes":
        return False
    if not isinstance(it, FieldRef):
        return True
    outwards = (it.path[:end] for end in range(len(it.path), 0, -1))
    lists = (
        list_at(record.layout, path) for path in outwards if path in record.layout.nodes
    )
    slot = record.slot(it)
    is_number = domain(it) != "bool" and not (slot.extent or it.codec.storage.checked)
    return is_number and next(filter(None, lists), None) is level


class ColumnKernels:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: dict[tuple[str, str], str] = {}  # by parameters and result

    def call(
        self, formula: Formula, record: Record, level: Loop | None
    ) -> tuple[str, list[Slot]] | None:
        """A call that lacks its count, its columns and its bracket; and the slots of those columns."""
        if not all(_has_columns(it, record, level) for it in parts(formula.value)):
            return None
        text = _OverColumns(self._plan, record)
        result = text(formula.value)
        key = "".join(f", {name}: Vector" for name in text.slots.values()), result
        if key not in self._names and len(self._names) == _MOST_KERNELS:
            return None
        name = self._names.setdefault(key, f"_compute{len(self._names) + 1}")
        type = "np.float64" if formula.domain == "float" else "np.int64"
        floats = "".join(f"{it}, " for it in text.floats)
        call = f"{columnar('computed').computed_values}({name}, {type}, ({floats})"
        return call, list(text.slots)

    def functions(self) -> list[str]:
        return [
            "@kernel\n"
            + source_text(
                [
                    Block(
                        f"def {name}(out: Vector, floats: tuple[float, ...]{columns}) -> None",
                        Block("for i in range(len(out))", f"out[i] = {result}"),
                    )
                ]
            )
            for (columns, result), name in self._names.items()
        ]
