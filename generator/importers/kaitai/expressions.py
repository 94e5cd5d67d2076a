"""From Kaitai's expressions to ours. Types are tracked, since `/` and `.length` depend on them."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...diagnostics import Location, suggest
from ...frozen import frozen
from ..source import malformed, unsupported
from .frames import Frame, Value
from .syntax import ATOM, CHOICE, COMPARISON, NOT, RANKS, SIGN, Constant, Term, parse
from .tree import Tree

if TYPE_CHECKING:
    from .structures import Structures

NUMBER_TYPE = re.compile("(?:([us])([1248])|(f)([48])|(b)([1-9][0-9]?))(be|le)?")
_NUMBERS = ("int", "float")
SCALARS = (*_NUMBERS, "bool", "str", "bytes")
_FOLDED: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}
_IN_UNICODE_ORDER = ("", "ascii", "utf-8", "iso8859-1")
_WORDS = {"int": "an integer", "str": "text", "bytes": "bytes", "bool": "a boolean"}


def literal(value: Constant) -> Value:
    text = repr(value)
    rank = SIGN if text.startswith("-") else ATOM
    return Value(type(value).__name__, text, rank, value)


def words(it: Value) -> str:
    return _WORDS.get(it.kind, f"a {it.kind}")


@frozen
class Translator:
    structures: Structures
    frame: Frame  # whose names the expression uses
    viewer: Frame  # in whose structure it will stand
    at: Location
    current: Value | None = None  # what `_` means
    has_position: bool = True  # an instance has none: it is computed on demand

    def read(self, tree: Tree, *kinds: str) -> Value:
        here = replace(self, at=tree.at)
        return here.typed(parse(tree), *kinds)

    def typed(self, term: Term, *kinds: str) -> Value:
        it = self.value(term)
        if kinds and it.kind not in kinds:
            if it.kind not in SCALARS:
                raise unsupported(f"{words(it)} as a value", self.at)
            wanted = words(Value(kinds[0]))
            raise malformed(f"expected {wanted}, not {words(it)}", self.at)
        return it

    def value(self, term: Term) -> Value:
        match term.op, term.parts:
            case "literal", _:
                if isinstance(term.value, float) and not math.isfinite(term.value):
                    raise malformed("the number is too large", self.at)
                return literal(term.value)
            case "name", _:
                return self._name(term.name)
            case "member", [owner]:
                return self._member(self.value(owner), term.name)
            case "item", [owner, index]:
                return self._item(self.value(owner), self.typed(index, "int"))
            case "cast", [inner]:
                return self._cast(self.value(inner), term.name)
            case "sizeof", _:
                return self._size_of(term.name)
            case "array", items:
                values: list[Any] = [self.value(it).constant for it in items]
                if all(type(it) is int and 0 <= it < 256 for it in values):
                    return literal(bytes(values))
                raise unsupported("an array literal that is not of bytes", self.at)
            case "call", [method, *_]:
                raise unsupported(f"the method `{method.name}`", self.at)
            case "?", [test, then, otherwise]:
                return self._choice(self.typed(test, "bool"), then, otherwise)
            case "not", [inner]:
                text = self.typed(inner, "bool").within(NOT)
                return Value("bool", f"not {text}", NOT)
            case op, [inner]:
                it = self.typed(inner, *_NUMBERS)
                if op == "-" and isinstance(it.constant, int):
                    return literal(-it.constant)
                return Value(it.kind, op + it.within(SIGN), SIGN)
        left, right = (self.typed(it, *SCALARS) for it in term.parts)
        return self.combined(term.op, left, right)

    def combined(self, op: str, left: Value, right: Value) -> Value:
        rank, kinds = RANKS[op], {left.kind, right.kind}
        if rank == COMPARISON:
            return self._compared(op, left, right)
        if op == "+" and kinds == {"str"}:
            raise unsupported("`+` on text", self.at)
        allowed = {"bool"} if rank < NOT else {"int", "float"}
        if not kinds <= allowed:
            message = f"`{op}` does not take {words(left)} and {words(right)}"
            raise malformed(message, self.at)
        kind = "float" if "float" in kinds else left.kind
        first, second = left.constant, right.constant
        constant = None
        if isinstance(first, int) and isinstance(second, int) and op in _FOLDED:
            fits = (second or op not in "/%") and max(abs(first), abs(second)) < 1 << 64
            constant = _FOLDED[op](first, second) if fits else None
        op = "//" if (op, kind) == ("/", "int") else op
        text = f"{left.within(rank)} {op} {right.within(rank + 1)}"
        return Value(kind, text, rank, constant)

    def _compared(self, op: str, left: Value, right: Value) -> Value:
        self._require_alike(left, right)
        encoding = left.encoding or right.encoding
        if op not in ("==", "!=") and encoding not in _IN_UNICODE_ORDER:
            raise unsupported(f"`{op}` on text in {encoding}", self.at)
        name = member_name(right, left) if op in ("==", "!=") else None
        other = repr(name) if name else right.within(COMPARISON + 1)
        return Value("bool", f"{left.within(COMPARISON + 1)} {op} {other}", COMPARISON)

    def _require_alike(self, left: Value, right: Value) -> None:
        if left.kind != right.kind and {left.kind, right.kind} != {*_NUMBERS}:
            raise malformed(f"{words(left)} does not go with {words(right)}", self.at)
        if len({left.encoding, right.encoding} - {""}) > 1:
            raise unsupported("an expression with texts in two encodings", self.at)

    def _choice(self, test: Value, *arms: Term) -> Value:
        then, otherwise = (self.typed(it, *SCALARS) for it in arms)
        self._require_alike(then, otherwise)
        text = f"{then.within(1)} if {test.within(1)} else {otherwise.text}"
        kind = then.kind if then.kind == otherwise.kind else "float"
        encoding = then.encoding or otherwise.encoding
        return Value(kind, text, CHOICE, enum=then.enum, encoding=encoding)

    def _name(self, name: str) -> Value:
        if "::" in name:
            path, _, member = name.rpartition("::")
            enum = self.frame.type.find_enum(path, self.at)
            if member not in enum.members:
                help = suggest(member, enum.members)
                raise malformed(f"`{path}` has no `{member}`", self.at, help)
            return replace(literal(enum.members[member]), enum=enum)
        if name == "_" and self.current:
            return self.current
        if name == "_index":
            raise unsupported("`_index`", self.at)
        return self._own(self.frame, name)

    def _own(self, frame: Frame, name: str) -> Value:
        """Of a structure that is still being read, or of the file's header."""
        if name == "_io":
            return Value("stream", frame=frame)
        if name in ("_parent", "_root"):
            if other := frame.parent if name == "_parent" else frame.root:
                return Value("structure", frame=other)
            raise unsupported(f"`{name}` where `{frame.type.name}` has none", self.at)
        if name in frame.type.instances and name not in frame.members:
            self.structures.compute(frame, name)
        if frame.reading and frame.reading[0] == name:
            return Value("structure", frame=frame.reading[1])
        it = self._attribute(frame, name)
        text, chain = frame.type.spellings[name], self.viewer.outwards
        between = chain[: chain.index(frame)] if frame in chain else None
        if between is None or any(text in it.type.spellings.values() for it in between):
            text = f"{self.structures.pin(frame)}.{text}"
        return replace(it, text=text, is_field=True)

    def _attribute(self, frame: Frame, name: str) -> Value:
        if name in frame.members:
            return frame.members[name]
        if name in frame.refused:
            raise frame.refused[name]
        if name in frame.type.spellings:
            help = "an expression reads only earlier fields that have a value"
            if frame.type.seq and frame.type.seq[-1].name == name and not frame.outer:
                help += "; with `--whole`, a last `repeat: eos` is one of them"
            raise unsupported(f"a use of `{name}` before it is read", self.at, help)
        if name.startswith("_"):
            raise unsupported(f"`{name}` here", self.at)
        help = suggest(name, frame.type.spellings)
        raise malformed(f"`{frame.type.name}` has no `{name}`", self.at, help)

    def _member(self, owner: Value, name: str) -> Value:
        if name == "_sizeof":
            return self._known(owner.size, "`_sizeof` of a size that varies")
        if owner.frame and owner.kind == "stream":
            return self._of_stream(owner.frame, name)
        if owner.frame and not owner.text:
            return self._own(owner.frame, name)
        if owner.frame:
            it = self._attribute(owner.frame, name)
            text = f"{owner.text}.{owner.frame.type.spellings[name]}"
            return replace(it, text=text, is_field=True)
        match owner.kind, name:
            case "int" | "float" | "bool", "to_i":
                return Value("int", f"int({owner.text})")
            case "str", "length" if owner.encoding in ("", "utf-8"):
                raise unsupported("`.length` of text in UTF-8", self.at)
            case "list" | "bytes" | "str", "size" | "length":
                return Value("int", f"len({owner.text})")
            case "list" | "bytes", "first" | "last":
                return self._element(owner, "0" if name == "first" else "-1")
        raise unsupported(f"`.{name}` on {words(owner)}", self.at)

    def _known(self, number: int | None, construct: str) -> Value:
        if number is None:
            raise unsupported(construct, self.at)
        return literal(number)

    def _of_stream(self, frame: Frame, name: str) -> Value:
        is_here = self.has_position and frame is self.viewer
        size, position = frame.stream_size, frame.position if is_here else None
        if name == "eof" and size is not None and position is not None:
            return literal(position >= size)
        known = {"size": size, "pos": position}.get(name)
        return self._known(known, f"`_io.{name}` where it is not a constant")

    def _item(self, owner: Value, index: Value) -> Value:
        if owner.kind not in ("list", "bytes"):
            raise malformed(f"{words(owner)} has no items", self.at)
        return self._element(owner, index.text)

    def _element(self, owner: Value, index: str) -> Value:
        text = f"{owner.within(ATOM)}[{index}]"
        return replace(owner.item or Value("int"), text=text)

    def _cast(self, it: Value, name: str) -> Value:
        number = NUMBER_TYPE.fullmatch(name)
        if number and it.kind in _NUMBERS:
            if number[3]:
                return Value("float", f"float({it.text})")
            if it.kind == "int":  # as in Kaitai's Python, no bits are cut off
                return it
        if name == it.kind:
            return it
        if it.kind in ("structure", "switch") and not number and name not in SCALARS:
            type = self.frame.type.find_type(name, self.at)
            if it.frame and it.frame.type is type:
                return it
            match [(k, v) for k, v in it.cases if v.frame and v.frame.type is type]:
                case [(label, case)]:
                    return replace(case, text=f"{it.text}.{label}")
                case [_, *_]:
                    construct = f"a cast to `{name}`, which several cases have"
                    raise unsupported(construct, self.at)
        raise unsupported(f"the cast of {words(it)} to `{name}`", self.at)

    def _size_of(self, name: str) -> Value:
        if (number := NUMBER_TYPE.fullmatch(name)) and not number[5]:
            return literal(int(number[2] or number[4]))
        type = self.frame.type.find_type(name, self.at)
        size = self.structures.size_of(type, self.at)
        return self._known(size, "`sizeof` of a size that varies")


def member_name(constant: Value, beside: Value) -> str | None:
    """Beside a field of its enum, a member is written by name."""
    if not (beside.is_field and beside.enum and beside.enum is constant.enum):
        return None
    members = beside.enum.members.items()
    return next((name for name, it in members if it == constant.constant), None)
