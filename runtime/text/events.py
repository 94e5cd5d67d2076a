"""CEF and LEEF: a header between pipes, then pairs of keys and values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from ..parser import Item
from .cells import Cell
from .lines import LineParser, Mismatch
from .time_formats import format_advice, strptime_pattern
from .times import EpochCell, TimeCell

_HEADER_FIELD = re.compile(r"([^|\\]*(?:\\.[^|\\]*)*)\|", re.DOTALL)
_HEADER_ESCAPE = re.compile(r"\\([|\\])")
_CEF_START = re.compile(r"CEF: *([0-9]{1,4})\|")
_CEF_KEY = re.compile(r" ([A-Za-z0-9_][A-Za-z0-9_.,\[\]()-]*)=")
_CEF_HEADER = ("vendor", "product", "device_version", "class_id", "name", "severity")
_LEEF_START = re.compile(r"LEEF: *([0-9]+(?:\.[0-9]+)?)\|")
_LEEF_DELIMITER = re.compile(r"(?:0?[xX]([0-9a-fA-F]{1,4})|(.?))\|", re.DOTALL)
_LEEF_HEADER = ("vendor", "product", "product_version", "event_id")
_JAVA_LETTERS = dict(zip("yMdHhmsSaEzZXD", "YmdHIMSfpazzzj"))
_JAVA_WORDS = {"yy": "%y", "MMM": "%b", "MMMM": "%b"}


def _read_header(
    line: str, format: str, start: re.Pattern[str], names: Sequence[str]
) -> tuple[str, str, list[Any]]:
    """The line without quotes around it; its prefix; its version, header fields and rest."""
    if line[:1] == '"' == line[-1:]:
        line = line[1:-1]
    if not (first := start.search(line)):
        raise Mismatch(0, "version", f"`{format}:`, a version and `|`")
    at = first.end()
    fields = line[at:].split("|", len(names))
    if len(fields) <= len(names) or "\\" in line[at : len(line) - len(fields[-1])]:
        fields = []
        for name in names:
            if not (found := _HEADER_FIELD.match(line, at)):
                raise Mismatch(at, name, "a header field and then `|`")
            fields.append(_HEADER_ESCAPE.sub(r"\1", found[1]))
            at = found.end()
        fields.append(line[at:])
    return line, line[: first.start()], [first[1], *fields]


def _unescape_cef(value: str) -> str:
    return "\\".join(
        part.replace("\\=", "=").replace("\\n", "\n").replace("\\r", "\r")
        for part in value.split("\\\\")
    )


@lru_cache(64)
def _java_time(format: str, precise: bool, zone: str, year: int) -> Cell:
    """The cell for a pattern of Java's SimpleDateFormat."""

    def part(found: re.Match[str]) -> str:
        if found[2] is None:
            return (found[0] if found[1] is None else found[1] or "'").replace(
                "%", "%%"
            )
        return _JAVA_WORDS.get(found[0]) or f"%{_JAVA_LETTERS[found[2]]}"

    if len(format) > 100:
        raise ValueError
    converted = re.sub(r"'([^']*)'|([A-Za-z])\2*|.", part, format)
    try:
        return TimeCell("", precise, strptime_pattern(converted), format, zone, year)
    except re.error:  # a part is given twice
        raise ValueError from None


class EventTimeCell(TimeCell):
    """Epoch milliseconds, ten digits of seconds, ISO 8601, or `Jan 31 2024 08:00:00 UTC`."""

    kind = ""

    def __init__(
        self, name: str, precise: bool, zone: str = "UTC", year: int = 0, **options: Any
    ) -> None:
        parts = map(strptime_pattern, ("%b %d", " %Y", " %T", ".%f", " %Z"))
        pattern = "{}(?:{})?{}(?:{})?(?:{})?".format(*parts)
        example = "Jan 31 2024 08:00:00 UTC, or 1706688000000"
        super().__init__(name, precise, pattern, example, zone, year, **options)
        self._zone_name = zone
        self._seconds = EpochCell(name, precise)
        self._millis = EpochCell(name, precise, millis=True)
        self._iso = TimeCell(name, precise, zone=zone)

    def read(self, text: str, format: str = "") -> Any:
        text = text.strip(self.trim)
        if text in self.blanks:
            return self.blanks[text]
        if text.isdigit() and "y" not in format:
            return (self._seconds if len(text) == 10 else self._millis).read(text)
        if format:
            return _java_time(format, self.precise, self._zone_name, self.year).read(
                text
            )
        return self.convert(text) if self.fullmatch(text) else self._iso.read(text)

    def expected_for(self, text: str) -> str:
        advice = format_advice(text)
        return f"{self.expected} ({advice})" if advice else super().expected_for(text)


