"""What a JSON value must be, and how a column of such values is fitted to its type."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice, repeat
from typing import Any

from ..cells import CELL_ERRORS, NUMBER_PATTERN, Cell, Column, finite_floats
from ..columns import make_records
from ..lines import Mismatch

_NULL = type(None)
_COUNT = re.compile(r"[0-9]{9,10}(?:\.[0-9]+)?")
_UP_TO_NAN = re.compile(r'([^"N]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^"N]*)*)NaN')
# Beside a field of type `json`, fractions come as the bytes that were written.
_NUMBERS = frozenset([int, float, Decimal, bytes])


class JsonText(str):
    """Valid JSON of any shape. `value` is what it holds."""

    value: Any


def json_text(text: str, value: Any) -> JsonText:
    result = JsonText(text)
    result.value = value
    return result


class Shape:
    """What a JSON value must be. A missing value and null give `absent`."""

    kind = "plain"  # tells the Arrow companion how to read it
    kinds: frozenset[type] = frozenset()
    expected = ""

    def __init__(self, name: str, absent: Any = None) -> None:
        self.name = name
        self.absent = absent

    def fit(self, values: Column) -> Column:
        """Raises Mismatch, which describes the first value."""
        found = set(map(type, values))
        present = [v for v in values if v is not None] if _NULL in found else values
        found.discard(_NULL)
        try:
            if not found <= self.kinds:
                raise ValueError
            fitted = self._convert(present, found) if present else present
        except Mismatch:
            raise
        except (*CELL_ERRORS, RecursionError):
            first = present[0]
            shown = {"dict": "{...}", "list": "[...]"}.get(type(first).__name__)
            shown = shown or json.dumps(first, ensure_ascii=False, default=float)
            raise Mismatch(0, self.name, self._expected_for(first), shown) from None
        if present is values or (fitted is present and self.absent is None):
            return values if fitted is present else fitted
        following = iter(fitted)
        return [self.absent if v is None else next(following) for v in values]

    def _convert(self, values: Column, found: set[type]) -> Column:
        return values

    def _expected_for(self, value: Any) -> str:
        return self.expected


class StringShape(Shape):
    kinds = frozenset([str])
    expected = "a string"


class BooleanShape(Shape):
    kinds = frozenset([bool])
    expected = "true or false"


class IntegerShape(Shape):
    kinds = _NUMBERS | {str}

    def __init__(self, name: str, low: int, high: int, absent: Any = None) -> None:
        super().__init__(name, absent)
        self.low, self.high = low, high
        self.expected = f"an integer from {low} to {high}"

    def _convert(self, values: Column, found: set[type]) -> Column:
        if found != {int}:
            values = list(map(_whole_number, values))
        if min(values) < self.low or max(values) > self.high:
            raise ValueError
        return values


def _unquoted(number: Any) -> Any:
    """Many programs write numbers as strings."""
    if type(number) is not str:
        return Decimal(number.decode()) if type(number) is bytes else number
    if not re.fullmatch(NUMBER_PATTERN, number):
        raise ValueError
    return Decimal(number)


def _whole_number(number: Any) -> int:
    """From 2**53 on, a float may not be what was written."""
    number = _unquoted(number)
    if not abs(number) < 10**80:
        raise ValueError
    if number != int(number) or (type(number) is float and abs(number) >= 2**53):
        raise ValueError
    return int(number)


class FloatShape(Shape):
    kind = "float"
    kinds = _NUMBERS | {str}
    expected = "a number"

    def __init__(self, name: str, bits: int, absent: Any = None) -> None:
        super().__init__(name, absent)
        self.bits = bits

    def _convert(self, values: Column, found: set[type]) -> Column:
        if str in found:
            values = list(map(_unquoted, values))
        floats = values if found == {float} else list(map(float, values))
        return finite_floats(floats, self.bits)


class CellShape(Shape):
    """A value that a cell reads: `text` from a string, and `number` from a number."""

    kind = "cell"

    def __init__(
        self, text: Cell, number: Cell | None = None, absent: Any = None
    ) -> None:
        super().__init__(text.name, absent)
        self.text, self.number = text, number
        self.kinds = _NUMBERS | {str} if number else frozenset([str])
        self.expected = text.expected
        if number and number.expected != text.expected:
            self.expected += f", or {number.expected}"

    def _expected_for(self, value: Any) -> str:
        return self.text.expected_for(value) if type(value) is str else self.expected

    def _convert(self, values: Column, found: set[type]) -> Column:
        if self.number is None:
            return self.text.read_all(values)
        if bytes in found:
            values = [_unquoted(it) if type(it) is bytes else it for it in values]
        if found == {str}:
            with suppress(*CELL_ERRORS):
                return self.text.read_all(values)
        if str not in found:
            return self.number.read_all(list(map(str, values)))
        return list(map(self._read, values))

    def _read(self, value: Any) -> Any:
        """A shorter string of digits may be a date, such as 20240131."""
        is_count = type(value) is not str or (
            _COUNT.fullmatch(value) and not self.text.fullmatch(value)
        )
        return (self.number if self.number and is_count else self.text).read(str(value))


class AnyShape(Shape):
    """The text has numbers as they were written. `fraction` makes those of its `value`."""

    kind = "any"
    kinds = _NUMBERS | {dict, list, str, bool}
    expected = "JSON whose numbers are in range"

    def __init__(self, name: str, fraction: Callable[[str], Any] = float) -> None:
        super().__init__(name)
        self._load = json.JSONDecoder(parse_float=fraction).raw_decode

    def _convert(self, values: Column, found: set[type]) -> Column:
        numbers: list[str] = []

        def hold_place(number: bytes) -> float:
            """The encoder writes no text as it is, but no value has a NaN of its own."""
            numbers.append(number.decode())
            return math.nan

        dump = json.JSONEncoder(
            ensure_ascii=False, separators=(",", ":"), default=hold_place
        ).encode
        text = "\n".join(map(dump, values))
        if not numbers:
            return list(map(json_text, text.split("\n"), values))
        parts = _UP_TO_NAN.findall(text + "NaN")
        text = "".join(map(str.__add__, parts, [*numbers, ""]))
        return [json_text(it, self._load(it)[0]) for it in text.split("\n")]


class ListShape(Shape):
    kind = "list"
    kinds = frozenset([list])
    expected = "an array"

    def __init__(self, name: str, item: Shape, collect: type = list) -> None:
        super().__init__(name)
        self.item, self.collect = item, collect

    def _convert(self, values: Column, found: set[type]) -> Column:
        items = list(chain.from_iterable(values))
        fitted = self.item.fit(items)
        if fitted is items and self.collect is list:
            return values
        return list(
            map(self.collect, map(islice, repeat(iter(fitted)), map(len, values)))
        )


class MapShape(Shape):
    kind = "map"
    kinds = frozenset([dict])
    expected = "an object"

    def __init__(self, name: str, item: Shape) -> None:
        super().__init__(name)
        self.item = item

    def _convert(self, values: Column, found: set[type]) -> Column:
        items = list(chain.from_iterable(map(dict.values, values)))
        fitted = self.item.fit(items)
        if fitted is items:
            return values
        return list(map(dict, map(zip, values, repeat(iter(fitted)))))


class ObjectShape(Shape):
    kind = "object"
    kinds = frozenset([dict])
    expected = "an object"

    def __init__(
        self, name: str, record: type, members: Sequence[tuple[str, Shape]]
    ) -> None:
        super().__init__(name)
        self.record, self.members = record, members

    def _convert(self, values: Column, found: set[type]) -> Column:
        columns = [
            shape.fit(list(map(dict.get, values, repeat(key))))
            for key, shape in self.members
        ]
        return make_records(self.record, columns)
