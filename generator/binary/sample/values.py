"""Random values that a field can hold, and the encoder takes."""

from __future__ import annotations

from functools import cache
from random import Random
from typing import Any

from ....runtime.encode.values import Misfit, ValueWriter
from ..fields.codec import Codec
from ..fields.meanings import Enumerated
from ..fields.storage import Sampler

_NULL_SHARE = 0.1
_TRIES = 20


class ValueMaker:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.maker = cache(self._maker)
        self.stored_maker = cache(lambda codec: codec.sampler(random))

    def _maker(self, codec: Codec) -> Sampler:
        write = codec.writer.write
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

    def _plain_maker(self, codec: Codec) -> Sampler:
        if isinstance(codec.meaning, Enumerated) and codec.storage.size:
            names = [name for _, name in codec.meaning.members]
            return lambda _: self.random.choice(names)
        draw = codec.sampler(self.random)
        if codec.is_plain and codec.storage.decoded("stored") == "stored":
            return draw
        return lambda size: codec.meant(draw(size))


def _fits(write: ValueWriter, value: Any) -> bool:
    try:
        write(value)
    except Misfit:
        return False
    return True
