"""Switches, overlays and `bad="null"`."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

PARTS = ("case", "default", "view")


class Union:
    def __init__(self, element, read_field):
        self.selector, self.size = element.get("switch"), element.get("size")
        self.parts = []  # each element, and its field or None
        for part in (it for it in element if it.tag in PARTS):
            bare = Element("field", {k: v for k, v in part.items() if k != "value"})
            bare.attrib.pop("when", None)
            bare.extend(part)
            self.parts.append((part, read_field(bare) if bare.attrib else None))
        fields = [field for _, field in self.parts]
        self.named = [it for it in fields if it and it.type != "filler"]
        for it in self.named:
            it.is_part = True
        self.is_record = not self.selector or len(set(map(_kind, self.named))) > 1
        if self.selector and not any(it.name for it in self.named):
            self.is_record = False
        sizes = [it.least_bits if it else 0 for it in fields]
        is_even = len(set(sizes)) == 1 and not any(it and it.varies for it in fields)
        self.least_bits, self.bits = min(sizes), None
        if self.size or element.get("sizeField"):
            self.least_bits = 8
            self.bits = 8 * int(self.size) if (self.size or "").isdigit() else None
        elif is_even or not self.selector:
            self.bits = max(sizes)
        self.least_bits = self.bits or self.least_bits

    def chosen(self, walk):
        """The parts that apply."""
        if not self.selector:
            whens = ((part.get("when", "true"), it) for part, it in self.parts)
            return [it for when, it in whens if walk.computed(when)]
        for part, field in self.parts:
            if part.tag == "case" and walk.computed(
                f"({self.selector}) in ({part.get('value')},)"
            ):
                return [field]
        return [field for part, field in self.parts if part.tag == "default"]

    def result(self, nodes):
        if self.is_record:
            return {it.name: nodes.get(it) for it in self.named}
        node = next((nodes[it] for it in self.named if it in nodes), None)
        is_float = any("float" in it.type for it in self.named)
        return Floated(node) if is_float else node


def _kind(field):
    """Equal for the cases that share a type. The random definitions keep to what this tells."""
    return field.nested or field.type, field.is_list


class Floated(NamedTuple):
    node: object

    def value(self, value_of):
        found = value_of(self.node)
        if isinstance(found, list):
            return [float(it) for it in found]
        return found if found is None else float(found)


class Lenient(NamedTuple):
    node: object
    is_valid: bool
