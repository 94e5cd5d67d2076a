"""Regular expressions over bytes for the tokens of the adaptive parser.

Nothing that must match follows a repetition that could also match it, so none backtracks far.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

_CLASS_NAMES = {ord("\t"): r"\t", ord("\n"): r"\n", ord("\r"): r"\r"}


def character_set(text: str) -> str:
    """Spell out ranges such as `a-z`."""

    def spell(found: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(found[1]), ord(found[2]) + 1)))

    return "".join(dict.fromkeys(re.sub("(.)-(.)", spell, text, flags=re.DOTALL)))


def exactly(literal: bytes) -> str:
    return "".join(
        re.escape(chr(byte)).replace("\\ ", " ")
        if 32 <= byte < 127
        else _CLASS_NAMES.get(byte, f"\\x{byte:02x}")
        for byte in literal
    )


def any_of(characters: bytes, negated: bool = False) -> str:
    if not characters:
        return "(?s:.)" if negated else "(?!)"
    listed = exactly(bytes(sorted(set(characters))))
    return f"[^{listed}]" if negated else f"[{listed}]"


def either(patterns: Iterable[str]) -> str:
    patterns = list(dict.fromkeys(patterns))
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"


def longest_of(literals: Iterable[bytes]) -> str:
    return either(map(exactly, sorted(literals, key=len, reverse=True)))


def skipping(skipper: bytes, guarded: Iterable[bytes]) -> str:
    """A run of skipper characters, which stops at a guarded literal. Add `?` to make it lazy."""
    guarded = [literal for literal in guarded if literal and literal[0] in skipper]
    skipper = bytes(byte for byte in skipper if bytes([byte]) not in guarded)
    if not skipper:
        return ""
    if longer := [literal for literal in guarded if len(literal) > 1]:
        return f"(?:(?!{longest_of(longer)}){any_of(skipper)})*"
    return f"{any_of(skipper)}*"


def token(skip: str, pattern: str) -> str:
    """`pattern` after as little skipping as it needs, so it may start with a skipper character."""
    return f"{skip}?{pattern}" if skip else pattern


def escapes(hex_prefix: bytes, escape: bytes, capture: bool) -> list[str]:
    digits, byte = "[0-9A-Fa-f]{2}", "(?s:.)"
    if capture:
        digits, byte = f"({digits})", f"({byte})"
    return [
        exactly(lead) + rest if lead else f"(?!){rest}"
        for lead, rest in ((hex_prefix, digits), (escape, byte))
        if lead or capture
    ]


def run_up_to(stops: Iterable[bytes], hex_prefix: bytes, escape: bytes) -> str:
    """Bytes up to the first of `stops` that is not escaped, or to the end."""
    stops = [stop for stop in stops if stop]
    special = b"".join(it[:1] for it in (*stops, hex_prefix, escape))
    plain = f"{any_of(special, negated=True)}*"
    passable = bytes(byte for byte in special if bytes([byte]) not in stops)
    others = escapes(hex_prefix, escape, capture=False)
    if passable:
        longer = [stop for stop in stops if len(stop) > 1]
        others.append(
            (f"(?!{longest_of(longer)})" if longer else "") + any_of(passable)
        )
    return f"{plain}(?:{either(others)}{plain})*" if others else plain


def pattern_source(pattern: bytes) -> str:
    text = pattern.decode("latin-1")
    for quote in "\"'":
        if text.isascii() and text.isprintable() and quote not in text:
            return f"re.compile(rb{quote}{text}{quote})"
    return f"re.compile({pattern!r})"
