"""A file of a schema, and how an importer refuses what is in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..diagnostics import DefinitionError, Location, Report
from ..document import MAX_BYTES, Element, read_document
from ..frozen import frozen


class SchemaProblem(Exception):
    """Raise it to give up on a part, or on the whole. `collecting` reports it."""

    def __init__(self, code: str, message: str, at: Location, help: str = "") -> None:
        super().__init__(message)
        self.code, self.message, self.at, self.help = code, message, at, help


def unsupported(construct: str, at: Location, help: str = "") -> SchemaProblem:
    """The schema is right, but no definition says the same."""
    return SchemaProblem("unsupported", f"cannot import {construct}", at, help)


def malformed(message: str, at: Location, help: str = "") -> SchemaProblem:
    """The schema breaks the rules of its own language."""
    return SchemaProblem("bad-schema", message, at, help)


def too_deep(what: str, limit: int, at: Location) -> SchemaProblem:
    return SchemaProblem("too-deep", f"{what} more than {limit} deep", at)


@contextmanager
def collecting(report: Report) -> Iterator[None]:
    """Reports a problem of the block and goes on, so that one run shows them all."""
    try:
        yield
    except SchemaProblem as problem:
        report.error(problem.code, problem.message, problem.at, problem.help)


@frozen
class SchemaFile:
    path: Path
    content: bytes

    @classmethod
    def read(cls, path: Path, named_at: Location | None = None) -> SchemaFile:
        """`named_at` is the line that includes it, where there is one."""
        at = named_at or Location(str(path))
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            message = f"cannot read `{path}`: {cause}"
            raise SchemaProblem("unreadable", message, at) from None
        if len(content) > MAX_BYTES:
            message = f"`{path}` is larger than {MAX_BYTES >> 20} MiB"
            raise SchemaProblem("too-large", message, at)
        return cls(path, content)

    @cached_property
    def text(self) -> str:
        """UTF-8, with U+FFFD for other bytes and `\\n` for each end of line."""
        text = self.content.decode("utf-8-sig", "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def xml(self) -> Element:
        """The root element. A tag in a namespace is `{namespace}name`."""
        report = Report()
        if root := read_document(self.path, report):
            return root
        raise DefinitionError(report.diagnostics)

    def at(self, line: int = 0) -> Location:
        """Lines count from 1; 0 is the file as a whole."""
        quote = self.lines[line - 1] if 0 < line <= len(self.lines) else ""
        return Location(str(self.path), line, quote)
