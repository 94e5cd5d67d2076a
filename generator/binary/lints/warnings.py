"""Warnings about a definition that compiles, but cannot do what its author meant."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress

from ...diagnostics import Report
from ..conditions import Compare, Condition, Logic
from ..expressions import Formula, parts
from ..fields.orders import Switched
from ..fields.storage import Value
from ..model import SetVariable, Store, Update, Variable
from ..plan.evidence import condition_pins
from ..plan.layout import Case, When, walk_steps
from ..plan.records import Plan, Record
from ..read.mapping import FromVariable
from .boxes import Context, Covers, Space, TooHard, can_be, meet, pinned


def lint(plan: Plan, report: Report, varying: Collection[str] = ()) -> None:
    """The variables in `varying` are set by a carrier."""
    conditions = list(_conditions(plan))
    settings = {**_settings(plan), **dict.fromkeys(varying)}
    if plan.definition.variables:
        _check_variables(plan, [it for it, _ in conditions], settings, report)
    # A variable that is never set has its own warning.
    known = {name: it for name, it in settings.items() if it and len(it) > 1}
    space = Space(conditions, known)
    for condition, context in conditions:
        with suppress(TooHard):
            _check_condition(condition, context, space, report)
    for stream in plan.views.values():
        _check_order(stream, space, report)
    _check_sync(plan, report)
    _check_groups(plan, report)
    _check_carried_header(plan, report)


def _check_groups(plan: Plan, report: Report) -> None:
    used = {it.group.name for it in plan.definition.structures if it.group}
    for group in plan.definition.groups:
        if group.name not in used:
            message = f"no structure is in the group `{group.name}`"
            help = f'give its structures group="{group.name}"'
            report.warning("unused-part", message, group.location, help)


def _check_carried_header(plan: Plan, report: Report) -> None:
    headers = (it for it in plan.definition.structures if it.is_carried_header)
    for field in (field for it in headers for field in it.fields):
        if field.checksum and field.checksum.after:
            message = f"with a carrier, `{field.name}` covers the rest of the payload"
            help = (
                'to cover only the header, give it a condition in place of at="start"'
            )
            report.warning("wide-checksum", message, field.location, help)


def _occurring(plan: Plan) -> list[Record]:
    return [plan.by_name[it.name] for it in plan.definition.occurring]


def _conditions(plan: Plan) -> Iterator[tuple[Condition, Context]]:
    for group in plan.definition.groups:
        if group.condition:
            yield group.condition, Context()
    for record in _occurring(plan):
        if record.structure.condition:
            yield record.structure.condition, Context(record.layout)
        for step in walk_steps(record.layout.steps):
            if isinstance(step, When) and not (isinstance(step, Case) and step.refuses):
                yield step.condition, Context(record.layout, step.path[:-1])


def _settings(plan: Plan) -> dict[str, list[Value] | None]:
    """Each variable's initial value and those that it is set to; None if a field is stored."""
    values: dict[str, list[Value] | None]
    values = {it.name: [it.initial] for it in plan.definition.variables}
    for structure in plan.definition.occurring:
        for action in structure.actions:
            if isinstance(action, Store | Update):
                values[action.variable.name] = None
            elif isinstance(action, SetVariable):
                (values[action.variable.name] or []).append(action.value)
    return values


def _check_variables(
    plan: Plan,
    conditions: list[Condition],
    settings: dict[str, list[Value] | None],
    report: Report,
) -> None:
    expressions = [it.expression for it in conditions]
    expressions += [it for record in _occurring(plan) for it in record.expressions]
    used = [part for it in expressions for part in parts(it)]
    for record in plan.records:
        used += [it.variable for it in record.sources if isinstance(it, FromVariable)]
    read = {it.name for it in used if isinstance(it, Variable)}
    storages = (
        it.codec.storage
        for record in plan.records
        for it in record.layout.slots.values()
    )
    read |= {it.by.variable for it in storages if isinstance(it, Switched)}
    for it in (it for it in plan.definition.variables if not it.is_hidden):
        if it.name not in read:
            help = "remove it, unless a mapping or `metrics.variables` is to read it"
            message = f"the variable `{it.name}` is never read"
            report.warning("unread-variable", message, it.location, help)
        elif settings[it.name] == [it.initial]:
            help = "give a structure a `<store>` or `<set>`; a base's actions are not inherited"
            message = f"the variable `{it.name}` is never set"
            report.warning("unset-variable", message, it.location, help)


