"""The process in which libclang runs: a pickled request in, a pickled answer out."""

from __future__ import annotations

import pickle
import sys
from contextlib import suppress

from ...diagnostics import DefinitionError, Diagnostic, Report
from ..options import ImportOptions
from ..source import SchemaFile, collecting
from ..writer import Node
from . import MAX_MEMORY, MAX_SECONDS
from .header import Header
from .structures import structures


def answer(
    schema: SchemaFile, options: ImportOptions
) -> tuple[Node | None, tuple[Diagnostic, ...]]:
    report, root = Report(), None
    with suppress(DefinitionError), collecting(report):
        header = Header(schema, options)
        header.check(report)
        if not report.errors:
            root = structures(header, report)
    return None if report.errors else root, report.diagnostics


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_CPU, MAX_SECONDS),
            (resource.RLIMIT_DATA, MAX_MEMORY),
        ):
            with suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(kind, (most, most))


if __name__ == "__main__":
    _limit_resources()
    pickle.dump(answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
