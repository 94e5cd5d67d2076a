"""SBE's encodings as fields. Composites and sets become structures when they are first used."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from ...binary.read.definition.limits import MAX_NESTING
from ...diagnostics import Location
from ...document import Element
from ...frozen import frozen
from ...names import Namespace, identifier
from ..elements import below, choice, integer, lookup, natural, real, required
from ..source import malformed, too_deep, unsupported
from ..writer import Node, Value, filler, node

_SIZES = {"char": 1, "float": 4, "double": 8} | {
    f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)
}
_FLOATS = {"float": "float32", "double": "float64"}
_PRESENCES = {it: it for it in ("required", "optional", "constant")}
# What a field, or an enum, may say in place of its type.
_OVERRIDES = ("presence", "nullValue", "valueRef")
_MAX_EXPONENT = 38


@frozen
class Encoded:
    field: Node  # without a name
    size: int

    def named(self, use: Element) -> Node:
        attributes = {"name": required(use, "name"), **self.field.attributes}
        if description := use.get("description"):
            attributes["description"] = description
        return replace(self.field, at=use.location, attributes=attributes)


def check_unaligned(part: Element) -> None:
    """It counts from the start of the sender's buffer, which the data does not show."""
    if natural(part, "alignment", 1) > 1:
        help = "give each field its `offset` in its place"
        raise unsupported("`alignment`", part.location, help)


def gap_before(member: Element, end: int) -> int:
    """The bytes between the member before, which ends at `end`, and this one."""
    check_unaligned(member)
    offset = natural(member, "offset", end)
    if offset < end:
        message = f"offset {offset} is inside the field before, which ends at {end}"
        raise malformed(message, member.location)
    return offset - end


def text_encoding(type: Element) -> str | None:
    """None where the bytes are no text."""
    encoding = type.get("characterEncoding").strip().lower()
    if encoding in ("utf-16", "utf16"):
        help = "write `UTF-16LE`, or `UTF-16BE` if Java wrote the data"
        raise unsupported("`UTF-16`, whose byte order is open", type.location, help)
    is_text = type.get("primitiveType") == "char" and not _is_data(type)
    return encoding or ("latin-1" if is_text else None)


