"""Make rendered text standalone: copy in what it uses of `runtime/` and `columnar/`.

A template imports whatever it might need, anywhere at its top level, as in
`from recordsmith.runtime.times import Timestamp`. Imports that it does not use are left out,
others' go to the top, and ours are replaced by the definitions and all that those use.
So a copied file holds only imports, functions, classes and assignments to plain names; it does
not rename what it imports from us; and no two files give one name different meanings.
"""

from __future__ import annotations

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import Path

from .frozen import frozen

_PACKAGE = "recordsmith"
_ROOT = Path(__file__).parent.parent


@frozen
class _Import:
    module: str
    name: str  # empty for `import module`
    alias: str


@frozen
class _Definition:
    line: int
    text: str
    uses: frozenset[str]


@dataclass
class _File:
    imports: dict[str, _Import] = field(default_factory=dict)
    definitions: dict[str, list[_Definition]] = field(default_factory=dict)


@frozen
class Bundle:
    docstring: str
    imports: str
    borrowed: tuple[str, ...]  # names of `shared` that the text needs
    front: str  # the record classes and public functions, which a reader wants first
    copied: str
    body: str
    names: frozenset[str]  # all that were copied in


def bundle(text: str, shared: Collection[str] = ()) -> Bundle:
    """`shared` names were copied into another module, from which this one imports them."""
    tree = ast.parse(text)
    lines = text.split("\n")
    own = _File()
    docstring, front, exported = "", [], _exported(tree)
    for node in tree.body:
        span = slice(node.lineno - 1, node.end_lineno)
        if isinstance(node, ast.Import | ast.ImportFrom):
            own.imports.update(_imports(node, _PACKAGE))
        elif node is tree.body[0] and ast.get_docstring(tree):
            docstring = "\n".join(lines[span])
        elif _goes_first(node, exported):
            while lines[span.start - 1].startswith("#"):
                span = slice(span.start - 1, span.stop)
            front.append("\n".join(lines[span]))
        else:
            continue
        lines[span] = [""] * len(lines[span])
    gathered = _Gathered(shared)
    gathered.add(own, _uses(tree) | exported)
    return Bundle(
        docstring,
        _import_block(gathered.imports),
        tuple(sorted(gathered.borrowed, key=_import_order)),
        "\n\n\n".join(front),
        gathered.text(),
        "\n".join(lines).strip() + "\n",
        frozenset(gathered.homes),
    )


def _goes_first(node: ast.stmt, exported: Collection[str]) -> bool:
    """Only what needs nothing that follows until it is called. Annotations are never evaluated."""
    match node:
        case ast.ClassDef(bases=[ast.Name("NamedTuple")], body=body):
            return not any(isinstance(it, ast.AnnAssign) and it.value for it in body)
        case ast.AnnAssign(target=ast.Name("AnyRecord")):
            return True
        case ast.FunctionDef(name=name, args=arguments, decorator_list=[]):
            defaults = filter(None, (*arguments.defaults, *arguments.kw_defaults))
            return name in exported and not any(map(_uses, defaults))
    return False


class _Gathered:
    def __init__(self, shared: Collection[str]) -> None:
        self._shared = shared
        self._parts: dict[str, set[_Definition]] = defaultdict(set)
        self.imports: set[_Import] = set()
        self.borrowed: set[str] = set()
        self.homes: dict[str, str] = {}

    def add(self, file: _File, names: Iterable[str], module: str = "") -> None:
        for name in sorted(names):
            if name in file.definitions:
                self._copy(module, name)
            elif imported := file.imports.get(name):
                if imported.module.startswith(f"{_PACKAGE}."):
                    self._copy(imported.module, imported.name)
                else:
                    self.imports.add(imported)

    def _copy(self, module: str, name: str) -> None:
        if name in self._shared and module.startswith(f"{_PACKAGE}.runtime."):
            self.borrowed.add(name)
        elif name not in self.homes:
            self.homes[name] = module
            file = _read(module)
            for definition in file.definitions[name]:
                self._parts[module].add(definition)
                self.add(file, definition.uses, module)
        elif self.homes[name] != module:
            raise AssertionError(f"{name} is in both {module} and {self.homes[name]}")

    def text(self) -> str:
        """Each file's parts in their own order, after the files that it imports."""
        ordered: dict[str, None] = {}

        def visit(module: str) -> None:
            if module.startswith(f"{_PACKAGE}.") and module not in ordered:
                for imported in _read(module).imports.values():
                    visit(imported.module)
                ordered[module] = None

        for module in sorted(self._parts):
            visit(module)
        parts = (sorted(self._parts[m], key=lambda part: part.line) for m in ordered)
        return _join([part.text for file in parts for part in file])


