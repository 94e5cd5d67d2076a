"""How a kernel chooses among structures."""

from __future__ import annotations

from collections.abc import Callable

from ....code import Code, plus
from ...libraries import RULES
from ...plan.dispatch import Values
from ...plan.records import Plan, Record
from ...program import Dispatch
from ..detection import Chooser, halved
from .expressions import Heap, KernelText, load


def kernel_chooser(
    plan: Plan,
    heap: Heap,
    result: Callable[[Record], object],
    switch: Callable[[Dispatch, dict[Values, Code]], Code] = halved,
) -> Chooser:
    """Its code returns the chosen structure's `result`, or minus the reason why there is none."""
    return Chooser(
        lambda tag: load(tag.storage, plus("pos", tag.offset)),
        lambda record, test: KernelText(plan, record, heap)(test),
        lambda record: [f"return {result(record)}"],
        f"return -{RULES.UNDECIDED}",
        f"return -{RULES.NO_MATCH}",
        switch,
    )
