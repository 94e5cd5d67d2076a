"""The cells that read times, dates and times of day. The host's zone plays no part."""

from __future__ import annotations

import re
import sys
from datetime import datetime, timedelta, timezone, tzinfo
from datetime import time as time_of_day
from decimal import Context, Decimal
from itertools import repeat, starmap
from typing import Any
from zoneinfo import ZoneInfo

from ..time_patterns import full_year, month_and_day
from ..times import UNIX_EPOCH, Timestamp, from_nanoseconds
from .cells import CELL_ERRORS, NUMBER_PATTERN, Cell, Column, require_only
from .time_formats import (
    MONTH_NUMBERS,
    PLAIN_DATE_PATTERN,
    ZONE_HOURS,
    format_advice,
    plain_clock_pattern,
    plain_time_pattern,
    zone_of,
)
from .years import latest_time

FLOAT_SECONDS = 2.0**33  # up to here, a float tells microseconds apart
_ZEROED = bytes.maketrans(b"123456789", b"000000000")
_ISO_PLACES = {"Y": (0, 4), **{it: (5 + 3 * n, 2) for n, it in enumerate("mdHMS")}}
_NANOSECOND_YEARS = " in the years 1678 to 2261 (`timestamp(us)` takes any)"


class _KnownCause(ValueError):
    """Says why a time that has the right shape cannot be read."""


