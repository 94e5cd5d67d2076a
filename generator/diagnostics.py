"""Problems found in a definition: collected through a whole run, then shown together."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from ..runtime.drops import printable

MAX_ERRORS = 500
_LONGEST_QUOTE = 200
_MOST_CHOICES = 5000  # each costs a comparison, for each unknown name


@dataclass(frozen=True)
class Location:
    file: str
    line: int = 0  # 0 where the problem has no line, as in an option
    text: str = ""
    marked: range = range(0)  # the characters of the text that are at fault

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Diagnostic:
    level: Literal["error", "warning"]
    code: str
    message: str
    location: Location
    help: str = ""
    note: str = ""

    def __str__(self) -> str:
        lines = [f"{self.level}[{self.code}]: {self.message}", f"  --> {self.location}"]
        if self.location.marked:
            lines += _underlined(self.location.text, self.location.marked)
        elif quote := self.location.text.strip().expandtabs(1):
            lines.append(f"   | {quote[:_LONGEST_QUOTE]}")
        if self.help:
            lines.append(f"   = help: {self.help}")
        if self.note:
            lines.append(f"   = note: {self.note}")
        return "\n".join(map(printable, lines))


def _underlined(text: str, marked: range) -> list[str]:
    first = max(0, marked.start - _LONGEST_QUOTE // 2)
    text = text[first : first + _LONGEST_QUOTE].expandtabs(1)
    start, stop = (
        len(printable(text[: at - first])) for at in (marked.start, marked.stop)
    )
    return [f"   | {text}", f"   | {' ' * start}{'^' * (stop - start)}"]


class DefinitionError(ValueError):
    """The documents have errors. `diagnostics` holds all of them, and the warnings."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


@dataclass
class Report:
    _found: list[Diagnostic] = field(default_factory=list)
    errors: int = 0

    def error(
        self, code: str, message: str, at: Location, help: str = "", note: str = ""
    ) -> None:
        self.errors += 1
        self._found.append(Diagnostic("error", code, message, at, help, note))
        if self.errors == MAX_ERRORS:
            self.error("too-large", f"checking stops after {MAX_ERRORS} errors", at)
            raise DefinitionError(self.diagnostics)

    def warning(
        self, code: str, message: str, at: Location, help: str = "", note: str = ""
    ) -> None:
        self._found.append(Diagnostic("warning", code, message, at, help, note))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Each problem once, by file and line."""
        files = list(dict.fromkeys(found.location.file for found in self._found))
        return tuple(
            sorted(
                dict.fromkeys(self._found),
                key=lambda found: (
                    files.index(found.location.file),
                    found.location.line,
                ),
            )
        )


def suggest(name: str, known: Iterable[str], list_up_to: int = 12) -> str:
    """Help for an unknown name: the near miss, or else a short list of the choices."""
    by_lower = {choice.lower(): choice for choice in islice(known, _MOST_CHOICES)}
    if close := get_close_matches(name.lower(), by_lower, n=1):
        return f"did you mean `{by_lower[close[0]]}`?"
    if 0 < len(by_lower) <= list_up_to:
        return "expected one of " + ", ".join(f"`{c}`" for c in by_lower.values())
    return ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
