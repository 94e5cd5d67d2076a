"""Features that are each right alone, and were read wrongly together."""

import struct
from datetime import UTC, datetime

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
PAIR = structure(
    "o", field("x", "uint8", 'count="2"'), field("y", "blob", 'size="rest"')
)
VIEWS = '<field name="u" size="2"><view name="x" type="uint16"/><view name="y" type="blob" size="n"/></field>'
CASES = '<field name="u" switch="n"><case value="1" type="int8"/><case value="2" type="uint8"/></field>'


@pytest.mark.parametrize(
    "inner, fields, condition, hit, values, miss",
    [
        (SIZED, nested("o"), "o.x == 1 and o.n == 2", "0201", [(2, 1)], "0202"),
        (SIZED, N + nested("o"), "o.x == 1", "070201", [7, (2, 1)], "070102"),
        (PAIR, N + nested("o", 'size="n"'), "o.x[1] > 5", "020106", [2, ([1, 6], b"")], "020601"),
        ("", N + VIEWS + computed("c", "u.x"), "c == 9", "000900", [0, (9, b""), 9], "000901"),
        ("", N + CASES + computed("c", "u"), "c == -1", "01ff", [1, -1, -1], "02ff"),
    ],
)  # fmt: skip
def test_a_condition_reads_all_that_has_a_fixed_offset(
    inner, fields, condition, hit, values, miss
):
    other = field("other", "blob", f'size="{len(miss) // 2}"')
    tested = structure("a", fields, attributes=f'when="{condition}"')
    document = structures(inner, tested, structure("b", other))
    records = [("a", *values), ("b", bytes.fromhex(miss))]
    check("rows", document, hit + miss, records)
    module, data = recordsmith.load(document, encoder=True), bytes.fromhex(hit + miss)
    assert module.encode_all(module.read(data)) == data


@pytest.mark.parametrize(
    "fields, condition, name",
    [
        (VIEWS + computed("c", "len(u.y)"), "c == 1", "u.y"),
        (nested("o", 'size="n" zeros="omitted"'), "o.x == 1", "o.x"),
    ],
)
def test_what_a_condition_cannot_see(fields, condition, name):
    outer = structure("s", N, fields, attributes=f'when="{condition}"')
    assert messages(outer, structure("o", X)) == [
        f"error: `{name}` is known only once its structure is chosen"
    ]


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


def test_what_is_left_out_but_moves_no_byte_only_warns():
    rule = '<attribute name="t"><from field="text"/></attribute>'
    rules = mapping('<attribute name="n"/>', rule)
    assert messages(structure("o", *OPEN), AROUND, mapping=rules) == [
        "warning: no selected structure that is detected has a field `text`"
    ]
    header = structure("o", X, computed("c", "n * 2"), attributes=START)
    assert messages(header, AROUND) == [
        "warning: as a record, `o` lacks `c`, which reads outer fields"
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
    "part, message",
    [
        ('<action><expect structure="s" countField="n"/></action>', "error: the header has an `<expect>`, so nothing can carry it"),
        (field("r", "blob", 'size="rest"'), "error: the header has a field with `rest` or `records`, so nothing can carry it"),
        (SUM, "warning: with a carrier, `sum` covers the rest of the payload"),
    ],
)  # fmt: skip
def test_a_header_that_a_carrier_reads_otherwise(part, message):
    header = structure("h", part, N, attributes=START)
    assert messages(header, structure("s", X), carrier="pcap") == [message]


def test_a_carried_header_beside_a_sync():
    parts = structure("h", N, attributes=START), tagged("s", 1)
    sync = '<sync><structure name="s"/></sync>'
    assert messages(*parts, sync, carrier="pcap") == []


def capture(*payloads):
    data = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101)
    for it in map(bytes.fromhex, payloads):
        ip = struct.pack(">BxH5xB10x4xH2x", 0x45, 28 + len(it), 17, 8 + len(it)) + it
        data += struct.pack("<8xII", len(ip), len(ip)) + ip
    return data


HEADER = structure("h", N, attributes=START)


