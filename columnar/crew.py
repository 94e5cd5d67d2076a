"""Jobs on several threads, of which the caller is one: it works while it would wait.

With no more threads than cores, none is put aside while it holds the interpreter lock.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, TypeVar

Outcome = TypeVar("Outcome")


class Job(Generic[Outcome]):
    def __init__(self, work: Callable[[], Outcome], future: Future[Outcome]) -> None:
        self._work: Callable[[], Outcome] | None = work
        self.future = future

    def take_over(self) -> None:
        """Do it in this thread, unless another has begun."""
        work, self._work = self._work, None
        if work and self.future.cancel():
            self.future = Future()
            try:
                self.future.set_result(work())
            except Exception as error:  # noqa: BLE001 - it is raised in its turn
                self.future.set_exception(error)


class Crew:
    """At least two threads, for one caller."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads - 1, "recordsmith")
        self._open: deque[Job[Any]] = deque()

    def start(self, work: Callable[..., Outcome], *arguments: Any) -> Job[Outcome]:
        work = partial(work, *arguments)
        self._open.append(job := Job(work, self._pool.submit(work)))
        return job

    def result(self, job: Job[Outcome]) -> Outcome:
        self._open.remove(job)
        job.take_over()
        for other in self._open:
            if job.future.done():
                break
            other.take_over()
        return job.future.result()

    def due(self, jobs: deque[Job[Outcome]], most: int) -> Iterator[Outcome]:
        """Takes results from the front: those that are there, and so many that `most` remain."""
        while len(jobs) > most or (jobs and jobs[0].future.done()):
            yield self.result(jobs.popleft())

    def dismiss(self, wait: bool = True) -> None:
        """`wait` is for the jobs that have begun. The others never run."""
        self._pool.shutdown(wait, cancel_futures=True)
        self._open.clear()
