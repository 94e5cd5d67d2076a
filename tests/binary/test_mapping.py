"""Mapping documents, given schemas and input attributes."""

import struct

import pytest

import recordsmith

from support import meters
from support.binary import check, field, mapping, structure, structures, tagged

DOCUMENT = structures(
    '<variable name="site" type="rstring" value="none"/>',
    structure("point", field("x", "uint8"), field("y", "uint8")),
    tagged(
        "header",
        0,
        '<action><store field="site" as="site"/></action>',
        field("site", "rstring", 'size="2"'),
    ),
    tagged(
        "voice",
        1,
        field("id", "uint8"),
        field("to", "rstring", 'size="2"'),
        '<field name="at" structure="point"/>',
    ),
    tagged(
        "voice_new",
        2,
        field("id", "uint8"),
        field("to", "int64"),
        field("unread", "bcd", 'size="1"'),
    ),
    tagged("sms", 3, field("serial", "uint8"), field("ratio", "float32")),
    tagged("data", 4, field("ratio", "float64")),
    tagged("unmapped", 5),
)
MAPPING = mapping(
    '<attribute name="id"><from structure="^voice"/><from structure="sms" field="serial"/></attribute>',
    '<attribute name="text"><from field="to"/></attribute>',
    '<attribute name="text"><from field="ratio"/></attribute>',
    '<attribute name="y" nullable="true"><from structure="voice" field="at.y"/></attribute>',
    '<attribute name="site"><from variable="site"/></attribute>',
    '<attribute name="paid"><from structure="sms" constant="true" type="boolean"/></attribute>',
    '<attribute name="kind"><from record="structure"/></attribute>',
    '<attribute name="number"><from record="number"/></attribute>',
    '<attribute name="offset"><from record="offset"/></attribute>',
)


def test_every_form_of_rule(back_end):
    data = "01 07 4142 0809  00 4e59  05  02 08 0000000000000080 ff  03 09 cdcccc3d"
    records = [
        ("Record", 7, "AB", 9, "none", False, "voice", 1, 0),
        ("Record", 8, "-9223372036854775808", None, "NY", False, "voice_new", 2, 10),
        ("Record", 9, "0.1", None, "NY", True, "sms", 3, 21),
    ]
    check(back_end, DOCUMENT, data, records, mapping=MAPPING)


def test_a_constant_and_a_field_feed_one_attribute(back_end):
    document = structures(
        tagged("voice", 1, field("seconds", "uint8")), tagged("sms", 2)
    )
    rules = '<from field="seconds"/><from structure="sms" constant="7" type="uint8"/>'
    records = [("Record", 5), ("Record", 7), ("Record", 6)]
    fed = mapping(f'<attribute name="units">{rules}</attribute>')
    check(back_end, document, "0105 02 0106", records, mapping=fed)


def test_floats_become_the_shortest_text(back_end):
    texts = [
        "0.1",
        "100.0",
        "-0.0",
        "1e+22",
        "5e-324",
        "0.30000000000000004",
        "inf",
        "nan",
    ]
    data = b"".join(struct.pack("<Bd", 4, float(text)) for text in texts)
    records = [
        ("Record", 0, text, None, "none", False, "data", n + 1, 9 * n)
        for n, text in enumerate(texts)
    ]
    check(back_end, DOCUMENT, data, records, mapping=MAPPING)


def test_a_structure_that_no_rule_applies_to_is_warned_of():
    warnings = recordsmith.validate(DOCUMENT, mapping=MAPPING)
    assert [(w.level, "`unmapped`" in w.message) for w in warnings] == [
        ("warning", True)
    ]


@pytest.mark.parametrize("back_end", ("reference", "rows"))
def test_rules_without_fields_make_every_structure_emit(back_end):
    rules = mapping('<attribute name="kind"><from record="structure"/></attribute>')
    check(back_end, DOCUMENT, "05 00 4e59", [("Record", "unmapped")], mapping=rules)


@pytest.mark.parametrize("back_end", ("reference", "rows"))
def test_a_variable_is_read_at_each_submit(back_end):
    actions = '<action><submit/><set value="2" as="v"/><submit/><set value="3" as="v"/></action>'
    document = structures(
        '<variable name="v" type="uint8" value="1"/>', tagged("a", 1, actions)
    )
    rules = mapping('<attribute name="v"><from variable="v"/></attribute>')
    check(
        back_end,
        document,
        "01 01",
        [("Record", n) for n in (1, 2, 3, 2)],
        mapping=rules,
    )


SCHEMA = {
    "schema": "rstring energy, rstring filename, optional<int8> absent, float64 zero",
    "input": "rstring filename",
    "mapping": meters.MAPPING,
}


def test_a_schema_fixes_order_and_types_and_takes_input_attributes():
    parser = recordsmith.load(meters.DOCUMENT, **SCHEMA).Parser()
    records = parser.feed(meters.OPENER + meters.M7 + meters.M812[:3], filename="a")
    records += parser.feed(meters.M812[3:], filename="b") + parser.feed(meters.M7)
    assert records[0]._fields == ("energy", "filename", "absent", "zero")
    assert records == [
        ("300", "a", None, 0.0),
        ("5", "b", None, 0.0),
        ("300", "b", None, 0.0),
    ]
    assert parser.metrics.inputs == {"filename": "b"}


def test_a_schema_in_arrow():
    companion = recordsmith.load_arrow(meters.DOCUMENT, **SCHEMA)
    table = companion.read(meters.OPENER + meters.M7, filename="a").read_all()
    assert [str(type) for type in table.schema.types] == [
        "string",
        "string",
        "int8",
        "double",
    ]
    assert table.to_pylist() == [
        {"energy": "300", "filename": "a", "absent": None, "zero": 0.0}
    ]


def test_a_schema_without_a_mapping_takes_fields_by_name():
    module = recordsmith.load(meters.DOCUMENT, schema="uint16 wattHours, rstring meter")
    assert list(module.read(meters.OPENER + meters.M7)) == [(300, "M7")]


def test_an_undeclared_input_attribute_is_refused():
    with pytest.raises(TypeError, match="file_name"):
        recordsmith.load(meters.DOCUMENT, **SCHEMA).Parser().feed(b"", file_name="a")


def test_a_bad_value_is_none_where_several_structures_feed_its_attribute(back_end):
    digits = field("n", "ascii", 'size="1" bad="null"')
    document = structures(tagged("a", 1, digits), tagged("b", 2, digits))
    records = [("Record", it) for it in (7, None, None)]
    rules = mapping('<attribute name="n"/>')
    check(back_end, document, b"\x017\x01x\x02x", records, mapping=rules)


TEXTS = structures(
    tagged("a", 1, field("t", "rstring", 'size="2" encoding="cp500"')),
    tagged("b", 2, field("t", "rstring", 'size="1" nullFill="0x20"')),
)
TWICE = mapping(
    *(f'<attribute name="{it}"><from field="t"/></attribute>' for it in "tu")
)


def test_text_of_a_structure_that_a_chunk_lacks():
    check("arrow", TEXTS, "02 78", [("Record", "x", "x")], mapping=TWICE)


def test_an_escape_counts_once_for_each_attribute():
    parser = recordsmith.load_arrow(TEXTS, mapping=TWICE).Parser()
    parser.feed(b"\2\xff\2 ")
    assert parser.metrics.escaped == {"t": 1, "u": 1}