@pytest.mark.parametrize(
    "parts, payloads, found",
    [
        ([structure("h", N, attributes=f'{START} size="1"'), structure("s", X)], ["0102"], [(1,), (2,)]),
        ([HEADER], ["01", "0203"], [(1,), (2,), "no-match"]),
        ([HEADER, structure("s", X, nested("h"))], ["010203"], [(1,), (2, (3,))]),
        (
            [HEADER, structure("t", X, attributes='base="h" when="n == 9"'), structure("s", X, computed("c", "h.n"))],
            ["01 02 0903 04", "09 06"],
            [(1,), (2, 1), (9, 3), (4, 9), (9,), (6, 9)],
        ),
    ],
)  # fmt: skip
def test_a_carried_header_is_read_as_in_a_file(parts, payloads, found):
    assert rows(capture(*payloads).hex(), *parts, carrier="pcap") == found


@pytest.mark.parametrize(
    "fields, reason",
    [
        (N + field("text", "blob", 'size="n" max="3"'), "bad-length"),
        (field("n", "uint8", 'valid="3 > n"'), "bad-value"),
    ],
)
def test_no_header_is_found_within_a_payload(fields, reason):
    when = f'{START} when="mark == 0x0D0C0B0A"'
    header = structure(
        "h", "<action/>", field("mark", "uint32"), fields, attributes=when
    )
    data = capture("0a0b0c0d09 0a0b0c0d00 07", "0a0b0c0d00 08")
    assert rows(data.hex(), header, structure("s", X), carrier="pcap") == [(8,), reason]


@pytest.mark.parametrize(
    "action, own, others, payload",
    [
        ('<action><submit/><skip><uint8 value="0"/></skip></action>', "", "", "01 0000 07 08"),
        ("", 'align="4"', "", "01000000 07 08"),
        ("", "", 'align="2"', "01 07 0800"),
    ],
)  # fmt: skip
def test_fill_beside_a_carried_header(action, own, others, payload):
    header = structure("h", action, N, attributes=f"{START} {own}")
    document = structures(header, structure("s", X, attributes=others))
    module = recordsmith.load(document, carrier="pcap", encoder=True)
    records = list(module.read(capture(payload, payload)))
    assert records == [(1,), (7,), (8,)] * 2
    assert list(module.read(module.encode_all(records))) == records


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


def rows(data, *parts, **options):
    """With the reasons of the drops among them."""
    drops = []
    module = recordsmith.load(structures(*parts), **options)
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


CHUNK, OUTER = 'base="chunk"', computed("outer", "chunk.n")


def test_a_header_and_the_records_share_a_base():
    header = structure("h", "<action/>", attributes=f"{CHUNK} {START}")
    reader = structure("s", OUTER, attributes=CHUNK)
    assert rows("09 01 02", structure("chunk", N), header, reader) == [(1, 9), (2, 9)]


def test_a_repeated_header_replaces_the_first():
    header = structure("chunk", "<action/>", N, attributes=START)
    again = structure("again", "<action/>", attributes=CHUNK + ' when="n > 7"')
    parts = header, again, structure("s", X, OUTER)
    assert rows("09 01 08 02", *parts) == [(1, 9), (2, 8)]


def test_two_containers_in_one_another_share_a_base():
    body = '<action/><field size="{}" records="{}"/>'.format
    parts = (
        structure("chunk", N),
        structure("box", body(4, "s"), attributes=CHUNK),
        structure("s", attributes=CHUNK),
        structure("leaf", OUTER, attributes='base="s" when="n == 1"'),
        structure("sub", body(1, "z"), attributes='base="s" when="n == 2"'),
    )
    assert rows("09 01 0207 01", *parts, structure("z", X)) == [(1, 9), (7,), (1, 9)]
    found = rows("09 01 0207 01", *parts, structure("z", X, OUTER))
    assert found == [(1, 9), (7, 2), (1, 9)]


LENDER = (
    structure("base", X, computed("c", "box.n if x else 0")),
    structure("o", attributes='base="base"'),
    tagged("box", 2, N, '<action/><field size="1" records="inner"/>'),
)


def test_a_nested_structure_reads_a_container_that_is_absent():
    parts = *LENDER, tagged("around", 1, nested("o")), structure("inner", nested("o"))
    assert rows("020908 0107 0100", *parts) == [((8, 9),), (1, (0, 0)), "bad-value"]
    assert messages(*parts) == [
        "warning: a `around` can come without a `box`, and what reads its fields is then a bad value"
    ]


