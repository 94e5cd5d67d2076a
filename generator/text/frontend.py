"""The compiler's entry points for `<text>` documents."""

from __future__ import annotations

import codecs
import hashlib
import re

from .. import types
from ..code import source_text
from ..diagnostics import Location, Report
from ..document import Element
from ..frontend import read_inputs
from ..options import Options
from ..render import render
from ..spl import MAX_DEPTH
from .access.plan import plan_access
from .adaptive.plan import plan_adaptive
from .canonical import describe_text
from .cells import Source, lacks_year, source_of
from .checks import check_applicable, check_fields, record_start
from .fixed import plan_fixed
from .formats import plan_csv, plan_json, plan_zeek
from .logs import plan_pairs, plan_syslog
from .nodes import read_record
from .plan import TextPlan
from .unused import check_unused
from .vocabulary import VOCABULARY

__all__ = ["VOCABULARY", "plan", "render_arrow", "render_rows"]

_PLANNERS = {
    "csv": plan_csv,
    "clf": plan_access,
    **dict.fromkeys(("cef", "leef", "logfmt"), plan_pairs),
    "syslog": plan_syslog,
    "zeek": plan_zeek,
    "jsonl": plan_json,
}
_LONGEST_LINE = 1 << 30
_NOT_BY_LINE = re.compile("utf-7|iso2022.*|hz|idna|punycode|.*escape|undefined")


def plan(root: Element, options: Options, report: Report) -> TextPlan | None:
    format = root.get("format", "adaptive").replace("bro", "zeek")
    planned = begin_plan(root, format, options, report)
    check_applicable(root, format, report)
    if format == "adaptive":
        plan_adaptive(root, planned, report)
    elif format == "fixed":
        plan_fixed(root, planned, report)
    else:
        record, before = read_record(root, {}, report), report.errors
        check_fields(record, format, report)
        if report.errors == before:
            check_unused(record, format, report)
            _PLANNERS[format](record, planned, report)
    if report.errors:
        return None
    if options.serializer and planned.is_dynamic:
        message = "`--serializer` needs a definition that lists the columns"
        report.error("not-applicable", message, Location("--serializer"))
    for table in planned.tables:
        if _depth(table.type) > MAX_DEPTH:
            message = (
                f"types are nested more than {MAX_DEPTH} deep, with each `optional`"
            )
            report.error("too-deep", message, root.location)
    planned.meaning = describe_text(root, planned)
    nodes = (node for record in planned.records for node in record.walk())
    planned.is_yearless |= any(map(lacks_year, nodes))
    names = tuple(table.name for table in planned.tables)
    planned.settings = {"STRUCTURES": names, **planned.settings}
    return planned


def begin_plan(
    root: Element, format: str, options: Options, report: Report
) -> TextPlan:
    """With the settings that do not depend on the fields."""
    for name in ("mapping", "schema", "encoder"):
        if getattr(options, name):
            message = f"`--{name}` does not apply to a text definition"
            help = "leave it out: the definition's fields are the output"
            report.error("not-applicable", message, Location(f"--{name}"), help)
    planned = TextPlan(
        format,
        _encoding(root, options, report),
        read_inputs(options, report, "extra", "file_time"),
    )
    _plan_reading(root, options, planned, report)
    return planned


def _depth(type: types.Type) -> int:
    return 1 + max(map(_depth, type.parts), default=0)


def _plan_reading(
    root: Element, options: Options, planned: TextPlan, report: Report
) -> None:
    meaning = (
        _meaning(root),
        planned.encoding,
        [(m.name, m.type.spl) for m in planned.inputs],
    )
    settings = planned.settings
    settings["FINGERPRINT"] = hashlib.sha256(ascii(meaning).encode()).hexdigest()[:16]
    settings["INPUTS"] = {m.name: Source(m.type.default) for m in planned.inputs}
    settings["ENCODING"] = planned.encoding
    if planned.format == "csv":  # spreadsheets save in old code pages without saying so
        settings["KEEPS_UNDECODED"] = bool(options.encoding or root.get("encoding"))
    if "recordStart" in root.attributes:
        settings["RECORD_START"] = record_start(root, planned.format, report)
    if limit := root.get("maxLineBytes").strip():
        if re.fullmatch("[0-9]{1,10}", limit) and 16 <= int(limit) <= _LONGEST_LINE:
            settings["MAX_LINE"] = int(limit)
        else:
            message = f"`maxLineBytes` is a number from 16 to {_LONGEST_LINE}"
            report.error("bad-value", message, root.location)


def _meaning(element: Element) -> object:
    attributes = sorted(
        it for it in element.attributes.items() if it[0] != "description"
    )
    return element.tag, attributes, list(map(_meaning, element.children))


def _encoding(root: Element, options: Options, report: Report) -> str:
    name = options.encoding or root.get("encoding") or "utf-8"
    try:
        "\n".encode(name)  # refuses codecs that are not for text
        codec = codecs.lookup(name).name
        if not _NOT_BY_LINE.fullmatch(codec):
            return codec.removesuffix("-sig")
    except (LookupError, ValueError):
        pass
    at = Location("--encoding") if options.encoding else root.location
    help = "use a name such as `utf-8`, `cp1252`, `utf-16` or `shift_jis`"
    report.error("bad-encoding", f"`{name}` is no encoding that we can read", at, help)
    return "utf-8"


def render_rows(plan: TextPlan, options: Options) -> str:
    return render(
        "text/rows.py.j2",
        plan=plan,
        classes=plan.classes,
        tables=plan.tables,
        tagged=len(plan.tables) > 1,
        settings={name: source_of(value) for name, value in plan.settings.items()},
        functions=[source_text(code) for code in plan.program.functions],
    )


def render_arrow(plan: TextPlan, options: Options) -> str:
    return render("text/arrow.py.j2", plan=plan)
