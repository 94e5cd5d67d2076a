"""From a structure document to its model. Every mistake is reported, and reading goes on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter

from ...diagnostics import Report
from ...document import Element
from ...names import identifier
from .. import model
from ..expressions import Formula
from ..literals import Problem, integer_attribute, reporting
from .actions import read_actions, read_length, read_variable_value
from .blocks import read_block
from .codec import MAX_RECORD, is_big, read_encoding, read_variable_codec
from .conditions import has_when, read_when
from .containers import ancestry, as_filler, in_streams, streams_named, with_streams
from .endings import check_varint_length, is_fixed_but_for_length
from .fields import FieldReader
from .formulas.enclosing import Enclosing, lasting_variables
from .orders import ORDER, check_orders
from .scope import Scope, look_up, members
from .unions import leaves
from .updates import read_table
from .vocabulary import DEFAULTS

MAX_STRUCTURES = 4096
MAX_FIELDS = 100_000
MAX_NESTING = 8
MAX_SUBMITS = 64


@dataclass(frozen=True)
class _Read:
    """A structure, with what its children and its containers need."""

    structure: model.Structure
    scope: Scope
    settings: dict[str, str]  # the attributes that are inherited
    broken: set[str]
    depth: int
    weight: int  # fields, with those of nested structures
    is_open: bool = False  # it names fields of the structures that it is nested in


class DefinitionReader:
    def __init__(self, root: Element, report: Report) -> None:
        self._root = root
        self._report = report
        self._settings = self._defaults(root)
        self._max_record = model.DEFAULT_MAX_RECORD
        with reporting(report, root.location):
            self._max_record = integer_attribute(
                root, "maxRecordSize", self._max_record, 1, MAX_RECORD
            )
        lasting, declared = lasting_variables(root), self._named("variable")
        self.variables = {
            name: self._variable(declared[name], name in lasting)
            for name in sorted(declared, key=lasting.__contains__)
        }
        self._groups = {n: self._group(it) for n, it in self._named("group").items()}
        self._elements = self._named("structure")
        self._read: dict[str, _Read | None] = dict.fromkeys(self._elements)
        self._bases: dict[str, str | None] = {}
        self._streams = streams_named(root)
        self._weight = 0
        self._unread: dict[str, None] = {}
        self._reading: list[str] = []
        self._enclosing, self._only_lent = Enclosing(), self._only_nested()
        self._bound: set[str] = set()  # open structures that have been nested

    @property
    def scopes(self) -> dict[str, Scope | None]:
        """The fields of each structure; None where it could not be read."""
        return {name: it.scope if it else None for name, it in self._read.items()}

    def read(self) -> model.Definition:
        """With errors in the report, what could be read of it."""
        self._unread = dict.fromkeys(self._in_dependency_order())
        for name in list(self._unread):
            self._take(name)
        for name in [name for name, it in self._read.items() if it and it.is_open]:
            if name not in self._bound and not self._report.errors:
                with reporting(self._report, self._elements[name].location):
                    self._structure(self._elements[name])  # for its unknown names
        structures = {
            name: it.structure if it else None for name, it in self._read.items()
        }
        definition = model.Definition(
            self._with_roles(in_streams(structures, self._bases, self._report)),
            tuple(filter(None, self.variables.values())),
            tuple(self._groups.values()),
            max_record=self._max_record,
            description=self._root.get("description"),
        )
        if not (definition.met_in("") or self._report.errors):
            message = "the document has no structure that can be detected"
            self._report.error("no-structure", message, self._root.location)
        blocks = []
        scopes = {name: scope for name, scope in self.scopes.items() if scope}
        for element in self._root.all("block") if all(self._read.values()) else ():
            with reporting(self._report, element.location):
                blocks.append(read_block(element, definition, scopes, self._report))
        frames = self._frames(definition)
        definition = replace(definition, blocks=tuple(blocks), frame=frames.get(""))
        if not self._report.errors:
            definition = with_streams(definition, frames, self._report)
        if not self._report.errors:
            definition = self._enclosing.applied(definition, self._bases, self._report)
        return self._with_sync(definition)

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
        owner = next((it for it in self._elements if identifier(it) == name), None)
        if owner is None or owner in self._only_lent:
            return None
        needed = [owner]
        for it in needed:
            needed += _lenders(self._elements[it]) & self._elements.keys() - set(needed)
        if len(self._reading) > MAX_NESTING or not set(needed).isdisjoint(
            self._reading
        ):
            raise Problem("cycle", f"`{user}` and `{owner}` need each other's fields")
        for it in [it for it in self._unread if it in needed]:
            self._take(it)
        at = self._elements[user].location
        carry = partial(self._enclosing.carried, owner=owner, user=user, at=at)
        return look_up(self._read, owner, "structure").scope, carry

    def _named(self, tag: str) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for element in self._root.all(tag):
            name = element.get("name")
            if found.setdefault(name, element) is not element:
                message = f"the {tag} `{name}` is defined twice"
                note = f"first at {found[name].location}"
                self._report.error(
                    "duplicate-name", message, element.location, note=note
                )
        return found

    def _defaults(self, element: Element) -> dict[str, str]:
        """The attributes that are inherited, without the wrong ones."""
        kept = {}
        for name, value in element.attributes.items():
            with reporting(self._report, element.location):
                if check := {"endian": is_big, "encoding": read_encoding}.get(name):
                    check(
                        "big" if name == "endian" and ORDER.fullmatch(value) else value
                    )
                if name in (*DEFAULTS, "align", "fill"):
                    kept[name] = value
        return kept

    def _variable(self, element: Element, lasts: bool) -> model.Variable | None:
        with reporting(self._report, element.location):
            if "count" in element.attributes:
                return read_table(element)
            name, codec = (
                element.get("name"),
                read_variable_codec(element, self._settings),
            )
            value = read_variable_value(element.get("value"), name, codec)
            return model.Variable(name, codec, value, lasts, location=element.location)
        return None

    def _group(self, element: Element) -> model.Group:
        name = element.get("name")
        if not has_when(element):
            message = f"the group `{name}` needs a `when` or a `<condition>`"
            self._report.error("bad-condition", message, element.location)
        scope = Scope({}, self.variables, what="group")
        read = read_when(element, scope, self._report)
        return model.Group(name, read, location=element.location)

    def _in_dependency_order(self) -> list[str]:
        if len(self._elements) > MAX_STRUCTURES:
            message = f"the document has more than {MAX_STRUCTURES} structures"
            self._report.error("too-large", message, self._root.location)
            return []
        needs = {
            name: _lenders(it) & self._elements.keys()
            for name, it in self._elements.items()
        }
        while True:
            try:
                graph = {name: sorted(lenders) for name, lenders in needs.items()}
                return [
                    name
                    for name in TopologicalSorter(graph).static_order()
                    if name in needs
                ]
            except CycleError as error:
                cycle = error.args[1]
                message = "structures contain themselves: " + ", ".join(
                    f"`{n}`" for n in cycle
                )
                self._report.error("cycle", message, self._elements[cycle[0]].location)
                needs = {
                    name: lenders
                    for name, lenders in needs.items()
                    if name not in cycle
                }

    def _only_nested(self) -> set[str]:
        elements = self._elements.values()
        nested = {name for it in elements for name in _lenders(it)}
        nested -= {name for it in elements for name in _spellings(it, "base")}
        actions = (action for it in elements for action in it.all("action"))
        nested -= {it.get("structure") for action in actions for it in action.children}
        return nested - {
            it.get("name") for it in elements if has_when(it) or _spellings(it, "group")
        }

    def _structure(
        self, element: Element, outer: Scope | None = None, may_be_open: bool = False
    ) -> _Read:
        if self._weight > MAX_FIELDS:
            message = f"the document has more than {MAX_FIELDS} fields"
            raise Problem("" if self._report.errors else "too-large", message)
        base_name = _reference(element, "base")
        base = (
            None if base_name is None else look_up(self._read, base_name, "structure")
        )
        self._bases[element.get("name")] = base_name
        settings = {
            **(base.settings if base else self._settings),
            **self._defaults(element),
        }
        broken = set(base.broken if base else ())
        scope = Scope(
            {},
            self.variables,
            name=element.get("name"),
            others=self._other,
            outer=outer,
            unbound=set() if may_be_open else None,
        )
        reader = FieldReader(
            settings, self._nested, self._max_record, self._report, scope
        )
        own = [as_filler(it, self._report) for it in element.all("field")]
        fields = reader.read(own, base.structure.fields if base else (), broken)
        inner = [
            self._read[f.item.name]
            for f in leaves(fields)
            if isinstance(f.item, model.Nested)
        ]
        depth = 1 + max((it.depth for it in inner if it), default=0)
        weight = len([*leaves(fields)]) + sum(it.weight for it in inner if it)
        self._weight += weight
        if depth > MAX_NESTING:
            raise Problem(
                "too-deep", f"structures are nested more than {MAX_NESTING} deep"
            )
        if self._weight > MAX_FIELDS:
            raise Problem(
                "too-large", f"the document has more than {MAX_FIELDS} fields"
            )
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
            if (group := _reference(element, "group")) is not None:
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
                self._check_size(element, structure)
                check_orders(structure)
        is_open = bool(scope.unbound)
        return _Read(structure, scope, settings, broken, depth, weight, is_open)

    def _nested(self, name: str, outer: Scope) -> model.Nested:
        read = look_up(self._read, name, "structure")
        if read.is_open:
            self._bound.add(name)
            self._weight += len(self._elements[name].children)
            if len(outer.outwards) >= MAX_NESTING:
                raise Problem(
                    "too-deep", f"structures are nested more than {MAX_NESTING} deep"
                )
            read = self._structure(self._elements[name], outer)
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
        return model.Nested(name, read.structure.fields, length=read.structure.length)

    def _check_size(self, element: Element, structure: model.Structure) -> None:
        name, size = structure.name, structure.min_size
        if not (structure.fields or name in self._streams):
            raise Problem("bad-size", f"the structure `{name}` has no field")
        most = structure.length.max if structure.length else self._max_record
        if size > most:
            raise Problem(
                "bad-size",
                f"`{name}` has {size} bytes, more than a record may ({most})",
            )
        if "size" in element.attributes:
            declared = integer_attribute(element, "size", 0, 1, MAX_RECORD)
            if declared != size or not structure.fixed:
                actual = size if structure.fixed else f"{size} or more"
                message = f"`{name}` declares {declared} bytes, but its fields add up to {actual}"
                raise Problem("size-mismatch", message)
        if structure.submits > MAX_SUBMITS:
            message = f"`{name}` submits more than {MAX_SUBMITS} times"
            raise Problem("too-large", message)
        if structure.submits > 1 and _computes_in_lists(structure.fields):
            message = f"`{name}` has unions, nulls or computed fields in a list, so it can submit only once"
            raise Problem("not-applicable", message)
        if structure.submits > 1 and not structure.fixed:
            raise Problem(
                "not-applicable",
                f"the size of `{name}` varies, so it can submit only once",
            )

    def _with_roles(
        self, structures: dict[str, model.Structure | None]
    ) -> tuple[model.Structure, ...]:
        """Settle which structures are detected, and check those that are announced."""
        lenders = {name for it in self._elements.values() for name in _lenders(it)}
        read = [it for it in structures.values() if it]
        bodies = {it.body.records for it in read if it.body}
        if "carrier" in self._root.attributes:
            bodies.add("")
        announced = set()
        for expect in (it.expect for it in read if it.expect):
            if expect.detects:
                continue
            with reporting(self._report, expect.location):
                target = look_up(structures, expect.structure, "structure")
                announced.add(target.name)
                if target.condition or target.group or target.expect:
                    message = f"`{target.name}` is announced, so it cannot have a condition, a group or an `<expect>`"
                    raise Problem("not-applicable", message)
                if target.place or target.name == target.stream:
                    message = f"`{target.name}` has a place of its own, so it cannot be announced"
                    raise Problem("not-applicable", message)
        for it in read:
            base = self._bases[it.name]
            if base in announced and it.condition:
                message = f"`{it.name}` is not detected among the announced `{base}`"
                help = f'for that, write records="{base}" on the `<expect>`'
                self._report.warning("shadowed-structure", message, it.location, help)
        announced |= {it.name for it in read if it.place}
        settled = []
        for it in read:
            tested = has_when(self._elements[it.name]) or it.group
            detected = bool(tested) or not (it.name in lenders or it.name in announced)
            # A stream without subtypes has only its base.
            detected |= it.name == it.stream and it.name not in self._bases.values()
            detected &= not it.place
            settled.append(replace(it, detected=detected))
            if (detected or it.name in announced) and not self._report.errors:
                with reporting(self._report, it.location):
                    _check_as_record(it, it.stream in bodies)
            elif not (detected or it.name in announced):
                self._check_as_lender(it.name)
        return tuple(settled)

    def _check_as_lender(self, name: str) -> None:
        action = self._elements[name].first("action")
        if not (action and action.children):
            return
        message = f"`{name}` only lends its fields, so its `<action>` never runs"
        help = "move it to the structures that have these fields"
        self._report.warning("unused-part", message, action.location, help)

    def _frames(self, definition: model.Definition) -> dict[str, str]:
        """By stream: the base whose `<length>` is the only one there."""
        owners = {name for name, it in self._elements.items() if it.first("length")}
        frames = {}
        for stream in {it.stream for it in definition.structures}:
            met = definition.met_in(stream, families=False)
            lines = (ancestry(it.name, self._bases) for it in met)
            names = owners & {name for line in lines for name in line}
            frame = definition.by_name.get(min(names)) if len(names) == 1 else None
            if frame and is_fixed_but_for_length(frame) and frame not in met:
                frames[stream] = frame.name
        for name in sorted(owners - set(frames.values())):
            it = definition.by_name.get(name)
            if it and it.length and it.length.skip_types and not self._report.errors:
                message = "`unknownTypes` needs the document's only `<length>`, in a base of fixed size that is never detected"
                self._report.error("not-applicable", message, it.length.location)
        return frames

    def _with_sync(self, definition: model.Definition) -> model.Definition:
        sync = self._root.first("sync")
        if sync is None:
            return definition
        names = []
        known = {name: definition.by_name.get(name) for name in self._elements}
        for element in sync.children:
            with reporting(self._report, element.location):
                structure = look_up(known, element.get("name"), "structure")
                if not structure.detected:
                    raise Problem(
                        "not-applicable", f"`{structure.name}` is never detected"
                    )
                if structure.stream:
                    message = f"`{structure.name}` is among the records of `{structure.stream}`, where no search is made"
                    raise Problem("not-applicable", message)
                names.append(structure.name)
        with reporting(self._report, sync.location):
            if not sync.children:
                raise Problem("no-structure", "`<sync>` lists no structure")
            confirm = integer_attribute(sync, "confirm", definition.confirm, 0, 1000)
            return replace(definition, sync=tuple(names), confirm=confirm)
        return definition


def _computes_in_lists(fields: tuple[model.Field, ...], listed: bool = False) -> bool:
    if any(it.lenient and (listed or it.count) for it in fields):
        return True
    return any(
        _computes_in_lists(it.item.fields, listed or bool(it.count))
        if isinstance(it.item, model.Nested)
        else listed and (it.value or it.condition)
        for it in fields
    )


def _spellings(element: Element, what: str) -> set[str]:
    """The names given for a base or group, as an attribute or as a child."""
    names = {element.attributes.get(what)}
    for child in element.all(what):
        names |= {child.attributes.get("name"), child.text.strip() or None}
    return {name for name in names if name is not None}


def _reference(element: Element, what: str) -> str | None:
    names = _spellings(element, what)
    if len(names) > 1 or (element.first(what) and not names):
        raise Problem("bad-value", f"a structure names one {what}, not {len(names)}")
    return next(iter(names), None)


def _lenders(element: Element) -> set[str]:
    nested = (
        it.get("structure")
        for field in element.all("field")
        for it in (field, *field.children)
        if "structure" in it.attributes
    )
    return {*_spellings(element, "base"), *nested}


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


def _check_as_record(structure: model.Structure, is_in_body: bool) -> None:
    check_varint_length(structure)
    rests = [it for it in structure.fields if it.rest and not it.condition]
    if structure.is_whole_input or (is_in_body and not structure.length and rests):
        return  # it takes what is left of the input or body, which is never nothing
    if not structure.min_size:
        raise Problem("bad-size", f"a `{structure.name}` could have no bytes at all")
    if not (structure.length or is_in_body) and any(it.rest for it in structure.fields):
        raise Problem(
            "bad-size", f"`{structure.name}` has a `rest` field, but no `<length>`"
        )
