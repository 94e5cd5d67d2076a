"""Time contestants side by side. Each module of `areas` has `TITLE` and `run() -> Iterator[Row]`.

It may have a `NOTE` on its method, which goes above its table, and a function `table(rows)` that gives
the lines of a table of its own, the heading first.
"""

import gc
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).parent.parent
BUILD = ROOT / "build" / "benchmarks"
SELECTION = "BENCHMARK_CASES"  # the environment variable that carries `-k`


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
    def margin(self) -> float | None:
        """How many times better than its target this is. Under 1 is a miss."""
        if self.at_least is not None:
            return (self.ratio or self.ours) / self.at_least
        if self.at_most is None:
            return None
        return self.at_most / self.ours if self.ours > 0 else float("inf")

    @property
    def met(self) -> bool | None:
        return None if self.margin is None else self.margin >= 1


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


def cases(named: dict[str, Callable[[], Iterable[Row]]]) -> Iterator[Row]:
    """The rows of each case whose name holds the text given with `-k`.

    A row's own `case`, if it has one, follows the name. A failure does not stop the others.
    """
    wanted = os.environ.get(SELECTION, "").lower()
    failures = []
    for name, case in named.items():
        if wanted not in name.lower():
            continue
        try:
            for row in case():
                yield replace(row, case=f"{name}, {row.case}" if row.case else name)
        except Exception as error:
            error.add_note(f"in the case {name!r}")
            failures.append(error)
    if failures:
        raise ExceptionGroup("cases failed", failures)  # noqa: F821
