"""Features that are each right alone, and were read wrongly together."""

import pytest

import recordsmith

from support.binary import (
    check,
    computed,
    field,
    mapping,
    structure,
    structures,
    tagged,
)

N, X = field("n", "uint8"), field("x", "uint8")
START = 'at="start"'


def nested(name, attributes=""):
    return f'<field name="{name}" structure="{name}" {attributes}/>'


def messages(*parts, **options):
    found = recordsmith.validate(structures(*parts), **options)
    return [f"{it.level}: {it.message}" for it in found]


def test_a_table_that_only_the_header_sets_outlasts_damage():
    store = '<action><store value="n" as="gains" index="0"/></action>'
    document = structures(
        '<variable name="gains" type="uint8" count="2" value="1"/>',
        structure("header", store, N, attributes=START),
        tagged("s", 1, computed("gain", "gains[0]")),
        '<sync confirm="0"><structure name="s"/></sync>',
    )
    check("rows", document, "09 01 ee 01", [("s", 1, 9)] * 2, [(2, 1, "no-match")])


@pytest.mark.parametrize(
    "tested, condition, values",
    [
        (field("x", "uint8", 'count="2"') + computed("c", "x[1]"), "c == 255", ([255] * 2, 255)),
        (field("x", "uint16", 'nullFill="0xFF"'), "x is None", (None,)),
    ],
)  # fmt: skip
def test_a_condition_waits_for_all_the_bytes_that_it_reads(tested, condition, values):
    document = structures(
        structure("a", N, tested, attributes=f'when="{condition}"'), structure("b", N)
    )
    check("rows", document, "07 ffff", [("a", 7, *values)])


SIZED = structure("o", '<length field="n"/>', N, X)
OVERLAID = structure("o", '<field name="u"><view name="x" type="uint8"/></field>')


@pytest.mark.parametrize(
    "inner, fields, condition, what",
    [
        (SIZED, N + nested("o"), "o.x == 1", "the fields of `o`, whose size is given"),
        (SIZED, nested("o"), "o.x > 1", "the fields of `o`, whose size is given"),
        (OVERLAID, nested("o"), "o.u.x == 1", "the case or view `o.u.x`"),
        (OVERLAID, nested("o") + computed("c", "o.u.x"), "c", "the case or view `o.u.x`"),
    ],
)  # fmt: skip
def test_what_a_condition_cannot_see(inner, fields, condition, what):
    outer = structure("s", fields, attributes=f'when="{condition}"')
    assert messages(inner, outer) == [f"error: the condition cannot test {what}"]


def test_a_tag_in_a_first_field_that_has_a_length():
    tested = structure("a", nested("o"), attributes='when="o.x == 1"')
    module = recordsmith.load(structures(SIZED, tested, structure("b", N, X)))
    assert list(module.read(b"\2\1\2\7")) == [((2, 1),), (2, 7)]


OPEN = X, field("text", "blob", 'size="n"')
AROUND = tagged("around", 1, N, nested("o"))


@pytest.mark.parametrize(
    "parts",
    [
        [structure("o", *OPEN, attributes=START)],
        [structure("o", *OPEN), tagged("box", 2, '<field size="2" records="o"/>')],
    ],
)
def test_a_record_that_is_also_nested_loses_no_field(parts):
    assert messages(*parts, AROUND) == [
        "error: there is no earlier field or variable `n`"
    ]


def test_a_rule_for_a_field_that_is_only_nested():
    rules = mapping('<attribute name="n"/>', '<attribute name="text"/>')
    assert messages(structure("o", *OPEN), AROUND, mapping=rules) == [
        "warning: no field or input attribute feeds `text`, so it is left out"
    ]


def test_an_input_attribute_of_another_type():
    options = {"schema": "uint8 n, int64 site", "input": "int32 site"}
    rules = mapping('<attribute name="n"/>')
    assert messages(structure("s", N), mapping=rules, **options) == [
        "warning: `site` always has its default: the input attribute is no `int64`"
    ]


