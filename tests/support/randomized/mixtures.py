"""Random definitions with the newer features together, and mappings whose sources differ by structure."""

from copy import deepcopy
from random import Random

from ..reference.definition import Field
from . import endings
from .conditions import _is_testable
from .definitions import _text
from .expressions import add_expressions
from .fields import element
from .unions import _UnionMaker

_PLAIN = ("uint8", "int16", "int32", "uint64", "float32", "float64", "boolean")
# Other fields whose values have that type.
_ALIKE = {
    "uint64": ({"type": "uint40"}, {"type": "uleb128"}, {"type": "vlq", "null": 1}),
    "int32": ({"type": "int24"}, {"type": "int32", "nullFill": 255}),
    "float64": ({"type": "ibmfloat64"}, {"type": "float64", "null": 1}),
    "blob": (
        {"type": "blob", "size": 3},
        {"type": "blob", "terminator": "0x0A", "max": 20},
    ),
    "rstring": (
        {"type": "rstring", "size": 4, "terminator": "none"},
        {"type": "rstring", "size": 5, "terminator": "0x0A"},
        {"type": "rstring", "terminator": 0, "max": 20},
        {"type": "zigzag"},
    ),
}
_CONSTANTS = {
    "boolean": ("true", "false"),
    "blob": ("00ff", "61"),
    "rstring": ("", "é", "x\\y"),
    "float32": ("0.1", "-0.0", "0"),
    "float64": ("0.1", "-0.0", "0"),
    "uint64": (0, 1, 2**64 - 1),
}


def random_mixture(seed, structures=3, attributes=6):
    """A structure document and a mapping. `Sampler` writes streams for it."""
    maker = _MixtureMaker(Random(seed), "plain", False)
    return tuple(map(_text, maker.documents(structures, attributes)))


