"""Lines of several kinds, each of which has a layout of its own."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from .lines import lines_with


class TaggedLayout:
    """A line is of the first kind whose `tag_pattern` matches. A kind may have no `record`."""

    def __init__(self, kinds: Sequence[Any], suspects: Sequence[str] = ()) -> None:
        self.kinds = kinds
        self.suspects = suspects
        self.records = [kind.record for kind in kinds if kind.record]
        tags = "".join(f"{kind.tag_pattern}()|" for kind in kinds)
        self._match: Any = re.compile(f"{tags}()", re.DOTALL).match

    def guess(
        self, text: str, count: int, doubts: set[int], inputs: dict[str, Any]
    ) -> list[Any] | None:
        for suspect in self.suspects:
            doubts.update(lines_with(text, suspect, "\n"))
        if len(self.kinds) == 1 and not self.kinds[0].tag_pattern:
            return self.kinds[0].guess(text, count, doubts, inputs)  # type: ignore[no-any-return]
        lines = text.split("\n")[:-1]
        groups: list[list[int]] = [[] for _ in range(len(self.kinds) + 2)]
        _, *places, unknown = groups
        for index, found in enumerate(map(self._match, lines)):
            groups[found.lastindex].append(index)
        doubts.update(unknown)
        records: list[Any] = [None] * count
        for kind, own in zip(self.kinds, places):
            unsure: set[int] = set()
            part = "\n".join([*map(lines.__getitem__, own), ""])
            guessed = own and kind.record and kind.guess(part, len(own), unsure, inputs)
            doubts.update(map(own.__getitem__, unsure) if guessed else own)
            deque(map(records.__setitem__, own, guessed or ()), 0)
        return records
