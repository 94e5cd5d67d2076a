"""Where a node of the adaptive parser stands: what it skips, and what can end it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....runtime.text.times import TimeCell
from ... import types
from ...frozen import frozen
from ..cells import Call, cell_of, may_lack_value
from ..nodes import Node, unescape_literal
from ..vocabulary import KEYED, SKIPPERS, STRICT
from . import patterns

_KINDS = {types.Tuple: "tuple", types.List: "list", types.Set: "list", types.Map: "map"}


def skipper_of(node: Node) -> str:
    return SKIPPERS[node.get("skipper", "whitespace")]


def wrapper_of(node: Node, side: str) -> str:
    """The node's `prefix` or `suffix`, or its kind's such as `listPrefix`."""
    kind = _KINDS.get(type(node.base))
    return node.literal(f"{kind}{side.title()}" if kind else side)


def may_be_missing(node: Node) -> bool:
    """Whether the definition says what the field is where the input lacks it."""
    return may_lack_value(node) or node.flag("optional") or node.flag("allowEmpty")


def is_key(prefix: str) -> bool:
    return prefix.endswith("=")


def in_columns(node: Node) -> dict[str, bool]:
    """The strings of a fixed width that only their place in the line tells apart.

    For each, whether it is next to another.
    """

    def is_bare(it: Node) -> bool:
        width = it.own.get("bound", getattr(it.base, "bound", None) or 0)
        marks = (it.get(name) for name in ("prefix", "suffix", "delimiter"))
        is_marked = any(marks) or it.flag("quotedStrings") or it.flag("binaryMode")
        return it.is_scalar and str(width).strip() != "0" and not is_marked

    if node.get("tupleScheme", STRICT) != STRICT or not skipper_of(node):
        return {}
    fields = [it for it in node.children if "asIs" not in it.own]
    bare = [False, *map(is_bare, fields), False]
    return {
        it.name: bare[n] or bare[n + 2]
        for n, it in enumerate(fields)
        if bare[n + 1] and (bare[n] or not (n or node.path or len(fields) == 1))
    }


@frozen
class Place:
    node: Node
    codec: str
    outer_skipper: bytes  # of the tuple or map around it, which governs its literals
    closing: bytes = b""  # the nearest suffix around it
    outer_delimiters: tuple[bytes, ...] = ()
    is_required: bool = True  # in strictly ordered tuples all the way up
    is_due: bool = True  # in its own tuple or map, nothing else may come in its place
    key_end: bytes = b""  # for the value of a key: what ends a key
    openers: tuple[bytes, ...] = ()  # the literals that start anything in the record
    column: bool | None = None  # see `in_columns`
    is_counted: bool = False  # a count of bytes, not a separator, ends it
    is_closed: bool = False  # only a literal, or the end of the record, can come next

    @classmethod
    def of_record(cls, node: Node, codec: str) -> Place:
        openers = {wrapper_of(it, "prefix") for it in node.walk()} - {""}
        encoded = (it.encode(codec, "surrogateescape") for it in sorted(openers))
        is_closed = node.get("parsingMode") != "partial" and not node.flag("batch")
        skipper = skipper_of(node).encode()
        return cls(node, codec, skipper, openers=tuple(encoded), is_closed=is_closed)

    def encode(self, text: str) -> bytes:
        return text.encode(self.codec, "surrogateescape")

    def literal(self, name: str) -> bytes:
        return self.encode(self.node.literal(name))

    @property
    def prefix(self) -> bytes:
        return self.encode(wrapper_of(self.node, "prefix"))

    @property
    def suffix(self) -> bytes:
        return self.encode(wrapper_of(self.node, "suffix"))

    @property
    def delimiter(self) -> bytes:
        return self.literal("delimiter")

    @property
    def skipper(self) -> bytes:
        """For the value, or for the literals inside."""
        if isinstance(self.node.base, types.List | types.Set):
            return self.outer_skipper
        return skipper_of(self.node).encode()

    @property
    def terminators(self) -> list[bytes]:
        """The literals that can follow the value. They win over a skipper."""
        ends = (self.suffix, self.delimiter, self.closing, *self.outer_delimiters)
        return list(dict.fromkeys(filter(None, ends)))

    @property
    def skip(self) -> str:
        return patterns.skipping(self.skipper, self.terminators)

    @property
    def outer_skip(self) -> str:
        return patterns.skipping(self.outer_skipper, self.terminators)

    @property
    def string_stops(self) -> tuple[list[bytes], bytes]:
        """What ends an unquoted string, and what is trimmed from its end."""
        if "cutCharsetDelim" in self.node.own and not self.suffix:
            return [], self.skipper
        if self.suffix:
            return [self.suffix], self.skipper
        if self.delimiter:
            return [self.delimiter, self.closing], self.skipper
        if not self.skipper:
            return [], b""
        return [*(bytes([byte]) for byte in self.skipper), self.closing], b""

    @property
    def separators(self) -> list[bytes]:
        """All that may follow a value at once."""
        blanks = (bytes([byte]) for byte in self.skipper + self.outer_skipper)
        return [*self.terminators, *self.openers, *sorted(blanks)]

    @property
    def cut(self) -> str:
        """A look ahead that fails at each of those."""
        return f"(?!{patterns.longest_of(self.separators)})" if self.separators else ""

    @property
    def cell(self) -> Call:
        """A time without a format leaves alone what may be the next field."""
        call = cell_of(self.node, times="seconds", vendor=True)
        if not (isinstance(made := call.make(), TimeCell) and made.is_plain):
            return call
        own = self.suffix or self.delimiter
        has_end = own[:1] not in (b"", b" ")
        starts = {it[:1] for it in self.separators}
        takes_comma = b"," not in own if has_end else b"," not in starts
        takes_hour = self.is_closed or bool(self.skipper and b" " not in starts)
        if self.is_counted and not has_end:
            takes_comma = takes_hour = False
        takes_hour |= bool(own.strip(b" ") or self.node.get("cutStringDelim"))
        takes_hour |= made.kind != "time"
        flags = {"spaces": has_end, "comma": takes_comma, "lone_hour": takes_hour}
        return call.add(**{name: False for name, it in flags.items() if not it})

    @property
    def next_pair(self) -> str:
        """Matches where the value of a key is empty, since skipping would lead to the next key."""
        if not self.skipper or self.suffix or self.delimiter:
            return ""
        blank = patterns.any_of(self.skipper)
        if self.key_end and self.key_end[0] not in self.skipper:
            end = patterns.exactly(self.key_end)
            key = patterns.any_of(self.skipper + self.key_end[:1] + b'"', negated=True)
            # In `a = b=c`, the space before the first `=` shows that one follows it too.
            return f'(?<!{blank}{end})(?={blank}+"?{key}+"?{end})'
        if is_key(wrapper_of(self.node, "prefix")):
            keys = [it for it in self.openers if is_key(it.decode("latin-1"))]
            return f"(?={blank}+{patterns.longest_of(keys)})"
        return ""

    def children(self) -> Iterator[Place]:
        node = self.node
        nodes, is_tuple = list(node.children), isinstance(node.base, types.Tuple)
        is_strict = is_tuple and node.get("tupleScheme", STRICT) == STRICT
        inner = replace(
            self,
            outer_skipper=self.skipper,
            closing=self.suffix or self.closing,
            outer_delimiters=(self.delimiter, *self.outer_delimiters),
            is_required=self.is_required and is_strict,
            is_due=is_strict,
            key_end=b"",
            column=None,
            is_closed=False,
        )
        if isinstance(node.base, types.Map):
            key = replace(inner, node=_as_key(nodes.pop(0)))
            inner = replace(inner, key_end=key.delimiter, is_due=True)
            yield key
        columns = in_columns(node) if is_tuple else {}
        for child, following in zip(nodes, [*nodes[1:], None]):
            if is_tuple and node.get("tupleScheme") == KEYED:
                name = "attrNameDelimiter"
                between = child.own.get(name, node.own.get(name, child.get(name)))
                inner = replace(inner, key_end=self.encode(unescape_literal(between)))
            is_counted = "skipCountAfter" in child.own or bool(
                following and "skipCountBefore" in following.own
            )
            is_closed = (
                _starts_with_literal(following)
                if following
                else self.is_closed or bool((self.suffix or self.delimiter).strip(b" "))
            )
            yield replace(
                inner,
                node=child,
                column=columns.get(child.name),
                is_counted=is_counted,
                is_closed=is_strict and is_closed,
            )


def _starts_with_literal(node: Node) -> bool:
    is_quoted = isinstance(node.base, types.String) and node.flag("quotedStrings")
    is_marked = is_quoted or bool(wrapper_of(node, "prefix").strip(" "))
    is_read = not (may_be_missing(node) or "asIs" in node.own)
    return is_marked and is_read and "parseToState" not in node.own


def _as_key(node: Node) -> Node:
    own = {"quotedStrings": node.get("attrNameQuoted"), **node.own}
    if node.get("tupleScheme") == KEYED and node.get("attrNameDelimiter"):
        own.setdefault("delimiter", node.get("attrNameDelimiter"))
    return replace(node, own=own)
