"""Which runtime cell reads a scalar node, as a call that can be printed or made."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import field, replace
from datetime import date, datetime, time
from typing import Any

from ...runtime.text import cells
from ...runtime.text.time_formats import strptime_pattern
from ...runtime.text.times import ClockCell, DateCell, EpochCell, TimeCell
from .. import types
from ..frozen import frozen
from ..render import literal
from .nodes import Node, unescape_literal

VENDOR_BOOLEANS = dict.fromkeys(("T", "t", "true", "TRUE", "1"), True) | dict.fromkeys(
    ("F", "f", "false", "FALSE", "0"), False
)
_BOOLEANS = {
    spell(word): value
    for spell in (str.lower, str.title, str.upper)
    for value, words in ((True, "true t yes y 1"), (False, "false f no n 0"))
    for word in words.split()
}
_SPL_TIME = (
    r"\( *(?P<s>-?[0-9]{1,12}), *(?P<ns>[0-9]{1,9})(?:, *(?P<id>-?[0-9]{1,10}))? *\)"
)
_FIXED_WIDTHS = {"Y": 4, "b": 3, "T": 8, "F": 10, "z": 5} | dict.fromkeys("mdHMSy", 2)
Number = (
    types.Integer
    | types.WideInteger
    | types.Float
    | types.FloatingDecimal
    | types.FixedDecimal
)


class Source(str):
    """Python text, to print as it is."""


@frozen
class Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)

    def add(self, **keywords: Any) -> Call:
        """Keywords that are None or empty are left at their defaults."""
        given = {
            name: value
            for name, value in keywords.items()
            if value is not None and (name == "absent" or value not in ("", {}))
        }
        return replace(self, keywords=self.keywords | given)

    def make(self) -> Any:
        arguments = (it.make() if isinstance(it, Call) else it for it in self.arguments)
        return self.function(*arguments, **self.keywords)

    @property
    def listed(self) -> str:
        keywords = (f"{k}={source_of(v)}" for k, v in self.keywords.items())
        return ", ".join([*map(source_of, self.arguments), *keywords])


def source_of(value: Any) -> str:
    if isinstance(value, Source):
        return str(value)
    if isinstance(value, Call):
        return f"{value.function.__name__}({value.listed})"
    if isinstance(value, dict):
        pairs = (f"{source_of(k)}: {source_of(v)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(source_of, value)) + "]"
    if isinstance(value, tuple):
        items = ", ".join(map(source_of, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, datetime):
        make = "datetime.fromisoformat" if type(value) is datetime else "parse_iso_time"
        return f"{make}({value.isoformat()!r})"
    if isinstance(value, date | time):
        make = "date" if isinstance(value, date) else "time_of_day"
        return f"{make}.fromisoformat({value.isoformat()!r})"
    if isinstance(value, re.Pattern):
        return f"re.compile({value.pattern!r})"
    if isinstance(value, int) and value >= 2**31 - 1 and not value & (value + 1):
        return f"2**{value.bit_length()} - 1"
    if isinstance(value, int) and value <= -(2**31) and not -value & (-value - 1):
        return f"-(2**{value.bit_length() - 1})"
    return literal(value)


def cell_of(node: Node, times: str = "ISO", vendor: bool = False) -> Call:
    """`times` is the `tsFormat` of a node that has none."""
    base, name = node.base, node.path
    number = None
    match base:
        case types.Integer():
            number = Call(cells.IntegerCell, (name, base.range[0], base.range[-1]))
        case types.Float():
            number = Call(cells.FloatCell, (name, base.bits))
        case types.FloatingDecimal():
            number = Call(cells.DecimalCell, (name,))
        case types.FixedDecimal():
            number = Call(cells.DecimalCell, (name, base.digits, base.scale))
        case types.WideInteger():
            most = 10**base.digits - 1
            number = Call(cells.IntegerCell, (name, -most, most))
        case types.Boolean():
            spellings = VENDOR_BOOLEANS if vendor else _BOOLEANS
            return Call(cells.ChoiceCell, (name, spellings))
        case types.Enum():
            members = {member: member for member in base.members}
            return Call(cells.ChoiceCell, (name, members | enum_aliases(node)))
        case types.Time():
            return _time_cell(node, base.unit == "ns", times)
        case types.Date() | types.TimeOfDay():
            kind = DateCell if isinstance(base, types.Date) else ClockCell
            return _written_time(Call(kind, (name, False)), node)
        case types.Blob():
            return Call(cells.BlobCell, (name, node.flag("base64Mode")))
        case _:
            return Call(cells.TextCell, (name,))
    mark, thousands = node.get("decimalMark", "."), node.literal("thousandsSeparator")
    if mark == "." and not thousands:
        return number
    if thousands == " " and not vendor:
        thousands += "\xa0\u202f"  # spreadsheets write no-break spaces
    return Call(cells.MarkedCell, (name, number, mark, thousands))


def _time_cell(node: Node, precise: bool, times: str) -> Call:
    token = node.literal("tsToken")
    format = node.get("tsFormat").strip() or ("" if token else times)
    head = (node.path, precise)
    if format in ("epoch", "epochMillis"):
        return Call(EpochCell, head).add(millis=format == "epochMillis" or None)
    if format == "seconds":
        return Call(EpochCell, (*head, "[0-9]+"))
    if format == "SPL":
        return Call(TimeCell, (*head, _SPL_TIME, "(1706688000,0,0)"))
    if not format and token == ".":
        return Call(EpochCell, (*head, r"[0-9]+\.[0-9]+"))
    if not format:
        pattern = f"(?P<s>[0-9]{{1,12}}){re.escape(token)}(?P<us>[0-9]{{1,6}})"
        return Call(TimeCell, (*head, pattern, f"1706688000{token}250000"))
    return _written_time(Call(TimeCell, head), node)


def _written_time(cell: Call, node: Node) -> Call:
    if format := _time_format(node):
        layout = (strptime_pattern(format), f"`{format}`")
        cell = replace(cell, arguments=(*cell.arguments, *layout))
    if format or cell.function is TimeCell:
        cell = cell.add(zone=node.get("timeZone").strip())
    return cell.add(year=int(node.get("year") or 0) or None)


def _time_format(node: Node) -> str:
    """The node's `strptime` format, or "". One that is handed down must suit its type."""
    format = node.get("tsFormat").strip()
    parts = time_parts(format)
    has_day, has_hour = bool(parts & set("djs")), bool(parts & set("HIs"))
    suits = {"date": not has_hour, "time": not has_day}.get(node.base.spl, True)
    return format if parts and (suits or "tsFormat" in node.own) else ""