@pytest.mark.parametrize(
    "between",
    [
        [structure("inner", nested("o"))],
        [structure("inner", '<action/><field size="1" records="s"/>'), structure("s", nested("o"))],
    ],
)  # fmt: skip
def test_a_nested_structure_reads_one_of_two_containers(between):
    bag = tagged("bag", 3, '<action/><field size="1" records="inner"/>')
    found = rows("020908 0307 0300 020508", *LENDER, bag, *between)
    assert found == [((8, 9),), ((0, 0),), ((8, 5),), "bad-value"]


def test_an_items_field_that_fails_its_valid_is_none():
    item = structure("o", N, field("x", "uint8", 'valid="n > x" bad="null"'))
    outer = structure("s", nested("o", 'count="2"'), computed("c", "o[1].x"))
    assert [it.c for it in rows("0901 0509 0109 0502", item, outer)] == [None, 2]


def test_a_list_of_bits_where_a_variable_decides_the_byte_order():
    variable = '<variable name="big" type="boolean" value="true"/>'
    bits = field("x", "uint8", 'bits="4" count="2"')
    ordered = structure("s", bits, attributes='endian="big if big else little"')
    assert rows("12", variable, ordered) == [([1, 2],)]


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


NULL = 'null="255"'


@pytest.mark.parametrize(
    "tested, name",
    [
        (field("x", "uint8", NULL + ' when="n"'), "x"),
        (field("x", "uint8", NULL + ' count="1"'), "x[0]"),
        (f'<field name="x" switch="n"><case value="1" type="uint8" {NULL}/><default type="uint8"/></field>', "x"),
        (field("x", "uint8", NULL), "box.x"),
    ],
)  # fmt: skip
def test_equality_sees_a_null_wherever_it_lies(tested, name):
    tests = "{} == 255", "{} in (1, 255)", "{} >> 0 == 255", "{} & 15 == 15", "{} != 1"
    results = [computed(f"t{n}", it.format(name)) for n, it in enumerate(tests)]
    parts = [structure("s", N, tested, *results)]
    if name == "box.x":
        parts = [box(tested), structure("s", field("y", "uint16"), *results)]
    (record,) = rows("ff0101" if name == "box.x" else "01ff", *parts)
    assert record[-5:] == (True, True, False, True, False)


def test_a_null_in_an_outer_field_and_a_none_that_is_no_null():
    hidden = computed("five", "(x if x != 5 else None) == 5")
    inner = structure("o", N, computed("none", "x == 255"), hidden)
    outer = structure("s", field("x", "uint8", NULL), nested("o"))
    assert [it.o for it in rows("ff00 0500", inner, outer)] == [
        (0, True, False),
        (0, False, False),
    ]


VARIABLE = '<variable name="n" type="uint8" value="1"/>'
TEXT = field("text", "blob", 'size="n"')


def test_an_outer_field_hides_a_variable_from_any_nested_structure():
    around = structure("s", N, nested("o"))
    derived = structure("base", TEXT), structure("o", X, attributes='base="base"')
    assert rows("02aabb07", VARIABLE, *derived, around) == [(2, (b"\xaa\xbb", 7))]
    tested = structure("o", X, TEXT, attributes='when="x == 9 and n == 1"')
    records = [(2, (7, b"\xaa\xbb")), (9, b"\xcc")]
    assert rows("0207aabb 09cc", VARIABLE, tested, around) == records


def test_a_value_that_fails_its_valid_is_not_stored():
    store = '<action><submit/><store field="x" as="n"/></action>'
    tested = field("x", "uint8", 'valid="5 > x" bad="null"')
    stored = structure("s", store, tested, computed("before", "n"))
    assert rows("02 09 03", VARIABLE, stored) == [(2, 1), (3, 2), "bad-value"]
    inner = structure("s", field("y", "uint16"), computed("outer", "box.x"))
    assert rows("09 0100", box(tested), inner) == [(1, None)]


def test_a_switch_on_a_boolean_that_is_none():
    cases = '<case value="true" type="uint8"/><case value="false" type="uint8"/>'
    fields = (
        N,
        field("b", "boolean", 'when="n"'),
        f'<field name="u" switch="b">{cases}</field>',
    )
    assert rows("010107 0007", structure("s", *fields)) == [(1, True, 7), "bad-value"]


def enum(attributes, **members):
    names = (f'<enum value="{it}" name="{name}"/>' for name, it in members.items())
    return f"{attributes}>{''.join(names)}</case>"


def copied(*cases):
    listed = "".join(f'<case value="{n}" {it}' for n, it in enumerate(cases, 1))
    copies = computed("c", "u"), computed("d", "c if n == 1 else None")
    return N, f'<field name="u" switch="n">{listed}</field>', *copies


