"""Lines of literals and cells, such as access logs, for which pyarrow has no reader."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from .text_arrays import layout_arrays
from .text_blocks import ArrowLines, Flags, Positions, Sieve
from .text_spans import _index, gather, holds_at, text_kernel

_TEXT_STEP, _SKIP_STEP, _CELL_STEP, _FIXED_STEP, _END_STEP = range(5)
_STEP_KINDS = ("text", "skip", "cell", "fixed", "end")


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


@text_kernel
def _follow_steps(
    codes: Positions,
    lines: Positions,
    steps: Positions,
    ends: Flags,
    literals: Positions,
    spans: Positions,
    doubt: Flags,
) -> None:
    """`spans[0]` gets each cell's start by column and line, and `spans[1]` its stop."""
    for line in range(len(doubt)):
        at, end = lines[line], lines[line + 1] - 1
        column = 0
        fits = not doubt[line]
        for step in range(len(steps) if fits else 0):
            kind, least, start = steps[step, 0], steps[step, 1], at
            if kind == _END_STEP:
                if at == end:
                    break
            elif kind == _TEXT_STEP:
                fits = holds_at(codes, at, literals, steps[step, 2], steps[step, 3])
                at += steps[step, 3] - steps[step, 2]
            else:
                limit = at + least if kind == _FIXED_STEP else end
                while at < limit and not ends[_index(step), codes[_index(at)]]:
                    at += 1
                fits = at - start >= least
                if kind != _SKIP_STEP:
                    spans[0, column, line], spans[1, column, line] = start, at
                    column += 1
            if not fits:
                break
        if not fits or at != end:
            doubt[line] = True
            for cell in range(column):
                spans[0, cell, line] = spans[1, cell, line] = -1


@text_kernel
def _split_requests(
    codes: Positions, spans: Positions, column: int, http: Positions, doubt: Flags
) -> None:
    """Fill the last three columns for requests like `GET /a HTTP/1.1`, and doubt others."""
    first = spans.shape[1] - 3
    for line in range(len(doubt)):
        start, stop = spans[0, column, line], spans[1, column, line]
        if stop - start < 2:
            continue
        at, last = start + 0, stop - 1
        while at < stop and 65 <= codes[_index(at)] <= 90:
            at += 1
        while last > at and codes[_index(last)] != 32:
            last -= 1
        if (
            start < at < last < stop - 5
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
        sieve.doubt |= np.diff(sieve.starts) == 1
        request = getattr(layout, "request", None)
        if layout.width == 1:  # a line of blanks is no record
            sieve.doubt |= codes[sieve.starts[:-1]] <= 32
        spans = np.full(
            (2, layout.width + 3 * (request is not None), sieve.count), -1, np.int32
        )
        _follow_steps(codes, sieve.starts, *_step_tables(layout), spans, sieve.doubt)
        if request is not None:
            _split_requests(
                codes, spans, request, np.frombuffer(b"HTTP/", np.uint8), sieve.doubt
            )
        cells = dict(layout.fields)

        def column(index: int) -> pa.Array:
            starts, stops = spans[:, index]
            blanks = cells[index].blanks
            if "-" in blanks and (dash := stops - starts == 1).any():
                dash &= codes[starts] == ord("-")
                if blanks["-"] is None:
                    starts[dash] = stops[dash] = -1
            texts = gather(codes, starts, stops)
            return texts if blanks.get("-") is None else texts.fill_null("-")

        return layout_arrays(layout, column, sieve, schema, self._inputs)
