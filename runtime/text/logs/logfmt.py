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
    try:
        return str(_load_quoted(f'"{_GO_ESCAPE.sub(_as_json_escape, value)}"'))
    except ValueError:
        return value


class LogfmtParser(PairParser[Item]):
    def _parse_line(self, line: str) -> Any:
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
        typed = self._typed(line, pairs) if self.KEYS else ()
        return tuple.__new__(self.RECORD, (prefix.rstrip(" \t"), *typed, pairs))
