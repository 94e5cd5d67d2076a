"""What a file is made of, stretch by stretch, from the parser's own counters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ...runtime.drops import Drop
from .data import BLOCK, Data, Entry, Parser, View, beginning, position

_MOST_MAPPED = 1 << 23
_MOST_DROPPED = 1 << 20  # the search for a way out of damage is slow
_SLICES = 400
_MOST_DROPS = 100

Kind = tuple[str, str]  # see `Entry.legend`
PADDING, DROP = ("padding", ""), ("drop", "")


class Inspector(Protocol):
    @property
    def parser(self) -> type[Parser]: ...

    def entries(self, mark: bytes, view: View) -> list[Entry]: ...

    def padding(self, kind: int, count: int, size: int) -> int: ...


@dataclass
class Slice:
    start: int
    end: int
    sizes: Counter[Kind]  # a drop may have the size 0


@dataclass
class Map:
    slices: list[Slice] = field(default_factory=list)
    counts: Counter[Kind] = field(default_factory=Counter)
    drops: list[tuple[int, int]] = field(default_factory=list)  # the first ones' spans

    def add(self, start: int, end: int, sizes: Counter[Kind]) -> None:
        self.slices.append(Slice(start, end, sizes))

    def halve(self) -> None:
        for first, second in zip(self.slices[::2], self.slices[1::2]):
            first.end = second.end
            first.sizes.update(second.sizes)
        del self.slices[1::2]

    def note_drop(self, start: int, end: int) -> None:
        self.counts[DROP] += 1
        if len(self.drops) < _MOST_DROPS:
            self.drops.append((start, end))


def file_map(
    inspector: Inspector, entries: Sequence[Entry], mark: bytes, data: Data, whole: bool
) -> Map:
    """Of the file's start or, if the entries lie far from it, from the checkpoint `mark`."""
    if not entries:
        return Map()
    if not entries[0].start and (entries[-1].open or not data.piece(entries[-1].end)):
        return _exact(entries)
    if whole or entries[-1].end <= _MOST_MAPPED or not entries[0].start:
        mark = beginning(inspector.parser)
    return _survey(inspector, mark, data, None if whole else _MOST_MAPPED)


def _exact(entries: Sequence[Entry]) -> Map:
    result = Map()
    for it in entries:
        kind = it.legend
        result.add(it.start, it.end, Counter({kind: it.end - it.start}))
        if kind == DROP:
            result.note_drop(it.start, it.end)
        elif kind != PADDING and not it.resumes:
            result.counts[kind] += 1
    return result


def _survey(inspector: Inspector, mark: bytes, data: Data, most: int | None) -> Map:
    """From the checkpoint `mark`, over `most` bytes or to the end."""
    result = Map()

    def on_drop(drop: Drop) -> None:
        result.note_drop(drop.offset, drop.offset + drop.length)

    parser = inspector.parser.restore(mark, on_drop=on_drop)
    first = start = parser.offset
    before, drops = _totals(inspector, parser), 0
    records = parser.metrics.record_counts_total
    step = max(1, min((data.size or 0) - first, most or data.size or 0) // _SLICES)
    more = True
    most_dropped = before[DROP] + _MOST_DROPPED
    while more and (not most or (start - first < most and before[DROP] < most_dropped)):
        end = position(parser)
        if more := bool(piece := data.piece(end)):
            parser.feed(piece[: min(BLOCK, max(start + step - end, step // 8, 1))])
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
    return result


def _totals(inspector: Inspector, parser: Parser) -> Counter[Kind]:
    metrics = parser.metrics
    totals = Counter({DROP: metrics.n_bytes_dropped_total})
    for kind, (name, count) in enumerate(metrics.record_counts_total.items()):
        if size := metrics.record_byte_counts_total[name]:
            padding = inspector.padding(kind, count, size)
            totals.update({PADDING: padding, ("record", name): size - padding})
    return totals
