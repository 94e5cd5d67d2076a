"""Read JSON Lines as the records of a module that has an encoder."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from reprlib import repr as shortened
from types import ModuleType
from typing import IO, Any

from ..generator import types
from ..generator.diagnostics import suggest
from ..generator.names import identifiers
from ..generator.spl import parse_record
from ..runtime.text.jsonl.nesting import DEEPEST_JSON, is_too_deep

MAX_LINE = 128 << 20
_TAG = "_structure"
_NOT_FINITE = ("NaN", "Infinity", "-Infinity")
# Takes a JSON value and its field's path.
Convert = Callable[[Any, str], Any]


class BadLine(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        repeated = next(name for name, _ in pairs if values.pop(name, pairs) is pairs)
        raise BadLine(f"`{repeated}` is given twice")
    return values


def _exact_number(text: str) -> int | Decimal:
    """Data frames write the integers of a column with nulls as `5.0`."""
    return int(text[:-2]) if text.endswith(".0") and text != "-0.0" else Decimal(text)


_decode = json.JSONDecoder(
    parse_float=_exact_number, object_pairs_hook=_without_repeats
).decode


def _float(value: Any) -> Any:
    if isinstance(value, Decimal) and abs(number := float(value)) != float("inf"):
        return number
    if value in _NOT_FINITE:
        return float(value)
    if type(value) not in (int, float):
        raise ValueError
    return value


def _scalar_converter(type: types.Type) -> Convert | None:
    read = _float if isinstance(type, types.Float) else type.from_json()
    if read is None:
        return None
    wanted = {
        "bytes": "hex digits",
        "float": "a number in range",
        "Decimal": "a number",
    }

    def convert(value: Any, path: str) -> Any:
        try:
            return read(value)
        except (ArithmeticError, AttributeError, TypeError, ValueError):
            what = wanted.get(type.python, "an ISO 8601 time")
            raise BadLine(f"`{path}`: {shortened(value)} is not {what}") from None

    return convert


def _converter(type: types.Type) -> Convert | None:
    """What has the wrong shape is passed on, for the encoder to refuse."""
    if isinstance(type, types.Tuple):
        return _ObjectReader(type).nested
    if not type.parts:
        return _scalar_converter(type)
    if (inner := _converter(type.parts[0])) is None:
        return None
    if isinstance(type, types.Optional):
        return lambda value, path: None if value is None else inner(value, path)
    return lambda items, path: (
        [inner(item, f"{path}[{number}]") for number, item in enumerate(items)]
        if isinstance(items, list)
        else items
    )


class _ObjectReader:
    def __init__(self, type: types.Tuple) -> None:
        self.keys = [member.name for member in type.members]
        self._names = dict(zip(self.keys, identifiers(self.keys)))
        converters = ((it.name, _converter(it.type)) for it in type.members)
        self._converters = [(key, convert) for key, convert in converters if convert]
        self.flat = not any(isinstance(it, types.Tuple) for it in [*type.walk()][:-1])

    def convert(self, values: dict[str, Any], at: str = "") -> None:
        for key, convert in self._converters:
            if key in values:
                values[key] = convert(values[key], at + key)

    def renamed(self, values: dict[str, Any], at: str = "") -> dict[str, Any]:
        """By the names that the fields have in Python."""
        for key in values:
            if key not in self._names:
                help = suggest(key, self.keys) or "a mapping's output cannot be encoded"
                raise BadLine(f"there is no field `{at}{key}`: {help}")
        return {self._names[key]: value for key, value in values.items()}

    def nested(self, values: Any, path: str) -> Any:
        if not isinstance(values, dict):
            return values
        self.convert(values, f"{path}.")
        return self.renamed(values, f"{path}.")


class JsonRecords:
    """An iterable of records, which raises BadLine. `line` is the one being read."""

    def __init__(self, module: ModuleType, file: IO[bytes]) -> None:
        self._build, self._refusal = module.build, module.EncodeError
        self._file = file
        self._known = {
            name: (cls, spl) for cls, (name, spl) in module.ENCODABLE.items()
        }
        self._readers: dict[str, tuple[type, _ObjectReader]] = {}
        self._only = next(iter(self._known)) if len(self._known) == 1 else None
        self._blanks: list[int] = []  # for each blank line, the records before it
        self.line = 0
        self.records = 0

    @property
    def seen(self) -> set[str]:
        return set(self._readers)

    def line_of(self, number: int) -> int:
        """Of the record with that number. Without one, the last line."""
        return number + bisect_left(self._blanks, number) if number else self.line

    def __iter__(self) -> Iterator[Any]:
        try:
            for line in iter(partial(self._file.readline, MAX_LINE + 1), b""):
                self.line += 1
                if len(line) > MAX_LINE:
                    raise BadLine(f"the line is longer than {MAX_LINE >> 20} MiB")
                # Files that were joined have a byte order mark inside.
                if (text := line.decode().removeprefix("\ufeff")).strip():
                    self.records += 1
                    yield self._record(_object(text))
                else:
                    self._blanks.append(self.records)
        except UnicodeDecodeError:
            raise BadLine(
                "the line is not UTF-8: save the file in that encoding"
            ) from None
        except OSError as error:
            self.line += 1
            raise BadLine(f"the input cannot be read further: {error}") from None

    def _record(self, values: dict[str, Any]) -> Any:
        name = values.pop(_TAG, self._only)
        if not (isinstance(name, str) and name in self._readers):
            self._add_reader(name)
        cls, reader = self._readers[name]
        reader.convert(values)
        if reader.flat and list(values) == reader.keys:
            return tuple.__new__(cls, values.values())
        try:
            return self._build(cls, **reader.renamed(values))
        except self._refusal as error:
            raise BadLine(error.message) from None

    def _add_reader(self, name: Any) -> None:
        if name is None:
            raise BadLine(
                f"`{_TAG}` is missing: `parse` writes it if it has no mapping"
            )
        if not (isinstance(name, str) and name in self._known):
            problem = f"there is no structure `{name!s:.80}`: {suggest(str(name), self._known)}"
            raise BadLine(problem.removesuffix(": "))
        cls, spl = self._known[name]
        self._readers[name] = cls, _ObjectReader(parse_record(spl))


def _object(text: str) -> dict[str, Any]:
    if len(text) > DEEPEST_JSON and is_too_deep(text):
        raise BadLine(f"the line is nested more than {DEEPEST_JSON} deep")
    try:
        values = _decode(text)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        if "\0" in text:
            problem = "it has NUL bytes; save the file as UTF-8"
        raise BadLine(f"the line is not one JSON object: {problem}") from None
    except (ValueError, ArithmeticError):
        raise BadLine("the line has a huge number") from None
    if not isinstance(values, dict):
        raise BadLine("the line is not one JSON object: write one for each record")
    return values
