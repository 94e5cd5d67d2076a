"""The time limit for the user's functions that run in the coordinator's own process."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..errors import BadFile

_TICK_SECONDS = 0.5


class Interrupted(BaseException):
    """Something more urgent came up. The work is done again later."""


class _TimeUp(BaseException):
    """No Exception, which the user's function might catch."""


def too_long(limit: float) -> BadFile:
    return BadFile(f"it ran for over {limit:g} s, the [run] `time_limit`")


class Watchdog:
    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        # Called during long work, with whether that can be repeated. It may raise Interrupted.
        self.on_tick: Callable[[bool], None] = lambda repeatable: None

    @contextmanager
    def watching(self, repeatable: bool = True) -> Iterator[None]:
        """Raises BadFile when the time is up. Only the main thread can be watched."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        start, is_over = time.monotonic(), False

        def tick(number: int, frame: object) -> None:
            if is_over:
                return
            try:
                if self.limit and time.monotonic() - start > self.limit:
                    raise _TimeUp
                self.on_tick(repeatable)
            finally:
                signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS)

        handler = signal.signal(signal.SIGALRM, tick)
        timer = signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS)
        try:
            yield
        except _TimeUp:
            raise too_long(self.limit or 0) from None
        finally:
            is_over = True
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
