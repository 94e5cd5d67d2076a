"""Seeded random definitions with containers, bounded structures, announced families, headers and trailers."""

from random import Random

from ..reference import Definition
from .definitions import _Maker, _text
from .fields import element
from .mappings import random_mapping

_FRAMINGS = ("plain", "enveloped", "mixed")


def random_containers(seed):
    """A structure document and, for every third seed, a mapping."""
    maker = _ContainerMaker(Random(seed), "plain", False)
    document = _text(maker.document())
    mapping = None if seed % 3 else _text(random_mapping(maker, Definition(document)))
    return document, mapping


class _ContainerMaker(_Maker):
    def document(self):
        self.root = element("structures", *self.variables, **self.defaults())
        self.announces = self.chance(0.5)  # only once, as that is always allowed
        top = self.stream("s", self.random.choice((0, 1, 1, 2)))
        for place in ("start", "end"):
            if self.chance(0.3):
                self.root.append(self.placed(place))
        if self.chance(0.5):
            self.root.append(element("sync", element("structure", name=top)))
        for part in reversed(self.parts):  # but those whose field was removed
            if self.root.find(f".//field[@structure='{part.get('name')}']") is not None:
                self.root.append(part)
        return self.root

    def stream(self, name, depth):
        """Adds its structures, and gives the name of the first."""
        self.framing, self.tags = self.random.choice(_FRAMINGS), [*range(1, 10)]
        made = [self.structure(f"{name}{n}") for n in range(self.random.randint(1, 3))]
        base = element("structure", name=name)
        if self.framing == "enveloped":
            base.extend([*self.length(), *self.tag_fields()])
        if len(base) or name != "s":
            self.root.append(base)
            for it in made:
                it.set("base", name)
        self.root.extend(made)
        for it in made[: self.random.randint(1, 2) if depth else 0]:
            self.contain(it, f"{name}b")
        if depth:
            self.stream(f"{name}b", depth - 1)
        elif self.announces:
            self.announces = False
            self.root.append(self.announce(made[0]))
            if self.chance(0.6):
                self.root.remove(self.root[-1])
                expect = made[0].find("action/expect")
                expect.set("records", expect.attrib.pop("structure"))
                self.stream("item", 0)
        return made[0].get("name")

    def contain(self, container, stream):
        body = element("field", name="body", records=stream)
        fields = container.findall("field")
        rests = [it for it in fields if "rest" in it.attrib.values()]
        for it in rests:
            container.remove(it)
        how, added = self.random.random(), [body]
        if how < 0.1:
            body.set("size", str(self.random.choice((8, 40))))
        elif how < 0.6 and (rests or self.framing == "enveloped"):
            body.set("size", "rest")
        else:
            body.set("sizeField", "span")
            added.insert(0, self.field(name="span", type="uint16"))
        test = self.condition([]) if self.chance(0.2) else None
        body.extend([] if test is None else [element("condition", test)])
        container.extend(added)
        if self.chance(0.4):
            container.append(
                self.checksum() if self.chance(0.5) else self.named(self.any())
            )

    def sized(self, depth):
        """Often a nested structure with a bound, and the fields that give it."""
        if depth > 1 or self.chance(0.4):
            return super().sized(depth)
        name = f"bounded{next(self.names)}"
        inner = element("structure", name=name, **self.defaults())
        if self.chance(0.25):
            return self.omitting_zeros(inner)
        how = self.random.choice(("size", "size", "stride", "stride", None))
        if not how or self.chance(0.2):
            length, field = self.length()
            length.attrib.pop("unknownTypes", None)
            inner.extend([length, field])
        inner.append(self.named(self.field(type="uint8")))
        inner.extend(self.body(self.random.randint(0, 2), depth + 1, may_vary=True))
        inner.extend([self.rest()] if self.chance(0.25) else [])
        self.parts.append(inner)
        field = element("field", structure=name)
        if how == "stride" or (not how and self.chance(0.5)):
            field.set("count", str(self.random.randint(1, 3)))
        if not how:
            return [field]
        source = self.named(self.field(type="uint16"))
        field.set(how, "200" if self.chance(0.15) else source.get("name"))
        return [source, field]

    def omitting_zeros(self, inner):
        bits, pair = self.bit_item(), self.make_nullable()
        for listed in (bits, pair):
            listed.set("count", "2")
        others = self.make_integer(), self.make_packed(), self.make_encoded_text()
        inner.extend(map(self.named, self.random.sample([bits, pair, *others], 3)))
        self.parts.append(inner)
        source = self.named(self.field(type="uint16"))
        names = {"structure": inner.get("name"), "size": source.get("name")}
        return [source, element("field", zeros="omitted", **names)]

    def placed(self, place):
        self.framing = "plain"
        fields = [self.named(self.any()), *self.body(1)]
        for it in [it for it in fields if it.get("structure")]:
            fields.remove(it)
        made = element("structure", *self.tag_fields(), *fields, name=place, at=place)
        if self.chance(0.5):
            made.append(element("condition", self.tag_condition()))
        return made
