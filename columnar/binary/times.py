"""Times written by a pattern."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ...runtime.binary.values.characters import ascii_translation
from ...runtime.time_patterns import TIME_PARTS
from ..kernels import Vector, allocate, inlined, kernel, load_byte
from .digits import BAD_INT
from .found import Places, number_array

# The parts of a time are summed in two words. Each has its word, and its first bit there.
_PART_BITS = {
    "Y": (0, 0),
    "y": (0, 0),
    "m": (0, 14),
    "d": (0, 21),
    "j": (0, 21),
    "H": (0, 31),
    "M": (0, 38),
    "S": (0, 45),
    "f": (1, 0),
    "zone hours": (1, 20),
    "zone minutes": (1, 27),
}
_DAYS_BEFORE = np.cumsum([0, 0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_BAD_SYMBOL = 1 << 36  # summed in the second word


def time_program(
    symbols: str, shape: tuple[str, ...], zone: int, encoding: str
) -> Vector:
    """For each byte of the field and each value of it, what it adds to the two words.

    A last row has what the pattern itself says: whether it has %y, whether %j, and the zone.
    """
    table = ascii_translation(encoding)
    places = [place for part in shape for place in _places(part)]
    if symbols == "packed":
        places.append({nibble + 0x30: (0, 0) for nibble in (0xA, 0xC, 0xE, 0xF)})
    per_byte = 1 if symbols == "text" else 2
    program = np.zeros((len(places) // per_byte + 1, 256, 2), np.int64)
    for index, place in enumerate(places):
        shift = 4 * (index % 2 == (symbols == "tbcd"))
        for byte in range(256):
            symbol = table[byte] if symbols == "text" else 0x30 + (byte >> shift & 15)
            word, value = place.get(symbol, (1, _BAD_SYMBOL))
            program[index // per_byte, byte, word] += value
    program[-1, :3, 0] = "%y" in shape, "%j" in shape, zone
    return program


def _places(part: str) -> list[dict[int, tuple[int, int]]]:
    """For each character of a part: by the symbols allowed there, the word and what is added."""
    if part == "%z":
        sign = {0x2B: (1, 0), 0x2D: (1, 1 << 34)}
        return [
            sign,
            *_digit_places("zone hours", 2, 1),
            *_digit_places("zone minutes", 2, 1),
        ]
    if part not in TIME_PARTS:
        return [{ord(part): (0, 0)}]
    width = TIME_PARTS[part]
    return _digit_places(part[-1], width, 10 ** (6 - width) if part[-1] == "f" else 1)


def _digit_places(name: str, width: int, unit: int) -> list[dict[int, tuple[int, int]]]:
    word, bit = _PART_BITS[name]
    weights = [unit * 10**power << bit for power in reversed(range(width))]
    return [
        {0x30 + digit: (word, digit * weight) for digit in range(10)}
        for weight in weights
    ]


@inlined
def load_time(data: Vector, at: int, program: Vector) -> int:
    """Microseconds since 1970, or BAD_INT."""
    date = rest = 0
    last = len(program) - 1
    for i in range(last):
        byte = load_byte(data, at + i)
        date, rest = date + program[i, byte, 0], rest + program[i, byte, 1]
    year, month, day = date & 0x3FFF, date >> 14 & 127, date >> 21 & 1023
    hour, minute, second = date >> 31 & 127, date >> 38 & 127, date >> 45 & 127
    zone_hours, zone_minutes = rest >> 20 & 127, rest >> 27 & 127
    if program[last, 0, 0]:
        year += 1900 + 100 * (year < 69)
    leap = (year & 3 == 0) & ((year % 100 != 0) | (year & 15 == 0))
    if program[last, 1, 0]:
        before, days = 0, 365 + leap
    elif 1 <= month <= 12:
        before = _DAYS_BEFORE[month] + (leap & (month > 2))
        days = _DAYS_BEFORE[month + 1] + (leap & (month > 1)) - before
    else:
        return BAD_INT
    if rest >= _BAD_SYMBOL or year < 1 or not 1 <= day <= days:
        return BAD_INT
    if max(hour, zone_hours) > 23 or max(minute, second, zone_minutes) > 59:
        return BAD_INT
    past = year - 1
    day += before + 365 * past + (past >> 2) - past // 100 + past // 400 - 719163
    zone = program[last, 2, 0] + (60 * zone_hours + zone_minutes) * (
        1 - (rest >> 33 & 2)
    )
    seconds = 86400 * day + 3600 * hour + 60 * (minute - zone) + second
    if not -62135596800 <= seconds < 253402300800:
        return BAD_INT
    return int(1_000_000 * seconds + (rest & 0xFFFFF))


def written_time_array(places: Places, program: Vector) -> pa.Array:
    times = allocate(len(places.at), np.int64)
    _gather_times(places.data, places.at, places.offset, program, times)
    return number_array(times, pa.timestamp("us", "UTC"))


@kernel
def _gather_times(
    data: Vector, at: Vector, offset: int, program: Vector, times: Vector
) -> None:
    for i in range(len(at)):
        time = load_time(data, at[i] + offset, program)
        times[i] = 0 if time == BAD_INT else time  # under a null
