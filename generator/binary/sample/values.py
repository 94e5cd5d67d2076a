"""Random values that fit a field. Most are ordinary, and some lie at the field's limits."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import cache
from random import Random
from string import ascii_letters, digits
from typing import Any

from ....runtime.binary.characters import ipv6_text
from ....runtime.encode.values import Misfit, ValueWriter, float_writer
from ..emit.encoder.values import python_value, writable_range, writer_for
from ..fields.meanings import NANOSECONDS, Codec, Counted, Enumerated, Value
from ..fields.numbers import Digits
from ..fields.text import Ipv6, Mac, Tbcd, Text, Utf16, WrittenTime

_NULL_SHARE = 0.1
_LIMIT_SHARE = 0.06
_LONGEST_TEXT = 60
_TRIES = 20
_SYMBOLS = ascii_letters + digits
_FIRST_DAY = datetime(2020, 1, 1, tzinfo=timezone.utc)
_SECONDS = range(1_577_836_800, 1_893_456_000)  # the 2020s
_round_to_float32 = float_writer("f")


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def stored_range(codec: Codec) -> range:
    held = writable_range(codec.storage)
    if isinstance(codec.storage, Digits) and (decimals := codec.storage.decimals):
        size = codec.storage.size  # a digit and the point come before the decimals
        return range(10 ** (size - 1) if size > decimals + 1 else 1)
    return overlap(held, codec.valid_counts or held)


class ValueMaker:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.maker = cache(self._maker)
        self.stored_maker = cache(self._stored_maker)

    def _maker(self, codec: Codec) -> Callable[[int], Any]:
        """A function that gives values. It takes their size in bytes, where that varies."""
        write = writer_for(codec).write
        has_null = codec.nullable and codec.storage.size and _fits(write, None)
        plain = self._plain_maker(codec)
        if codec.storage.domain in ("int", "float", "bool") and not codec.nullable:
            return plain

        def make(size: int) -> Any:
            if has_null and self.random.random() < _NULL_SHARE:
                return None
            for _ in range(_TRIES):
                value = plain(size)
                if _fits(write, value):
                    break
            return value

        return make

    def _plain_maker(self, codec: Codec) -> Callable[[int], Any]:
        storage, random = codec.storage, self.random
        if isinstance(codec.meaning, Enumerated) and storage.size:
            names = [name for _, name in codec.meaning.members]
            return lambda _: random.choice(names)
        match storage:
            case Text(size=0) | Utf16(size=0):
                width = 2 if isinstance(storage, Utf16) else 1
                return lambda size: self._word(size // width)
            case Text(size) | Utf16(size):
                most = size // 2 if isinstance(storage, Utf16) else size
                return lambda _: self._word(self._length(most))
            case Tbcd(size):
                return lambda _: self._word(self._length(2 * size), digits)
            case Ipv6():
                return lambda _: ipv6_text(b"\x20\x01\x0d\xb8" + random.randbytes(12))
            case Mac():
                return lambda _: random.randbytes(6).hex(":")
            case WrittenTime():
                return lambda _: self._written_time(storage)
        if storage.type.spl == "blob":
            return lambda size: random.randbytes(storage.size or size)
        draw = self.stored_maker(codec)
        if codec == Codec(storage):
            return lambda _: draw()
        return lambda _: python_value(codec, draw())

    def _stored_maker(self, codec: Codec) -> Callable[[], Value]:
        """For a number, or for what conditions can test."""
        storage, random = codec.storage, self.random
        if storage.domain == "bool":
            return lambda: random.random() < 0.5
        if storage.domain == "float":
            rounded = _round_to_float32 if storage.size == 4 else float
            return lambda: rounded(round(random.uniform(-1000, 1000), 3))
        if isinstance(storage, Text):
            size, encoding = storage.size, storage.encoding
            return lambda: self._word(self._length(size)).encode(encoding, "ignore")
        if storage.domain == "bytes":
            return lambda: random.randbytes(storage.size)
        values = stored_range(codec)
        if isinstance(codec.meaning, Counted):
            step, epoch = NANOSECONDS[codec.meaning.unit], codec.meaning.epoch
            ends = ((it * 10**9 - epoch) // step for it in (_SECONDS[0], _SECONDS[-1]))
            values = overlap(values, range(*ends)) or values
        if codec.meaning and codec.type.python != "Decimal":
            return lambda: random.randrange(values.start, values.stop)
        return lambda: self._integer(values)

    def _integer(self, values: range) -> int:
        """Small numbers are as likely as large ones."""
        random, top = self.random, values.stop - 1
        chance = random.random()
        if chance < _LIMIT_SHARE:
            return top if chance < _LIMIT_SHARE / 2 else values.start
        number = random.getrandbits(1 + int(random.random() * top.bit_length()))
        return (
            max(values.start, -number)
            if chance > 0.75 and values.start
            else min(number, top)
        )

    def _length(self, most: int) -> int:
        return 1 + int(self.random.random() * min(most, _LONGEST_TEXT))

    def _word(self, length: int, symbols: str = _SYMBOLS) -> str:
        return "".join(self.random.choices(symbols, k=length))

    def _written_time(self, storage: WrittenTime) -> datetime:
        draw = self.random.randrange
        steps = {"%H": (3600 * 10**6, 24), "%M": (60 * 10**6, 60), "%S": (10**6, 60)}
        steps |= {f"%{n}f": (10 ** (6 - n), 10**n) for n in range(1, 7)}
        present = (steps[part] for part in storage.shape if part in steps)
        clock = sum(step * draw(count) for step, count in present)
        return _FIRST_DAY + timedelta(draw(3650), -60 * storage.zone, clock)


def _fits(write: ValueWriter, value: Any) -> bool:
    try:
        write(value)
    except Misfit:
        return False
    return True
