"""What the actions `<store index>` and `<drop>` need."""

from __future__ import annotations

from ..parser import Item
from .damage.recovery import Recovering
from .rules import DISCARD, Kind, Stop


def with_entry(table: bytes, index: int, value: int) -> bytes:
    return table[:index] + bytes([value]) + table[index + 1 :]


class Discarding(Recovering[Item]):
    def _handle(self, stop: Stop) -> int:
        if stop.reason != DISCARD:
            return super()._handle(stop)
        fault, after = self.RULES.faults[stop.fault], stop.pos + (stop.size or 1)
        drop = self._damage(stop.pos, after, fault.reason, fault.message)
        if stop.size:
            self._drop(drop)
            self._pass_over(stop.kind)
        else:
            self._allowance.has_saved = False
            self._get_lost(self._accusing(drop, Kind()))
        return after
