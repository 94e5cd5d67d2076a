"""Run a generated binary parser one record at a time, and note all that it does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

from ...generator.binary.model import Structure
from ...generator.binary.plan.records import Record
from ...generator.frozen import frozen
from ...runtime.binary.observing import Observed
from ...runtime.binary.parser import StructureParser
from ...runtime.binary.rules import Stop
from ...runtime.drops import Drop
from .data import LONGEST_DROP, Data, View, feeding
from .probe import Probe

_LONGEST_FILL = 1 << 24


@frozen
class Body:
    """Where the records of a container lie."""

    kind: int  # of the container
    container: int  # its start
    start: int
    end: int


@dataclass
class Seen:
    """A record that was processed, or passed over for its unknown type."""

    kind: int
    start: int
    end: int
    cells: list[Any]  # before it
    output: Any = None
    announcer: Seen | None = None
    whole: Seen | None = (
        None  # of a container, which is shown before and after its body
    )
    body: int = 0  # the size of that
    within: tuple[Body, ...] = ()  # outermost first


@dataclass
class Filled:
    kind: int  # of the structure that it follows
    start: int
    end: int
    open: bool = False


@frozen
class Scene:
    """Why a scan stopped, and what the parser knew then."""

    status: int
    offset: int
    kind: int
    size: int
    fault: int
    rest: int
    cells: list[Any]
    previous: Seen | None
    counts: list[int]
    drops: int
    level: int = 0  # in containers, which of the plan's
    within: tuple[Body, ...] = ()

    def proven(self, kind: int) -> bool:
        """Whether more records of this kind have passed than there were drops to follow them."""
        last = self.previous is not None and self.previous.kind == kind
        return self.counts[kind] > self.drops + last


@dataclass
class Dropped:
    start: int
    end: int
    drop: Drop
    scene: Scene | None  # None for what is missed at the end, or follows from a drop
    previous: Seen | None
    within: tuple[Body, ...]
    open: bool = False


Event = Seen | Filled | Dropped


def is_padding(structure: Structure) -> bool:
    """Whether it is there only to start a run of fill."""
    lone = structure.fixed and len(structure.fields) == 1
    return bool(structure.fill and lone and not structure.actions)


class Tracer(Observed):
    """Comes before a generated parser among the bases of a class."""

    probe: ClassVar[Probe]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.events: list[Event] = []
        self._previous: dict[int, Seen] = {}  # by the number of containers around it
        self._bodies: tuple[Body, ...] = ()  # of the latest container and those around
        self._scene: Scene | None = None
        self._lost_scene: Scene | None = None

    def on_record(
        self, kind: int, start: int, raw: bytes, cells: list[Any], emitted: list[Any]
    ) -> None:
        record, size = self.probe.plan.records[kind], len(raw)
        if is_padding(record.structure):
            size = 0
        elif record.structure.fill:
            size = self.probe.walk(record, raw, cells).size
        if size:
            first, last = self._true(start), self._true(start + size)
            seen = Seen(kind, first, last, cells, *emitted[:1])
            announced = self.RULES.announced >= 0 and cells[self.RULES.announced]
            if announced and (previous := self._previous.get(len(self._within(start)))):
                seen.announcer = previous.announcer or previous
            self._note_record(seen)
            if record.structure.body:
                self._open_container(seen, record)
        self.on_fill(kind, start + size, start + len(raw))

    def _true(self, offset: int) -> int:
        """A line is scanned as if it had its full width."""
        return self.true_offset(offset) if hasattr(self, "true_offset") else offset

    def _open_container(self, seen: Seen, record: Record) -> None:
        """Leave a gap for its records."""
        cell = self.probe.plan.stream_cells[self.probe.plan.inside(record).level]
        first, last = (
            self._true(self.offset + it) for it in self.state[cell : cell + 2]
        )
        self._bodies = (*seen.within, Body(seen.kind, seen.start, first, last))
        self._previous.pop(len(self._bodies), None)
        if first < last:
            self.events[-1] = replace(seen, end=first, whole=seen, body=last - first)
            if last < seen.end:
                self.events.append(replace(seen, start=last, whole=seen))

    def _within(self, offset: int) -> tuple[Body, ...]:
        """Of what the parser is at. Something may be missing at a body's very end."""
        bodies = self._bodies
        inside = tuple(it for it in bodies if it.start <= offset < it.end)
        levels = self.probe.plan.levels
        for depth, body in enumerate(bodies[len(inside) :], len(inside) + 1):
            held = self.probe.plan.inside(self.probe.plan.records[body.kind])
            if offset == body.end and held is levels[self.level]:
                return bodies[:depth]
        return inside

    def on_unknown(self, kind: int, start: int, end: int, cells: list[Any]) -> None:
        self._note_record(Seen(kind, start, end, cells))

    @contextmanager
    def on_trouble(self, stop: Stop, start: int) -> Iterator[None]:
        facts = stop.reason, start, stop.kind, stop.size, stop.fault, stop.rest
        within = self._within(start)
        previous = self._previous.get(len(within))
        scene = Scene(*facts, self.state, previous, *self.counts, self.level, within)
        outer, self._scene, self._lost_scene = self._scene, scene, scene
        yield
        self._scene = outer

    def on_dropped(self, drop: Drop, was_lost: bool) -> None:
        scene, place = self._lost_scene if was_lost else self._scene, len(self.events)
        if drop.reason == "unknown-tail":
            end = drop.offset + drop.length
            seen = (it for it in reversed(self.events) if isinstance(it, Seen))
            next(it for it in seen if it.end == end).end = drop.offset
            place -= isinstance(self.events[-1], Filled)
        self.events.insert(place, self._dropped_event(drop, scene))

    def on_follow_up(self) -> None:
        self._lost_scene = None

    def _dropped_event(self, drop: Drop, scene: Scene | None) -> Dropped:
        within = scene.within if scene else self._within(drop.offset)
        previous = self._previous.get(len(within))
        end = self._true(drop.offset + drop.length)
        return Dropped(drop.offset, end, drop, scene, previous, within)

    def _note_record(self, seen: Seen) -> None:
        seen.within = self._within(seen.start)
        self._previous[len(seen.within)] = seen
        self.events.append(seen)

    def on_fill(self, kind: int, start: int, end: int) -> None:
        last = self.events[-1] if self.events else None
        if isinstance(last, Filled) and last.kind == kind:
            last.end = end
        elif end > start:
            self.events.append(Filled(kind, start, end))

    def put_in_order(self) -> None:
        """What follows a container's body is noted before its records are."""
        if self.probe.plan.stream_cells:
            self.events.sort(key=lambda it: it.start)

    def unfinished(self, offset: int) -> list[Event]:
        """The last events, if a drop or fill has gone on for too long after `offset`."""
        lost, last = self.lost, self.events[-1] if self.events else None
        if lost and self.offset > max(lost.offset, offset) + LONGEST_DROP:
            dropped = self._dropped_event(lost, self._lost_scene)
            return [*self.events, replace(dropped, open=True)]
        if (
            isinstance(last, Filled)
            and last.end > max(last.start, offset) + _LONGEST_FILL
        ):
            return [replace(last, open=True)]
        return []


def trace(
    parser: type[StructureParser[Any]],
    probe: Probe,
    mark: bytes,
    data: Data,
    view: View,
) -> Iterator[Event]:
    """From the checkpoint `mark` on."""
    traced = type("Traced", (Tracer, parser), {"probe": probe})
    tracer = cast(type[Tracer], traced).restore(mark)
    for _ in feeding(tracer, data):
        tracer.put_in_order()
        yield from tracer.events[:-1]  # the last may still grow
        del tracer.events[:-1]
        if not view.whole and (rest := tracer.unfinished(view.offset)):
            yield from rest
            return
    tracer.put_in_order()
    yield from tracer.events
