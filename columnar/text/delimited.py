"""Delimited lines through pyarrow's CSV reader, which here only cuts them into strings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from .arrays import are_plainly_good, as_flags, cell_values, field_arrays
from .blocks import Arrays, ArrowLines, Flags, Positions, Sieve, Target


def one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


class DelimitedLines(ArrowLines):
    def _read_columns(self, sieve: Sieve, target: Target) -> Arrays | None:
        layout = self._layout
        separator = layout.separator
        if len(separator) > 1 or not separator.isascii() or separator in "\r\0":
            return None
        if layout.fewest > 1 and separator.encode() not in sieve.data:
            return None
        if layout.width == 1:  # a line of blanks is no record
            sieve.doubt |= sieve.codes[sieve.starts[:-1]] <= 32
        if getattr(layout, "trailing", False):
            sieve.doubt |= sieve.codes[sieve.starts[1:] - 2] != ord(separator)
        sieve.suspect_texts({*layout.suspects, "\r"})
        if not hasattr(layout, "squeeze"):
            return self._convert_cut(sieve, target)
        squeezed = Sieve(layout.squeeze(sieve.data.decode("latin-1")).encode("latin-1"))
        squeezed.doubt = sieve.doubt
        columns = self._convert_cut(squeezed, target)
        sieve.lines = squeezed.lines
        return columns

    def _convert_cut(self, sieve: Sieve, target: Target) -> Arrays | None:
        layout = self._layout
        quoted = hasattr(layout, "reader") and b'"' in sieve.data
        table, used = None, target.sources(layout, sieve)
        kept, nulls = {at for at, _ in used}, _null_texts(cell for _, cell in used)
        if spellings := getattr(layout, "spellings", None):  # of a repeated header
            kept.add(min(layout.bound))
        if not quoted or _has_plain_quotes(sieve, ord(layout.separator)):
            table = self._cut(sieve, quoted, kept, nulls)
        if table is None:
            separators = sieve.places_of(ord(layout.separator))
            if quoted:
                quotes = _paired_quotes(sieve, ord(layout.separator))
                separators = separators[np.searchsorted(quotes, separators) & 1 == 0]
            sieve.doubt |= sieve.count_in_lines(separators) != layout.width - 1
            table = self._cut(sieve, quoted, kept, nulls)
        if table is None:
            return None
        if spellings:
            texts = one_array(table[str(min(layout.bound))]).view(pa.binary())
            names = [it.encode("utf-8", "surrogatepass") for it in spellings]
            is_named = as_flags(pc.is_in(texts, pa.array(names)))
            if nulls & spellings:
                is_named = is_named | as_flags(texts.is_null())
            sieve.doubt[sieve.lines[is_named]] = True

        named = zip(layout.fields, target.schema.names)
        chosen = {at for (at, _), name in named if name in target.chosen}

        def values(at: int, cell: Any, type: pa.DataType, doubt: Flags) -> pa.Array:
            texts = one_array(table[str(at)])
            if at not in chosen and are_plainly_good(cell, texts):
                return None
            return cell_values(cell, texts, type, doubt, nulls, sieve.has_escapes(cell))

        return field_arrays(layout, values, sieve, target, self._inputs)

    def _cut(self, sieve: Sieve, quoted: bool, kept: set[int], nulls: set[str]) -> Any:
        """A table of strings with a row for each sure line, or None."""
        layout, data = self._layout, sieve.sure_lines()
        names = list(map(str, kept or [0]))  # to the reader, none means all
        reading = arrow_csv.ReadOptions(
            column_names=list(map(str, range(layout.width))),
            use_threads=self._threads > 1,
            block_size=len(data) // self._threads + 1,
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=layout.separator, quote_char=quoted and '"'
        )
        converting = arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=names,
            null_values=[it.encode("utf-8", "surrogatepass") for it in nulls],
            strings_can_be_null=bool(nulls),
        )
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data), reading, parsing, converting
            )
        except pa.ArrowInvalid:
            return None
        return table if table.num_rows == len(sieve.lines) else None


def _null_texts(cells: Iterable[Any]) -> set[str]:
    """The texts that mean None in every column. The reader makes them null at no cost."""
    blanks = [{k for k, v in cell.blanks.items() if v is None} for cell in cells]
    return set.intersection(*blanks) if blanks else set()


def _stray_quotes(codes: Positions, quotes: Positions, separator: int) -> Positions:
    """Those that neither stand at the edge of a cell nor are doubled. They come in pairs."""
    outside = quotes.copy()
    outside[0::2] -= 1
    outside[1::2] += 1
    beside = codes.take(outside)
    is_stray: Flags = (beside != separator) & (beside != ord('"')) & (beside != 10)
    return quotes[is_stray]


def _has_plain_quotes(sieve: Sieve, separator: int) -> bool:
    """If so, a cell with a line break shows in the number of rows."""
    if sieve.doubt.any():
        return False
    quotes = sieve.places_of(ord('"'))
    return not (len(quotes) & 1 or len(_stray_quotes(sieve.codes, quotes, separator)))


def _paired_quotes(sieve: Sieve, separator: int) -> Positions:
    """A line with one that is unpaired or stray is doubtful."""
    quotes = sieve.places_of(ord('"'))
    counts = sieve.count_in_lines(quotes)
    odd = counts & 1 == 1
    sieve.doubt |= odd
    paired: Positions = quotes[~np.repeat(odd, counts)]
    sieve.suspect_at(_stray_quotes(sieve.codes, paired, separator))
    return paired
