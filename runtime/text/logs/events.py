"""CEF and LEEF: a header between pipes, then pairs of keys and values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, ClassVar

from ...parser import Item
from ..lines import Mismatch
from .pairs import PairParser, keep_all

_HEADER_FIELD = re.compile(r"([^|\\]*(?:\\.[^|\\]*)*)\|", re.DOTALL)
_HEADER_ESCAPE = re.compile(r"\\([|\\])")
_CEF_START = re.compile(r"CEF: *([0-9]{1,4})\|")
_KEY_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.,\[\]()-]*"
# A key, and the start of its value if that is in quotes up to the next key.
_SPACED_KEY = re.compile(
    rf' ({_KEY_PATTERN})=("[^"\\]*(?:\\.[^"\\]*)*"(?= +{_KEY_PATTERN}=|\Z))?', re.DOTALL
)
_CEF_ESCAPES = re.compile(r"\\([\\=nr]?)")
_ONE_LINE_KEY = re.compile("user|proc|file|fname|path|dom|host", re.IGNORECASE)
_WINDOWS_PATH = re.compile(r"\b[A-Z]:\\[nr]|^[a-z]:\\[nr]")
_SECOND_EVENT = re.compile(
    r"(?<!=)(?:CEF: *[0-9]\|(?:[^|]{0,1024}\|){6}|LEEF: *[12]\.0\|(?:[^|]{0,1024}\|){4})"
)
_CEF_HEADER = ("vendor", "product", "device_version", "class_id", "name", "severity")
_LEEF_START = re.compile(r"LEEF: *([0-9]+(?:\.[0-9]+)?)\|")
_LEEF_DELIMITER = re.compile(r"(?:0?[xX]([0-9a-fA-F]{1,4})|(.?))\|", re.DOTALL)
_LEEF_HEADER = ("vendor", "product", "product_version", "event_id")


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


def _spaced_pairs(text: str) -> dict[str, str]:
    """Pairs that each follow a space. What comes before the first has the empty key."""
    lead, *parts = _SPACED_KEY.split(text)
    values = [(it or "") + rest for it, rest in zip(parts[1::3], parts[2::3])]
    return keep_all([("", lead), *zip(parts[::3], values)])


def _refuse_second_event(line: str, at: int) -> None:
    """Its keys would mix with those of the first. One that is a value of its own may stay."""
    found = _SECOND_EVENT.search(line, at)
    if found and not line.count('"', at, found.start()) & 1:
        raise Mismatch(found.start(), None, "a line end before the second event")


def _unescape_cef(pairs: dict[str, str]) -> None:
    """Many senders do not escape, and then `\\n` in `C:\\new` is no line break."""
    escapes = {k: set(_CEF_ESCAPES.findall(v)) for k, v in pairs.items() if "\\" in v}
    is_careless = any("" in letters for letters in escapes.values())
    for key, letters in escapes.items():
        value = pairs[key]
        may_be_plain = not letters & {"\\", "="} and (
            is_careless or _ONE_LINE_KEY.search(key) or _WINDOWS_PATH.search(value)
        )
        if not ("" in letters or may_be_plain):
            pairs[key] = "\\".join(
                part.replace("\\=", "=").replace("\\n", "\n").replace("\\r", "\r")
                for part in value.split("\\\\")
            )


class CefParser(PairParser[Item]):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._known_keys: set[str] = set()

    def _find_pairs(self, text: str) -> dict[str, str]:
        pairs = _spaced_pairs(text)
        if len(self._known_keys) < 1024 and len(pairs) < 256:
            self._known_keys.update(
                k for k in pairs if 0 < len(k) < 100 and "#" not in k
            )
        return pairs

    def _parse_line(self, line: str) -> Any:
        fields: list[Any] = line.split("|", 7)
        prefix, _, version = fields[0].partition("CEF:")
        escaped = "\\" in line
        if version == "0" and len(fields) == 8 and not escaped and line[0] != '"':
            fields[0] = 0
        else:
            line, prefix, fields = _read_header(line, "CEF", _CEF_START, _CEF_HEADER)
            fields[0] = int(fields[0])
        number, vendor, product, release, id, name, severity, rest = fields
        if "|" in rest:
            _refuse_second_event(line, len(line) - len(rest))
        text = f" {rest}".rstrip(" \t\r")
        # Quicker than the pattern, while each `=` follows a key that was met before.
        pairs: dict[str, str] = {}
        key, known = "", self._known_keys
        *pieces, last = text.split("=")
        for piece in pieces:
            pairs[key], space, key = piece.rpartition(" ")
            if key not in known or not space:
                break
        else:
            pairs[key] = last
        if len(pairs) <= len(pieces) or '"' in text:
            pairs = self._find_pairs(text)
        if (lead := pairs.pop("")) and lead.strip(" "):
            raise Mismatch(len(line) - len(rest), "extension", "a key and `=`")
        if escaped:
            _unescape_cef(pairs)
        values: Any = (
            prefix,
            number,
            vendor,
            product,
            release,
            id,
            name,
            severity,
            pairs,
        )
        if self.KEYS:
            values = *values[:-1], *self._typed(line, pairs), pairs
        return tuple.__new__(self.RECORD, values)


class LeefParser(PairParser[Item]):
    DELIMITER: ClassVar[str] = ""  # in place of what the lines say

    def _parse_line(self, line: str) -> Any:
        fields: list[Any] = line.split("|", 5)
        prefix, _, fields[0] = fields[0].partition("LEEF:")
        is_plain = len(fields) == 6 and "\\" not in line and '"' not in prefix
        if not (is_plain and fields[0] in ("1.0", "2.0")):
            line, prefix, fields = _read_header(line, "LEEF", _LEEF_START, _LEEF_HEADER)
        version, vendor, product, release, event, rest = fields
        delimiter = "\t"
        if "|" in rest:
            _refuse_second_event(line, len(line) - len(rest))
            if version[0] != "1" and (named := _LEEF_DELIMITER.match(rest)):
                delimiter = chr(int(named[1], 16)) if named[1] else named[2] or "\t"
                rest = rest[named.end() :]
        delimiter = self.DELIMITER or delimiter
        pairs = {}
        pieces = rest.split(delimiter)
        for piece in pieces:
            key, equals, pairs[key] = piece.partition("=")
            if not equals:
                pairs.clear()
                break
        if not 1 < len(pairs) == len(pieces):
            pairs = self._any_pairs(rest, delimiter, len(line) - len(rest))
        values: Any = prefix, version, vendor, product, release, event, pairs
        if self.KEYS:
            values = *values[:-1], *self._typed(line, pairs), pairs
        return tuple.__new__(self.RECORD, values)

    def _any_pairs(self, text: str, delimiter: str, at: int) -> dict[str, str]:
        """A piece without `=` belongs to the value before it."""
        if delimiter == "\t" and not self.DELIMITER and "\t" not in text.rstrip("\t"):
            if "#011" in text:  # as rsyslog writes a tab
                delimiter = "#011"
            elif text.count("=") > 1:
                spaced = _spaced_pairs(f" {text}".rstrip(" \t"))
                if not spaced.pop("").strip(" ") and len(spaced) > 1:
                    return {key: value.rstrip(" ") for key, value in spaced.items()}
        items: list[tuple[str, list[str]]] = []
        for piece in filter(None, text.split(delimiter)):
            key, equals, value = piece.partition("=")
            if equals:
                items.append((key, [value]))
            elif items:
                items[-1][1].append(piece)
            else:
                raise Mismatch(at, "attributes", "a key and `=`")
        return keep_all((key, delimiter.join(pieces)) for key, pieces in items)
