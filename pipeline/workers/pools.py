"""Where tasks run: in local processes, on a Dask cluster, or for debugging in this process."""

from __future__ import annotations

import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import count
from multiprocessing import forkserver
from pathlib import Path
from queue import PriorityQueue
from typing import Any

from ..config.code import Code
from ..config.settings import Config
from ..errors import BadFile, PipelineError, blaming_file
from .children import end_children, run_in_child
from .limits import Watchdog
from .packing import packed

_TURN_SECONDS = 0.2  # small files share a commit, and a large one holds back none


@dataclass(frozen=True)
class Call:
    """A task by name, so that the coordinator need not import what only workers use."""

    module: str
    function: str
    arguments: tuple[Any, ...]
    is_urgent: bool = False  # it goes before the tasks that wait for a worker

    def __call__(self) -> Any:
        module = import_module(f"..{self.module}", __package__)
        return getattr(module, self.function)(*self.arguments)


class Workers:
    """Runs the tasks in this process.

    A future raises BadFile if its task takes too long or kills every worker. It may be
    cancelled at any time.
    """

    capacity = 1

    def __init__(self, config: Config) -> None:
        self.watchdog = Watchdog(config.time_limit)
        self._queue: deque[tuple[Call, Future[Any]]] = deque()

    def submit(self, call: Call) -> Future[Any]:
        self._queue.append((call, Future()))
        return self._queue[-1][1]

    def work(self) -> None:
        """Do the tasks that fall to this process. One that is interrupted stays the next."""
        deadline = time.monotonic() + _TURN_SECONDS
        while self._queue and time.monotonic() < deadline:
            call, outcome = self._queue[0]
            _settle(outcome, partial(self._watched, call))
            self._queue.popleft()

    def tend(self) -> str | None:
        """Called every second or so. Returns why tasks cannot run, if they cannot."""
        return None

    def close(self) -> None:
        """Abandon what is still running."""

    def _watched(self, call: Call) -> Any:
        with self.watchdog.watching():
            return call()


def warm_up(config: Config) -> None:
    """Let the workers' imports run while the coordinator does its own."""
    if config.scheduler is None and config.chains != 0:
        forkserver.set_forkserver_preload([f"{__package__}.preload"])
        forkserver.ensure_running()


@contextmanager
def open_workers(config: Config, code: Code) -> Iterator[Workers]:
    if config.chains == 0:
        yield Workers(config)
        return
    run_file = config.staging / f"run-{os.urandom(8).hex()}"
    # The code may hold passwords, and whoever takes the results can look in here.
    run_file.touch(0o640 if config.scheduler else 0o600)
    run_file.write_bytes(pickle.dumps(code))
    kind = DaskWorkers if config.scheduler else LocalWorkers
    with closing(kind(config, run_file)) as workers:
        try:
            yield workers
        finally:
            run_file.unlink(missing_ok=True)


def _settle(outcome: Future[Any], work: Callable[[], Any]) -> None:
    with suppress(InvalidStateError):  # cancelled meanwhile
        try:
            result = None if outcome.cancelled() else work()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)


def _packed(call: Call) -> bytes:
    with blaming_file():  # the user's attributes may not be picklable
        return packed(call)


def _unpacked(answer: bytes) -> Any:
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


class LocalWorkers(Workers):
    """A thread waits for each process."""

    def __init__(self, config: Config, run_file: Path) -> None:
        super().__init__(config)
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        self.capacity = config.chains or (len(cores) if cores else os.cpu_count() or 1)
        self._run_file = run_file
        self._threads = ThreadPoolExecutor(self.capacity)
        self._waiting: PriorityQueue[tuple[bool, int, Call, Future[Any]]] = (
            PriorityQueue()
        )
        self._numbers = count()

    def submit(self, call: Call) -> Future[Any]:
        outcome: Future[Any] = Future()
        self._waiting.put((not call.is_urgent, next(self._numbers), call, outcome))
        self._threads.submit(self._run_next)
        return outcome

    def _run_next(self) -> None:
        *_, call, outcome = self._waiting.get()

        def is_wanted() -> bool:
            return not outcome.cancelled()

        def work() -> Any:
            task, limit = _packed(call), self.watchdog.limit
            return _unpacked(run_in_child(self._run_file, task, limit, True, is_wanted))

        _settle(outcome, work)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        end_children()


class DaskWorkers(Workers):
    """Dask places the tasks, and runs those of a dead worker again elsewhere."""

    def __init__(self, config: Config, run_file: Path) -> None:
        from distributed import Client

        super().__init__(config)
        try:
            self._client = Client(config.scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise PipelineError(f"cannot reach the Dask scheduler: {error}") from None
        self._chains = config.chains
        self._run_file = run_file
        self._futures: set[Any] = set()  # Dask forgets a task that nobody holds
        self.tend()

    def submit(self, call: Call) -> Future[Any]:
        outcome: Future[Any] = Future()

        def done(future: Any) -> None:
            _settle(outcome, lambda: _unpacked(_dask_result(future)))
            self._futures.discard(future)

        try:
            arguments = self._run_file, _packed(call), self.watchdog.limit, False
        except BadFile as error:
            outcome.set_exception(error)
            return outcome
        key = f"recordsmith_{call.function}-{os.urandom(16).hex()}"
        future = self._client.submit(run_in_child, *arguments, key=key, pure=False)
        self._futures.add(future)
        future.add_done_callback(done)
        return outcome

    def tend(self) -> str | None:
        if self._client.status != "running":
            raise PipelineError("lost the connection to the Dask scheduler")
        threads = sum(self._client.nthreads().values())
        self.capacity = self._chains or max(threads, 1)
        return None if threads else "the Dask scheduler has no workers"

    def close(self) -> None:
        self._client.close()


def _dask_result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise BadFile("its Dask worker died each time") from None
    except (OSError, PipelineError, BadFile):
        raise
    except BaseException as error:
        raise PipelineError(f"Dask gave up on a task: {error!r}") from None
