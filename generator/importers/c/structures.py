"""From clang's layout of a struct to structures. Filler takes what no member does."""

from __future__ import annotations

from collections.abc import Iterator

from clang.cindex import Cursor, Type, TypeKind, conf

from ...binary.read.definition.limits import MAX_NESTING
from ...diagnostics import Location, Report
from ...frozen import frozen
from ...names import Namespace
from ..source import collecting, too_deep, unsupported
from ..writer import Node, gap, node
from .header import Header, is_a, is_union, tag
from .scalars import scalar

_USUAL_RECORD_LIMIT = 16 << 20
_ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.COMPLEX)


@frozen
class _Member:
    name: str
    cursor: Cursor
    type: Type
    start: int  # in bits
    bits: int | None  # of a bit field

    @property
    def end(self) -> int:
        return self.start + (self.bits or 8 * int(self.type.get_size()))


def structures(header: Header, report: Report) -> Node:
    name, root = header.root()
    at, size = header.at(root), root.type.get_size()
    builder = _Builder(header, report)
    if builder.record(root, name, 0) is None and not report.errors:
        raise unsupported(f"`{name}`, which has no members", at)
    target = header.options.target or "the machine that imported it"
    has_bits = any(f.attributes.get("bits") for s in builder.done for f in s.children)
    return node(
        "structures",
        at,
        *builder.done,
        endian="big" if header.is_big_endian else "little",
        bitOrder="lsb" if has_bits and not header.is_big_endian else None,
        maxRecordSize=size if size > _USUAL_RECORD_LIMIT else None,
        description=f"{name} of {header.schema.path.name}, as laid out for {target}.",
    )


def _members(header: Header, record: Cursor, start: int = 0) -> Iterator[_Member]:
    """Those with a value. The members of an anonymous struct are its parent's, as in C."""
    for it in record.type.get_fields():
        type, offset = it.type.get_canonical(), start + it.get_field_offsetof()
        name = it.spelling if " " not in it.spelling else ""
        if it.is_bitfield():
            if it.type.get_align() > type.get_align():
                construct = "a bit field of a type with `aligned`"
                help = "gcc and clang put it in different places"
                raise unsupported(construct, header.at(it), help)
            if name:
                yield _Member(name, it, type, offset, it.get_bitfield_width())
        elif name:
            yield _Member(name, it, type, offset, None)
        elif is_union(inner := type.get_declaration()) or is_union(record):
            yield _Member(
                "union" if is_union(inner) else "struct", it, type, offset, None
            )
        else:
            yield from _members(header, inner, offset)


def _is_open(type: Type) -> bool:
    """`[]`, or `[0]` as older code spells it."""
    return is_a(type, TypeKind.INCOMPLETEARRAY) or (
        is_a(type, TypeKind.CONSTANTARRAY) and type.element_count == 0
    )