class _MixtureMaker(_UnionMaker):
    def documents(self, structures, attributes):
        self.endings = endings._Maker(self.random)
        self.endings.names, self.endings.parts = self.names, self.parts
        self.root = element("structures", *self.variables, endian=self.maybe("big"))
        self.records = [self.record(n) for n in range(structures)]
        self.root.extend(self.records)
        rules = [self.attribute(f"a{n}") for n in range(attributes)]
        add_expressions(self.root, self.random, 0.3)
        if self.chance(0.4):
            self.enclose(self.records[1:])
        self.root.extend(self.parts)
        tag = element("attribute", name="tag")
        return self.root, element("mapping", *rules, tag)

    def record(self, number):
        made = element("structure", name=f"s{number}", when=f"tag == {0xA0A1 + number}")
        made.append(element("field", name="tag", type="uint16"))
        if self.chance(0.3):
            made.append(element("length", field="length"))
            made.append(element("field", name="length", type="uint32"))
        made.append(element("field", name="pick", type="uint8"))
        made.extend(self.actions(made))
        if made.find("action") is None:
            made.append(element("action"))
        action = made.find("action")
        action[:] = [it for it in action if it.tag in ("store", "set")]
        action.append(element("submit"))
        if self.chance(0.3):
            made.extend(self.fields(1, fixed=self.chance(0.5)))
        if self.chance(0.3):
            made.extend(self.endings.body(1, 1, may_pad=False)[0])
        return made

    def value(self, depth, fixed):
        """Unions also hold what ends itself."""
        if not fixed and self.chance(0.3):
            return self.endings.item(2)[0]
        return super().value(depth, fixed)

    def enclose(self, records):
        for it in records:
            it.set("base", "inside")
        fields = (
            element("field", name="tag", type="uint16"),
            element("field", name="span", type="uint32"),
            element("field", name="body", records="inside", sizeField="span"),
        )
        self.root.append(element("structure", name="inside"))
        self.root.append(element("structure", *fields, name="box", when="tag == 7"))

    def attribute(self, name):
        type = self.random.choice((*_PLAIN, "blob", "uint64", *["rstring", None] * 4))
        ways = [self.from_field] * 4
        if type:
            ways += [self.from_constant, self.from_variable] * self.random.randint(0, 2)
            ways += [self.from_record] if type in ("uint64", "rstring") else []
        model = None if type else self.any()
        if model is not None and self.chance(0.3):
            model.set("count", "2")
        elif model is None and self.chance(0.4):
            model = self.typed(type)
        rules = []
        for it in self.random.sample(self.records, len(self.records)):
            if not rules or self.chance(0.75):
                source = self.random.choice(ways)(it, type, model)
                rules.append(element("from", structure=it.get("name"), **source))
        if type == "rstring":  # text among the sources makes the numbers text
            it = next(
                s for s in self.records if s.get("name") == rules[0].get("structure")
            )
            text = self.from_field(it, None, self.make_text())
            source = self.random.choice(
                (text, {"constant": "é"}, {"record": "structure"})
            )
            rules[0] = element("from", structure=it.get("name"), **source)
        return element("attribute", *rules, name=name, nullable=self.maybe("true"))

    def typed(self, type):
        if type == "rstring" and self.chance(0.7):
            makers = (
                *(self.make_text, self.make_encoded_text, self.make_wide_text),
                *(self.make_tbcd, self.make_ipv4, self.make_address, self.make_enum),
                *(self.make_integer, self.make_odd_integer, self.make_float),
            )
            return self.random.choice(makers)()
        plain = [{"type": type}] if type in _PLAIN else []
        return self.field(**self.random.choice([*_ALIKE.get(type, ()), *plain]))

    def from_field(self, structure, type, model):
        field = self.named(self.typed(type) if model is None else deepcopy(model))
        path, how = field.get("name"), self.random.random()
        # Arrow gathers in one pass what lies at a fixed offset in each structure.
        leads = how >= 0.1 and not Field(field).varies and self.chance(0.8)
        if how < 0.1:
            field.set("when", "pick & 1")
        elif how < 0.2 and not field.get("count"):
            field.set("bad", "null")
            if _is_testable(Field(field)):
                field.set("valid", "pick % 3 != 0")
        elif how < 0.3:
            name = f"part{len(self.parts)}"
            self.parts.append(element("structure", self.small(), field, name=name))
            field = self.named(element("field", structure=name))
            path = f"{field.get('name')}.{path}"
        elif how < 0.4 and type in _PLAIN:
            value = "pick > 1" if type == "boolean" else "pick // 2"
            value += self.maybe(" if pick != 3 else None") or ""
            if type != "float32":
                field = element("field", name=path, type=type, value=value)
        elif how < 0.5 and not Field(field).varies:
            field.tag = "view"
            other = element("view", name="raw", type="uint16")
            field = self.named(element("field", field, other))
            path = f"{field.get('name')}.{path}"
        first = list(structure).index(structure.find("field[@name='pick']")) + 1
        structure.insert(first if leads else len(structure), field)
        return {"field": path}

    def plain_type(self, type):
        return self.maybe(*_PLAIN[:-1]) or type if type == "rstring" else type

    def constant(self, type):
        return self.random.choice(_CONSTANTS.get(type, (0, 1, 100)))

    def from_constant(self, structure, type, model):
        type = self.plain_type(type)
        return {"constant": self.constant(type), "type": type}

    def from_variable(self, structure, type, model):
        """Some structure stores it, before or after it submits."""
        type, name = self.plain_type(type), f"v_{next(self.names)}"
        initial = self.constant(type)
        self.root.append(element("variable", name=name, type=type, value=initial))
        owner = self.random.choice(self.records)
        size = None if type in _PLAIN else 3
        owner.append(field := self.named(self.field(type=type, size=size)))
        store = element("store", field=field.get("name"), **{"as": name})
        owner.find("action").insert(self.random.choice((0, 99)), store)
        return {"variable": name}

    def from_record(self, structure, type, model):
        facts = ("number", "offset", "structure")[: 3 if type == "rstring" else 2]
        return {"record": self.random.choice(facts)}
