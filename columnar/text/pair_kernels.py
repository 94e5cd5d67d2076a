"""Kernels that find the pairs of CEF and LEEF lines without escapes, and of logfmt's.

`pairs` has a column for each: where its key starts and stops, and where its value does.
`counts` gets the number of pairs before each line.
"""

from __future__ import annotations

import numpy as np

from ..kernels import inlined, kernel
from .blocks import Flags, Positions
from .spans import _index, holds_at

_MOST_PAIRS = 256  # in a line, since each key is compared with those before it
_PIPE, _EQUALS, _SPACE, _QUOTE, _BACKSLASH = b'|= "\\'
_USUAL_ESCAPES = dict(zip(b'"\\nrt', b'"\\\n\r\t'))
_ESCAPED = np.array([_USUAL_ESCAPES.get(code, 0) for code in range(256)], np.uint8)
_LABEL = np.frombuffer(b"Label", np.uint8)
_EVENT_MARK = np.frombuffer(b"EF:", np.uint8)
_MINOR = np.frombuffer(b".0", np.uint8)
_KEY_START = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
# By byte: 2 may start a CEF key, and 1 may only continue one.
_KEY_BYTES = np.array(
    [2 * (code in _KEY_START) + (code in b".,[]()-") for code in range(256)], np.uint8
)


@inlined
def note_pair(
    pairs: Positions, at: int, key: int, gap: int, start: int, stop: int
) -> None:
    pairs[0, at], pairs[1, at], pairs[2, at], pairs[3, at] = key, gap, start, stop


@inlined
def _follows_mark(codes: Positions, pipe: int) -> bool:
    """Whether a second event may start just before this pipe, as in `CEF:0|`."""
    at = pipe - 1
    while at > 2 and (46 <= codes[at] <= 57 or codes[at] == _SPACE):
        at -= 1
    return at > 1 and holds_at(codes, at - 2, _EVENT_MARK, 0, 3)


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
    """Returns the new count, or -1."""
    while end > at and codes[end - 1] in (32, 9, 13):
        end -= 1
    while at < end and codes[at] == _SPACE:
        at += 1
    first, before, is_open = at, count, False
    for equals in range(at, end):
        code = codes[_index(equals)]
        if code != _EQUALS:
            if code == _QUOTE:
                is_open = codes[equals - 1] == _EQUALS and not is_open
            elif code == _PIPE and _follows_mark(codes, equals):
                return -1
            continue
        key = equals
        while key > first and _KEY_BYTES[codes[_index(key - 1)]]:
            key -= 1
        if _KEY_BYTES[codes[key]] == 2 and (key == first or codes[key - 1] == _SPACE):
            if is_open:  # it may be text within a quoted value
                return -1
            if count > before:
                pairs[3, count - 1] = key - 1
            note_pair(pairs, count, key, equals, equals + 1, end)
            count += 1
    return (
        count if first == end or (count > before and pairs[0, before] == first) else -1
    )


@inlined
def _find_leef_pairs(
    codes: Positions, at: int, end: int, delimiter: int, pairs: Positions, count: int
) -> int:
    before = count
    while at < end:
        key, equals = at, -1
        while at < end and codes[_index(at)] != delimiter:
            if equals < 0 and codes[_index(at)] == _EQUALS:
                equals = at
            elif codes[_index(at)] == _PIPE and _follows_mark(codes, at):
                return -1
            at += 1
        if delimiter == _PIPE and _follows_mark(codes, at):
            return -1
        if equals >= 0:
            note_pair(pairs, count, key, equals, equals + 1, at)
            count += 1
        elif at > key:
            return -1
        at += 1
    return -1 if count == before + 1 else count  # one may be several without their tabs


@inlined
def may_repeat_a_key(
    codes: Positions, pairs: Positions, first: int, count: int
) -> bool:
    if count - first > _MOST_PAIRS:
        return True
    for pair in range(first + 1, count):
        key, equals = pairs[0, pair], pairs[1, pair]
        for other in range(first, pair):
            if pairs[1, other] - pairs[0, other] == equals - key and holds_at(
                codes, pairs[0, other], codes, key, equals
            ):
                return True
    return False


@kernel
def find_events(
    codes: Positions,
    lines: Positions,
    mark: Positions,
    spans: Positions,
    pairs: Positions,
    counts: Positions,
    doubt: Flags,
) -> None:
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
        if count < 0 or may_repeat_a_key(codes, pairs, before, count):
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
        delimiter = codes[at] + 0 if pipe > at else 9
        return 0 if codes[pipe + 1] == _PIPE else delimiter, pipe + 1
    at += codes[at] == 48
    if not (1 < pipe - at <= 5 and codes[at] | 32 == 120):  # `x5E` or `0x5e`
        return 0, at
    value = 0
    for code in codes[at + 1 : pipe]:
        if not (48 <= code <= 57 or 97 <= code | 32 <= 102):
            return 0, at
        value = value * 16 + (code & 15) + 9 * (code > 57)
    return value if value < 128 else 0, pipe + 1


