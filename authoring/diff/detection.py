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
from ..inspect.words import condition_words
from .changes import Change


def _spelled(record: Record) -> str:
    return (
        condition_words(record.structure.full_condition)
        if record.structure.detected
        else "never"
    )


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
    old: Plan, new: Plan, pairs: Sequence[tuple[Record, Record]]
) -> Iterator[Change]:
    regions = _Regions([*old.detected, *new.detected])
    was = {after: before for before, after in pairs if before.structure.detected}
    for before, after in pairs:
        if before.structure.detected != after.structure.detected:
            what = f"condition: {_spelled(before)} -> {_spelled(after)}"
            yield Change(f"structure `{after.name}`", what, "data" * (after in was))
    earlier = Covers(regions.space)
    altered: set[Record] = set()
    for record in new.detected:
        subject = f"structure `{record.name}`"
        if record in was:
            before = was[record]
            region = regions.at_most(before)
            if _spelled(before) != _spelled(record):
                altered.add(record)
                what = f"condition: {_spelled(before)} -> {_spelled(record)}"
                yield Change(
                    subject, what, "data" * (not regions.within(region, record))
                )
            for rival in (new.records[kind] for kind in earlier.near(region)):
                led = rival in was and was[rival].kind < before.kind
                if led and rival not in altered:
                    continue
                shared = meet(region, regions.at_most(rival))
                if shared and not (led and regions.within(shared, was[rival])):
                    what = f"`{rival.name}` now comes first, and may take its records"
                    yield Change(subject, what, "data")
                    break
        earlier.add(regions.at_most(record), record.kind)
