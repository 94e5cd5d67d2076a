"""The usual syslog lines into Arrow: RFC 5424, and a time, a host and `app[pid]: `."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.text.logs.syslog import SYSLOG_TIME
from ..kernels import inlined, kernel
from .arrays import as_flags, cell_values, with_absent
from .blocks import Arrays, Flags, Positions, Sieve, Target
from .joined import JoinedLines
from .pair_kernels import may_repeat_a_key, note_pair
from .spans import _index, leap, pair_map, span_texts
from .stamps import span_times

_TIME, _HOST, _APP, _PID, _MESSAGE_ID, _MESSAGE = range(6)
_LF, _BLANK, _DASH, _COLON, _OPEN, _CLOSE, _IS, _QUOTES = b'\n -:[]="'
_ENDS_APP = np.array([code in b" :[\n" for code in range(256)])
_ENDS_NAME = np.array([code in b' ]="\n' for code in range(256)])
_ENDS_DIGITS = np.array([not 48 <= code <= 57 for code in range(256)])


@inlined
def _run_end(codes: Positions, at: int, ends: Flags) -> int:
    while not ends[codes[_index(at)]]:
        at += 1
    return at


@inlined
def _read_priority(codes: Positions, at: int) -> tuple[int, int]:
    """The number or -1, and where the rest starts."""
    if codes[_index(at)] != 60:
        return -1, at
    stop, number = _run_end(codes, at + 1, _ENDS_DIGITS), 0
    if not 1 < stop - at <= 4 or codes[stop] != 62:
        return -1, at
    for place in range(at + 1, stop):
        number = number * 10 + codes[_index(place)] - 48
    return (number, stop + 1) if number < 192 else (-1, at)


@inlined
def _find_classic(
    codes: Positions, at: int, end: int, spans: Positions, line: int
) -> int:
    """Returns where the message starts, or -1."""
    if end - at < 20:
        return -1
    stop = leap(codes, at + 14, _BLANK)
    is_named = codes[at + 3] == _BLANK and codes[at + 9] == _COLON
    if stop == end or not (is_named or codes[at + 10] == 84):
        return -1
    spans[0, _TIME, line], spans[1, _TIME, line] = at, stop
    at, stop = stop + 1, leap(codes, stop + 1, _BLANK)
    may_be_year = stop - at == 4 and codes[at] <= 57
    may_be_offset = stop - at > 2 and codes[at] <= _DASH
    if not at < stop < end or codes[stop - 1] == _COLON or may_be_year or may_be_offset:
        return -1
    spans[0, _HOST, line], spans[1, _HOST, line] = at, stop
    at, stop = stop + 1, _run_end(codes, stop + 1, _ENDS_APP)
    if stop == at:
        return -1
    spans[0, _APP, line], spans[1, _APP, line] = at, stop
    if codes[stop] == _OPEN:
        at, stop = stop + 1, _run_end(codes, stop + 1, _ENDS_DIGITS)
        if stop == at or codes[stop] != _CLOSE:
            return -1
        spans[0, _PID, line], spans[1, _PID, line] = at, stop
        stop += 1
    return stop + 2 if codes[stop] == _COLON and codes[stop + 1] == _BLANK else -1


@inlined
def _find_modern(codes: Positions, at: int, spans: Positions, line: int) -> int:
    """Returns where the structured data starts, or -1."""
    for column in range(_MESSAGE):
        stop = leap(codes, at, _BLANK)
        if stop == at or codes[stop] == _LF:
            return -1
        if stop > at + 1 or codes[at] != _DASH:
            spans[0, column, line], spans[1, column, line] = at, stop
        at = stop + 1
    return at


@inlined
def _find_element(
    codes: Positions, at: int, pairs: Positions, count: int
) -> tuple[int, int]:
    """From after its id. Returns where it ends or -1, and the new count of pairs."""
    before = count
    while codes[at] == _BLANK:
        gap = _run_end(codes, at + 1, _ENDS_NAME)
        if gap == at + 1 or codes[gap] != _IS or codes[gap + 1] != _QUOTES:
            return -1, before
        stop = leap(codes, gap + 2, _QUOTES)
        if codes[stop] == _LF:
            return -1, before
        for place in range(gap + 2, stop):
            if codes[_index(place)] == 92:
                return -1, before
        note_pair(pairs, count, at + 1, gap, gap + 2, stop)
        at, count = stop + 1, count + 1
    if codes[at] != _CLOSE or may_repeat_a_key(codes, pairs, before, count):
        return -1, before
    return at + 1, count


@kernel
def _find_messages(
    codes: Positions,
    priorities: Positions,
    spans: Positions,
    counts: Positions,
    elements: Positions,
    pairs: Positions,
    doubt: Flags,
) -> None:
    """`counts` gets the number of elements before each line.

    The rows of `elements` are where an id starts and stops, and the number of pairs before it.
    """
    start = elements[2, 0] = 0
    for line in range(len(doubt)):
        end = leap(codes, start, _LF)
        before = count = counts[line] + 0
        for column in range(_MESSAGE):
            spans[0, column, line] = spans[1, column, line] = -1
        priorities[line], at = _read_priority(codes, start)
        if doubt[line]:
            at = -1
        elif codes[at] == 49 and codes[at + 1] == _BLANK:
            at = _find_modern(codes, at + 2, spans, line)
            is_nil = at >= 0 and codes[at] == _DASH
            while at >= 0 and codes[at] == _OPEN:
                stop = _run_end(codes, at + 1, _ENDS_NAME)
                elements[0, count], elements[1, count] = at + 1, stop
                after, found = _find_element(codes, stop, pairs, elements[2, count] + 0)
                at, count = after if stop > at + 1 else -1, count + 1
                elements[2, count] = found
            at += is_nil
            is_read = at >= 0 and (is_nil or count > before)
            if not is_read or may_repeat_a_key(codes, elements, before, count):
                at = -1
            elif at < end:
                at = at + 1 if codes[at] == _BLANK else -1
        else:
            at = _find_classic(codes, at, end, spans, line)
        if at < 0:
            doubt[line], count = True, before
            spans[:, :, line] = -1
        else:
            spans[0, _MESSAGE, line], spans[1, _MESSAGE, line] = at, end
        counts[line + 1], start = count, end + 1


class SyslogLines(JoinedLines):
    def _rest_column(self) -> str:
        return "message"

    def _read_columns(self, sieve: Sieve, target: Target) -> Arrays | None:
        codes, doubt, count = sieve.codes, sieve.doubt, sieve.count
        priorities, counts = np.empty(count, np.int16), np.zeros(count + 1, np.int32)
        spans = np.empty((2, 6, count), np.int32)
        # For as many as could be. Most of that memory is never touched.
        elements = np.empty((3, len(codes) // 3 + 2), np.int32)
        pairs = np.empty((4, len(codes) // 5 + 1), np.int32)
        _find_messages(codes, priorities, spans, counts, elements, pairs, doubt)
        if self._layout.cells[0].kind == "text":  # which takes anything for a time
            times = span_texts(codes, *spans[:, _TIME])
            fits = pc.match_substring_regex(times, f"^(?:{SYSLOG_TIME})$")
            doubt |= as_flags(pc.invert(fits))
        columns = {
            name: pa.array(part.astype(np.uint8), mask=priorities < 0)
            for name, part in (
                ("facility", priorities >> 3),
                ("severity", priorities & 7),
            )
            if name in target.chosen
        }
        for at, cell in enumerate(self._layout.cells):
            field, own = target.schema.field(2 + at), spans[:, at]
            if target.needs(field.name, cell, sieve):
                values = span_times(cell, codes, own, field.type, doubt)
                values = values or cell_values(
                    cell, span_texts(codes, *own), field.type, doubt
                )
                columns[field.name] = with_absent(values, cell.absent)
        if "data" in target.chosen:
            firsts = elements[2, : counts[-1] + 1].copy()
            columns["data"] = pa.MapArray.from_arrays(
                counts,
                span_texts(codes, *elements[:2, : counts[-1]]),
                pair_map(codes, pairs[:, : firsts[-1]], firsts),
                mask=pa.array(counts[1:] == counts[:-1]),
            )
        if "message" in target.chosen:
            columns["message"] = span_texts(codes, *spans[:, _MESSAGE])
        return columns
