"""Where tasks run: in local processes, on a Dask cluster, or for debugging in this process."""

from __future__ import annotations

import multiprocessing
import os
import threading
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any

from ..config.settings import Config
from ..errors import BadFile, PipelineError

_DEATHS_ALONE = 2


@dataclass(frozen=True)
class Call:
    """A task by name, so that the coordinator need not import what only workers use."""

    module: str
    function: str
    arguments: tuple[Any, ...]

    def __call__(self) -> Any:

        module = import_module(f"..{self.module}", __package__)
        return getattr(module, self.function)(*self.arguments)


class Workers:
    """Runs each task at once. A future raises BadFile if its task kills every worker."""

    capacity = 1

    def submit(self, call: Call) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        return future

    def tend(self) -> str | None:
        """Called every second or so. Returns why tasks cannot run, if they cannot."""
        return None

    def close(self) -> None:
        """Abandon what is still running."""


def warm_up(config: Config) -> None:
    """Let the workers' imports run while the coordinator does its own."""
    if config.scheduler is None and config.chains != 0:
        forkserver.set_forkserver_preload([f"{__package__}.preload"])
        forkserver.ensure_running()


def open_workers(config: Config) -> Workers:
    if config.scheduler:
        return DaskWorkers(config.scheduler, config.chains)
    if config.chains == 0:
        return Workers()
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return LocalWorkers(config.chains or (len(cores) if cores else os.cpu_count() or 1))


def _exit_with(lifeline: Connection) -> None:
    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Pool:
    """Its processes end when it is closed or the coordinator dies, whatever they are doing."""

    def __init__(self, size: int) -> None:
        context = multiprocessing.get_context("forkserver")
        theirs, self._lifeline = context.Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(size, context, _exit_with, (theirs,))

    def close(self) -> None:
        self._lifeline.close()
        self.executor.shutdown(wait=False)


class LocalWorkers(Workers):
    """A dead process takes the pool down. Its tasks then run alone, to find the culprit."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._lock = threading.RLock()
        self._pool = _Pool(capacity)
        self._running: dict[Future[Any], Call] = {}
        self._quarantine = ThreadPoolExecutor(1)
        self._isolated: _Pool | None = None
        self._nudge: Future[int] | None = None
        self._closed = False

    def submit(self, call: Call) -> Future[Any]:
        outcome: Future[Any] = Future()
        with self._lock:
            pool = self._pool
            self._running[outcome] = call
        try:
            pool.executor.submit(call).add_done_callback(
                lambda f: self._done(pool, f, outcome)
            )
        except (RuntimeError, OSError):
            self._replace(pool)
        return outcome

    def tend(self) -> None:
        # The executor notices the death of a process that it has just started only when woken.
        if self._running and (self._nudge is None or self._nudge.done()):
            with suppress(RuntimeError, OSError):
                self._nudge = self._pool.executor.submit(int)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for pool in filter(None, (self._pool, self._isolated)):
                pool.close()
        self._quarantine.shutdown(cancel_futures=True)

    def _done(self, pool: _Pool, future: Future[Any], outcome: Future[Any]) -> None:
        if isinstance(future.exception(), BrokenProcessPool):
            self._replace(pool)
            return
        with self._lock:
            if self._running.pop(outcome, None):
                _pass_on(future, outcome)

    def _replace(self, broken: _Pool) -> None:
        with self._lock:
            if broken is not self._pool or self._closed:
                return
            broken.close()
            self._pool, self._nudge = _Pool(self.capacity), None
            suspects, self._running = self._running, {}
            for outcome, call in suspects.items():
                self._quarantine.submit(self._run_alone, call, outcome)

    def _run_alone(self, call: Call, outcome: Future[Any]) -> None:
        for _ in range(_DEATHS_ALONE):
            try:
                with self._lock:
                    if self._closed:
                        return
                    self._isolated = pool = _Pool(1)
                    future = pool.executor.submit(call)
            except Exception as error:
                outcome.set_exception(PipelineError(f"cannot start a worker: {error}"))
                return
            died = isinstance(future.exception(), BrokenProcessPool)
            with self._lock:
                pool.close()
            if not died:
                _pass_on(future, outcome)
                return
        outcome.set_exception(
            BadFile("its worker died each time, even with nothing else to do")
        )


def _pass_on(future: Future[Any], outcome: Future[Any]) -> None:
    if (error := future.exception()) is not None:
        outcome.set_exception(error)
    else:
        outcome.set_result(future.result())


class DaskWorkers(Workers):
    """Dask places the tasks, and runs those of a dead worker again elsewhere."""

    def __init__(self, address: str, chains: int | None) -> None:
        from distributed import Client

        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise PipelineError(f"cannot reach the Dask scheduler: {error}") from None
        self._chains = chains
        self._futures: set[Any] = set()  # Dask forgets a task that nobody holds
        self.tend()

    def submit(self, call: Call) -> Future[Any]:
        from distributed import KilledWorker

        outcome: Future[Any] = Future()

        def done(future: Any) -> None:
            try:
                outcome.set_result(future.result())
            except KilledWorker:
                outcome.set_exception(BadFile("its worker died each time"))
            except (OSError, PipelineError, BadFile) as error:
                outcome.set_exception(error)
            except BaseException as error:
                outcome.set_exception(
                    PipelineError(f"Dask gave up on a task: {error!r}")
                )
            self._futures.discard(future)

        key = f"recordsmith_{call.function}-{os.urandom(16).hex()}"
        future = self._client.submit(call, key=key, pure=False)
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
