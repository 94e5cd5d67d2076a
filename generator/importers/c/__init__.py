"""C headers. Clang lays the struct out, and its offsets become fields and filler.

It runs in a process of its own (`worker.py`), since a few lines of macros can make a
compiler overflow its stack or fill the memory.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from importlib import import_module

from ...diagnostics import DefinitionError, Diagnostic, Report
from ..options import ImportOptions
from ..source import SchemaFile, SchemaProblem
from ..writer import Node

MAX_SECONDS = 20  # of CPU time
MAX_MEMORY = 1 << 30
_MAX_WAIT = 120  # seconds, for an `#include` of something that never answers


def convert(schema: SchemaFile, options: ImportOptions, report: Report) -> Node:
    import_module("clang")  # the command line says which extra is missing
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", f"{__name__}.worker"],
            input=pickle.dumps((schema, options)),
            capture_output=True,
            timeout=_MAX_WAIT,
        )
    except subprocess.TimeoutExpired:
        message = f"clang did not finish in {_MAX_WAIT} s"
        raise SchemaProblem("too-large", message, schema.at()) from None
    if done.returncode == 1:  # Python's own, as where the library does not load
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SchemaProblem("unreadable", f"libclang failed: {cause}", schema.at())
    if done.returncode:
        raise exhausted(schema)
    answer: tuple[Node | None, tuple[Diagnostic, ...]] = pickle.loads(done.stdout)
    root, found = answer
    if root is None:
        raise DefinitionError(found)
    for it in found:
        report.warning(it.code, it.message, it.location, it.help, it.note)
    return root


def exhausted(schema: SchemaFile) -> SchemaProblem:
    limits = f"{MAX_SECONDS} s, {MAX_MEMORY >> 30} GiB of memory or its stack"
    message = f"clang crashed on this header, or needs more than {limits}"
    help = "look for macros that multiply, or an expression that nests very deeply"
    return SchemaProblem("too-large", message, schema.at(), help)