class EventParser(LineParser[Item]):
    LAYOUT = True
    RECORD: ClassVar[type]
    # The typed fields: a key, whether it is a label's text instead, and the cell.
    KEYS: ClassVar[Sequence[tuple[str, bool, Cell]]] = ()

    def _guess(self, text: str, count: int, doubts: set[int]) -> list[Any] | None:
        records: list[Any] = []
        lines = iter(text.split("\n")[:-1])
        while len(records) < count:
            try:
                records.extend(map(self._parse_line, lines))
            except Mismatch:
                doubts.add(len(records))
                records.append(None)
        return records

    def _typed(self, line: str, pairs: dict[str, str]) -> list[Any]:
        """The values of the typed fields, which leave `pairs`."""
        values, used = [], []
        for key, labelled, cell in self.KEYS:
            if labelled:
                labels = (k for k, v in pairs.items() if v == key and k[-5:] == "Label")
                key = next(labels, "")[:-5]
            if (text := pairs.get(key)) is None:
                values.append(cell.absent)
                continue
            used.append(key)
            format = pairs.get("devTimeFormat") if key == "devTime" else None
            try:
                if format and isinstance(cell, EventTimeCell):
                    values.append(cell.read(text, format))
                else:
                    values.append(cell.read(text))
            except (ValueError, KeyError, ArithmeticError):
                at = line.rfind(f"{key}=") + len(key) + 1
                expected = (
                    f"a time like {format[:100]}" if format else cell.expected_for(text)
                )
                raise Mismatch(at, cell.name, expected, text) from None
        for key in used:
            pairs.pop(key, None)
        return values


class CefParser(EventParser[Item]):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._known_keys: set[str] = set()

    def _find_pairs(self, text: str) -> dict[str, str]:
        """What comes before the first key has the empty one."""
        parts = ["", *_CEF_KEY.split(text)]
        if len(self._known_keys) < 1024:
            self._known_keys.update(key for key in parts[2:200:2] if len(key) < 100)
        return dict(zip(parts[::2], parts[1::2]))

    def _parse_line(self, line: str) -> Any:
        fields: list[Any] = line.split("|", 7)
        prefix, _, version = fields[0].partition("CEF:")
        escaped = "\\" in line
        if version == "0" and len(fields) == 8 and not escaped and line[0] != '"':
            fields[0] = 0
        else:
            line, prefix, fields = _read_header(line, "CEF", _CEF_START, _CEF_HEADER)
            fields[0] = int(fields[0])
        rest = fields.pop()
        text = f" {rest}".rstrip(" \t\r")
        # Quicker than the pattern, while each `=` follows a key that was met before.
        pairs: dict[str, str] = {}
        key, known = "", self._known_keys
        *pieces, last = text.split("=")
        for piece in pieces:
            pairs[key], space, key = piece.rpartition(" ")
            if key not in known or not space:
                pairs = self._find_pairs(text)
                break
        else:
            pairs[key] = last
        if (lead := pairs.pop("")) and lead.strip(" "):
            raise Mismatch(len(line) - len(rest), "extension", "a key and `=`")
        if escaped:
            for key, value in pairs.items():
                if "\\" in value:
                    pairs[key] = _unescape_cef(value)
        if self.KEYS:
            fields += self._typed(line, pairs)
        return tuple.__new__(self.RECORD, [prefix, *fields, pairs])


class LeefParser(EventParser[Item]):
    DELIMITER: ClassVar[str] = ""  # in place of what the lines say

    def _parse_line(self, line: str) -> Any:
        fields = line.split("|", 5)
        prefix, _, fields[0] = fields[0].partition("LEEF:")
        is_plain = len(fields) == 6 and "\\" not in line and '"' not in prefix
        if not (is_plain and fields[0] in ("1.0", "2.0")):
            line, prefix, fields = _read_header(line, "LEEF", _LEEF_START, _LEEF_HEADER)
        rest, delimiter = fields[5], "\t"
        if fields[0][0] != "1" and (named := _LEEF_DELIMITER.match(rest)):
            delimiter = chr(int(named[1], 16)) if named[1] else named[2] or "\t"
            rest = rest[named.end() :]
        delimiter = self.DELIMITER or delimiter
        pairs = {}
        for piece in rest.split(delimiter):
            key, equals, value = piece.partition("=")
            if equals:
                pairs[key] = value
            elif piece:
                pairs = _joined_pairs(rest, delimiter, len(line) - len(rest))
                break
        version, vendor, product, release, event, _ = fields
        values: tuple[Any, ...] = (
            prefix,
            version,
            vendor,
            product,
            release,
            event,
            pairs,
        )
        if self.KEYS:
            values = (*values[:-1], *self._typed(line, pairs), pairs)
        return tuple.__new__(self.RECORD, values)


def _joined_pairs(text: str, delimiter: str, at: int) -> dict[str, str]:
    """A piece without `=` belongs to the value before it."""
    values: dict[str, list[str]] = {}
    latest = None
    for piece in filter(None, text.split(delimiter)):
        key, equals, value = piece.partition("=")
        if equals:
            latest = values[key] = [value]
        elif latest is None:
            raise Mismatch(at, "attributes", "a key and `=`")
        else:
            latest.append(piece)
    return {key: delimiter.join(pieces) for key, pieces in values.items()}
