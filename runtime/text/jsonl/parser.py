"""Real JSON syntax, and then each value is fitted to its declared shape."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import repeat
from typing import Any, ClassVar, NoReturn

from ...checkpoints import restored_like
from ...parser import Chunk, Item
from ..cells import convert_column
from ..columns import make_records
from ..framing import LineBlock
from ..lines import LineParser, Mismatch, Settled
from .keys import KeyPath, first_names, missing_key_note, missing_keys
from .nesting import DEEPEST_JSON, deep_lines, is_too_deep
from .shapes import json_text

_DOCUMENT_LINE = re.compile(r'\s*(?:[\[{]+|[]}]+,?|"[^"]*": .*)')
_MINUS_ZERO = re.compile(r"-0(?![0-9.eE])")
_JSON_ERRORS = (ValueError, ArithmeticError, RecursionError)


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


def _signed_integer(text: str) -> int | bytes:
    return text.encode() if text == "-0" else int(text)


class JsonParser(LineParser[Item]):
    """`LAYOUT` is an ObjectShape, or an AnyShape to keep each line as it is."""

    RECORD: ClassVar[type]
    FRACTION: ClassVar[Callable[[str], Any]] = float

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._load_line = self._decoder(None, _refuse_constant).decode

    def _decoder(
        self, text: str | None, constant: Callable[[str], Any]
    ) -> json.JSONDecoder:
        """For this text, or for any. An `int` would lose the sign of `-0`."""
        fraction = type(self).FRACTION
        is_signed = fraction is str.encode and (not text or _MINUS_ZERO.search(text))
        return json.JSONDecoder(
            parse_float=fraction,
            parse_int=_signed_integer if is_signed else int,
            parse_constant=constant,
        )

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

    def _settle(self, block: LineBlock, doubts: Sequence[int]) -> list[Settled]:
        if self._unseen:
            self._unseen = missing_keys(block.data, self._unseen)
        if self._unseen and not self._names:
            self._names = first_names(block.data)
        return super()._settle(block, doubts)

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        out = super()._advance(chunk, final)
        if final and (count := sum(self._counts) - self._counted):
            for path in self._unseen:
                if not any(path[:n] in self._unseen for n in range(len(path))):
                    self._note(missing_key_note(path, self._names), count)
        return out

    def _parse_line(self, line: str) -> Any:
        if is_too_deep(line):
            expected = f"JSON that is nested at most {DEEPEST_JSON} deep"
            raise Mismatch(0, None, expected).because("too-deep")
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
            raise Mismatch(0, None, "JSON with numbers of up to 4300 digits") from None
        if self._layout.kind == "any":
            return self.RECORD(json_text(line, value))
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
        doubts.update(deep_lines(text))
        if self._layout.kind == "any":
            return make_records(self.RECORD, [map(json_text, text.split("\n"), values)])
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
        decoder = self._decoder(text, partial(next, marks))
        with suppress(*_JSON_ERRORS):
            values: list[Any] = decoder.decode(
                "[" + text.replace("\n", "\n,NaN,") + "0]"
            )
            if next(marks, None) and values[1::2] == [mark] * count:
                return values[:-1:2]
        return []

    def _load_each(self, text: str, doubts: set[int]) -> list[Any]:
        values: list[Any] = []
        scan = self._decoder(text, _refuse_constant).scan_once  # type: ignore[attr-defined]
        for line in text.split("\n")[:-1]:
            try:
                value, end = scan(line, 0)
            except (StopIteration, *_JSON_ERRORS):
                value, end = None, -1
            if end != len(line):
                doubts.add(len(values))
            values.append(value)
        return values
