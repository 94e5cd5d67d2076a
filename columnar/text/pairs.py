"""CEF and LEEF lines without escapes, for which pyarrow has no reader."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import pyarrow as pa

from ..kernels import inlined, kernel
from .blocks import ArrowLines, Flags, Positions, Sieve
from .spans import _index, gather, holds_at

_MOST_PAIRS = 256  # in a line, since each key is compared with those before it
_PIPE, _EQUALS, _SPACE = b"|= "
_MINOR = np.frombuffer(b".0", np.uint8)
_KEY_START = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
# By byte: 2 may start a CEF key, and 1 may only continue one.
_KEY_BYTES = np.array(
    [2 * (code in _KEY_START) + (code in b".,[]()-") for code in range(256)], np.uint8
)


@inlined
def _find_header(
    codes: Positions, at: int, end: int, mark: Positions, spans: Positions, line: int
) -> int:
    """Note the prefix and the header's fields. Returns where the pairs start, or -1."""
    spans[0, 0, line] = at
    while at < end and not holds_at(codes, at, mark, 0, len(mark)):
        at += 1
    spans[1, 0, line] = at
    at += len(mark)
    for field in range(1, spans.shape[1]):
        spans[0, field, line] = at
        while at < end and codes[_index(at)] != _PIPE:
            at += 1
        if at >= end:
            return -1
        spans[1, field, line] = at
        at += 1
    return at


@inlined
def _find_cef_pairs(
    codes: Positions, at: int, end: int, pairs: Positions, count: int
) -> int:
    """Note each key's start, its `=` and its value's end. Returns the new count, or -1."""
    while end > at and codes[end - 1] in (32, 9, 13):
        end -= 1
    while at < end and codes[at] == _SPACE:
        at += 1
    first, before = at, count
    for equals in range(at, end):
        if codes[_index(equals)] != _EQUALS:
            continue
        key = equals
        while key > first and _KEY_BYTES[codes[_index(key - 1)]]:
            key -= 1
        if _KEY_BYTES[codes[key]] == 2 and (key == first or codes[key - 1] == _SPACE):
            if count > before:
                pairs[2, count - 1] = key - 1
            pairs[0, count], pairs[1, count], pairs[2, count] = key, equals, end
            count += 1
    return (
        count if first == end or (count > before and pairs[0, before] == first) else -1
    )


@inlined
def _find_leef_pairs(
    codes: Positions, at: int, end: int, delimiter: int, pairs: Positions, count: int
) -> int:
    while at < end:
        key, equals = at, -1
        while at < end and codes[_index(at)] != delimiter:
            if equals < 0 and codes[_index(at)] == _EQUALS:
                equals = at
            at += 1
        if equals >= 0:
            pairs[0, count], pairs[1, count], pairs[2, count] = key, equals, at
            count += 1
        elif at > key:
            return -1
        at += 1
    return count


@inlined
def _repeats_a_key(codes: Positions, pairs: Positions, first: int, count: int) -> bool:
    for pair in range(first + 1, count):
        key, equals = pairs[0, pair], pairs[1, pair]
        for other in range(first, pair):
            if pairs[1, other] - pairs[0, other] == equals - key and holds_at(
                codes, pairs[0, other], codes, key, equals
            ):
                return True
    return False


@kernel
def _find_events(
    codes: Positions,
    lines: Positions,
    mark: Positions,
    spans: Positions,
    pairs: Positions,
    counts: Positions,
    doubt: Flags,
) -> None:
    """`counts` gets the number of pairs before each line."""
    for line in range(len(doubt)):
        start, end = lines[line], lines[line + 1] - 1
        before, count, at = counts[line] + 0, -1, -1
        if not doubt[line] and codes[start] != 34:  # not in quotes
            at = _find_header(codes, start, end, mark, spans, line)
        if at >= 0:
            version = spans[0, 1, line]
            size, major = spans[1, 1, line] - version, codes[version] - 48
            if len(mark) == 4:
                if size == 1 and 0 <= major <= 9:
                    count = _find_cef_pairs(codes, at, end, pairs, before)
            elif (
                size == 3
                and 1 <= major <= 2
                and holds_at(codes, version + 1, _MINOR, 0, 2)
            ):
                delimiter = 9
                if major == 2:
                    delimiter, at = _leef_delimiter(codes, at, end)
                if delimiter:
                    count = _find_leef_pairs(codes, at, end, delimiter, pairs, before)
        if (
            count < 0
            or count - before > _MOST_PAIRS
            or _repeats_a_key(codes, pairs, before, count)
        ):
            doubt[line], count = True, before
            for field in range(spans.shape[1]):
                spans[0, field, line] = spans[1, field, line] = -1
        counts[line + 1] = count


@inlined
def _leef_delimiter(codes: Positions, at: int, end: int) -> tuple[int, int]:
    """The delimiter of a LEEF 2.0 line, or 0 if in doubt, and where its pairs start."""
    pipe = at
    while pipe < end and codes[pipe] != _PIPE:
        pipe += 1
    if pipe == end or pipe - at > 6:
        return 9, at
    if pipe - at <= 1:
        return (codes[at] + 0 if pipe > at else 9) * (
            codes[pipe + 1] != _PIPE
        ), pipe + 1
    at += codes[at] == 48
    if not (1 < pipe - at <= 5 and codes[at] | 32 == 120):  # `x5E` or `0x5e`
        return 0, at
    value = 0
    for code in codes[at + 1 : pipe]:
        if not (48 <= code <= 57 or 97 <= code | 32 <= 102):
            return 0, at
        value = value * 16 + (code & 15) + 9 * (code > 57)
    return value * (value < 128), pipe + 1


class PairLines(ArrowLines):
    MARK: ClassVar[bytes]  # what the header starts with

    def _read_columns(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        codes = sieve.codes
        sieve.suspect_texts(["\\"])
        spans = np.empty((2, len(schema) - 1, sieve.count), np.int32)
        pairs = np.empty((3, np.count_nonzero(codes == _EQUALS)), np.int32)
        counts = np.zeros(sieve.count + 1, np.int32)
        mark = np.frombuffer(self.MARK, np.uint8)
        _find_events(codes, sieve.starts, mark, spans, pairs, counts, sieve.doubt)
        header = map(pa.Array.cast, gather(codes, spans), schema.types)
        keys, equals, ends = pairs[:, : counts[-1]]
        entries = gather(codes, np.array([[keys, equals + 1], [equals, ends]]))
        return [*header, pa.MapArray.from_arrays(counts, *entries, schema[-1].type)]
