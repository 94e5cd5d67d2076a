"""Whether all that was detected as a structure still is. What cannot be proven counts as a break."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...generator.binary.lints.boxes import (
    Box,
    Context,
    Covers,
    Space,
    TooHard,
    meet,
    pinned,
)
from ...generator.binary.plan.evidence import condition_pins
from ...generator.binary.plan.records import Plan, Record
from .changes import Change, data_if
from .structures import Pair


class _Regions:
    """Where each structure's condition holds."""

    def __init__(self, records: Sequence[Record]) -> None:
        conditions = {
            it: (it.structure.full_condition, Context(it.layout)) for it in records
        }
        self.space = Space(conditions.values(), {})
        self._exact: dict[Record, list[Box] | None] = {}
        for record, condition in conditions.items():
            try:
                self._exact[record] = self.space.boxes(*condition)
            except TooHard:
                self._exact[record] = None

    def at_most(self, record: Record) -> list[Box]:
        pins = pinned(condition_pins(record.structure.condition, record.layout))
        exact = self._exact[record]
        return meet([{}] if exact is None else exact, [pins])

    def within(self, boxes: list[Box], record: Record) -> bool:
        covers = Covers(self.space)
        covers.add(self._exact[record] or [], 0)
        return not boxes or bool(covers.owners(boxes))


def detection_changes(
    old: Plan, new: Plan, pairs: Sequence[Pair], skipped: bool
) -> Iterator[Change]:
    """`skipped` says that the old definition passed over records of unknown types."""
    regions = _Regions([it for it in (*old.met, *new.met) if it.structure.is_tested])
    was: dict[Record, Record] = {}
    altered: set[Record] = set()
    for pair in pairs:
        before, after = old.by_name[pair.old.name], new.by_name[pair.new.name]
        if before.structure.detected:
            was[after] = before
        if pair.keeps_condition:
            continue
        altered.add(after)
        loses, gains = before.structure.is_tested, after.structure.is_tested
        if loses and gains:
            loses = not regions.within(regions.at_most(before), after)
            gains = not regions.within(regions.at_most(after), before)
        yield from pair.condition_change(data_if(loses))
        if gains and skipped and after.structure.detected:
            what = "records that were skipped are now dropped unless they fit it"
            yield Change(f"structure `{after.name}`", what, "data")
    earlier = Covers(regions.space)
    for record in new.detected:
        if record in was:
            before = was[record]
            region = regions.at_most(before)
            for rival in (new.records[kind] for kind in earlier.near(region)):
                led = rival in was and was[rival].kind < before.kind
                if led and rival not in altered:
                    continue
                shared = meet(region, regions.at_most(rival))
                if shared and not (led and regions.within(shared, was[rival])):
                    what = f"`{rival.name}` now comes first, and may take its records"
                    yield Change(f"structure `{record.name}`", what, "data")
                    break
        earlier.add(regions.at_most(record), record.kind)
