"""Seeded random structure and mapping documents that use every feature."""

from itertools import count
from random import Random
from xml.etree.ElementTree import indent, tostring

from ..reference import Definition
from ..reference.definition import Field
from .conditions import ConditionMaker, with_values
from .expressions import add_expressions
from .fields import ENCODINGS, element
from .mappings import random_mapping

_CHECKSUMS = (
    ("uint8", {"algorithm": "sum"}),
    ("uint16", {"algorithm": "sum", "init": 7, "xorOut": "0xFFFF"}),
    ("uint8", {"algorithm": "xor", "init": 0x55, "xorOut": 1}),
    ("uint16", {"algorithm": "fletcher16"}),
    ("uint16", {"algorithm": "fletcher16", "modulus": 256}),
    ("uint32", {"algorithm": "fletcher32"}),
    ("uint8", {"algorithm": "crc8", "extra": 0}),
    ("uint24", {"algorithm": "crc24"}),
    ("uint24", {"algorithm": "crc24", "reflect": "true", "init": 5, "extra": 200}),
    ("uint16", {"algorithm": "crc16", "reflect": "true", "extra": 50}),
    ("uint16", {"algorithm": "crc16"}),
    (
        "uint16",
        {
            "algorithm": "crc16",
            "polynomial": "0x1021",
            "init": "0xB2AA",
            "reflect": "true",
        },
    ),
    ("uint32", {"algorithm": "crc32"}),
    ("uint32", {"algorithm": "crc32", "reflect": "false", "init": 0}),
)


