"""What `recordsmith inspect` shows of a serializer document."""

from __future__ import annotations

import struct

from ....generator import types
from ....generator.serializer.checks import SerializerPlan
from ....generator.serializer.spelling import type_list
from ....generator.serializer.wire import struct_code
from ..table import table


def describe(plan: SerializerPlan) -> list[str]:
    """The layout of a payload, and what a `bin` file holds."""
    rows = [("attribute", "type", "bytes")]
    rows += [(m.name, m.type.spl, _size(m.type)) for m in plan.sent.members]
    markers = "with" if plan.punctuated else "without"
    return [
        f"type list: {type_list(plan.sent)}",
        f"sent: {_when(plan)}",
        *table(rows),
        f"bin files: {type_list(plan.record)}; {markers} punctuation",
    ]


def _size(type: types.Type) -> str:
    if code := struct_code(type):
        return str(struct.calcsize(f">{code}"))
    return "bounded" if getattr(type, "bound", None) else "variable"


def _when(plan: SerializerPlan) -> str:
    if plan.activate is True or plan.count == 1:
        return "in every payload"
    cases = [f"in one payload of {plan.count}, from the first"] if plan.count else []
    if plan.activate:
        cases.append(f"where `{plan.activate}` is true")
    return ", and ".join(cases) or "only when a call asks for it"
