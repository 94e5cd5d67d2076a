"""Whether modules on disk are the code that the definition gives now.

Formatting, comments and the order of imports do not count. Nor does `BUILD`, which
changes with comments: it only has to be the same in a module and its companion.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from pathlib import Path


def stale_paths(paths: Sequence[Path], sources: Sequence[str]) -> list[Path]:
    """Those of a row module and its companion that do not hold `sources`."""
    stale: list[Path] = []
    builds: list[object] = []
    for path, source in zip(paths, sources, strict=True):
        try:
            found, build = _essence(path.read_bytes() if path.is_file() else b"")
        except (SyntaxError, ValueError, RecursionError):
            stale.append(path)
            continue
        builds += build
        if found != _essence(source)[0] or len(set(builds)) > 1:
            stale.append(path)
    return stale


def _essence(source: str | bytes) -> tuple[object, list[object]]:
    """What must not differ, and the values of `BUILD`."""
    tree = ast.parse(source)
    imports: set[tuple[str, str, str | None]] = set()
    code: list[ast.stmt] = []
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            module = getattr(statement, "module", "")
            imports.update((module, it.name, it.asname) for it in statement.names)
        else:
            code.append(statement)
    tree.body = code
    builds: list[object] = []
    for node in ast.walk(tree):
        match node:
            case ast.Expr(ast.Constant(str(text)) as docstring):
                docstring.value = " ".join(text.split())
            case ast.Assign([ast.Name("BUILD")], ast.Constant() as build) | ast.Compare(
                ast.Attribute(ast.Name("rows"), "BUILD"), _, [ast.Constant() as build]
            ):
                builds.append(build.value)
                build.value = ""
            case ast.Assign([ast.Name("__all__")], ast.List(names)) | ast.AugAssign(
                ast.Name("__all__"), _, ast.List(names)
            ):
                names.sort(key=ast.dump)
            case ast.Delete([ast.Tuple(targets)]):  # formatters drop its brackets
                node.targets = targets
    return (imports, ast.dump(tree)), builds