def _join(parts: list[str]) -> str:
    compound = [bool(re.search("^(def|class) ", part, re.MULTILINE)) for part in parts]
    gaps = ["\n\n\n" if a or b else "\n" for a, b in pairwise(compound)]
    return "".join(part + gap for part, gap in zip(parts, [*gaps, ""]))


@cache
def _read(module: str) -> _File:
    text = _ROOT.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text("utf-8")
    lines = text.split("\n")
    file = _File()
    previous_end = 0
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            file.imports.update(_imports(node, module.rpartition(".")[0]))
        elif names := _defined(node):
            # From the end of the statement before, so that comments and decorators come along.
            source = "\n".join(lines[previous_end : node.end_lineno]).strip("\n")
            definition = _Definition(node.lineno, source, _uses(node))
            for name in names:
                file.definitions.setdefault(name, []).append(definition)
        previous_end = node.end_lineno or node.lineno
    return file


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        return [name.id for name in ast.walk(target) if isinstance(name, ast.Name)]
    return []


def _uses(node: ast.AST) -> frozenset[str]:
    names = (n for n in ast.walk(node) if isinstance(n, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Load))


def _exported(tree: ast.Module) -> set[str]:
    return {
        constant.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AugAssign)
        and "__all__" in ast.unparse(getattr(node, "target", None) or node.targets[0])  # type: ignore[union-attr]
        for constant in ast.walk(node.value)
        if isinstance(constant, ast.Constant) and isinstance(constant.value, str)
    }


def _imports(node: ast.Import | ast.ImportFrom, package: str) -> dict[str, _Import]:
    if isinstance(node, ast.Import):
        return {
            a.asname or a.name.partition(".")[0]: _Import(a.name, "", a.asname or "")
            for a in node.names
        }
    module = resolve_name("." * node.level + (node.module or ""), package)
    return {
        a.asname or a.name: _Import(module, a.name, a.asname or "") for a in node.names
    }


def _import_order(name: str) -> tuple[bool, bool, str]:
    """Constants, then classes, then functions, as isort has it."""
    return not (name.isupper() and len(name) > 1), not name[0].isupper(), name.lower()


def _import_block(imports: set[_Import]) -> str:
    sections = ["from __future__ import annotations"]
    for standard in (True, False):
        section = sorted(
            (
                i
                for i in imports
                if (i.module.split(".")[0] in sys.stdlib_module_names) == standard
            ),
            key=lambda i: (
                bool(i.name),
                i.module.lower(),
                bool(i.alias),
                _import_order(i.name or "_"),
                i.alias,
            ),
        )
        lines: list[str] = []
        for before, it in zip([None, *section], section):
            alias = f" as {it.alias}" if it.alias else ""
            if not it.name:
                lines.append(f"import {it.module}{alias}")
            elif (
                before
                and before.name
                and before.module == it.module
                and not (alias or before.alias)
            ):
                lines[-1] += f", {it.name}"
            else:
                lines.append(f"from {it.module} import {it.name}{alias}")
        sections.append("\n".join(lines))
    return "\n\n".join(filter(None, sections))