def test_a_size_in_brackets_is_a_number():
    assert messages(structure("s", N, field("text", "rstring[n]"))) == [
        "error: the size in `rstring[n]` is not a number"
    ]


SUM = field("sum", "uint8", children='<checksum algorithm="sum" covers="after"/>')


@pytest.mark.parametrize(
    "part, align, what",
    [
        ('<action><expect structure="s" countField="n"/></action>', 1, "an `<expect>`"),
        ('<action><skip><uint8 value="0"/></skip></action>', 1, "a `<skip>`"),
        (SUM, 1, "a checksum of what comes after it"),
        ("", 2, "a size that upsets `align`"),
        (X, 2, None),
    ],
)
def test_a_header_that_a_carrier_would_misread(part, align, what):
    header = structure("h", part, N, attributes=START)
    rest = structure("s", X, attributes=f'align="{align}"')
    refused = [f"error: the header `h` has {what}, so nothing can carry it"]
    assert messages(header, rest, carrier="pcap") == (refused if what else [])


def box(*fields, attributes=""):
    body = '<action/><field size="2" records="s"/>'
    return structure("box", *fields, body, attributes=attributes)


def test_a_mac_address_in_expressions():
    copies = (
        computed("sender", "box.sender", 'type="rstring"'),
        computed("known", "box.sender == '00-1B-44-11-3A-B7'"),
        computed("maybe", "box.sender if x else None"),
    )
    document = structures(box(field("sender", "mac")), structure("s", X, *copies))
    one, other = "00:1b:44:11:3a:b7", "ff:00:00:00:00:01"
    records = [
        *(("s", 0, one, True, None), ("s", 1, one, True, one)),
        *(("s", 2, other, False, other), ("s", 0, other, False, None)),
    ]
    check("rows", document, "001b44113ab7 0001 ff0000000001 0200", records)


def rows(data, *parts):
    """With the reasons of the drops among them."""
    drops = []
    module = recordsmith.load(structures(*parts))
    records = list(module.read(bytes.fromhex(data), on_drop=drops.append))
    return records + [it.reason for it in drops]


def test_len_counts_the_items_that_fill_a_size():
    item = structure("o", N, field("text", "blob", 'size="n"'))
    fields = nested("o", 'count="rest" size="4"'), computed("items", "len(o)")
    found = rows("01aa01bb 03aabbcc", item, structure("s", *fields))
    assert [it.items for it in found] == [2, 1]


def test_an_ip_address_stays_one():
    fields = (
        computed("known", "box.sender == '65.66.67.68'"),
        computed("sender", "box.sender", 'type="rstring"'),
    )
    parts = box(field("sender", "ip", 'size="4"')), structure("s", X, *fields)
    assert rows("41424344 0707", *parts) == [(7, True, "65.66.67.68")] * 2


def test_a_container_and_its_records_share_a_base():
    inner = structure("s", computed("outer", "chunk.n"), attributes='base="chunk"')
    parts = structure("chunk", N), box(attributes='base="chunk"'), inner
    assert rows("09 0102", *parts) == [(1, 9), (2, 9)]


def switch(case, attributes=""):
    return f'<field name="u" switch="n" {attributes}><case value="1" type="uint8" {case}/></field>'


def test_a_case_that_hides_the_operand_of_a_computed_field():
    fields = N, computed("most", "n * 2"), switch('name="n" valid="most >= n"')
    assert rows("0102 0109", structure("s", *fields)) == [(1, 2, 2), "bad-value"]


def test_a_bad_value_is_none_to_expressions():
    time = field("t", "int64", 'unit="s" bad="null"')
    tested = switch('name="p" valid="5 > p"', 'bad="null"')
    document = structure("s", N, time, tested, computed("a", "t"), computed("b", "u"))
    assert rows("01 ffffffffffffff7f 09", document) == [(1, None, None, None, None)]
