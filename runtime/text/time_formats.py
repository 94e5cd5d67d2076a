"""How times are spelled in text, as regular expressions. Names are English in any locale.

A group is named after its `strptime` letter. Where alternatives need one twice, `_` and more
follow it. pyarrow runs these patterns too, so they have no look-around.
"""

from __future__ import annotations

import re
from datetime import timedelta, timezone
from functools import lru_cache

from ..time_patterns import pattern_parts

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
MONTH_NUMBERS = {"sept": 9} | {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for length in (3, None)
}
# Only abbreviations that mean one thing: CST, IST and BST do not.
ZONE_HOURS = {
    **dict.fromkeys(("Z", "z", "UT", "UTC", "GMT", "WET"), 0),
    "WEST": 1,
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
# The other names of the tz database. Only a definition's own zone tells what they mean.
LOCAL_ZONE_NAMES = (
    *("ACDT", "ACST", "ADT", "AEDT", "AEST", "AKDT", "AKST", "AST", "AWDT", "AWST"),
    *("BST", "CAT", "ChST", "CST", "EAT", "HDT", "HKT", "HST", "IDT", "IST", "KST"),
    *("MEST", "MET", "MSD", "MSK", "NDT", "NST", "NZDT", "NZST", "PKT", "SAST", "SST"),
    *("WAT", "WIB", "WIT", "WITA"),
    # It has given these up for numbers, but devices still write them.
    *("ART", "BRST", "BRT", "CLST", "CLT", "COT", "GST", "ICT", "MYT", "NPT", "PHT"),
    *("SGT", "TRT"),
)
_OFFSET_PATTERN = "[+-][0-9]{2}(?::?[0-9]{2})?"
_ZONE_PATTERN = f"(?:GMT|UTC)?{_OFFSET_PATTERN}|[A-Z]{{1,4}}"
_WEEKDAY_PATTERN = "(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_STRPTIME_PARTS = {
    **{code: f"(?P<{code}>[0-9]{{1,2}})" for code in "mdHIMS"},
    **{code: f" ?(?P<{to}>[0-9]{{1,2}})" for code, to in ("ed", "kH", "lI")},
    **dict.fromkeys("bBh", "(?P<b>[A-Za-z]{3,9})"),
    **dict.fromkeys("aA", _WEEKDAY_PATTERN),
    **dict.fromkeys("zZ", f"(?P<z>{_ZONE_PATTERN})"),
    "Y": "(?P<Y>[0-9]{4})",
    "y": "(?P<y>[0-9]{2})",
    "j": "(?P<j>[0-9]{1,3})",
    "f": "(?P<f>[0-9]{1,9})",
    **{f"{n}f": f"(?P<f>[0-9]{{{n}}})" for n in range(1, 10)},
    "p": "(?P<p>[AaPp][Mm])",
    "s": "(?P<s>[0-9]{1,12})",
    "n": "[ \t]+",
    "t": "[ \t]+",
    "%": "%",
}
_FULL_WIDTHS = {"%j": 3, **{f"%{code}": 2 for code in "mdHIMS"}}
_OF_ANY_WIDTH = {*_FULL_WIDTHS, "%e", "%k", "%l", "%f"}
# The dates that need no format, since they can be read in one way only. Wherever
# dates are written with dots, the day comes first.
PLAIN_DATE_PATTERN = (
    "(?:(?P<Y>[0-9]{4})[-/.](?P<m>[0-9]{1,2})[-/.](?P<d>[0-9]{1,2})"
    f"|(?:{_WEEKDAY_PATTERN},? )?(?:"
    r"(?P<d_1>[0-9]{1,2})(?:\.? |[-/])(?P<b_1>[A-Za-z]{3,9})(?:[.,]? |[-/])"
    r"|(?P<d_3>[0-9]{1,2})\.(?P<m_1>[0-9]{1,2})\."
    r"|(?P<b_2>[A-Za-z]{3,9})\.? {1,2}(?P<d_2>[0-9]{1,2}),? "
    ")(?P<Y_1>[0-9]{4}))"
)
PACKED_TIME = re.compile("(19|20)[0-9]{2}[01][0-9][0-3][0-9]([0-9]{4}|[0-9]{6})?")
_NUMERIC_DATE = re.compile(
    r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})\b"
    r"(?:(,? |T)[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?(\.[0-9]+)?( ?[AaPp][Mm])?)?"
)


