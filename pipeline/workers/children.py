"""Run each task in a child process that has nothing else to do.

So a crash or a hang costs only its own task, and a run never meets the modules of another.
Children serve one run, whose code is in its *run file*, and end when that file is gone.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from ..config.code import running
from ..errors import BadFile, PipelineError, describe
from .limits import too_long
from .packing import packed

_DEATHS = 3
_POLL_SECONDS = 0.2
_LOCK = threading.Lock()
_idle: dict[Path, list[_Child]] = defaultdict(list)


def run_in_child(
    run_file: Path,
    task: bytes,
    limit: float | None,
    forks: bool,
    is_wanted: Callable[[], bool] = lambda: True,
) -> bytes:
    """From a pickled callable to the pickled pair of its result and its exception.

    Raises BadFile if it takes too long, or kills every process that tries it.
    """
    for _ in range(_DEATHS):
        child = _take(run_file, forks)
        try:
            answer = child.ask(task, limit, is_wanted)
        except BaseException:
            child.kill()
            raise
        if answer is not None:
            with _LOCK:
                _idle[run_file].append(child)
            return answer
        child.kill()
    raise BadFile("its worker died each time, with nothing else to do")


def end_children() -> None:
    """The idle ones of runs that are over."""
    with _LOCK:
        for run_file in [path for path in _idle if not path.exists()]:
            for child in _idle.pop(run_file):
                child.kill()


def _take(run_file: Path, forks: bool) -> _Child:
    with _LOCK:
        while _idle[run_file]:
            if (child := _idle[run_file].pop()).is_idle:
                return child
            child.kill()  # its death is no fault of the next task
    end_children()
    for _ in range(_DEATHS):
        _require(run_file)
        with suppress(EOFError, ConnectionError):  # the fork server died
            child = _Child(run_file, forks)
            with suppress(PipelineError):
                if child.receive(None, lambda: True) is not None:
                    return child
            child.kill()
    raise PipelineError("cannot start a worker: it ends at once")


def _require(run_file: Path) -> None:
    if not run_file.exists():
        raise PipelineError(f"a worker cannot see {run_file}")


class _Child:
    def __init__(self, run_file: Path, forks: bool) -> None:
        self._run_file = run_file
        self._tasks, tasks = multiprocessing.Pipe()
        lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        self._process: BaseProcess | subprocess.Popen[bytes]
        with tasks, lifeline:
            if forks:
                context = multiprocessing.get_context("forkserver")
                arguments = run_file, tasks, lifeline
                self._process = context.Process(target=_serve, args=arguments)
                self._process.start()
            else:  # Dask's workers are daemons, which `multiprocessing` allows no children
                pipes = tasks.fileno(), lifeline.fileno()
                self._process = subprocess.Popen(
                    [sys.executable, "-Pm", __name__, run_file, *map(str, pipes)],
                    pass_fds=pipes,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )

    @property
    def is_idle(self) -> bool:
        return not self._tasks.poll()

    def ask(
        self, task: bytes, limit: float | None, is_wanted: Callable[[], bool]
    ) -> bytes | None:
        """None if the process died."""
        with suppress(ConnectionError):
            self._tasks.send_bytes(task)
        return self.receive(limit, is_wanted)

    def receive(
        self, limit: float | None, is_wanted: Callable[[], bool]
    ) -> bytes | None:
        start = time.monotonic()
        with suppress(EOFError, OSError):
            while not self._tasks.poll(_POLL_SECONDS):
                _require(self._run_file)
                if not is_wanted():
                    raise BadFile("it was abandoned")
                if limit and time.monotonic() - start > limit:
                    raise too_long(limit)
            return self._tasks.recv_bytes()
        _require(self._run_file)
        return None

    def kill(self) -> None:
        self._process.kill()
        if isinstance(self._process, subprocess.Popen):
            self._process.wait()
        self._tasks.close()
        self._lifeline.close()


def _serve(run_file: Path, tasks: Connection, lifeline: Connection) -> None:
    def watch() -> None:
        while run_file.exists() and not lifeline.poll(1):
            pass
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    # A process that a step leaves behind must not hide the death of this one.
    os.set_inheritable(tasks.fileno(), False)
    os.register_at_fork(after_in_child=tasks.close)
    with suppress(EOFError, OSError), running(pickle.loads(run_file.read_bytes())):
        tasks.send_bytes(b"ready")
        while True:
            answer = _answer(tasks.recv_bytes())
            sys.stdout.flush()  # this process ends by a kill
            tasks.send_bytes(answer)


def _answer(task: bytes) -> bytes:
    try:
        return packed((pickle.loads(task)(), None))
    except (OSError, PipelineError) as error:
        return packed((None, error))
    except Exception as error:
        return packed((None, BadFile(describe(error))))


if __name__ == "__main__":
    import_module(".preload", __package__)
    _serve(Path(sys.argv[1]), *(Connection(int(pipe)) for pipe in sys.argv[2:]))
