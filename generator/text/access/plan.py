"""Plan an access log: Common and Combined, or the layout of a format string."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ....runtime.text.access import AccessLayout, RemainderCell, StatusCell
from ....runtime.text.time_formats import strptime_pattern
from ... import types
from ...diagnostics import Report, suggest
from ...spl import parse_type
from ..cells import Call, Source, absent_of, cell_of, fixed_width
from ..checks import check_values
from ..nodes import Node
from ..plan import TextPlan
from ..steps import Step, steps_pattern
from .directives import CLF_TIME, LogColumn, read_log_format

_REQUEST_PARTS = ("method", "target", "protocol")
_CLF_TAIL = [
    *(Step("end"), Step("text", ' "'), Step("cell", '"'), Step("text", '" "')),
    *(
        Step("cell", '"'),
        Step("text", '"'),
        Step("end"),
        Step("text", " "),
        Step("cell"),
    ),
]


def plan_access(declared: Node, plan: TextPlan, report: Report) -> None:
    is_clf = "logFormat" not in declared.own
    try:
        lead, columns = read_log_format(declared.own.get("logFormat", "common"))
    except ValueError as error:
        report.error("bad-value", f"`logFormat`: {error}", declared.location)
        return
    steps, ends = _scanning(lead, columns, is_clf)
    if is_clf:
        columns += map(LogColumn, ("referer", "agent", "rest"))
    sources = {column.name: index for index, column in enumerate(columns)}
    if (request := sources.get("request")) is not None:
        parts = {
            n: at
            for at, n in enumerate(_REQUEST_PARTS, len(columns))
            if n not in sources
        }
        columns[request + 1 : request + 1] = map(LogColumn, parts)
        sources |= parts
    nodes = _with_declared_types(columns, declared, report)
    if report.errors:
        return
    record = plan.add_record(declared.with_children(nodes))
    fields = [
        (sources[n.name], _cell(n, is_clf, n.name == ends[-1][0]))
        for n in record.children
    ]
    layout = (
        Source(record.type.python),
        fields,
        steps_pattern(steps),
        list(map(tuple, steps)),
    )
    plan.base, plan.arrow = "ClfParser" if is_clf else "AccessParser", "StepLines"
    plan.settings |= {
        "LAYOUT": Call(AccessLayout, layout, {"request": request}),
        "LEAD": lead,
        "ENDS": ends,
    }


def _scanning(
    lead: str, columns: list[LogColumn], is_clf: bool
) -> tuple[list[Step], list[tuple[str, int, re.Pattern[str], str]]]:
    """The steps of the usual line, and where each column ends in any line."""
    steps = [Step("text", lead)]
    ends: list[tuple[str, int, re.Pattern[str], str]] = []
    for column, following in zip(columns, [*columns[1:], None]):
        after = column.after
        width = (
            fixed_width(column.time_format)
            if after and after[0] in column.time_format.replace("%T", ":")
            else 0
        )
        end, words = re.escape(after), f"`{after}`" if after.strip() else "a space"
        if not after:
            end = r"(?= |\Z)" if is_clf else r"\Z"
        elif column.name == "user" and following and following.time_format == CLF_TIME:
            end += f"(?={strptime_pattern(CLF_TIME)})"  # a user's name may hold spaces
            words += " and a time like 31/Jan/2024:08:00:00 +0000"
        cell = Step("cell", after[:1] or " " * is_clf, int(not ends and not lead))
        steps += [Step("fixed", "", width) if width else cell, Step("text", after)]
        ends.append((column.name, width, re.compile(end), words))
    return [step for step in steps if step != Step("text")] + _CLF_TAIL * is_clf, ends


def _with_declared_types(
    columns: list[LogColumn], declared: Node, report: Report
) -> tuple[Node, ...]:
    given = {child.name: child for child in declared.children}
    for name in given.keys() - {column.name for column in columns}:
        help = suggest(name, [column.name for column in columns], 30)
        message = f"the log has no column `{name}`"
        report.error("unknown-name", message, given[name].location, help)
    nodes = []
    for column in columns:
        name, type = column.name, parse_type(column.type)
        above = {key: declared.get(key) for key in ("timeZone", "year")}
        node = given.get(name) or Node(name, name, type, declared.location, {}, above)
        if column.time_format:
            node = replace(node, own={"tsFormat": column.time_format, **node.own})
            check_values(node, "clf", report)
        nodes.append(node if column.time_format else node.nullable())
    return tuple(nodes)


def _cell(node: Node, is_clf: bool, is_last: bool) -> Call:
    if "tsFormat" in node.own and not isinstance(node.type, types.Optional):
        return cell_of(node)
    blanks: dict[str, Any] = {"-": absent_of(node)}
    if node.base == types.String() and is_clf and node.name == "rest":
        return Call(RemainderCell, (node.name,)).add(blanks=blanks | {"": blanks["-"]})
    if isinstance(node.base, types.String):
        blanks |= {'""': ""} if node.name == "user" else {}
        return cell_of(node).add(unescape=Source("unescape_access"), blanks=blanks)
    if node.name == "status" and node.base.spl == "uint16":
        return Call(StatusCell, (node.name,)).add(blanks=blanks)
    return cell_of(node).add(blanks=blanks, trim=" " * (is_last and not is_clf))
