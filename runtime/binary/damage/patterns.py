"""Find the places where a record may start, by the bytes that its definition fixes."""

from __future__ import annotations

import re
from functools import cached_property


class Search:
    """Finds where a record may start: `pattern` fits from `lead` to `width` bytes into it."""

    def __init__(
        self, pattern: bytes, lead: int, width: int, literal: bool = False
    ) -> None:
        self._pattern = pattern
        self.lead = lead
        self._literal = literal
        self.width = width

    @cached_property
    def _regex(self) -> re.Pattern[bytes]:
        source = re.escape(self._pattern) if self._literal else self._pattern
        return re.compile(source, re.DOTALL)

    def fits(self, data: bytes, pos: int, end: int) -> bool:
        return self._regex.match(data, pos + self.lead, end) is not None

    def find(self, data: bytes, pos: int, end: int) -> int:
        """The first place from `pos` where it fits, or that is too near `end` to tell."""
        if pos + self.width > end:
            return pos
        if self._literal:
            found = data.find(self._pattern, pos + self.lead, end)
        else:
            match = self._regex.search(data, pos + self.lead, end)
            found = match.start() if match else -1
        return min(found - self.lead if found >= 0 else end, end - self.width + 1)


class SplitSearch(Search):
    """For a few patterns that each start with a byte of their own.

    `re` finds one byte eight times as fast as one of a set, so each gets a pass.
    """

    def __init__(self, patterns: tuple[bytes, ...], lead: int, width: int) -> None:
        super().__init__(b"|".join(patterns), lead, width)
        self._each = [Search(it, lead, width) for it in patterns]

    def find(self, data: bytes, pos: int, end: int) -> int:
        reach, width = (
            1024,
            self.width,
        )  # so that no pass runs far beyond the first find
        while True:
            limit = last = min(end, pos + reach + width)
            for search in self._each:
                found = search.find(data, pos, limit)
                limit = min(limit, found + width - 1)
            if limit < last or last == end:
                return found
            pos, reach = found, 4 * reach
