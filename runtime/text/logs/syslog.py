"""Syslog: RFC 5424, RFC 3164, and the files that syslog daemons and journalctl write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, repeat
from typing import Any

from ...parser import Item
from ..cells import CELL_ERRORS, Cell, Column, convert_column
from ..columns import make_records
from ..lines import LineParser, Mismatch
from ..time_formats import LOCAL_ZONE_NAMES, ZONE_HOURS
from .pairs import keep_all

_ZONE_NAMES = "|".join(it for it in (*ZONE_HOURS, *LOCAL_ZONE_NAMES) if len(it) > 2)
SYSLOG_TIME = (
    "(?:(?P<b>[A-Za-z]{3}) {1,2}(?P<d>[0-9]{1,2})(?: (?P<Y>[0-9]{4}))? "
    "|(?P<Y_1>[0-9]{4})-(?P<m>[0-9]{2})-(?P<d_1>[0-9]{2})[T ])"
    "(?P<H>[0-9]{2}):(?P<M>[0-9]{2}):(?P<S>[0-9]{2})(?:[.,](?P<f>[0-9]{1,9}))?"
    "(?:(?P<z>Z|[+-][0-9]{2}:?[0-9]{2})|(?: (?P<Y_2>(?:19|20)[0-9]{2}))?"
    "(?: (?:(?P<z_1>[+-][0-9]{2}(?::?[0-9]{2})?)"
    f"|(?P<z_name>{_ZONE_NAMES}|(?:GMT|UTC)[+-][0-9:]*[0-9]))"
    "(?: (?P<Y_3>(?:19|20)[0-9]{2}))?)?)"
)
_FACILITIES = (
    *("kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news"),
    *("uucp", "cron", "authpriv", "ftp", "ntp", "security", "console", "clock"),
    *(f"local{number}" for number in range(8)),
)
_SEVERITIES = ("emerg", "alert", "crit", "err", "warn", "notice", "info", "debug")
_PRIORITY_PARTS = [
    {None: None, **{str(number): divmod(number, 8)[part] for number in range(192)}}
    for part in (0, 1)
]
_PRIORITY = "(?:<([0-9]{1,3})>|)"  # a choice is matched sooner than a `?`
_DATA_NAME = r'[^ \]="\n]+'
_DATA_TEXT = r'[^"\\\n]*(?:\\.[^"\\\n]*)*'
_DATA_PART = re.compile(rf'\[({_DATA_NAME})| ({_DATA_NAME})="({_DATA_TEXT})"')
_DATA_ESCAPE = re.compile(r'\\([\\"\]])')
# A count of bytes in front is how TCP frames messages.
_LINE_START = re.compile(f"(?:[0-9]{{1,6}} (?=<))?{_PRIORITY}")
_MODERN_START = re.compile("1 (?:- |[0-9]{4}-)")
_MODERN = re.compile(
    "1 "
    + r"(?:- |([^ \n]+) )" * 5
    + rf'(?:-|((?:\[{_DATA_NAME}(?: {_DATA_NAME}="{_DATA_TEXT}")*\])+))(?: |(?=\n)|\Z)'
)
_TIME = re.compile(SYSLOG_TIME)
_TIME_IN_FRONT = re.compile(rf" ?({SYSLOG_TIME})(?::? +|:?\Z)")
_LEVEL = rf"<?({'|'.join(_FACILITIES)})\.({'|'.join(_SEVERITIES)})(?:ing)?>? "
_AFTER_HOST = re.compile(
    rf" +(?:{_LEVEL}|[^ :\[]+(?:\[|:(?:\s|\Z))|last message repeated)"
)
_AFTER_ZONE = re.compile(rf":| +[^ ]+(?: :(?: |\Z)|{_AFTER_HOST.pattern})")
_ORIGIN = re.compile(
    r"(?:([^ \n]*[^ :\n]|[^ \n]*::)(?: |(?=\n)|\Z))?"
    f"(?:{_LEVEL})?"
    r"(?:([^ :\[\n]+)(?:\[([^] \n]+)\](?::? |:|\Z)|:(?: |(?=\n)|\Z)))?"
)
_JOURNAL_REMARK = re.compile(r"-- .* --")
# Whole lines of the two usual kinds. Any other line leaves all groups empty. A class of one
# character is much the quickest, so these may run on into the next line, and know no escapes.
_MODERN_LINES = re.compile(
    f"{_PRIORITY}1 ([^ ]+) "
    + "(?:- |([^ ]+) )" * 4
    + rf'(?:-|((?:\[{_DATA_NAME}(?: {_DATA_NAME}="[^"]*")*\])+)) (.*)\n|.*\n'
)
_CLASSIC_LINES = re.compile(
    rf"{_PRIORITY}([A-Z][a-z][a-z] [ 0-9][0-9] [0-9:.]+|[0-9-]{{10}}T[^ ]+) "
    r"(?![0-9]{4} |[+-][0-9])([^ ]+)(?<!:) ([^ :\[\n]+)(?:\[([0-9]+)\]|): (.*)\n|.*\n"
)


def _structured_data(text: str) -> dict[str, dict[str, str]]:
    first, *others = text.split('"')
    if "\\" not in text and "][" not in text and others:  # one element, as most have
        element, _, name = first.partition(" ")
        items = {name[:-1]: others[0]}
        for at in range(1, len(others) - 1, 2):
            items[others[at][1:-1]] = others[at + 1]
        if 2 * len(items) == len(others):
            return {element[1:]: items}
    elements: list[tuple[str, list[tuple[str, str]]]] = []
    for element, name, value in _DATA_PART.findall(text):
        if element:
            elements.append((element, []))
        else:
            plain = _DATA_ESCAPE.sub(r"\1", value) if "\\" in value else value
            elements[-1][1].append((name, plain))
    return keep_all([(element, keep_all(items)) for element, items in elements])


def _look_up(values: dict[Any, Any], keys: Column) -> Column:
    return list(map(values.__getitem__, keys))


def _read_present(cell: Cell, texts: Column) -> Column:
    """None is a missing value."""
    if cell.kind == "text" and cell.absent is None:
        return texts
    if all(texts):
        return cell.read_all(texts)
    present = [text for text in texts if text is not None]
    values = iter(cell.read_all(present) if present else ())
    return [cell.absent if text is None else next(values) for text in texts]


class SyslogLayout:
    """`cells` are those of the time, the host, the app, the pid and the message id."""

    def __init__(self, record: type, cells: Sequence[Cell]) -> None:
        self.record, self.cells = record, cells

    def guess(
        self, text: str, count: int, doubts: set[int], inputs: dict[str, Any]
    ) -> list[Any] | None:
        is_modern = re.match(rf"{_PRIORITY}1 ", text)
        pattern = _MODERN_LINES if is_modern else _CLASSIC_LINES
        parts, step = pattern.split(text), pattern.groups + 1
        if len(parts) != count * step + 1:
            return None
        priorities, *texts, messages = (parts[at::step] for at in range(1, step))
        if None in messages:
            doubts.update(i for i, message in enumerate(messages) if message is None)
        if self.cells[0].kind == "text":  # which takes anything for a time
            odd = {it for it in set(texts[0]) if it and not _TIME.fullmatch(it)}
            doubts.update(compress(range(count), map(odd.__contains__, texts[0])))
        data: Iterable[Any] = repeat(None)
        if is_modern:
            if "\\" in text:
                doubts.update(i for i, it in enumerate(texts[-1]) if it and "\\" in it)
            data = [it and _structured_data(it) for it in texts.pop()]
        columns: list[Iterable[Any]] = [repeat(None), repeat(None)]
        if any(priorities):
            readers = (partial(_look_up, part) for part in _PRIORITY_PARTS)
            columns = [convert_column(read, priorities, doubts) for read in readers]
        columns += (
            convert_column(partial(_read_present, cell), column, doubts)
            for cell, column in zip(self.cells, texts)
        )
        columns += (repeat(cell.absent) for cell in self.cells[len(texts) :])
        return make_records(self.record, [*columns, data, messages])


class SyslogParser(LineParser[Item]):
    def _find_time(self, line: str, at: int) -> re.Match[str] | None:
        """A host may be named like a zone. What follows tells, or else the definition's zone."""
        stamp = _TIME_IN_FRONT.match(line, at)
        if not (stamp and stamp["z_name"]):
            return stamp
        start, stop = stamp.span("z_name")
        if not _AFTER_HOST.match(line, stop):
            if _AFTER_ZONE.match(line, stamp.end(1)):
                return stamp
            if (cell := self._layout.cells[0]).kind == "time":
                with suppress(*CELL_ERRORS):
                    local = cell.convert(stamp[1]).astimezone(cell.zone)
                    if local.tzname() == stamp["z_name"]:
                        return stamp
        return _TIME_IN_FRONT.match(line, at, start)

    def _parse_line(self, line: str) -> Any:
        start = _LINE_START.match(line)
        assert start
        at, data = start.end(), None
        priority: tuple[int | None, int | None] = (None, None)
        if start[1]:
            if int(start[1]) > 191:
                raise Mismatch(start.start(1), "facility", "a priority from 0 to 191")
            priority = divmod(int(start[1]), 8)
        spans = [(-1, -1)] * 5
        if _MODERN_START.match(line, at):
            if not (found := _MODERN.match(line, at)):
                expected = (
                    'the five fields of RFC 5424, then `-` or `[id name="value"]`'
                )
                raise Mismatch(at + 2, None, expected)
            spans, at = list(map(found.span, range(1, 6))), found.end()
            data = found[6] and _structured_data(found[6])
        elif stamp := self._find_time(line, at):
            origin = _ORIGIN.match(line, stamp.end())
            assert origin
            if stamp["Y_1"] and " " in stamp[1] and not (origin[4] or start[1]):
                expected = "a host and `app:` (another layout needs its own definition)"
                raise Mismatch(stamp.end(), "app", expected)
            if origin[2] and not start[1]:
                priority = _FACILITIES.index(origin[2]), _SEVERITIES.index(origin[3])
            spans[:4] = stamp.span(1), *map(origin.span, (1, 4, 5))
            at = origin.end()
        elif _JOURNAL_REMARK.fullmatch(line):
            return None
        elif not start[1]:  # with a priority, RFC 3164 makes all the rest the message
            expected = "`<priority>`, or a time like Jan 31 08:00:00"
            advice = "for messages of several lines see recordStart"
            raise Mismatch(0, "time", f"{expected} ({advice})")
        values = [
            cell.absent if first < 0 else cell.read_at(line[first:stop], first)
            for cell, (first, stop) in zip(self._layout.cells, spans)
        ]
        return tuple.__new__(self._layout.record, (*priority, *values, data, line[at:]))