class Types:
    def __init__(self, schema: Element, endian: str, names: Namespace) -> None:
        self.structures: list[Node] = []
        self._endian, self._names = endian, names
        self._declared: dict[str, Element] = {}
        for it in below(schema, "types", "*"):
            if (first := self._declared.setdefault(required(it, "name"), it)) is not it:
                message = f"`{it.get('name')}` is also declared at {first.location}"
                raise malformed(message, it.location)
        self._records: dict[int, Encoded] = {}  # by the id of the element
        self._open: list[Element] = []

    def find(self, name: str, at: Location) -> Element:
        if name in _SIZES and name not in self._declared:
            return Element("type", {"primitiveType": name}, (), "", at)
        return lookup(self._declared, name, "type", at)

    def of(self, use: Element) -> Element:
        """The type that a field, or a member of a composite, has."""
        if use.tag in ("field", "ref", "data"):
            return self.find(required(use, "type"), use.location)
        return use

    def encoded(self, use: Element) -> Encoded:
        type = self.of(use)
        if type.tag == "type":
            return self._primitive(_overridden(type, use))
        if type.tag == "enum":
            return self._enum(type, use)
        if type.tag == "set":
            it = self._records.get(id(type)) or self._set(type)
        elif type.tag == "composite":
            it = self._decimal(type, use) or self._composite(type)
        else:
            raise malformed(f"`<{type.tag}>` is no kind of type", type.location)
        if it.size and use.get("presence") == "constant":
            raise malformed(f"`{type.get('name')}` has no constant value", use.location)
        return it

    def counters(
        self,
        name: str,
        needed: tuple[str, ...],
        at: Location,
        names: Namespace,
        prefix: str = "",
    ) -> tuple[list[Node], dict[str, str]]:
        """The fields of a header, and what expressions call each of its members."""
        composite = self.find(name, at)
        fields, _ = self._members(composite)
        called = {}
        for it in fields:
            if member := str(it.attributes.get("name", "")):
                called[member] = names.take(identifier(prefix + member))
                it.set(name=called[member], null=None, description=None)
        if missing := next((it for it in needed if it not in called), None):
            raise malformed(f"`{name}` needs a member `{missing}`", composite.location)
        return fields, called

    def add_structure(self, name: str, source: Element, fields: list[Node]) -> str:
        name = self._names.take(name)
        structure = node("structure", source.location, *fields, name=name)
        self.structures.append(structure.set(description=source.get("description")))
        return name

    def _primitive(self, type: Element) -> Encoded:
        at, primitive = type.location, required(type, "primitiveType")
        size = lookup(_SIZES, primitive, "primitive type", at)
        presence = choice(type, "presence", _PRESENCES, "required")
        if presence == "constant":
            return self._constant(type, primitive)
        if not (length := natural(type, "length", 1)):
            raise unsupported("a type of length 0 outside `<data>`", at)
        field = node("field", at)
        is_bytes = primitive == "char" or (primitive == "uint8" and length > 1)
        if is_bytes and (encoding := text_encoding(type)):
            field.set(type="rstring", size=length, encoding=encoding)
        elif is_bytes and _is_data(type):
            return Encoded(field.set(type="blob", size=length), length)
        else:
            field.set(type=_FLOATS.get(primitive, primitive))
            field.set(count=length if length > 1 else None)
        if presence == "optional":
            field.set(null=_null(type, field.attributes["type"] == "rstring"))
        return Encoded(field, size * length)

    def _constant(self, type: Element, primitive: str) -> Encoded:
        at, text = type.location, type.text.strip()
        if type.get("valueRef"):
            text = self._referred(type).text.strip()
        if not text:
            raise malformed("a constant needs a value or a `valueRef`", at)
        if primitive == "char":
            return Encoded(node("field", at, value=repr(text)), 0)
        if primitive in _FLOATS:
            return Encoded(node("field", at, value=real(text, at)), 0)
        return Encoded(node("field", at, value=integer(text, at), type=primitive), 0)

    def _referred(self, constant: Element) -> Element:
        enum, _, name = required(constant, "valueRef").rpartition(".")
        values = self.find(enum, constant.location).all("validValue")
        by_name = {it.get("name"): it for it in values}
        return lookup(by_name, name, f"value of `{enum}` called", constant.location)

    def _carrier(self, type: Element) -> Element:
        """The plain type that an enum or a set is stored as."""
        carrier = self.find(required(type, "encodingType"), type.location)
        primitive = carrier.get("primitiveType")
        is_single = natural(carrier, "length", 1) == 1
        if primitive not in _SIZES or primitive in _FLOATS or not is_single:
            message = "`encodingType` must be one integer or character"
            raise malformed(message, type.location)
        return carrier

    def _enum(self, enum: Element, use: Element) -> Encoded:
        carrier = _overridden(_overridden(self._carrier(enum), enum), use)
        if carrier.get("presence") == "constant":
            name = required(self._referred(carrier), "name")
            return Encoded(node("field", use.location, value=repr(name)), 0)
        encoded = self._primitive(carrier)
        is_text = carrier.get("primitiveType") == "char"
        for it in enum.all("validValue"):
            at, text = it.location, it.text.strip() or it.text
            if is_text and len(text) != 1:
                raise malformed(f"`{text[:60]}` is not one character", at)
            value = text if is_text else integer(text, at)
            member = node("enum", at, value=value, name=required(it, "name"))
            encoded.field.children.append(member)
        return encoded

    def _set(self, type: Element) -> Encoded:
        size = _SIZES[self._carrier(type).get("primitiveType")]
        choices: dict[int, Element] = {}
        for it in type.all("choice"):
            bit = integer(it.text, it.location)
            if not 0 <= bit < 8 * size or choices.setdefault(bit, it) is not it:
                message = f"bit {bit} is taken, or not among the set's {8 * size}"
                raise malformed(message, it.location)
        if not choices:
            return self._primitive(self._carrier(type))
        fields, end = [], 0
        for bit, it in sorted(choices.items()):
            if bit > end:
                fields.append(node("field", it.location, type="filler", bits=bit - end))
            flag = node("field", it.location, type="boolean", bits=1)
            fields.append(Encoded(flag, 0).named(it))
            end = bit + 1
        if rest := 8 * size - end:
            fields.append(node("field", type.location, type="filler", bits=rest))
        is_little = self._endian == "little" or size == 1
        encoded = self._record(type, fields if is_little else fields[::-1], size)
        self.structures[-1].set(bitOrder="lsb" if is_little else "msb")
        return encoded

    def _decimal(self, composite: Element, use: Element) -> Encoded | None:
        """One number, where the exponent is a constant."""
        members = {it.get("name").lower(): it for it in composite.children}
        if len(composite.children) != 2 or set(members) != {"mantissa", "exponent"}:
            return None
        mantissa, exponent = self.of(members["mantissa"]), self.of(members["exponent"])
        if (
            not all("int" in it.get("primitiveType") for it in (mantissa, exponent))
            or exponent.get("presence") != "constant"
            or natural(members["mantissa"], "offset", 0)
        ):
            return None
        power = int(str(self._primitive(exponent).field.attributes["value"]))
        if abs(power) > _MAX_EXPONENT:
            raise unsupported(f"a decimal exponent of {power}", exponent.location)
        encoded = self._primitive(_overridden(mantissa, use))
        if (null := encoded.field.attributes.get("null")) is not None:
            encoded.field.set(null=f"{Decimal(f'{null}e{power}'):f}")
        encoded.field.set(scale=-power or None)
        return encoded

    def _composite(self, type: Element) -> Encoded:
        return self._records.get(id(type)) or self._record(type, *self._members(type))

    def _members(self, composite: Element) -> tuple[list[Node], int]:
        at = composite.location
        if any(it is composite for it in self._open):
            raise malformed(f"`{composite.get('name')}` holds itself", at)
        if len(self._open) == MAX_NESTING:
            raise too_deep("composites are nested", MAX_NESTING, at)
        self._open.append(composite)
        try:
            fields, end = [], 0
            for it in composite.children:
                encoded = self.encoded(it)
                if encoded.size and (gap := gap_before(it, end)):
                    fields.append(filler(gap, it.location))
                    end += gap
                fields.append(encoded.named(it))
                end += encoded.size
            return fields, end
        finally:
            self._open.pop()

    def _record(self, type: Element, fields: list[Node], size: int) -> Encoded:
        name = self.add_structure(required(type, "name"), type, fields)
        encoded = Encoded(node("field", type.location, structure=name), size)
        self._records[id(type)] = encoded
        return encoded


