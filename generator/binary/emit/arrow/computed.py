"""Kernels that compute a column from other columns, several times quicker than a scan notes it.

Floats are arguments, so calibrations of one shape share a kernel.
"""

from __future__ import annotations

from ....render import literal
from ...columns import Computed
from ...expressions import Constant, Expression, FieldRef, domain
from ...plan.records import Plan
from .expressions import Heap, KernelText

_KERNEL = """@kernel
def {name}(out: Vector, floats: tuple[float, ...]{columns}) -> None:
    for i in range(len(out)):
        out[i] = {result}"""


class _OverColumns(KernelText):
    def __init__(self, plan: Plan, it: Computed) -> None:
        super().__init__(plan, it.record, Heap())
        self.columns = {slot: f"column{n}" for n, slot in enumerate(it.operands)}
        self.floats: list[str] = []

    def __call__(self, it: Expression) -> str:
        match it:
            case Constant(float(value)):
                self.floats.append(literal(value))
                return f"floats[{len(self.floats) - 1}]"
            case FieldRef():
                return f"np.{domain(it)}64({self.columns[self._record.slot(it)]}[i])"
        return super().__call__(it)


class ColumnKernels:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: dict[tuple[str, str], str] = {}  # by parameters and result

    def arguments(self, it: Computed) -> str:
        """The first of `computed_values`: the kernel, its result's type and its floats."""
        text = _OverColumns(self._plan, it)
        parameters = "".join(f", {name}: Vector" for name in text.columns.values())
        key = parameters, text(it.value)
        name = self._names.setdefault(key, f"_compute{len(self._names) + 1}")
        type = "np.float64" if domain(it.value) == "float" else "np.int64"
        return f"{name}, {type}, ({''.join(f'{number}, ' for number in text.floats)})"

    def functions(self) -> list[str]:
        return [
            _KERNEL.format(name=name, columns=columns, result=result)
            for (columns, result), name in self._names.items()
        ]
