"""Turn a flat adaptive definition into one split or one regular expression.

The layout need not take every line, but what it takes it must read as `descent.py` does.
"""

from __future__ import annotations

import string
from typing import Any

from ....runtime.text.columns import PatternLayout, SpacedLayout
from ....runtime.text.misfits import DelimiterLayout, LenientLayout
from ... import types
from ..cells import Call, Source, absent_of, cell_of, fixed_width, when_empty
from ..nodes import Node
from ..steps import Step, steps_pattern
from ..vocabulary import STRICT
from .places import Place, in_columns, is_key, may_be_missing, skipper_of, wrapper_of

_BEYOND_LAYOUTS = (
    *("startFrom", "skipCountBefore", "skipCountAfter", "parseToState", "bound"),
    *("cutStringDelim", "cutSkipper", "regexFilter", "skipChars"),
    *("base64Mode", "binaryMode", "batch", "explain"),
)


class NotFlat(Exception):
    """Says why not."""


def flat_layout(record: Node) -> Call:
    """Raises NotFlat."""
    passed = record.passed
    read = [n for n in record.children if n.name not in passed and "asIs" not in n.own]
    _require_flat(record, read)
    builder = _Steps(record, read)
    sources = {node.name: index for index, node in enumerate(read)}
    cells = dict(zip(sources, builder.cells))
    fields = [
        (sources[n.name], cells[n.name])
        if n.name in sources
        else (n.name if n.name in passed else None, cell_of(n).add(absent=absent_of(n)))
        for n in record.children
    ]
    head = (Source(record.type.python), fields)
    texts = [node for node in read if isinstance(node.base, types.String)]
    suspects = {n.literal(d) for n in texts for d in ("escapeChar", "hexCharPrefix")}
    suspects |= {'"' for n in texts if n.flag("quotedOptStrings") and not _is_quoted(n)}
    for prefix in filter(is_key, (node.literal("prefix") for node in texts)):
        suspects |= {prefix + blank for blank in skipper_of(record).replace("\n", "")}
    if any("\udc80" <= letter <= "\udcff" for letter in "".join(suspects)):
        raise NotFlat("an escape is a byte, and no character")
    options = {
        "comment": record.literal("comment"),
        "suspects": sorted(suspects - {""}) or None,
    }
    delimiters = {node.literal("delimiter") for node in read}
    if builder.is_plain and len(delimiters) == 1:
        if separator := delimiters.pop():
            kind = LenientLayout if any(map(_may_pass, read)) else DelimiterLayout
            return Call(kind, head).add(
                width=len(read), separator=separator, fewest=_fewest(read), **options
            )
        if builder.skipper:
            return Call(SpacedLayout, (*head, builder.skipper)).add(
                width=len(read), **options
            )
    steps = list(map(tuple, builder.steps))
    return Call(PatternLayout, (*head, steps_pattern(builder.steps), steps)).add(
        rest=builder.rest and builder.rest.name, **options
    )


def _rest_of_line(record: Node, read: list[Node]) -> Node | None:
    """The last field, if it is text that nothing ends and of which nothing is skipped."""
    last = read[-1]
    is_text = isinstance(last.base, types.String) and not last.base.bound
    is_marked = _is_wrapped(last) or last.flag("quotedOptStrings") or last.undefined
    is_ended = last.get("delimiter") or wrapper_of(record, "suffix")
    return last if is_text and not (is_marked or is_ended or skipper_of(last)) else None


def _skips_a_space(node: Node) -> bool:
    """Whether `skipCountAfter` drops just the one blank that ends a word."""
    is_word = isinstance(node.base, types.String) and not node.get("delimiter")
    return is_word and node.get("skipCountAfter") == "1" and " " in skipper_of(node)


def _may_pass(node: Node) -> bool:
    return node.flag("optional") or node.flag("allowEmpty")


def _fewest(read: list[Node]) -> int:
    """Of the cells of a line that matches. Only a string needs a delimiter to end it."""
    fewest = strings = 0
    for node in read:
        if not may_be_missing(node):
            fewest = strings + 1
        strings += isinstance(node.base, types.String) and not _may_pass(node)
    return fewest


