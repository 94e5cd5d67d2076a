"""Records of several lines, where the lines after the first only lengthen the last text."""

from __future__ import annotations

import numpy as np
import pyarrow.compute as pc

from .blocks import Flags, Part, Sieve
from .spans import span_texts
from .survey import KernelLines

_MOST_BYTES = 8  # in the source, for one in a sieve: a CR LF in UTF-32


class JoinedLines(KernelLines):
    def _rest_column(self) -> str | None:
        """The one that takes all up to the end of a record, as it is."""
        raise NotImplementedError

    def _read_several(self, sieve: Sieve) -> list[Part] | None:
        if not (rest := self._rest_column()):
            return super()._read_several(sieve)
        is_first = self._first_lines(sieve)
        firsts = np.flatnonzero(is_first)
        if len(firsts) < 2:
            return None
        is_odd = np.logical_or.reduceat(sieve.doubt, firsts)
        sieve.doubt |= ~is_first
        record = self._layout_record()
        target = self._target(record)
        columns = self._read_columns(
            sieve, target._replace(chosen={*target.chosen, rest})
        )
        if columns is None:
            return None
        columns = {name: column.take(firsts) for name, column in columns.items()}

        # A record ends with its last line that is not empty.
        ends, counts = sieve.starts[1:] - 1, np.diff(firsts, append=sieve.count)
        stops = np.maximum.reduceat(ends * (ends > sieve.starts[:-1]), firsts)
        sizes = sieve.starts[firsts + counts] - sieve.starts[firsts]
        is_odd |= sieve.doubt[firsts] | (sizes > self.MAX_LINE // _MOST_BYTES)
        # Where the text is empty, a field before it might reach into the next line.
        lengths = pc.binary_length(columns[rest]).fill_null(0).to_numpy()
        is_odd |= (lengths == 0) & (counts > 1)
        is_odd[-1] = True  # it may go on in the next block
        sieve.doubt[firsts[0] :] = np.repeat(is_odd, counts)
        sieve.joined = int((counts[~is_odd] - 1).sum())
        if rest in target.chosen:
            starts = ends[firsts]
            tails = span_texts(sieve.codes, starts, np.where(is_odd, starts, stops))
            columns[rest] = pc.binary_join_element_wise(columns[rest], tails, "")
        return [Part(record, firsts, columns)]

    def _first_lines(self, sieve: Sieve) -> Flags:
        """Those that surely start a record."""
        assert self.RECORD_START
        comments = [f"\n{self.COMMENT}"] if self.COMMENT else []
        sieve.suspect_texts(["\r", *comments, *getattr(self._layout, "suspects", ())])
        lines = sieve.data.decode("utf-8", "surrogateescape").split("\n")
        matches = map(bool, map(self.RECORD_START.match, lines))
        is_first: Flags = np.fromiter(matches, bool, sieve.count)
        # An empty line that matches ends a record, but starts none.
        sieve.doubt |= is_first & (np.diff(sieve.starts) == 1)
        is_first &= ~sieve.doubt
        return is_first
