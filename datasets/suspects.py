"""Take suspects out of a stream. A drop names them only after they were read, so records wait."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..runtime.drops import DataError, Drop
from .runs import Run

# Takes a chunk's suspects, and by number the drop that names each.
OnSuspects = Callable[[Sequence[Run], dict[int, Drop]], object]


def _suspects_of(source: Any) -> range:
    """Of a drop or a parser, which may come from a module that release 0.1 generated."""
    return getattr(source, "suspects", range(0))


class Quarantine:
    def __init__(self, on_suspects: OnSuspects) -> None:
        self._on_suspects = on_suspects
        self._suspects: deque[tuple[int, Drop]] = deque()  # by number

    def note(self, drop: Drop, then: Callable[[Drop], object]) -> None:
        self._suspects.extend((number, drop) for number in _suspects_of(drop))
        then(drop)

    def screen(self, chunks: Iterable[list[Run]], parser: Any) -> Iterator[list[Run]]:
        """Gives a list for each that it takes, so that the caller can show progress."""
        held: deque[tuple[list[Run], int]] = deque()  # with the highest number
        unreadable = None
        try:
            for runs in chunks:
                if ends := [int(it.numbers[-1]) for it in runs if len(it.numbers)]:
                    held.append((runs, max(ends)))
                yield []
                # A later drop can name one record more than a drop would now.
                doubted = _suspects_of(parser)
                first = (
                    doubted.start - 1 if doubted else parser.metrics.n_tuples_sent_total
                )
                while held and held[0][1] < first:
                    yield self._release(*held.popleft())
        except DataError as error:
            unreadable = error
        for runs, last in held:
            yield self._release(runs, last)
        if unreadable:
            raise unreadable

    def _release(self, runs: list[Run], last: int) -> list[Run]:
        drops: dict[int, Drop] = {}
        while self._suspects and self._suspects[0][0] <= last:
            number, drops[number] = self._suspects.popleft()
        if not drops:
            return runs
        suspects, others = zip(*(run.split(drops) for run in runs))
        self._on_suspects([it for it in suspects if len(it.numbers)], drops)
        return [it for it in others if len(it.numbers)]
