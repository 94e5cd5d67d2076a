"""CEF, LEEF and logfmt into Arrow: a header, the typed keys, and a map of the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.text.cells import CELL_ERRORS
from ..kernels import allocate
from .arrays import as_flags, cell_values, with_absent
from .blocks import Arrays, Flags, Positions, Sieve, Target
from .pair_kernels import find_events, find_key, find_logfmt, resolve_quoted
from .spans import pair_map, span_texts
from .survey import KernelLines

_MOST_FORMATS = 16  # of times in a block


class PairLines(KernelLines):
    KEYS: ClassVar[Sequence[tuple[str, bool, Any]]]

    def _scan(
        self, sieve: Sieve, spans: Positions, pairs: Positions, counts: Positions
    ) -> Positions:
        """Returns the bytes that the spans are of."""
        raise NotImplementedError

    def _read_columns(self, sieve: Sieve, target: Target) -> Arrays | None:
        *fields, rest = target.schema
        width = len(fields) - len(self.KEYS)
        spans = np.empty((2, width, sieve.count), np.int32)
        most = len(sieve.data) // 2 + 1  # few of their pages are touched
        pairs = allocate(4 * most, np.int32).reshape(4, most)
        counts = np.zeros(sieve.count + 1, np.int32)
        codes = self._scan(sieve, spans, pairs, counts)
        columns = {
            field.name: span_texts(codes, *spans[:, at]).cast(field.type)
            for at, field in enumerate(fields[:width])
            if field.name in target.chosen
        }
        taken: Flags = np.zeros(counts[-1], bool)

        def spans_of(key: str, is_label: bool, taken: Flags) -> Positions:
            found = np.empty((2, sieve.count), np.int32)
            name = np.frombuffer(key.encode(), np.uint8)
            find_key(codes, pairs, counts, name, is_label, found, taken)
            return found

        for (key, is_label, cell), field in zip(self.KEYS, fields[width:]):
            found, type = spans_of(key, is_label, taken), field.type
            if not target.needs(field.name, cell, sieve):
                continue
            texts = span_texts(codes, *found)
            if codes is not sieve.codes and cell.kind != "text":  # those expect no LF
                is_broken = pc.match_substring(texts, "\n")
                sieve.doubt |= as_flags(is_broken)
                texts = pc.if_else(is_broken, None, texts)
            if not hasattr(cell, "cell_for"):
                values = cell_values(cell, texts, type, sieve.doubt)
            elif key == "devTime":
                found = spans_of("devTimeFormat", False, taken.copy())
                formats = span_texts(codes, *found).fill_null("")
                values = _times_by_format(cell, texts, formats, type, sieve.doubt)
            else:
                values = _event_times(cell, texts, "", type, sieve.doubt)
            columns[field.name] = with_absent(values, cell.absent)
        if rest.name in target.chosen:
            left = pairs[:, : counts[-1]]
            if self.KEYS:
                left = left.compress(~taken, axis=1)
                counts -= np.concatenate(([0], np.cumsum(taken, dtype=np.int32)))[
                    counts
                ]
            columns[rest.name] = pair_map(codes, left, counts)
        return columns


def _event_times(
    cell: Any, texts: pa.Array, format: str, type: pa.DataType, doubt: Flags
) -> pa.Array:
    """Those that are written in another way than the first are doubtful."""
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), type)
    first = texts[pc.index(texts.is_valid(), True).as_py()].as_py()
    try:
        chosen = cell.cell_for(first, format)
    except CELL_ERRORS:
        doubt |= as_flags(texts.is_valid())
        return pa.nulls(len(texts), type)
    doubt |= as_flags(pc.not_equal(pc.ascii_is_decimal(texts), first.isdigit()))
    if chosen.kind == "epoch":
        digits = 13 if chosen.millis else 10
        doubt |= as_flags(pc.not_equal(pc.binary_length(texts), digits))
    return cell_values(chosen, texts, type, doubt)


def _times_by_format(
    cell: Any, texts: pa.Array, formats: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    values, encoded = pa.nulls(len(texts), type), formats.dictionary_encode()
    doubt |= encoded.indices.to_numpy() >= _MOST_FORMATS
    for number, format in enumerate(encoded.dictionary[:_MOST_FORMATS].to_pylist()):
        mask = pc.equal(encoded.indices, number)
        own = _event_times(cell, pc.if_else(mask, texts, None), format, type, doubt)
        values = pc.if_else(mask, own, values)
    return values


class CefLines(PairLines):
    MARK = b"CEF:"

    def _scan(
        self, sieve: Sieve, spans: Positions, pairs: Positions, counts: Positions
    ) -> Positions:
        sieve.suspect_texts(["\\"])
        mark = np.frombuffer(self.MARK, np.uint8)
        find_events(sieve.codes, sieve.starts, mark, spans, pairs, counts, sieve.doubt)
        return sieve.codes


class LeefLines(CefLines):
    MARK = b"LEEF:"


class LogfmtLines(PairLines):
    def _scan(
        self, sieve: Sieve, spans: Positions, pairs: Positions, counts: Positions
    ) -> Positions:
        find_logfmt(sieve.codes, sieve.starts, spans, pairs, counts, sieve.doubt)
        if "\\" in sieve.lacking:
            return sieve.codes
        codes = sieve.codes.copy()
        resolve_quoted(codes, pairs, int(counts[-1]))
        codes.flags.writeable = False  # as the other kernels are compiled for
        return codes