def random_documents(seed, *, rich=False):
    """A structure document and, for odd seeds, a mapping. Framing goes round with the seed."""
    framing = ("plain", "enveloped", "mixed")[seed // 2 % 3]
    maker = _Maker(Random(seed), framing, rich)
    root = maker.document()
    add_expressions(root, Random(seed), 0.25)
    document = _text(root)
    return document, _text(
        random_mapping(maker, Definition(document))
    ) if seed % 2 else None


def _text(root):
    indent(root)
    return tostring(root, "utf-8")


class _Maker(ConditionMaker):
    def __init__(self, random, framing, rich):
        super().__init__(random, rich)
        self.framing, self.rich = framing, rich
        self.names = (f"f{n}" for n in count())
        self.parts = []  # structures that others nest

    def chance(self, chance):
        return self.random.random() < (chance**0.5 if self.rich else chance)

    def defaults(self):
        return {
            "endian": self.maybe("big", "little"),
            "bitOrder": self.maybe("msb", "lsb"),
            "encoding": self.maybe(*ENCODINGS, chance=0.1),
            "trim": self.maybe(" ", chance=0.1),
        }

    def named(self, field):
        field.set("name", field.get("name") or next(self.names))
        return field

    def length(self):
        type = self.random.choice(
            ("uint8", "uint16", "uint16", "int16", "uint32", "bcd")
        )
        type = "uint16" if self.rich and type == "uint8" else type
        return element(
            "length",
            field="length",
            counts=self.maybe("rest", "record", chance=0.6),
            unit=self.maybe(2, 4, chance=0.15),
            adjust=self.maybe(-1, 1, 2),
            max=self.maybe(3000),
            unknownTails=self.maybe("skip", "drop", chance=0.5),
            unknownTypes=self.maybe("skip", "drop", chance=0.5)
            if self.framing == "enveloped"
            else None,
        ), self.field(name="length", type=type, size=2 if type == "bcd" else None)

    def item(self, depth):
        if depth < 2 and self.random.random() < 0.15:
            body = self.body(self.random.randint(1, 2), depth + 1, self.chance(0.4))
            name = f"part{len(self.parts)}"
            self.parts.append(
                element(
                    "structure",
                    self.named(self.any()),
                    *body,
                    name=name,
                    **self.defaults(),
                )
            )
            return element("field", structure=name)
        return self.any()

    def sized(self, depth):
        """A field that holds a size or count, and the one that it governs."""
        type = self.random.choice(("uint8", "uint8", "int8", "uint16", "uint64", "bcd"))
        amount = self.named(self.field(type=type, size=1 if type == "bcd" else None))
        limits = {
            "adjust": self.maybe(-1, 1),
            "min": self.maybe(1, 2),
            "max": self.maybe(4, 20, chance=0.6),
        }
        if self.random.random() < 0.5:
            field = self.bit_item() if self.chance(0.2) else self.item(depth)
            key = "countField"
        else:
            field, key = self.unsized(), "sizeField"
        field.attrib.update(
            element("field", **limits, **{key: amount.get("name")}).attrib
        )
        return [amount, field]

    def unsized(self):
        type = self.random.choice(("rstring", "rstring", "blob", "filler"))
        encoding = self.maybe(*ENCODINGS, "utf-16-le") if type == "rstring" else None
        return element("field", type=type, encoding=encoding)

    def body(self, size, depth=0, may_vary=False):
        fields = []
        for _ in range(size):
            how = self.random.random()
            if how < 0.12:
                new = list(self.bit_fields())
            elif how < 0.16:
                fields.append(
                    element("field", type="filler", size=self.random.randint(1, 3))
                )
                continue
            elif how < 0.36 and may_vary:
                new = self.sized(depth)
            else:
                new = [self.item(depth) if may_vary or self.chance(0.3) else self.any()]
                if self.random.random() < 0.15:
                    new = [self.bit_item()] if self.chance(0.2) else new
                    new[0].set("count", str(self.random.randint(1, 3)))
                if may_vary and self.random.random() < 0.25:
                    test = self.condition([f for f in fields if f.get("name")])
                    new[0].extend([] if test is None else [element("condition", test)])
            fields += map(self.named, new)
        return fields

    def rest(self):
        field, key = (
            (self.unsized(), "size") if self.chance(0.4) else (self.any(), "count")
        )
        field = self.bit_item() if key == "count" and self.chance(0.2) else field
        field.set(key, "rest")
        return self.named(field)

    def checksum(self, covers=None):
        type, settings = self.random.choice(_CHECKSUMS)
        field = self.named(self.field(type=type))
        start = {} if covers else {"from": self.maybe(1)}
        field.append(element("checksum", covers=covers, **settings, **start))
        return field

    def structure(self, name, tagged=True):
        has_length = tagged and (
            self.framing == "enveloped"
            or (self.framing == "mixed" and self.chance(0.5))
        )
        made = element("structure", name=name, **self.defaults())
        if tagged and self.framing == "enveloped":
            made.set("base", "envelope")
        elif tagged:
            made.extend([*self.tag_fields(), *(self.length() if has_length else ())])
        if self.random.random() < 0.1:
            made.append(self.checksum("after"))
        head = self.body(
            self.random.randint(3, 4) if self.rich else self.random.randint(0, 2)
        )
        head = [self.named(self.any()), *head]
        made.extend(head)
        if tagged:
            self.detection(made, head)
        made.extend(self.actions(made))
        if self.chance(0.5):
            made.extend(
                self.body(self.random.randint(1, 5 if self.rich else 3), may_vary=True)
            )
        if has_length and self.chance(0.2):
            made.append(self.rest())
        if self.chance(0.25):
            made.append(self.checksum())
        if made.find("action/skip") is None and self.chance(0.1):
            made.attrib.update(
                element(
                    "",
                    align=self.random.choice((4, 16, 50)),
                    fill=self.maybe("0xFF", "any", chance=0.5),
                ).attrib
            )
        return made

    def detection(self, structure, head):
        test = self.tag_condition()
        usable = []
        for field in head:
            if field.get("structure"):  # its size may vary
                break
            usable.append(field)
        if self.chance(0.35) and (more := self.condition(usable)) is not None:
            test = element("logicOp", *self.random.sample([test, more], 2), op="and")
        structure.append(element("condition", test))

    def actions(self, structure):
        """Fields to store, and the `<action>`."""
        fields, actions = [], []
        for variable, source in zip(self.variables, self.sources):
            how, name = self.random.random(), variable.get("name")
            if how < 0.25:
                fields.append(self.named(element("field", **source)))
                actions.append(
                    element("store", field=fields[-1].get("name"), **{"as": name})
                )
            elif how < 0.4:
                actions.append(
                    element("set", value=self.literal(Field(variable)), **{"as": name})
                )
        if self.random.random() < 0.12:
            actions.append(
                element("skip", element("uint8", value=self.random.choice((0, 255))))
            )
        if structure.get("name") == "s0" or self.random.random() < 0.85:
            if not actions:
                return fields
            actions.append(element("submit"))
        return [*fields, element("action", *self.random.sample(actions, len(actions)))]

    def announce(self, header):
        if header.find("action") is None:
            header.append(element("action", element("submit")))
        limits = {
            "adjust": self.maybe(1),
            "min": self.maybe(0, 2),
            "max": self.maybe(5, chance=0.7),
            "hold": self.maybe("false", "true"),
        }
        header.find("action").append(
            element("expect", structure="item", countField="items", **limits)
        )
        header.append(self.field(name="items", type="uint8"))
        return self.structure("item", tagged=False)

    def block(self, structures):
        *members, trailer = structures
        header = (
            members.pop(0).get("name")
            if len(members) > 1 and self.chance(0.5)
            else None
        )
        for member in members[:2]:
            member.append(self.field(name="amount", type=self.integer_type(8, 32, 64)))
        trailer.append(self.field(name="total", type=self.integer_type(8, 32, 64)))
        trailer.append(
            self.field(
                name="records",
                **self.random.choice(({"type": "uint8"}, {"type": "bcd", "size": 2})),
            )
        )
        return element(
            "block",
            element(
                "count", field="records", adjust=self.maybe(2), of=self.maybe("^s")
            ),
            element("sum", field="total", value="amount", of="^s"),
            header=header,
            trailer=trailer.get("name"),
            required=self.maybe("false"),
        )

    def document(self):
        root = element(
            "structures",
            *self.variables,
            maxRecordSize=self.maybe(4096),
            **self.defaults(),
        )
        structures = [
            self.structure(f"s{n}")
            for n in range(4 if self.rich else self.random.randint(1, 4))
        ]
        root.extend(structures)
        if self.framing == "enveloped":
            length, field = self.length()
            first = self.random.choice(
                ([field, *self.tag_fields()], [*self.tag_fields(), field])
            )
            root.append(
                element("structure", length, *first, name="envelope", **self.defaults())
            )
        if self.chance(0.3):
            root.append(self.announce(structures[0]))
        if len(structures) > 1 and self.chance(0.3):
            root.append(self.block(structures))
        if self.chance(0.3):
            root.append(self.newer_version(self.random.choice(structures)))
        if self.variables and self.chance(0.4):
            root.append(
                element("group", element("condition", self.condition([])), name="g")
            )
            structures[-1].set("group", "g")
        if self.chance(0.25):
            root.append(self.padding())
        if self.chance(0.7):
            listed = self.random.sample(
                structures, self.random.randint(1, len(structures))
            )
            names = (element("structure", name=s.get("name")) for s in listed)
            root.append(
                element("sync", *names, confirm=self.maybe(0, 1, 5, chance=0.5))
            )
        root.extend(self.parts)
        return root

    def newer_version(self, older):
        condition = element("condition", self.tag_condition())
        return element(
            "structure",
            element("base", name=older.get("name")),
            condition,
            self.named(self.any()),
            name="newer",
        )

    def padding(self):
        return element(
            "structure",
            element("condition", with_values("equal", "field", "fill", 255)),
            element("action", element("skip", element("uint8", value=255))),
            element("field", name="fill", type="uint8"),
            name="padding",
        )
