"""Take suspects out of a stream. A drop names them only after they were read, so records wait."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from ..runtime.drops import DataError, Drop
from .runs import Run

# A record is passed on once this much has followed it.
_HELD_RECORDS = 1 << 16
_HELD_BYTES = 32 << 20


class OnSuspects(Protocol):
    def taken(self, run: Run, drops: list[Drop]) -> None:
        """Suspects, and for each the drop that names it."""

    def missed(self, numbers: range, drop: Drop) -> None:
        """Suspects from so far back that they have been passed on."""


class Quarantine:
    def __init__(self, on_suspects: OnSuspects) -> None:
        self._on_suspects = on_suspects
        self._suspects: deque[tuple[int, Drop]] = deque()  # by number
        self._named = self._released = 0  # the highest such numbers

    def note(self, drop: Drop) -> None:
        # The parser may be a module that an earlier release generated.
        suspects = getattr(drop, "suspects", range(0))
        start = max(suspects.start, self._named + 1)
        if missed := range(start, min(suspects.stop, self._released + 1)):
            self._on_suspects.missed(missed, drop)
        held = range(max(start, self._released + 1), suspects.stop)
        self._suspects.extend((number, drop) for number in held)
        self._named = max(self._named, suspects[-1] if suspects else 0)

    def screen(
        self, chunks: Iterable[list[Run]], received: Callable[[], int]
    ) -> Iterator[list[Run]]:
        """Gives a list for each that it takes, so that the caller can show progress."""
        held: deque[tuple[list[Run], int, int]] = deque()
        last = size = offset = 0
        unreadable = None
        try:
            for runs in chunks:
                before, offset = offset, received()
                if ends := [int(it.numbers[-1]) for it in runs if len(it.numbers)]:
                    # Not the bytes of a long drop, which may yet name what is held.
                    last, size = max(ends), size + offset - before
                    held.append((runs, last, size))
                yield []
                while held and (
                    last - held[0][1] >= _HELD_RECORDS
                    or size - held[0][2] >= _HELD_BYTES
                ):
                    yield self._release(*held.popleft()[:2])
        except DataError as error:
            unreadable = error
        for runs, last, _ in held:
            yield self._release(runs, last)
        if unreadable:
            raise unreadable

    def _release(self, runs: list[Run], last: int) -> list[Run]:
        self._released = last
        drops: dict[int, Drop] = {}
        while self._suspects and self._suspects[0][0] <= last:
            number, drops[number] = self._suspects.popleft()
        if not drops:
            return runs
        kept: list[Run] = []
        for run in runs:
            suspects, others = run.split(drops)
            if len(suspects.numbers):
                self._on_suspects.taken(suspects, [drops[n] for n in suspects.numbers])
            if len(others.numbers):
                kept.append(others)
        return kept
