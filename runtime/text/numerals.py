"""Numbers as people type and format them: those with one reading, and advice on the rest."""

from __future__ import annotations

import re

_TYPED_CHARACTERS = {0x2212: "-", **{0xFF00 + n: chr(32 + n) for n in range(11, 26)}}
WORDS_FOR_NONE = ("n/a", "na", "#n/a", "null", "none", "-", "?")
NUMBER_WORDS = ("an integer", "a number")  # how what a number cell expects begins
_NUMBER_AHEAD = re.compile("[-+]?[0-9][0-9.,']*[0-9]")
_GROUPED = re.compile(
    "[-+]?[1-9][0-9]{0,2}([,.' \xa0\u202f])(?:[0-9]{2,3}\\1)*[0-9]{3}(?:(?!\\1)([.,])[0-9]+)?"
)


def number_ahead(line: str, at: int) -> str:
    found = _NUMBER_AHEAD.match(line, at)
    return found[0] if found else ""


def number_advice(expected: str, text: str) -> str:
    """Which attribute would make the text the number that was expected, in brackets."""
    settings, is_whole = [], expected.startswith("an integer")
    if not expected.startswith(NUMBER_WORDS):
        return ""
    if found := _GROUPED.fullmatch(text):
        mark = ' decimalMark=","' if "," in (found[2] or "") or found[1] == "." else ""
        separator = found[1].strip() or " "
        settings.append(f'for thousands set thousandsSeparator="{separator}"{mark}')
        if is_whole and text.endswith(".000") and text.count(".") == 1:
            settings.append('for a fraction set thousandsSeparator=","')
    if re.fullmatch("[-+]?[0-9]+,0+" if is_whole else "[-+]?[0-9]+,[0-9]+", text):
        settings.append('for a decimal comma set decimalMark=","')
    return f" ({'; '.join(settings)})" if settings else ""


def as_plain_number(text: str) -> str:
    """From a number with other digits or another minus, such as `(1.5)` or `1.5-`."""
    text = text.translate(_TYPED_CHARACTERS).strip()
    if text.startswith("(") and text.endswith(")"):
        return f"-{text[1:-1]}"
    return text[-1] + text[:-1] if text.endswith(("-", "+")) else text
