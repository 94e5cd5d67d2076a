"""A structure document as plain objects. Conditions and actions stay XML elements."""

import re
from copy import copy
from xml.etree import ElementTree

from . import edited, endings
from .bounds import take_bound
from .containers import Streams
from .spelling import condition_of, is_expression
from .unions import PARTS, Union

INHERITED = ("endian", "bitOrder", "encoding", "trim")
_EXPRESSIONS = (
    "when",
    "size",
    "count",
    "value",
    "valid",
    "until",
    "switch",
    "endian",
    "index",
)
DECIMAL_TYPES = ("bcd", "packed", "zoned", "ascii", "edited")
_WIDTHS = {"boolean": 1, "ipv4": 4, "ipv6": 16, "mac": 6}


def parse_xml(document):
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def integer(text):
    return int(text, 16 if "x" in text.lower() else 10)


def number(element, name, default=None):
    text = element.get(name)
    return default if text is None else integer(text)


def select(selector, names):
    if selector in names:
        return [selector]
    return [name for name in names if re.search(selector, name)]


class Field:
    """A field, or the type of a variable or a constant."""

    def __init__(self, element, defaults=(), nested=None, union=None):
        self.union, self.is_part = union, False  # the latter of a union
        given = {**dict(defaults), **element.attrib}
        self.bound = take_bound(given, nested)
        self.element, self.get, self.nested = element, given.get, nested
        self.name, self.type = given.get("name"), given.get("type", "")
        self.records = given.get("records")
        if self.records:
            self.type = "filler"
        self.endian = given.get("endian", "little")
        if self.type == "ipv4":
            self.endian = element.get("endian", "big")
        self.encoding = given.get("encoding", "utf-8")
        if self.encoding == "utf-16":
            self.encoding += "-be" if self.endian == "big" else "-le"
        self.scale = int(given.get("scale") or given.get("decimals") or 0)
        if self.type == "zoned":
            self.encoding = element.get("encoding", "cp037")
        if self.type == "edited":
            self.scale = self.scale or edited.measures(self)[2]
        self.nulls = [it.get("value") for it in element.findall("null")]
        self.nulls += [given["null"]] if "null" in given else []
        self.null_fills = [*map(integer, given.get("nullFill", "").split())]
        self.is_binary = bool(re.fullmatch(r"u?int\d+", self.type))
        self.is_integer = self.is_binary or self.type in DECIMAL_TYPES
        self.is_list = "count" in given or "countField" in given
        self.is_rest = "rest" in (given.get("size"), given.get("count"))
        self.is_packed = "bits" in given
        self.sized_by = given.get("sizeField") or given.get("countField")
        self.amount = next(
            filter(is_expression, map(given.get, ("count", "size"))), None
        )
        self.is_computed = element.tag == "field" and "value" in given
        self.condition = None if self.is_computed else condition_of(element)
        self.checksum = element.find("checksum")
        self.members = element.findall("enum")
        self.bits = self._item_bits()  # of one item; None where that varies
        self.varies = bool(
            self.bits is None
            or self.is_rest
            or self.sized_by
            or self.amount
            or self.condition is not None
        )
        endings.settle(self)

    def in_order(self, variables):
        """With the byte order that a variable gives it. Tags and lengths take it for false."""
        words = self.endian.split()
        if len(words) == 1:
            return self
        settled = copy(self)
        settled.endian = (
            words[0] if variables.get(words[2], (self, False))[1] else words[4]
        )
        return settled

    def _item_bits(self):
        if self.is_computed:
            return 0
        if self.bound:
            return self.bound.least * 8 if self.bound.is_fixed else None
        if self.union:
            return self.union.bits
        if self.nested:
            return None if self.nested.varies else self.nested.least * 8
        if self.is_packed:
            return int(self.get("bits"))
        if self.type == "edited":
            return edited.measures(self)[0] * 8
        if self.type in _WIDTHS:
            return _WIDTHS[self.type] * 8
        if width := re.fullmatch(r"(?:u?int|float|ibmfloat|milfloat)(\d+)", self.type):
            return int(width[1])
        if is_expression(self.get("size")):
            return None
        return None if self.get("size") in (None, "rest") else int(self.get("size")) * 8

    @property
    def least_item_bits(self):
        if self.bound:
            return self.bound.least * 8
        if self.union:
            return self.union.least_bits
        if (bits := endings.least_item_bits(self)) is not None:
            return bits
        return self.nested.least * 8 if self.nested else self.bits or 8

    @property
    def least_bits(self):
        if self.condition is not None or self.is_computed:
            return 0
        if (bits := endings.least_bits(self)) is not None:
            return bits
        if self.is_rest or self.sized_by or self.amount:
            return self.bits_for(number(self.element, "min", 0))
        return self.bits_for(number(self.element, "count", 1))

    def bits_for(self, items):
        """A list of bit fields is filled up to whole bytes."""
        bits = items * self.least_item_bits
        return bits + -bits % 8 if self.is_list else bits


