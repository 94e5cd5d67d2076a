"""Read the format strings of Apache's `LogFormat` and nginx's `log_format`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from ...names import Namespace
from ..cells import time_parts
from .variables import LogColumn, apache_parts, nginx_column

_COMMON = '%h %l %u %t "%r" %>s %b'
_COMBINED = _COMMON + ' "%{Referer}i" "%{User-Agent}i"'
NICKNAMES = {
    "common": _COMMON,
    "combined": _COMBINED,
    "vhost_common": f"%v {_COMMON}",
    "vhost_combined": f"%v:%p {_COMBINED}",
}
_APACHE_PART = re.compile(r"%[<>!0-9,]*(?:\{([^}]*)\})?[<>]?(\^..|.?)", re.DOTALL)
_NGINX_PART = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_APACHE_STATEMENT = re.compile(r'LogFormat\s+"(.*)"(?:\s+[\w-]+)?', re.DOTALL)
_NGINX_START = re.compile(r"(log_format\s+\S+\s+)?(?:escape=(\w+)\s+)?")
_QUOTED_PIECE = r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)["]"""
_CONFIG_ESCAPES = {'"': '"', "'": "'", "t": "\t", "\\": "\\"}
_SAME_PART = str.maketrans("ybI", "YmH")


class LogFormat(NamedTuple):
    lead: str  # the literal that a line starts with
    columns: list[LogColumn]
    escape: str  # default, json or none


def read_log_format(text: str) -> LogFormat:
    """Raises ValueError."""
    text, escape = _format_string(NICKNAMES.get(text.strip(), text).strip())
    if "\n" in text:
        raise ValueError("it holds a line break")
    columns = [LogColumn("")]
    for part in _parts(text):
        last = columns[-1]
        if isinstance(part, str):
            columns[-1] = replace(last, after=last.after + part)
        elif _completes(last, part):
            between = last.after.replace("%", "%%")
            columns[-1] = replace(_one_time(last, between, part), after="")
        elif last.name and not last.after:  # nothing tells the two apart
            name = f"{last.name}_{part.name}"
            grammar = max(last.grammar, part.grammar)
            columns[-1] = LogColumn(
                "target" if name == "path_query" else name, grammar=grammar
            )
        else:
            columns.append(part)
    if len(columns) == 1:
        raise ValueError("it has no `%` directive and no `$` variable")
    return LogFormat(columns[0].after, _with_whole_times(columns[1:]), escape)


def _format_string(text: str) -> tuple[str, str]:
    """What is left of a statement of the configuration file, and its kind of escapes."""
    start = _NGINX_START.match(text)
    assert start
    text, escape = text[start.end() :], start[2] or "default"
    if escape not in ("default", "json", "none"):
        raise ValueError(f"`escape={escape}` is none of `default`, `json` and `none`")
    if statement := _APACHE_STATEMENT.fullmatch(text):
        text = statement[1]
    elif text.startswith("'") or (start[1] and text.startswith('"')):
        text = "".join(map("".join, re.findall(_QUOTED_PIECE, text)))
    elif text.startswith('"') and '\\"' in text:  # Apache's, with its own quotes
        text = text[1:].removesuffix('"')
    return re.sub(r"\\([\"'t\\])", lambda it: _CONFIG_ESCAPES[it[1]], text), escape


def _parts(text: str) -> list[str | LogColumn]:
    is_nginx = bool(_NGINX_PART.search(text))
    text = re.sub(r"%\{sec\}t%\{([mu]sec)_frac\}t", r"%{\1}t", text)
    parts: list[str | LogColumn] = []
    at = 0
    for found in (_NGINX_PART if is_nginx else _APACHE_PART).finditer(text):
        parts.append(text[at : found.start()])
        at = found.end()
        if is_nginx:
            parts.append(nginx_column(found[1] or found[2]))
            continue
        try:
            parts += apache_parts(found[1] or "", found[2])
        except KeyError:
            raise ValueError(f"`{found[0]}` is not a directive that we know") from None
    return [*parts, text[at:]]


def _strptime_format(column: LogColumn) -> str:
    return "%s" if column.time_format == "epoch" else column.time_format


def _written_parts(column: LogColumn) -> set[str]:
    try:
        letters = "".join(time_parts(_strptime_format(column)))
    except (KeyError, re.error):  # the check of the format says what is wrong
        return set()
    return set(letters.translate(_SAME_PART).replace("s", "YmdHMSz"))


def _completes(first: LogColumn, second: LogColumn) -> bool:
    """Whether the two write different parts of the same time."""
    if not first.moment or first.moment != second.moment:
        return False
    ours, theirs = _written_parts(first), _written_parts(second)
    return bool(ours and theirs) and not ours & theirs


def _one_time(first: LogColumn, between: str, second: LogColumn) -> LogColumn:
    format = _strptime_format(first) + between + _strptime_format(second)
    decimals = first.decimals + second.decimals
    return replace(
        first, name="time", type="timestamp(us)", time_format=format, decimals=decimals
    )


def _with_whole_times(columns: list[LogColumn]) -> list[LogColumn]:
    """Join the pieces of a time that lie apart, and give each column its own name."""
    for index, piece in enumerate(columns):
        for at in range(index):
            if columns[at].joins is None and _completes(whole_time(columns, at), piece):
                columns[index] = replace(piece, joins=at)
                break
    names = Namespace()
    for index, column in enumerate(columns):
        if column.joins is None:
            whole = whole_time(columns, index)
            column = replace(column, name=names.take(whole.name), type=_type_of(whole))
        else:
            column = replace(column, name=columns[column.joins].name)
        columns[index] = column
    return columns


def whole_time(columns: list[LogColumn], index: int) -> LogColumn:
    """The column as if the pieces that complete it came right after it, each after a space."""
    whole = columns[index]
    for piece in columns[index:]:
        if piece.joins == index:
            whole = _one_time(whole, " ", piece)
    return whole


def _type_of(column: LogColumn) -> str:
    """A part of a time is no instant."""
    parts = _written_parts(column)
    if column.type != "timestamp(us)" or not parts or parts & set("dj"):
        return column.type
    return "time" if "H" in parts else "rstring"
