"""Parts of a definition that play no part. Released definitions have some, so they only warn.

A default on `<text>` is left alone: it holds for whatever fields there are.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .. import types
from ..diagnostics import Report
from ..document import Element
from .cells import Number, may_lack_value
from .nodes import Node, Textual
from .vocabulary import KEYED, PAIRED, global_name

_TIMES = types.Time | types.Date | types.TimeOfDay
_LISTS = types.List | types.Set
_DESCRIBING = {"name", "type", "description"}
# Directives that need such a type, in the field that has them or below it.
_NEEDED: list[tuple[tuple[str, ...], str, Any]] = [
    (("tsFormat", "tsToken", "timeZone", "year"), "times", _TIMES),
    (("decimalMark", "thousandsSeparator"), "numbers", Number),
    (("quotedStrings", "quotedOptStrings"), "strings", types.String),
    (("globalEscapeChar",), "strings and blobs", Textual),
    (("tuplePrefix", "tupleSuffix"), "tuples", types.Tuple),
    (("listPrefix", "listSuffix"), "lists and sets", _LISTS),
    (("mapPrefix", "mapSuffix"), "maps", types.Map),
]


def check_unused(record: Node, format: str, report: Report) -> None:
    for parent in record.walk():
        for node in parent.children:
            is_passed = parent is record and node.name in record.passed
            causes = _unread(node, is_passed) or dict(_idle(node, parent, format))
            for name, why in causes.items():
                message = f"`{node.path}`: `{name}` {why}"
                report.warning("unused-part", message, node.location, "remove it")
    is_table = format in ("csv", "fixed") and record.children
    takers = (may_lack_value(it) or it.flag("optional") for it in record.children)
    if is_table and record.undefined and not any(takers) and not record.name:
        message = "`undefined` needs a field that can be without a value"
        help = "give one a type such as `optional<int32>`, or a `defaultValue`"
        report.warning("unused-part", message, record.location, help)


def _unread(node: Node, is_passed: bool) -> dict[str, str]:
    """The directives of a field that reads no input."""
    if is_passed:
        why, allowed = "has no effect on a field of `passAttrs`", _DESCRIBING
    elif "asIs" in node.own:
        why, allowed = "has no effect beside `asIs`", {*_DESCRIBING, "asIs"}
    else:
        return {}
    return {name: why for name in node.own if name not in allowed}


def _idle(node: Node, parent: Node, format: str) -> Iterator[tuple[str, str]]:
    """Each directive without effect, and why. One that switches a default off is let pass."""
    own = {name for name, text in node.own.items() if text not in ("", "false", "0")}
    base = node.base
    if "parseToState" in own:  # the directives also serve its variable
        return
    for names, what, kind in _NEEDED:
        if not any(isinstance(it.base, kind) for it in node.walk()):
            yield from ((it, f"applies to {what} only") for it in names if it in own)
    is_keyed = parent.get("tupleScheme") == KEYED
    is_key = isinstance(parent.base, types.Map) and node.name == "key"
    has_keys = isinstance(base, types.Tuple) and node.get("tupleScheme") == KEYED
    idle = {
        "tsToken": "tsFormat" in own and "has no effect beside `tsFormat`",
        "cutSkipper": "cutStringDelim" in own
        and "has no effect beside `cutStringDelim`",
        "quotedOptStrings": "quotedStrings" in own
        and "has no effect beside `quotedStrings`",
        "escapeChar": not isinstance(base, Textual)
        and "applies to strings and blobs only",
        "skipper": isinstance(base, _LISTS)
        and "has no effect on a list: use `globalSkipper`",
        "tupleScheme": not (isinstance(base, types.Tuple) or is_key)
        and "applies to tuples only",
    }
    if node.is_scalar:
        for name in PAIRED:
            idle[global_name(name)] = f"is for what is below a field: use `{name}`"
    if format == "adaptive" and not (is_keyed and isinstance(parent.base, types.Tuple)):
        why = f'needs `tupleScheme="{KEYED}"`'
        idle["attrFieldName"] = why
        if not (has_keys or is_key):
            idle |= dict.fromkeys(("attrNameDelimiter", "attrNameQuoted"), why)
    if format == "csv" and not parent.flag("header", True):
        idle["attrFieldName"] = "names a column of the header, and there is none"
    is_counted = "bound" in node.own or getattr(base, "bound", None)
    if isinstance(base, Textual) and is_counted and not node.flag("quotedStrings"):
        why = "has no effect on a string that is counted"
        idle |= dict.fromkeys(("escapeChar", "hexCharPrefix", "quotedOptStrings"), why)
    yield from ((name, why) for name, why in idle.items() if why and name in own)


def check_unused_settings(root: Element, records: list[Node], report: Report) -> None:
    """Those of an adaptive definition as a whole."""
    filled = {node.get("parseToState") for it in records for node in it.walk()}
    for variable in root.all("variable"):
        if variable.get("name") not in filled:
            message = f"no `parseToState` fills the variable `{variable.get('name')}`"
            report.warning("unused-part", message, variable.location)
    for record in records:
        if record.flag("batch") and record.get("parsingMode") == "partial":
            message = "`parsingMode` has no effect with `batch`, which reads all"
            report.warning("unused-part", message, record.location, "remove it")
    if "dataAttr" in root.attributes:
        message = "`dataAttr` has no effect: the data is what the parser is fed"
        report.warning("unused-part", message, root.location, "remove it")
