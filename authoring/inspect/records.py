"""The entries of text and serialized data: what a generated module makes of it, bit by bit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from types import ModuleType
from typing import Any

from ...generator.spl import parse_record
from ...runtime.drops import Drop
from .data import (
    LONGEST_DROP,
    Data,
    Entry,
    Parser,
    Part,
    View,
    position,
    select,
)
from .words import value_words

_LONGEST_TEXT = 1 << 16


@dataclass
class _Event:
    start: int
    end: int
    what: Any = None  # a record or a Drop; None for bytes that the format passes over
    open: bool = False


class RecordInspector:
    def __init__(
        self, module: ModuleType, data: Data, encoding: str | None, longest: int
    ) -> None:
        """`encoding` is None unless the data is text. A value is cut after `longest` characters."""
        self.parser: type[Parser] = module.Parser
        self._module = module
        self._data = data
        self._encoding = encoding
        self._longest = longest

    def entries(self, mark: bytes, view: View) -> Iterator[Entry]:
        return map(self._entry, select(self._events(mark, view), view))

    def file_hint(self) -> str:
        return ""

    def padding(self, kind: int, count: int, size: int) -> int:
        return 0 if count else size

    def _next_piece(self, parser: Parser, since: int) -> bytes:
        """Small enough to complete one record at most, unless that is a long one."""
        at = position(parser)
        piece, beyond = self._data.piece(at), (at - since) >> 12
        if self._encoding:
            return piece[: piece.find(b"\n", beyond) + 1 or None]
        return piece[: beyond + 1]

    def _events(self, mark: bytes, view: View) -> Iterator[_Event]:
        drops: list[Any] = []
        parser = self.parser.restore(mark, on_drop=drops.append)
        reached, more = parser.offset, True
        while more:
            start, end, piece = (
                parser.offset,
                position(parser),
                self._next_piece(parser, reached),
            )
            gives_up = (
                not view.whole and start > max(reached, view.offset) + LONGEST_DROP
            )
            more = bool(piece) and not gives_up
            self._encoding = self._encoding and getattr(
                parser, "_codec", self._encoding
            )
            records = parser.feed(piece) if more else parser.finish()
            end = parser.offset if more else end
            events = [
                _Event(it.offset, it.offset + it.length, it, gives_up) for it in drops
            ]
            for drop in events:  # a record has what the drops around it leave
                start = drop.end if drop.start <= start else start
                end = drop.start if drop.end >= end > drop.start > start else end
            if records and not gives_up:
                spans = self._places(parser, start, end, events, len(records))
                events += [_Event(*span, it) for span, it in zip(spans, records)]
            drops.clear()
            for event in sorted(events, key=lambda it: it.start):
                if event.start > reached:
                    yield _Event(reached, event.start)
                yield event
                reached = max(reached, event.end)
        if end > reached:
            yield _Event(reached, end, open=gives_up)

    def _places(
        self, parser: Parser, start: int, end: int, drops: list[_Event], count: int
    ) -> list[tuple[int, int]]:
        """Several lines or records come at once if the first was long or in doubt."""
        has_drops = any(start < it.start < end for it in drops)
        if count > 1 or has_drops:
            most = None if self._encoding else count  # damage may follow those
            found = [*islice(self._spans(parser, start, end, drops), most)]
            if has_drops and not start:  # the header is among them
                found = found[-count:]
            if len(found) == count:
                return found
        return [(start, end)] * count

    def _spans(
        self, parser: Any, start: int, end: int, drops: list[_Event]
    ) -> Iterator[tuple[int, int]]:
        """Of the lines that are neither empty nor dropped, or of the serialized records."""
        raw, at = self._data.read(start, end - start), 0
        dropped = {it.start: it.end for it in drops}
        newline = "\n".encode(self._encoding or "ascii")
        while at < len(raw):
            if (after := dropped.get(start + at, 0) - start) > at:
                is_record = False
            elif self._encoding:
                after = (raw.find(newline, at) + 1 or len(raw)) + len(newline) - 1
                is_record = bool(raw[at:after].strip(b"\0\r\n"))
            elif parser.PUNCTUATED and raw[at]:  # a marker
                after, is_record = at + 1, False
            else:
                after = parser.WIRE.unpack(raw, at + parser.PUNCTUATED)[1]
                is_record = True
            if is_record:
                yield start + at, min(start + after, end)
            at = after

    def _entry(self, event: _Event) -> Entry:
        what, entry = (
            event.what,
            Entry("padding", "skipped", event.start, event.end, open=event.open),
        )
        if self._encoding:
            raw = self._data.read(
                event.start, min(event.end - event.start, _LONGEST_TEXT)
            )
            entry.text = raw.decode(self._encoding, "backslashreplace").removeprefix(
                "\ufeff"
            )
        if isinstance(what, self._module.Drop):
            self._describe_drop(what, entry)
        elif what is not None:
            name, spl = self._module.TABLES[type(what)]
            entry.kind, entry.name = "record", name
            members = parse_record(spl).members
            entry.parts = [
                Part(m.name, value_words(v, self._longest), m.type.spl)
                for m, v in zip(members, what)
            ]
        return entry

    def _describe_drop(self, drop: Drop, entry: Entry) -> None:
        entry.kind, entry.name, entry.remark = "drop", drop.reason, drop.message
        if drop.line is not None:
            column = f", column {drop.column}" if drop.column else ""
            entry.notes.append(f"line {drop.line}{column}")
        if entry.text and "\n" not in entry.text.rstrip("\r\n"):
            entry.column = drop.column
