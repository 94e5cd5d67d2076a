"""Run a generated binary parser one record at a time, and note all that it does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

from ...generator.binary.model import Structure
from ...generator.binary.plan.records import Record
from ...runtime.binary.framing import FillSkipping
from ...runtime.binary.parser import StructureParser
from ...runtime.binary.rules import UNKNOWN, Stop
from ...runtime.drops import Drop
from .data import LONGEST_DROP, Data, View, feeding
from .probe import Probe

_LONGEST_FILL = 1 << 24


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


@dataclass
class Filled:
    kind: int  # of the structure that it follows
    start: int
    end: int
    open: bool = False


@dataclass(frozen=True)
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

    def proven(self, kind: int) -> bool:
        """Whether more records of this kind have passed than there were drops to follow them."""
        last = self.previous is not None and self.previous.kind == kind
        return self.counts[kind] > self.drops + last


@dataclass
class Dropped:
    start: int
    end: int
    drop: Drop
    scene: Scene | None  # None for what is missed at the end
    previous: Seen | None
    open: bool = False


Event = Seen | Filled | Dropped


def is_padding(structure: Structure) -> bool:
    """Whether it is there only to start a run of fill."""
    lone = structure.fixed and len(structure.fields) == 1
    return bool(structure.fill and lone and not structure.actions)


class Tracer(FillSkipping[Any]):
    """Comes before a generated parser among the bases of a class."""

    probe: ClassVar[Probe]
    _level = 0  # which only a parser of containers changes

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.events: list[Event] = []
        self._previous: Seen | None = None
        self._scene: Scene | None = None
        self._lost_scene: Scene | None = None

    def _run(self, data: bytes, pos: int, stop: int, excused: int) -> Stop:
        cells, out, emitted = self.state, self._out, len(self._out)
        announced = self.RULES.announced >= 0 and cells[self.RULES.announced]
        result = super()._run(data, pos, pos + 1, excused)
        after, kind = result.pos, result.last
        if kind < 0:
            return result
        record, size = self.probe.plan.records[kind], after - pos
        if is_padding(record.structure):
            size = 0
        elif record.structure.fill:
            size = self.probe.walk(record, data[pos:after], cells).size
        start = self.offset + pos
        if size:
            seen = Seen(kind, start, start + size, cells, *out[emitted:][:1])
            if announced and self._previous:
                seen.announcer = self._previous.announcer or self._previous
            self._note_record(seen)
            if record.structure.body:
                self._open_container(seen, record)
        self._note_fill(kind, start + size, self.offset + after)
        return result

    def _open_container(self, seen: Seen, record: Record) -> None:
        """Leave a gap for its records."""
        cell = self.probe.plan.stream_cells[self.probe.plan.inside(record).level]
        first, last = (self.offset + it for it in self._cells[cell : cell + 2])
        if first < last:
            self.events[-1] = replace(seen, end=first, whole=seen, body=last - first)
            if last < seen.end:
                self.events.append(replace(seen, start=last, whole=seen))

    def _handle(self, stop: Stop) -> int:
        status, pos, kind, size = stop.reason, stop.pos, stop.kind, stop.size
        if stop.last >= 0:
            return super()._handle(stop)
        outer, count = self._scene, self._counts[kind]
        offset, cells = self.offset + pos, self.state
        known = (self._previous, list(self._counts), self._drops, self._level)
        self._scene = self._lost_scene = Scene(
            status, offset, kind, size, stop.fault, stop.rest, cells, *known
        )
        after = super()._handle(stop)
        self._scene = outer
        if status == UNKNOWN and self._counts[kind] > count:
            self._note_record(Seen(kind, offset, offset + size, cells))
        return after

    def _skip_fill(self, pos: int) -> int:
        kind, after = self._filling, super()._skip_fill(pos)
        self._note_fill(kind, self.offset + pos, self.offset + after)
        return after

    def _drop(self, drop: Drop, *, counted: bool = False) -> None:
        super()._drop(drop, counted=counted)
        scene, place = self._lost_scene if counted else self._scene, len(self.events)
        if drop.reason == "unknown-tail":
            end = drop.offset + drop.length
            seen = (it for it in reversed(self.events) if isinstance(it, Seen))
            next(it for it in seen if it.end == end).end = drop.offset
            place -= isinstance(self.events[-1], Filled)
        self.events.insert(place, self._dropped_event(drop, scene))

    def _dropped_event(self, drop: Drop, scene: Scene | None) -> Dropped:
        return Dropped(
            drop.offset, drop.offset + drop.length, drop, scene, self._previous
        )

    def _note_record(self, seen: Seen) -> None:
        self._previous = seen
        self.events.append(seen)

    def _note_fill(self, kind: int, start: int, end: int) -> None:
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
        lost, last = self._lost, self.events[-1] if self.events else None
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
