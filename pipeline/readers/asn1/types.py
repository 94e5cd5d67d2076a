"""From ASN.1 types to their decoders and Arrow types, so that every file has the same columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import tzinfo
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa

from . import decoders
from .decoders import Decode, Member, Tags
from .elements import Element, tag_of
from .grammar import BadGrammar, Grammar, Node, members
from .scalars import SCALARS, TIME_TAGS, Scalar, bits, instant, integer

_OPEN = ("ANY", "ANY DEFINED BY", "OpenType")
_UNIVERSAL = {
    **{name: scalar.tag for name, scalar in SCALARS.items()},
    **TIME_TAGS,
    **{"BIT STRING": 3, "ENUMERATED": 10},
    **{"SEQUENCE": 16, "SEQUENCE OF": 16, "SET": 17, "SET OF": 17},
}
_BUILT_IN = {*_UNIVERSAL, *_OPEN, "CHOICE"}


class Form(NamedTuple):
    arrow: pa.DataType
    decode: Decode  # for an element whose tag is known to be right


class Types:
    def __init__(self, grammar: Grammar, zone: tzinfo | None) -> None:
        self._grammar = grammar
        self._zone = zone
        self._named = cache(self._named_decoder)

    def root(self, name: str) -> tuple[bool, Form]:
        """Whether the type is a CHOICE, and its form, which checks the tag too."""
        node, module = {"type": name}, self._grammar.module_of(name)
        form = self._checked(node, module, ())
        return self._base(node, module)[0]["type"] == "CHOICE", form

    def _base(self, node: Node, module: str) -> tuple[Node, str]:
        while node["type"] not in _BUILT_IN:
            module = node.get("module-name", module)
            node, module = self._grammar.referred(node["type"], module)
        return node, module

    def _tags(self, node: Node, module: str) -> Tags:
        kind, module = node["type"], node.get("module-name", module)
        if tag := node.get("tag"):
            number = self._grammar.number(tag["number"], module)
            return frozenset([tag_of(tag.get("class", "CONTEXT"), number)])
        if kind == "CHOICE":
            each = [self._tags(member, module) for member, _ in members(node)]
            return None if None in each else frozenset().union(*filter(None, each))
        if kind in _UNIVERSAL:
            return frozenset([tag_of("UNIVERSAL", _UNIVERSAL[kind])])
        return (
            None if kind in _OPEN else self._tags(*self._grammar.referred(kind, module))
        )

    def _is_explicit(self, written: str | None, node: Node, module: str) -> bool:
        """A tag cannot replace that of a type which has none (X.680, 31.2.7)."""
        kind = None if "tag" in node else node["type"]
        if kind and kind not in _BUILT_IN:
            referred = self._grammar.referred(kind, node.get("module-name", module))
            return self._is_explicit(written, *referred)
        return (
            kind == "CHOICE" or written == "EXPLICIT" or (kind in _OPEN and not written)
        )

    def _checked(self, node: Node, module: str, within: tuple[str, ...] | None) -> Form:
        arrow, decode = self._form(node, module, within)
        return Form(arrow, decoders.checked(self._tags(node, module), decode))

    def _form(self, node: Node, module: str, within: tuple[str, ...] | None) -> Form:
        """`within` names the types around, to tell recursion. It is None beyond that."""
        kind, module = node["type"], node.get("module-name", module)
        if tag := node.get("tag"):
            inner = {key: value for key, value in node.items() if key != "tag"}
            if not self._is_explicit(tag.get("kind"), inner, module):
                return self._form(inner, module, within)
            arrow, decode = self._checked(inner, module, within)
            return Form(arrow, decoders.explicit(decode))
        if kind not in _BUILT_IN:
            return self._reference(kind, module, within)
        if kind in ("SEQUENCE OF", "SET OF"):
            arrow, decode = self._checked(node["element"], module, within)
            return Form(pa.list_(arrow), decoders.repeated(decode))
        if kind in ("SEQUENCE", "SET", "CHOICE"):
            return self._structured(node, module, within)
        return self._simple(node, module)

    def _reference(
        self, name: str, module: str, within: tuple[str, ...] | None
    ) -> Form:
        node, home = self._grammar.referred(name, module)
        if within is not None and f"{home}.{name}" not in within:
            return self._form(node, home, (*within, f"{home}.{name}"))
        late = Form(pa.null(), lambda *arguments: self._named(name, module)(*arguments))
        return late if within is None else _as_text(late)

    def _named_decoder(self, name: str, module: str) -> Decode:
        return self._form(*self._grammar.referred(name, module), None).decode

    def _structured(
        self, node: Node, module: str, within: tuple[str, ...] | None
    ) -> Form:
        fields, found = {}, []
        for member, is_extension in members(node):
            name = member["name"]
            fields[name], decode = self._form(member, module, within)
            tags = self._tags(member, module)
            may_lack = is_extension or member.get("optional") or "default" in member
            default = self._default(member, module) if "default" in member else None
            found.append(Member(name, tags, decode, not may_lack, default))
        if node["type"] == "CHOICE":
            decode = decoders.choice(found)
        else:
            is_extensible = None in node["members"]
            decode = decoders.structure(
                found, node["type"] == "SEQUENCE", is_extensible
            )
        form = Form(pa.struct(fields), decode)
        return form if fields else _as_text(form)  # Parquet has no empty struct

    def _simple(self, node: Node, module: str) -> Form:
        kind, zone = node["type"], self._zone
        if kind in _OPEN:
            return Form(pa.binary(), decoders.anything)
        if kind == "BIT STRING":
            return Form(
                pa.string(),
                lambda data, at, _: "".join(map(bits, decoders.pieces(data, at, 3))),
            )
        if kind in TIME_TAGS:
            text = _scalar(SCALARS["VisibleString"]).decode
            return Form(
                pa.timestamp("us", "UTC"),
                lambda data, at, notes: instant(
                    kind, text(data, at, notes), zone, notes
                ),
            )
        if kind == "ENUMERATED":
            pairs = filter(None, node["values"])
            names = {self._grammar.number(n, module): name for name, n in pairs}
            return _scalar(Scalar(_UNIVERSAL[kind], pa.string(), _enumerated(names)))
        return _scalar(SCALARS[kind])

    def _default(self, member: Node, module: str) -> Any:
        node, home = self._base(member, module)
        kind, written = node["type"], member["default"]
        value = self._grammar.value(written, module)
        try:
            if kind == "INTEGER":
                if written in node.get("named-numbers", ()):
                    return self._grammar.number(node["named-numbers"][written], home)
                return int(value)
            if kind == "ENUMERATED":
                names = dict(filter(None, node["values"]))
                return next(name for name in (written, value) if name in names)
            if kind == "BIT STRING" and isinstance(value, list):
                numbers = dict(node.get("named-bits", ()))
                ones = {self._grammar.number(numbers[name], home) for name in value}
                return "".join(
                    "01"[n in ones] for n in range(max(ones, default=-1) + 1)
                )
            if kind in TIME_TAGS:
                return instant(kind, value, self._zone, Counter())
            if kind in _LITERALS:
                return _LITERALS[kind](value)
            if kind in SCALARS and SCALARS[kind].in_pieces:
                return "" + value
            if value == [] and kind in ("SEQUENCE OF", "SET OF"):
                return []
        except (ValueError, TypeError, KeyError, StopIteration):
            raise BadGrammar(
                f"the DEFAULT of `{member['name']}` is no value of {kind}"
            ) from None
        return None  # asn1tools does not keep a structured value


def _literal_bits(text: str) -> str:
    """asn1tools gives '1010'B as 0b1010, and 'A'H as 0xa."""
    width = {"0b": 1, "0x": 4}[text[:2]]
    return "".join(f"{int(digit, 1 << width):0{width}b}" for digit in text[2:])


def _literal_bytes(text: str) -> bytes:
    digits = _literal_bits(text)
    starts = range(0, len(digits), 8)
    return bytes(int(digits[n : n + 8].ljust(8, "0"), 2) for n in starts)


_LITERALS: dict[str, Callable[[Any], Any]] = {
    "BOOLEAN": {"TRUE": True, "FALSE": False}.__getitem__,
    "NULL": lambda _: True,
    "REAL": lambda text: float(str(text).replace("PLUS-", "").replace("MINUS", "")),
    "BIT STRING": _literal_bits,
    "OCTET STRING": _literal_bytes,
}


def _enumerated(names: dict[int, str]) -> Callable[[bytes], str]:
    def read(data: bytes) -> str:
        if (number := integer(data)) not in names:
            raise ValueError(
                f"an ENUMERATED has the value {number}, which the grammar lacks"
            )
        return names[number]

    return read


def _scalar(scalar: Scalar) -> Form:
    read = scalar.read

    def decode(data: bytes, element: Element, notes: Counter[str]) -> Any:
        if not element[1]:
            return read(data[element[3] : element[4]])
        if not scalar.in_pieces:
            raise ValueError(f"the value at byte {element[2]} should be primitive")
        return read(b"".join(decoders.pieces(data, element, 4)))

    return Form(scalar.arrow, decode)


def _as_text(form: Form) -> Form:
    return Form(pa.string(), lambda *arguments: str(form.decode(*arguments)))
