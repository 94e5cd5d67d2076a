"""Hand the context's expired entries to the user's function.

The rows that it gives are committed together with the removal of the entries, as a file's are
with its changes. So each entry is written once, whatever crashes in between.
"""

from __future__ import annotations

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .. import disk
from ..arrays import from_records
from ..commit.journal import iso_time
from ..commit.sinks import Staged, write_results
from ..commit.storage import Storage
from ..config.code import active_version
from ..errors import BadFile, blaming_file, describe, is_shortage
from ..file import File
from ..workers.limits import Watchdog
from .context import key_of
from .running import named_records
from .schemas import Fitting, Schemas, Stored, open_type_fault

_ENTRIES_IN_A_COMMIT = 50_000
Entry = tuple[str, str, str]  # group, key and value, as JSON


class Expiry:
    def __init__(
        self,
        storage: Storage,
        schemas: Schemas,
        watchdog: Watchdog,
        say: Callable[[str], None],
    ) -> None:
        self._config = storage.config
        self._storage = storage
        self._schemas = schemas
        self._watchdog = watchdog
        self._say = say
        self.problem: str | None = None
        self.failures = 0

    def close_entries(self, before: float, in_use: Container[tuple[str, str]]) -> None:
        """Those last changed `before` that time. One that fails stays for the next call."""
        ledger, last = self._storage.ledger, ("", "")
        faults: list[str] = []
        while page := ledger.context_due(before, last, _ENTRIES_IN_A_COMMIT):
            last = page[-1][:2]
            try:
                self._close([e for e in page if e[:2] not in in_use], faults)
            except BadFile as error:
                faults.insert(0, str(error))
        known, self.problem = self.problem, None
        if faults:
            self.failures += 1
            self.problem = f"expired entries of the context are kept: {faults[0]}"
            if self.problem != known:
                self._say(self.problem)

    def _close(self, entries: list[Entry], faults: list[str]) -> None:
        ledger, now = self._storage.ledger, datetime.now(UTC)
        number = ledger.fact("expiries", 0) + 1
        file = File(Path(f"expiry-{now:%Y%m%d%H%M%S}-{number}"), now)
        folder = disk.fresh_folder(self._config.staging)
        try:
            with self._watchdog.watching():
                closed, tables = self._call(entries, file, faults)
                staged, learnt = self._write(tables, file, folder)
        except BadFile:
            disk.remove(folder)
            raise
        if not closed:
            disk.remove(folder)
            return
        for path in (folder, folder.parent):
            disk.sync(path)
        with self._storage.journal.commit() as plan:
            plan.uses(folder)
            ledger.change_context(dict.fromkeys(closed), time.time())
            ledger.set_fact("expiries", number)
            ledger.add_totals(Counter(expired=len(closed)))
            self._schemas.fix(learnt)
            line = {
                "file": file.name,
                "entries": len(closed),
                "rows": {table: len(rows) for table, rows in tables.items()},
                "counters": dict(file.counters),
                "code": active_version(),
                "outputs": [place[0] for place in plan.publish(staged)],
                "end": iso_time(time.time()),
            }
            plan.log("expiries", line)
        self._say(f"{file.name}: {len(closed)} entries of the context expired")

    def _call(
        self, entries: list[Entry], file: File, faults: list[str]
    ) -> tuple[list[tuple[str, str]], dict[str, list[Any]]]:
        hook = self._config.on_expiry
        assert hook
        function = hook.load()
        closed, tables = [], defaultdict(list)
        for group, key, value in entries:
            file.group = json.loads(group)
            try:
                result = function(key_of(key), json.loads(value), file)
                rows = [] if result is None else named_records(result, "expired")
            except (Exception, SystemExit) as error:
                if is_shortage(error):
                    raise
                if not faults:
                    faults.append(
                        f"{hook} raised on {key}: {describe(error, function)}"
                    )
                continue
            closed.append((group, key))
            for table, record in rows:
                tables[table].append(dict(record))
        return closed, tables

    def _write(
        self, tables: dict[str, list[Any]], file: File, folder: Path
    ) -> tuple[Staged, Stored]:
        if not tables:
            return [], {}
        fitting = Fitting(self._config, self._schemas.fixed)
        with blaming_file():
            parts = [(t, fitting.fit(t, from_records(r))) for t, r in tables.items()]
            if fault := open_type_fault(fitting.learnt):
                raise BadFile(fault)
            output = self._config.output
            staged = write_results(
                iter(parts), output, file, folder / "rows", {}, Counter()
            )
        return staged, fitting.learnt