def _is_quoted(node: Node) -> bool:
    return isinstance(node.base, types.String) and node.flag("quotedStrings")


def _is_wrapped(node: Node) -> bool:
    return bool(node.get("prefix") or node.get("suffix")) or _is_quoted(node)


def _require_flat(record: Node, read: list[Node]) -> None:
    if record.get("tupleScheme", STRICT) != STRICT or not read:
        raise NotFlat("the fields are not in a strict order")
    if record.get("skipper") == "punct" or record.get("framing") == "whole":
        raise NotFlat("it skips punctuation or does not read lines")
    if in_columns(record):
        raise NotFlat('it has columns of a fixed width, for which `format="fixed"` is')
    rest = _rest_of_line(record, read)
    for node, following in zip((record, *read), (None, *read[1:], None)):
        if node.path and (not node.is_scalar or isinstance(node.base, types.Blob)):
            raise NotFlat(f"`{node.path}` is a {node.base.spl.partition('<')[0]}")
        if skipper_of(node) != skipper_of(record) and node is not rest:
            raise NotFlat(f"`{node.path}` has a skipper of its own")
        is_spaced = rest and following is rest and _skips_a_space(node)
        for name in _BEYOND_LAYOUTS:
            if is_spaced and name == "skipCountAfter":
                continue
            if node.get(name) not in ("", "false"):
                raise NotFlat(f"it uses `{name}`")


def _characters_of(node: Node, call: Call) -> set[str]:
    """All that the text of a value might hold, if it is no string."""
    if isinstance(node.base, types.String):
        return set()
    cell = call.make()
    if cell.kind == "choice":
        return set("".join(cell.choices))
    if cell.kind == "integer":
        return set(string.digits + ("+-" if cell.low else ""))
    if cell.kind not in ("time", "date", "clock"):
        marks = node.get("decimalMark", ".") + node.literal("thousandsSeparator")
        is_whole = isinstance(node.base, types.Integer | types.WideInteger)
        letters = "" if is_whole else "eEiInNfFaAtTyY"
        return set(f"{string.digits}+-{marks}{letters}")
    format = node.get("tsFormat")
    written = {"SPL": "(, )", "": node.literal("tsToken")}.get(format, format)
    if cell.is_plain:
        written = " ." if cell.kind == "time" else "."
        written += "," if cell.kind != "date" and "comma" not in call.keywords else ""
    spaced = any(f"%{code}" in format for code in "ceklnrt")
    blanks = " \t" if spaced else ""
    return set(f"{string.ascii_letters}{string.digits}+-:/{written}{blanks}")