def _instant(nanoseconds: int, precise: bool) -> datetime:
    if not precise:
        return UNIX_EPOCH + timedelta(microseconds=nanoseconds // 1000)
    if not 1678 <= (moment := from_nanoseconds(nanoseconds)).year <= 2261:
        raise ValueError
    return moment


class EpochCell(Cell):
    """Seconds since 1970, or milliseconds. `precise` gives a Timestamp, else a datetime."""

    kind = "epoch"

    def __init__(
        self,
        name: str,
        precise: bool,
        pattern: str = NUMBER_PATTERN,
        millis: bool = False,
        **options: Any,
    ) -> None:
        self.precise, self.pattern, self.millis = precise, pattern, millis
        self.expected = f"{'milliseconds' if millis else 'seconds'} since 1970"
        self.expected += _NANOSECOND_YEARS if precise else ""
        super().__init__(name, **options)

    def convert(self, text: str) -> Any:
        if not abs(number := float(text)) < (1e15 if self.millis else 1e12):
            raise ValueError
        if not (self.precise or self.millis) and abs(number) <= FLOAT_SECONDS:
            return datetime.fromtimestamp(number, timezone.utc)
        exact = Decimal(text).scaleb(6 if self.millis else 9, Context(40))
        return _instant(int(exact), self.precise)

    def convert_all(self, cells: Column) -> Column:
        whole = self.pattern == "[0-9]+"
        if self.millis or not (whole or self.pattern == NUMBER_PATTERN):
            return self._read_distinct(cells)
        characters = b"0123456789" if whole else b"0123456789."
        fractional = b"." in require_only(characters, cells)
        if fractional and self.precise:
            return self._read_distinct(cells)
        numbers = list(map(float, cells))
        if max(numbers) > FLOAT_SECONDS:
            raise ValueError
        make = (Timestamp if self.precise else datetime).fromtimestamp
        return list(map(make, numbers, repeat(timezone.utc)))


class TimeCell(Cell):
    """A time that fits a pattern of `time_formats`. `year` is for dates without one."""

    kind = "time"
    _EXPECTED, _EXAMPLE = "a time like {}", "2024-01-31T08:00:00Z"

    def __init__(
        self,
        name: str,
        precise: bool,
        pattern: str = "",
        example: str = "",
        zone: str = "UTC",
        year: int = 0,
        spaces: bool = True,
        comma: bool = True,
        lone_hour: bool = True,
        **options: Any,
    ) -> None:
        self.precise, self.year, self.is_plain = precise, year, not pattern
        self.pattern = pattern or self._plain_pattern(spaces, comma, lone_hour)
        fixed = zone in ("UTC", "Z") or zone[0] in "+-"
        self.zone: tzinfo = zone_of(zone) if fixed else ZoneInfo(zone)
        self.is_utc = self.zone == timezone.utc
        self.expected = self._EXPECTED.format(example or self._EXAMPLE)
        self.expected += _NANOSECOND_YEARS if precise else ""
        super().__init__(name, **options)
        groups = re.compile(self.pattern).groupindex
        self._letters = [group.partition("_")[0] for group in groups]

    def _plain_pattern(self, spaces: bool, comma: bool, lone_hour: bool) -> str:
        return plain_time_pattern(spaces, comma, lone_hour)

    def expected_for(self, text: str) -> str:
        advice, text = "", text.strip()
        if self.is_plain:
            advice = format_advice(text) or "tsFormat names another layout"
        try:
            self.convert(text)
        except _KnownCause as cause:
            advice = str(cause)
        except CELL_ERRORS:
            pass
        return f"{self.expected} ({advice})" if advice else self.expected

    def expected_ahead(self, data: bytes) -> str:
        """The same, where the value's end is not known."""
        text = data.decode("latin-1").lstrip()
        found = re.match(self.pattern, text)
        return self.expected_for(found[0] if found else text)

    def convert(self, text: str) -> Any:
        if not (found := self.fullmatch(text)):
            raise ValueError
        part = {k: v for k, v in zip(self._letters, found.groups()) if v}.get
        nanos = int(part("f", "").ljust(9, "0"))
        written = part("z", "")
        is_local = not written or (written.isalpha() and written not in ZONE_HOURS)
        zone = self.zone if is_local else zone_of(written)
        if seconds := part("s"):
            nanos += int(part("us", 0)) * 1000 + int(part("ns", 0))
            moment = _instant(int(seconds) * 10**9 + nanos, self.precise)
            if isinstance(moment, Timestamp):
                moment.machine_id = int(part("id", 0))
            if self.kind == "time":
                return moment
            if written.isalpha():
                zone = _named_zone(written, moment.astimezone(self.zone))
            return moment.astimezone(zone)
        hour = int(part("H") or part("I", 0))
        if half := part("p"):
            hour = _hour_of_day(hour, half[0] in "Pp")
        clock = (hour, int(part("M", 0)), int(part("S", 0)))
        named, ordinal = part("b"), part("j")
        month = MONTH_NUMBERS[named.lower()] if named else int(part("m", 1))
        day = int(part("d", 1))
        if short := part("y"):
            year = full_year(int(short))
        elif full := part("Y"):
            year = int(full)
        elif ordinal:
            latest = latest_time().astimezone(zone).timetuple()
            is_later = (int(ordinal), *clock) > (latest.tm_yday, *latest[3:6])
            year = self.year or latest.tm_year - is_later
        else:
            year = self.year_of((month, day, *clock), zone)
        if ordinal:
            month, day = month_and_day(year, int(ordinal))
        if written.isalpha() and (is_local or isinstance(self.zone, ZoneInfo)):
            local = datetime(year, month, day, *clock, tzinfo=self.zone)
            zone = _named_zone(written, local)
        elif not isinstance(zone, timezone):
            local = datetime(year, month, day, *clock)
            zone = timezone(zone.utcoffset(local) or timedelta())
        if not self.precise:
            return datetime(year, month, day, *clock, nanos // 1000, zone)
        if not 1678 <= year <= 2261:
            raise ValueError
        moment = Timestamp(year, month, day, *clock, nanos // 1000, zone)
        moment.nanosecond = nanos % 1000
        return moment

    def year_of(self, when: tuple[int, ...], zone: tzinfo) -> int:
        """`when` is a month, a day, an hour, a minute and a second."""
        year = self.year
        if not year:
            latest = latest_time().astimezone(zone).timetuple()
            year = latest.tm_year - (when > latest[1:6])
        if when[:2] == (2, 29) and (datetime(year, 2, 28) + timedelta(1)).day == 1:
            raise _KnownCause(f"{year} has no 29 February; `year` names another year")
        return year

    def convert_all(self, cells: Column) -> Column:
        data = ("\n".join(cells) + "\n").encode()
        try:
            if len(cells) < 8:  # not worth the set-up
                raise ValueError
            iso = self.as_iso(data, len(cells), cells[0], b"\n")
        except (ValueError, KeyError):
            return self._read_distinct(cells)
        if b"T24" in iso:  # which Python takes from 3.14 on
            raise ValueError
        texts = iso.decode().split()
        if self.precise and not "1678" <= min(texts) <= max(texts) < "2262":
            raise ValueError
        return list(map((Timestamp if self.precise else datetime).fromisoformat, texts))

    def spans_of(self, text: str) -> dict[str, tuple[int, int]]:
        """Where each part is. A day that a space pads counts as two digits."""
        if not (found := self.fullmatch(text)):
            raise ValueError
        groups = enumerate(self._letters, 1)
        spans = {letter: found.span(n) for n, letter in groups if found[n]}
        start, stop = spans.get("d", (0, 0))
        is_padded = stop - start == 1 and text[:start].endswith(" ")
        if is_padded and self.fullmatch(f"{text[: start - 1]}1{text[start:]}"):
            spans["d"] = (start - 1, stop)
        return spans

    def as_iso(self, data: bytes, count: int, first: str, gap: bytes) -> bytearray:
        """Rewrite cells that all have the shape of the first as ISO 8601, a digit place at a time.

        Raises ValueError or KeyError if they differ, or if that cannot express them.
        """
        width, spans = len(first) + len(gap), self.spans_of(first)
        if len(data) != width * count or not data.isascii():
            raise ValueError
        for at in set(range(len(first))).difference(*starmap(range, spans.values())):
            if first[at].isdigit() and data[at::width].strip(data[at : at + 1]):
                raise ValueError  # the format itself has this digit
        tens = spans["d"][0]
        if b" " in data[tens::width] and self.pads_day(first, tens):
            padded = bytearray(data)
            padded[tens::width] = data[tens::width].replace(b" ", b"0")
            data = bytes(padded)
        if "b" in spans:
            start, stop = spans.pop("b")
            if stop - start != 3:
                raise ValueError
            data, spans["m"] = _number_months(data, start, width), (start + 1, stop)
        if data.translate(_ZEROED) != data[:width].translate(_ZEROED) * count:
            raise ValueError
        start, stop = spans.pop("f", (0, 0))
        if stop - start > 6:
            raise ValueError
        shape = b"0000-01-01T00:00:00.000000" if stop else b"0000-01-01T00:00:00"
        moves = list(enumerate(range(start, stop), 20))
        start, stop = spans.pop("z", (0, 0))
        if stop - start in (5, 6) and first[start] in "+-" and "Y" in spans:
            if data[stop - 2 :: width].strip(b"012345"):
                raise ValueError
            places = (len(shape) + n for n in (1, 2, 4, 5))
            moves += zip(places, (start + 1, start + 2, stop - 2, stop - 1))
            shape += data[start : start + 1] + b"00:00"
        elif first[start:stop] in ("", "Z", "UTC", "GMT"):
            shape += b"+00:00"
        else:
            raise ValueError
        for name, span in spans.items():
            place, length = _ISO_PLACES[name]
            if span[1] - span[0] != length:
                raise ValueError
            moves += enumerate(range(*span), place)
        iso, step = bytearray(shape + gap) * count, len(shape + gap)
        for place, source in moves:
            iso[place::step] = data[source::width]
        zone = timezone.utc if stop else self.zone
        if "Y" not in spans:
            iso = self._with_years(iso, step, zone)
        if zone != timezone.utc:
            for place, code in enumerate(_one_offset(iso, step, zone), len(shape) - 6):
                iso[place::step] = bytes([code]) * count
        return iso

    def pads_day(self, text: str, tens: int) -> bool:
        """Whether a space may stand for the day's first digit, as in `Jan  5`."""
        return bool(self.fullmatch(f"{text[:tens]} {text[tens + 1 :]}"))

    def _with_years(self, iso: bytearray, step: int, zone: tzinfo) -> bytearray:
        for _, month, day in _distinct_days(iso, step):
            year = self.year_of((month, day, 0, 0, 0), zone)
            if year != self.year_of((month, day, 23, 59, 59), zone):
                raise ValueError
            rest = b"-%02d-%02dT" % (month, day)
            iso = iso.replace(b"0000" + rest, b"%04d" % year + rest)
        return iso


class DateCell(TimeCell):
    """The day as it is written, or a count's in the zone. A plain one's time must be midnight."""

    kind = "date"
    _EXPECTED, _EXAMPLE = "a date like {}", "2024-01-31"

    def _plain_pattern(self, spaces: bool, comma: bool, lone_hour: bool) -> str:
        midnight = r"(?:[T ]0?0:00(?::00(?:\.0+)?)?Z?)?" if spaces else ""
        return PLAIN_DATE_PATTERN + midnight

    def convert(self, text: str) -> Any:
        return super().convert(text).date()

    def convert_all(self, cells: Column) -> Column:
        return self._read_distinct(cells)


class ClockCell(TimeCell):
    """The time of day as it is written, or a count's in the zone."""

    kind = "clock"
    _EXPECTED, _EXAMPLE = "a time of day like {}", "08:00:00"

    def _plain_pattern(self, spaces: bool, comma: bool, lone_hour: bool) -> str:
        return plain_clock_pattern(spaces, comma)

    def year_of(self, when: tuple[int, ...], zone: tzinfo) -> int:
        return 2000

    def convert(self, text: str) -> Any:
        return super().convert(text).time()

    def convert_all(self, cells: Column) -> Column:
        shapes = "\n".join([*cells, ""]).encode().translate(_ZEROED)
        model = shapes[: shapes.find(b"\n") + 1]
        is_iso = model in (b"00:00:00\n", b"00:00:00.000\n", b"00:00:00.000000\n")
        is_iso = is_iso and self.is_plain and shapes == model * len(cells)
        if is_iso and self.fullmatch(cells[0]) and max(cells) < "24":
            return list(map(time_of_day.fromisoformat, cells))
        return self._read_distinct(cells)


def _named_zone(name: str, local: datetime) -> timezone:
    """The definition's zone comes first: `PST` is also Manila's. `local` is in that zone."""
    for moment in (local, local.replace(fold=1)):
        if moment.tzname() == name:
            return timezone(moment.utcoffset() or timedelta())
    if name in ZONE_HOURS:
        return zone_of(name)
    advice = "set a timeZone that has this name at that time"
    if isinstance(local.tzinfo, ZoneInfo):
        advice += f"; {local.tzinfo} has `{local.tzname()}`"
    raise _KnownCause(f"`{name}` names no single zone: {advice}")


def _hour_of_day(hour: int, is_afternoon: bool) -> int:
    if 1 <= hour <= 12:
        return hour % 12 + 12 * is_afternoon
    if (hour > 12) != is_afternoon:
        raise _KnownCause("the hour contradicts its AM or PM")
    return hour


def _distinct_days(iso: bytearray, step: int) -> list[tuple[int, int, int]]:
    digits = bytearray(len(iso) // step * 8)
    for place, source in enumerate((0, 1, 2, 3, 5, 6, 8, 9)):
        digits[place::8] = iso[source::step]
    days = (n.to_bytes(8, sys.byteorder) for n in set(memoryview(digits).cast("Q")))
    return [(int(day[:4]), int(day[4:6]), int(day[6:])) for day in days]


def _one_offset(iso: bytearray, step: int, zone: tzinfo) -> bytes:
    """Such as `+01:00`. Raises ValueError if the zone's clocks change within these days."""
    (offset,) = {
        zone.utcoffset(datetime(*day, *clock)) or timedelta()
        for day in _distinct_days(iso, step)
        for clock in ((0, 0, 0), (23, 59, 59))
    }
    if offset.seconds % 60:
        raise ValueError
    return time_of_day(tzinfo=timezone(offset)).isoformat()[8:].encode()


def _number_months(data: bytes, at: int, width: int) -> bytes:
    """Write `May` as `@05`."""
    if b"@" in data:
        raise ValueError
    while rest := data[at::width].lstrip(b"@"):
        start = len(data) - len(rest) * width + at
        name = data[start : start + 3]
        data = data.replace(name, b"@%02d" % MONTH_NUMBERS[name.decode().lower()])
        if data[start] != ord("@"):
            raise ValueError
    return data