SIDE, LETTER = enum('type="uint8"', buy=1, sell=2), 'type="rstring" size="1"'
UNLIKE = {
    "storage": ([SIDE, enum('type="uint16"', buy=1, sell=2)], "0101 020200 020001", ["buy", "sell", "256"]),
    "members": ([SIDE, enum('type="int8"', up=1, buy=-1, far=9)], "0101 0201 0109 0209 0202 02ff", ["buy", "up", "9", "far", "2", "buy"]),
    "letters": ([enum(LETTER, buy="B", sell="S", hold="H"), enum(LETTER, bid="B"), LETTER + "/>"], "0142 0148 0143 0242 0342", ["buy", "hold", "C", "bid", "B"]),
    "ipv4": (['type="ipv4"/>', 'type="ipv4" endian="little"/>'], "0101020201 0203040403", ["1.2.2.1", "3.4.4.3"]),
    "seconds": (['type="uint8" unit="s"/>', 'type="int16" unit="s"/>'], "0101 020200", [datetime(1970, 1, 1, 0, 0, it, tzinfo=UTC) for it in (1, 2)]),
    "units": (['type="uint8" unit="d" epoch="2000-01-01"/>', 'type="uint8" unit="ms"/>'], "0101 0202", [datetime(2000, 1, 2, tzinfo=UTC), datetime(1970, 1, 1, 0, 0, 0, 2000, UTC)]),
}  # fmt: skip


@pytest.mark.parametrize("name", UNLIKE)
def test_a_copy_of_a_switch_whose_cases_differ(name):
    cases, data, values = UNLIKE[name]
    found = rows(data, structure("s", *copied(*cases)))
    assert [it.c for it in found] == values
    assert [it.d for it in found] == [it.u if it.n == 1 else None for it in found]


def test_such_a_copy_is_the_number_of_its_case_to_expressions():
    fields = *copied(*UNLIKE["members"][0]), computed("e", "c + u")
    assert rows("0209", structure("s", *fields)) == [(2, "far", "far", None, 18)]


def test_a_copy_of_a_switch_between_an_address_and_an_enum():
    document = structure("s", *copied(SIDE, 'type="ipv4"/>')[:-1])
    assert rows("0101 0201020304", document) == [(1, "buy", "buy"), "bad-value"]
    assert messages(document) == [
        "warning: no one field can copy both `u.1` and `u.2`, so the second is a bad value here"
    ]


@pytest.mark.parametrize(
    "tested",
    [
        field("y", "uint8", 'valid="y > 5"'),
        field("y", "ascii", 'size="1"'),
        nested("digit"),
        field("y", "uint8") + computed("z", "1 // y"),
    ],
)
def test_an_item_of_a_view_that_is_bad_is_none(tested):
    view = '<field name="u"><view name="l" structure="o" count="2" bad="null"/></field>'
    texts = "u.l[0].x", "u.l[1].x", "u.l[0] is None"
    reads = (computed(f"c{n}", it) for n, it in enumerate(texts))
    parts = [structure("o", X, tested), structure("s", view, *reads)]
    if "digit" in tested:
        parts.append(structure("digit", field("y", "ascii", 'size="1"')))
    found = rows("0700 0831 0731 0800", *parts)
    assert [it[1:] for it in found] == [(None, 8, True), (7, None, False)]


def test_equality_sees_the_fill_of_a_plain_field():
    fields = (
        field("x", "uint8", 'nullFill="0xFF"'),
        field("y", "uint8", 'nullFill="0xFF" when="x is None"'),
    )
    tests = "x == 255", "x in (1, 255)", "x & 1 == 1", "x != 1", "x > 1", "y == 255"
    results = (computed(f"t{n}", it) for n, it in enumerate(tests))
    (record,) = rows("ffff", structure("s", *fields, *results))
    assert record == (None, None, True, True, True, False, False, False)


def test_a_value_that_fails_its_valid_is_not_summed():
    parts = (
        tagged("s", 1, field("x", "uint8", 'valid="5 > x" bad="null"')),
        tagged("end", 2, N),
        '<block trailer="end"><sum field="n" value="x"/></block>',
    )
    assert rows("0102 0109 0103 0205", *parts) == [(1, 2), (1, 3), (2, 5), "bad-value"]
