"""Plan a definition whose fields are the grammar."""

from __future__ import annotations

import codecs

from ... import types
from ...diagnostics import Report
from ...document import Element
from ...spl import SplError, parse_type
from ..cells import Source
from ..checks import check_directives, check_values
from ..nodes import Composite, Node, read_records, unescape_literal
from ..plan import TextPlan
from ..unused import check_unused, check_unused_settings
from .descent import Descent
from .flat import NotFlat, flat_layout
from .places import Place, skipper_of


def plan_adaptive(root: Element, plan: TextPlan, report: Report) -> None:
    variables = _read_variables(root, report)
    codec = _working_codec(plan.encoding)
    records = read_records(root, report)
    nodes = [node for record in records.values() for node in record.walk()]
    for node in nodes:
        check_values(node, "adaptive", report)
        check_directives(node, variables, codec, report)
    for record in records.values():
        plan.check_passed(record, report)
    is_binary = any(node.flag("binaryMode") for node in nodes)
    if is_binary and codec != plan.encoding:
        message = f"`binaryMode` cannot be used with the encoding {plan.encoding}"
        report.error("not-applicable", message, root.location)
    if report.errors:
        return
    for record in records.values():
        check_unused(record, "adaptive", report)
    check_unused_settings(root, list(records.values()), report)
    first, *_ = [plan.add_record(record, name) for name, record in records.items()]
    descent = Descent(variables, first.flag("explain"), first.flag("batch"))
    places = (Place.of_record(record, codec) for record in plan.records)
    delimiters = sorted({node.literal("delimiter") for node in nodes} - {""})
    skipper = skipper_of(first)
    is_framed = root.get("framing", "whole" if is_binary else "line") == "line"
    plan.program = descent.program
    plan.base = "BatchParser" if first.flag("batch") else "AdaptiveParser"
    plan.settings |= {
        "ALTERNATIVES": tuple(Source(descent.function(it)) for it in places),
        "CODEC": codec,
        "COMMENT": first.literal("comment"),
        "SKIPPED": skipper.encode(),
        "SKIPS_SPACES": " " in skipper
        and not is_binary
        and not any(not it.strip(" ") for it in delimiters),
        "FRAMED": is_framed,
        "BINARY": is_binary,
    }
    if is_binary or any(map(_speaks_of_nul, nodes)):
        plan.settings["NUL"] = "\0"
    try:
        if len(records) > 1:
            raise NotFlat("it has alternatives")
        layout = flat_layout(first)
    except NotFlat as reason:
        plan.remarks.append(f"read by a function for each field, since {reason}")
    else:
        plan.settings["LAYOUT"] = layout
        is_split = layout.function.__name__ != "PatternLayout"
        plan.arrow = "DelimitedLines" if is_split else "StepLines"
        plan.remarks.append(
            f"read by one {'split' if is_split else 'regular expression'}"
        )


def _speaks_of_nul(node: Node) -> bool:
    literals = map(unescape_literal, node.own.values())
    return "\0" in skipper_of(node) or any("\0" in text for text in literals)


def _working_codec(encoding: str) -> str:
    """An encoding that extends ASCII, with one byte a character if the input has that."""
    decoder = codecs.getincrementaldecoder(encoding)
    letters = [decoder("replace").decode(bytes([byte])) for byte in range(256)]
    if not all(letters):
        return "utf-8"
    if letters[:128] == list(map(chr, range(128))):
        return encoding
    return "latin-1" if max(letters) <= "\xff" else "utf-8"


def _read_variables(root: Element, report: Report) -> dict[str, types.Type]:
    variables: dict[str, types.Type] = {}
    for element in root.all("variable"):
        name = element.get("name")
        if name in variables:
            message = f"the name `{name}` is used twice"
            report.error("duplicate-name", message, element.location)
        try:
            variables[name] = parse_type(element.get("type"))
            if isinstance(variables[name], Composite | types.Complex | types.Optional):
                raise SplError("a variable must be a scalar")
        except SplError as error:
            report.error("bad-type", str(error), element.location, error.help)
            variables[name] = types.Integer(32, True)
    return variables
