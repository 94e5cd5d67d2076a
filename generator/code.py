"""Statements as a tree, so that no generator indents text by hand."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator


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


def _parse(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


def bare(expression: str) -> str:
    """Without brackets that enclose all of it."""
    if not expression.startswith("("):
        return expression
    inner = _parse(expression)
    enclosed = (
        inner.col_offset == 1 and inner.end_col_offset == len(expression.encode()) - 1
    )
    return expression[1:-1] if enclosed else expression


def negated(test: str) -> str:
    node = _parse(test)
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        opposites = {
            ast.Eq: ast.NotEq(),
            ast.NotEq: ast.Eq(),
            ast.In: ast.NotIn(),
            ast.NotIn: ast.In(),
        }
        if opposite := opposites.get(type(node.ops[0])):
            return ast.unparse(ast.Compare(node.left, [opposite], node.comparators))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return f"({ast.unparse(node.operand)})"
    if isinstance(node, ast.Name | ast.Subscript):
        return f"not {test}"
    return f"not ({bare(test)})"


def when(test: str, *body: str | Block) -> Block:
    """An `if`. One that holds only another is merged with it. Tests have no bare `or`."""
    inner = body[0]
    if len(body) == 1 and isinstance(inner, Block) and inner.head.startswith("if "):
        return Block(f"if {test} and {inner.head[3:]}", *inner.body)
    return Block(f"if {test}", *body)
