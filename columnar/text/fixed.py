"""Fixed-width lines, a column at a time. Plain numbers are read straight from the input."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.text.fixed import SURE_BUT_FOR_LONE_DIGIT, UNSURE_END
from ..kernels import inlined, kernel, load_word
from .arrays import cell_values, field_arrays
from .blocks import Arrays, ArrowLines, Flags, Part, Positions, Sieve, Target
from .spans import _index, span_texts

_NUMBER, _BLANK, _OTHER = range(3)
_POWERS = 10 ** np.arange(19, dtype=np.int64)
_EIGHT_SPACES = 0x2020202020202020


@kernel
def _find_offsets(
    codes: Positions,
    starts: Positions,
    ends: Positions,
    positions: Positions,
    is_ascii: bool,
    offsets: Positions,
    lengths: Positions,
) -> None:
    """Where each line has each of the ascending `positions`, and its length, in characters."""
    if is_ascii:
        for number in range(len(positions)):
            for line in range(len(starts)):
                offsets[number, line] = min(
                    starts[line] + positions[number], ends[line]
                )
        for line in range(len(starts)):
            lengths[line] = ends[line] - starts[line]
        return
    for line in range(len(starts)):
        at, end, count = starts[line] + 0, ends[line], 0
        for number in range(len(positions) + 1):
            while at < end and (number == len(positions) or count < positions[number]):
                at += 1
                count += codes[_index(at)] & 0xC0 != 0x80
            if number < len(positions):
                offsets[number, line] = at
        lengths[line] = count


@inlined
def _after_spaces(codes: Positions, at: int, stop: int) -> int:
    while at < stop and codes[_index(at)] == 32:
        at += 1
    return at


@kernel
def _find_blanks(
    codes: Positions, starts: Positions, stops: Positions, blank: Flags
) -> None:
    for line in range(len(starts)):
        blank[line] = _after_spaces(codes, starts[line] + 0, stops[line]) == stops[line]


@kernel
def _trim_spans(codes: Positions, starts: Positions, stops: Positions) -> None:
    for line in range(len(starts)):
        stop = stops[line] + 0
        at = _after_spaces(codes, starts[line] + 0, stop)
        while stop - 8 > at and load_word(codes, stop - 8) == _EIGHT_SPACES:
            stop -= 8
        while stop > at and codes[_index(stop - 1)] == 32:
            stop -= 1
        starts[line], stops[line] = at, stop


@kernel
def _read_numbers(
    codes: Positions,
    starts: Positions,
    stops: Positions,
    implied: int,
    scale: int,
    limits: Positions,
    powers: Positions,
    values: Positions,
    floats: Positions,
    states: Positions,
) -> None:
    """`values` gets each number times 10**`scale`. Without a scale, `floats` gets it."""
    for line in range(len(starts)):
        stop = stops[line] + 0
        at = _after_spaces(codes, starts[line] + 0, stop)
        values[line] = 0
        if at == stop:
            states[line] = _BLANK
            continue
        is_negative = codes[_index(at)] == 45
        at += is_negative or (codes[_index(at)] == 43 and limits[0] < 0)
        first, point, value = at, -1, 0
        while at < stop:
            digit = int(np.int64(codes[_index(at)])) - 48
            if 0 <= digit <= 9:
                value = value * 10 + digit
            elif digit == -2 and point < 0 and scale:
                point = at
            else:
                break
            at += 1
        digits = at - first - (point >= 0)
        places = implied if point < 0 else at - point - 1
        states[line] = _OTHER
        if not digits or _after_spaces(codes, at, stop) < stop:
            continue
        if is_negative:
            if not value:
                continue
            value = -value
        if scale < 0:
            if digits <= 15 and places <= 18:  # both are exact, so one rounding
                floats[line], states[line] = value / powers[places], _NUMBER
        elif places <= scale and digits + scale - places <= 18:
            value *= powers[scale - places]
            if limits[0] <= value <= limits[1]:
                values[line], states[line] = value, _NUMBER


class _Cut:
    """Some lines of a sieve, and where each has the given positions."""

    def __init__(self, sieve: Sieve, lines: Positions, positions: set[int]) -> None:
        self.codes = sieve.codes
        starts, ends = sieve.starts[:-1], sieve.starts[1:] - 1
        if len(lines) < sieve.count:
            starts, ends = starts[lines], ends[lines]
        ordered = sorted({0, *positions})
        offsets = np.empty((len(ordered), len(lines)), np.int32)
        self.lengths = np.empty(len(lines), np.int64)
        _find_offsets(
            self.codes,
            starts,
            ends,
            np.array(ordered),
            sieve.is_ascii,
            offsets,
            self.lengths,
        )
        self.at = dict(zip(ordered, offsets))
        self.ends = ends.astype(np.int32)

    def is_blank_from(self, position: int) -> Flags:
        blank = np.empty(len(self.ends), bool)
        _find_blanks(self.codes, self.at[position], self.ends, blank)
        return blank

    def holds(self, position: int, tag: str) -> Flags:
        found: Flags = self.lengths >= position + len(tag)
        for place, code in enumerate(tag.encode()):
            found &= self.codes.take(self.at[position] + place, mode="clip") == code
        return found

    def texts(self, column: Any) -> pa.Array:
        spans = self.at[column.start].copy(), self.at[column.stop].copy()
        if column.trim:
            _trim_spans(self.codes, *spans)
        return span_texts(self.codes, *spans)

    def numbers(self, column: Any, cell: Any, type: pa.DataType, doubt: Flags) -> Any:
        """An array, or None where the cell is no number or too many are not plain ones."""
        number = cell.number if hasattr(cell, "places") else cell
        if cell.blanks not in ({}, {"": None}):
            return None
        if number.kind == "integer" and pa.types.is_integer(type):
            scale, low, high = 0, number.low, min(number.high, 10**18)
        elif number.kind == "decimal" and pa.types.is_decimal128(type):
            high = 10 ** min(type.precision, 18) - 1
            scale, low = type.scale, -high
        elif number.kind == "float":
            scale, low, high = -1, -1, 1
        else:
            return None
        values, states = np.empty(len(doubt), np.int64), np.empty(len(doubt), np.uint8)
        floats = values.view(np.float64)
        source = self.codes, self.at[column.start], self.at[column.stop]
        implied, limits = getattr(cell, "places", 0), np.array([low, high])
        _read_numbers(*source, implied, scale, limits, _POWERS, values, floats, states)
        valid = None
        if states.any():
            unread = states == _OTHER if cell.blanks else states != _NUMBER
            if np.count_nonzero(unread & ~doubt) > len(doubt) // 64:
                return None
            doubt |= unread
            valid = pa.py_buffer(np.packbits(states == _NUMBER, bitorder="little"))
        if number.kind == "decimal":
            values = np.stack((values, values >> 63), 1)
        else:
            values = (floats if scale else values).astype(
                type.to_pandas_dtype(), copy=False
            )
        return pa.Array.from_buffers(type, len(doubt), [valid, pa.py_buffer(values)])


class FixedLines(ArrowLines):
    def _read_parts(self, sieve: Sieve) -> list[Part] | None:
        if sieve.count == 1:  # it may have no line end
            return None
        kinds = self._layout.kinds
        sieve.suspect_texts(self._layout.suspects)
        everything = sieve.lines
        if len(kinds) == 1 and not kinds[0].tag:
            groups = [everything]
        else:
            cut = _Cut(sieve, everything, {kind.tag_start for kind in kinds})
            left, groups = np.ones(sieve.count, bool), []
            for kind in kinds:
                own = left & cut.holds(kind.tag_start, kind.tag)
                left &= ~own
                groups.append(np.flatnonzero(own))
            sieve.doubt |= left
        parts = []
        for kind, lines in zip(kinds, groups):
            if kind.record is None:
                sieve.doubt[lines] = True
                continue
            sieve.lines, target = lines, self._target(kind.record)
            columns = self._read_kind(kind, sieve, target) if len(lines) else None
            if columns is None:
                sieve.doubt[lines] = True
                lines, columns = lines[:0], {}
            parts.append(Part(kind.record, lines, columns))
        return parts

    def _read_kind(self, kind: Any, sieve: Sieve, target: Target) -> Arrays | None:
        used = target.sources(kind, sieve)
        edges = {edge for at, _ in used for edge in kind.places[at][:2]}
        cut = _Cut(sieve, sieve.lines, {kind.full, *edges})
        unsure = cut.is_blank_from(0)
        if (cut.lengths != kind.full).any():
            ends = np.frombuffer(kind.ends, np.uint8).take(cut.lengths, mode="clip")
            unsure |= ends == UNSURE_END
            if SURE_BUT_FOR_LONE_DIGIT in kind.ends:
                ones, tens = (cut.codes[cut.ends - n] - np.uint8(48) for n in (1, 2))
                unsure |= (ends == SURE_BUT_FOR_LONE_DIGIT) & (ones < 10) & (tens > 9)
            is_longer = cut.lengths > kind.full
            unsure |= is_longer if kind.length else ~cut.is_blank_from(kind.full)
        if not sieve.is_ascii and kind.unit != "characters":
            sizes = cut.ends - cut.at[0]
            is_unclear = sizes > cut.lengths
            if not kind.unit:  # then only a line that may be full in bytes
                is_utf8 = self._codec == "utf-8"
                is_unclear &= sizes == kind.full if is_utf8 else cut.lengths < kind.full
            unsure |= is_unclear
        sieve.doubt[sieve.lines[unsure]] = True

        def values(index: int, cell: Any, type: pa.DataType, doubt: Flags) -> pa.Array:
            doubt |= unsure
            column = kind.places[index]
            numbers = cut.numbers(column, cell, type, doubt)
            if numbers is not None:
                return numbers
            texts = cut.texts(column)
            if not sieve.is_ascii and sieve.doubt.any():  # those may not be UTF-8
                texts = pc.if_else(sieve.doubt[sieve.lines], None, texts)
            return cell_values(cell, texts, type, doubt)

        return field_arrays(kind, values, sieve, target, self._inputs)
