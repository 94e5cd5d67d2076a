"""The tree of a definition's fields, with their types and the directives that reach them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import field, replace

from .. import types
from ..diagnostics import Location, Report, suggest
from ..document import Element
from ..frozen import frozen
from ..records import SINGLE
from ..spl import SplError, parse_type
from ..vocabulary import is_true
from .vocabulary import INHERITED, PAIRED, global_name

_HANDED_DOWN = {*INHERITED, *map(global_name, PAIRED), "undefined", "allowEmpty"}
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "\\": "\\"}
Textual = types.String | types.Blob
Composite = types.Tuple | types.List | types.Set | types.Map


@frozen
class Json(types.String):
    """Any JSON value, as its text."""

    python = "JsonText"


def unescape_literal(text: str) -> str:
    r"""Resolve `\t`, `\n`, `\r`, `\\` and `\xhh`. Any other backslash is itself."""

    def resolve(found: re.Match[str]) -> str:
        if found[1]:
            return bytes.fromhex(found[1]).decode("ascii", "surrogateescape")
        return _ESCAPES[found[2]]

    return re.sub(r"\\(?:x([0-9a-fA-F]{2})|([tnr\\]))", resolve, text)


@frozen
class Node:
    name: str
    path: str  # from the record, with dots; empty for the record itself
    type: types.Type
    location: Location
    own: Mapping[str, str] = field(default_factory=dict)
    above: Mapping[str, str] = field(default_factory=dict)  # what ancestors hand down
    children: tuple[Node, ...] = ()

    @property
    def base(self) -> types.Type:
        return types.required(self.type)

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.base, Composite)

    @property
    def key(self) -> str:
        return self.own.get("attrFieldName", self.name)

    def get(self, name: str, default: str = "") -> str:
        """The directive as it applies here, by the rules of inheritance."""
        inherited = global_name(name) if name in PAIRED else name
        return self.own.get(name, self.above.get(inherited, default))

    def literal(self, name: str) -> str:
        return unescape_literal(self.get(name))

    def flag(self, name: str, default: bool = False) -> bool:
        return is_true(self.get(name, "true" if default else ""))

    @property
    def undefined(self) -> list[str]:
        return list(map(unescape_literal, self.get("undefined").split()))

    @property
    def passed(self) -> list[str]:
        """The fields that `passAttrs` fills from the input attributes."""
        return self.get("passAttrs").replace(",", " ").split()

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def retyped(self, type: types.Type) -> Node:
        """With a type of the same shape, such as one whose tuples have class names."""
        parts = types.required(type).parts
        children = tuple(c.retyped(part) for c, part in zip(self.children, parts))
        return replace(self, type=type, children=children)

    def with_children(self, children: tuple[Node, ...]) -> Node:
        """The type follows the children's."""
        base = self.base
        if isinstance(base, types.Tuple):
            members = (
                types.Member(c.name, c.type, c.own.get("description", ""))
                for c in children
            )
            base = replace(base, members=tuple(members))
        else:
            parts = iter(children)
            base = base.with_parts(lambda _: next(parts).type)
        nullable = isinstance(self.type, types.Optional)
        return replace(
            self, type=types.optional(base) if nullable else base, children=children
        )

    def with_optional_columns(self) -> Node:
        children = (
            it.nullable() if it.flag("optional") else it for it in self.children
        )
        return self.with_children(tuple(children))

    def nullable(self) -> Node:
        """Optional throughout, but for map keys and what has a default."""
        keys = self.children[:1] if isinstance(self.base, types.Map) else ()
        rest = (child.nullable() for child in self.children[len(keys) :])
        node = self.with_children((*keys, *rest))
        if "defaultValue" in self.own or not self.path:
            return node
        return replace(node, type=types.optional(node.type))


def read_record(element: Element, above: Mapping[str, str], report: Report) -> Node:
    """The fields of a root or an alternative, as a tuple. It is partial if `report` has errors."""
    own = {**above, **element.attributes}
    # These two also apply to the root tuple.
    for name in ("skipper", "tupleScheme"):
        if global_name(name) in own:
            own.setdefault(name, own[global_name(name)])
    record = types.Tuple((), description=element.get("description"))
    node = Node(element.get("name"), "", record, element.location, own)
    return _with_parts(node, element, False, report)


