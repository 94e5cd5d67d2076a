"""Where the columns of an access log end: in the usual line, and in any."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ....runtime.text.logs.access import LogEnd
from ....runtime.text.time_formats import strptime_pattern
from ..cells import Call, fixed_width
from ..steps import LIST_PATTERN, Step
from .directives import LogFormat
from .variables import CLF_TIME, Grammar, LogColumn

_CLF_TAIL = [
    *(Step("end"), Step("text", ' "'), Step("cell", '"'), Step("text", '" "')),
    *(Step("cell", '"'), Step("text", '"')),
    *(Step("end"), Step("text", " "), Step("cell")),
]


@dataclass
class Scanning:
    """What the steps take, they read as the ends do. `suspects` keeps other lines from them."""

    steps: list[Step]
    ends: list[Call] = field(default_factory=list)
    suspects: list[str] = field(default_factory=list)


def plan_scanning(format: LogFormat, is_clf: bool) -> Scanning:
    scanning = Scanning([Step("text", format.lead)])
    if format.escape != "none":
        scanning.suspects.append("\\")
    loose: list[LogColumn] = []  # since the last quote: those that may hold their end
    for column, following in zip(format.columns, [*format.columns[1:], None]):
        after, is_first = column.after, not (scanning.ends or format.lead)
        stops = after[:1] or (" " if is_clf else "")
        end = re.escape(after) or (r"(?= |\Z)" if is_clf else r"(?<! ) *\Z|\Z")
        words = f"`{after}`" if after.strip() else "a space"
        grammar, value, banned, unusual = _grammar_in_place(column), "", "", ""
        if _is_user_before_time(column, following):  # a user's name may hold spaces
            value = f"(?s:.*?)(?={end}{strptime_pattern(CLF_TIME)})"
            words += " and a time like 31/Jan/2024:08:00:00 +0000"
            grammar = None
        elif "%" in column.time_format:
            value, grammar = strptime_pattern(column.time_format), None
        elif grammar == Grammar.LIST:
            value, banned = LIST_PATTERN, " "
        elif grammar == Grammar.WORD:
            banned = " "
        elif grammar is not None:
            rivals = {it.after[0] for it in loose if it.grammar >= grammar}
            banned = "".join(sorted(rivals))
        if column.type == "uint16" and scanning.steps[-1] == Step("text", ":"):
            unusual = ":"  # a port that is read as text would take the rest of IPv6
        if column.name == "request" and stops == " ":
            value = "[A-Z]+ [^ ]+ HTTP/[0-9.]+"
            scanning.suspects.append(" HTTP/")
        elif stops == ":" and following and following.type == "uint16":
            value = "[0-9a-fA-F]*:[0-9a-fA-F:.]*"  # IPv6 before a port
        width = _width(column)
        if width:
            step = Step("fixed", "", width)
        elif grammar == Grammar.LIST:
            step = Step("list", "", 1)
        else:
            letters = "".join(sorted({*stops, *banned, *unusual}))
            step = Step("cell", letters, int(is_first))
        scanning.steps += [step, Step("text", after)]
        rank = max(grammar - Grammar.LIST, 0) if grammar is not None else 0
        options = {"value": re.compile(f"(?:{value})(?={end})") if value else None}
        scanning.ends.append(
            Call(LogEnd, (column.name, re.compile(end), words)).add(
                **options, width=width or None, banned=banned, rank=rank or None
            )
        )
        if '"' in after:
            loose = []
        elif rank and after:
            loose.append(column)
    if not (is_clf or format.columns[-1].after):
        scanning.suspects.append(" \n")
    scanning.steps = [step for step in scanning.steps if step != Step("text")]
    scanning.steps += _CLF_TAIL if is_clf else []
    return scanning


def _grammar_in_place(column: LogColumn) -> Grammar | None:
    """None for a value between quotes, which can only end at one."""
    if column.after.startswith('"'):
        return None
    if column.grammar != Grammar.LIST or column.after[:1] in ("", " "):
        return column.grammar
    return Grammar.WORD if column.name == "host" else Grammar.OPAQUE


def _is_user_before_time(column: LogColumn, following: LogColumn | None) -> bool:
    is_timed = following is not None and following.time_format.startswith(CLF_TIME)
    return column.name == "user" and is_timed


def _width(column: LogColumn) -> int:
    """Of a time that holds what follows it."""
    format = column.time_format
    if not column.after or column.after[0] not in format.replace("%T", ":"):
        return 0
    width = fixed_width(format.replace("%f", "") if column.decimals else format)
    return width and width + column.decimals
