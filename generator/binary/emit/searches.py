"""Print searches as the regular expressions that the runtime's `Search` takes."""

from __future__ import annotations

from itertools import groupby

from ..plan.evidence import Pins
from ..plan.search import Search


def search_source(search: Search) -> str:
    lead, width = search.lead, search.width
    if len(search.patterns) == 1 and not search.then:
        allowed = [search.patterns[0].get(at, frozenset()) for at in range(lead, width)]
        if all(len(it) == 1 for it in allowed):
            return f"Search({bytes(min(it) for it in allowed)!r}, {lead}, {width}, literal=True)"
    then = _alternatives([_fixed(pins, 0, 0) for pins in search.then])
    sizes = search.sizes or [0] * len(search.patterns)
    each = [
        _fixed(pins, lead, size) + then * bool(size)
        for pins, size in zip(search.patterns, sizes)
    ]
    return f'Search(rb"{_alternatives(each)}", {lead}, {width})'


def _alternatives(patterns: list[str]) -> str:
    distinct = list(dict.fromkeys(patterns))
    if len(distinct) > 1:
        return f"(?:{'|'.join(distinct)})"
    return distinct[0] if distinct else "(?!)"


def _fixed(pins: Pins, start: int, size: int) -> str:
    """From `start` to the last pin, or to `size`."""
    text = ""
    for at in sorted(pins):
        text += _gap(at - start) + _one_of(pins[at])
        start = at + 1
    return text + _gap(size - start)


def _gap(size: int) -> str:
    return f".{{{size}}}" if size > 4 else "." * size


def _one_of(allowed: frozenset[int]) -> str:
    ranges = []
    for _, pairs in groupby(enumerate(sorted(allowed)), lambda pair: pair[1] - pair[0]):
        first, *others = (f"\\x{byte:02x}" for _, byte in pairs)
        ranges.append(f"{first}-{others[-1]}" if others else first)
    return ranges[0] if len(allowed) == 1 else f"[{''.join(ranges)}]"
