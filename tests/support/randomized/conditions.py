"""Random variables, tags and conditions."""

from ..reference.definition import Field
from .fields import WORDS, FieldMaker, element

_ORDERINGS = ("equal", "notEqual", "less", "lessEqual", "greater", "greaterEqual")
# A variable, and a field that can be stored in it.
_VARIABLES = (
    ({"type": "uint8", "value": 1}, {"type": "uint8"}),
    ({"type": "int64", "value": -1}, {"type": "uint24"}),
    ({"type": "int32", "value": 0}, {"type": "packed", "size": 2}),
    ({"type": "uint64", "value": 2**64 - 1}, {"type": "uint64"}),
    ({"type": "boolean", "value": "true"}, {"type": "boolean"}),
    ({"type": "float32", "value": "0.1"}, {"type": "float32"}),
    ({"type": "float64", "value": "1"}, {"type": "float64"}),
    ({"type": "blob", "value": "01"}, {"type": "blob", "size": 1}),
    ({"type": "rstring", "value": "a", "encoding": "utf-8"}, {"size": 3}),
    ({"type": "rstring", "value": "", "encoding": "cp037"}, {"size": 2}),
    ({"type": "int32", "value": "0.02", "scale": 2}, {}),
    ({"type": "uint32", "value": 0, "unit": "s", "epoch": "2000-01-01"}, {}),
    ({"type": "ipv4", "value": "10.0.0.1"}, {}),
)


def with_values(op, kind, name, *values, mask=None):
    operands = (element("value", text=str(value)) for value in values)
    return element("cmp", element(kind, name=name), *operands, op=op, mask=mask)


def _is_testable(field):
    digits = {"bcd": 4, "packed": 4}.get(field.type, 8 / 3.5 if field.is_binary else 8)
    return not (
        field.varies
        or field.is_list
        or field.nested
        or field.type in ("filler", "tbcd", "ipv6", "mac", "")
        or field.get("pattern")
        or field.encoding.startswith("utf-16")
        or (field.is_binary and field.bits > 64)
        or (field.is_integer and not field.is_binary and field.bits / digits + 2 > 18)
    )


class ConditionMaker(FieldMaker):
    def __init__(self, random, rich):
        super().__init__(random)
        self.tags = random.sample(range(1, 10), 9)
        self.tag_kind = random.choice(
            (
                "uint8",
                "uint8",
                "uint16",
                "uint32",
                "rstring",
                "blob",
                "bcd",
                "bits",
                "mask",
                "range",
            )
        )
        chosen = random.sample(_VARIABLES, 6 if rich else random.randint(0, 3))
        self.variables = [
            element("variable", name=f"v{n}", **v) for n, (v, _) in enumerate(chosen)
        ]
        self.sources = [{**v, "value": None, **f} for v, f in chosen]

    def literal(self, field):
        if field.members:
            return self.random.choice(field.members).get("name")
        if field.type == "blob":
            return self.random.randbytes((field.bits or 8) // 8).hex()
        if field.scale < 0:
            return self.random.randint(0, 3) * 10**-field.scale
        if field.scale:
            return f"0.{self.random.randint(0, 3):0{field.scale}}"
        if "float" in field.type:
            return self.random.choice(
                ("0.1", "1e16", "0") if field.bits == 64 else ("0.1", "1", "-2.5")
            )
        return self.random.choice(
            {
                "boolean": ("true", "false"),
                "rstring": WORDS[:2] if field.bits == 8 else WORDS,
                "ipv4": ("10.0.0.1", "128.0.0.0"),
            }.get(
                field.type,
                ("0", "1", "2", "0x3") if field.bits and field.bits > 2 else ("0",),
            )
        )

    def condition(self, fields, depth=0):
        """On these fields and the variables. Each field is tested at most once."""
        if depth < 2 and self.random.random() < 0.3:
            op = self.random.choice(("and", "or", "or", "not"))
            parts = [
                self.condition(fields, depth + 1)
                for _ in range(1 if op == "not" else 2)
            ]
            parts = [part for part in parts if part is not None]
            return element("logicOp", *parts, op=op) if parts else None
        choices = [
            f
            for f in (*fields, *self.variables)
            if _is_testable(Field(f)) or f.tag == "variable"
        ]
        if not choices:
            return None
        chosen = self.random.choice(choices)
        if chosen in fields:
            fields.remove(chosen)
        return self.comparison(
            chosen, [other for other in choices if other is not chosen]
        )

    def comparison(self, chosen, others):
        field, operand = Field(chosen), (chosen.tag, chosen.get("name"))
        ops = _ORDERINGS[:2] if field.type == "boolean" else _ORDERINGS
        op, how = self.random.choice(ops), self.random.random()
        numbers = [
            o
            for o in (chosen, *others)
            if set(o.attrib) <= {"name", "type", "endian", "value"}
            and ("int" in o.get("type") or "float" in o.get("type"))
        ]
        if chosen in numbers and len(numbers) > 1 and how < 0.3:
            return element(
                "cmp", *(element(o.tag, name=o.get("name")) for o in numbers[:2]), op=op
            )
        if chosen in numbers and field.type.startswith("uint") and how < 0.5:
            return with_values(op, *operand, self.random.choice((0, 2)), mask="0x0A")
        if field.type != "boolean" and how > 0.8:
            return with_values(
                "in", *operand, *sorted({self.literal(field) for _ in range(3)})
            )
        if chosen in numbers and how > 0.65:
            return with_values("between", *operand, 1, self.random.choice((2, 100)))
        made = with_values(op, *operand, self.literal(field))
        made[:] = made[:: self.random.choice((1, 1, -1))]
        return made

    def tag_fields(self):
        kind = self.tag_kind
        if kind == "bits":
            return [
                element("field", name=n, type="uint8", bits=b)
                for n, b in (("tag", 5), ("flags", 3))
            ]
        size = {"rstring": 3, "blob": 4, "bcd": 1}.get(kind)
        type = "uint8" if kind in ("mask", "range") else kind
        return [element("field", name="tag", type=type, size=size)]

    def tag_condition(self):
        tag = self.tags.pop() if self.random.random() < 0.9 else self.tags[-1]
        if self.tag_kind == "mask":
            return with_values("equal", "field", "tag", tag << 4, mask="0xF0")
        if self.tag_kind == "range":
            return with_values(
                self.random.choice(("in", "between")),
                "field",
                "tag",
                tag * 16,
                tag * 16 + 2,
            )
        spelled = {
            "rstring": "TU"[: tag % 3] + str(tag),
            "blob": f"cafe00{tag:02}",
            "uint32": 0xA0B0C000 + tag,
        }
        return with_values("equal", "field", "tag", spelled.get(self.tag_kind, tag))
