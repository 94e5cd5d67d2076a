"""Times in text. Names are English whatever the locale, and the host's zone plays no part."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo
from decimal import Context, Decimal
from functools import lru_cache
from itertools import repeat
from typing import Any
from zoneinfo import ZoneInfo

from ..times import UNIX_EPOCH, Timestamp, from_nanoseconds
from .cells import NUMBER_PATTERN, Cell, Column, require_only

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for length in (3, None)
}
# Only abbreviations that mean one thing: CST, IST and BST do not.
_ZONE_HOURS = {"": 0, "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1} | {
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
_OFFSET_PATTERN = "[+-][0-9]{2}(?::?[0-9]{2})?"
ISO_PATTERN = (
    "(?P<Y>[0-9]{4})-(?P<m>[0-9]{2})-(?P<d>[0-9]{2})(?:[T ](?P<H>[0-9]{2})"
    r"(?::(?P<M>[0-9]{2})(?::(?P<S>[0-9]{2})(?:\.(?P<f>[0-9]{1,9}))?)?)?"
    f"(?P<z>Z|{_OFFSET_PATTERN})?)?"
)
_STRPTIME_PARTS = {
    **{code: f"(?P<{code}>[0-9]{{1,2}})" for code in "mdHIMS"},
    **{code: f" ?(?P<{to}>[0-9]{{1,2}})" for code, to in ("ed", "kH", "lI")},
    **dict.fromkeys("bBh", "(?P<b>[A-Za-z]{3,9})"),
    **dict.fromkeys("aA", "(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"),
    **dict.fromkeys("zZ", f"(?P<z>(?:GMT|UTC)?{_OFFSET_PATTERN}|[A-Z]{{1,4}})"),
    "Y": "(?P<Y>[0-9]{4})",
    "y": "(?P<y>[0-9]{2})",
    "j": "(?P<j>[0-9]{1,3})",
    "f": "(?P<f>[0-9]{1,9})",
    "p": "(?P<p>[AaPp][Mm])",
    "s": "(?P<s>[0-9]{1,12})",
    "n": "[ \t]+",
    "t": "[ \t]+",
    "%": "%",
}
_STRPTIME_SHORTHANDS = {
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "F": "%Y-%m-%d",
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "c": "%a %b %d %T %Y",
}
_ZEROED = bytes.maketrans(b"123456789", b"000000000")
_ISO_PLACES = {"Y": (0, 4), "m": (5, 2), "d": (8, 2), "H": (11, 2), "M": (14, 2)} | {
    "S": (17, 2)
}
_NANOSECOND_YEARS = " in the years 1678 to 2261 (`timestamp(us)` takes any)"


def strptime_pattern(format: str) -> str:
    """A regular expression whose groups are named after the conversions. Raises KeyError."""

    def part(found: re.Match[str]) -> str:
        if found[1] is None:
            return " +" if found[0][0] == " " else re.escape(found[0])
        if found[1] in _STRPTIME_SHORTHANDS:
            return strptime_pattern(_STRPTIME_SHORTHANDS[found[1]])
        return _STRPTIME_PARTS[found[1]]

    return re.sub("%(.?)| +|[^% ]+", part, format)


@lru_cache(256)
def zone_of(text: str) -> timezone:
    if text in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[text]))
    if not (found := re.fullmatch("[A-Z]*([+-])([0-9]{2}):?([0-9]{2})?", text)):
        raise ValueError
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)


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
        self.expected = f"{'milli' * millis}seconds since 1970"
        self.expected += _NANOSECOND_YEARS * precise
        super().__init__(name, **options)

    def convert(self, text: str) -> Any:
        if not abs(number := float(text)) < (1e15 if self.millis else 1e12):
            raise ValueError
        if not (self.precise or self.millis):
            return datetime.fromtimestamp(number, timezone.utc)
        exact = Decimal(text).scaleb(6 if self.millis else 9, Context(40))
        return _instant(int(exact), self.precise)

    def convert_all(self, cells: Column) -> Column:
        whole = self.pattern == "[0-9]+"
        if self.millis or not (whole or self.pattern == NUMBER_PATTERN):
            return self._read_distinct(cells)
        fractional = b"." in require_only(b"0123456789" + b"." * (not whole), cells)
        if fractional and self.precise:
            return self._read_distinct(cells)
        numbers = list(map(float, cells))
        if max(numbers) > 9e9:
            raise ValueError
        make = (Timestamp if self.precise else datetime).fromtimestamp
        return list(map(make, numbers, repeat(timezone.utc)))


class TimeCell(Cell):
    """A time that fits a pattern with the groups of `strptime_pattern`."""

    kind = "time"

    def __init__(
        self,
        name: str,
        precise: bool,
        pattern: str = ISO_PATTERN,
        example: str = "2024-01-31T08:00:00Z (tsFormat names another layout)",
        zone: str = "UTC",
        **options: Any,
    ) -> None:
        self.precise, self.pattern = precise, pattern
        self.is_iso = pattern == ISO_PATTERN
        fixed = zone in ("UTC", "Z") or zone[0] in "+-"
        self.zone: tzinfo = zone_of(zone) if fixed else ZoneInfo(zone)
        self.is_utc = self.zone == timezone.utc
        self.expected = f"a time like {example}" + _NANOSECOND_YEARS * precise
        super().__init__(name, **options)

    def convert(self, text: str) -> Any:
        if not (found := self.fullmatch(text)):
            raise ValueError
        part = found.groupdict().get
        nanos = int((part("f") or "").ljust(9, "0"))
        if seconds := part("s"):
            nanos += int(part("us") or 0) * 1000 + int(part("ns") or 0)
            moment = _instant(int(seconds) * 10**9 + nanos, self.precise)
            if isinstance(moment, Timestamp):
                moment.machine_id = int(part("id") or 0)
            return moment
        if short := part("y"):
            year = int(short) + (1900 if short >= "69" else 2000)
        else:
            year = int(part("Y") or datetime.now(timezone.utc).year)
        named = part("b")
        month = _MONTH_NUMBERS[named.lower()] if named else int(part("m") or 1)
        day, hour = int(part("d") or 1), int(part("H") or part("I") or 0)
        if ordinal := part("j"):
            date = datetime(year, 1, 1) + timedelta(int(ordinal) - 1)
            month, day = date.month, date.day * (date.year == year)
        if part("I") and (half := part("p")):
            if not 1 <= hour <= 12:
                raise ValueError
            hour = hour % 12 + 12 * (half[0] in "Pp")
        clock = (year, month, day, hour, int(part("M") or 0), int(part("S") or 0))
        zone = zone_of(written) if (written := part("z")) else self.zone
        if not isinstance(zone, timezone):
            zone = timezone(zone.utcoffset(datetime(*clock)) or timedelta())
        if not self.precise:
            return datetime(*clock, nanos // 1000, zone)
        if not 1678 <= year <= 2261:
            raise ValueError
        moment = Timestamp(*clock, nanos // 1000, zone)
        moment.nanosecond = nanos % 1000
        return moment

    def convert_all(self, cells: Column) -> Column:
        data = ("\n".join(cells) + "\n").encode()
        try:
            if len(cells) < 8:  # not worth the set-up
                raise ValueError
            texts = self.as_iso(data, len(cells), cells[0], b"\n").decode().split()
        except (ValueError, KeyError):
            return self._read_distinct(cells)
        if self.precise and not "1678" <= min(texts) <= max(texts) < "2262":
            raise ValueError
        return list(map((Timestamp if self.precise else datetime).fromisoformat, texts))

    def as_iso(self, data: bytes, count: int, first: str, gap: bytes) -> bytearray:
        """Rewrite cells that all have the shape of the first as ISO 8601, a digit place at a time.

        Raises ValueError or KeyError if they differ, or if that cannot express them.
        """
        width = len(first) + len(gap)
        found = self.fullmatch(first)
        if not found or len(data) != width * count or not data.isascii():
            raise ValueError
        spans = {k: found.span(k) for k, v in found.groupdict().items() if v}
        if "b" in spans:
            data = _number_months(data, spans["b"][0], width)
            start, stop = spans.pop("b")
            spans["m"] = (start + 1, stop)
        if data.translate(_ZEROED) != data[:width].translate(_ZEROED) * count:
            raise ValueError
        start, stop = spans.pop("f", (0, 0))
        if stop - start > 6 or "Y" not in spans:
            raise ValueError
        shape = b"0000-01-01T00:00:00" + b".000000" * (stop > 0)
        moves = list(enumerate(range(start, stop), 20))
        start, stop = spans.pop("z", (0, 0))
        if first[start:stop] in ("Z", "UTC", "GMT") or (not stop and self.is_utc):
            shape += b"+00:00"
        elif stop - start in (5, 6) and first[start] in "+-":
            places = (len(shape) + n for n in (1, 2, 4, 5))
            moves += zip(places, (start + 1, start + 2, stop - 2, stop - 1))
            shape += data[start : start + 1] + b"00:00"
        else:
            raise ValueError
        for name, (start, stop) in spans.items():
            place, length = _ISO_PLACES[name]
            if stop - start != length:
                raise ValueError
            moves += enumerate(range(start, stop), place)
        iso = bytearray(shape + gap) * count
        for place, source in moves:
            iso[place :: len(shape + gap)] = data[source::width]
        return iso


def _number_months(data: bytes, at: int, width: int) -> bytes:
    """Write `May` as `@05`."""
    if b"@" in data:
        raise ValueError
    while rest := data[at::width].lstrip(b"@"):
        start = len(data) - len(rest) * width + at
        name = data[start : start + 3]
        data = data.replace(name, b"@%02d" % _MONTH_NUMBERS[name.decode().lower()])
        if data[start] != ord("@"):
            raise ValueError
    return data