def read_records(root: Element, report: Report) -> dict[str, Node]:
    """The root's record, or that of each alternative, by the name of its table."""
    alternatives = root.all("alternative")
    if alternatives and (stray := root.first("field")):
        message = "with alternatives, each `<field>` belongs in one of them"
        report.error("not-applicable", message, stray.location)
    records: dict[str, Node] = {}
    for element in alternatives or [root]:
        name = element.get("name", SINGLE)
        if name in records or not name:
            message = f"the name `{name}` is empty or used twice"
            report.error("duplicate-name", message, element.location)
        if not (element.first("field") or is_true(element.get("skip"))):
            message = f"`<{element.tag}>` needs a `<field>`"
            report.error("missing-element", message, element.location)
        records[name] = read_record(element, root.attributes, report)
    return records


def with_declared_types(
    usual: Mapping[str, types.Type], record: Node, report: Report
) -> list[Node]:
    """The columns that a format always has, but as the record's fields say where it has any."""
    given = {child.name: child for child in record.children}
    for name, child in given.items():
        if name not in usual:
            message = f"the log has no column `{name}`"
            report.error(
                "unknown-name", message, child.location, suggest(name, usual, 30)
            )
    above = {key: record.get(key) for key in ("timeZone", "year")}
    return [
        given.get(name) or Node(name, name, type, record.location, {}, above)
        for name, type in usual.items()
    ]


def _with_parts(node: Node, element: Element, declared: bool, report: Report) -> Node:
    """`declared` says that the type has its parts already, so children only add directives."""
    base = node.base
    given: dict[str, Element] = {}
    wanted: Mapping[str, types.Type | None] = {}
    if isinstance(base, types.Tuple):
        wanted = {member.name: member.type for member in base.members}
    elif isinstance(base, Composite):
        names = ("key", "value")[-len(base.parts) :]
        wanted = {n: part if declared else None for n, part in zip(names, base.parts)}
    is_open = isinstance(base, types.Tuple) and not declared
    for child in element.children:
        if child.tag in ("variable", "alternative"):
            continue
        name = child.get("name") if child.tag == "field" else child.tag
        fits = (child.tag == "field") == isinstance(base, types.Tuple)
        if name in given:
            message = f"the name `{name}` is used twice"
            note = f"the first is at {given[name].location}"
            report.error("duplicate-name", message, child.location, note=note)
        elif not name:
            report.error("bad-name", "a field's name is empty", child.location)
        elif not fits or not (is_open or name in wanted):
            message = f"`{node.path}` has no part `{name}`"
            report.error("unknown-name", message, child.location, suggest(name, wanted))
        else:
            given[name] = child
    if is_open:
        wanted = dict.fromkeys(given)
        if node.path and not given:
            message = f"`{node.path}` needs a `type`, or `<field>` elements"
            report.error("missing-attribute", message, node.location)
    above = {**node.above, **{k: v for k, v in node.own.items() if k in _HANDED_DOWN}}
    children = []
    for name, type in wanted.items():
        child = given.get(name) or Element("field", {}, (), "", node.location)
        path = f"{node.path}.{name}" if node.path else name
        type, has_parts = _read_type(child, path, type, report)
        part = Node(name, path, type, child.location, child.attributes, above)
        children.append(_with_parts(part, child, has_parts, report))
    return node.with_children(tuple(children))


def _read_type(
    element: Element, path: str, declared: types.Type | None, report: Report
) -> tuple[types.Type, bool]:
    text = element.get("type", "" if declared else "tuple").strip()
    unknown = types.String()
    outlines: dict[str, types.Type] = {
        "tuple": types.Tuple(()),
        "list": types.List(unknown),
        "set": types.Set(unknown),
        "map": types.Map(unknown, unknown),
        "json": Json(),
    }
    if declared and not text:
        return declared, True
    try:
        outline = re.fullmatch(r"(\w+)(\[[0-9]+\])?", text)
        if outline and outline[1] in outlines and not declared:
            if not outline[2]:
                return outlines[outline[1]], False
            return parse_type(outlines[outline[1]].spl + outline[2]), False
        type = parse_type(text)
    except SplError as error:
        report.error("bad-type", f"`{path}`: {error}", element.location, error.help)
        return unknown, True
    if declared and type != declared:
        message = f"`{path}` is a `{declared.spl}` in the type that holds it"
        report.error("bad-type", message, element.location, "remove one of the two")
    return type, True
