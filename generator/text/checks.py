"""What can be wrong with the directives of a definition."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial

from ...runtime.text.cells import CELL_ERRORS
from ...runtime.text.time_formats import strptime_pattern
from ...runtime.text.times import TimeCell
from .. import types
from ..diagnostics import Report, suggest
from ..document import Element
from ..spl import PRIMITIVES
from ..vocabulary import is_true
from .adaptive.patterns import character_set
from .cells import Number, cell_of, constant_of, enum_aliases
from .nodes import Json, Node, Textual, unescape_literal
from .vocabulary import ALTERNATIVES, APPLICABLE

MAX_ITEMS = 1 << 16
_NEEDS: dict[str, tuple[str, type | object]] = {
    **dict.fromkeys(("hexCharPrefix", "skipChars"), ("strings and blobs", Textual)),
    **dict.fromkeys(("base64Mode", "bound"), ("strings and blobs", Textual)),
    "regexFilter": ("strings", types.String),
    "enumAliasesMap": ("enums", types.Enum),
}


def check_applicable(root: Element, format: str, report: Report) -> None:
    def visit(element: Element, allowed: set[str]) -> None:
        for name in element.attributes:
            if name not in allowed:
                message = f"`{name}` does not apply to the format `{format}`"
                help = "remove it"
                if format == "adaptive" and name == "delimiter":
                    help = 'use `globalDelimiter`, or `format="csv"`'
                report.error("not-applicable", message, element.location, help)
        for child in element.children:
            if child.tag not in ("alternative", "variable"):
                visit(child, APPLICABLE[format][1])
            elif child.tag == "alternative" and format in ALTERNATIVES:
                visit(child, ALTERNATIVES[format])
            elif format == "adaptive":
                visit(child, set(child.attributes))
            else:
                message = f"`<{child.tag}>` does not apply to the format `{format}`"
                report.error("not-applicable", message, child.location, "remove it")

    visit(root, APPLICABLE[format][0])


def read_count(
    node: Node, name: str, least: int, most: int, report: Report
) -> int | None:
    if (text := node.own.get(name)) is None:
        return None
    if re.fullmatch("[0-9]{1,10}", text.strip()) and least <= int(text) <= most:
        return int(text)
    message = f"`{name}` is a number from {least} to {most}"
    report.error("bad-value", message, node.location)
    return None


def check_delimiter(record: Node, report: Report) -> None:
    delimiter = record.literal("delimiter")
    if "delimiter" in record.own and (len(delimiter) != 1 or delimiter in '"\r\n'):
        message = "a CSV `delimiter` is one character, and no quote or line end"
        report.error("bad-value", message, record.location)


def record_start(root: Element, format: str, report: Report) -> re.Pattern[str] | None:
    """The rule for where a record of several lines starts."""
    elements = [root]
    for element in elements:  # grows as it goes
        elements += element.children
    is_binary = any(is_true(it.get("binaryMode")) for it in elements)
    if format in ("csv", "zeek", "fixed"):
        problem = f"does not apply to the format `{format}`"
    elif root.get("framing", "whole" if is_binary else "line") != "line":
        problem = "needs an input of lines"
    else:
        try:
            return re.compile(root.get("recordStart"))
        except (re.error, RecursionError, OverflowError) as error:
            message = f"`recordStart` is no regular expression: {error}"
            report.error("bad-value", message, root.location)
            return None
    message = f"`recordStart` {problem}"
    report.error("not-applicable", message, root.location, "remove it")
    return None


def _error_at(
    node: Node, report: Report, code: str, message: str, help: str = ""
) -> None:
    subject = f"`{node.path}`: " if node.path else ""
    report.error(code, subject + message, node.location, help)


def check_fields(record: Node, format: str, report: Report) -> None:
    """Those of any format but the adaptive one."""
    for node in record.walk():
        check_values(node, format, report)
    kinds = {"zeek": (types.List, types.Set), "clf": (types.List,)}.get(format, ())
    names = " and ".join(f"{kind.__name__.lower()}s" for kind in kinds)
    allowed = f"scalars, and {names} of them" if kinds else "scalars"
    for node in record.children:
        is_list = isinstance(node.base, kinds) and node.children[0].is_scalar
        if not (node.is_scalar or format == "jsonl" or is_list):
            _error_at(
                node, report, "bad-type", f"the format `{format}` has only {allowed}"
            )


def check_values(node: Node, format: str, report: Report) -> None:
    """The checks that hold for every format."""
    error = partial(_error_at, node, report)
    base, before = node.base, report.errors
    if isinstance(base, types.Complex):
        error("bad-type", "complex numbers cannot be read from text")
    if isinstance(base, Json) and format != "jsonl":
        error("bad-type", "the type `json` needs the format `jsonl`")
    if isinstance(base, types.Map) and not node.children[0].is_scalar:
        error("bad-type", "the keys of a map must be scalars")
    if isinstance(base, types.Map) and isinstance(base.key, types.Optional):
        error("bad-type", "the keys of a map cannot be optional")
    if getattr(base, "bound", None) and format != "adaptive":
        error("bad-type", f"the format `{format}` has no bounded types")
    for name, (what, kind) in _NEEDS.items():
        if name in node.own and not isinstance(base, kind):  # type: ignore[arg-type]
            error("not-applicable", f"`{name}` applies to {what} only")
    if (
        format != "adaptive"
        and "base64Mode" in node.own
        and isinstance(base, types.String)
    ):
        error("not-applicable", "`base64Mode` applies to blobs only in this format")
    if isinstance(base, types.Enum):
        for text, member in enum_aliases(node).items():
            if not text or member not in base.members:
                help = suggest(member, base.members) if text else "write `text=member`"
                error("bad-value", f"`{text}={member}` is no alias of a member", help)
    if (layout := node.own.get("tsFormat", "").strip()) not in ("", *_NAMED_TIMES):
        try:
            if not re.compile(strptime_pattern(layout)).groups:
                help = suggest(layout, _NAMED_TIMES) or "write it like `%d/%m/%Y %H:%M`"
                error("bad-value", f"the `tsFormat` `{layout}` has no `%` part", help)
        except KeyError as unknown:
            error("bad-value", f"`%{unknown.args[0]}` is not known in a `tsFormat`")
        except re.error:
            error("bad-value", "the `tsFormat` has a part twice")
    elif layout not in ("", "ISO") and base in (types.Date(), types.TimeOfDay()):
        error("bad-type", f"`{layout}` gives an instant", "use `timestamp(us)`")
    if not re.fullmatch(" *[1-9][0-9]{3} *", node.own.get("year", "2024")):
        error("bad-value", "`year` is a year of four digits, such as 2024")
    if zone := node.own.get("timeZone", "").strip():
        try:
            TimeCell("", False, zone=zone)
        except (KeyError, ValueError, OSError):
            help = "write it like `Europe/Oslo` or `+01:00`"
            error("bad-value", f"`{zone}` is not a time zone", help)
    thousands = node.literal("thousandsSeparator")
    if "thousandsSeparator" in node.own and thousands not in ("", ",", ".", "'", " "):
        error("bad-value", "`thousandsSeparator` is `,`, `.`, `'` or a space")
    elif isinstance(base, Number) and thousands:
        if thousands == node.get("decimalMark", "."):
            help = 'set `decimalMark=","`' if thousands == "." else ""
            error("bad-value", f"`{thousands}` is also the decimal mark", help)
        elif format == "adaptive" and thousands == node.literal("delimiter"):
            help = 'use `format="csv"`, which reads numbers in quotes'
            error("bad-value", f"`{thousands}` is also the delimiter", help)
    for name in {"defaultValue", "asIs"} & node.own.keys():
        if not node.is_scalar or isinstance(base, Json):
            error("not-applicable", f"`{name}` applies to scalars only")
        elif report.errors == before:
            try:
                constant_of(node, name)
            except CELL_ERRORS:
                plain = Node("", "", base, node.location)
                expected = cell_of(plain).make().expected
                error("bad-value", f"`{name}` must be {expected}")


_NAMED_TIMES = ("ISO", "SPL", "epoch", "epochMillis")


def check_directives(
    node: Node, variables: Mapping[str, types.Type], codec: str, report: Report
) -> None:
    """The checks of the adaptive parser's own directives."""
    error = partial(_error_at, node, report)
    base, own = node.base, node.own
    counts = [n for n, it in variables.items() if isinstance(it, types.Integer)]
    for name in ("skipCountBefore", "skipCountAfter", "bound"):
        text = own.get(name, "0").strip()
        if not (re.fullmatch("[0-9]{1,10}", text) or text in counts):
            message = f"`{name}` is neither a number nor an integer variable"
            error("bad-value", message, suggest(text, counts))
    if "boundType" in own:
        if not isinstance(PRIMITIVES.get(own["boundType"]), types.Integer):
            error("bad-type", "`boundType` must be an integer type")
        if own.get("bound", "").strip() != "0":
            error("not-applicable", '`boundType` needs `bound="0"`')
    elif own.get("bound", "").strip() == "0" and node.flag("binaryMode"):
        error("missing-attribute", "a binary count needs a `boundType`")
    if "parseToState" in own and own["parseToState"] not in variables:
        help = suggest(own["parseToState"], variables) or "declare it with `<variable>`"
        error("unknown-name", f"there is no variable `{own['parseToState']}`", help)
    inexact = types.FloatingDecimal | types.FixedDecimal | types.WideInteger
    if node.flag("binaryMode") and isinstance(base, inexact):
        error("bad-type", "`binaryMode` cannot read decimals")
    if not node.is_scalar and (getattr(base, "bound", 0) or 0) > MAX_ITEMS:
        error("bad-type", f"a bounded collection holds up to {MAX_ITEMS} items")
    if own.get("attrFieldName") == "":
        error("bad-value", "`attrFieldName` is empty")
    try:
        re.compile(own.get("regexFilter", ""))
    except (re.error, RecursionError, OverflowError) as problem:
        error("bad-value", f"`regexFilter` is no regular expression: {problem}")
    for name in ("skipChars", "cutCharsetDelim"):
        if name in own and not 0 < len(character_set(node.literal(name))) <= 1024:
            error("bad-value", f"`{name}` must name 1 to 1024 characters, as in `a-z_`")
    for child in node.children:
        if "cutCharsetDelim" not in child.own:
            continue
        if not isinstance(base, types.Map) or child.name != "value":
            message = "`cutCharsetDelim` applies to the values of a map only"
            report.error("not-applicable", message, child.location)
        elif node.get("skipper") == "none":
            message = "`cutCharsetDelim` needs a skipper other than `none`"
            report.error("not-applicable", message, child.location)
    members = base.members if isinstance(base, types.Enum) else ()
    texts = [text for name, text in own.items() if name not in _NEVER_MATCHED]
    for text in (*texts, *members):
        try:
            unescape_literal(text).encode(codec, "surrogateescape")
        except UnicodeEncodeError:
            error("bad-value", f"`{text}` cannot be written in the encoding {codec}")


_NEVER_MATCHED = ("name", "type", "description", "defaultValue", "asIs", "regexFilter")
