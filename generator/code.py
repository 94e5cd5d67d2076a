"""Statements as a tree, so that no generator indents text by hand."""

from __future__ import annotations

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
