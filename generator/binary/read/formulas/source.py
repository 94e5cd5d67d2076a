"""The text of one expression: its syntax tree, its limits, and where a mistake lies in it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ....document import Element
from ...expressions import Expression, Formula
from ...expressions.tree import children
from ...literals import Problem

MAX_CHARACTERS = 20_000
MAX_DEPTH = 64
MAX_PARTS = 5000  # with computed fields written out, and with the tests for bad values
_DEEPEST_RESULT = 96
_SPLIT = "compute it in steps, or halve a long chain of `if`"
_FOREIGN = {
    "&&": "write `and`",
    r"\|\|": "write `or`",
    "!(?!=)": "write `not`",
    r"\?": "write `a if test else b`",
    "(?<![=!<>])=(?!=)": "write `==` to compare",
    r"\b(class|from|in|is|if|for|as|pass|return|global|lambda|def|del)\s*($|[=<>+*])": (
        "a field that is named like a keyword of Python has a `_` after its name"
    ),
}


class Source:
    def __init__(self, element: Element, attribute: str) -> None:
        self.text = re.sub("[\r\n]", " ", element.get(attribute)).strip()
        self.location = element.location
        self._attribute = attribute
        self._sizes: dict[int, tuple[int, int, Expression]] = {}
        self._bytes = self.text.encode()

    def parse(self) -> ast.expr:
        if not 0 < len(self.text) <= MAX_CHARACTERS:
            code = "too-large" if self.text else "bad-expression"
            message = f"`{self._attribute}` takes 1 to {MAX_CHARACTERS} characters"
            raise Problem(code, message)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                tree = ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            cause = re.split(r"[.;] ", error.msg)[0]
            hints = (it for sign, it in _FOREIGN.items() if re.search(sign, self.text))
            problem = Problem("bad-expression", cause, next(hints, ""))
            start = min(error.offset or len(self.text), len(self.text)) - 1
            raise self._marked(problem, start, start + 1) from None
        except (RecursionError, MemoryError, ValueError):
            raise self._too_deep() from None
        level: list[ast.AST] = [tree]
        for _ in range(MAX_DEPTH):
            inner = (it for node in level for it in ast.iter_child_nodes(node))
            level = [it for it in inner if isinstance(it, ast.expr)]
            if not level:
                return tree
        raise self._too_deep()

    def _too_deep(self) -> Problem:
        message = f"`{self._attribute}` is nested more than {MAX_DEPTH} deep"
        return Problem("too-deep", message, _SPLIT)

    def limited(self, it: Formula) -> Formula:
        """Parts are shared while they are read, but not once they are printed."""
        sizes = [self._size(part) for part in (it.value, it.present, it.sound) if part]
        if sum(size for size, _ in sizes) > MAX_PARTS:
            message = (
                f"with its computed fields and checks, this has over {MAX_PARTS} parts"
            )
            raise Problem("too-large", message)
        if max(depth for _, depth in sizes) > _DEEPEST_RESULT:
            message = f"with its computed fields and checks, this has over {_DEEPEST_RESULT} levels"
            raise Problem("too-deep", message)
        return it

    def _size(self, it: Expression) -> tuple[int, int]:
        if id(it) not in self._sizes:
            sizes, depths = zip((0, 0), *map(self._size, children(it)))
            self._sizes[id(it)] = 1 + sum(sizes), 1 + max(depths), it
        return self._sizes[id(it)][:2]

    def of(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    @contextmanager
    def at(self, node: ast.expr) -> Iterator[None]:
        """A mistake is underlined at the innermost node that was being read."""
        try:
            yield
        except Problem as problem:
            if problem.quote is None:
                start = len(self._bytes[: node.col_offset].decode())
                self._marked(problem, start, start + len(self.of(node)))
            raise
        except RecursionError:
            raise self._too_deep() from None

    def _marked(self, problem: Problem, start: int, end: int) -> Problem:
        mark = "'" if '"' in self.text else '"'
        head = f"{self._attribute}={mark}"
        problem.quote = f"{head}{self.text}{mark}", len(head) + start, len(head) + end
        return problem