def time_parts(format: str) -> set[str]:
    return set(re.compile(strptime_pattern(format)).groupindex)


def lacks_year(node: Node) -> bool:
    parts = time_parts(node.get("tsFormat"))
    is_dated = isinstance(node.base, types.Time | types.Date)
    return is_dated and bool(parts) and not parts & set("Yys")


def fixed_width(format: str) -> int:
    """The usual width of times in a `strptime` format, or 0 if they have none."""
    codes = re.findall("%(.)", format)
    if not codes or not _FIXED_WIDTHS.keys() >= set(codes):
        return 0
    return len(format) + sum(_FIXED_WIDTHS[code] - 2 for code in codes)


def enum_aliases(node: Node) -> dict[str, str]:
    entries = filter(str.strip, node.get("enumAliasesMap").split(","))
    pairs = (entry.rpartition("=") for entry in entries)
    return {unescape_literal(text.strip()): member.strip() for text, _, member in pairs}


def constant_of(node: Node, directive: str) -> Any:
    """The value of `defaultValue` or `asIs`. Raises one of CELL_ERRORS."""
    plain = replace(node, own={}, above={})
    text = node.own[directive]
    if isinstance(node.base, types.String):
        return text
    return cell_of(plain).make().read(text.strip())


def absent_of(node: Node) -> Any:
    """The value of a node that gets none."""
    for directive in ("asIs", "defaultValue"):
        if directive in node.own:
            return constant_of(node, directive)
    if isinstance(node.type, types.Tuple):
        members = ", ".join(source_of(absent_of(child)) for child in node.children)
        return Source(f"{node.type.class_name}({members})")
    return None if isinstance(node.type, types.Optional) else Source(node.type.default)


def may_lack_value(node: Node) -> bool:
    return "defaultValue" in node.own or isinstance(node.type, types.Optional)


def table_cell(node: Node, trim: str) -> Call:
    """For a column of a table, as people fill those in."""
    cell = cell_of(node).add(trim=trim, typed=isinstance(node.base, Number) or None)
    if not may_lack_value(node):
        return cell
    absent = absent_of(node)
    return cell.add(blanks=dict.fromkeys(["", *node.undefined], absent), absent=absent)


def when_empty(node: Node) -> list[Any]:
    """For the adaptive parser: the value of an empty field, if the node takes one."""
    is_float = isinstance(node.base, types.Float)
    if isinstance(node.base, types.String | types.Blob):
        return [absent_of(node)] if may_lack_value(node) else []
    if node.flag("allowEmpty") or isinstance(node.type, types.Optional):
        return [absent_of(node)]
    if node.flag("optional"):  # any but a float is passed over, and uses no delimiter
        return [absent_of(node)] if is_float else []
    if "defaultValue" in node.own:
        return [absent_of(node)]
    return [math.nan] if is_float else []
