"""Run iterators in threads. No task waits for another, so a reader may walk away at any time."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from threading import Event
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Taken = tuple[list[_Item], BaseException | None]  # with what ended the iterator
WORTH_THREADS = 4 << 20  # bytes of input
_MOST_THREADS = 8
_READ_AHEAD = 128 << 20  # bytes, by all threads together
_TURN = 8 << 20  # of the iterator whose items are wanted now


def usable_cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return min(len(allowed(0)) if allowed else os.cpu_count() or 1, _MOST_THREADS)


def ahead(pieces: Iterator[Any]) -> Generator[Any, None, None]:
    """Makes the next bytes while the caller works on these."""
    return chained([pieces], 2, len)


def chained(
    iterators: Iterable[Iterator[_Item]],
    threads: int,
    weight: Callable[[_Item], int],
    alone: int = 0,
) -> Generator[_Item, None, None]:
    """As `chain.from_iterable`, with an error in its place. `weight` is in bytes.

    The caller is one of the `threads`. The others start after the first `alone` items.
    """
    waiting, closed = iter(iterators), Event()

    def take(items: Iterator[_Item], room: int) -> _Taken[_Item]:
        taken: list[_Item] = []
        try:
            while room > 0 and not closed.is_set():
                taken.append(next(items))
                room -= weight(taken[-1])
        except StopIteration:  # its traceback would keep the items in a cycle
            return taken, StopIteration()
        except Exception as error:
            return taken, error
        return taken, None

    first = next(waiting, iter(()))
    yield from islice(first, alone)
    from ..columnar.crew import Crew  # slow to import

    crew, room = Crew(threads), _READ_AHEAD // threads
    running = deque([(first, crew.start(take, first, _TURN))])
    try:
        while running:
            for items in islice(waiting, threads + 2 - len(running)):
                running.append((items, crew.start(take, items, room)))
            items, job = running.popleft()
            taken, end = crew.result(job)
            if end is None:
                running.appendleft((items, crew.start(take, items, _TURN)))
            yield from taken
            if end is not None and not isinstance(end, StopIteration):
                raise end
    finally:
        closed.set()
        crew.dismiss(wait=False)
