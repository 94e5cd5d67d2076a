"""Move files from the queue through the workers to their commit. It owns all state."""

from __future__ import annotations

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import nullcontext
from dataclasses import replace
from itertools import count

from ..generator.loading import ParserFiles
from . import disk
from .commit.growth import namesakes_of, take_back
from .commit.jobs import Job, summary_of, totals_of
from .commit.storage import Storage
from .dedup.deciding import Decider
from .errors import BadFile, PipelineError, describe
from .intake.namesakes import Namesake, Namesakes
from .intake.scanning import Arrival, Intake
from .intake.settling import is_unchanged
from .lookups.manager import LookupManager
from .steps.expiry import Expiry
from .steps.schemas import Schemas, open_type_fault
from .workers.orders import Order, Prepared, Result
from .workers.pools import Call, Workers

_FILES_FOR_A_CHAIN = 3  # to keep it busy while the coordinator decides and commits
_SMALL_FILES_FOR_A_CHAIN, _SMALL_FILE = 12, 1 << 16
_COMMIT_SECONDS = 0.06  # after a commit, the next waits this long for half of the files


class Coordinator:
    def __init__(
        self,
        storage: Storage,
        parsers: dict[str, ParserFiles | None],
        workers: Workers,
        say: Callable[[str], None],
    ) -> None:
        self._config = config = storage.config
        self._storage = storage
        self._ledger = storage.ledger
        self._parsers = parsers
        self._workers = workers
        self._say = say
        self._seed = storage.ledger.seed
        self._ids = count(storage.ledger.fact("last_id", 0) + 1)
        self._commit_by = 0.0
        self._decider = Decider(config, storage.ledger, storage.keys)
        self.schemas = Schemas(storage.ledger)
        self.expiry = Expiry(storage, self.schemas, workers.watchdog, say)
        self.intake = Intake(config)
        self.lookups = LookupManager(
            config, storage.ledger, storage.journal, workers, say
        )
        self.jobs: list[Job] = []  # in intake order
        self.totals: Counter[str] = Counter()  # of this run

    def admit(self) -> None:
        while self._has_room():
            arrival = self.intake.take({job.arrival.path.name for job in self.jobs})
            if arrival is None:
                return
            self.jobs.append(self._start(arrival))

    def advance(self, timeout: float) -> None:
        """Do what can be done, or else wait a while for a worker."""
        if not (self._committable() or self._decidable()):
            self._workers.work()
        futures = [
            f for f in (self.lookups.future, *(job.future for job in self.jobs)) if f
        ]
        if not (self._committable() or self._decidable()):
            if futures:
                wait(futures, timeout, FIRST_COMPLETED)
            else:
                time.sleep(timeout)
        self._collect()
        deadline = time.monotonic() + timeout  # finished files must not wait for long
        while job := self._decidable():
            self._decide(job)
            if time.monotonic() > deadline:
                break
        self._commit()

    def close_expired(self) -> None:
        """An entry stays for the files that arrived in its time, however long they have waited."""
        if self._config.on_expiry and self._config.keep_context is not None:
            waiting = (*self.intake, *(job.arrival for job in self.jobs))
            times = (arrival.stat.st_ctime for arrival in waiting)
            now = min([self._storage.clock.steady(), *times])
            verdicts = (job.verdict for job in self.jobs if job.verdict)
            in_use = {place for verdict in verdicts for place in verdict.changes}
            self.expiry.close_entries(now - self._config.keep_context, in_use)

    def undecide(self) -> None:
        """The history is about to change, so no decision may rest on it."""
        for job in self.jobs:
            if job.verdict:
                job.undecide()

    def _has_room(self) -> bool:
        """Small files go many at a time, so that they share commits."""
        share = len(self.jobs) / self._workers.capacity
        return share < _FILES_FOR_A_CHAIN or (
            share < _SMALL_FILES_FOR_A_CHAIN
            and all(job.arrival.stat.st_size < _SMALL_FILE for job in self.jobs)
        )

    def _start(self, arrival: Arrival) -> Job:
        ingest, watch = self._config.ingest, self._workers.watchdog.watching
        try:
            with watch(False) if ingest.classify or ingest.order_by else nullcontext():
                file, reader = self.intake.identify(arrival)
        except BadFile as error:
            return Job(arrival, result=Result("invalid", str(error)))
        known = namesakes_of(self._storage, arrival, self.intake.refuses(arrival))
        folder = disk.fresh_folder(self._config.staging)
        parser, versions = self._parsers[reader.name], self.lookups.folders
        order = Order(
            self._config,
            reader,
            parser,
            file,
            folder,
            versions,
            known,
            self._seed,
            len(self.intake),
            self._decider.has_former_keys,
        )
        numbers = {
            name: facts["version"] for name, facts in self.lookups.current.items()
        }
        job = Job(arrival, order, numbers)
        self._submit(job)
        return job

    def _collect(self) -> None:
        for job in self.jobs:
            if job.future and job.future.done():
                try:
                    outcome = job.future.result()
                except (OSError, PipelineError):
                    raise
                except Exception as error:
                    outcome = Result("failed", describe(error))
                job.future = None
                if isinstance(outcome, Prepared):
                    job.prepared = outcome
                elif outcome.beginning:
                    self._go_on_from(outcome.beginning, job)
                else:
                    job.result = outcome
                    if not job.has_succeeded:
                        self._withdraw(job)

    def _go_on_from(self, beginning: Namesake, job: Job) -> None:
        """Take back the earlier file and run this one whole, or else run only its rest."""
        assert job.order
        entry, arrival = self._ledger.entry(beginning.id), job.arrival
        if entry and (losses := take_back(self._storage, entry)) is not None:
            self.undecide()
            news = (
                "took back the earlier file of this name, which was only its beginning"
            )
            self._say("; ".join([f"{arrival.label}: {news}", *losses]))
            entry = None
        if entry:
            self._say(
                f"{arrival.label}: its beginning is delivered, so only the rest is"
            )
            job.order = replace(job.order, namesakes=Namesakes(), delivered=beginning)
        else:
            refuses = job.order.namesakes.refuses.replace("name", "content")
            known = namesakes_of(self._storage, arrival, refuses)
            job.order = replace(job.order, namesakes=known)
        self._submit(job)

    def _withdraw(self, job: Job) -> None:
        """The file will not commit, so what was decided on the strength of it is void."""
        if job.verdict:
            job.verdict = None
            for later in self.jobs[self.jobs.index(job) + 1 :]:
                if later.verdict and later.group == job.group:
                    later.undecide()

    def _decidable(self) -> Job | None:
        unread = set()
        for job in self.jobs:
            if not (job.result or job.verdict):
                if job.prepared and job.group not in unread:
                    return job
                unread.add(job.group)
        return None

    def _decide(self, job: Job) -> None:
        assert job.order and job.prepared
        earlier = [j.verdict for j in self.jobs if j.verdict and j.group == job.group]
        watch = self._workers.watchdog.watching
        try:
            with watch() if self._config.context else nullcontext():
                verdict = self._decider.decide(
                    next(self._ids), job.order.folder, job.prepared, earlier
                )
        except (OSError, PipelineError, sqlite3.Error):
            raise
        except Exception as error:
            job.result = Result("failed", describe(error))
            return
        job.verdict = verdict
        self._submit(job)

    def _submit(self, job: Job) -> None:
        """Start the job's next task, or its last one again."""
        assert job.order
        job.order, job.result = replace(job.order, schemas=self.schemas.fixed), None
        task = "prepare" if self._config.has_context else "process"
        call = Call("workers.chain", task, (job.order,))
        if job.verdict:
            arguments = job.order, job.prepared, job.verdict.decision
            call = Call("workers.chain", "deliver", arguments, is_urgent=True)
        job.future = self._workers.submit(call)

    def _fitting(self, ready: list[Job]) -> list[Job]:
        """Those that can commit now. The first file of a table fixes its schema."""
        for count_before, job in enumerate(ready):
            if not (job.result and self.schemas.is_news(job.result.schemas)):
                continue
            if count_before:
                return ready[:count_before]
            if self.schemas.knows_any(job.result.schemas):  # fixed since it started
                self._submit(job)
            elif fault := open_type_fault(job.result.schemas):
                job.result = Result("failed", fault)
                self._withdraw(job)
            else:
                return [job]
            return []
        return ready

    def _committable(self) -> list[Job]:
        ready, unfinished = [], set()
        for job in self.jobs:
            if job.result is None:
                unfinished.add(job.group)
            elif not (job.verdict or job.result.schemas) or job.group not in unfinished:
                ready.append(job)
        is_due = 2 * len(ready) >= len(self.jobs) or time.monotonic() > self._commit_by
        return ready if is_due else []

    def _commit(self) -> None:
        ready = self._fitting(self._committable())
        for job in ready:
            if not is_unchanged(job.arrival.path, job.arrival.stat):
                self._say(
                    f"{job.arrival.path.name}: changed while it was read; not committed"
                )
                self.intake.held[job.arrival.path] = "it changed while it was read"
                self._withdraw(job)
                self._end(job)
                return
        if not ready:
            return
        disk.sync(self._config.staging)
        self._decider.before_commit([job.verdict for job in ready if job.verdict])
        lines = []
        with self._storage.journal.commit() as plan:
            for job in ready:
                assert job.result
                self.schemas.fix(job.result.schemas)
                archive = self.intake.destination(job.arrival, job.result.outcome)
                lines.append(job.record(next(self._ids), archive, plan, self._ledger))
            self._ledger.add_totals(totals_of(lines))
        self._commit_by = time.monotonic() + _COMMIT_SECONDS
        self.totals += totals_of(lines)
        for job, line in zip(ready, lines):
            self._end(job)
            self._say(summary_of(line))
            self._audit(line)

    def _end(self, job: Job) -> None:
        self.jobs.remove(job)
        if job.order:
            disk.remove(job.order.folder)

    def _audit(self, line: dict[str, object]) -> None:
        if hook := self._config.taps.get("statistics"):
            function = hook.load()
            try:
                with self._workers.watchdog.watching(repeatable=False):
                    function(line)
            except Exception as error:
                self._say(f"the tap {hook} raised {describe(error, function)}")
