"""The reject file of `parse`: for each input its drops, and then its suspects.

Both are in the input's order, so the file does not show where an engine cuts its chunks.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import IO, cast

from ..datasets.inputs import open_input
from ..datasets.rejects import REJECT, Reject, drop_rejects, suspect_rejects
from ..datasets.runs import Run
from ..datasets.tables import Tables
from ..runtime.drops import Drop
from ..writers.layout import csv_layout
from ..writers.row_text import RowText, encode_lines
from .pipes import Recording
from .process import dispensable
from .summary import Result

_PIECE = 1 << 20


class RejectFile:
    _again: Callable[[], IO[bytes]]

    def __init__(
        self, file: IO[bytes], tables: Tables, names_inputs: bool, exact_text: bool
    ) -> None:
        self._file, self._tables = file, tables.whole()
        self._names_inputs, self._exact_text = names_inputs, exact_text
        self._text = RowText(csv_layout(REJECT, guard=True), Counter(), Counter())
        self._write(self._text.header().encode())

    @contextmanager
    def reading(self, result: Result, file: IO[bytes]) -> Iterator[IO[bytes]]:
        """Around each input. Gives what to read in place of `file`, to find drops again."""
        from tempfile import SpooledTemporaryFile

        self._result, source = result, result.source
        with ExitStack() as stack:
            self._spool = stack.enter_context(SpooledTemporaryFile(_PIECE))
            if source.size is None or source.remote or source.is_standard:
                recording = stack.enter_context(Recording(file))
                self._again = lambda: recording.copy
                yield cast(IO[bytes], recording)
            else:
                self._again = cache(
                    lambda: stack.enter_context(open_input(source.name))
                )
                yield file
            self._spool.seek(0)
            while piece := self._spool.read(_PIECE):
                self._write(piece)

    def drop(self, drop: Drop) -> None:
        self._result.drops(drop)
        for reject in drop_rejects(drop, self._again):
            self._write(self._lines([reject]))

    def suspects(self, runs: Sequence[Run], causes: dict[int, Drop]) -> None:
        rejects = suspect_rejects(runs, causes, self._tables, self._exact_text)
        self._result.suspects += len(rejects)
        self._spool.write(self._lines(rejects))

    def _lines(self, rejects: list[Reject]) -> bytes:
        if self._names_inputs:
            label = self._result.source.label
            rejects = [it._replace(comment=f"{label}: {it.comment}") for it in rejects]
        return encode_lines(self._text.lines(rejects))

    def _write(self, data: bytes) -> None:
        with dispensable(self._file):
            self._file.write(data)