@inlined
def _word_end(codes: Positions, at: int, is_key: bool) -> int:
    while codes[_index(at)] > _SPACE:
        if is_key and (codes[_index(at)] == _EQUALS or codes[_index(at)] == _QUOTE):
            break
        at += 1
    return at


@inlined
def _find_logfmt_pairs(
    codes: Positions, at: int, end: int, pairs: Positions, count: int
) -> int:
    """Words before the first pair are passed over. Returns the new count, or -1."""
    before = count
    while at < end:
        if codes[_index(at)] == _SPACE:
            at += 1
            continue
        key = at
        start = stop = gap = at = _word_end(codes, at, True)
        if codes[_index(gap)] == _EQUALS and codes[_index(gap + 1)] == _QUOTE:
            start = stop = gap + 2
            while stop < end and codes[_index(stop)] != _QUOTE:
                if codes[_index(stop)] == _BACKSLASH:
                    stop += 1
                    if not _ESCAPED[codes[_index(stop)]]:
                        return -1
                stop += 1
            at = stop + 1
        elif codes[_index(gap)] == _EQUALS:
            start = gap + 1
            at = stop = _word_end(codes, start, False)
        if gap == key or at > end or (at < end and codes[_index(at)] != _SPACE):
            return -1
        if count > before or start > gap:
            note_pair(pairs, count, key, gap, start, stop)
            count += 1
    return count if count > before else -1


@kernel
def find_logfmt(
    codes: Positions,
    lines: Positions,
    spans: Positions,
    pairs: Positions,
    counts: Positions,
    doubt: Flags,
) -> None:
    for line in range(len(doubt)):
        start, before, count = lines[line], counts[line] + 0, -1
        if not doubt[line]:
            count = _find_logfmt_pairs(codes, start, lines[line + 1] - 1, pairs, before)
        stop = start
        if count < 0 or may_repeat_a_key(codes, pairs, before, count):
            doubt[line], count = True, before
        else:
            stop = pairs[0, before] + 0
            while stop > start and codes[stop - 1] == _SPACE:
                stop -= 1
        spans[0, 0, line], spans[1, 0, line], counts[line + 1] = start, stop, count


@kernel
def resolve_quoted(codes: Positions, pairs: Positions, count: int) -> None:
    """Resolve the escapes of logfmt's quoted values in place, which shortens those."""
    for pair in range(count):
        at, stop = pairs[2, pair] + 0, pairs[3, pair] + 0
        if at != pairs[1, pair] + 2:
            continue
        to = at
        while at < stop:
            code = codes[_index(at)]
            if code == _BACKSLASH:
                at += 1
                code = _ESCAPED[codes[_index(at)]]
            codes[_index(to)] = code
            at, to = at + 1, to + 1
        pairs[3, pair] = to


@inlined
def _pair_with(
    codes: Positions,
    pairs: Positions,
    row: int,
    among: tuple[int, int],
    text: Positions,
    start: int,
    stop: int,
) -> int:
    """The first pair whose key (`row` 0) or value (2) is `text[start:stop]`, or -1."""
    for pair in range(among[0], among[1]):
        at = pairs[row, pair]
        is_as_long = pairs[row + 1, pair] - at == stop - start
        if is_as_long and holds_at(codes, at, text, start, stop):
            return pair
    return -1


@kernel
def find_key(
    codes: Positions,
    pairs: Positions,
    counts: Positions,
    key: Positions,
    is_label: bool,
    spans: Positions,
    taken: Flags,
) -> None:
    """`spans` gets each line's value for a key, or for the key that has this label."""
    for line in range(len(counts) - 1):
        first, last = counts[line] + 0, counts[line + 1] + 0
        found, label = -1, first - 1
        if not is_label:
            found = _pair_with(codes, pairs, 0, (first, last), key, 0, len(key))
        while is_label:
            label = _pair_with(codes, pairs, 2, (label + 1, last), key, 0, len(key))
            if label < 0:
                break
            start, stop = pairs[0, label] + 0, pairs[1, label] - 5
            if stop >= start and holds_at(codes, stop, _LABEL, 0, 5):
                found = _pair_with(codes, pairs, 0, (first, last), codes, start, stop)
                break
        spans[0, line] = spans[1, line] = -1
        if found >= 0:
            spans[0, line], spans[1, line] = pairs[2, found], pairs[3, found]
            taken[found] = True
