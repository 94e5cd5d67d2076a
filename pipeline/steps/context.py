"""The state that a context's function keeps from file to file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, MutableMapping, Sequence
from typing import Any

from ..commit.ledger import Changes, Ledger

_encode = json.JSONEncoder(separators=(",", ":")).encode
_MAY_BE_ODD = re.compile(r'"(-?[0-9][^"]*|true|false|null)":')  # the name in a dict
_ABSENT: Any = object()


def key_of(text: str) -> Any:
    return _tupled(json.loads(text))


def _tupled(key: Any) -> Any:
    return tuple(map(_tupled, key)) if isinstance(key, list) else key


def _text_of(value: Any) -> str:
    text = _encode(value)
    if _MAY_BE_ODD.search(text):
        _check_names(value)
    return text


def _check_names(value: Any) -> None:
    """JSON would turn the name 7 into "7", so that the next call would not find it."""
    if isinstance(value, dict):
        for name, item in value.items():
            if not isinstance(name, str):
                raise TypeError(f"a dict in the state needs text as keys, not {name!r}")
            _check_names(item)
    elif isinstance(value, list | tuple):
        for item in value:
            _check_names(item)


class State(MutableMapping[Any, Any]):
    """One group's state, as the files before have left it. Keys and values must suit JSON.

    Values may be changed in place. A call that raises changes nothing.
    """

    def __init__(
        self,
        group: str,
        ledger: Ledger,
        earlier: Sequence[Changes],
        changes: Changes,
        before: Changes,
    ) -> None:
        self.group = group
        self._group = _encode(group)
        self._ledger = ledger
        self._earlier = earlier  # of files that are not committed yet, the latest first
        self._changes = changes
        self._before = before  # what `changes` replaced
        # In this call: the old text, and the value.
        self._touched: dict[str, tuple[str | None, Any]] = {}

    def __getitem__(self, key: Any) -> Any:
        value = self._touch(_encode(key))[1]
        if value is _ABSENT:
            raise KeyError(key)
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        text = _encode(key)
        self._touched[text] = self._touch(text)[0], value

    def __delitem__(self, key: Any) -> None:
        self[key]
        self[key] = _ABSENT

    def __iter__(self) -> Iterator[Any]:
        keys = {*self._ledger.context_keys(self._group), *self._touched}
        for changes in (self._changes, *self._earlier):
            keys.update(key for group, key in changes if group == self._group)
        present = [key for key in sorted(keys) if self._touch(key)[1] is not _ABSENT]
        return map(key_of, present)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def clear(self) -> None:
        """The inherited one would list all keys again for each of them."""
        for key in self:
            del self[key]

    def keep(self) -> None:
        texts = [
            None if v is _ABSENT else _text_of(v) for _, v in self._touched.values()
        ]
        for (key, (old, _)), new in zip(self._touched.items(), texts):
            if new != old:
                self._before.setdefault((self._group, key), old)
                self._changes[self._group, key] = new
        self._touched.clear()

    def discard(self) -> None:
        self._touched.clear()

    def _touch(self, key: str) -> tuple[str | None, Any]:
        if key not in self._touched:
            place = self._group, key
            for changes in (self._changes, *self._earlier):
                if place in changes:
                    text = changes[place]
                    break
            else:
                text = self._ledger.context_value(*place)
            self._touched[key] = text, _ABSENT if text is None else json.loads(text)
        return self._touched[key]
