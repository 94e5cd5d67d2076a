"""Text does not show where in its field it lay. This finds places that suit all views of an overlay."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

_MOST_FITTING = 1 << 21  # bytes that one search looks at


class Placed(NamedTuple):
    """A value's bytes within a view. Pads may stand around text, and anything after its `mark`."""

    start: int
    size: int
    raw: bytes | None  # None for a null, whose bytes are not known
    before: tuple[bytes, ...] = ()  # what each byte of a pad may be
    after: tuple[bytes, ...] = ()
    mark: bytes = b""


def fittings(values: list[Placed], drafts: list[bytes]) -> Iterator[bytes]:
    """The drafts, changed so that all values lie in them."""
    values = [it for it in values if it.raw is not None]
    values.sort(key=lambda it: (bool(it.before or it.after), it.start))
    allowed = [frozenset(range(256))] * len(drafts[0])
    stack, work = [_placings(it, allowed) for it in values[:1]], 0
    while stack and work < _MOST_FITTING:
        work += values[len(stack) - 1].size
        if (fits := next(stack[-1], None)) is None:
            stack.pop()
        elif fits and len(stack) < len(values):
            stack.append(_placings(values[len(stack)], allowed))
        elif fits:
            for draft in drafts:
                work += len(draft)
                yield bytes(b if b in it else min(it) for b, it in zip(draft, allowed))


def _placings(it: Placed, allowed: list[frozenset[int]]) -> Iterator[bool]:
    """Whether each way in which it can lie fits. Meanwhile `allowed` is narrowed to that way."""
    field = slice(it.start, it.start + it.size)
    raw, mark = ([bytes([byte]) for byte in each or b""] for each in (it.raw, it.mark))
    free = allowed[field]

    def pads(pad: tuple[bytes, ...], used: int) -> Iterator[tuple[bytes, ...]]:
        return (pad * n for n in range((it.size - used) // len(pad) + 1 if pad else 1))

    for before in pads(it.before, len(raw)):
        for after in pads(it.after, len(before) + len(raw)):
            padded = [*before, *raw, *after]
            left = [*map(frozenset.intersection, free, padded + mark)]
            allowed[field] = left + free[len(left) :]
            yield all(left)
            if not all(left[: len(padded)]):  # nor will it with more pads
                break
    allowed[field] = free