def plain_clock_pattern(spaces: bool = True, comma: bool = True) -> str:
    """Without `spaces` and `comma`, it leaves those to what follows the value."""
    return (
        "(?P<H>[0-9]{1,2}):(?P<M>[0-9]{2})"
        f"(?::(?P<S>[0-9]{{2}})(?:[.{',' if comma else ''}](?P<f>[0-9]{{1,9}}))?)?"
        f"(?:{' ?' if spaces else ''}(?P<p>[AaPp][Mm]))?"
    )


def plain_time_pattern(spaces: bool, comma: bool, lone_hour: bool) -> str:
    """ISO 8601, and what people write in its place. Without `lone_hour`, that needs a `T`."""
    zone = (
        f" ?(?P<z>z|{_ZONE_PATTERN})(?: (?:UTC|GMT))?"
        if spaces
        else f"(?P<z>Z|{_OFFSET_PATTERN})"
    )
    gap = "[Tt ]|, " if spaces and comma else "[Tt ]"
    clock = f"(?:{gap}){plain_clock_pattern(spaces, comma)}"
    hour = f"(?:{gap if lone_hour else '[Tt]'})(?P<H_1>[0-9]{{2}})"
    return f"{PLAIN_DATE_PATTERN}(?:(?:{clock}|{hour})(?:{zone})?)?"


def strptime_pattern(format: str) -> str:
    """Raises KeyError for a conversion that we lack."""
    parts = pattern_parts(re.sub(" +", " ", format))
    return "".join(map(_part_pattern, parts, ["", *parts], [*parts[1:], ""]))


def _part_pattern(part: str, before: str, after: str) -> str:
    """Where nothing parts two numbers, only their widths do: `1012024` has two readings."""
    if part in _FULL_WIDTHS and not _OF_ANY_WIDTH.isdisjoint((before, after)):
        return f"(?P<{part[1]}>[0-9]{{{_FULL_WIDTHS[part]}}})"
    if (part, after) == ("%s", "%f"):
        return "(?P<s>[0-9]{10})"
    if part[0] == "%":
        return _STRPTIME_PARTS[part[1:]]
    return " +" if part == " " else re.escape(part)


@lru_cache(256)
def zone_of(text: str) -> timezone:
    if text in ZONE_HOURS:
        return timezone(timedelta(hours=ZONE_HOURS[text]))
    if not (found := re.fullmatch("[A-Z]*([+-])([0-9]{2}):?([0-5][0-9])?", text)):
        raise ValueError
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)


def format_advice(text: str) -> str:
    """The `tsFormat` to set for a time that could be read in several ways, or ""."""
    if re.fullmatch(r"[0-9]{9,10}(\.[0-9]+)?|[0-9]{13}", text):
        unit = "epochMillis" if text.isdigit() and len(text) == 13 else "epoch"
        return f'for a count from 1970 set tsFormat="{unit}"'
    if PACKED_TIME.fullmatch(text):
        return f'set tsFormat="{"%Y%m%d%H%M%S"[: len(text) - 2]}"'
    if not (found := _NUMERIC_DATE.match(text)):
        return ""
    first, mark, second, year, gap, seconds, fraction, half = found.groups()
    rest = mark + ("%Y" if len(year) == 4 else "%y")
    rest += f"{gap}%H:%M" if gap else ""
    rest += ":%S" if seconds else ""
    rest += ".%f" if fraction else ""
    rest += f"{half[:-2]}%p" if half else ""
    orders = {f"%d{mark}%m": int(second), f"%m{mark}%d": int(first)}
    formats = [f'tsFormat="{o}{rest}"' for o, month in orders.items() if month <= 12]
    advice = " or ".join(formats)
    return advice and f"the order of day and month is not known: set {advice}"
