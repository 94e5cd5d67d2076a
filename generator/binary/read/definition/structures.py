"""Read each structure after those that lend it fields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from ....diagnostics import Report
from ....document import Element
from ....frozen import frozen
from ....names import identifiers
from ... import model
from ...expressions import Formula
from ...literals import Problem, integer_attribute, reporting
from ..actions import read_actions, read_length
from ..codec import MAX_RECORD
from ..conditions import read_when
from ..containers import ancestry, as_filler, streams_named
from ..fields import FieldReader
from ..formulas.enclosing import Enclosing
from ..formulas.names import has_any
from ..orders import check_orders
from ..scope import Scope, look_up, members
from ..unions import leaves
from .limits import check_loops, check_nesting, check_size
from .outline import defaults, in_dependency_order, lenders_of, only_nested, reference

MAX_FIELDS = 100_000
_TOO_MANY = f"the document has more than {MAX_FIELDS} fields"
_LONGEST_CHAIN = 8  # of structures that are read out of turn, each by recursion


@frozen
class _Read:
    """A structure, with what its children and its containers need."""

    structure: model.Structure
    scope: Scope
    settings: dict[str, str]  # the attributes that are inherited
    broken: set[str]
    depth: int
    weight: int  # fields, with those of nested structures
    is_open: bool = False  # it names fields of the structures that it is nested in


class StructureReader:
    def __init__(
        self,
        root: Element,
        elements: dict[str, Element],
        settings: dict[str, str],
        max_record: int,
        variables: dict[str, model.Variable | None],
        groups: dict[str, model.Group],
        report: Report,
    ) -> None:
        self._root, self._elements, self._report = root, elements, report
        self._settings, self._max_record = settings, max_record
        self._variables, self._groups = variables, groups
        self._read: dict[str, _Read | None] = dict.fromkeys(elements)
        self._nestable: dict[str, _Read] = {}  # open ones as they are once bound
        self.bases: dict[str, str | None] = {}
        self.enclosing = Enclosing()
        self._streams = streams_named(root)
        self._weight = 0
        self._unread: dict[str, None] = {}
        self._reading: list[str] = []
        self._only_lent = only_nested(elements.values())
        self._bound: set[str] = set()  # open structures that have been nested

    @cached_property
    def _python_names(self) -> dict[str, str]:
        return dict(zip(self._elements, identifiers(self._elements)))

    @property
    def scopes(self) -> dict[str, Scope | None]:
        """The fields of each structure; None where it could not be read."""
        return {name: it.scope if it else None for name, it in self._read.items()}

    def read(self) -> dict[str, model.Structure | None]:
        """None for those that could not be read."""
        self._unread = dict.fromkeys(
            in_dependency_order(self._root, self._elements, self._report)
        )
        for name in list(self._unread):
            self._take(name)
        for name, it in self._read.items():
            if it and it.is_open and not self._report.errors:
                with reporting(self._report, self._elements[name].location):
                    self._read[name] = self._alone(self._elements[name], it)
        return {name: it.structure if it else None for name, it in self._read.items()}

    def _alone(self, element: Element, it: _Read) -> _Read:
        """One that was read as only nested, but is a record too, or is nested nowhere."""
        name = it.structure.name
        if name not in self._bound:
            return self._structure(element)
        if not (it.structure.place or it.structure.is_header or name in self._streams):
            return it
        known = {*self._python_names.values(), *identifiers(self._variables)}
        unknown = it.scope.unbound - known - {"variables", "true", "false"}
        computed = {f.get("name") for f in element.all("field") if f.get("value")}
        actions = (one for action in element.all("action") for one in action.children)
        stores = any(one.tag == "store" and one.get("value") for one in actions)
        if stores or not (unknown and it.broken <= computed):
            return self._structure(element)
        for field in sorted(it.broken):  # they take no bytes, so the record is right
            message = f"as a record, `{name}` lacks `{field}`, which reads outer fields"
            help = "move it to a structure that is only nested"
            self._report.warning("unused-part", message, element.location, help)
        return it

    def _take(self, name: str) -> None:
        if self._unread.pop(name, True):
            return
        element = self._elements[name]
        self._reading.append(name)
        with reporting(self._report, element.location):
            self._read[name] = self._structure(
                element, may_be_open=name in self._only_lent
            )
        self._reading.pop()

    def _other(
        self, name: str, user: str
    ) -> tuple[Scope, Callable[[Formula], Formula]] | None:
        """A structure that an expression names is read out of turn, after its lenders."""
        owner = next((k for k, v in self._python_names.items() if v == name), None)
        if owner is None or owner in self._only_lent:
            return None
        needed = [owner]
        for it in needed:
            needed += lenders_of(self._elements[it]) & self._elements.keys() - set(
                needed
            )
        if not set(needed).isdisjoint(self._reading):
            raise Problem("cycle", f"`{user}` and `{owner}` need each other's fields")
        if len(self._reading) > _LONGEST_CHAIN:
            message = f"more than {_LONGEST_CHAIN} structures in a chain read fields of later ones"
            raise Problem("too-deep", message, f"put `{owner}` before `{user}`")
        for it in [it for it in self._unread if it in needed]:
            self._take(it)
        at = self._elements[user].location
        carry = partial(self.enclosing.carried, owner=owner, user=user, at=at)
        return look_up(self._read, owner, "structure").scope, carry

    def _structure(
        self, element: Element, outer: Scope | None = None, may_be_open: bool = False
    ) -> _Read:
        if self._weight > MAX_FIELDS:
            raise Problem("" if self._report.errors else "too-large", _TOO_MANY)
        base_name = reference(element, "base")
        base = None if base_name is None else self._within(base_name, outer)
        self.bases[element.get("name")] = base_name
        settings = {
            **(base.settings if base else self._settings),
            **defaults(element, self._report),
        }
        broken = set(base.broken if base else ())
        scope = Scope(
            {},
            self._variables,
            name=element.get("name"),
            python_name=self._python_names[element.get("name")],
            others=self._other,
            outer=outer,
            unbound=set(base.scope.unbound if base else ()),
            may_be_open=may_be_open,
        )
        reader = FieldReader(
            settings, self._nested, self._max_record, self._report, scope
        )
        own = [as_filler(it, self._report) for it in element.all("field")]
        fields = reader.read(
            own, base.structure.declared.fields if base else (), broken
        )
        inner = [
            self._nestable[f.item.name]
            for f in leaves(fields)
            if isinstance(f.item, model.Nested)
        ]
        depth = 1 + max((it.depth for it in inner), default=0)
        weight = len([*leaves(fields)]) + sum(it.weight for it in inner)
        self._weight += weight
        check_nesting(depth)
        if self._weight > MAX_FIELDS:
            raise Problem("too-large", _TOO_MANY)
        check_loops(fields)
        scope = replace(scope, fields={**members(fields), **dict.fromkeys(broken)})
        leading = replace(scope, leading_only=True)
        structure = model.Structure(
            element.get("name"),
            fields,
            condition=read_when(element, leading, self._report),
            actions=read_actions(element.first("action"), scope, self._report),
            length=base.structure.length if base else None,
            description=element.get("description"),
            location=element.location,
            place=element.get("at"),
        )
        with reporting(self._report, element.location):
            if (group := reference(element, "group")) is not None:
                structure = replace(
                    structure, group=look_up(self._groups, group, "group")
                )
        with reporting(self._report, element.location):
            structure = replace(structure, fill=_read_fill(element, settings))
        if length := element.first("length"):
            with reporting(self._report, length.location):
                structure = replace(
                    structure, length=read_length(length, leading, self._max_record)
                )
        if not broken:
            with reporting(self._report, element.location):
                if not (fields or structure.name in self._streams):
                    message = f"the structure `{structure.name}` has no field"
                    raise Problem("bad-size", message)
                check_size(element, structure.declared, self._max_record)
                check_orders(structure)
        is_open = may_be_open and bool(scope.unbound)
        return _Read(structure, scope, settings, broken, depth, weight, is_open)

    def _within(self, name: str, outer: Scope | None) -> _Read:
        """It is read again if a name in it may mean a field of the structures around it."""
        read = look_up(self._read, name, "structure")
        if not outer:
            return read
        if not read.is_open:
            top, lenders = outer.outwards[-1], ancestry(name, self.bases)
            self.enclosing.lend(lenders, top.name, self._elements[top.name].location)
            if not has_any(outer, read.scope.unbound):
                top.unbound.update(read.scope.unbound)
                return read
        self._bound.add(name)
        self._weight += len(self._elements[name].children)
        check_nesting(len(outer.outwards) + 1)
        element = self._elements[name]
        if not read.is_open:  # its `when` and actions are for where it is a record
            kept = {k: v for k, v in element.attributes.items() if k != "when"}
            children = tuple(it for it in element.children if it.tag != "action")
            element = replace(element, attributes=kept, children=children)
        return self._structure(element, outer)

    def _nested(self, name: str, outer: Scope) -> model.Nested:
        read = self._within(name, outer)
        read = replace(read, structure=read.structure.declared)
        if read.broken or not read.structure.fields:
            raise Problem()
        if any(field.checksum for field in read.structure.fields):
            message = f"`{name}` has a checksum, so it cannot be nested"
            raise Problem("not-applicable", message)
        if read.structure.body:
            message = f"`{name}` has a field with `records`, so it cannot be nested"
            raise Problem("not-applicable", message, "make it a base instead")
        if read.structure.fill and read.structure.fill.align:
            message = f"`{name}` has an `align`, which has no effect where it is nested"
            at, help = read.structure.location, "end it with `filler` instead"
            self._report.warning("unused-part", message, at, help)
        self._nestable[name] = read
        return model.Nested(name, read.structure.fields, length=read.structure.length)


def _read_fill(element: Element, settings: dict[str, str]) -> model.Fill | None:
    action = element.first("action")
    if skip := action and action.first("skip"):
        if "align" in settings or not skip.children:
            raise Problem(
                "bad-value",
                "`<skip>` holds one `<uint8>`, and does not go with `align`",
            )
        return model.Fill(integer_attribute(skip.children[0], "value", 0, 0, 255))
    if "align" not in settings:
        if "fill" in element.attributes:
            raise Problem("not-applicable", "`fill` needs `align`")
        return None
    inherited = replace(element, attributes=settings)
    any_byte = settings.get("fill") == "any"
    byte = None if any_byte else integer_attribute(inherited, "fill", 0, 0, 255)
    return model.Fill(byte, integer_attribute(inherited, "align", 0, 1, MAX_RECORD))
