"""Delimited lines through pyarrow's CSV reader, which here only cuts them into strings."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from .text_arrays import layout_arrays
from .text_blocks import ArrowLines, Sieve


def one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


class DelimitedLines(ArrowLines):
    def _read_columns(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        layout = self._layout
        if len(layout.separator.encode("utf-8", "surrogatepass")) > 1:
            return None
        if layout.separator in "\r\0":
            return None
        if layout.width == 1:  # a line of blanks is no record
            sieve.doubt |= sieve.codes[sieve.starts[:-1]] <= 32
        sieve.suspect_texts({*layout.suspects, "\r", "\ufeff"}, layout.comment)
        if not hasattr(layout, "squeeze"):
            return self._read_cells(sieve, schema)
        squeezed = Sieve(layout.squeeze(sieve.data.decode("latin-1")).encode("latin-1"))
        squeezed.doubt = sieve.doubt
        columns = self._read_cells(squeezed, schema)
        sieve.lines = squeezed.lines
        return columns

    def _read_cells(self, sieve: Sieve, schema: pa.Schema) -> list[pa.Array] | None:
        layout = self._layout
        quoted = hasattr(layout, "reader") and b'"' in sieve.data
        if quoted:
            _suspect_odd_quotes(sieve, ord(layout.separator))
        table = self._cut(sieve, quoted)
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
        return layout_arrays(
            layout,
            lambda index: one_array(table[str(index)]),
            sieve,
            schema,
            self._inputs,
        )

    def _cut(self, sieve: Sieve, quoted: bool) -> Any:
        """A table of strings with a row for each sure line, or None."""
        layout, data = self._layout, sieve.sure_lines()
        used = [(str(at), cell) for at, cell in layout.fields if isinstance(at, int)]
        # The reader makes nulls at no cost, of the texts that mean None in every column.
        blanks = ({k for k, v in cell.blanks.items() if v is None} for _, cell in used)
        nulls = [
            text.encode("utf-8", "surrogatepass") for text in set.intersection(*blanks)
        ]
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


def _suspect_odd_quotes(sieve: Sieve, separator: int) -> None:
    """Leave only lines whose quotes all stand at the edges of cells, or are doubled."""
    quotes = np.flatnonzero(sieve.codes == ord('"'))
    counts = sieve.count_in_lines(quotes)
    if (odd := counts & 1 == 1).any():
        sieve.doubt |= odd
        quotes = quotes[~np.repeat(odd, counts)]
    is_edge = np.zeros(256, bool)
    is_edge[[separator, ord('"'), ord("\n")]] = True
    for side, step in ((quotes[0::2], -1), (quotes[1::2], 1)):
        sieve.suspect_at(side[~is_edge[sieve.codes[side + step]]])
