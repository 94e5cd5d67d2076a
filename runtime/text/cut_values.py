"""Whether a line that ends within a column has lost a part of its value, or only spaces."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from .cells import CELL_ERRORS

TIME_KINDS = ("time", "date", "clock", "epoch")
LONE_DIGIT = re.compile("(?<![0-9])[0-9](?![0-9])")
# A number, time or blob that can go on at all, can with one of these.
_SEQUELS = ("1", "0", "01", ":01", ".1", " 01", "+01", "PM", " PM", "AAAA")


def _is_count(cell: Any) -> bool:
    return cell.kind == "epoch" or bool(re.search("<s>[^(]*$", cell.pattern))


def is_cut_at_lone_digits(cell: Any) -> bool:
    """Whether `lacks_digits` holds only for text that ends in a single digit."""
    return cell.kind in TIME_KINDS and not (_is_count(cell) or "<j>" in cell.pattern)


def lacks_digits(cell: Any, text: str) -> bool:
    """A number always does. A time does if its last number alone has no leading zero."""
    word = text.lstrip(" ")
    if cell.kind not in TIME_KINDS:
        return bool(word)
    if _is_count(cell):
        return word.isdigit() and len(word) < (
            13 if getattr(cell, "millis", False) else 10
        )
    last = max(len(text) - 1, 1)
    if is_cut_at_lone_digits(cell) and not LONE_DIGIT.match(text, last):
        return False
    try:
        cell.read(word := f"{word}0")
        start, stop = cell.spans_of(word).get("f", (0, 0))
    except CELL_ERRORS:
        return False
    return stop != len(word) and not LONE_DIGIT.search(word[:start] + word[stop:])


def may_go_on(cell: Any, text: str, room: int) -> bool:
    """Whether `room` more places could make it another value. Strings do not count."""
    word = text.lstrip(" ")
    choices = getattr(cell, "choices", ())
    sequels = [it[len(word) :] for it in choices if it.startswith(word)]
    with suppress(*CELL_ERRORS):
        value = cell.read(word.rstrip(" "))
        for sequel in () if cell.kind == "text" else (*sequels, *_SEQUELS):
            with suppress(*CELL_ERRORS):
                if len(sequel) <= room and cell.read(word + sequel) != value:
                    return True
    return False
