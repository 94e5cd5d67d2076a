"""Source text in the making: statements as a tree, and expressions that carry what they need.

A helper or a constant stands in an expression between control characters, which no user's text
has once it is escaped. `link` replaces it with a name, and writes its import or its assignment.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from symtable import SymbolTable, symtable

from .names import Namespace

PRELUDE = "\x05"  # where `link` puts the imports and constants
_HELPER = re.compile("\x01([^ ]+) ([^\x02]+)\x02")
_CONSTANT = re.compile("\x03([^ ]+) ([^\x03\x04]*)\x04")


class Block:
    """A compound statement, such as `Block("if done", "return")`."""

    def __init__(self, head: str, *body: str | Block) -> None:
        self.head = head
        self.body = body


Code = list[str | Block]


def source_text(statements: Iterable[str | Block], depth: int = 0) -> str:
    return "\n".join(_lines(statements, depth))


def _lines(statements: Iterable[str | Block], depth: int) -> Iterator[str]:
    margin = "    " * depth
    for statement in statements:
        if isinstance(statement, Block):
            yield f"{margin}{statement.head}:"
            yield from _lines(statement.body or ["pass"], depth + 1)
        else:
            yield margin + statement


class Library:
    """A module that generated code can use: `Library("struct").Struct` is text for that class."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> str:
        return f"\x01{self._module} {name}\x02"


def helper(it: Callable[..., object]) -> str:
    """Text for one of our functions or classes that the generator can import."""
    return f"\x01{it.__module__} {it.__name__}\x02"


def constant(hint: str, source: str) -> str:
    """Text for a value that the module makes once."""
    return f"\x03{hint} {source}\x04"


def link(text: str, prefix: str = "_") -> str:
    imports: set[str] = set()
    constants: dict[tuple[str, str], str] = {}
    names = Namespace()

    def imported(match: re.Match[str]) -> str:
        imports.add(f"from {match[1]} import {match[2]}")
        return match[2]

    def assigned(match: re.Match[str]) -> str:
        if (key := (match[1], match[2])) not in constants:
            constants[key] = names.take(prefix + match[1])
        return constants[key]

    text = _HELPER.sub(imported, text)
    while _CONSTANT.search(text):  # the innermost first
        text = _CONSTANT.sub(assigned, text)
    assignments = (f"{name} = {source}" for (_, source), name in constants.items())
    return text.replace(PRELUDE, "\n".join([*sorted(imports), *assignments]))


def outline(text: str) -> str:
    """With a plain name for each helper and constant, so that Python can parse it."""
    text = _HELPER.sub(r"\2", text)
    while _CONSTANT.search(text):
        text = _CONSTANT.sub(r"_\1", text)
    return text


def undefined_names(source: str) -> list[str]:
    """The global names that a module reads, but never defines."""

    def read(scope: SymbolTable) -> Iterator[str]:
        used = (it for it in scope.get_symbols() if it.is_referenced())
        yield from (it.get_name() for it in used if it.is_global())
        for inner in scope.get_children():
            yield from read(inner)

    needed: set[str] = set()
    defined = {"__file__", "__conditional_annotations__"}  # the second by Python 3.14
    # A statement at a time, since `symtable` takes the square of a scope's size.
    lines = source.split("\n")
    ends = (it.end_lineno for it in ast.parse(source).body)
    for start, end in pairwise([0, *ends]):
        statement = ["from __future__ import annotations", *lines[start:end]]
        scope = symtable("\n".join(statement), "<generated>", "exec")
        needed.update(read(scope))
        defined.update(it.get_name() for it in scope.get_symbols() if it.is_local())
    return sorted(needed - defined - vars(builtins).keys())


def plus(expression: str, number: int) -> str:
    sign = "+" if number > 0 else "-"
    return f"{expression} {sign} {abs(number)}" if number else expression


def bare(expression: str) -> str:
    """Without brackets that enclose all of it."""
    if not expression.startswith("("):
        return expression
    plain = outline(expression)
    inner = ast.parse(plain, mode="eval").body
    enclosed = inner.col_offset == 1 and inner.end_col_offset == len(plain.encode()) - 1
    return expression[1:-1] if enclosed else expression


def when(test: str, *body: str | Block) -> Block:
    """An `if`. One that holds only another is merged with it. Tests have no bare `or`."""
    inner = body[0]
    if len(body) == 1 and isinstance(inner, Block) and inner.head.startswith("if "):
        return Block(f"if {test} and {inner.head[3:]}", *inner.body)
    return Block(f"if {test}", *body)
