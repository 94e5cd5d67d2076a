"""Times of a fixed shape, read straight from spans of the input."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np
import pyarrow as pa

from ...runtime.text.cells import CELL_ERRORS
from ...runtime.text.time_formats import zone_of
from ...runtime.text.years import latest_time
from ..kernels import inlined, kernel, load_int32
from .blocks import Flags, Positions
from .spans import _index, span_array

_DAY = 86400
_MOST_SHAPES = 8  # in one block
_PART_WIDTHS = {"Y": 4, "m": 2, "b": 3, "d": 2, "H": 2, "M": 2, "S": 2}
_SHORT_MONTHS = np.array(
    [
        int.from_bytes(name, "little")
        for name in b"jan feb mar apr may jun jul aug sep oct nov dec".split()
    ]
)
_MONTH_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_DAYS_BEFORE = np.cumsum(_MONTH_DAYS)  # the month after each


@inlined
def _two_digits(codes: Positions, at: int) -> int:
    """So far below zero, if they are none, that any sum of parts is too."""
    tens, ones = codes[_index(at)] - 48, codes[_index(at + 1)] - 48
    return int(tens * 10 + ones if 0 <= tens <= 9 and 0 <= ones <= 9 else -100_000)


@inlined
def _month_named(codes: Positions, at: int) -> int:
    name = (load_int32(codes, at) & 0xFFFFFF) | 0x202020
    for month in range(12):
        if _SHORT_MONTHS[month] == name:
            return month + 1
    return 0


@inlined
def _day_number(year: int, month: int, day: int) -> int:
    """Days since the year 1 began, or -1 if it is no day that every type of time holds."""
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not (1678 < year < 2261 and 1 <= month <= 12):
        return -1
    if not 1 <= day <= _MONTH_DAYS[month] + (is_leap and month == 2):
        return -1
    past = year - 1
    days = past * 365 + past // 4 - past // 100 + past // 400
    return int(days + _DAYS_BEFORE[month - 1] + (is_leap and month > 2) + day - 1)


@kernel
def _read_stamps(
    codes: Positions,
    starts: Positions,
    stops: Positions,
    model: Positions,
    fixed: Positions,
    places: Positions,
    numbers: Positions,
    ticks: Positions,
    left: Flags,
) -> None:
    """Read those `left` that are as long as `model`, and equal to it at the places in `fixed`."""
    at_year, at_month, at_name, at_day, at_hour, at_minute, at_second = places[:7]
    at_fraction, decimals, at_sign, at_minutes, is_padded = places[7:]
    this_year, latest, own_offset, unit = numbers
    last_year = last_month = last_day = days = -1
    for row in range(len(left)):
        at = starts[row] + 0
        if not left[row] or stops[row] - at != len(model):
            continue
        fits = True
        for place in fixed:
            fits &= codes[_index(at + place)] == model[_index(place)]
        month = (
            _two_digits(codes, at + at_month)
            if at_name < 0
            else _month_named(codes, at + at_name)
        )
        day = _two_digits(codes, at + at_day)
        if is_padded and codes[at + at_day] == 32 and 48 < codes[at + at_day + 1] <= 57:
            day = codes[at + at_day + 1] - 48
        hour = _two_digits(codes, at + at_hour)
        minute = _two_digits(codes, at + at_minute)
        second = _two_digits(codes, at + at_second)
        fits &= 0 <= hour < 24 and 0 <= minute < 60 and 0 <= second < 60
        seconds = hour * 3600 + minute * 60 + second
        if at_year < 0:
            year = this_year - ((month * 32 + day) * 86400 + seconds > latest)
        else:
            year = _two_digits(codes, at + at_year) * 100
            year += _two_digits(codes, at + at_year + 2)
        nanos, scale = 0, 100_000_000
        for place in range(at + at_fraction, at + at_fraction + decimals):
            fits &= 48 <= codes[_index(place)] <= 57
            nanos, scale = nanos + (codes[_index(place)] - 48) * scale, scale // 10
        offset = own_offset
        if at_sign >= 0:
            hours = _two_digits(codes, at + at_sign + 1)
            minutes = _two_digits(codes, at + at_minutes)
            sign = 44 - codes[at + at_sign]
            fits &= 0 <= hours < 24 and 0 <= minutes < 60 and sign * sign == 1
            offset = sign * (hours * 3600 + minutes * 60)
        if not fits:
            continue
        if day != last_day or month != last_month or year != last_year:
            last_year, last_month, last_day = year, month, day
            days = _day_number(year, month, day)
        if days >= 0:
            seconds += (days - 719_162) * 86400 - offset
            ticks[row] = seconds * unit + (nanos if unit > 10**6 else nanos // 1000)
            left[row] = False


def _shape_of(cell: Any, text: str) -> tuple[Positions, Positions, Positions]:
    """`fixed`, `places` and `numbers` for the kernel. Raises ValueError if it cannot serve."""
    spans = cell.spans_of(text)
    varying = {place for span in spans.values() for place in range(*span)}
    fraction, (start, stop) = spans.pop("f", (0, 0)), spans.pop("z", (0, 0))
    zone, offset = cell.zone, [-1, -1]
    if stop - start in (5, 6) and text[start] in "+-" and spans.keys() >= {"Y"}:
        offset = [start, stop - 2]
        varying -= set(range(start + 3, stop - 2))
    elif stop:
        zone = zone_of(text[start:stop])
        varying -= set(range(start, stop))
    has_widths = all(b - a == _PART_WIDTHS.get(k) for k, (a, b) in spans.items())
    is_whole = spans.keys() >= set("dHMS") and spans.keys() & set("mb")
    if not (has_widths and is_whole):
        raise ValueError
    places = [spans.get(letter, (-1,))[0] for letter in _PART_WIDTHS]
    places += [fraction[0], fraction[1] - fraction[0], *offset]
    places.append(cell.pads_day(text, spans["d"][0]))
    now = latest_time().astimezone(zone)
    latest = ((now.month * 32 + now.day) * 24 + now.hour) * 3600
    latest += now.minute * 60 + now.second
    numbers = [cell.year, 1 << 40] if cell.year else [now.year, latest]
    own_offset = cell.convert(text).utcoffset()
    numbers += [0 if offset[0] >= 0 else own_offset // timedelta(seconds=1)]
    numbers += [10**9 if cell.precise else 10**6]
    fixed = sorted(set(range(len(text))) - varying)
    return np.array(fixed, np.int64), np.array(places), np.array(numbers)


def _changes_clocks(cell: Any, ticks: Positions) -> bool:
    """The kernel gives all times the offset of the first. Those that it left are zero."""
    seconds = ticks[ticks != 0] // (10**9 if cell.precise else 10**6)
    first, last = (int(seconds.min()), int(seconds.max())) if len(seconds) else (0, 0)
    days = range(first - _DAY, last + 2 * _DAY, _DAY)
    offsets = (datetime.fromtimestamp(day, cell.zone).utcoffset() for day in days)
    return len(days) > 400 or len(set(offsets)) > 1


def span_times(
    cell: Any, codes: Positions, spans: Positions, type: pa.DataType, doubt: Flags
) -> pa.Array | None:
    """The times in `spans`, a row of starts and one of stops. None where the text is needed."""
    if cell.kind != "time":
        return None
    starts, stops = spans
    left, ticks = (starts >= 0) & ~doubt, np.zeros(len(doubt), np.int64)
    for _ in range(_MOST_SHAPES):
        if not left[first := int(left.argmax())]:
            break
        model = codes[starts[first] : stops[first]]
        try:
            text = model.tobytes().decode("ascii")
            cell.convert(text)
        except CELL_ERRORS:
            doubt[first], left[first] = True, False
            continue
        try:
            shape = _shape_of(cell, text)
        except ValueError:
            return None
        _read_stamps(codes, starts, stops, model, *shape, ticks, left)
        if left[first]:  # outside the usual years
            return None
    if np.count_nonzero(left) > len(left) // 8:
        return None
    if not isinstance(cell.zone, timezone) and _changes_clocks(cell, ticks):
        return None
    doubt |= left
    return span_array(ticks, starts, type)
