"""Access logs of web servers: Common, Combined, and any layout that a format string gives."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from ...parser import Item
from ..cells import Cell, Column, byte_unescaper
from ..columns import PatternLayout, split_columns
from ..lines import LineParser, Mismatch

unescape_access = byte_unescaper(
    {b'"': b'"', b"\\": b"\\", b"n": b"\n", b"r": b"\r", b"t": b"\t"}
    | {b"b": b"\b", b"v": b"\v"}
)
_METHOD = re.compile("[A-Z][A-Z_-]*")
_ESCAPE_PAIR = re.compile(r"\\.", re.DOTALL)
_REFERER_AND_AGENT = re.compile(' "([^"]*)(" "([^"]*)(")?)?')
_ITEM_GAP = re.compile(", *| : ")
_MOST_TRIES = 64  # of where one value ends
_LONGEST_TRIED = 1 << 16  # of lines; servers limit each header to an eighth of that
_load_string = json.JSONDecoder(strict=False).decode
Spans = list[tuple[int, int]]


def unescape_json(text: str) -> str:
    """What is not escaped as in JSON stays as it is."""
    try:
        return str(_load_string(f'"{text}"'))
    except ValueError:
        return text


def split_request(request: str) -> list[str]:
    """Method, target and protocol, with `-` for what a request lacks."""
    method, space, rest = request.partition(" ")
    if not (space and _METHOD.fullmatch(method)):
        return ["-", "-", "-"]
    target, _, protocol = rest.rpartition(" ")
    if protocol.startswith("HTTP/"):
        return [method, target, protocol]
    return [method, rest, "-"]


class StatusCell(Cell):
    kind = "status"
    pattern = "[0-9]{3}"
    expected = "three digits"

    def convert(self, text: str) -> int:
        return int(text)


class RemainderCell(Cell):
    """What follows the known fields, as it is."""

    expected = "each quote to be closed"

    def convert(self, text: str) -> str:
        if _ESCAPE_PAIR.sub("", text).count('"') & 1:
            raise ValueError
        return text


class ItemsCell(Cell):
    """A value for each proxy, or for each server that was tried."""

    def __init__(self, name: str, item: Cell, **options: Any) -> None:
        self._item = item
        self.expected = f"items that are each {item.expected}"
        super().__init__(name, **options)

    def convert(self, text: str) -> list[Any]:
        return list(map(self._item.read, _ITEM_GAP.split(text)))

    def convert_all(self, cells: Column) -> Column:
        return list(map(self.read, cells))


class AccessLayout(PatternLayout):
    """The three parts of the column `request` follow the line's own columns.

    In each pair of `joins`, the second column holds a piece of the time in the first.
    """

    def __init__(
        self,
        *layout: Any,
        request: int | None = None,
        joins: Sequence[tuple[int, int]] = (),
        **options: Any,
    ) -> None:
        super().__init__(*layout, **options)
        self.request, self.joins = request, joins

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        columns = super().columns(text, count, doubts)
        if columns is None:
            return None
        for whole, piece in self.joins:
            columns[whole] = list(map(" ".join, zip(columns[whole], columns[piece])))
        if self.request is None:
            return columns
        requests = columns[self.request]
        odd: set[int] = set()
        parts = split_columns("\n".join(requests) + "\n", " ", 3, count, odd)
        if (
            parts is None
            or not all(map(_METHOD.fullmatch, set(parts[0])))
            or not all(word.startswith("HTTP/") for word in set(parts[2]))
        ):
            return [*columns, *zip(*map(split_request, requests))]
        doubts |= odd
        return columns + parts


class LogEnd(NamedTuple):
    """Where a column ends: after `value` if that fits, else at the first `end` past `width`.

    Such a value holds none of `banned`. With a `rank` it may, and may run on to a later end, if
    the line has no other reading. Of several, that which stretches the highest rank counts.
    """

    name: str
    end: re.Pattern[str]
    words: str  # for `end`
    value: re.Pattern[str] | None = None
    width: int = 0
    banned: str = ""
    rank: int = 0


class AccessParser(LineParser[Item]):
    LEAD: ClassVar[str] = ""  # the text before the first column
    ENDS: ClassVar[Sequence[LogEnd]]

    def _parse_line(self, line: str) -> Any:
        if not line.strip():
            return None
        if not line.startswith(self.LEAD):
            raise Mismatch(0, None, f"`{self.LEAD}`")
        # With the escapes blanked out, each quote that is left opens or closes a field.
        is_escaped = "\\" in line and "\\" in self._layout.suspects
        plain = _ESCAPE_PAIR.sub("__", line) if is_escaped else line
        spans: Spans = []
        try:
            return self._read_from(line, plain, len(self.LEAD), spans)
        except Mismatch:
            readings = list(self._other_readings(line, plain, spans))
            if not readings:
                raise
        highest = max(end.rank for end, _, _ in readings)
        (end, at, record), *others = (it for it in readings if it[0].rank == highest)
        if others:
            expected = "a value whose end is certain (put it in quotes in the format)"
            raise Mismatch(at, end.name, expected)
        return record

    def _other_readings(
        self, line: str, plain: str, spans: Spans
    ) -> Iterator[tuple[LogEnd, int, Any]]:
        """Each that makes one value longer: its column, its start, and the record."""
        for index, (end, (start, _)) in enumerate(zip(self.ENDS, spans)):
            tries = _MOST_TRIES if end.rank and len(line) <= _LONGEST_TRIED else 0
            for found in islice(end.end.finditer(plain, start), tries):
                if plain.find('"', start, found.start()) >= 0:
                    break
                longer = [*spans[:index], (start, found.start())]
                with suppress(Mismatch):
                    yield end, start, self._read_from(line, plain, found.end(), longer)
                if found.end() == len(plain):
                    break

    def _read_from(self, line: str, plain: str, at: int, spans: Spans) -> Any:
        """Go on after the columns in `spans`, and add the others to it."""
        for name, end, words, value, width, banned, _ in self.ENDS[len(spans) :]:
            whole = value and value.match(plain, at)
            if not (found := end.search(plain, whole.end() if whole else at + width)):
                raise Mismatch(at, name, f"a value and then {words}")
            spans.append((at, found.start()))
            if not whole and any(map(line[at : found.start()].__contains__, banned)):
                shown = "spaces" if " " in banned else f"`{banned}`"
                raise Mismatch(at, name, f"a value without {shown}")
            at = found.end()
        cells = [line[start:stop] for start, stop in spans]
        starts = [start for start, _ in spans]
        self._check_user(cells)
        self._read_tail(line, plain, at, cells, starts)
        layout = self._layout
        for first, piece in layout.joins:
            cells[first] += f" {cells[piece]}"
        if (request := layout.request) is not None:
            cells += split_request(cells[request])
            starts += [starts[request]] * 3
        try:
            return layout.read(cells, starts, self._inputs)
        except Mismatch as error:
            is_list = _ITEM_GAP.search(error.found or "")
            if is_list and (error.field or "").startswith("upstream_"):
                error.expected += " (several servers were tried: use a `list` type)"
            raise

    def _check_user(self, cells: list[str]) -> None:
        """Its name may hold the space that ends it, and so take up a field too many."""
        named = dict(zip((end.name for end in self.ENDS), cells))
        user = named.get("user", "")
        if " " in user and (named.get("ident", "-") != "-" or user.startswith("- ")):
            if not self.ENDS[list(named).index("user")].end.pattern.startswith(r"\ "):
                return
            advice = "another layout needs its own logFormat"
            if user.startswith("- ") and "vhost" not in named:
                kind = "combined" if re.search(":[0-9]+$", cells[0]) else "common"
                advice = f'with a virtual host in front, set logFormat="vhost_{kind}"'
            raise Mismatch(
                0, self.ENDS[0].name, f"fewer fields before the time ({advice})"
            )

    def _read_tail(
        self, line: str, plain: str, at: int, cells: list[str], starts: list[int]
    ) -> None:
        if line[at:].strip(" "):
            raise Mismatch(at, None, "the end of the line")


class ClfParser(AccessParser[Item]):
    def _read_tail(
        self, line: str, plain: str, at: int, cells: list[str], starts: list[int]
    ) -> None:
        spans = [(at, at)] * 2
        if found := _REFERER_AND_AGENT.match(plain, at):
            if not found[4]:
                field = "agent" if found[2] else "referer"
                raise Mismatch(at + 1, field, "a quoted referer and a quoted agent")
            spans, at = [found.span(1), found.span(3)], found.end()
            if line[at : at + 1] not in ("", " "):
                raise Mismatch(at, "agent", "a space after the closing quote")
        cells += [line[start:stop] if found else "-" for start, stop in spans]
        cells.append(line[at + 1 :])
        starts += [spans[0][0], spans[1][0], at + 1]