class _Steps:
    def __init__(self, record: Node, read: list[Node]) -> None:
        self.steps: list[Step] = []
        self.cells: list[Call] = []
        places = Place.of_record(record, "utf-8").children()
        self._calls = {it.node.name: it.cell for it in places if it.node in read}
        if any("lone_hour" in call.keywords for call in self._calls.values()):
            raise NotFlat("a time could hold what follows it")
        self.skipper = skipper_of(record).replace("\n", "")
        self.rest = _rest_of_line(record, read)
        self._closing = wrapper_of(record, "suffix")
        delimiters = [node.literal("delimiter") for node in read]
        wrappers = [
            wrapper_of(n, side)
            for n in (record, *read)
            for side in ("prefix", "suffix")
        ]
        self.is_plain = not any(wrappers) and not any(map(_is_quoted, read))
        literals = list(filter(None, (*delimiters, *wrappers)))
        for text in (*literals, *record.undefined, record.literal("comment")):
            if "\n" in text or not text.replace("\t", "").isprintable():
                raise NotFlat("a literal holds a control character")
        reserved = {*self.skipper, '"', *(literal[0] for literal in literals)}
        if reserved & set("".join(record.undefined)):
            raise NotFlat("an `undefined` token holds a separator")
        if (
            delimiters[-1]
            and self._closing
            and self._closing[0] in delimiters[-1] + self.skipper
        ):
            raise NotFlat("the last delimiter could take the start of the suffix")
        if delimiters[-1] and not all(delimiters[-2:]) and not _is_wrapped(read[-1]):
            raise NotFlat("a missing last field looks like an empty one")
        self._gap = "".join(c for c in self.skipper if c not in delimiters)
        if any(literal[0] in self._gap for literal in literals):
            self._gap = ""
        self._literal(wrapper_of(record, "prefix"))
        for node, following in zip(read, [*read[1:], None]):
            self._field(node, following)
        self._literal(self._closing)
        if not self.rest and (self.steps[-1].kind != "cell" or self.steps[-1].least):
            self._skip()

    def _skip(self, least: int = 0) -> None:
        if least and not self._gap:
            raise NotFlat("a literal starts with a skipper character")
        if self._gap and not (self.steps and self.steps[-1].kind == "skip"):
            self.steps.append(Step("skip", self._gap, least))

    def _fixed(self, width: int) -> None:
        self.is_plain = False
        self._skip()
        self.steps.append(Step("fixed", "", width))

    def _literal(self, text: str) -> None:
        if text:
            last = self.steps[-1] if self.steps else None
            if not (last and last.kind == "cell" and not last.least):
                self._skip()
            self.steps.append(Step("text", text))

    def _field(self, node: Node, following: Node | None) -> None:
        suffix, delimiter = wrapper_of(node, "suffix"), node.literal("delimiter")
        self._literal(wrapper_of(node, "prefix"))
        blanks: dict[str, Any] = {"": empty for empty in when_empty(node)}  # noqa: B035
        trim = ""
        if width := getattr(node.base, "bound", 0):
            if node.undefined or _is_quoted(node) or self._gap != self.skipper:
                raise NotFlat(f"`{node.path}` has a fixed width and more")
            self._fixed(width)
        elif node is self.rest:
            self.is_plain = False
            self.steps.append(Step("cell", "", 1))
        elif _is_quoted(node):
            self._literal('"')
            self.steps += [Step("cell", '"'), Step("text", '"')]
        else:
            blanks |= dict.fromkeys(node.undefined, absent_of(node))
            trim = self._unquoted(node, suffix or delimiter, following)
        self.cells.append(self._calls[node.name].add(trim=trim, blanks=blanks))
        self._literal(suffix)
        if following:
            self._literal(delimiter)
        if _skips_a_space(node):
            self.steps.append(Step("text", " "))

    def _unquoted(self, node: Node, terminator: str, following: Node | None) -> str:
        """Add the cell, and return what is to be trimmed from it."""
        is_text = isinstance(node.base, types.String)
        opening = following and (
            wrapper_of(following, "prefix") or ('"' if _is_quoted(following) else "")
        )
        if is_text or node.undefined or terminator:
            opening = ""
        ends = (
            (terminator[:1] or self.skipper) + self._closing[:1] + (opening or "")[:1]
        )
        if wrapper_of(node, "suffix"):  # a delimiter in it is not skipped
            ends += "".join(
                c for c in self.skipper if c == node.literal("delimiter")[:1]
            )
        if not (terminator or self.skipper or opening) and (
            following or (is_text and self._closing)
        ):
            raise NotFlat(f"nothing ends `{node.path}`")
        if _characters_of(node, self._calls[node.name]) & set(ends):
            is_time = isinstance(node.base, types.Time)
            width = fixed_width(node.get("tsFormat")) if is_time else 0
            is_open = following and following is self.rest and not terminator
            if is_open or not width or any(it.isalnum() or it == ":" for it in ends):
                raise NotFlat(f"`{node.path}` could hold what follows it")
            self._fixed(width)
        elif terminator:
            self.steps.append(Step("cell", ends))
            return self.skipper
        else:
            self._skip()
            self.steps.append(Step("cell", ends, 1))
        if following and not (terminator or opening or following is self.rest):
            self._skip(1)
        return ""
