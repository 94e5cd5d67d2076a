"""Instants with nanoseconds."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
LOST_MACHINE_IDS = (
    "machine_ids_left_out"  # a note, where a format has no place for them
)
_MICROSECOND = timedelta(microseconds=1)


def _exact_comparisons(base: Any, nanoseconds: str) -> Any:
    """The six operators, in which an attribute decides between equal microseconds."""

    def operator(name: str) -> Any:
        equal, coarse, fine = base.__eq__, getattr(base, name), getattr(int, name)

        def compare(self: Any, other: Any) -> Any:
            if equal(self, other) is not True:
                return coarse(self, other)
            return fine(getattr(self, nanoseconds), getattr(other, nanoseconds, 0))

        return compare

    return [operator(f"__{name}__") for name in ("eq", "ne", "lt", "le", "gt", "ge")]


class Duration(timedelta):
    """A `timedelta` with 0 to 999 `nanoseconds` more: what lies between two `Timestamp`s."""

    nanoseconds = 0
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = _exact_comparisons(
        timedelta, "nanoseconds"
    )
    __hash__ = timedelta.__hash__

    def total_seconds(self) -> float:
        return _length(self) / 10**9

    def __bool__(self) -> bool:
        return _length(self) != 0

    def __neg__(self) -> Duration:
        return _duration(-_length(self))

    def __pos__(self) -> Duration:
        return self

    def __abs__(self) -> Duration:
        return _duration(abs(_length(self)))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return _duration(_length(self) + _length(other))
        return NotImplemented

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __mul__(self, factor: Any) -> Any:
        return _duration(round(_length(self) * factor))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return _length(self) / _length(other)
        return _duration(round(_length(self) / other))

    def __rtruediv__(self, other: timedelta) -> float:
        return _length(other) / _length(self)

    def __floordiv__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return _length(self) // _length(other)
        return _duration(_length(self) // other)

    def __rfloordiv__(self, other: timedelta) -> int:
        return _length(other) // _length(self)

    def __mod__(self, other: timedelta) -> Duration:
        return _duration(_length(self) % _length(other))

    def __str__(self) -> str:
        whole = super().__str__().partition(".")[0]
        return f"{whole}.{self.microseconds:06}{self.nanoseconds:03}"

    def __repr__(self) -> str:
        return f"Duration({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return (*super().__reduce__(), self.__dict__)


def _length(span: timedelta) -> int:
    extra: int = getattr(span, "nanoseconds", 0)
    return timedelta.__floordiv__(span, _MICROSECOND) * 1000 + extra


def _duration(nanoseconds: int) -> Duration:
    span = Duration(microseconds=nanoseconds // 1000)
    span.nanoseconds = nanoseconds % 1000
    return span


class Timestamp(datetime):
    """A `datetime` that also keeps the nanoseconds past its microsecond, as pandas does."""

    nanosecond = 0
    machine_id = 0  # a part of Streams' timestamps
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = _exact_comparisons(
        datetime, "nanosecond"
    )
    __hash__ = datetime.__hash__

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if not self.nanosecond or timespec != "auto":
            return super().isoformat(sep, timespec)
        text = super().isoformat(sep, "microseconds")
        return f"{text[:26]}{self.nanosecond:03}{text[26:]}"

    def __add__(self, span: Any) -> Any:
        if not isinstance(span, timedelta):
            return NotImplemented
        micros, nanosecond = divmod(self.nanosecond + _length(span), 1000)
        moment = self._passed_on(super().__add__(_MICROSECOND * micros))
        moment.nanosecond = nanosecond
        return moment

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return self + -other
        if not isinstance(other, datetime):
            return NotImplemented
        span = _time_minus(self, other)
        extra = self.nanosecond - getattr(other, "nanosecond", 0)
        return _duration(_length(span) + extra) if extra else span

    def __rsub__(self, other: Any) -> Any:
        return -(self - other) if isinstance(other, datetime) else NotImplemented

    def astimezone(self, tz: tzinfo | None = None) -> Timestamp:
        return self._passed_on(super().astimezone(tz))

    def replace(self, *arguments: Any, **parts: Any) -> Timestamp:
        """A new `microsecond` replaces the whole fraction of the second."""
        moment = self._passed_on(super().replace(*arguments, **parts))
        if "microsecond" in parts:
            moment.nanosecond = 0
        return moment

    def _passed_on(self, moment: Timestamp) -> Timestamp:
        moment.__dict__.update(self.__dict__)
        return moment

    def __repr__(self) -> str:
        return f"Timestamp({self.isoformat()!r})"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return (*super().__reduce_ex__(protocol), self.__dict__)


_TIMESTAMP_EPOCH = Timestamp(1970, 1, 1, tzinfo=timezone.utc)
# Without the detour through `Timestamp`'s operators.
_time_plus: Any = datetime.__add__
_time_minus: Any = datetime.__sub__


def from_nanoseconds(nanoseconds: int) -> Timestamp:
    """The instant that many nanoseconds after 1970."""
    moment: Timestamp = _time_plus(
        _TIMESTAMP_EPOCH, _MICROSECOND * (nanoseconds // 1000)
    )
    if extra := nanoseconds % 1000:  # an attribute of its own costs an instance a dict
        moment.nanosecond = extra
    return moment


def to_nanoseconds(moment: datetime) -> int:
    micros: int = _time_minus(moment, UNIX_EPOCH) // _MICROSECOND
    return micros * 1000 + getattr(moment, "nanosecond", 0)


def parse_iso_time(text: str) -> Timestamp:
    """Read ISO 8601 with up to nine decimals. A time without an offset is UTC."""
    # `fromisoformat` alone takes a date's offset for its hour, and `08:30.5` for 08:30:00.5.
    found = re.fullmatch(
        r"([0-9]{4}-?(?:[0-9]{2}-?[0-9]{2}|W[0-9]{2}-?[0-9]?))"
        r"(?:[^-+0-9]((?:[0-9]{2}:?){1,3})(?:[.,]([0-9]{1,9})0*)?"
        r" ?([+-][0-9]{2}(?::?[0-5][0-9]){0,2}|Z)?|Z)?",
        text,
    )
    if not found or (found[3] and len(found[2].replace(":", "")) < 6):
        raise ValueError(f"{text!r} is no ISO 8601 time with up to nine decimals")
    day, clock, digits, offset = found.groups("")
    digits = digits and digits.ljust(9, "0")
    clock = f"{clock}.{digits[:6]}" if digits else clock or "00:00"
    moment = Timestamp.fromisoformat(f"{day}T{clock}{offset.strip('Z') or '+00:00'}")
    moment.nanosecond = int(digits[6:] or 0)
    return moment
