"""Random definitions with switches, overlays and `bad="null"`, also inside each other."""

from random import Random

from .definitions import _Maker, _text
from .fields import element

_NUMBERS = ("uint8", "int16", "uint16", "int32", "float32", "float64", "ibmfloat32")


def random_unions(seed, *, rich=False):
    return _text(_UnionMaker(Random(seed), "plain", rich).document())


class _UnionMaker(_Maker):
    def document(self):
        records = [self.record(n) for n in range(3 if self.rich else 2)]
        return element("structures", *records, *self.parts, endian=self.maybe("big"))

    def record(self, number):
        head = [element("field", name="tag", type="uint16")]
        if self.random.random() < 0.4:
            head += [
                element("length", field="length"),
                element("field", name="length", type="uint16"),
            ]
        fields = self.fields(0, fixed=self.random.random() < 0.3)
        when = f"tag == {0xA0A1 + number}"
        return element("structure", *head, *fields, name=f"s{number}", when=when)

    def small(self):
        return self.named(element("field", type="uint8"))

    def fields(self, depth, fixed):
        made = [self.small()]
        for _ in range(self.random.randint(1, 1 if depth else 3)):
            make = self.random.choice((self.switch, self.overlay, self.lenient))
            *before, field = make(depth, fixed)
            if not fixed and self.random.random() < 0.2:
                field.set("when", f"{made[0].get('name')} % 3 != 0")
            made += [*before, self.named(field)]
        return [*made, self.small()]

    def value(self, depth, fixed):
        """A scalar, or a structure that may have unions of its own."""
        if self.random.random() < (0.3, 0.1, 0)[depth]:
            fields, name = self.fields(depth + 1, fixed), f"part{len(self.parts)}"
            self.parts.append(element("structure", *fields, name=name))
            return element("field", structure=name)
        return self.make_packed() if self.random.random() < 0.2 else self.any()

    def part(self, tag, depth, count, **attributes):
        """`count` names the field that may give it a count."""
        made = self.named(self.value(depth, not count))
        made.tag = tag
        if self.random.random() < 0.3:
            made.attrib.update(
                {"countField": count, "max": "4"} if count else {"count": "2"}
            )
        made.attrib.update(element(tag, **attributes).attrib)
        return made

    def lenient(self, depth, fixed):
        field = self.part("field", depth, None, bad="null")
        return [field]

    def switch(self, depth, fixed):
        kind, count, size = self.small(), self.small(), self.small()
        name = None if fixed else count.get("name")
        labels = ["1", "2, 3", "0"][: self.random.randint(2, 3)]
        if self.random.random() < 0.35:
            listed = {"countField": name, "max": 5} if name else {"count": 3}
            listed = self.random.choice((listed, {}))
            types = self.random.choices(_NUMBERS, k=len(labels))
            cases = [
                element("case", value=value, type=type, **listed)
                for value, type in zip(labels, types)
            ]
        else:
            cases = [
                self.part("case", depth, name, value=it, bad=self.maybe("null"))
                for it in labels
            ]
            cases.append(element("case", value=4, name="own", type="mac", count=1))
            cases.append(element("case", value=5, name="other", type="boolean"))
        if self.random.random() < 0.6:
            cases.append(element("default"))
        selector = kind.get("name") + self.random.choice(("", "", " & 3", " % 6"))
        field = element("field", *cases, switch=selector, bad=self.maybe("null"))
        if fixed or self.random.random() < 0.2:
            field.set("size", str(700 // 4**depth))
        elif self.random.random() < 0.5:
            field.set("sizeField", size.get("name"))
        return [kind, count, size, field]

    def overlay(self, depth, fixed):
        kind, count = self.small(), self.small()
        name = count.get("name") if self.random.random() < 0.3 else None
        views = [
            self.part(
                "view",
                depth,
                name,
                bad="null" if number else None,
                when=self.maybe(f"{kind.get('name')} & 1"),
            )
            for number in range(self.random.randint(2, 3))
        ]
        return [kind, count, element("field", *views, size=name and 700 // 4**depth)]
