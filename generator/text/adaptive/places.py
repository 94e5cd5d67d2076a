"""Where a node of the adaptive parser stands: what it skips, and what can end it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ... import types
from ..nodes import Node
from ..vocabulary import KEYED, SKIPPERS, STRICT
from . import patterns

_KINDS = {types.Tuple: "tuple", types.List: "list", types.Set: "list", types.Map: "map"}


def skipper_of(node: Node) -> str:
    return SKIPPERS[node.get("skipper", "whitespace")]


def wrapper_of(node: Node, side: str) -> str:
    """The node's `prefix` or `suffix`, or its kind's such as `listPrefix`."""
    kind = _KINDS.get(type(node.base))
    return node.literal(f"{kind}{side.title()}" if kind else side)


@dataclass(frozen=True)
class Place:
    node: Node
    codec: str
    outer_skipper: (
        bytes  # that of the tuple or map around it, which governs its literals
    )
    closing: bytes = b""  # the nearest suffix around it
    outer_delimiters: tuple[bytes, ...] = ()
    is_required: bool = True  # in strictly ordered tuples all the way up
    key_end: bytes = b""  # for a map's value: its key's delimiter

    @classmethod
    def of_record(cls, node: Node, codec: str) -> Place:
        return cls(node, codec, skipper_of(node).encode())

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

    def children(self) -> Iterator[Place]:
        node = self.node
        nodes = list(node.children)
        inner = replace(
            self,
            outer_skipper=self.skipper,
            closing=self.suffix or self.closing,
            outer_delimiters=(self.delimiter, *self.outer_delimiters),
            is_required=self.is_required
            and isinstance(node.base, types.Tuple)
            and node.get("tupleScheme", STRICT) == STRICT,
            key_end=b"",
        )
        if isinstance(node.base, types.Map):
            key = replace(inner, node=_as_key(nodes.pop(0)))
            inner = replace(inner, key_end=key.delimiter)
            yield key
        yield from (replace(inner, node=child) for child in nodes)


def _as_key(node: Node) -> Node:
    own = {"quotedStrings": node.get("attrNameQuoted"), **node.own}
    if node.get("tupleScheme") == KEYED and node.get("attrNameDelimiter"):
        own.setdefault("delimiter", node.get("attrNameDelimiter"))
    return replace(node, own=own)
