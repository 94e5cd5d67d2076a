"""logfmt: `key=value` pairs between spaces, with quotes around values that need them."""

from __future__ import annotations

import json
import re
from typing import Any

from ...parser import Item
from ..lines import Mismatch
from .pairs import PairParser, keep_all

_FIRST_KEY = re.compile(r'(?<!\S)[^\s="]+=', re.ASCII)
# A key, a quoted value, a bare one; or else whatever is there.
_LOGFMT_PAIR = re.compile(
    r'([^\s="]+)(?:=(?:"([^"\\]*(?:\\.[^"\\]*)*)"|(?!")(\S*)))?(?!\S)|\S+',
    re.ASCII | re.DOTALL,
)
_GO_ESCAPE = re.compile(r"\\(?:x([0-7][0-9a-fA-F])|(.))", re.DOTALL)
_GO_LETTERS = {"a": "\a", "v": "\v"}
_load_quoted = json.JSONDecoder(strict=False).decode


def _as_json_escape(found: re.Match[str]) -> str:
    return f"\\u00{found[1]}" if found[1] else _GO_LETTERS.get(found[2], found[0])


def _unquote(value: str) -> str:
    """A value with an escape that JSON and Go lack was not escaped, and stays as it is."""
    if "\\" not in value:
        return value
    try:
        return str(_load_quoted(f'"{_GO_ESCAPE.sub(_as_json_escape, value)}"'))
    except ValueError:
        return value


def _plain_pairs(line: str) -> dict[str, str] | None:
    """For the usual line, twice as quick as the pattern. A NUL stands for each quoted value."""
    parts = line.split('"')
    words = "\0".join(parts[::2]).split(" ")
    if (
        "\\" in line
        or "=" not in words[0]
        or not (len(parts) & 1 and line.isprintable())
    ):
        return None
    pairs, quoted = {}, 1
    for word in words:
        key, _, value = word.partition("=")
        if value == "\0":
            value = parts[quoted]
            quoted += 2
        pairs[key] = value
    is_read = quoted == len(parts) and len(pairs) == len(words) and "" not in pairs
    return pairs if is_read else None


def _any_pairs(line: str) -> tuple[str, dict[str, str]]:
    """The text before the first pair, and the pairs."""
    first = _FIRST_KEY.search(line)
    if not first or '"' in (prefix := line[: first.start()]):
        raise Mismatch(0, "pairs", "a key and `=`")
    found = _LOGFMT_PAIR.findall(line, first.start())
    if "\\" in line:
        found = [(key, _unquote(quoted), bare) for key, quoted, bare in found]
    pairs = {key: quoted or bare for key, quoted, bare in found}
    if "" in pairs:
        parts = _LOGFMT_PAIR.finditer(line, first.start())
        at = next(part.start() for part in parts if not part[1])
        raise Mismatch(at, "pairs", "`key=value`, with any quotes around the value")
    if len(pairs) < len(found):
        pairs = keep_all((key, quoted or bare) for key, quoted, bare in found)
    return prefix.rstrip(" \t"), pairs


class LogfmtParser(PairParser[Item]):
    def _parse_line(self, line: str) -> Any:
        prefix, pairs = "", _plain_pairs(line)
        if pairs is None:
            prefix, pairs = _any_pairs(line)
        typed = self._typed(line, pairs) if self.KEYS else ()
        return tuple.__new__(self.RECORD, (prefix, *typed, pairs))
