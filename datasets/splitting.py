"""Where a file's parts start, and the parser's state there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..runtime.checkpoints import dump_checkpoint, load_checkpoint
from ..runtime.compression import COMPRESSIONS, compression_hint
from .parts import Part
from .scanning import catch_up
from .sources import File

_LONGEST_FIRST_LINE = 1 << 16
_PROGRESS = ("n_bytes_buffered", "n_tuples_sent_total", "n_drops_total")


def can_split(file: File, part_size: int) -> bool:
    return (
        (file.size or 0) > part_size
        and file.suffix not in COMPRESSIONS
        and file.has_ranges()
        and not compression_hint(file.read(0, 8))  # which each drop must then give
    )


def edited(parser: Any, **changes: Any) -> bytes:
    """The parser's checkpoint, with other values."""
    return dump_checkpoint(parser.FINGERPRINT, _state_of(parser) | changes)


def _state_of(parser: Any) -> dict[str, Any]:
    return dict(load_checkpoint(parser.FINGERPRINT, parser.checkpoint()))


class Marks:
    """Watches a parser that reads a whole file, and notes its state now and then."""

    def __init__(self, whole: Part, part_size: int) -> None:
        self._part_size = part_size
        self._done: list[Part] = []
        self._open = replace(whole, stop=whole.file.size)

    def __call__(self, parser: Any) -> None:
        held, part = parser.metrics.n_bytes_buffered, self._open
        at = parser.offset + held
        is_due = part.start + self._part_size <= at < (part.stop or 0)
        if is_due and _is_up_to_date(type(parser), state := parser.checkpoint()):
            self._done.append(replace(part, stop=at, unfinished=held))
            self._open = replace(part, start=at, state=state)

    def parts(self) -> list[Part]:
        return [*self._done, self._open]


def _is_up_to_date(parser_class: Any, state: bytes) -> bool:
    """Else the part before would give records which the state still holds."""
    parser = parser_class.restore(state)
    before = parser.metrics
    catch_up(parser)
    now = parser.metrics
    return all(getattr(now, it) == getattr(before, it) for it in _PROGRESS)


def by_arithmetic(
    file: File, row_parser: Any, part_size: int, *, drops_fail: bool
) -> list[Part] | None:
    """For one structure of fixed size, if the parser's state is only how many have come.

    A dropped record has no number. So where a value can be bad, drops must end the reading.
    """
    if len(row_parser.STRUCTURES) != 1:
        return None
    if hasattr(row_parser, "SIZE"):
        size = row_parser.SIZE
    elif hasattr(row_parser, "RULES") and drops_fail:
        size = row_parser.RULES.kinds[0].size
    else:
        return None
    if not size:
        return None
    parser = row_parser()
    is_single = len(parser.feed(file.read(0, size))) == 1 and parser.offset == size
    if not (
        is_single
        and _state_of(parser)["format"] == {"cells": [], "last": 0, "cleared": 0}
    ):
        return None
    step = max(part_size // size, 1) * size
    states: dict[int, bytes | None] = {0: None}
    for at in range(step, file.size or 0, step):
        count = at // size
        states[at] = edited(
            parser, origin=at, received=at, number=count, sent=count, counts=[count]
        )
    stops = [*list(states)[1:], file.size]
    return [Part(file, at, stop, states[at]) for at, stop in zip(states, stops)]


def by_lines(file: File, row_parser: Any, part_size: int) -> Iterator[Part] | None:
    """For text in which each line stands alone: the state is then the number of lines so far."""
    if not getattr(row_parser, "FRAMED", False) or row_parser.RECORD_START:
        return None
    line, end, _ = file.read(0, _LONGEST_FIRST_LINE).partition(b"\n")
    parser = row_parser()
    parser.feed(line + end)
    state = _state_of(parser)["format"]
    # JSON's parser keeps the keys that it has not seen, but only for a note.
    framing = state.get("rest") if isinstance(state, dict) else state
    if framing != [1, False, "", [], "utf-8"]:
        return None

    def parts() -> Iterator[Part]:
        start, lines, checkpoint, size = 0, 0, None, file.size or 0
        for at in range(0, size - part_size, part_size):
            data = file.read(at, at + part_size)
            if length := data.rfind(b"\n") + 1:
                yield Part(file, start, at + length, checkpoint)
                lines += int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))
                start, framing[0] = at + length, lines
                checkpoint = edited(parser, origin=start, received=start, format=state)
        yield Part(file, start, size, checkpoint)

    return parts()
