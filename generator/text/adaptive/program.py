"""The constants and functions of a module, as they are gathered."""

from __future__ import annotations

from ...code import Block, Code
from ...names import Namespace, identifier
from . import patterns
from .places import Place


class Program:
    def __init__(self) -> None:
        self.functions: list[Code] = []
        self.constants: dict[str, str] = {}  # name by source text
        self._names = Namespace()

    def name(self, *words: str) -> str:
        return self._names.take("_" + identifier("_".join(filter(None, words))))

    def constant(self, source: str, *words: str) -> str:
        if source not in self.constants:
            self.constants[source] = self.name(*(word.upper() for word in words))
        return self.constants[source]

    def pattern(self, place: Place, role: str, pattern: str) -> str:
        source = patterns.pattern_source(place.encode(pattern))
        return self.constant(source, "re", place.node.path, role)

    def mismatch(self, place: Place, skip: str, expected: str, reach: str = "") -> str:
        """An expression for the error at the first byte after `skip`."""
        pattern = self.constant(
            patterns.pattern_source(place.encode(skip)), "re", "skip"
        )
        field = repr(place.node.path or None)
        return f"mismatch_after({pattern}, data, at, end, {field}, {expected}{reach and ', '}{reach})"

    def expect(
        self, place: Place, role: str, skip: str, literal: bytes, end: str = "end"
    ) -> Code:
        """Match a literal that must come next."""
        if not literal:
            return []
        pattern = self.pattern(
            place, role, patterns.token(skip, patterns.exactly(literal))
        )
        shown = literal.decode(place.codec, "backslashreplace")
        return [
            Block(
                f"if not (found := {pattern}.match(data, at, {end}))",
                f"raise {self.mismatch(place, skip, repr(f'`{shown}`'))}",
            ),
            "at = found.end()",
        ]


def count_of(text: str) -> str:
    """An expression for a number of bytes that may be in a variable."""
    text = text.strip()
    return str(int(text)) if text.isdecimal() else f"scan.variables.get({text!r}, 0)"
