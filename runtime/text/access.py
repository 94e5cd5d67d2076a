"""Access logs of web servers: Common, Combined, and any layout that a format string gives."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, ClassVar

from ..parser import Item
from .cells import Cell, Column, byte_unescaper
from .columns import PatternLayout, split_columns
from .lines import LineParser, Mismatch

unescape_access = byte_unescaper(
    {b'"': b'"', b"\\": b"\\", b"n": b"\n", b"r": b"\r", b"t": b"\t"}
    | {b"b": b"\b", b"v": b"\v"}
)
_METHOD = re.compile("[A-Z][A-Z_-]*")
_ESCAPE_PAIR = re.compile(r"\\.", re.DOTALL)
_REFERER_AND_AGENT = re.compile(' "([^"]*)(" "([^"]*)(")?)?')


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


class AccessLayout(PatternLayout):
    """The three parts of the column `request` follow the line's own columns."""

    def __init__(self, *layout: Any, request: int | None) -> None:
        super().__init__(*layout, suspects=["\\"])
        self.request = request

    def columns(self, text: str, count: int, doubts: set[int]) -> list[Column] | None:
        columns = super().columns(text, count, doubts)
        if columns is None or self.request is None:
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


class AccessParser(LineParser[Item]):
    LEAD: ClassVar[str] = ""  # the text before the first column
    # For each column: its name, its least width, a pattern for what ends it, and that in words.
    ENDS: ClassVar[Sequence[tuple[str, int, re.Pattern[str], str]]]

    def _parse_line(self, line: str) -> Any:
        if not line.strip():
            return None
        if not line.startswith(self.LEAD):
            raise Mismatch(0, None, f"`{self.LEAD}`")
        # With the escapes blanked out, each quote that is left opens or closes a field.
        plain = _ESCAPE_PAIR.sub("__", line) if "\\" in line else line
        cells, starts = [], []
        at = len(self.LEAD)
        for name, width, end, words in self.ENDS:
            if not (found := end.search(plain, at + width)):
                raise Mismatch(at, name, f"a value and then {words}")
            cells.append(line[at : found.start()])
            starts.append(at)
            at = found.end()
        self._read_tail(line, plain, at, cells, starts)
        if (request := self._layout.request) is not None:
            cells += split_request(cells[request])
            starts += [starts[request]] * 3
        return self._layout.read(cells, starts, self._inputs)

    def _read_tail(
        self, line: str, plain: str, at: int, cells: list[str], starts: list[int]
    ) -> None:
        if line[at:].strip(" "):
            raise Mismatch(at, None, "the end of the line")


class ClfParser(AccessParser[Item]):
    def _read_tail(
        self, line: str, plain: str, at: int, cells: list[str], starts: list[int]
    ) -> None:
        ident, user = cells[1:3]
        if " " in user and (ident != "-" or user.startswith("- ")):
            expected = "three fields before the time (another layout needs a logFormat)"
            raise Mismatch(0, "host", expected)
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
