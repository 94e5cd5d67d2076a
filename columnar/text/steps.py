"""Lines of literals and cells, such as access logs, for which pyarrow has no reader."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..kernels import first_bytes, inlined, kernel, load_byte, load_word, wrapping_sum
from .arrays import cell_values, field_arrays
from .blocks import Arrays, Flags, Positions, Sieve, Target
from .joined import JoinedLines
from .spans import _index, holds_at, leap, span_integers, span_texts
from .stamps import span_times

_TEXT_STEP, _SKIP_STEP, _CELL_STEP, _FIXED_STEP, _LIST_STEP, _END_STEP = range(6)
_STEP_KINDS = ("text", "skip", "cell", "fixed", "list", "end")
_BYTE_ONES = 0x0101010101010101
# A step with the literal that follows it, or with eight bytes of that as a word.
_STEP = np.dtype(
    [(name, np.int64) for name in ("kind", "least", "stop", "size", "word", "mask")]
)


@lru_cache(8)
def _step_tables(layout: Any) -> tuple[Positions, Flags]:
    """The steps, and for each the bytes that end its run. `stop` is that byte if it is one."""
    steps: list[list[int]] = []
    ends = []
    for kind, text, least in layout.steps:
        literal = text.encode()
        if kind != "text":
            stop = (literal or b"\n")[0] if kind == "cell" and len(literal) < 2 else -1
            steps.append([_STEP_KINDS.index(kind), least, stop, 0, 0, 0])
            firsts = {letter.encode()[0] for letter in text}
            ends.append(
                [(n in firsts) != (kind == "skip") or n == 10 for n in range(256)]
            )
            continue
        for at in range(0, len(literal), 8):
            if not steps or steps[-1][3]:
                steps.append([_TEXT_STEP, 0, -1, 0, 0, 0])
                ends.append([True] * 256)
            piece = literal[at : at + 8]
            words = (it.ljust(8, b"\0") for it in (piece, b"\xff" * len(piece)))
            steps[-1][3:] = len(piece), *np.frombuffer(b"".join(words), np.int64)
    return np.array(list(map(tuple, steps)), _STEP), np.array(ends)


@inlined
def _word_at(codes: Positions, at: int) -> int:
    """Zeros stand for what is past the end."""
    if at + 8 <= len(codes):
        return load_word(codes, at)
    word = 0
    for place in range(len(codes) - at):
        word |= load_byte(codes, at + place) << 8 * place
    return word


@inlined
def _is_printable(codes: Positions, at: int, size: int) -> bool:
    """Whether that many bytes are ASCII, and no control characters."""
    for done in range(0, size, 8):
        word = _word_at(codes, at + done)
        marks = (
            word | wrapping_sum(word, _BYTE_ONES) | wrapping_sum(word, -32 * _BYTE_ONES)
        )
        if first_bytes(marks & ~(127 * _BYTE_ONES), size - done):
            return False
    return True


@inlined
def _list_end(codes: Positions, at: int) -> int:
    start = at
    while True:
        at = leap(codes, at, 32)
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
    codes: Positions, steps: Positions, ends: Flags, spans: Positions, doubt: Flags
) -> None:
    """`spans[0]` gets each cell's start by column and line, and `spans[1]` its stop.

    A lone `-` is null. No step passes an LF, and the last byte is one.
    """
    at = 0
    for number in range(len(doubt)):
        column, line = 0, _index(number)
        fits = not doubt[line] and codes[_index(at)] != 10
        for index in range(len(steps) if fits else 0):
            step, start = steps[_index(index)], at
            kind = step["kind"]
            if step["stop"] >= 0:
                at = leap(codes, at, step["stop"])
            elif kind == _END_STEP:
                if codes[_index(at)] == 10:
                    break
            elif kind == _FIXED_STEP:
                at += step["least"] * _is_printable(codes, at, step["least"])
            elif kind == _LIST_STEP:
                at = _list_end(codes, at)
            else:
                while not ends[_index(index), codes[_index(at)]]:
                    at += 1
            fits = at - start >= step["least"]
            fits &= _word_at(codes, at) & step["mask"] == step["word"]
            if not fits:
                break
            if _CELL_STEP <= kind < _END_STEP:
                is_dash = (at == start + 1) & (codes[_index(start)] == 45)
                spans[0, _index(column), line] = -1 if is_dash else start
                spans[1, _index(column), line] = -1 if is_dash else at
                column += 1
            at += step["size"]
        if not fits or codes[_index(at)] != 10:
            doubt[line], column, at = True, 0, leap(codes, at, 10)
        for unread in range(column, spans.shape[1]):
            spans[0, _index(unread), line] = spans[1, _index(unread), line] = -1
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


class StepLines(JoinedLines):
    def _rest_column(self) -> str | None:
        return self._layout.rest or None

    def _read_columns(self, sieve: Sieve, target: Target) -> Arrays | None:
        layout, codes = self._layout, sieve.codes
        sieve.suspect_texts(layout.suspects)
        if layout.width == 1:  # a line of blanks is no record
            sieve.doubt |= codes[sieve.starts[:-1]] <= 32
        has_parts = any(at >= layout.width for at, _ in target.sources(layout, sieve))
        width = layout.width + 3 if has_parts else layout.width
        spans = np.empty((2, width, sieve.count), np.int32)
        _follow_steps(codes, *_step_tables(layout), spans, sieve.doubt)
        unread = np.count_nonzero(sieve.doubt)
        if has_parts:
            http = np.frombuffer(b"HTTP/", np.uint8)
            _split_requests(codes, spans, layout.request, http, sieve.doubt)
        joins = getattr(layout, "joins", ())

        def values_of(at: int, cell: Any, type: pa.DataType, doubt: Flags) -> pa.Array:
            pieces = [piece for whole, piece in joins if whole == at]
            own, values = spans[:, at], None
            is_dash_null = cell.blanks.get("-", "") is None
            has_dashes = not is_dash_null and np.count_nonzero(own[0] < 0) > unread
            if not (pieces or has_dashes or cell.blanks.keys() - {"-", ""}):
                values = span_integers(cell, codes, own, type)
                values = values or span_times(cell, codes, own, type, doubt)
            if values:
                return values
            texts, *others = (span_texts(codes, *spans[:, it]) for it in (at, *pieces))
            if others:
                texts = pc.binary_join_element_wise(texts, *others, " ")
            if has_dashes or others:
                texts = texts.fill_null("-")
            return cell_values(cell, texts, type, doubt, ["-"], sieve.has_escapes(cell))

        return field_arrays(layout, values_of, sieve, target, self._inputs)
