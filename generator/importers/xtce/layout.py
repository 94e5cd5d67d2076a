"""Lay the entries of containers out as one flat list of fields."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...diagnostics import Location
from ...document import Element
from ...frozen import frozen
from ...names import Namespace, identifier
from ..elements import below, child, flag, integer, required
from ..source import SchemaProblem, malformed, unsupported
from ..writer import Node, Value, gap, node
from .encodings import check_plain, encoding_of, stored
from .formulas import Operand, Operands, amount, matches
from .index import Index, Item, check_depth, description
from .meanings import enum_members, label_formula, meaning

MAX_STEPS = 100_000
MAX_TEXT = 16 << 20
_MAX_FORMULA = 20_000
_PARAMETER_ENTRIES = ("ParameterRefEntry", "ArrayParameterRefEntry")

# By path: the raw and the calibrated value of each parameter's latest instance.
_Values = dict[str, tuple[Operand, Operand]]


@dataclass
class Shared:
    """What the layouts of one document have in common."""

    index: Index
    raw: bool
    names: Namespace  # of structures
    structures: dict[str, Node] = field(default_factory=dict)  # items of lists
    steps: int = 0
    characters: int = 0

    def spend(self, at: Location, characters: int = 0) -> None:
        """Containers in containers can multiply a small document beyond any bound."""
        self.steps += 1
        self.characters += characters
        if self.steps > MAX_STEPS or self.characters > MAX_TEXT:
            message = f"the packets have more than {MAX_STEPS:,} entries"
            message += f", or {MAX_TEXT >> 20} MiB of formulas and labels"
            help = "import a part with `--root`"
            raise SchemaProblem("too-large", message, at, help)


@frozen
class _Use:
    """A parameter, or a member of one, at its place in a packet."""

    name: str
    path: str  # what references call it
    at: Location
    description: str
    when: str | None


class Layout:
    def __init__(self, shared: Shared, outer: Layout | None = None) -> None:
        self.fields: list[Node] = []
        # By offset and bits: the field's name, and the number of fields up to its end.
        self.unsigned_at: dict[tuple[int, int], tuple[str, int]] = {}
        self._shared, self._index = shared, shared.index
        self._bits = 0  # of all fields whose size is fixed
        self._is_fixed = True
        self._is_conditional = False
        self._taken: set[str] = set(outer._taken) if outer else set()
        self._repeats: dict[str, int] = {}
        self._values: _Values = dict(outer._values) if outer else {}
        self._open: list[Item] = outer._open if outer else []

    def extend(self, container: Item) -> list[str]:
        """Gives its restrictions. They test its bases, though it may repeat a parameter."""
        element, inherited = container.element, dict(self._values)
        for it in element.all("BinaryEncoding"):
            check_plain(it)
        self._add_entries(container, None)
        operands = self._operands(container, self._values | inherited)
        criteria = below(element, "BaseContainer", "RestrictionCriteria", "*")
        return [matches(it, operands) for it in criteria]

    def _add_entries(self, container: Item, when: str | None) -> None:
        check_depth(container, self._open, "holds")
        self._open.append(container)
        # In a container that is an entry of another, places count from that entry.
        start = self._bits if len(self._open) > 1 else 0
        for entry in below(container.element, "EntryList", "*"):
            self._shared.spend(entry.location)
            self._move(entry, start)
            tests = [when] if when else []
            if condition := entry.first("IncludeCondition"):
                tests.append(matches(condition, self._operands(container)))
            before = self._bits
            self._entry(entry, container, " and ".join(tests) or None)
            if condition:
                if before % 8 or self._bits % 8:
                    construct = "an `<IncludeCondition>` on a part of a byte"
                    raise unsupported(construct, condition.location)
                self._is_fixed = False
        self._open.pop()

    def finish(self, at: Location) -> None:
        self._skip(-self._bits % 8, at)

    def _operands(self, user: Item, known: _Values | None = None) -> Operands:
        def operand(reference: Element) -> Operand:
            at, name = reference.location, required(reference, "parameterRef")
            if integer(reference.get("instance", "0"), at):
                raise unsupported("a reference to another `instance`", at)
            values = (known or self._values).get(self._path(reference, user))
            if not values:
                construct = f"the use of `{name}`, which is no single value before it in the packet"
                raise unsupported(construct, at)
            found = values[flag(reference, "useCalibratedValue", True)]
            self._shared.spend(at, len(found.text))
            return found

        return operand

    def _path(self, reference: Element, user: Item) -> str:
        """A member of an aggregate is written `name.member` or `name/member`."""
        name = required(reference, "parameterRef")
        for end in range(min(len(name), 1000), 0, -1):
            is_boundary = name[end : end + 1] in ("", ".", "/")
            if is_boundary and (it := self._index.get("parameter", name[:end], user)):
                return it.path + name[end:].replace("/", ".")
        return self._index.find("parameter", reference, "parameterRef", user).path

    def _move(self, entry: Element, start: int) -> None:
        if not (place := entry.first("LocationInContainerInBits")):
            return
        at, origin = place.location, place.get("referenceLocation", "previousEntry")
        if not (fixed := place.first("FixedValue")):
            raise unsupported("a location that is not a `<FixedValue>`", at)
        bits = integer(fixed.text, fixed.location)
        if origin == "containerStart" and self._is_fixed:
            bits += start - self._bits
        elif origin != "previousEntry":
            raise unsupported(f"a location from `{origin}` here", at)
        if bits < 0:
            raise unsupported("an entry that starts before the last one ends", at)
        if bits and (entry.first("IncludeCondition") or self._is_conditional):
            raise unsupported("a gap before an entry that has a condition", at)
        self._skip(bits, at)

    def _skip(self, bits: int, at: Location) -> None:
        self.fields += gap(self._bits, self._bits + bits, at)
        self._bits += bits

    def _entry(self, entry: Element, container: Item, when: str | None) -> None:
        at, repeat = entry.location, entry.first("RepeatEntry")
        if entry.tag == "ContainerRefEntry":
            item = self._index.find("container", entry, "containerRef", container)
            for tag in ("BaseContainer", "BinaryEncoding"):
                if item.element.first(tag):
                    raise unsupported(f"an entry whose container has a `<{tag}>`", at)
            if self._values and item in self._index.bases:
                # Some ground systems go on in the derived one, and others do not.
                construct = f"`{item.name}` as an entry, since others derive from it"
                help = "name each of those as an entry, with an `<IncludeCondition>`"
                raise unsupported(construct, at, help)
            type = item
        elif entry.tag in _PARAMETER_ENTRIES:
            item = self._index.find("parameter", entry, "parameterRef", container)
            type = self._index.type_of(item.element, "parameterTypeRef", item)
        else:
            raise unsupported(f"`<{entry.tag}>`", at)
        use = _Use(item.name, item.path, at, description(item.element), when)
        if repeat:
            if (offset := repeat.first("Offset")) and amount(
                offset, self._operands(container)
            ):
                raise unsupported("an `<Offset>` between repeats", offset.location)
            count = amount(child(repeat, "Count"), self._operands(container))
            self._list(use, type, count)
        elif entry.first("DimensionList"):
            self._array(use, type, entry, container)
        else:
            self._value(use, type)

    def _value(self, use: _Use, type: Item) -> None:
        tag = type.element.tag
        if tag == "SequenceContainer":
            before, self._is_conditional = self._is_conditional, bool(use.when)
            self._add_entries(type, use.when)
            self._is_conditional = before
        elif tag == "ArrayParameterType":
            self._array(use, type, type.element, type)
        elif tag == "AggregateParameterType":
            check_depth(type, self._open, "holds")
            self._open.append(type)
            for it in below(type.element, "MemberList", "Member"):
                self._shared.spend(it.location)
                suffix = f".{required(it, 'name')}"
                member = _Use(
                    use.name + suffix,
                    use.path + suffix,
                    use.at,
                    description(it),
                    use.when,
                )
                self._value(member, self._index.type_of(it, "typeRef", type))
            self._open.pop()
        else:
            self._single(use, type)

    def _array(self, use: _Use, type: Item, sized: Element, user: Item) -> None:
        dimensions = below(sized, "DimensionList", "Dimension")
        if len(dimensions) != 1:
            construct = f"an array of {len(dimensions)} dimensions"
            raise unsupported(construct, sized.location)
        operands = self._operands(user)
        if amount(child(dimensions[0], "StartingIndex"), operands):
            raise unsupported("an array that starts past 0", dimensions[0].location)
        count = amount(child(dimensions[0], "EndingIndex"), operands, add=1)
        check_depth(type, self._open, "holds")
        self._open.append(type)
        self._list(use, self._index.type_of(type.element, "arrayTypeRef", type), count)
        self._open.pop()

    def _list(self, use: _Use, type: Item, count: Value) -> None:
        inner = Layout(self._shared, self)
        inner._value(replace(use, description="", when=None), type)
        if not inner.fields:
            raise malformed(f"`{use.name}` repeats nothing", use.at)
        first = inner.fields[0]
        is_plain = len(inner.fields) == 1 and "count" not in first.attributes
        is_plain &= inner._is_fixed and type.element.tag != "SequenceContainer"
        bits = inner._bits * count if isinstance(count, int) else inner._bits
        if self._bits % 8 or (bits if is_plain else inner._bits) % 8:
            raise unsupported("a list that starts or ends inside a byte", use.at)
        if is_plain:
            items = first
        else:
            name = self._shared.names.take(f"{type.name}_item")
            structure = node("structure", use.at, *inner.fields, name=name)
            self._shared.structures[name] = structure
            items = node("field", use.at, structure=name)
        # What the items hold has no one latest value.
        self._values = {
            path: it
            for path, it in inner._values.items()
            if self._values.get(path) is it
        }
        self._add(self._take(use.name), items.set(count=count), use)
        self._bits += bits
        self._is_fixed &= inner._is_fixed and isinstance(count, int)

    def _single(self, use: _Use, type: Item) -> None:
        element, operands = type.element, self._operands(type)
        encoding = encoding_of(element)
        storage = stored(encoding, self._bits % 8 == 0, operands)
        earlier = self._values.get(use.path)
        units = " ".join(it.text.strip() for it in below(element, "UnitSet", "Unit"))

        def values(field_name: str) -> tuple[Operand, Operand]:
            x, rule = identifier(field_name), storage.sign_rule
            raw = Operand(f"({rule.format(x=x)})" if rule else x, storage.kind)
            self._values[use.path] = raw, raw  # a context may test the value itself
            self._values[use.path] = raw, meaning(element, encoding, raw, operands)
            return self._values[use.path]

        def formula(raw: Operand, value: Operand) -> str | None:
            """None where the stored field is all that is needed."""
            if self._shared.raw or value is raw:
                return raw.text[1:-1] if storage.sign_rule else None
            if element.tag == "BooleanParameterType":
                return None if storage.bits == 1 else f"{raw.text} != 0"
            if element.tag != "EnumeratedParameterType":
                return value.text[1:-1]
            is_simple = not storage.sign_rule and enum_members(value, element)
            return None if is_simple or not value.labels else label_formula(value)

        name = stored_name = self._take(use.name)
        raw, value = values(name)
        if computed := formula(raw, value):
            stored_name = self._take(f"{name}_raw")
            raw, value = values(stored_name)
            computed = formula(raw, value)
        elif value.labels and not self._shared.raw:
            if element.tag == "BooleanParameterType":
                storage.field.set(type="boolean")
            else:
                storage.field.children += enum_members(value, element) or []
        if use.when and (earlier or value.labels):
            otherwise = [it.text for it in earlier] if earlier else ["None", "None"]
            self._values[use.path] = (
                replace(raw, text=f"({raw.text} if {use.when} else {otherwise[0]})"),
                replace(
                    value, text=f"({value.text} if {use.when} else {otherwise[1]})"
                ),
            )
        size = len(value.text) + sum(40 + len(it) for it in value.labels)
        self._shared.spend(use.at, size)
        if len(value.text) > _MAX_FORMULA:
            construct = f"a calibrator of more than {_MAX_FORMULA:,} characters"
            raise unsupported(construct, encoding.location)
        if units and (value is raw or not self._shared.raw):
            use = replace(use, description=f"{use.description} [{units}]")
        helper = replace(use, description="")
        if storage.prefix:
            length = self._take(f"{name}_length")
            self._add(length, storage.prefix, helper)
            storage.field.set(size=identifier(length))
        self._add(stored_name, storage.field, helper if computed else use)
        if computed:
            bad = "null" if value.kind is float and " / " in computed else None
            calibrated = node("field", element.location, value=computed, bad=bad)
            self._add(name, calibrated, replace(use, at=element.location))
        if storage.bits is None:
            self._is_fixed = False
            return
        is_unsigned = str(storage.field.attributes["type"]).startswith("uint")
        if is_unsigned and self._is_fixed and not use.when:
            self.unsigned_at[self._bits, storage.bits] = stored_name, len(self.fields)
        self._bits += storage.bits

    def _take(self, wanted: str) -> str:
        """A name that expressions cannot confuse with another. Repeats count from 2."""
        name = wanted
        while identifier(name) in self._taken:
            self._repeats[wanted] = self._repeats.get(wanted, 1) + 1
            name = f"{wanted}_{self._repeats[wanted]}"
        self._taken.add(identifier(name))
        return name

    def _add(self, name: str, it: Node, use: _Use) -> None:
        added = replace(it, at=use.at, attributes=it.attributes | {"name": name})
        self.fields.append(added.set(when=use.when, description=use.description))
