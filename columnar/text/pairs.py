"""CEF, LEEF and logfmt into Arrow: a header, the typed keys, and a map of the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.text.cells import CELL_ERRORS
from .arrays import as_flags, cell_values
from .blocks import Flags, Positions, Sieve
from .pair_kernels import find_events, find_key, find_logfmt
from .spans import gather, pair_map, with_absent
from .survey import KernelLines

_MOST_FORMATS = 16  # of times in a block


class PairLines(KernelLines):
    KEYS: ClassVar[Sequence[tuple[str, bool, Any]]]

    def _scan(
        self, sieve: Sieve, spans: Positions, pairs: Positions, counts: Positions
    ) -> None:
        raise NotImplementedError

    def _read_columns(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        codes, width = sieve.codes, len(schema) - 1 - len(self.KEYS)
        sieve.suspect_texts(["\\"])
        spans = np.empty((2, width, sieve.count), np.int32)
        pairs = np.empty((4, len(codes) // 2 + 1), np.int32)  # most is never touched
        counts = np.zeros(sieve.count + 1, np.int32)
        self._scan(sieve, spans, pairs, counts)
        columns = list(map(pa.Array.cast, gather(codes, spans), schema.types))
        taken: Flags = np.zeros(counts[-1], bool)

        def texts_of(key: str, is_label: bool, taken: Flags) -> pa.Array:
            found = np.empty((2, 1, sieve.count), np.int32)
            name = np.frombuffer(key.encode(), np.uint8)
            find_key(codes, pairs, counts, name, is_label, found.reshape(2, -1), taken)
            return gather(codes, found)[0]

        for (key, is_label, cell), type in zip(self.KEYS, schema.types[width:]):
            texts = texts_of(key, is_label, taken)
            if not hasattr(cell, "cell_for"):
                values = cell_values(cell, texts, type, sieve.doubt)
            elif key == "devTime":
                formats = texts_of("devTimeFormat", False, taken.copy()).fill_null("")
                values = _times_by_format(cell, texts, formats, type, sieve.doubt)
            else:
                values = _event_times(cell, texts, "", type, sieve.doubt)
            columns.append(with_absent(values, texts, cell.absent))
        left = pairs[:, : counts[-1]]
        if self.KEYS:
            left = left.compress(~taken, axis=1)
            counts -= np.concatenate(([0], np.cumsum(taken, dtype=np.int32)))[counts]
        return [*columns, pair_map(codes, left, counts)]


def _event_times(
    cell: Any, texts: pa.Array, format: str, type: pa.DataType, doubt: Flags
) -> pa.Array:
    """Those that are written in another way than the first are doubtful."""
    is_empty = pc.equal(texts, "")
    if cell.absent is not None:
        doubt |= as_flags(is_empty)
    texts = pc.if_else(is_empty, None, texts)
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
        doubt |= as_flags(
            pc.equal(pc.equal(pc.binary_length(texts), 10), chosen.millis)
        )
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
    ) -> None:
        mark = np.frombuffer(self.MARK, np.uint8)
        find_events(sieve.codes, sieve.starts, mark, spans, pairs, counts, sieve.doubt)


class LeefLines(CefLines):
    MARK = b"LEEF:"


class LogfmtLines(PairLines):
    def _scan(
        self, sieve: Sieve, spans: Positions, pairs: Positions, counts: Positions
    ) -> None:
        find_logfmt(sieve.codes, sieve.starts, spans, pairs, counts, sieve.doubt)
