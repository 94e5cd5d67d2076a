"""Times: counted since an epoch, or written in a pattern."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from random import Random

from ....runtime.encode.values import counted_writer, integer_writer, time_writer
from ....runtime.time_patterns import BAD_TIME, TIME_PARTS, pattern_parts, time_reader
from ....runtime.times import (
    UNIX_EPOCH,
    from_nanoseconds,
    parse_iso_time,
    to_nanoseconds,
)
from ... import types
from ...canonical import Node, node, unless
from ...code import constant, helper
from ...document import Element
from ...frozen import frozen
from ...render import arrow_type
from ..libraries import DATETIME, NUMBERS, columnar, runtime
from ..literals import Problem
from .digits import BAD_IN_KERNELS
from .storage import Declaration, Fallible, Meaning, Sampler, Spelling, Storage, overlap
from .writing import Writer

_NANOSECONDS = {"d": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_YEARS_1_TO_9999 = range(-62_135_596_800 * 10**9, 253_402_300_800 * 10**9)
_INT64 = types.Integer(64, True).range
_THE_2020S = (1_577_836_800, 1_893_455_999)  # in seconds: where samples lie
_KERNELS = columnar("times")


@frozen
class Counted(Meaning):
    unit: str
    epoch: int = 0  # in nanoseconds since 1970

    @classmethod
    def declared(cls, element: Element) -> Counted:
        text = element.get("epoch", "1970-01-01").strip()
        try:
            epoch = to_nanoseconds(parse_iso_time(text))
        except (ValueError, OverflowError):
            raise Problem(
                "bad-value", f"the epoch `{text}` is not an ISO 8601 time"
            ) from None
        made = cls(element.get("unit"), epoch)
        if 0 not in made._counts or (epoch % 1000 and made.unit != "ns"):
            raise Problem(
                "bad-value", f"times in this unit cannot hold the epoch `{text}`"
            )
        return made

    @property
    def step(self) -> int:
        return _NANOSECONDS[self.unit]

    @property
    def _counts(self) -> range:
        """Those that the result's type can hold."""
        span = _INT64 if self.unit == "ns" else _YEARS_1_TO_9999
        first = -((self.epoch - span[0]) // self.step)
        return range(first, (span[-1] - self.epoch) // self.step + 1)

    def valid(self, storage: Storage) -> range | None:
        both = overlap(storage.range, self._counts)
        return None if both == storage.range else both

    def type(self, storage: Storage) -> types.Type:
        return types.Time("ns" if self.unit == "ns" else "us")

    def canonical(self) -> Node:
        return node("Counted", unit=self.unit, epoch=unless(0, self.epoch))

    def details(self) -> Iterator[str]:
        epoch = datetime(1970, 1, 1) + timedelta(microseconds=self.epoch // 1000)
        yield f"{self.unit} since {epoch.isoformat().removesuffix('T00:00:00')}"

    def meant(self, plain: int) -> datetime:
        if self.unit == "ns":
            return from_nanoseconds(plain + self.epoch)
        return UNIX_EPOCH + timedelta(0, 0, (plain * self.step + self.epoch) // 1000)

    def sampler(self, random: Random, values: range) -> Sampler:
        ends = ((it * 10**9 - self.epoch) // self.step for it in _THE_2020S)
        return super().sampler(random, overlap(values, range(*ends)) or values)

    def value(self, plain: str, storage: Storage) -> str:
        if self.unit == "ns":
            since_1970 = f"{plain} + {self.epoch}" if self.epoch else plain
            return f"{helper(from_nanoseconds)}({since_1970})"
        epoch, span = runtime("times").UNIX_EPOCH, DATETIME.timedelta
        if self.epoch:
            epoch = constant(
                "EPOCH", f"{epoch} + {span}(microseconds={self.epoch // 1000})"
            )
        tick = constant("TICK", f"{span}(microseconds={self.step // 1000})")
        return f"{epoch} + {tick} * {plain}"

    def array(self, plain: str, storage: Storage) -> str:
        tick = 1 if self.unit == "ns" else 1000
        form = f"{arrow_type(self.type(storage))}, {self.step // tick}, {self.epoch // tick}"
        return f"{NUMBERS.counted_time_array}({plain}, {form})"

    def writer(self, plain: Writer, storage: Storage) -> Writer:
        if (valid := self.valid(storage)) and not storage.writes_bytes:
            plain = Writer.made(integer_writer, valid[0], valid[-1])
        return Writer.made(counted_writer, plain, self.unit, self.step, self.epoch)


@frozen
class WrittenTime(Fallible):
    """`runtime/time_patterns.py` says what a `shape` is."""

    symbols: str  # text, bcd, tbcd or packed
    shape: tuple[str, ...]
    zone: int = 0  # minutes east of UTC
    encoding: str = "utf-8"
    type = types.Time("us")
    fault = "is no valid time"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield from ()  # it is another type with the attribute `pattern`

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        shape = _read_shape(it.element.get("pattern"), it.name, it.size)
        zone = re.fullmatch(
            "Z|UTC|([+-])([01][0-9]|2[0-3]):?([0-5][0-9])", it.element.get("zone", "Z")
        )
        if not zone or (zone[1] and "%z" in shape):
            message = "`zone` is an offset such as `+01:00`, for a pattern without %z"
            raise Problem("bad-value", message)
        minutes = (
            int(zone[1] + "1") * (60 * int(zone[2]) + int(zone[3])) if zone[1] else 0
        )
        return cls(
            it.size, it.name.replace("rstring", "text"), shape, minutes, it.encoding
        )

    @property
    def name(self) -> str:
        return self.symbols.replace("text", "rstring")

    def canonical(self) -> Node:
        return node(
            "WrittenTime",
            size=self.size,
            symbols=self.symbols,
            shape=self.shape,
            zone=unless(0, self.zone),
            encoding=unless("utf-8", self.encoding),
        )

    def details(self) -> Iterator[str]:
        if self.encoding != "utf-8":
            yield self.encoding
        yield f"time {''.join(self.shape)}"
        if self.zone:
            yield f"zone {self.zone:+} minutes"

    @property
    def _form(self) -> tuple[str, tuple[str, ...], int, str]:
        return self.symbols, self.shape, self.zone, self.encoding

    def read(self, raw: bytes) -> datetime:
        return time_reader(*self._form)(raw)

    def sampler(self, random: Random) -> Sampler:
        steps = {"%H": (3600 * 10**6, 24), "%M": (60 * 10**6, 60), "%S": (10**6, 60)}
        steps |= {f"%{n}f": (10 ** (6 - n), 10**n) for n in range(1, 7)}
        present = [steps[part] for part in self.shape if part in steps]
        first = datetime.fromtimestamp(_THE_2020S[0], timezone.utc)

        def draw(_: int) -> datetime:
            clock = sum(step * random.randrange(count) for step, count in present)
            return first + timedelta(random.randrange(3650), -60 * self.zone, clock)

        return draw

    def stored(self, items: Sequence[str]) -> str:
        return (
            f"{constant('read_time', f'{helper(time_reader)}{self._form}')}({items[0]})"
        )

    def is_bad(self, stored: datetime) -> bool:
        return stored is BAD_TIME

    def bad(self, stored: str) -> str:
        return f"{stored} is {runtime('time_patterns').BAD_TIME}"

    @property
    def _program(self) -> str:
        return constant("TIME", f"{_KERNELS.time_program}{self._form}")

    def load_bad(self, at: str, size: str) -> str:
        return f"{_KERNELS.load_time}(data, {at}, {self._program}) == {BAD_IN_KERNELS}"

    def array(self, places: str) -> str:
        return f"{_KERNELS.written_time_array}({places}, {self._program})"

    def writer(self) -> Writer:
        return Writer.made(time_writer, *self._form)


def _read_shape(pattern: str, name: str, size: int) -> tuple[str, ...]:
    parts = pattern_parts(pattern)
    shape = tuple({"%f": "%6f", "%%": "%"}.get(part, part) for part in parts)
    for part in shape:
        if len(part) > 1 and part not in TIME_PARTS:
            raise Problem("bad-pattern", f"`{part}` is not supported in a pattern")
        if not part.isascii() or (
            name != "rstring" and (part == "%z" or len(part) == 1)
        ):
            raise Problem("bad-pattern", f"this `{name}` cannot hold `{part}`")
    letters = [part[-1].replace("y", "Y") for part in shape if len(part) > 1]
    date = sorted(set(letters) & set("Ymdj"))
    if len(set(letters)) < len(letters) or date not in (["Y", "d", "m"], ["Y", "j"]):
        raise Problem(
            "bad-pattern", "a pattern needs one whole date, and each part only once"
        )
    width = sum(TIME_PARTS.get(part, 1) for part in shape)
    room = {"rstring": size, "packed": 2 * size - 1}.get(name, 2 * size)
    if width != room:
        raise Problem(
            "bad-pattern", f"the pattern has {width} characters, the field {room}"
        )
    return shape


TYPES: list[type[Storage]] = [WrittenTime]
