"""Delimited lines through pyarrow's CSV reader, which here only cuts them into strings."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from .arrays import as_flags, layout_arrays
from .blocks import ArrowLines, Flags, Positions, Sieve


def one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


class DelimitedLines(ArrowLines):
    def _read_columns(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        layout = self._layout
        if len(layout.separator.encode("utf-8", "surrogatepass")) > 1:
            return None
        if layout.separator in "\r\0":
            return None
        if layout.fewest > 1 and layout.separator.encode() not in sieve.data:
            return None
        if layout.width == 1:  # a line of blanks is no record
            sieve.doubt |= sieve.codes[sieve.starts[:-1]] <= 32
        if getattr(layout, "trailing", False):
            sieve.doubt |= sieve.codes[sieve.starts[1:] - 2] != ord(layout.separator)
        sieve.suspect_texts({*layout.suspects, "\r"})
        if not hasattr(layout, "squeeze"):
            return self._convert_cut(sieve, schema)
        squeezed = Sieve(layout.squeeze(sieve.data.decode("latin-1")).encode("latin-1"))
        squeezed.doubt = sieve.doubt
        columns = self._convert_cut(squeezed, schema)
        sieve.lines = squeezed.lines
        return columns

    def _convert_cut(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        layout = self._layout
        quoted = hasattr(layout, "reader") and b'"' in sieve.data
        table = None
        if not quoted or _has_plain_quotes(sieve, ord(layout.separator)):
            table = self._cut(sieve, quoted)
        if table is None and quoted:
            _suspect_odd_quotes(sieve, ord(layout.separator))
        if table is None:
            separators = np.flatnonzero(sieve.codes == ord(layout.separator))
            if quoted:
                quotes = np.flatnonzero(sieve.codes == ord('"'))
                before = np.searchsorted(quotes, sieve.starts[:-1])
                before = np.repeat(before, sieve.count_in_lines(separators))
                separators = separators[
                    (np.searchsorted(quotes, separators) - before) & 1 == 0
                ]
            sieve.doubt |= sieve.count_in_lines(separators) != layout.width - 1
            table = self._cut(sieve, quoted)
        if table is None:
            return None
        if spellings := getattr(layout, "spellings", None):  # of a repeated header
            first = one_array(table[str(min(layout.bound))]).view(pa.binary())
            names = [it.encode("utf-8", "surrogatepass") for it in spellings]
            is_named = as_flags(pc.is_in(first, pa.array(names)))
            if _null_texts(layout) & spellings:
                is_named = is_named | as_flags(first.is_null())
            sieve.doubt[sieve.lines[is_named]] = True
        return layout_arrays(
            layout,
            lambda index: one_array(table[str(index)]),
            sieve,
            schema,
            self._inputs,
            _null_texts(layout),
        )

    def _cut(self, sieve: Sieve, quoted: bool) -> Any:
        """A table of strings with a row for each sure line, or None."""
        layout, data = self._layout, sieve.sure_lines()
        used = [(str(at), cell) for at, cell in layout.fields if isinstance(at, int)]
        nulls = [text.encode("utf-8", "surrogatepass") for text in _null_texts(layout)]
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
            column_types={name: pa.string() for name, _ in used},
            include_columns=list(dict(used)),
            null_values=nulls,
            strings_can_be_null=bool(nulls),
        )
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data), reading, parsing, converting
            )
        except pa.ArrowInvalid:
            return None
        return table if table.num_rows == len(sieve.lines) else None


def _null_texts(layout: Any) -> set[str]:
    """The texts that mean None in every column. The reader makes them null at no cost."""
    cells = (cell for at, cell in layout.fields if isinstance(at, int))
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
    quotes = np.flatnonzero(sieve.codes == ord('"'))
    return not (len(quotes) & 1 or len(_stray_quotes(sieve.codes, quotes, separator)))


def _suspect_odd_quotes(sieve: Sieve, separator: int) -> None:
    quotes = np.flatnonzero(sieve.codes == ord('"'))
    counts = sieve.count_in_lines(quotes)
    odd = counts & 1 == 1
    sieve.doubt |= odd
    paired = quotes[~np.repeat(odd, counts)]
    sieve.suspect_at(_stray_quotes(sieve.codes, paired, separator))
