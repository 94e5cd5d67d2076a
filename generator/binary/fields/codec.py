"""A field type, together with what its values mean and which of them is null."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from functools import cached_property
from random import Random
from typing import Any

from ....runtime.encode.values import Misfit, Remembered, bytes_writer, nullable_writer
from ... import types
from ...canonical import Node, node, unless
from ...frozen import frozen
from .integers import Int, Integral
from .storage import Comparable, Fallible, Meaning, Sampler, Storage, Value, overlap
from .writing import Writer


@frozen
class Codec:
    """All there is to know about one scalar."""

    storage: Storage
    meaning: Meaning | None = None
    nulls: tuple[Value, ...] = ()  # the stored values that mean None
    null_fills: tuple[int, ...] = ()  # the bytes that do, where they fill the field
    lenient: bool = field(default=False, compare=False)  # a bad value is None

    @property
    def nullable(self) -> bool:
        return bool(self.nulls or self.null_fills)

    @property
    def is_plain(self) -> bool:
        return not (self.meaning or self.nullable)

    @property
    def type(self) -> types.Type:
        plain = self.meaning.type(self.storage) if self.meaning else self.storage.type
        return types.optional(plain) if self.nullable else plain

    def canonical(self) -> Node:
        return node(
            "Codec",
            storage=self.storage.canonical(),
            meaning=unless(None, self.meaning and self.meaning.canonical()),
            null=unless(
                None, _one_or_all(["NaN" if is_nan(it) else it for it in self.nulls])
            ),
            null_fill=unless(None, _one_or_all(self.null_fills)),
        )

    @property
    def valid_counts(self) -> range | None:
        """For a time: the stored values that are one, unless all are."""
        return self.meaning.valid(self.storage) if self.meaning else None

    @property
    def checked(self) -> bool:
        return self.storage.checked or self.valid_counts is not None

    @property
    def fault(self) -> str:
        if isinstance(self.storage, Fallible):
            return self.storage.fault
        return "is out of range for a time"

    @property
    def writable(self) -> range:
        """The stored integers that always fit."""
        assert isinstance(self.storage, Integral)
        return self.storage.writable

    @property
    def usual(self) -> range:
        """The stored integers that samples have."""
        assert isinstance(self.storage, Integral)
        return overlap(self.storage.usual, self.valid_counts or self.storage.usual)

    def literal(self, text: str, what: str) -> Value:
        """The stored value that a document's text stands for."""
        assert isinstance(self.storage, Comparable)
        if self.meaning:
            return self.meaning.literal(text, self.storage, what)
        return self.storage.literal(text, what)

    def is_null(self, stored: Any) -> bool:
        return stored in self.nulls or (is_nan(stored) and any(map(is_nan, self.nulls)))

    def is_filled(self, raw: bytes) -> bool:
        return any(set(raw) == {fill} for fill in self.null_fills)

    def meant(self, stored: Any) -> Any:
        """What a record holds for a good stored value."""
        if self.nulls and self.is_null(stored):
            return None
        plain = self.storage.plain(stored)
        return self.meaning.meant(plain) if self.meaning else plain

    def value(self, stored: str) -> str:
        """Row text for `meant`, of a value that is not null."""
        plain = self.storage.decoded(stored)
        return self.meaning.value(plain, self.storage) if self.meaning else plain

    def sampler(self, random: Random) -> Sampler:
        """Of stored values."""
        if self.meaning and isinstance(self.storage, Integral):
            return self.meaning.sampler(random, self.usual)
        return self.storage.sampler(random)

    @property
    def as_is(self) -> bool:
        """Whether one code of `struct` reads and writes the value itself."""
        storage = self.storage
        one_code = len("".join(storage.codes)) == 1
        return self.is_plain and one_code and storage.stored(["item"]) == "item"

    @property
    def writes_bytes(self) -> bool:
        """Whether the writer gives the field's bytes, and not a number."""
        filled = bool(self.null_fills) and not isinstance(self.storage, Int)
        return self.storage.writes_bytes or filled

    @cached_property
    def writer(self) -> Writer:
        storage, meaning = self.storage, self.meaning
        plain = storage.writer()
        if self.writes_bytes and not storage.writes_bytes:
            plain = Writer.made(
                bytes_writer, plain, (storage.order or "<") + storage.codes[0]
            )
        writer = meaning.writer(plain, storage) if meaning else plain
        if nulls := list(self._nulls(plain)):
            writer = Writer.made(nullable_writer, writer, *nulls)
        elif self.spoiled is not None:
            writer = Writer.made(nullable_writer, writer, self.spoiled)
        repeats = storage.repeats or (meaning and meaning.repeats)
        return Writer.made(Remembered, writer) if repeats else writer

    @cached_property
    def spoiled(self) -> bytes | None:
        """For `bad="null"`: bytes that are no value, which the encoder writes for None."""
        storage = self.storage
        if not (self.lenient and isinstance(storage, Fallible) and storage.size):
            return None
        fills = (bytes([it]) * storage.size for it in (0xFF, 0x00, 0x40))
        return next((it for it in fills if storage.is_bad(storage.read(it))), None)

    def _nulls(self, plain: Writer) -> Iterator[Any]:
        """The results of the writer that the parser reads as None."""
        for fill in self.null_fills:
            filled = bytes([fill]) * self.storage.size
            yield filled if self.writes_bytes else self.storage.read(filled)
        for null in self.nulls:
            with suppress(Misfit):  # then the field never holds it
                yield plain.write(self.storage.plain(null))


def is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _one_or_all(values: Sequence[object]) -> object:
    return values if len(values) > 1 else next(iter(values), None)