class Length:
    def __init__(self, element, owner, largest):
        self.owner, self.field = owner, element.get("field")
        self.counts_rest = element.get("counts") == "rest"
        self.unit = number(element, "unit", 1)
        self.adjust = number(element, "adjust", 0)
        self.max = number(element, "max", largest)
        self.skips_tails = element.get("unknownTails") == "skip"
        self.skips_types = element.get("unknownTypes") == "skip"


class Structure:
    def __init__(self, element, definition):
        self.name, self.group = element.get("name"), element.get("group")
        parent = element.find("base")
        parent = element.get("base") if parent is None else parent.get("name")
        self.base = base = parent and definition.structure(parent)
        self.settings = {
            key: value
            for source in (base.settings if base else definition.root, element)
            for key, value in source.items()
            if key in (*INHERITED, "align", "fill")
        }
        defaults = {k: v for k, v in self.settings.items() if k in INHERITED}

        def read(f):
            nested = f.get("structure") and definition.structure(f.get("structure"))
            is_union = any(it.tag in PARTS for it in f)
            return Field(f, defaults, nested, Union(f, read) if is_union else None)

        self.fields = [
            *(base.fields if base else ()),
            *map(read, element.findall("field")),
        ]
        for field in self.fields[len(base.fields) if base else 0 :]:
            field.owner = self.name
        endings.settle_padding(self.fields)
        self.at = element.get("at")
        self.body = next((field for field in self.fields if field.records), None)
        self.varies = any(field.varies for field in self.fields)
        self.least = sum(field.least_bits for field in self.fields) // 8
        self.length = base.length if base else None
        if (length := element.find("length")) is not None:
            self.length = Length(length, self, definition.largest)
        self.condition = condition_of(element, self.field)
        action = element.find("action")
        self.actions = [ElementTree.Element("submit")] if action is None else [*action]
        self.submits = any(action.tag == "submit" for action in self.actions)
        self.expect = element.find("action/expect")
        self.drop = element.find("action/drop")
        self.updates = element.findall("action/store[@value]")
        self.skip = element.find("action/skip/uint8")

    def field(self, path):
        name, _, inner = path.partition(".")
        for field in self.fields:
            if field.name == path:
                return field
            if field.name == name and field.nested and not field.is_list:
                return field.nested.field(inner)
            if field.name == name and field.union:
                return next((it for it in field.union.named if it.name == inner), None)
        return None


class Definition:
    def __init__(self, document):
        self.root = root = parse_xml(document)
        self.largest = number(root, "maxRecordSize", 16 << 20)
        self.variables = {v.get("name"): Field(v) for v in root.findall("variable")}
        texts = " ".join(it.get(key, "") for it in root.iter() for key in _EXPRESSIONS)
        self.named = set(re.findall(r"(\w+)\.", texts))  # whose fields others may read
        self.lasting = set(re.findall(r"if (\w+) else (?:big|little)", texts))
        for name in self.variables:
            sets = f"action/*[@as='{name}']"
            if {s.get("at") for s in root if s.find(sets) is not None} == {"start"}:
                self.lasting.add(name)
        self.groups = {g.get("name"): condition_of(g) for g in root.findall("group")}
        self._elements = {s.get("name"): s for s in root.findall("structure")}
        self._built = {}
        self.structures = {name: self.structure(name) for name in self._elements}
        everything = self.structures.values()
        self.announced = {e.get("structure") for e in root.iter("expect")} - {None}
        self.first, self.last = (
            next((s for s in everything if s.at == at), None) for at in ("start", "end")
        )
        lent = {s.base.name for s in everything if s.base} | self.announced
        lent |= {
            it.get("structure") for it in root.iter() if it.tag in ("field", *PARTS)
        }
        self.detectable = [
            s
            for s in everything
            if (s.condition is not None or s.group or s.name not in lent) and not s.at
        ]
        self.sync = [self.structures[s.get("name")] for s in root.findall("sync/*")]
        self.confirm = number(root.find("sync"), "confirm", 3) if self.sync else 0
        self.blocks = root.findall("block")
        self.announced |= {s.name for s in everything if s.at}
        streams = Streams(self)
        for name in {e.get("records") for e in root.iter("expect")} - {None}:
            self.announced |= {s.name for s in streams.levels[name].detectable}
        self.occurring = [
            s for s in everything if s in self.detectable or s.name in self.announced
        ]
        for level in streams.levels.values():
            level.occurring = self.occurring
        vars(self).update(vars(streams.levels[None]))

    def structure(self, name):
        if name not in self._built:
            self._built[name] = Structure(self._elements[name], self)
        return self._built[name]
