"""Times written by a pattern of fixed width. Its `shape` lists the directives and characters."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

from .binary.characters import ascii_translation
from .binary.digits import swapped_hex

# Each directive's width.
TIME_PARTS = {
    "%Y": 4,
    "%j": 3,
    "%z": 5,
    **{f"%{letter}": 2 for letter in "ymdHMS"},
    **{f"%{digits}f": digits for digits in range(1, 7)},
}
BAD_TIME = datetime.min.replace(tzinfo=timezone.utc)  # told by identity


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
    match = re.compile(source + "[acef]" * (symbols == "packed")).fullmatch
    letters = [part[-1] for part in shape if part in TIME_PARTS]
    tick = next(
        (10 ** (6 - TIME_PARTS[p]) for p in shape if p in TIME_PARTS and "f" in p), 0
    )

    def read(raw: bytes) -> datetime:
        found = match(spell(raw))
        if not found:
            return BAD_TIME
        get = dict(zip(letters, map(int, found.groups()))).get
        year = get("Y", 0) if "Y" in letters else 1969 + (get("y", 0) - 69) % 100
        clock = get("H", 0), get("M", 0), get("S", 0), get("f", 0) * tick
        try:
            moment = datetime(year, get("m", 1), get("d", 1), *clock, timezone.utc)
            if "j" in letters:
                moment += timedelta(get("j", 1) - 1)
            if moment.year != year:
                return BAD_TIME
            offset = get("z", 0)
            minutes = zone + offset - 40 * int(offset / 100)  # hhmm to minutes
            return moment - timedelta(0, 60 * minutes) if minutes else moment
        except (ValueError, OverflowError):
            return BAD_TIME

    return read
