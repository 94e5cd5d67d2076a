"""The checks beyond syntax."""

from itertools import product
from random import Random

import pytest

import recordsmith

from support import EXAMPLES
from support.binary import compare, field, mapping, structure, structures, tagged, when

VARIABLE = '<variable name="v" type="uint8" value="0"/>'


def warnings(*parts, **options):
    found = recordsmith.validate(structures(*parts), **options)
    assert {it.level for it in found} <= {"warning"}, found
    return found


def codes(*parts, **options):
    return [(it.code, it.location.line) for it in warnings(*parts, **options)]


def logic(op, *terms):
    return f'<logicOp op="{op}">{"".join(terms)}</logicOp>'


def on(name, term, type="uint8", attributes=""):
    return structure(
        name, f"<condition>{term}</condition>", field("x", type, attributes)
    )


def test_a_shadowed_structure_names_the_earlier_one():
    (found,) = warnings(tagged("a", 1), tagged("b", 2), tagged("c", 1))
    assert (found.code, found.location.line) == ("shadowed-structure", 4)
    assert found.message == "`c` is never detected: `a` always matches first"
    assert found.help == "move it above `a`, or make their conditions differ"
    assert found.note.endswith(":2")


@pytest.mark.parametrize(
    "earlier, later",
    [
        ([structure("a", field("x", "uint8"))], on("z", compare("x", 1))),
        (
            [on("a", compare("x", 9, op="less"), "uint32")],
            on("z", compare("x", 3, 8, op="in"), "uint32"),
        ),
        (
            [on("a", compare("x", 16, attributes='mask="0xF0"'))],
            on("z", compare("x", 17)),
        ),
        ([on("a", compare("x", 67))], on("z", compare("x", "CDRB"), "rstring[4]")),
        ([on("a", compare("x", "C"), "rstring[1]")], on("z", compare("x", 67))),
        (
            [
                on("a", compare("x", 5, op="less"), "int16"),
                on("b", compare("x", 4, op="greater"), "int16"),
            ],
            structure("z", field("x", "uint8")),
        ),
    ],
)
def test_shadowing(earlier, later):
    assert codes(*earlier, later) == [("shadowed-structure", len(earlier) + 2)]


@pytest.mark.parametrize(
    "parts",
    [
        [
            on("a", compare("x", 17)),
            on("z", compare("x", 16, attributes='mask="0xF0"')),
        ],
        [
            on("a", compare("x", 1), "uint16"),
            on("z", compare("x", 1), "uint16", 'endian="big"'),
        ],
        [tagged("a", 1), structure("rest", field("x", "uint8"))],
        # A NaN and a bad digit are neither less nor greater.
        *(
            [
                on("a", compare("x", 5, op="less"), *type),
                on("b", compare("x", 5, op="greaterEqual"), *type),
                structure("rest", field("x", "uint8")),
            ]
            for type in (["float32"], ["bcd", 'size="2"'])
        ),
    ],
)
def test_no_shadowing(parts):
    assert codes(*parts) == []


@pytest.mark.parametrize(
    "term, type, help",
    [
        (logic("and", compare("x", 1), compare("x", 2)), ["uint32"], "contradict"),
        (
            logic("and", compare("x", 1, op="greater"), compare("x", 2, op="less")),
            ["int64"],
            "contradict",
        ),
        (logic("not", compare("x", 0, op="greaterEqual")), ["uint16"], "always holds"),
        (compare("x", 0, op="less"), ["uint16"], "no value of `x`"),
        (compare("x", 9, 3, op="between"), ["uint16"], "lower value"),
        (compare("x", 4, attributes='mask="0xF0"'), ["uint8"], "not shifted"),
        (compare("x", 4, attributes='mask="0xF0"'), ["uint32"], "not shifted"),
        (compare("x", "HEADER"), ["rstring[4]"], "longer than `x`"),
        (compare("x", "A "), ["rstring[2]", 'trim=" "'], "trimmed"),
        (
            logic("or", compare("x", "HEAD"), compare("x", "HEADER")),
            ["rstring[4]"],
            "longer",
        ),
    ],
)
def test_conditions_that_never_hold(term, type, help):
    (found,) = warnings(on("a", term, *type))
    assert found.code == "impossible-condition"
    assert help in found.help


