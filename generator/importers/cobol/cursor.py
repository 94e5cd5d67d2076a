"""Step through words, and say what was expected where one does not fit."""

from __future__ import annotations

from collections.abc import Sequence

from ...diagnostics import Location
from ..source import SchemaProblem, malformed
from .words import Word


class Cursor:
    """Of one word or more."""

    def __init__(self, words: Sequence[Word]) -> None:
        self._words = words
        self._next = 0

    @property
    def is_done(self) -> bool:
        return self._next == len(self._words)

    @property
    def at(self) -> Location:
        return self._words[min(self._next, len(self._words) - 1)].at

    def peek(self) -> str:
        """In upper case. The end of the words counts as a period."""
        return "." if self.is_done else self._words[self._next].upper

    def next(self, what: str = "more") -> Word:
        if self.is_done:
            raise self.unexpected(what)
        self._next += 1
        return self._words[self._next - 1]

    def take(self, *choices: str) -> str:
        """The next word if it is one of them, else empty."""
        is_there = not self.is_done and self.peek() in choices
        return self.next().upper if is_there else ""

    def expect(self, *choices: str) -> str:
        if word := self.take(*choices):
            return word
        raise self.unexpected(" or ".join(f"`{it}`" for it in choices))

    def word(self, what: str) -> Word:
        if self.peek() == ".":
            raise self.unexpected(what)
        return self.next()

    def number(self, what: str) -> int:
        text = self.peek()
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise self.unexpected(what)
        return int(self.next().text)

    def unexpected(self, what: str, help: str = "") -> SchemaProblem:
        found = "no more" if self.is_done else f"`{self._words[self._next].text[:60]}`"
        return malformed(f"expected {what}, found {found}", self.at, help)
