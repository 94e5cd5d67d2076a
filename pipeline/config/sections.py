"""Take typed values out of TOML tables, and gather every problem on the way."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from .hooks import Hook

Value = TypeVar("Value")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) *(ms|s|m|h|d) *", re.IGNORECASE)
_KINDS = {str: "a string", bool: "true or false", int: "a whole number"}


class Section:
    """A table of the file. `close` reports the keys that nobody asked for."""

    def __init__(
        self,
        values: dict[str, Any],
        base: Path,
        parent: Section | None = None,
        place: str = "",
    ) -> None:
        self.problems: list[str] = parent.problems if parent else []
        self.hooks: list[Hook] = parent.hooks if parent else []
        self._values = values
        self._base = base
        self._place = place
        self._known: set[str] = set()
        self._children: list[Section] = []
        if parent:
            parent._children.append(self)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def complain(self, message: str) -> None:
        self.problems.append(f"{self._place}: {message}" if self._place else message)

    def close(self) -> None:
        for key in self._values:
            if key not in self._known:
                near = get_close_matches(key.lower(), sorted(self._known), 1)
                hint = f"; did you mean `{near[0]}`?" if near else ""
                self.complain(f"unknown key `{key}`{hint}")
        for child in self._children:
            child.close()

    def require(self, *keys: str) -> None:
        for key in keys:
            if key not in self:
                self.complain(f"`{key}` is missing")

    def require_one(self, *keys: str) -> None:
        if sum(key in self for key in keys) != 1:
            self.complain(f"give exactly one of {', '.join(f'`{k}`' for k in keys)}")

    def only_with(self, needed: tuple[str, ...], *keys: str) -> None:
        for key in keys:
            if key in self and not any(other in self for other in needed):
                self.complain(f"`{key}` needs `{'` or `'.join(needed)}`")

    def get(self, key: str, convert: Callable[[Any], Value]) -> Value | None:
        """`convert` raises ValueError to say what is wrong."""
        self._known.add(key)
        if key not in self:
            return None
        try:
            return convert(self._values[key])
        except (ValueError, re.error) as error:
            self.complain(f"`{key}`: {error}")
            return None

    def section(self, key: str) -> Section:
        values = self.get(key, lambda value: _table(value, f"[{key}]"))
        return Section(values or {}, self._base, self, f"[{key}]")

    def sections(self, key: str) -> list[Section]:
        name = f"[[{self._place.strip('[]')}.{key}]]" if self._place else f"[[{key}]]"
        tables = self.get(key, lambda v: [_table(item, name) for item in _listed(v)])
        return [
            Section(table, self._base, self, f"{name} {number}")
            for number, table in enumerate(tables or (), 1)
        ]

    def text(self, key: str) -> str | None:
        return self.get(key, _text)

    def texts(self, key: str) -> tuple[str, ...]:
        return self.get(key, _texts) or ()

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key, lambda value: _exactly(bool, value))
        return default if value is None else value

    def numbers(self, key: str, most: int) -> list[int] | None:
        return self.get(key, lambda value: [_number(v, most) for v in _listed(value)])

    def number(self, key: str, most: int) -> int | None:
        return self.get(key, lambda value: _number(value, most))

    def choice(self, key: str, *choices: str) -> str:
        """The first is the default."""

        def chosen(value: Any) -> str:
            if _text(value).lower() not in choices:
                raise ValueError(f"expected one of {', '.join(choices)}, not {value!r}")
            return _text(value).lower()

        return self.get(key, chosen) or choices[0]

    def url(self, key: str) -> str | None:
        value = self._values.get(key)
        return self.text(key) if isinstance(value, str) and "://" in value else None

    def table(self, key: str, example: str) -> dict[str, Any]:
        return self.get(key, lambda value: _table(value, example)) or {}

    def texts_by_name(self, key: str) -> dict[str | None, tuple[str, ...]]:
        """A table of lists, or one list, whose name is None."""

        def named(value: Any) -> dict[str | None, tuple[str, ...]]:
            table = value if isinstance(value, dict) else {None: value}
            return {name: _texts(texts) for name, texts in table.items()}

        return self.get(key, named) or {}

    def resolve(self, text: str) -> Path:
        return Path(os.path.normpath(self._base / os.path.expanduser(text)))

    def path(self, key: str) -> Path | None:
        return self.get(key, self._local)

    def paths(self, key: str) -> tuple[Path, ...]:
        return self.get(key, lambda value: tuple(map(self._local, _texts(value)))) or ()

    def pattern(self, key: str, captures: bool = False) -> re.Pattern[str] | None:
        def compiled(value: Any) -> re.Pattern[str]:
            if _text(value).startswith("*"):
                raise ValueError(
                    r"expected a regular expression such as '\.bin$', not a glob"
                )
            pattern = re.compile(value)
            if captures and pattern.groups != 1:
                raise ValueError("the expression needs exactly one capture group")
            return pattern

        return self.get(key, compiled)

    def duration(self, key: str, default: Value) -> float | Value:
        seconds = self.get(key, _seconds)
        return default if seconds is None else seconds

    def columns(
        self, key: str, example: str = '{ id = "int64", name = "rstring" }'
    ) -> tuple[tuple[str, str], ...]:
        def pairs(value: Any) -> tuple[tuple[str, str], ...]:
            table = _table(value, example)
            if not table:
                raise ValueError("name at least one column")
            return tuple((name, _text(kind)) for name, kind in table.items())

        return self.get(key, pairs) or ()

    def share(self, key: str, default: float) -> float:
        share = self.get(key, _share)
        return default if share is None else share

    def hook(self, key: str) -> Hook | None:
        return self.get(key, lambda value: self._hook(value, False))

    def step(self, key: str) -> Hook | None:
        """A function on batches, or `{ records = "..." }` for one on records."""

        def either(value: Any) -> Hook:
            if not isinstance(value, dict):
                return self._hook(value, False)
            if list(value) != ["records"]:
                raise ValueError(
                    'expected "module:function" or { records = "module:function" }'
                )
            return self._hook(value["records"], True)

        return self.get(key, either)

    def _local(self, value: Any) -> Path:
        if "://" in _text(value):
            raise ValueError("expected a local path, not a URL")
        return self.resolve(value)

    def _hook(self, value: Any, per_record: bool) -> Hook:
        self.hooks.append(Hook.parse(_text(value), self._base, per_record))
        return self.hooks[-1]


def _exactly(kind: type[Value], value: Any) -> Value:
    if type(value) is not kind:
        raise ValueError(f"expected {_KINDS[kind]}, not {value!r}")
    return value


def _text(value: Any) -> str:
    text = _exactly(str, value)
    if not text or "\0" in text:
        raise ValueError("the string is empty or holds a NUL")
    return text


def _texts(value: Any) -> tuple[str, ...]:
    if value == []:
        raise ValueError("the list is empty")
    return tuple(dict.fromkeys(map(_text, _listed(value))))


def _number(value: Any, most: int) -> int:
    number = _exactly(int, value)
    if not 0 <= number <= most:
        raise ValueError(f"expected 0 to {most}, not {number}")
    return number


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _table(value: Any, example: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a table, written as {example}")
    return value


def _share(value: Any) -> float:
    """A bare number is refused: 1 could mean 1%, 100% or one record."""
    if value in (0, "0") and value is not False:
        return 0.0
    match = re.fullmatch(r" *([0-9]+(?:[.,][0-9]+)?) *% *", str(value))
    if not match or (percent := float(match[1].replace(",", "."))) > 100:
        raise ValueError(f'expected a share from "0%" to "100%", not {value!r}')
    return percent / 100


def _seconds(value: Any) -> float:
    if value in (0, "0") and value is not False:
        return 0.0
    if (
        not isinstance(value, str)
        or not value.strip()
        or _DURATION.sub("", value.strip())
    ):
        raise ValueError(
            f'expected a duration such as "30s" or "3d 12h", not {value!r}'
        )
    return sum(
        float(n) * _SECONDS[unit.lower()] for n, unit in _DURATION.findall(value)
    )
