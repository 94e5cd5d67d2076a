"""Lower the choice among structures."""

from __future__ import annotations

from collections.abc import Sequence

from ..conditions import Condition, Logic
from ..expressions import (
    Expression,
    Junction,
    Relation,
    add,
    joined,
    negation,
)
from ..plan import dispatch
from ..plan.records import Plan, Record
from ..program import (
    END,
    POS,
    Choice,
    Dispatch,
    Try,
)


def lower_choices(
    plan: Plan, choices: Sequence[dispatch.Choice], arrived: int = 1, depth: int = 0
) -> list[Choice]:
    """`arrived` bytes are known to be there."""
    lowered: list[Choice] = []
    for it in choices:
        if isinstance(it, dispatch.Switch):
            reach = it.tag.offset + it.tag.storage.size
            cases = {
                value: lower_choices(plan, case, max(arrived, reach), depth + 1)
                for value, case in it.cases.items()
            }
            name = f"tag{depth + 1}" if depth else "tag"
            lowered.append(
                Dispatch(name, it.tag, reach if reach > arrived else 0, cases)
            )
        elif it.condition:
            record = plan.records[it.kind]
            missing, _ = _missing(it.condition, record, arrived)
            if isinstance(missing, Junction) and missing.op == "or":
                # Far from the end of the data, that need not be worked out.
                far = record.reach(it.condition)
                missing = joined("and", Relation(">", add(POS, far), END), missing)
            lowered.append(Try(record, it.condition.expression, missing))
        else:
            return [*lowered, Try(plan.records[it.kind])]
    return lowered


def _missing(
    condition: Condition, record: Record, arrived: int
) -> tuple[Expression | None, int]:
    """A test of whether evaluation meets a field that has not arrived, and what surely has if not."""
    if not isinstance(condition, Logic):
        reach = max(arrived, record.reach(condition))
        return Relation(">", add(POS, reach), END) if reach > arrived else None, reach
    op, terms = condition.op, condition.terms
    if len(terms) == 1:
        return _missing(terms[0], record, arrived)
    # By halves, or the test would grow with the square of the terms.
    middle = len(terms) // 2
    first, second = Logic(op, terms[:middle]), Logic(op, terms[middle:])
    early, surely = _missing(first, record, arrived)
    if late := _missing(second, record, surely)[0]:
        goes_on = first.expression if op == "and" else negation(first.expression)
        late = joined("and", goes_on, late)
    return joined("or", early, late) if early and late else early or late, surely
