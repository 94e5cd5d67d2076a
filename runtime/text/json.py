"""JSON lines: real JSON syntax, and then each value is fitted to its declared type."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from itertools import chain, islice, repeat
from typing import Any, ClassVar, NoReturn

from ..checkpoints import restored_like
from ..parser import Chunk, Item
from .cells import (
    CELL_ERRORS,
    NUMBER_PATTERN,
    Cell,
    Column,
    convert_column,
    finite_floats,
)
from .columns import make_records
from .json_keys import KeyPath, first_names, missing_key_note, missing_keys
from .lines import LineParser, Mismatch

_NULL = type(None)
_DOCUMENT_LINE = re.compile(r'\s*(?:[\[{]+|[]}]+,?|"[^"]*": .*)')
_COUNT = re.compile(r"[0-9]{9,10}(?:\.[0-9]+)?")
_JSON_ERRORS = (ValueError, ArithmeticError, RecursionError)


class JsonText(str):
    """Valid JSON of any shape. `value` is what it holds."""

    value: Any


def _json_text(text: str, value: Any) -> JsonText:
    result = JsonText(text)
    result.value = value
    return result


def _dump_json(value: Any) -> str:
    return json.dumps(
        value, ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=float
    )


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
    kinds = frozenset([int, float, Decimal, str])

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
        return number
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
    kinds = frozenset([float, int, Decimal, str])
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
        self.kinds = frozenset([str, int, float, Decimal] if number else [str])
        self.expected = text.expected
        if number and number.expected != text.expected:
            self.expected += f", or {number.expected}"

    def _expected_for(self, value: Any) -> str:
        return self.text.expected_for(value) if type(value) is str else self.expected

    def _convert(self, values: Column, found: set[type]) -> Column:
        if self.number is None:
            return self.text.read_all(values)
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
    kind = "any"
    kinds = frozenset([dict, list, str, int, float, bool, Decimal])
    expected = "JSON whose numbers are in range"

    def _convert(self, values: Column, found: set[type]) -> Column:
        return [_json_text(_dump_json(value), value) for value in values]


class AnyFloatsShape(AnyShape):
    """Its `value` holds floats, although the parser reads fractions as decimals."""

    def _convert(self, values: Column, found: set[type]) -> Column:
        return [_json_text(text, json.loads(text)) for text in map(_dump_json, values)]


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


def _key_paths(shape: Any, above: KeyPath) -> Iterator[KeyPath]:
    if shape.kind == "object":
        for key, member in shape.members:
            yield [*above, key]
            yield from _key_paths(member, [*above, key])
    elif shape.kind in ("list", "map"):
        yield from _key_paths(
            shape.item, above if shape.kind == "list" else [*above, None]
        )


def _refuse_constant(word: str) -> NoReturn:
    raise Mismatch(0, None, "JSON, which has no NaN and no Infinity", word).because(
        "syntax"
    )


class JsonParser(LineParser[Item]):
    """`LAYOUT` is an ObjectShape, or an AnyShape to keep each line as it is."""

    RECORD: ClassVar[type]
    FRACTION: ClassVar[Callable[[str], Any]] = float

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._decoder = partial(json.JSONDecoder, parse_float=type(self).FRACTION)
        self._load_line = self._decoder(parse_constant=_refuse_constant).decode

    def _reset(self) -> None:
        super()._reset()
        self._unseen = self._all_paths()  # in this window
        self._names: list[str] = []
        self._counted = sum(self._counts)  # before this window

    @classmethod
    @cache
    def _all_paths(cls) -> list[KeyPath]:
        return list(_key_paths(cls.LAYOUT, []))

    def _save(self) -> Any:
        keys = [self._unseen, self._names, self._counted]
        return {"keys": keys, "rest": super()._save()}

    def _load(self, state: Any) -> None:
        if isinstance(state, list):  # it does not say which keys had come
            state = {"keys": [[], [], 0], "rest": state}
        unseen, names, counted = state["keys"]
        self._unseen = [path for path in self._unseen if path in unseen]
        self._names = [restored_like("", name) for name in names]
        self._counted = restored_like(0, counted)
        super()._load(state["rest"])

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        used = super()._consume(data, end, final, out)
        if self._unseen and used:
            lines = self._as_utf8(data[:used])
            self._unseen = missing_keys(lines, self._unseen)
            if self._unseen and not self._names:
                self._names = first_names(lines)
        return used

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        out = super()._advance(chunk, final)
        if final and (count := sum(self._counts) - self._counted):
            for path in self._unseen:
                if not any(path[:n] in self._unseen for n in range(len(path))):
                    self._note(missing_key_note(path, self._names), count)
        return out

    def _parse_line(self, line: str) -> Any:
        try:
            value = self._load_line(line)
        except json.JSONDecodeError as error:
            expected = f"JSON ({error.msg.removesuffix(' at').lower()})"
            if _DOCUMENT_LINE.fullmatch(line):
                advice = "`jq -c '.[]'` splits an array; for objects see recordStart"
                expected = f"a whole value on each line ({advice})"
                raise Mismatch(0, None, expected).because("syntax") from None
            raise Mismatch(error.pos, None, expected).because("syntax") from None
        except Mismatch as error:
            error.at = line.rfind(error.found or "")
            raise
        except _JSON_ERRORS:
            raise Mismatch(0, None, "less deep nesting and shorter numbers") from None
        if self._layout.kind == "any":
            return self.RECORD(_json_text(line, value))
        if value is None:
            raise Mismatch(0, None, "an object")
        try:
            return self._layout.fit([value])[0]
        except Mismatch as error:
            error.at = max(line.find(error.found or "", self._key_end(line, error)), 0)
            error.at = error.at or self._key_end(line, error)
            raise

    def _key_end(self, line: str, error: Mismatch) -> int:
        """Near enough where the field's value is: the decoder keeps no places."""
        at = 0
        for name in (error.field or "").split("."):
            if (found := line.find(f'{name}"', at)) >= 0:
                at = found + len(name) + 1
        return at if error.field else 0

    def _guess(self, text: str, count: int, doubts: set[int]) -> list[Any] | None:
        values = self._load_all(text, count) or self._load_each(text, doubts)
        if self._layout.kind == "any":
            return make_records(
                self.RECORD, [map(_json_text, text.split("\n"), values)]
            )
        if set(map(type, values)) != {dict}:
            doubts.update(
                i for i, value in enumerate(values) if type(value) is not dict
            )
            values = [value if type(value) is dict else {} for value in values]
        columns = [
            convert_column(shape.fit, list(map(dict.get, values, repeat(key))), doubts)
            for key, shape in self._layout.members
        ]
        return make_records(self.RECORD, columns)

    def _load_all(self, text: str, count: int) -> list[Any]:
        """Decode the lines as one array, with a mark after each.

        The marks are the only NaNs, and take every second place, only if each line is one value.
        """
        mark = object()
        marks = iter([mark] * (count + 1))
        decoder = self._decoder(parse_constant=partial(next, marks))
        with suppress(*_JSON_ERRORS):
            values: list[Any] = decoder.decode(
                "[" + text.replace("\n", "\n,NaN,") + "0]"
            )
            if next(marks, None) and values[1::2] == [mark] * count:
                return values[:-1:2]
        return []

    def _load_each(self, text: str, doubts: set[int]) -> list[Any]:
        values: list[Any] = []
        scan = self._decoder(parse_constant=_refuse_constant).scan_once  # type: ignore[attr-defined]
        for line in text.split("\n")[:-1]:
            try:
                value, end = scan(line, 0)
            except (StopIteration, *_JSON_ERRORS):
                value, end = None, -1
            if end != len(line):
                doubts.add(len(values))
            values.append(value)
        return values
