"""Find the keys of a JSON definition that no line of an input has."""

from __future__ import annotations

import json
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

KeyPath = list[str | None]  # None stands for each value of a map
_MOST_NAMES = 256  # of the first line's keys, which serve as suggestions


def _values_at(value: Any, path: KeyPath) -> Iterator[Any]:
    if type(value) is list:
        for item in value:
            yield from _values_at(item, path)
    if not path:
        yield value
    elif type(value) is dict and path[0] is None:
        yield from _values_at(list(value.values()), path[1:])
    elif type(value) is dict and path[0] in value:
        yield from _values_at(value[path[0]], path[1:])


def _lines_holding(data: bytes, needle: bytes) -> Iterator[bytes]:
    end = 0
    while (at := data.find(needle, end)) >= 0:
        end = data.index(b"\n", at)
        yield data[data.rfind(b"\n", 0, at) + 1 : end]


def missing_keys(data: bytes, paths: list[KeyPath]) -> list[KeyPath]:
    """The first line mostly settles it."""
    try:
        first = json.loads(data[: data.index(b"\n")].decode())
    except (ValueError, RecursionError):
        first = None
    known = first if type(first) is dict else {}
    others = (it for it in paths if len(it) > 1 or it[0] not in known)
    return [path for path in others if not _has_key(data, path)]


def _has_key(data: bytes, path: KeyPath) -> bool:
    """`data` is whole lines. One that names the key but is no JSON counts as having it."""
    for ascii_only in {True, str(path[-1]).isascii()}:
        needle = json.dumps(path[-1], ensure_ascii=ascii_only).encode()
        for line in _lines_holding(data, needle):
            try:
                for _ in _values_at(json.loads(line), path):
                    return True
            except (ValueError, RecursionError):
                return True
    return False


def first_names(data: bytes) -> list[str]:
    """The keys of the first line that is an object, with dots for those within others."""
    for line in _lines_holding(data, b"{"):
        try:
            objects = [("", json.loads(line))]
        except (ValueError, RecursionError):
            continue
        for name, value in objects:
            if type(value) is dict and len(objects) < _MOST_NAMES:
                objects += ((f"{name}.{key}", it) for key, it in value.items())
        return [name[1:101] for name, _ in objects[:_MOST_NAMES]]
    return []


def missing_key_note(path: KeyPath, names: list[str]) -> str:
    name = ".".join(filter(None, path))
    last = f".{path[-1]}".lower()
    close = [it for it in names if f".{it}".lower().endswith(last) and it != name]
    close = close or get_close_matches(name, names, 1)
    note = f"lines without the key `{name}`, which no line has"
    if name in names:
        return f"{note} (a dot in a key is plain text: nest the fields)"
    return f"{note} (did you mean `{close[0]}`?)" if close else note
