"""A YAML file as a tree whose parts know their lines. Scalars stay text, so `no` is a name."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import yaml

from ...diagnostics import Location, suggest
from ...frozen import frozen
from ..source import SchemaFile, SchemaProblem, malformed, too_deep

MAX_DEPTH = 64
MAX_PARTS = 500_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(
    "[-+]?(0b[01]{1,70}|0o[0-7]{1,30}|0x[0-9a-fA-F]{1,30}|[0-9]{1,30})"
)
_OCTAL = re.compile("[-+]?0[0-7]+")
_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "false": False,
    "no": False,
    "off": False,
}


@frozen
class Tree:
    content: str | list[Tree] | dict[str, Tree]
    at: Location
    key: str = ""  # under which it stands, for messages

    def _expected(self, what: str) -> SchemaProblem:
        name = f"`{self.key}`" if self.key else "this"
        return malformed(f"{name} must be {what}", self.at)

    @property
    def text(self) -> str:
        if not isinstance(self.content, str):
            raise self._expected("a single value")
        return self.content

    @property
    def items(self) -> list[Tree]:
        if self.content and not isinstance(self.content, list):
            raise self._expected("a list")
        return self.content if isinstance(self.content, list) else []

    @property
    def entries(self) -> dict[str, Tree]:
        if self.content and not isinstance(self.content, dict):
            raise self._expected("a map of keys and values")
        return self.content if isinstance(self.content, dict) else {}

    @property
    def truth(self) -> bool:
        if self.text.lower() not in _TRUTHS:
            raise self._expected("`true` or `false`")
        return _TRUTHS[self.text.lower()]

    @property
    def byte(self) -> int:
        value = integer(self.text)
        if value is None or not 0 <= value < 256:
            raise self._expected("a number from 0 to 255")
        return value

    def only(self, known: Collection[str]) -> dict[str, Tree]:
        """The entries, but for those with a `-`, which are for other tools."""
        entries = {k: v for k, v in self.entries.items() if not k.startswith("-")}
        for key, it in entries.items():
            if key not in known:
                raise malformed(f"`{key}` is no key here", it.at, suggest(key, known))
        return entries


def integer(text: str) -> int | None:
    """As YAML 1.1 has them, where a leading zero means octal."""
    digits = text.replace("_", "") if not text.startswith("_") else text
    if not _INTEGER.fullmatch(digits):
        return None
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    return int(digits, 10 if digits.lstrip("+-").isdigit() else 0)


def read_tree(file: SchemaFile) -> Tree:
    try:
        return _Builder(file).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        if "nesting depth" in str(error.problem):  # libyaml has looked ahead
            raise too_deep("the YAML is nested", MAX_DEPTH, file.at(line)) from None
        raise malformed(f"this is not YAML: {error.problem}", file.at(line)) from None
    except yaml.reader.ReaderError as error:
        message = f"this is not YAML: {error.reason}"
        raise malformed(message, file.at(), "save it as UTF-8 text") from None


class _Builder:
    def __init__(self, file: SchemaFile) -> None:
        self._file = file
        self._events: Iterator[yaml.Event] = yaml.parse(file.text, _LOADER)
        self._anchors: dict[str | None, tuple[Tree, int, int]] = {}
        self._parts = self._deepest = 0

    def document(self) -> Tree:
        starts = (it for it in self._events if isinstance(it, yaml.NodeEvent))
        trees = [self._tree(it, 0) for it in starts]
        trees = [it for it in trees if it.content]
        if len(trees) != 1:
            at = trees[1].at if trees else self._file.at()
            raise malformed("a schema is one YAML document, with `meta` and `seq`", at)
        return trees[0]

    def _tree(self, event: yaml.NodeEvent, depth: int) -> Tree:
        at = self._file.at(event.start_mark.line + 1 if event.start_mark else 0)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise malformed(f"no anchor `{event.anchor}` ends before this", at)
            tree, parts, height = self._anchors[event.anchor]
            self._count(parts, depth + height, at)
            return tree
        before, deepest, self._deepest = self._parts, self._deepest, depth
        if isinstance(event, yaml.ScalarEvent):
            self._count(1 + len(event.value) // 100, depth, at)
            tree = Tree(event.value, at)
        else:
            self._count(1, depth, at)
            inner = list(self._inner(depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            tree = Tree(inner if is_list else _paired(inner), at)
        if event.anchor:
            height = self._deepest - depth
            self._anchors[event.anchor] = tree, self._parts - before, height
        self._deepest = max(self._deepest, deepest)
        return tree

    def _inner(self, depth: int) -> Iterator[Tree]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield self._tree(event, depth)

    def _count(self, parts: int, depth: int, at: Location) -> None:
        self._parts += parts
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise too_deep("the YAML is nested", MAX_DEPTH, at)
        if self._parts > MAX_PARTS:
            message = (
                f"with its aliases written out, the YAML has over {MAX_PARTS} parts"
            )
            raise SchemaProblem("too-large", message, at)


def _paired(parts: list[Tree]) -> dict[str, Tree]:
    entries: dict[str, Tree] = {}
    merged: dict[str, Tree] = {}
    for key, value in zip(parts[::2], parts[1::2]):
        if key.text in entries:
            raise malformed(f"the key `{key.text}` is given twice", key.at)
        if key.text == "<<":
            for it in value.items if isinstance(value.content, list) else [value]:
                merged = it.entries | merged
        else:
            entries[key.text] = replace(value, at=key.at, key=key.text)
    return merged | entries
