"""Plan the logs that have fields of their own: CEF, LEEF, logfmt and syslog."""

from __future__ import annotations

from dataclasses import replace

from ...runtime.text.logs.pairs import EventTimeCell
from ...runtime.text.logs.syslog import SyslogLayout
from ...runtime.text.times import TimeCell
from .. import types
from ..diagnostics import Report
from .cells import Call, Source, absent_of, cell_of
from .formats import plain_node
from .nodes import Node, with_declared_types
from .plan import TextPlan

_TEXT = types.String()
_PAIRS = types.Map(_TEXT, _TEXT)
# The fields between the prefix and the typed keys, and the name of the map of the others.
_HEADERS = {
    "cef": (
        "version vendor product device_version class_id name severity",
        "extension",
    ),
    "leef": ("version vendor product product_version event_id", "attributes"),
    "logfmt": ("", "pairs"),
}
_SYSLOG_HEADER: dict[str, types.Type] = {
    "time": types.Time("us"),
    **dict.fromkeys(("host", "app", "pid", "msgid"), _TEXT),
}


def plan_pairs(record: Node, plan: TextPlan, report: Report) -> None:
    names, pairs = _HEADERS[plan.format]
    header = [plain_node(record, name, _TEXT) for name in ("prefix", *names.split())]
    if plan.format == "cef":
        header[1] = plain_node(record, "version", types.Integer(32, True))
    rest = plain_node(record, pairs, _PAIRS)
    typed = record.nullable().children
    keys = []
    for node in typed:
        if node.name in [it.name for it in (*header, rest)]:
            message = f"`{node.name}` is a field of every {plan.format.upper()} record"
            help = f'give it another name, and `attrFieldName="{node.name}"`'
            report.error("duplicate-name", message, node.location, help)
        cell, absent = cell_of(node), absent_of(node)
        if isinstance(node.base, types.Time) and not node.get("tsFormat"):
            cell = replace(cell, function=EventTimeCell)
            plan.is_yearless = True
        if not isinstance(node.base, types.String):
            cell = cell.add(trim=" ")
        if absent is not None or not isinstance(node.base, types.String):
            cell = cell.add(blanks={"": absent}, absent=absent)
        keys.append((node.own.get("label", node.key), "label" in node.own, cell))
    record = plan.add_record(record.with_children((*header, *typed, rest)))
    plan.base = f"{plan.format.title()}Parser"
    plan.settings |= {"RECORD": Source(record.type.python), "KEYS": keys}
    if delimiter := record.literal("delimiter"):
        plan.settings["DELIMITER"] = delimiter
    else:
        plan.arrow = f"{plan.format.title()}Lines"


def plan_syslog(record: Node, plan: TextPlan, report: Report) -> None:
    header = [n.nullable() for n in with_declared_types(_SYSLOG_HEADER, record, report)]
    cells = [cell_of(node) for node in header]
    if cells[0].function is TimeCell:
        layout = (Source("SYSLOG_TIME"), "Jan 31 08:00:00 or 2024-01-31T08:00:00Z")
        cells[0] = replace(cells[0], arguments=(*cells[0].arguments, *layout))
    elif not isinstance(header[0].base, types.String):
        message = "`time` is a `timestamp`, a `timestamp(us)` or a string"
        report.error("bad-type", message, header[0].location)
    cells = [cell.add(absent=absent_of(node)) for cell, node in zip(cells, header)]
    number = types.Optional(types.Integer(8, False))
    fields = (
        *(plain_node(record, name, number) for name in ("facility", "severity")),
        *header,
        plain_node(record, "data", types.Optional(types.Map(_TEXT, _PAIRS))),
        plain_node(record, "message", _TEXT),
    )
    record = plan.add_record(record.with_children(fields))
    plan.base, plan.arrow, plan.is_yearless = "SyslogParser", "SyslogLines", True
    plan.settings["LAYOUT"] = Call(SyslogLayout, (Source(record.type.python), cells))
