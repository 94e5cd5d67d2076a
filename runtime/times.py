"""Instants with nanoseconds."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from typing import Any

UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Timestamp(datetime):
    """A `datetime` that also keeps the nanoseconds past its microsecond, as pandas does.

    Equality and `isoformat` see them. Ordering and arithmetic are those of `datetime`.
    """

    nanosecond = 0
    machine_id = 0  # a part of Streams' timestamps

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if not self.nanosecond or timespec != "auto":
            return super().isoformat(sep, timespec)
        text = super().isoformat(sep, "microseconds")
        return f"{text[:26]}{self.nanosecond:03}{text[26:]}"

    def __eq__(self, other: object) -> bool:
        same = super().__eq__(other) is True
        return same and self.nanosecond == getattr(other, "nanosecond", 0)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = datetime.__hash__

    def __repr__(self) -> str:
        return f"Timestamp({self.isoformat()!r})"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return (*super().__reduce_ex__(protocol), self.__dict__)


_TIMESTAMP_EPOCH = Timestamp(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


def from_nanoseconds(nanoseconds: int) -> Timestamp:
    """The instant that many nanoseconds after 1970."""
    moment = _TIMESTAMP_EPOCH + _MICROSECOND * (nanoseconds // 1000)
    if extra := nanoseconds % 1000:  # an attribute of its own costs an instance a dict
        moment.nanosecond = extra
    return moment


def to_nanoseconds(moment: datetime) -> int:
    extra: int = getattr(moment, "nanosecond", 0)
    return (moment - UNIX_EPOCH) // _MICROSECOND * 1000 + extra


def parse_iso_time(text: str) -> Timestamp:
    """Read ISO 8601 with up to nine decimals. A time without an offset is UTC."""
    text = text.replace("Z", "+00:00")
    digits = ""
    if fraction := re.search(r"[.,]([0-9]{1,9})", text):
        digits = fraction[1].ljust(9, "0")
        text = f"{text[: fraction.start()]}.{digits[:6]}{text[fraction.end() :]}"
    moment = Timestamp.fromisoformat(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=timezone.utc)
    moment.nanosecond = int(digits[6:] or 0)
    return moment
