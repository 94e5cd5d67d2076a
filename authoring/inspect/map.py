"""What a file is made of, stretch by stretch, from the parser's own counters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

from ...runtime.drops import Drop
from .data import BLOCK, SHORT_STEP, Data, Entry, Parser, View, approach, position

_MOST_MAPPED = 1 << 23
_MOST_DROPPED = 1 << 20  # the search for a way out of damage is slow
_SLICES = 400
_MOST_LISTED = 1000  # drops
_MOST_EXCERPTS = 25

Kind = tuple[str, str]  # see `Entry.legend`
PADDING, DROP = ("padding", ""), ("drop", "")


class Inspector(Protocol):
    @property
    def parser(self) -> type[Parser]: ...

    def entries(self, mark: bytes, view: View) -> Iterator[Entry]: ...

    def file_hint(self) -> str: ...

    def padding(self, kind: int, count: int, size: int) -> int: ...


@dataclass
class Slice:
    start: int
    end: int
    sizes: Counter[Kind]  # a drop may have the size 0


class Listed(NamedTuple):
    number: int  # among the map's drops, from 1
    start: int
    end: int
    reason: str
    message: str


@dataclass
class Map:
    mark: bytes  # the checkpoint from which it was made
    shown: range  # the offsets of the entries, whose drops are always listed
    slices: list[Slice] = field(default_factory=list)
    counts: Counter[Kind] = field(default_factory=Counter)
    drops: list[Listed] = field(default_factory=list)

    def add(self, start: int, end: int, sizes: Counter[Kind]) -> None:
        self.slices.append(Slice(start, end, sizes))

    def halve(self) -> None:
        for first, second in zip(self.slices[::2], self.slices[1::2]):
            first.end = second.end
            first.sizes.update(second.sizes)
        del self.slices[1::2]

    def note_drop(self, start: int, end: int, reason: str, message: str) -> None:
        self.counts[DROP] += 1
        if len(self.drops) < _MOST_LISTED or start in self.shown:
            self.drops.append(Listed(self.counts[DROP], start, end, reason, message))


def file_map(
    inspector: Inspector,
    entries: Sequence[Entry],
    marks: tuple[bytes, bytes],
    data: Data,
    whole: bool,
) -> Map:
    """From the first checkpoint, the file's start, or if the entries lie far from it from theirs."""
    if not entries:
        return Map(marks[0], range(0))
    first, last = entries[0], entries[-1]
    is_near = whole or last.end <= _MOST_MAPPED or not first.start
    result = Map(marks[0 if is_near else 1], range(first.start, last.end + 1))
    if not first.start and (last.open or not data.piece(last.end)):
        _add_entries(result, entries)
    else:
        _survey(result, inspector, data, None if whole else _MOST_MAPPED)
    return result


def with_excerpts(
    entries: Sequence[Entry], overview: Map, inspector: Inspector, data: Data
) -> list[Entry]:
    """And the first drops that lie elsewhere on the map, each among its neighbours."""
    shown, mark, reached = overview.shown, overview.mark, -1
    known, found = set(map(_identity, entries)), list(entries)
    elsewhere = (
        it for it in overview.drops if not shown.start <= it.start < shown.stop - 1
    )
    for drop in islice(elsewhere, _MOST_EXCERPTS):
        if drop.start < reached:
            continue
        for step in (BLOCK, SHORT_STEP):  # tracing the rest is slower than parsing
            mark, _ = approach(inspector.parser, mark, data, drop.start, step=step)
        for it in inspector.entries(mark, View(drop.start, 3, before=2)):
            is_apart = it.end <= shown.start or it.start >= shown.stop - 1
            if is_apart and _identity(it) not in known:
                known.add(_identity(it))
                found.append(it)
            reached = it.end
    return sorted(found, key=lambda it: (it.start, it.end))


def _identity(it: Entry) -> tuple[int, str, str]:
    return it.start, it.name, it.remark


def _add_entries(result: Map, entries: Sequence[Entry]) -> None:
    for it in entries:
        kind = it.legend
        result.add(it.start, it.end, Counter({kind: it.end - it.start}))
        if kind == DROP:
            result.note_drop(it.start, it.end, it.name, it.remark)
        elif kind != PADDING and not it.resumes:
            result.counts[kind] += 1


def _survey(result: Map, inspector: Inspector, data: Data, most: int | None) -> None:
    """Over `most` bytes, or to the end."""
    reported = 0

    def on_drop(drop: Drop) -> None:
        nonlocal reported
        reported += drop.length
        end = drop.offset + drop.length
        result.note_drop(drop.offset, end, drop.reason, drop.message)

    parser = inspector.parser.restore(result.mark, on_drop=on_drop)
    first = start = parser.offset
    before, drops = _totals(inspector, parser), 0
    records = parser.metrics.record_counts_total
    step = max(1, min((data.size or 0) - first, most or data.size or 0) // _SLICES)
    more = True
    earlier = before[DROP]
    most_dropped = earlier + _MOST_DROPPED
    while more and (not most or (start - first < most and before[DROP] < most_dropped)):
        end = position(parser)
        if more := bool(piece := data.piece(end)):
            # An archive's first steps are tiny, and a record may be far longer.
            least = max(step, end - start) // 8
            parser.feed(piece[: min(BLOCK, max(start + step - end, least, 1))])
            end = parser.offset
        else:
            parser.finish()
        if end - start >= step or not more:
            totals = _totals(inspector, parser)
            sizes = totals - before
            if result.counts[DROP] > drops:
                sizes[DROP] += 0
            if sizes:
                result.add(start, end, sizes)
            start, before, drops = end, totals, result.counts[DROP]
            if len(result.slices) == 2 * _SLICES:
                result.halve()
                step *= 2
    for name, count in parser.metrics.record_counts_total.items():
        result.counts["record", name] = count - records[name]
    if (growing := parser.metrics.n_bytes_dropped_total - earlier - reported) > 0:
        message = "it goes on past the end of the map"
        result.note_drop(parser.offset - growing, parser.offset, "", message)


def _totals(inspector: Inspector, parser: Parser) -> Counter[Kind]:
    metrics = parser.metrics
    totals = Counter({DROP: metrics.n_bytes_dropped_total})
    for kind, (name, count) in enumerate(metrics.record_counts_total.items()):
        if size := metrics.record_byte_counts_total[name]:
            padding = inspector.padding(kind, count, size)
            totals.update({PADDING: padding, ("record", name): size - padding})
    return totals
