"""Which records a structure emits: its own fields, or what a mapping says."""

import struct
from decimal import Decimal
from xml.etree.ElementTree import Element

from . import values
from .definition import Field, parse_xml, select
from .layout import find, value_of

_RECORD_TYPES = {"structure": "rstring", "number": "uint64", "offset": "uint64"}


def _plain(type):
    return Field(Element("field", type=type))


def is_text(field):
    textual = (
        field.type in ("rstring", "tbcd", "ip", "ipv4", "ipv6", "mac") or field.members
    )
    return bool(textual) and not field.get("pattern")


def _default(field, item=False):
    if not item and (field.condition is not None or field.get("when") or field.is_part):
        return None
    if field.is_computed and "None" in field.get("value"):
        return None
    if field.is_list and not item:
        return []
    if field.nulls or field.null_fills or field.get("bad") == "null":
        return None
    if field.nested:
        return tuple(_default(f) for f in field.nested.fields if f.type != "filler")
    if field.get("unit") or field.get("pattern"):
        return values.Time(0)
    if is_text(field):
        return ""
    if field.scale > 0:
        return Decimal(0)
    if "float" in field.type:
        return 0.0
    return {"boolean": False, "blob": b""}.get(field.type, 0)


def _as_text(value, field):
    if value is None or isinstance(value, str):
        return value
    if field.type in ("float16", "float32"):
        for digits in range(1, 10):
            shorter = float(f"{value:.{digits}g}")
            if abs(shorter) < 3.4028236e38 and struct.pack("f", shorter) == struct.pack(
                "f", value
            ):
                return repr(shorter)
    return repr(value)


class Unmapped:
    def checked(self, structure):
        """The fields whose bad values drop the record for the sake of the output."""
        return [
            f.name for f in structure.fields if structure.submits and f.type != "filler"
        ]

    def emits(self, structure):
        return bool(structure.submits)

    def record(self, found, variables, facts):
        return found.structure.name, value_of(found.cells, found.data)


class Mapped:
    def __init__(self, definition, document):
        live = [
            name
            for name, s in definition.structures.items()
            if s.submits and s in definition.occurring
        ]
        self.rules = {}  # attribute -> structure -> (<from>, the Field that gives its type)
        self.nullable, self.emitting = set(), set()
        maps_fields = False
        for attribute in parse_xml(document):
            name = attribute.get("name")
            if attribute.get("nullable") == "true":
                self.nullable.add(name)
            for rule in list(attribute) or [Element("from")]:
                is_field = not {"variable", "constant", "record"} & set(rule.attrib)
                if is_field:
                    rule.set("field", rule.get("field", name))
                for chosen in select(rule.get("structure", ""), definition.structures):
                    type = self._type(rule, definition, definition.structures[chosen])
                    if type is None or chosen not in live:
                        continue
                    self.rules.setdefault(name, {}).setdefault(chosen, (rule, type))
                    maps_fields |= is_field
                    if is_field or rule.get("structure"):
                        self.emitting.add(chosen)
        if not maps_fields:
            self.emitting = {name for rules in self.rules.values() for name in rules}

    @staticmethod
    def _type(rule, definition, structure):
        if rule.get("field"):
            return structure.field(rule.get("field"))
        if rule.get("variable"):
            return definition.variables[rule.get("variable")]
        return _plain(
            _RECORD_TYPES.get(rule.get("record"), rule.get("type", "rstring"))
        )

    def checked(self, structure):
        used = (
            r[structure.name][0] for r in self.rules.values() if structure.name in r
        )
        return [rule.get("field") for rule in used if rule.get("field")]

    def emits(self, structure):
        return structure.name in self.emitting

    def record(self, found, variables, facts):
        if not self.emits(found.structure):
            return None
        return "Record", tuple(
            self._value(name, found, variables, facts) for name in self.rules
        )

    def _value(self, name, found, variables, facts):
        types = [type for _, type in self.rules[name].values()]
        text = any(is_text(type) and not type.is_list for type in types)
        if found.structure.name not in self.rules[name]:
            defaults = [_default(type) for type in types]
            if name in self.nullable or None in defaults:
                return None
            return "" if text else defaults[0]
        rule, type = self.rules[name][found.structure.name]
        if rule.get("field"):
            value = value_of(find(found.cells, rule.get("field")), found.data)
        elif rule.get("variable"):
            value = values.shown(*variables[rule.get("variable")])
        elif rule.get("record"):
            value = facts[rule.get("record")]
        else:
            value = values.shown(type, values.literal(type, rule.get("constant")))
        return _as_text(value, type) if text else value
