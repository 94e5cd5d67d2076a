"""Run a pipeline."""

from __future__ import annotations

import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .config.code import capture, running
from .config.settings import Config
from .errors import PipelineError
from .workers.pools import warm_up

_LONGEST_PAUSE = 60


def run(
    config: Config, once: bool = False, say: Callable[[str], None] = lambda line: None
) -> Counter[str]:
    """Watch until SIGTERM or SIGINT, or with `once` process what is there. Returns its totals.

    When the machine fails it, as with a full disk, a single pass raises OSError and a watch
    starts again after a pause.
    """
    warm_up(config)
    totals: Counter[str] = Counter()
    code = capture(config)
    with _stop_signals() as stopping, running(code):
        from .commit.storage import owning
        from .config.checks import check
        from .session import open_session
        from .status import note_trouble

        parsers = check(config, say)
        with owning(config):
            (config.state / "status.json").unlink(missing_ok=True)
            pause, has_started = 1, False
            while not stopping():
                began = time.monotonic()
                try:
                    with open_session(
                        config, code, parsers, say, stopping, totals
                    ) as session:
                        note_trouble(config, "")
                        has_started = True
                        session.run_once() if once else session.watch()
                    break
                except (OSError, PipelineError) as error:
                    note_trouble(config, _describe(error))
                    if once or (isinstance(error, PipelineError) and not has_started):
                        raise
                    pause = 1 if time.monotonic() - began > _LONGEST_PAUSE else pause
                    say(f"stalled: {_describe(error)}; trying again in {pause} s")
                    resume = time.monotonic() + pause
                    while time.monotonic() < resume and not stopping():
                        time.sleep(0.1)
                    pause = min(2 * pause, _LONGEST_PAUSE)
    return totals


def _describe(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror


@contextmanager
def _stop_signals() -> Iterator[Callable[[], bool]]:
    """The first signal asks for a stop. The second ends the process, which is safe too."""
    received: list[int] = []

    def handle(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if in_main else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
