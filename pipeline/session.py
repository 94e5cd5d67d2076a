"""The coordinator's main loop, from one opening of the state to its closing."""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..generator.files import write_text
from ..generator.loading import ParserFiles
from .commit.forgetting import answer_requests, open_requests
from .commit.growth import return_grown
from .commit.history import check_keys
from .commit.storage import Storage, open_storage
from .config.checks import read_tables
from .config.code import Code, active_version
from .config.settings import Config
from .coordinator import Coordinator
from .errors import PipelineError
from .intake.listing import why_ignored
from .pausing import is_paused
from .status import Status, as_prometheus, lookup_status, queue_status
from .workers.limits import Interrupted
from .workers.pools import Workers, open_workers

_TICK = 0.1
_REPORT_SECONDS = 0.5
_EXPIRY_SECONDS = 600
_WATCHED_AT_A_SCAN = 100  # the latest inputs; all are looked at with each expiry
_PATIENCE = 10  # of a single pass with look-up data that does not settle
_PAUSED = "the pipeline is paused until `recordsmith resume`"


@contextmanager
def open_session(
    config: Config,
    code: Code,
    parsers: dict[str, ParserFiles | None],
    say: Callable[[str], None],
    stopping: Callable[[], bool],
    totals: Counter[str],
) -> Iterator[Session]:
    with open_storage(config) as storage, open_workers(config, code) as workers:
        if config.dedup:
            tables, clock = read_tables(config, parsers), storage.clock
            check_keys(storage.config, storage.ledger, tables, clock.trusted())
            if clock.pause > config.dedup.keep:
                say(
                    f"the clock is {clock.pause / 3600:.0f} h ahead of the last run: by it,"
                    " all keys have expired; if it is wrong, set it right within a day"
                )
        coordinator = Coordinator(storage, parsers, workers, say)
        try:
            yield Session(storage, coordinator, workers, say, stopping)
        finally:
            totals += coordinator.totals + Counter(
                lookup_failures=coordinator.lookups.failures,
                expiry_failures=coordinator.expiry.failures,
            )


