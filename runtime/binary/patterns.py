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
