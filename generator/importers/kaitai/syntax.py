"""From the text of a Kaitai expression to its terms."""

from __future__ import annotations

import re
from dataclasses import field
from functools import lru_cache

from ...diagnostics import Location
from ...frozen import frozen
from ..source import SchemaProblem, malformed, too_deep, unsupported
from .tree import Tree, integer

MAX_DEPTH = 64
MAX_CHARACTERS = 20_000
# Operators bind as in Python, so these ranks serve to write our expressions too.
CHOICE, NOT, COMPARISON, SIGN, ATOM = 0, 3, 4, 11, 12
RANKS = {
    **{"or": 1, "and": 2, "|": 5, "^": 6, "&": 7, "<<": 8, ">>": 8},
    **{"+": 9, "-": 9, "*": 10, "/": 10, "%": 10},
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), COMPARISON),
}
_TOKEN = re.compile(
    r"""(?:\s|\\\n)*(
        \d[\d_]*(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]?\d+|\.(?![\s\w])) | \.\d+(?:[eE][-+]?\d+)?
        | f" | \w+(?:\s*::\s*\w+)* | '[^']*' | "(?:[^"\\]|\\.)*+" | << | >> | [<>=!]= | \S
    )""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-7]{1,3}|.)", re.DOTALL)
_ESCAPED = dict(zip("abtnvfre\"'\\", "\a\b\t\n\v\f\r\x1b\"'\\"))

Constant = int | float | str | bytes


@frozen
class Term:
    """`op` is an operator, or `literal`, `name`, `member`, `item`, `call`, `cast`, `sizeof` or `array`."""

    op: str
    parts: tuple[Term, ...] = ()
    name: str = ""
    value: Constant = 0
    depth: int = field(default=0, compare=False)


def parse(tree: Tree) -> Term:
    if (number := integer(tree.text)) is not None:
        return Term("literal", value=number)
    return _parsed(tree.text, tree.at)


def checked_text(text: str, at: Location) -> str:
    if re.search("[\ufffd\ud800-\udfff]", text):
        raise malformed("this text is not UTF-8", at, "save the schema as UTF-8")
    return text


@lru_cache(4096)  # a type is translated once for each place where it is used
def _parsed(text: str, at: Location) -> Term:
    if len(text) > MAX_CHARACTERS:
        message = f"the expression has more than {MAX_CHARACTERS} characters"
        raise SchemaProblem("too-large", message, at)
    parser = _Parser(text, at)
    term = parser.expression(CHOICE, 0)
    parser.expect("")
    return term


class _Parser:
    def __init__(self, text: str, at: Location) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text.strip()))]
        self._at = at

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens[-1] else ""

    def _skips(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._take()
        return found

    def expect(self, token: str) -> None:
        if not self._skips(token):
            raise self._unexpected(self._take())

    def _unexpected(self, token: str) -> SchemaProblem:
        what = f"has an unexpected `{token}`" if token else "ends too early"
        return malformed(f"the expression {what}", self._at)

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise too_deep("the expression is nested", MAX_DEPTH, self._at)

    def _term(self, op: str, *parts: Term, name: str = "") -> Term:
        depth = 1 + max((it.depth for it in parts), default=0)
        self._check_depth(depth)
        return Term(op, parts, name, depth=depth)

    def expression(self, least: int, depth: int) -> Term:
        """Takes the operators of that rank or a higher one."""
        self._check_depth(depth)
        depth += 1
        if least <= NOT and self._skips("not"):
            left = self._term("not", self.expression(NOT, depth))
        elif self._tokens[-1] in ("-", "+", "~"):
            left = self._term(self._take(), self.expression(SIGN, depth))
        else:
            left = self._with_suffixes(self._atom(depth), depth)
        while (rank := RANKS.get(self._tokens[-1], -1)) >= least:
            left = self._term(self._take(), left, self.expression(rank + 1, depth))
        if least == CHOICE and self._skips("?"):
            then = self.expression(CHOICE, depth)
            self.expect(":")
            return self._term("?", left, then, self.expression(CHOICE, depth))
        return left

    def _atom(self, depth: int) -> Term:
        token = self._take()
        if token == "(":
            inner = self.expression(CHOICE, depth)
            self.expect(")")
            return inner
        if token == "[":
            return self._term("array", *self._list("]", depth))
        if token == "sizeof" and self._skips("<"):
            return self._term("sizeof", name=self._type_name())
        if token in ('f"', "bitsizeof"):
            raise unsupported(
                "an f-string" if token == 'f"' else f"`{token}`", self._at
            )
        if token in ("true", "false"):
            return Term("literal", value=token == "true")
        if re.match("[A-Za-z_]", token):
            return Term("name", name="".join(token.split()))
        return Term("literal", value=self._literal(token))

    def _literal(self, token: str) -> Constant:
        if len(token) > 1 and token[0] in "'\"":
            text = token[1:-1]
            text = _ESCAPE.sub(self._escaped, text) if token[0] == '"' else text
            return checked_text(text, self._at)
        if (number := integer(token.lower())) is not None:
            return number
        try:
            return float(token.replace("_", ""))
        except ValueError:
            raise self._unexpected(token) from None

    def _escaped(self, match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        if len(code) > 1:
            return chr(int(code[1:], 16))
        if code not in _ESCAPED:
            raise self._unexpected(match[0])
        return _ESCAPED[code]

    def _with_suffixes(self, term: Term, depth: int) -> Term:
        while True:
            if self._skips("."):
                name = self._take()
                if name == "as" and self._skips("<"):
                    term = self._term("cast", term, name=self._type_name())
                elif name.isidentifier():
                    term = self._term("member", term, name=name)
                else:
                    raise self._unexpected(name)
            elif self._skips("["):
                term = self._term("item", term, self.expression(CHOICE, depth))
                self.expect("]")
            elif self._skips("("):
                term = self._term("call", term, *self._list(")", depth))
            else:
                return term

    def _type_name(self) -> str:
        name = "".join(self._take().split())
        if self._skips("["):
            self.expect("]")
            name += "[]"
        self.expect(">")
        return name

    def _list(self, end: str, depth: int) -> list[Term]:
        items = []
        while not self._skips(end):
            items.append(self.expression(CHOICE, depth))
            if not self._skips(","):
                self.expect(end)
                break
        return items