class Session:
    def __init__(
        self,
        storage: Storage,
        coordinator: Coordinator,
        workers: Workers,
        say: Callable[[str], None],
        stopping: Callable[[], bool],
    ) -> None:
        self._say = say
        self._config = storage.config
        self._storage = storage
        self._coordinator = coordinator
        self._workers = workers
        self._stopping = stopping
        self._due = dict.fromkeys(("scan", "report", "expiry", "context"), 0.0)
        self._no_workers: str | None = None
        self._is_paused = is_paused(self._config)
        self._context_interval = min(max((self._config.keep_context or 0) / 10, 1), 60)
        self._stop_by: float | None = None
        workers.watchdog.on_tick = self._during_long_work

    def watch(self) -> None:
        coordinator = self._coordinator
        while not self._stopping() or (
            (coordinator.jobs or coordinator.lookups.future) and not self._is_overdue()
        ):
            if not self._stopping() and time.monotonic() >= self._due["scan"]:
                start = time.monotonic()
                coordinator.lookups.poll()
                return_grown(self._storage, self._say, _WATCHED_AT_A_SCAN)
                coordinator.intake.scan({job.arrival.path for job in coordinator.jobs})
                # A long backlog must not starve the work.
                spent = time.monotonic() - start
                self._due["scan"] = start + max(
                    self._config.ingest.scan_every, min(10 * spent, 10)
                )
            self._step()
        self._stop()

    def run_once(self) -> None:
        """Process the files that are there now."""
        coordinator = self._coordinator
        intake, lookups = coordinator.intake, coordinator.lookups
        self._expire()
        lookups.poll()
        intake.scan()
        if intake.held:  # they belong in their places in the order
            present = {*intake.held, *(arrival.path for arrival in intake)}
            settled = time.monotonic() + intake.settles_in
            while not self._stopping() and (left := settled - time.monotonic()) > 0:
                time.sleep(min(left, _TICK))
            intake.clear()
            intake.scan(only=present)
        deadline = time.monotonic() + self._config.ingest.settle + _PATIENCE
        while (lookups.future and not self._is_overdue()) or (
            lookups.is_busy and not self._stopping() and time.monotonic() < deadline
        ):
            self._step(admit=False)
            lookups.poll(not self._stopping())
        if not self._stopping() and (obstacle := lookups.obstacle()):
            raise PipelineError(obstacle)
        while (coordinator.jobs and not self._is_overdue()) or (
            len(intake) and not (self._stopping() or self._is_paused)
        ):
            self._step()
        if not self._obstacle():
            with suppress(Interrupted):
                coordinator.close_expired()
        # Otherwise a series of short runs would never finish a long compaction.
        while (
            self._storage.keys
            and self._storage.keys.has_merging_to_do
            and not self._stopping()
        ):
            self._step()
        self._stop()
        if self._is_paused:
            self._say(_PAUSED)
        for path, why in intake.held.items():
            self._say(f"{path.name}: left for later: {why}")
        if intake.ignored:
            more = f" and {len(intake.ignored) - 1} more" if intake.ignored[1:] else ""
            first = min(intake.ignored)
            self._say(f"ignored {first}{more}: {why_ignored(first)}")

    def _step(self, admit: bool = True) -> None:
        coordinator, lookups = self._coordinator, self._coordinator.lookups
        with suppress(Interrupted):
            if self._is_due("report", _REPORT_SECONDS):
                self._look_around()
            self._expire()
            if admit and not self._obstacle():
                if self._is_due("context", self._context_interval):
                    coordinator.close_expired()
                coordinator.admit()
            if self._storage.keys:
                self._storage.keys.pace(len(coordinator.jobs), len(coordinator.intake))
            coordinator.advance(min(_TICK, self._config.ingest.scan_every))
        if lookups.future and lookups.future.done():
            lookups.poll(not self._stopping())

    def _look_around(self) -> None:
        coordinator = self._coordinator
        before, self._no_workers = self._no_workers, self._workers.tend()
        if self._no_workers and not before:
            self._say(f"waiting: {self._no_workers}")
        if open_requests(self._config):
            coordinator.undecide()
            answer_requests(self._storage)
        self._is_paused = is_paused(self._config)
        orders = (job.order for job in coordinator.jobs if job.order)
        coordinator.lookups.tidy(
            folder for order in orders for folder in order.lookups.values()
        )
        self._report(self._state())

    def _during_long_work(self, repeatable: bool) -> None:
        """This runs in a signal handler, while a function of the user's has the process."""
        with suppress(OSError):  # the user's function would get it
            self._report(self._state())
        if self._is_overdue() or (repeatable and open_requests(self._config)):
            raise Interrupted

    def _state(self) -> str:
        if self._stopping():
            return "stopping"
        if self._is_paused:
            return "pausing" if self._coordinator.jobs else "paused"
        return "running"

    def _is_overdue(self) -> bool:
        """Whether a stop has waited long enough for the running files."""
        if not self._stopping():
            return False
        self._stop_by = self._stop_by or time.monotonic() + self._config.stop_within
        return time.monotonic() >= self._stop_by

    def _stop(self) -> None:
        for job in self._coordinator.jobs:
            self._say(
                f"{job.arrival.path.name}: not finished; it runs at the next start"
            )
        self._coordinator.jobs.clear()
        self._report("stopped")

    def _expire(self) -> None:
        if self._is_due("expiry", _EXPIRY_SECONDS) or self._storage.clock.has_jumped:
            return_grown(self._storage, self._say)
            self._storage.expire(self._say)

    def _is_due(self, chore: str, interval: float) -> bool:
        now = time.monotonic()
        if now < self._due[chore]:
            return False
        self._due[chore] = now + interval
        return True

    def _obstacle(self) -> str | None:
        if self._stopping():
            return "the pipeline is stopping"
        if self._is_paused:
            return _PAUSED
        return self._no_workers or self._coordinator.lookups.obstacle()

    def _report(self, state: str) -> None:
        coordinator, keys = self._coordinator, self._storage.keys
        changes = self._storage.ledger.fact("problems", [])
        problems = [
            *changes,
            *coordinator.lookups.problems.values(),
            *filter(None, [self._no_workers, coordinator.expiry.problem]),
        ]
        status: Status = {
            "state": state,
            "pid": os.getpid(),
            "paused": self._is_paused,
            "code": active_version(),
            "updated": time.time(),
            "problems": problems,
            "changes": changes,
            "running": [
                {
                    "file": job.arrival.label,
                    "stage": job.stage,
                    "started": job.started,
                }
                for job in coordinator.jobs
            ],
            **queue_status(
                coordinator.intake, self._obstacle() or "the files before it come first"
            ),
            "lookups": lookup_status(coordinator.lookups.current),
            "totals": self._storage.ledger.fact("totals", {}),
        }
        if keys:
            status["filter_fill"] = keys.filter.fill
            if keys.filter.fill > 0.35:
                problems.append(
                    "dedup is exact but slow, as its filter is full: raise `memory_mb`"
                )
        write_text(self._config.state / "status.json", json.dumps(status))
        write_text(self._config.metrics, as_prometheus(status))
