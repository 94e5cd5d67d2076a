"""Where a file's parts start, and the parser's state there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..runtime.checkpoints import dump_checkpoint, load_checkpoint
from ..runtime.compression import COMPRESSIONS, compression_hint
from .parts import Part
from .sources import File

_LONGEST_FIRST_LINE = 1 << 16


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
        self._file = whole.file
        self._part_size = part_size
        self._states = {0: whole.state}
        self._latest = 0

    def __call__(self, parser: Any) -> None:
        at = parser.offset + parser.metrics.n_bytes_buffered
        if self._latest + self._part_size <= at < (self._file.size or 0):
            self._states[at], self._latest = parser.checkpoint(), at

    def parts(self) -> list[Part]:
        return _parts(self._file, self._states)


def _parts(file: File, states: dict[int, bytes | None]) -> list[Part]:
    stops = [*list(states)[1:], file.size]
    return [Part(file, at, stop, states[at]) for at, stop in zip(states, stops)]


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
    return _parts(file, states)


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
