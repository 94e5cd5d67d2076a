"""The grammar of time patterns, for text and binary data alike, and the reader of binary ones.

There every part has a fixed width, and a `shape` lists the parts, with `%6f` for `%f`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

from .binary.values.characters import ascii_translation
from .binary.values.digits import swapped_hex

_TIME_SHORTHANDS = {
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "F": "%Y-%m-%d",
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "c": "%a %b %d %T %Y",
}
# The directives that have a fixed width.
TIME_PARTS = {
    "%Y": 4,
    "%j": 3,
    "%z": 5,
    **{f"%{letter}": 2 for letter in "ymdHMS"},
    **{f"%{digits}f": digits for digits in range(1, 7)},
}
BAD_TIME = datetime.min.replace(tzinfo=timezone.utc)  # told by identity


def pattern_parts(pattern: str) -> list[str]:
    """Its directives and single characters, with shorthands spelled out."""
    parts: list[str] = []
    for part in re.findall("%[1-9]f|%.?|.", pattern, re.DOTALL):
        spelled = _TIME_SHORTHANDS.get(part[1:])
        parts += pattern_parts(spelled) if spelled else [part]
    return parts


def full_year(short: int) -> int:
    """What `%y` stands for."""
    return short + (1900 if short >= 69 else 2000)


def month_and_day(year: int, ordinal: int) -> tuple[int, int]:
    """What `%j` stands for. Raises ValueError or OverflowError."""
    day = datetime(year, 1, 1) + timedelta(ordinal - 1)
    if day.year != year:
        raise ValueError
    return day.month, day.day


def time_reader(
    symbols: str, shape: tuple[str, ...], zone: int, encoding: str
) -> Callable[[bytes], datetime]:
    """`symbols` says what the bytes hold: text, bcd, tbcd or packed. `zone` is in minutes."""
    table = ascii_translation(encoding)
    spell: Callable[[bytes], str] = {
        "text": lambda raw: raw.translate(table).decode("latin-1"),
        "tbcd": swapped_hex,
    }.get(symbols, bytes.hex)
    pieces = {part: f"([0-9]{{{width}}})" for part, width in TIME_PARTS.items()}
    pieces["%z"] = "([+-](?:[01][0-9]|2[0-3])[0-5][0-9])"
    source = "".join(pieces.get(part) or re.escape(part) for part in shape)
    match = re.compile(f"{source}[acef]" if symbols == "packed" else source).fullmatch
    letters = [part[-1] for part in shape if part in TIME_PARTS]
    tick = next(
        (10 ** (6 - TIME_PARTS[p]) for p in shape if p in TIME_PARTS and "f" in p), 0
    )

    def read(raw: bytes) -> datetime:
        found = match(spell(raw))
        if not found:
            return BAD_TIME
        get = dict(zip(letters, map(int, found.groups()))).get
        year = get("Y", 0) if "Y" in letters else full_year(get("y", 0))
        clock = get("H", 0), get("M", 0), get("S", 0), get("f", 0) * tick
        try:
            month, day = get("m", 1), get("d", 1)
            if "j" in letters:
                month, day = month_and_day(year, get("j", 0))
            moment = datetime(year, month, day, *clock, timezone.utc)
            offset = get("z", 0)
            minutes = zone + offset - 40 * int(offset / 100)  # hhmm to minutes
            return moment - timedelta(0, 60 * minutes) if minutes else moment
        except (ValueError, OverflowError):
            return BAD_TIME

    return read
