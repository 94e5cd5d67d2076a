"""What the formats share whose lines hold keys and values: CEF, LEEF and logfmt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

from ...parser import Item
from ..cells import CELL_ERRORS, Cell
from ..lines import LineParser, Mismatch
from ..time_formats import PACKED_TIME, strptime_pattern
from ..times import EpochCell, TimeCell

_JAVA_LETTERS = dict(zip("yYuMdHhmsSaEzZXxD", "YYYmdHIMSfpazzzzj"))
_JAVA_WORDS = {"MMM": "%b", "MMMM": "%b", "T": "T"} | dict.fromkeys(
    ("yy", "YY", "uu"), "%y"
)
_JAVA_YEAR = re.compile("y|YY|uu")
_Value = TypeVar("_Value")


def keep_all(items: Iterable[tuple[str, _Value]]) -> dict[str, _Value]:
    """A key keeps its first value. Later ones go under `key#2`, `key#3` and so on."""
    pairs: dict[str, _Value] = {}
    counts: dict[str, int] = {}
    for key, value in items:
        name = key
        while name in pairs:
            counts[key] = counts.get(key, 1) + 1
            name = f"{key}#{counts[key]}"
        pairs[name] = value
    return pairs


@lru_cache(64)
def _java_time(format: str, precise: bool, zone: str, year: int) -> Cell:
    """The cell for a pattern of Java's SimpleDateFormat."""

    def part(found: re.Match[str]) -> str:
        if found[2] is None:
            literal = found[0] if found[1] is None else found[1] or "'"
            return literal.replace("%", "%%")
        return _JAVA_WORDS.get(found[0]) or f"%{_JAVA_LETTERS[found[2]]}"

    if len(format) > 100:
        raise ValueError
    converted = re.sub(r"'([^']*)'|([A-Za-z])\2*|.", part, format)
    try:
        return TimeCell("", precise, strptime_pattern(converted), format, zone, year)
    except re.error:  # a part is given twice
        raise ValueError from None


class EventTimeCell(Cell):
    """Epoch milliseconds, ten digits of seconds, ISO 8601, or `Jan 31 2024 08:00:00 UTC`."""

    def __init__(
        self, name: str, precise: bool, zone: str = "UTC", year: int = 0, **options: Any
    ) -> None:
        parts = map(strptime_pattern, ("%b %d", " %Y", " %T", ".%f", " %Z"))
        pattern = "{}(?:{})?{}(?:{})?(?:{})?".format(*parts)
        example = "Jan 31 2024 08:00:00 UTC, or 1706688000000"
        self._settings = precise, zone, year
        self._named = TimeCell(name, precise, pattern, example, zone, year)
        self._plain = TimeCell(name, precise, "", example, zone, year)
        self._seconds = EpochCell(name, precise, "[0-9]+")
        self._millis = EpochCell(name, precise, "[0-9]+", millis=True)
        self.expected = self._named.expected
        super().__init__(name, **options)

    def cell_for(self, text: str, format: str = "") -> Cell:
        """`format` is the line's own, in Java's letters. Raises one of CELL_ERRORS."""
        if text.isdigit() and not (format and _JAVA_YEAR.search(format)):
            if len(text) != 13 and PACKED_TIME.fullmatch(text):
                return self._plain  # which refuses it; as a count it is decades off
            return self._seconds if len(text) == 10 else self._millis
        if format:
            return _java_time(format, *self._settings)
        is_named = self._named.fullmatch(text) and not text.endswith((" AM", " PM"))
        return self._named if is_named else self._plain

    def read(self, text: str, format: str = "") -> Any:
        text = text.strip(self.trim)
        if text in self.blanks:
            return self.blanks[text]
        return self.cell_for(text, format).read(text)

    def expected_for(self, text: str) -> str:
        return self.cell_for(text).expected_for(text)


class PairParser(LineParser[Item]):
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
        for name, labelled, cell in self.KEYS:
            key = _labelled_key(pairs, name) if labelled else name
            if key is None or (text := pairs.get(key)) is None:
                values.append(cell.absent)
                continue
            used.append(key)
            format = pairs.get("devTimeFormat") if name == "devTime" else None
            try:
                if format and isinstance(cell, EventTimeCell):
                    values.append(cell.read(text, format))
                else:
                    values.append(cell.read(text))
            except CELL_ERRORS:
                at = line.find(f"{key}={text}")
                at = (at if at >= 0 else line.find(f"{key}=")) + len(key) + 1
                expected = f"a time like {format[:100]}" if format else ""
                expected = expected or cell.expected_for(text)
                raise Mismatch(at, cell.name, expected, text) from None
        for key in used:
            pairs.pop(key, None)
        return values


def _labelled_key(pairs: dict[str, str], label: str) -> str | None:
    """`cs1` for `cs1Label=Rule`."""
    for key, value in pairs.items():
        if value == label and key.endswith("Label"):
            return key.removesuffix("Label")
    return None
