"""Time contestants side by side. Each `bench_*.py` has `TITLE` and `run() -> Iterator[Row]`."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One comparison, or one absolute figure where there is no peer."""

    case: str
    ours: float
    unit: str  # such as "ns/record"
    peer: str = ""
    theirs: float | None = None  # in the same unit; less is better
    at_least: float | None = (
        None  # the target for theirs / ours, or without a peer for ours
    )
    at_most: float | None = None  # the target for ours

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return (self.ratio or self.ours) >= self.at_least
        return None if self.at_most is None else self.ours <= self.at_most


def race(
    contestants: dict[str, Callable[[], object]],
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Each one's best time in seconds. They take turns, so that noise falls on all alike.

    The default clock is this process's CPU time. Threads and subprocesses need the wall clock.
    """
    best = dict.fromkeys(contestants, float("inf"))
    for _ in range(rounds):
        for name, work in contestants.items():
            gc.collect()
            start = clock()
            work()
            best[name] = min(best[name], clock() - start)
    return best