def _overridden(type: Element, use: Element) -> Element:
    """Generators write `presence="required"` on every field, so that overrides nothing."""
    given = {k: v for k in _OVERRIDES if (v := use.get(k)) not in ("", "required")}
    if type.get("presence") == "constant":  # it has no bytes, whatever the field says
        given["presence"] = "constant"
    if _is_data(use) and type.tag == "type" and natural(type, "length", 1) > 1:
        given["semanticType"] = "data"
    text = type.text if use.children else use.text.strip() or type.text
    return replace(type, attributes={**type.attributes, **given}, text=text)


def _is_data(type: Element) -> bool:
    return type.get("semanticType").lower() == "data"


def _null(type: Element, is_text: bool) -> Value:
    primitive, text = type.get("primitiveType"), type.get("nullValue").strip()
    if is_text:
        if text.isdecimal():  # the character's code, as exchanges write it
            code = integer(text, type.location)
            text = chr(code) if 0 < code < 256 else ""
        elif type.get("nullValue") == " ":
            text = " "
        return text * min(natural(type, "length", 1), 1 << 16)
    if primitive in _FLOATS:
        return text or "NaN"
    if text:
        return integer(text, type.location)
    bits = 8 * _SIZES[primitive]
    return (1 << bits) - 1 if primitive.startswith("u") else -(1 << bits - 1)
