"""The byte patterns with which a parser looks for a way out of damage."""

from __future__ import annotations

from collections.abc import Sequence

from ...frozen import frozen
from ..fields.storage import Pins
from .evidence import both, possible

_FARTHEST_LOOK = 4096
TEXT = frozenset((*range(32, 127), *b"\t\r\n"))
LINE_END = frozenset(b"\r\n")
LONG_LINE = 10  # so much text is seldom chance


@frozen
class Search:
    """Finds every place where one of `patterns` fits, perhaps with one of `then` behind it."""

    patterns: tuple[Pins, ...]
    sizes: tuple[int, ...] = ()  # for each pattern, where `then` starts; 0 for nowhere
    then: tuple[Pins, ...] = ()
    # In place of `then` there may be a long line of text, or a short one and one of these.
    after_line: tuple[Pins, ...] = ()

    @property
    def lead(self) -> int:
        """The bytes before the first that any pattern pins."""
        return min((min(pins, default=0) for pins in self.patterns), default=0)

    @property
    def width(self) -> int:
        reach = max(map(_reach, self.then), default=0)
        if self.after_line:
            reach = max(reach, LONG_LINE - 1 + max(map(_reach, self.after_line)))
        ends = [size + reach for size in self.sizes if size]
        return max([1, *map(_reach, self.patterns), *ends])


def _reach(pins: Pins) -> int:
    return max(pins, default=-1) + 1


def any_of(patterns: Sequence[Pins]) -> Search:
    distinct = {
        tuple(sorted(pins.items())): pins for pins in patterns if possible(pins)
    }
    return Search(tuple(distinct.values()))


def with_successor(
    sync: Sequence[Pins],
    records: Sequence[tuple[Pins, int]],
    successors: Sequence[Pins],
) -> Search | None:
    """A sync tag of one byte, then the next record or text: this spares most trials.

    `records` has each detected structure's pins, and its size where a successor must follow.
    """
    pairs = [(both(tag, pins), size) for tag in sync for pins, size in records]
    pairs = [
        (pins, size if size <= _FARTHEST_LOOK else 0)
        for pins, size in pairs
        if possible(pins)
    ]
    if (
        not all((*sync, *successors))
        or len({at for tag in sync for at in tag}) > 1
        or not 0 < len(pairs) <= 32
        or not any(size for _, size in pairs)
    ):
        return None
    patterns, sizes = zip(*pairs)
    return Search(patterns, sizes, any_of(successors).patterns, any_of(sync).patterns)
