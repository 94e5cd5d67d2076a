"""Plan an access log: Common and Combined, or the layout of a format string."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

from ....runtime.text.logs.access import (
    AccessLayout,
    ItemsCell,
    RemainderCell,
    StatusCell,
)
from ... import types
from ...diagnostics import Report
from ...spl import parse_type
from ..cells import Call, Source, absent_of, cell_of
from ..checks import check_values
from ..nodes import Node, with_declared_types
from ..plan import TextPlan
from ..steps import steps_pattern
from .directives import read_log_format, whole_time
from .scanning import plan_scanning
from .variables import LogColumn

_REQUEST_PARTS = ("method", "target", "protocol")
_TIME_PIECE = re.compile(r"time_(\d+|time\w*)|\w*[mu]sec(_frac)?(_\d+)?")
_UNESCAPERS = {"default": Source("unescape_access"), "json": Source("unescape_json")}


def plan_access(declared: Node, plan: TextPlan, report: Report) -> None:
    is_clf = "logFormat" not in declared.own
    try:
        format = read_log_format(declared.own.get("logFormat", "common"))
    except ValueError as error:
        report.error("bad-value", f"`logFormat`: {error}", declared.location)
        return
    scanning = plan_scanning(format, is_clf)
    written = list(format.columns)
    if is_clf:
        written += map(LogColumn, ("referer", "agent", "rest"))
    sources = {it.name: at for at, it in enumerate(written) if it.joins is None}
    columns = [
        replace(written[at], time_format=whole_time(written, at).time_format)
        for at in sources.values()
    ]
    if (request := sources.get("request")) is not None:
        numbered = enumerate(_REQUEST_PARTS, len(written))
        parts = {name: at for at, name in numbered if name not in sources}
        place = list(sources).index("request") + 1
        columns[place:place] = map(LogColumn, parts)
        sources |= parts
    nodes = _nodes(columns, declared, report)
    if report.errors:
        return
    record = plan.add_record(declared.with_children(nodes))
    fields = [
        (sources[n.name], _cell(n, format.escape, is_clf)) for n in record.children
    ]
    steps = scanning.steps
    layout = (Source(record.type.python), fields, steps_pattern(steps))
    joins = [(it.joins, at) for at, it in enumerate(written) if it.joins is not None]
    plan.base, plan.arrow = "ClfParser" if is_clf else "AccessParser", "StepLines"
    plan.settings |= {
        "LAYOUT": Call(AccessLayout, (*layout, [tuple(it) for it in steps])).add(
            request=request, joins=joins or None, suspects=scanning.suspects
        ),
        "LEAD": format.lead,
        "ENDS": scanning.ends,
    }


def _nodes(
    columns: list[LogColumn], declared: Node, report: Report
) -> tuple[Node, ...]:
    usual = {column.name: parse_type(column.type) for column in columns}
    if "time" in usual:
        declared = _without_time_pieces(declared, usual, report)
    nodes = []
    for column, node in zip(columns, with_declared_types(usual, declared, report)):
        if column.time_format and column.type.startswith("time"):
            node = replace(node, own={"tsFormat": column.time_format, **node.own})
            check_values(node, "clf", report)
            nodes.append(node)
        else:
            nodes.append(node.nullable())
    return tuple(nodes)


def _without_time_pieces(
    declared: Node, columns: Container[str], report: Report
) -> Node:
    """Released definitions give types to these, as columns of their own."""
    kept = []
    for node in declared.children:
        if node.name in columns or not _TIME_PIECE.fullmatch(node.name):
            kept.append(node)
        else:
            message = f"`{node.name}` is a part of `time`, and no column of its own"
            report.warning("unused-part", message, node.location, "remove it")
    return declared.with_children(tuple(kept))


def _cell(node: Node, escape: str, is_clf: bool) -> Call:
    if "tsFormat" in node.own and not isinstance(node.type, types.Optional):
        return cell_of(node)
    # Only the default escaping writes `-` for a variable that is not set.
    marks = ["-"] if escape == "default" else ["-", ""]
    blanks: dict[str, Any] = dict.fromkeys(marks, absent_of(node))
    if node.children:
        item = _cell(node.children[0], escape, False)
        return Call(ItemsCell, (node.name, item)).add(blanks=blanks)
    if node.base == types.String() and is_clf and node.name == "rest":
        return Call(RemainderCell, (node.name,)).add(blanks=blanks | {"": blanks["-"]})
    if isinstance(node.base, types.String):
        blanks |= {'""': ""} if node.name == "user" else {}
        return cell_of(node).add(unescape=_UNESCAPERS.get(escape), blanks=blanks)
    if node.name == "status" and node.base.spl == "uint16":
        return Call(StatusCell, (node.name,)).add(blanks=blanks)
    return cell_of(node).add(blanks=blanks)
