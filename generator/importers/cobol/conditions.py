"""From the text of `--when`, which has COBOL's names, to an expression of a definition."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...diagnostics import Location
from ...frozen import frozen
from ..source import SchemaProblem, unsupported
from .items import Item, Reference
from .names import Names

_PART = re.compile(
    r"""b?'(?:[^'\\]|\\.)*' | b?"(?:[^"\\]|\\.)*"
    | (?P<operator>[=!<>]?= | (?i:(?:and|or|not|in|is|if|else)(?![-\w#@$]) | len(?=\s*\()))
    | (?:None | [\d.]+ | 0[xX][\da-fA-F]+)(?![-\w#@$.])
    | (?P<name>\w[-\w#@$]*(?:\.\w[-\w#@$]*)*)""",
    re.VERBOSE,
)
# Of a test in which each name and literal is `x`: COBOL's `KIND = 'A' OR 'B'`.
_ABBREVIATED = re.compile(r"(and|or)([-\s(]|not)+x[\s)]*(and|or|$)")
_QUOTED = re.compile(r"""(X?)(?:'((?:[^']|'')*)'|"((?:[^"]|"")*)")""", re.I)


@frozen
class When:
    name: str  # of the record or view
    text: str

    @classmethod
    def read(cls, option: str) -> When:
        name, _, text = option.partition("=")
        if not (name.strip() and text.strip()) or text.startswith("="):
            help = """write it like --when "DETAIL=REC-TYPE == 'D'\""""
            at = Location("--when", 0, option)
            raise SchemaProblem("bad-value", "expected NAME=EXPRESSION", at, help)
        return cls(name.strip(), text.strip())

    @property
    def at(self) -> Location:
        return Location("--when", 0, f"{self.name}={self.text}")

    @property
    def references(self) -> Iterator[Reference]:
        return (dotted(it[0]) for it in _PART.finditer(self.text) if it["name"])


def dotted(name: str) -> Reference:
    return tuple(reversed(name.upper().split(".")))


def translated(when: When, user: Item, names: Names, encoding: str) -> str:
    def part(match: re.Match[str]) -> str:
        if match["operator"]:
            return "==" if match[0] == "=" else match[0].lower()
        if not match["name"]:  # a literal. Text has no trailing spaces.
            return (
                match[0][:-1].rstrip("" if match[0][0] == "b" else " ") + match[0][-1]
            )
        target = names.find(dotted(match[0]), user, when.at)
        if target.level != 88:
            return names.path(target, user, when.at)
        item = names.lines[target][-2]
        test = _test(target, item, names.path(item, user, when.at), encoding)
        return test if match[0] == when.text else f"({test})"

    text = _PART.sub(part, when.text)
    if _ABBREVIATED.search(_PART.sub(lambda it: it["operator"] or "x", text)):
        message = "a value stands alone after `and` or `or`"
        help = "write each comparison in full, or like `KIND in ('A', 'B')`"
        raise SchemaProblem("bad-value", message, when.at, help)
    return text


def _test(condition: Item, item: Item, path: str, encoding: str) -> str:
    def literal(text: str) -> str:
        if value := _literal(text, item, encoding):
            return value
        raise unsupported(f"the value {text} of `{condition.name}`", condition.at)

    single = [literal(low) for low, high in condition.values if low == high]
    tests = [
        f"{literal(low)} <= {path} <= {literal(high)}"
        for low, high in condition.values
        if low != high
    ]
    if single:
        among = f"== {single[0]}" if len(single) == 1 else f"in ({', '.join(single)})"
        tests.insert(0, f"{path} {among}")
    return " or ".join(tests)


def _literal(text: str, item: Item, encoding: str) -> str:
    """As the item's field gives it. Empty if it has no such spelling."""
    is_text = item.form["type"] == "rstring"
    if text.upper().startswith("ZERO"):
        return repr("0" * item.size) if is_text else "0"
    if text.upper().startswith("SPACE"):
        return "''" if is_text else ""
    if quoted := _QUOTED.fullmatch(text):
        value = (quoted[2] or "").replace("''", "'") or (quoted[3] or "").replace(
            '""', '"'
        )
        if quoted[1]:
            if not re.fullmatch("(?:(?!00)[0-9A-Fa-f]{2})+", value):
                return ""
            value = bytes.fromhex(value).decode(encoding, "replace")
        if is_text:
            return repr(value.rstrip(" "))
        text = value
    if not re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", text):
        return ""
    return repr(text) if is_text else re.sub(r"^\+?(-?)0*(?=\d)", r"\1", text)


def as_cases(tests: list[str]) -> tuple[str, list[str]]:
    """A switch, and for each test the values of its case. The first that holds wins."""
    split = [it for it in map(_equality, tests) if it]
    values = [value for _, own in split for value in own]
    is_one_field = len(split) == len(tests) and len({name for name, _ in split}) == 1
    if is_one_field and len(set(values)) == len(values):
        return split[0][0], [", ".join(own) for _, own in split]
    chain = "".join(f"{n} if ({test}) else " for n, test in enumerate(tests, 1))
    return f"{chain}0", [str(n + 1) for n in range(len(tests))]


def _equality(test: str) -> tuple[str, list[str]] | None:
    simple = r"\d+|'[^'\\]*'|\"[^\"'\\]*\""
    match = re.fullmatch(
        rf"([\w.]+)(?: *== *({simple})| +in *[(\[]((?:(?:{simple}), *)*(?:{simple}),?)[)\]])",
        test,
    )
    return (match[1], re.findall(simple, match[2] or match[3])) if match else None