def _check_condition(
    condition: Condition, context: Context, space: Space, report: Report
) -> bool:
    """Reports the innermost parts that cannot hold, and says whether there are any."""
    if isinstance(condition, Logic) and condition.op != "not":
        found = [_check_condition(it, context, space, report) for it in condition.terms]
        if any(found):
            return True
    if space.boxes(condition, context):
        return False
    message = "this condition can never hold"
    report.warning("impossible-condition", message, condition.location, _why(condition))
    return True


def _why(condition: Condition) -> str:
    if isinstance(condition, Formula):
        return f"no values of its operands pass `{condition.text}`"
    if not isinstance(condition, Compare):
        contradiction = "its parts contradict each other; is it meant to be an `or`?"
        return (
            contradiction if condition.op == "and" else "what it negates always holds"
        )
    name, storage = condition.operand.name, condition.operand.codec.storage
    first, *others = condition.values
    if condition.op == "between" and first > others[0]:  # type: ignore[operator]
        return "the lower value comes first"
    if condition.mask is not None and not can_be(first, storage, condition.mask):
        return "the value has bits outside the `mask`; masked bits are not shifted"
    if isinstance(condition.operand, Variable):
        return f"`{name}` never gets such a value"
    if isinstance(first, bytes) and not can_be(first, storage, None):
        if len(first) < storage.size and storage.type.spl == "blob":
            return f"the value is shorter than `{name}`, whose size is {storage.size}"
        if len(first) > storage.size:
            return f"the value is longer than `{name}`, whose size is {storage.size}"
        return f"`{name}` is trimmed before it is compared"
    return f"no value of `{name}` passes it"


def _check_order(plan: Plan, space: Space, report: Report) -> None:
    covers = Covers(space)
    catch_all: list[int] = []
    for record in plan.detected:
        structure, group = record.structure, record.structure.group
        try:
            own = space.boxes(structure.condition, Context(record.layout))
            grouped = space.boxes(group.condition if group else None, Context())
        except TooHard:
            continue
        boxes = meet(own, grouped)
        if own and grouped and not boxes:
            message = f"the condition of `{record.name}` contradicts that of its group"
            report.warning("impossible-condition", message, structure.location)
        pins = pinned(condition_pins(structure.condition, record.layout))
        if owners := catch_all or covers.owners(meet(boxes, [pins])):
            _report_shadowed(record, [plan.records[kind] for kind in owners], report)
        elif boxes == [{}]:
            catch_all = [record.kind]
        else:
            covers.add(boxes, record.kind)


def _report_shadowed(record: Record, earlier: list[Record], report: Report) -> None:
    first = earlier[0].structure
    names = ", ".join(f"`{it.name}`" for it in earlier[:3])
    if len(earlier) > 1:
        names = f"one of {names}{', ...' if len(earlier) > 3 else ''}"
    message = f"`{record.name}` is never detected: {names} always matches first"
    help = f"move it above `{first.name}`, or make their conditions differ"
    note = f"`{first.name}` is at {first.location}"
    if not (first.condition or first.group):
        note += " and has no condition"
    report.warning("shadowed-structure", message, record.structure.location, help, note)


def _check_sync(plan: Plan, report: Report) -> None:
    """The search runs with the variables at their initial values, and ignores groups."""
    conditions = [(it.structure.condition, Context(it.layout)) for it in plan.sync]
    initial = {it.name: [it.initial] for it in plan.definition.variables}
    space, free = Space(conditions, initial), Space(conditions, {})
    for record, condition in zip(plan.sync, conditions):
        at = record.structure.location
        with suppress(TooHard):
            if not space.boxes(*condition, wanted=False):
                message = f"the sync structure `{record.name}` matches at every offset"
                help = "give it a condition on its own bytes, or parsing may resume inside a record"
                report.warning("weak-sync", message, at, help)
            elif free.boxes(*condition) and not space.boxes(*condition):
                message = (
                    f"the sync structure `{record.name}` is never found after damage"
                )
                help = (
                    "its condition must hold with the variables at their initial values"
                )
                report.warning("impossible-condition", message, at, help)
