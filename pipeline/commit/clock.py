"""The time by which things are deleted. It does not follow a clock that jumps ahead.

A jump looks like a pause between two runs, so both count only once they are a day old.
"""

from __future__ import annotations

import time

from .ledger import Ledger

_GAP = 3600  # shorter ones count at once
_DOUBT = 86400
_DRIFT = 60  # between the clock and the machine's uptime


def _boot_time() -> float:
    """Stays the same unless the clock is set, or the machine restarts or sleeps."""
    return time.time() - time.monotonic()


class Clock:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        seen, gaps = ledger.fact("clock") or (ledger.last_commit() or time.time(), [])
        self._seen: float = seen
        self._gaps: list[tuple[float, float]] = gaps  # the end and the length of each
        boot, jumps = ledger.fact("clock_jumps") or (_boot_time(), [])
        self._boot: float = boot
        self._jumps: list[tuple[float, float]] = jumps  # gaps that uptime lacks
        self.pause = time.time() - seen  # since the last run

    @property
    def has_jumped(self) -> bool:
        return time.time() - self._seen > _GAP

    def lag(self) -> float:
        """How much of the time that has passed is in doubt."""
        now = time.time()
        if now - self._seen > _GAP:
            self._gaps.append((now, now - self._seen))
            if abs(_boot_time() - self._boot) > _DRIFT:
                self._jumps.append(self._gaps[-1])
        self._gaps = [gap for gap in self._gaps if abs(now - gap[0]) < _DOUBT]
        self._jumps = [gap for gap in self._jumps if abs(now - gap[0]) < _DOUBT]
        self._seen, self._boot = now, _boot_time()
        return sum(length for _, length in self._gaps)

    def trusted(self) -> float:
        lag = self.lag()
        return self._seen - lag

    def steady(self) -> float:
        """As `trusted`, but a pause counts at once if the machine's uptime bears it out."""
        self.lag()
        return self._seen - sum(length for _, length in self._jumps)

    def save(self) -> None:
        self._ledger.set_fact("clock_jumps", [self._boot, self._jumps])
        self._ledger.set_fact("clock", [self._seen, self._gaps])
