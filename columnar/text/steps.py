"""Lines of literals and cells, such as access logs, for which pyarrow has no reader."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..kernels import inlined, kernel
from .arrays import layout_arrays
from .blocks import ArrowLines, Flags, Positions, Sieve
from .spans import _index, gather, holds_at, leap, words_of

_TEXT_STEP, _SKIP_STEP, _CELL_STEP, _FIXED_STEP, _LIST_STEP, _END_STEP = range(6)
_STEP_KINDS = ("text", "skip", "cell", "fixed", "list", "end")


@lru_cache(8)
def _step_tables(layout: Any) -> tuple[Positions, Flags, Positions]:
    """Each step's kind, least length and literal; the bytes that end its run; the literals."""
    steps, literals = [], b""
    ends = np.zeros((len(layout.steps), 256), bool)
    for number, (kind, text, least) in enumerate(layout.steps):
        literal = text.encode()
        steps.append(
            (_STEP_KINDS.index(kind), least, len(literals), len(literals + literal))
        )
        literals += literal
        ends[number, [letter.encode()[0] for letter in text]] = True
        if kind == "skip":
            ends[number] ^= True
        elif kind == "fixed":
            ends[number, :32] = ends[number, 127:] = True
    ends[:, 10] = True
    return np.array(steps, np.int64), ends, np.frombuffer(literals + b"\0", np.uint8)


@inlined
def _list_end(codes: Positions, at: int) -> int:
    start = at
    while True:
        while codes[_index(at)] != 32 and codes[_index(at)] != 10:
            at += 1
        if at == start or codes[_index(at)] == 10:
            return at
        if codes[_index(at - 1)] == 44:
            at += 1
        elif codes[_index(at + 1)] == 58 and codes[_index(at + 2)] == 32:
            at += 3
        else:
            return at


@kernel
def _follow_steps(
    codes: Positions,
    words: Positions,
    steps: Positions,
    ends: Flags,
    literals: Positions,
    spans: Positions,
    doubt: Flags,
) -> None:
    """`spans[0]` gets each cell's start by column and line, and `spans[1]` its stop.

    A lone `-` is null. No step passes an LF, and the last byte is one.
    """
    at = 0
    for line in range(len(doubt)):
        column = 0
        fits = not doubt[line] and codes[at] != 10
        for step in range(len(steps) if fits else 0):
            kind, least, start = steps[step, 0], steps[step, 1], at
            if kind == _END_STEP:
                if codes[_index(at)] == 10:
                    break
            elif kind == _TEXT_STEP:
                fits = holds_at(codes, at, literals, steps[step, 2], steps[step, 3])
                at += (steps[step, 3] - steps[step, 2]) * fits
            else:
                is_end = ends[step]
                if kind == _FIXED_STEP:
                    while at < start + least and not is_end[codes[_index(at)]]:
                        at += 1
                elif kind == _LIST_STEP:
                    at, least = _list_end(codes, at), 1
                else:
                    if kind == _CELL_STEP and steps[step, 3] - steps[step, 2] == 1:
                        at = leap(words, at, literals[steps[step, 2]])
                    while not is_end[codes[_index(at)]]:
                        at += 1
                fits = at - start >= least
                if kind != _SKIP_STEP:
                    is_dash = at == start + 1 and codes[_index(start)] == 45
                    spans[0, column, line] = -1 if is_dash else start
                    spans[1, column, line] = -1 if is_dash else at
                    column += 1
            if not fits:
                break
        if not fits or codes[at] != 10:
            doubt[line], column = True, 0
            while codes[_index(at)] != 10:
                at += 1
        for cell in range(column, spans.shape[1]):
            spans[0, cell, line] = spans[1, cell, line] = -1
        at += 1


@kernel
def _split_requests(
    codes: Positions, spans: Positions, column: int, http: Positions, doubt: Flags
) -> None:
    """Fill the last three columns for requests like `GET /a HTTP/1.1`, and doubt others."""
    first = spans.shape[1] - 3
    for line in range(len(doubt)):
        start, stop = spans[0, column, line], spans[1, column, line]
        if start < 0:
            continue
        at, last = start + 0, stop - 1
        while at < stop and 65 <= codes[_index(at)] <= 90:
            at += 1
        while last > at and codes[_index(last)] != 32:
            last -= 1
        if (
            start < at < last < stop - 5
            and (last > at + 2 or codes[at + 1] != 45)
            and codes[at] == 32
            and holds_at(codes, last + 1, http, 0, 5)
        ):
            spans[0, first, line], spans[1, first, line] = start, at
            spans[0, first + 1, line], spans[1, first + 1, line] = at + 1, last
            spans[0, first + 2, line], spans[1, first + 2, line] = last + 1, stop
        else:
            doubt[line] = True


class StepLines(ArrowLines):
    def _read_columns(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        layout, codes = self._layout, sieve.codes
        sieve.suspect_texts(layout.suspects, layout.comment)
        request = getattr(layout, "request", None)
        if layout.width == 1:  # a line of blanks is no record
            sieve.doubt |= codes[sieve.starts[:-1]] <= 32
        width = layout.width + 3 * (request is not None)
        spans = np.empty((2, width, sieve.count), np.int32)
        _follow_steps(codes, words_of(codes), *_step_tables(layout), spans, sieve.doubt)
        unread = np.count_nonzero(sieve.doubt)
        if request is not None:
            http = np.frombuffer(b"HTTP/", np.uint8)
            _split_requests(codes, spans, request, http, sieve.doubt)
        texts = gather(codes, spans)
        for whole, piece in getattr(layout, "joins", ()):
            pieces = (texts[at].fill_null("-") for at in (whole, piece))
            texts[whole] = pc.binary_join_element_wise(*pieces, " ")
        for source, cell in layout.fields:
            has_dashes = isinstance(source, int) and texts[source].null_count > unread
            if has_dashes and cell.blanks.get("-", "") is not None:
                texts[source] = texts[source].fill_null("-")
        return layout_arrays(
            layout, texts.__getitem__, sieve, schema, self._inputs, ["-"]
        )