def test_conditions_on_variables_in_groups_and_on_optional_fields():
    setter = tagged("a", 1, '<action><set value="1" as="v"/></action>')
    group = '<group name="g">{}</group>'.format
    member = tagged("b", 2, attributes='group="g"')
    assert codes(VARIABLE, setter, group(when("v", 1, of="variable")), member) == []
    assert codes(VARIABLE, setter, group(when("v", 2, of="variable")), member) == [
        ("impossible-condition", 4)
    ]
    contrary = structure(
        "b", when("v", 0, of="variable"), field("x", "uint8"), attributes='group="g"'
    )
    assert codes(VARIABLE, setter, group(when("v", 1, of="variable")), contrary) == [
        ("impossible-condition", 5)
    ]
    optional = field("more", "uint8", children=when("tag", 255, op="greater"))
    assert codes(tagged("a", 1, optional)) == [("impossible-condition", 2)]


def test_variables_never_set_or_read():
    store = tagged("a", 1, '<action><store field="tag" as="v"/><submit/></action>')
    test = structure("b", when("v", 1, of="variable"), field("x", "uint8"))
    assert codes(VARIABLE, store, test) == []
    assert codes(VARIABLE, store) == [("unread-variable", 2)]
    assert codes(VARIABLE, test) == [("unset-variable", 2)]
    reader = mapping('<attribute name="v"><from variable="v"/></attribute>')
    assert codes(VARIABLE, store, mapping=reader) == []


def test_sync_structures():
    sync = '<sync><structure name="z"/></sync>'
    setter = tagged("a", 1, '<action><set value="1" as="v"/></action>')
    assert codes(tagged("z", 1), sync) == []
    assert codes(on("z", compare("x", 0, op="greaterEqual")), sync) == [
        ("weak-sync", 2)
    ]
    for value, code in ((0, "weak-sync"), (1, "impossible-condition")):
        only_variable = on("z", compare("v", value, of="variable"))
        assert codes(VARIABLE, setter, only_variable, sync) == [(code, 4)]


@pytest.mark.parametrize(
    "path", sorted(EXAMPLES.glob("*/structure.xml")), ids=lambda p: p.parent.name
)
def test_the_examples_have_no_warning(path):
    beside = path.with_name("mapping.xml")
    assert not recordsmith.validate(path, mapping=beside if beside.exists() else None)


def test_a_duplicate_among_thousands_is_found():
    parts = [on(f"s{n}", compare("x", n), "uint16") for n in (*range(2000), 1234)]
    parts[-1] = parts[-1].replace("s1234", "again")
    (found,) = warnings(*parts)
    assert "`again` is never detected: `s1234`" in found.message


def random_term(random, depth):
    if depth and random.random() < 0.6:
        op = random.choice(["and", "or", "not"])
        return logic(
            op, *(random_term(random, depth - 1) for _ in range(1 + (op != "not")))
        )
    op = random.choice(
        [
            "equal",
            "notEqual",
            "less",
            "lessEqual",
            "greater",
            "greaterEqual",
            "in",
            "between",
        ]
    )
    values = [random.randrange(4) for _ in range(1 + (op in ("in", "between")))]
    return compare(random.choice("xy"), *values, op=op)


@pytest.mark.parametrize("seed", range(30))
def test_shadowed_structures_are_among_those_that_no_data_reaches(seed):
    random = Random(seed)
    fields = field("x", "uint16") + field("y", "uint8")
    parts = [
        structure(f"s{n}", f"<condition>{random_term(random, 2)}</condition>", fields)
        for n in range(6)
    ]
    module = recordsmith.load(structures(*parts))
    reached = {
        module.TABLES[type(record)][0]
        for x, y in product(range(6), repeat=2)
        for record in module.read(bytes([x, 0, y]), on_drop=bool)
    }
    found = codes(*parts)
    shadowed = {f"s{line - 2}" for code, line in found if code == "shadowed-structure"}
    assert not shadowed & reached
    assert {f"s{n}" for n in range(6)} - reached <= {
        f"s{line - 2}" for _, line in found
    }
