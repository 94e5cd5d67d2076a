"""From an entry of `seq` to a field: its type or switch, size, repetition and checks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...names import Namespace, identifier
from ..source import malformed, unsupported
from ..writer import filler, node
from . import scalars
from .expressions import NUMBER_TYPE, SCALARS, Translator, literal, member_name
from .frames import Frame, Reach, Value, known_amount
from .scalars import Part
from .schema import Attribute
from .syntax import RANKS, Term, parse
from .tree import Tree

_REST = Value("int", "rest")
_POSITION, _SIZE = (
    Term("member", (Term("name", name="_io"),), it) for it in ("pos", "size")
)
_LEFT = Term("-", (_SIZE, _POSITION))
_REPEATS = {"expr": {"repeat-expr"}, "until": {"repeat-until"}, "eos": set[str]()}
_LIMITS = {"eq": "==", "min": ">=", "max": "<="}

# Translates the frame's type with these arguments, and gives its structure's name.
Nest = Callable[[Frame, list[Term], Translator], str]


class AttributeReader:
    def __init__(self, attribute: Attribute, names: Translator, nest: Nest) -> None:
        self._attribute, self._keys, self._at = attribute, attribute.keys, attribute.at
        self._repeat = attribute.text("repeat")
        # Each item of a list has another position.
        self._first = replace(names, at=attribute.at)
        self._names = replace(self._first, has_position=not self._repeat)
        self._frame, self._owner, self._nest = names.viewer, names.frame, nest
        self.kept_back = 0

    def read(self) -> Part:
        keys = self._keys
        if "process" in keys:
            help = "read the bytes without it, and give them to a second parser"
            raise unsupported("`process`", keys["process"].at, help)
        if padding := self._padding():
            return padding
        when = self._first.read(keys["if"], "bool") if "if" in keys else None
        size, type = self._size(), keys.get("type")
        if type and isinstance(type.content, dict):
            part = self._switch(type, size)
        else:
            part = self._single(type, size)
        part.reach.takes_rest |= size is _REST
        if part.value and not part.bits:
            part.value = replace(part.value, size=part.reach.size)
        self._check(part)
        if self._repeat or keys.keys() & {"repeat-expr", "repeat-until"}:
            self._repeated(part, size)
        if when and part.node:
            if part.bits:
                raise unsupported("`if` on a bit field", keys["if"].at)
            part.node.set(when=when.text)
            part.reach.size, part.reach.may_be_absent = None, True
        return part

    def _padding(self) -> Part | None:
        """`size: (4 - _io.pos) % 4` and `-_io.pos % 4`, where the position varies."""
        keys, frame = self._keys, self._frame
        if keys.keys() - {"id", "doc", "doc-ref"} != {"size"} or frame.start is None:
            return None
        term = parse(keys["size"])
        if term.op != "%" or frame.position is not None:
            return None
        gap, unit = term.parts
        is_gap = gap in (Term("-", (_POSITION,)), Term("-", (unit, _POSITION)))
        if not (is_gap and type(unit.value) is int and unit.value > 0):
            return None
        if frame.start % unit.value:
            return None
        return Part(filler(None, self._at, align=unit.value), None, Reach(None))

    def _size(self) -> Value | None:
        attribute, keys = self._attribute, self._keys
        if "contents" in keys:
            if keys.keys() & {"type", "size", "size-eos", "valid", "terminator"}:
                raise malformed(
                    "`contents` gives the type and size by itself", self._at
                )
            return literal(len(scalars.contents(keys["contents"])))
        if attribute.flag("size-eos"):
            if "size" in keys:
                raise malformed("`size` and `size-eos` exclude each other", self._at)
            return _REST
        if "size" not in keys:
            if not attribute.flag("eos-error", True):
                raise unsupported("`eos-error: false`", keys["eos-error"].at)
            return None
        match parse(keys["size"]):
            case Term("-", (left, Term("literal", value=int(kept)))) if left == _LEFT:
                self.kept_back = kept
                return _REST
            case term if term == _LEFT:
                return _REST
        return _amount(self._names.read(keys["size"], "int"))

    def _single(self, tree: Tree | None, size: Value | None) -> Part:
        attribute, owner = self._attribute, self._owner.type
        name = tree.text.strip() if tree else ""
        if spelled := NUMBER_TYPE.fullmatch(name):
            if size:
                raise malformed(f"a `{name}` has no `size`", self._at)
            return scalars.number(spelled, attribute, owner, not self._frame.bits)
        if "enum" in self._keys:
            raise malformed("an `enum` needs an integer", self._at)
        if not tree or name in ("", "str", "strz"):
            return scalars.string(name, attribute, owner, size)
        return self._nested(tree, size)

    def _nested(self, tree: Tree, size: Value | None) -> Part:
        for key in self._keys.keys() & {"terminator", "pad-right"}:
            raise unsupported(f"`{key}` on a user type", self._keys[key].at)
        term, frame, owner = parse(tree), self._frame, self._owner
        named, *arguments = term.parts if term.op == "call" else [term]
        if named.op != "name":
            raise malformed(f"`{tree.text}` is no type", tree.at)
        child = Frame(owner.type.find_type(named.name, tree.at), frame)
        if child.type.outwards[-1] is owner.type.outwards[-1]:
            child.parent, child.root = self._parent(), owner.root
        elif not child.type.around:  # an imported type is its own root
            child.root = child
        fixed = known_amount(size)
        if size:
            child.start, child.stream_size = 0, fixed
        else:
            child.start = None if self._repeat else frame.position
            child.stream_size = frame.stream_size
        if not self._repeat and frame is owner:
            frame.reading = self._attribute.name, child
        try:
            name = self._nest(child, arguments, replace(self._names, at=tree.at))
        finally:
            frame.reading = None
        reach = Reach(fixed) if size else replace(child.reach)
        if not name:  # a type without attributes
            unread = filler(size.text, self._at) if size and fixed != 0 else None
            return Part(unread, None, reach)
        field = node("field", self._at, structure=name)
        if not size and reach.takes_rest:
            field.set(size="rest")
        elif size and (fixed is None or fixed != child.reach.size):
            field.set(size=size.text)
        return Part(field, Value("structure", frame=child), reach)

    def _parent(self) -> Frame | None:
        if "parent" not in self._keys:
            return self._owner
        it = self._names.read(self._keys["parent"], "structure", "bool")
        if it.frame and it.text:
            raise unsupported("a `parent` that does not enclose this", self._at)
        return it.frame

    def _switch(self, tree: Tree, size: Value | None) -> Part:
        keys = tree.only(("switch-on", "cases"))
        if len(keys) < 2 or not keys["cases"].entries:
            raise malformed("a switch needs `switch-on` and `cases`", tree.at)
        if self._repeat:
            raise unsupported("`repeat` on a switch", self._at, "put it in a type")
        selector = self._names.read(keys["switch-on"], *SCALARS)
        by_type: dict[str, list[Tree]] = {}
        for entry in keys["cases"].entries.values():
            by_type.setdefault(entry.text, []).append(entry)
        has_default = "_" in keys["cases"].entries
        cases = [self._case(it, selector, size) for it in by_type.values()]
        if not has_default:
            cases.append(self._unmatched(size))
        labels = Namespace()
        parts = [(labels.take(label), it) for label, it in cases if it.value]
        value = _switch_value(parts)
        if value.kind not in ("int", "float"):
            for label, it in parts:
                assert it.node
                it.node.set(name=label)
        reaches = [it.reach for _, it in cases]
        reach = Reach(known_amount(size)) if size else _either(reaches)
        children = [it.node for _, it in cases if it.node]
        field = node("field", self._at, *children, switch=selector.text)
        field.set(size=size.text if size else "rest" if reach.takes_rest else None)
        return Part(field, value, reach)

    def _case(
        self, entries: list[Tree], selector: Value, size: Value | None
    ) -> tuple[str, Part]:
        first = entries[0]
        is_number = NUMBER_TYPE.fullmatch(first.text)
        if size and is_number:
            raise unsupported("a `size` on a switch of numbers", first.at)
        is_text = first.text in ("str", "strz")
        part = self._single(first, _REST if size and is_text else size)
        if part.bits:
            raise unsupported("a bit field as a case", first.at)
        own = part.node if part.node and (part.value or not size) else None
        attributes = own.attributes if own else {}
        frame = part.value and part.value.frame
        if frame and size:  # the switch has the size
            attributes["size"] = "rest" if frame.reach.takes_rest else None
        part.node = node("default", first.at, *(own.children if own else ()))
        if all(it.key != "_" for it in entries):
            values = (self._case_value(it, selector) for it in entries)
            part.node.set(value=", ".join(values)).tag = "case"
        part.node.set(**attributes)
        return frame.type.name if frame else first.text, part

    def _unmatched(self, size: Value | None) -> tuple[str, Part]:
        """Kaitai then gives the bytes of the size, or nothing."""
        if not size:
            return "", Part(node("default", self._at), None, Reach(may_be_absent=True))
        default = node("default", self._at, type="blob", size="rest")
        return "raw", Part(default, Value("bytes"), Reach(None))

    def _case_value(self, entry: Tree, selector: Value) -> str:
        it = self._names.read(replace(entry, content=entry.key), selector.kind)
        match it.constant:
            case None:
                raise unsupported("a case that is not a constant", entry.at)
            case bytes(raw):
                return raw.hex()
            case str(text) if "'" in text and '"' in text:
                raise unsupported("a case with both kinds of quote", entry.at)
            case str(text):
                return f'"{text}"' if "'" in text else f"'{text}'"
        return member_name(it, selector) or str(it.constant).lower()

    def _current(self, part: Part) -> Translator:
        """In `valid` and `until`, a field's name stands for what was just read."""
        name = self._frame.type.spellings[self._attribute.name]
        current = part.value and replace(part.value, text=name, is_field=True)
        return replace(self._names, current=current, has_position=False)

    def _check(self, part: Part) -> None:
        tree = self._keys.get("valid") or self._keys.get("contents")
        if not (tree and part.node):
            return
        if self._repeat:
            raise unsupported(f"`{tree.key}` on a list", tree.at, "put it in a type")
        names = self._current(part)
        own = names.typed(Term("name", name="_"), *SCALARS) if part.value else None
        if not own:
            raise malformed("this has no value to test", tree.at)
        if tree.key == "contents":
            tests = [names.combined("==", own, literal(scalars.contents(tree)))]
            if self._frame.reach.size is not None and "if" not in self._keys:
                self._frame.magic.append(part.node)
        else:
            is_map = isinstance(tree.content, dict)
            known = (*_LIMITS, "any-of", "expr", "in-enum")
            rules = tree.only(known) if is_map else {"eq": tree}
            tests = [_test(key, it, own, names) for key, it in rules.items()]
        part.node.set(
            valid=" and ".join(it.within(RANKS["and"]) for it in tests) or None
        )

    def _repeated(self, part: Part, size: Value | None) -> None:
        keys, field, reach = self._keys, part.node, part.reach
        if _REPEATS.get(self._repeat) != keys.keys() & {"repeat-expr", "repeat-until"}:
            help = (
                "write `eos`, `expr` with `repeat-expr`, or `until` with `repeat-until`"
            )
            raise malformed("this `repeat` is not complete", self._at, help)
        if not (field and part.value) or (reach.size == 0 and not part.bits):
            raise unsupported("a list of items that have no bytes or fields", self._at)
        if reach.takes_rest:
            raise unsupported("a list of items that run to the stream's end", self._at)
        if (reach.opens_with_bits and reach.ends_inside_byte) or (
            part.bits and self._frame.bits
        ):
            raise unsupported("a list whose items start inside a byte", self._at)
        if part.value.frame:
            field.set(stride=field.attributes.get("size"), size=None)
        elif size and known_amount(size) is None:
            help = "put the item in a type"
            raise unsupported(
                "a list of text or bytes whose `size` varies", self._at, help
            )
        count = None
        if self._repeat == "expr":
            amount = _amount(self._first.read(keys["repeat-expr"], "int"))
            count = known_amount(amount)
            field.set(count=amount.text)
        elif self._repeat == "until":
            field.set(until=self._current(part).read(keys["repeat-until"], "bool").text)
        else:
            field.set(count="rest")
            reach.takes_rest = True
        bits = part.bits or (reach.size or 0) * 8
        reach.size = -(-bits * count // 8) if bits and count else None
        reach.ends_inside_byte |= bool(part.bits * (count or 1) % 8)
        reach.may_be_absent |= not count and self._repeat != "until"
        part.value, part.bits = Value("list", item=part.value, size=reach.size), 0


def _amount(it: Value) -> Value:
    if it.constant is not None:
        return literal(it.constant)
    return replace(it, text="(rest)") if it.text == "rest" else it


def _either(reaches: list[Reach]) -> Reach:
    sizes = {it.size for it in reaches}
    return Reach(
        sizes.pop() if len(sizes) == 1 else None,
        any(it.takes_rest for it in reaches),
        any(it.opens_with_bits for it in reaches),
        any(it.ends_inside_byte for it in reaches),
        any(it.may_be_absent for it in reaches),
    )


def _switch_value(cases: list[tuple[str, Part]]) -> Value:
    """Numbers that one type holds are a number; other cases are members of a record."""
    values = [(identifier(label), it.value) for label, it in cases if it.value]
    if len(values) == 1:
        return values[0][1]
    types = {str(it.node.attributes.get("type")) for _, it in cases if it.node}
    kinds = {it.kind for _, it in values}
    is_wide = any(it.endswith(("int40", "int48", "int56", "int64")) for it in types)
    if kinds == {"int"}:
        if not ("uint64" in types and any(it.startswith("int") for it in types)):
            return Value("int", enum=values[0][1].enum)
    elif kinds and kinds <= {"int", "float"} and not is_wide:
        return Value("float")
    return Value("switch", cases=tuple(values))


def _test(key: str, tree: Tree, own: Value, names: Translator) -> Value:
    if key == "expr":
        return names.read(tree, "bool")
    if key in _LIMITS:
        return names.combined(_LIMITS[key], own, names.read(tree, *SCALARS))
    if key == "any-of":
        allowed = [names.read(it, own.kind).text for it in tree.items]
    elif own.enum and tree.truth:
        allowed = list(map(str, own.enum.members.values()))
    else:
        raise malformed("`in-enum` is `true`, on a field with an `enum`", tree.at)
    return Value("bool", f"{own.text} in [{', '.join(allowed)}]")