class _Builder:
    def __init__(self, header: Header, report: Report) -> None:
        self.done: list[Node] = []
        self._header, self._report = header, report
        self._names = Namespace()
        self._records: dict[int, list[tuple[Cursor, str | None]]] = {}

    def record(self, record: Cursor, wanted: str, depth: int) -> str | None:
        """The name of its structure, or None if it has no values."""
        known = self._records.setdefault(record.hash, [])
        for other, found in known:
            if other == record:
                return found
        name, at = self._names.take(wanted), self._header.at(record)
        if is_union(record):
            overlay = self._overlay(record, name, at, depth)
            fields = [overlay.set(name="union")] if overlay else []
        else:
            fields = self._sequence(record, name, at, depth)
        if fields:
            self._add(name, at, fields).set(
                size=record.type.get_size(), description=self._header.comment(record)
            )
        known.append((record, name if fields else None))
        return known[-1][1]

    def _add(self, name: str, at: Location, fields: list[Node]) -> Node:
        self.done.append(node("structure", at, *fields, name=name))
        return self.done[-1]

    def _wrapped(self, wanted: str, *fields: Node) -> Node:
        """A nested structure, for what cannot be a view or a list's item by itself."""
        name, at = self._names.take(wanted), fields[0].at
        self._add(name, at, list(fields))
        return node("field", at, structure=name)

    def _sequence(
        self, record: Cursor, owner: str, at: Location, depth: int
    ) -> list[Node]:
        fields: list[Node] = []
        end = 0
        for member, field in self._fields(record, owner, depth):
            fields += [*gap(end, member.start, field.at), field]
            end = member.end
        return fields and [*fields, *gap(end, 8 * record.type.get_size(), at)]

    def _overlay(
        self, union: Cursor, owner: str, at: Location, depth: int
    ) -> Node | None:
        views, longest = [], 0
        for member, view in self._fields(union, owner, depth):
            if member.bits or any(it.tag == "view" for it in view.children):
                name = view.attributes["name"]
                rest = gap(member.end, member.end + -member.end % 8, view.at)
                view = self._wrapped(f"{owner}_{name}", view, *rest).set(name=name)
            view.tag = "view"
            views.append(view)
            longest = max(longest, member.end)
        size = union.type.get_size()
        overlay = node("field", at, *views)
        return overlay.set(size=size if 8 * size > longest else None) if views else None

    def _fields(
        self, record: Cursor, owner: str, depth: int
    ) -> Iterator[tuple[_Member, Node]]:
        self._header.check_name(record)
        members, names = list(_members(self._header, record)), Namespace()
        for member in members:
            at, field = self._header.at(member.cursor), None
            with collecting(self._report):
                self._header.check_name(member.cursor)
                # Before other members, or beside them, `[0]` only marks a place.
                if _is_open(member.type) and member is members[-1]:
                    construct = f"`{member.name}`, an array whose length C does not say"
                    help = (
                        "import the struct without it, then add a field with a `count`"
                    )
                    raise unsupported(construct, at, help)
                if member.bits:
                    field = scalar(self._header, member.type, at, member.bits)
                else:
                    path = f"{owner}_{member.name}"
                    field = self._value(member.type, path, at, depth + 1)
            if field:
                field.at = at
                field.set(name=names.take(member.name))
                yield member, field.set(description=self._header.comment(member.cursor))

    def _value(self, type: Type, path: str, at: Location, depth: int) -> Node | None:
        """A field without its name. `path` names the structures that it may need."""
        if depth > 2 * MAX_NESTING:  # the compiler's test comes after this recursion
            raise too_deep("structs, unions and arrays are nested", MAX_NESTING, at)
        if is_a(type, TypeKind.ATOMIC):
            plain = _without_atomic(type)
            if plain.get_size() == type.get_size():
                type = plain
        if is_a(type, *_ARRAYS):
            return self._array(type, path, at, depth)
        if not is_a(type, TypeKind.RECORD):
            return scalar(self._header, type, at)
        record = type.get_declaration()
        if is_union(record):
            return self._overlay(record, tag(record) or path, at, depth)
        name = self.record(record, tag(record) or path, depth)
        return node("field", at, structure=name) if name else None

    def _array(self, type: Type, path: str, at: Location, depth: int) -> Node | None:
        if type.get_size() == 0:
            return None
        element = type.element_type.get_canonical()
        count = type.get_size() // element.get_size()
        if is_a(element, TypeKind.CHAR_S, TypeKind.CHAR_U):
            return node("field", at, type="rstring", size=count)
        if is_a(element, TypeKind.UCHAR):
            return node("field", at, type="blob", size=count)
        if is_a(element, TypeKind.RECORD):  # also a union, as an overlay is no item
            record = element.get_declaration()
            name = self.record(record, tag(record) or path, depth)
            item = node("field", at, structure=name) if name else None
        else:
            item = self._value(element, path, at, depth + 1)
        if item and "count" in item.attributes:
            item = self._wrapped(f"{path}_row", item.set(name="items"))
        return item and item.set(count=count)


def _without_atomic(type: Type) -> Type:
    value_type = conf.lib.clang_Type_getValueType  # the bindings lack it
    value_type.argtypes, value_type.restype = [Type], Type
    value_type.errcheck = Type.from_result
    return value_type(type).get_canonical()
