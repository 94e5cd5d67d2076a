"""Random expressions: fields that use them, and `when` in place of `<condition>`."""

from ..reference.definition import Field
from .fields import element

_SIGNS = {
    "equal": "==",
    "notEqual": "!=",
    "less": "<",
    "lessEqual": "<=",
    "greater": ">",
    "greaterEqual": ">=",
}


class ExpressionMaker:
    """`numbers` are operands of few bits, so that no result comes near 2^63."""

    def __init__(self, random, numbers, floats=()):
        self.random, self.numbers, self.floats = random, numbers, floats

    def integer(self, depth=2):
        choice, how = self.random.choice, self.random.random()
        if not depth or how < 0.15:
            return choice(self.numbers)
        left = self.integer(depth - 1)
        if how < 0.3:
            return f"({left} if {self.test(depth - 1)} else {choice(self.numbers)})"
        if how < 0.4:
            return choice(
                (f"abs({left})", f"min({left}, 9)", f"(~{left})", f"(-{left})")
            )
        if how < 0.55:
            return f"({left} {choice(('<<', '>>', '//', '%', '*'))} {choice('1235')})"
        signs = ("+", "-", "&", "|", "^") * 2 + ("//", "%", "*")
        return f"({left} {choice(signs)} {choice(self.numbers)})"

    def real(self):
        term = self.random.choice((*self.floats, self.integer(1)))
        return self.random.choice(
            (
                f"{term} * 0.01 - 40",
                f"1.5 / {term}",
                f"0.5 + {term} * (2e-3 + {term} / 7)",
            )
        )

    def test(self, depth=1):
        choice, how = self.random.choice, self.random.random()
        if depth and how < 0.3:
            return f"({self.test(depth - 1)} {choice(('and', 'or', 'or not'))} {self.test(0)})"
        if how < 0.45:
            return f"{self.integer(depth)} % 4 {choice(('in', 'not in'))} (1, 3)"
        return (
            f"{self.integer(depth)} {choice([*_SIGNS.values()])} {choice(self.numbers)}"
        )


def add_expressions(root, random, chance):
    """It has a `random` of its own, so the rest of a document is the same without it."""
    variables = [
        it.get("name") for it in root.findall("variable") if it.get("type") == "uint8"
    ]
    for structure in root.findall("structure"):
        fields = structure.findall("field")
        _respell(structure, random)
        is_record = structure.get("name") in ("s0", "s1", "s2", "item")
        takes_rest = any("rest" in it.attrib.values() for it in fields)
        if is_record and not takes_rest and random.random() < chance:
            structure.extend(_fields(root, structure.get("name"), variables, random))
            _switch_order(root, structure, random)


def _switch_order(root, structure, random):
    """Another structure sets the variable."""
    actions = [it for it in root.findall("*/action") if it not in structure]
    if (
        actions
        and root.find("variable[@name='xbig']") is None
        and random.random() < 0.6
    ):
        root.insert(0, element("variable", name="xbig", type="boolean", value="false"))
        random.choice(actions).append(element("set", value="true", **{"as": "xbig"}))
        for name in ("xf", "xp"):
            field = structure.find(f"field[@name='{name}']")
            field.set(
                "endian",
                random.choice(("big if xbig else little", "little if xbig else big")),
            )


def _fields(root, name, variables, random):
    def field(**attributes):
        return element("field", **attributes)

    sure = ExpressionMaker(random, ["xa", "xb", *variables], ["xf"])
    yield field(name="xa", type="uint8", valid=random.choice((None, "xa != 2")))
    yield field(name="xb", type="int8")
    yield field(name="xf", type="float32", endian="big")
    yield field(name="xp", type="int16", scale=2, endian="big")
    yield field(name="xc", value=sure.integer(), type="int64")
    yield field(name="xr", value=sure.real(), type="float64")
    yield field(name="xd", value="xp * xa - 1", type="int64", scale=3)
    yield field(name="xt", value=f"'é' if {sure.test()} else 'no'", type="rstring")
    if random.random() < 0.3:  # the structure keeps a fixed size
        return
    inner = ExpressionMaker(random, ["y", "xb", f"{name}.xa"])
    root.append(
        element(
            "structure",
            field(name="y", type="uint8", valid=random.choice((None, "y != xa + 1"))),
            field(name="z", value=inner.integer(), type="int32"),
            name=f"{name}_point",
        )
    )
    yield field(name="xo", type="int8", when=sure.test())
    yield field(name="xs", structure=f"{name}_point", count=f"{sure.integer(1)} % 4")
    yield field(name="xq", structure=f"{name}_point", count=2, when="xo is not None")
    yield field(name="xw", type="blob", size=f"({sure.integer(1)} & 3) + len(xs)")
    items = ["(xs[-1].y if xa < len(xs) else 0)", "xq[xa & 1].y", "xs[0].y", "len(xw)"]
    unsure = ExpressionMaker(random, ["xo", "xc", *random.sample(items, 2)])
    yield field(name="xn", value=unsure.integer(), type="int64", when="xb != 3")
    yield field(name="xy", value=unsure.test(), type="boolean")


def _respell(structure, random):
    fields = {it.get("name"): it for it in structure.findall("field")}
    for owner in (structure, *fields.values()):
        test = owner.find("condition/*")
        if (
            test is not None
            and random.random() < 0.6
            and (text := _as_when(test, fields))
        ):
            owner.remove(owner.find("condition"))
            owner.set("when", text)


def _as_when(test, fields):
    """None unless it only compares plain integers of this structure with values."""
    op = test.get("op")
    if test.tag == "logicOp":
        terms = [_as_when(it, fields) for it in test]
        return all(terms) and (
            f"not ({terms[0]})" if op == "not" else f"({f' {op} '.join(terms)})"
        )
    own = fields.get(test[0].get("name")) if test[0].tag == "field" else None
    values = [it.text for it in test[1:] if it.tag == "value"]
    if own is None or not values or not Field(own).is_binary or len(own):
        return None
    if own.attrib.keys() - {"name", "type", "endian", "bits", "bitOrder"}:
        return None
    left = own.get("name") + (f" & {test.get('mask')}" if test.get("mask") else "")
    if op == "between":
        return f"{values[0]} <= {left} <= {values[1]}"
    return (
        f"{left} in ({', '.join(values)},)"
        if op == "in"
        else f"{left} {_SIGNS[op]} {values[0]}"
    )
