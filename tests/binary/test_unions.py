"""Switches, overlays and `bad="null"`, on bytes and values that are written out by hand."""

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

BACK_ENDS = ["rows", "arrow"]
POINT = structure("point", field("x", "int8"), field("y", "int8"))


def switch(name, on, *cases, attributes=""):
    return f'<field name="{name}" switch="{on}" {attributes}>{"".join(cases)}</field>'


def case(value, attributes=""):
    return f'<case value="{value}" {attributes}/>'


def overlay(name, *views, attributes=""):
    inner = "".join(f"<view {it}/>" for it in views)
    return f'<field name="{name}" {attributes}>{inner}</field>'


SWITCHES = structures(
    POINT,
    tagged(
        "record",
        1,
        field("kind", "uint8"),
        field("n", "uint8"),
        switch(
            "detail",
            "kind",
            case("1, 2", 'name="level" type="uint16"'),
            case(3, 'name="place" structure="point"'),
            case(4, 'name="path" structure="point" count="n"'),
            case(5),
            '<default name="raw" type="blob" size="n"/>',
        ),
        field("end", "uint8"),
    ),
    tagged(
        "samples",
        2,
        field("format", "uint8", children='<enum value="1" name="ibm"/>'),
        field("n", "uint8"),
        switch(
            "values",
            "format",
            case("ibm", 'type="ibmfloat32" count="n"'),
            case(3, 'type="int16" count="n"'),
            case(5, 'type="float32" count="n"'),
        ),
    ),
    tagged(
        "sized",
        3,
        field("kind", "rstring", 'size="1"'),
        field("n", "uint8"),
        switch(
            "body",
            "kind",
            case("N, ','", 'name="number" type="uint16"'),
            case("T", 'name="text" type="rstring" size="rest"'),
            case("L", 'name="list" type="uint16" count="rest"'),
            attributes='size="n"',
        ),
        field("end", "uint8"),
    ),
    tagged(
        "fixed",
        4,
        field("flags", "uint8"),
        switch(
            "number",
            "flags &amp; 1",
            case(0, 'type="uint16"'),
            case(1, 'type="int16" endian="little"'),
        ),
        switch(
            "more",
            "flags >> 4",
            case(1, 'type="uint8"'),
            "<default/>",
            attributes='when="flags != 0"',
        ),
    ),
    attributes='endian="big"',
)
SWITCH_RECORDS = {
    "01 02 00 0102 09": ("record", 1, 2, 0, (258, None, None, None), 9),
    "01 03 00 01ff 09": ("record", 1, 3, 0, (None, (1, -1), None, None), 9),
    "01 04 02 01020304 09": (
        "record",
        1,
        4,
        2,
        (None, None, [(1, 2), (3, 4)], None),
        9,
    ),
    "01 05 00 09": ("record", 1, 5, 0, (None, None, None, None), 9),
    "01 07 01 aa 09": ("record", 1, 7, 1, (None, None, None, b"\xaa"), 9),
    "02 01 02 c276a000 41100000": ("samples", 2, "ibm", 2, [-118.625, 1.0]),
    "02 03 05 fffe 0001 0002 0003 0100": (
        "samples",
        2,
        "3",
        5,
        [-2.0, 1.0, 2.0, 3.0, 256.0],
    ),
    "02 05 01 3fc00000": ("samples", 2, "5", 1, [1.5]),
    "03 2c 02 0007 09": ("sized", 3, ",", 2, (7, None, None), 9),
    "03 54 02 6869 09": ("sized", 3, "T", 2, (None, "hi", None), 9),
    "03 4c 04 00010002 09": ("sized", 3, "L", 4, (None, None, [1, 2]), 9),
    "04 00 fffe": ("fixed", 4, 0, 65534, None),
    "04 01 feff": ("fixed", 4, 1, -2, None),
    "04 11 feff 07": ("fixed", 4, 17, -2, 7),
}


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_switches(back_end):
    check(back_end, SWITCHES, " ".join(SWITCH_RECORDS), SWITCH_RECORDS.values())


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_size_bounds_its_case(back_end):
    spare, short, uneven, unknown = (
        "034e03 0007ee 09",
        "034e01 00 09",
        "034c03 000100 09",
        "035801 00 09",
    )
    good = ("sized", 3, "N", 3, (7, None, None), 9)
    drops = [(7, 5, "bad-value"), (19, 7, "bad-value"), (33, 5, "bad-value")]
    data = spare.join(["", short, uneven, unknown, ""])
    check(back_end, SWITCHES, data, [good] * 4, drops)


def test_a_value_without_a_case_is_named():
    drops = []
    parser = recordsmith.load(SWITCHES).Parser(on_drop=drops.append)
    assert parser.feed(bytes.fromhex("020900")) + parser.finish() == []
    assert "`values` has no case for its `format`" in drops[0].message


def test_switches_are_encoded():
    module = recordsmith.load(SWITCHES, encoder=True)
    data = bytes.fromhex(" ".join(SWITCH_RECORDS))
    assert module.encode_all(module.Parser().feed(data)) == data


OVERLAYS = structures(
    structure(
        "date", field("month", "bcd", 'size="1"'), field("day", "bcd", 'size="1"')
    ),
    structure(
        "counted",
        field("n", "uint8"),
        '<field name="items" structure="item" count="n"/>',
    ),
    structure("item", field("n", "uint8"), field("text", "rstring", 'size="n"')),
    tagged(
        "plain",
        1,
        field("kind", "uint8"),
        overlay(
            "u",
            'name="text" type="rstring" size="4"',
            'name="word" type="uint32"',
            'name="date" structure="date" bad="null"',
            'name="first" type="uint8" when="kind == 1"',
        ),
        field("end", "uint8"),
    ),
    tagged(
        "walked",
        2,
        overlay(
            "u",
            'name="raw" type="blob" size="rest"',
            'name="list" structure="counted" bad="null"',
            attributes='size="5"',
        ),
    ),
    tagged(
        "nulls",
        3,
        field("amount", "packed", 'size="2" bad="null"'),
        field("digits", "bcd", 'size="1" count="2" bad="null"'),
        '<field name="date" structure="date" bad="null"/>',
        field("small", "uint8", 'valid="small &lt; 9" bad="null"'),
        computed("share", "8 // small", 'bad="null"'),
        field("strict", "bcd", 'size="1"'),
    ),
    attributes='endian="big"',
)
OVERLAY_RECORDS = {
    "01 01 12310041 09": ("plain", 1, 1, ("\x121", 0x12310041, (12, 31), 0x12), 9),
    "01 00 4a424344 09": ("plain", 1, 0, ("JBCD", 0x4A424344, None, None), 9),
    "02 0201610162": ("walked", 2, (b"\x02\x01a\x01b", (2, [(1, "a"), (1, "b")]))),
    "02 0201610262": ("walked", 2, (b"\x02\x01a\x02b", None)),
    "02 0101630000": ("walked", 2, (b"\x01\x01c\0\0", (1, [(1, "c")]))),
    "03 123d 1234 1231 02 07": ("nulls", 3, -123, [12, 34], (12, 31), 2, 4, 7),
}
BAD_VALUES = {
    "03 4040 ff34 12ff 00 07": ("nulls", 3, None, [None, 34], None, 0, None, 7),
    "03 001c ffff 0101 10 07": ("nulls", 3, 1, [None, None], (1, 1), None, None, 7),
}


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_overlays_and_nulls(back_end):
    records = OVERLAY_RECORDS | BAD_VALUES
    check(back_end, OVERLAYS, " ".join(records), records.values())


@pytest.mark.parametrize("load", [recordsmith.load, recordsmith.load_arrow])
@pytest.mark.parametrize("chunk", [1, 1000])
def test_nulls_are_counted_once_and_only_in_records_that_are_kept(load, chunk):
    dropped = "03 4040 ffff ffff 00 ff"
    data = bytes.fromhex(" ".join([*OVERLAY_RECORDS, dropped, *BAD_VALUES]))
    module = load(OVERLAYS)
    parser = module.Parser()
    for at in range(0, len(data), chunk):
        parser.feed(data[at : at + chunk])
        parser = module.Parser.restore(parser.checkpoint())
    parser.finish()
    counts = {"amount": 1, "digits": 3, "date": 1, "small": 1, "share": 1}
    assert parser.metrics.n_drops_total == 1
    assert parser.metrics.notes == {
        "bad value in plain.u.date": 1,
        "bad value in walked.u.list": 1,
        **{f"bad value in nulls.{name}": n for name, n in counts.items()},
    }


def test_overlays_are_encoded():
    module = recordsmith.load(OVERLAYS, encoder=True)
    data = bytes.fromhex(" ".join(OVERLAY_RECORDS))
    assert module.encode_all(module.Parser().feed(data)) == data


def test_none_is_written_as_bytes_that_are_bad():
    document = structures(
        structure("entry", field("n", "packed", 'size="2" bad="null"'))
    )
    module = recordsmith.load(document, encoder=True)
    assert module.encode(module.EntryRecord(None)) == b"\xff\xff"
    assert module.encode(module.EntryRecord(5)) == b"\x00\x5c"


OPERANDS = structures(
    structure(
        "entry",
        field("wide", "boolean"),
        switch(
            "n", "wide", case("false", 'type="uint8"'), case("true", 'type="uint16"')
        ),
        field("text", "rstring", 'size="n"'),
        overlay(
            "u", 'name="byte" type="uint8"', 'name="two" type="bcd" size="1" bad="null"'
        ),
        computed("sum", "u.byte + u.two"),
    )
)


def test_unions_are_operands():
    records = [
        ("entry", False, 1, "a", (0x12, 12), 30),
        ("entry", True, 2, "bc", (0xFF, None), None),
    ]
    check("rows", OPERANDS, "00 01 61 12  01 0200 6263 ff", records)
    module = recordsmith.load(OPERANDS, encoder=True)
    data = bytes.fromhex("00 01 61 12  01 0200 6263 ff")
    assert module.encode_all(module.read(data)) == data


def test_a_case_names_itself_in_valid_and_until():
    cases = (
        case(0, 'name="low" type="uint8" valid="low &lt; 9" bad="null"'),
        case(1, 'name="run" type="uint8" until="run == 0"'),
    )
    document = structures(structure("r", field("k", "uint8"), switch("s", "k", *cases)))
    records = [("r", 0, (3, None)), ("r", 0, (None, None)), ("r", 1, (None, [7, 0]))]
    check("rows", document, "0003 0009 010700", records)


def test_a_mapping_takes_a_switch_or_one_view():
    rules = mapping(
        '<attribute name="n"/>',
        '<attribute name="two"><from field="u.two"/></attribute>',
    )
    records = [("Record", 1, 12), ("Record", 0, None)]
    check("rows", OPERANDS, "00 01 61 12  00 00 ff", records, mapping=rules)


@pytest.mark.parametrize(
    ("document", "name", "values", "message"),
    [
        (SWITCHES, "record", {"kind": 3, "n": 0, "detail": {"level": 1}, "end": 0}, "`detail.level` of `record` must be there if `kind` in 1, 2"),
        (SWITCHES, "samples", {"format": "9", "values": []}, "`values` of `samples` has no case for its `format`"),
        (SWITCHES, "samples", {"format": "3", "values": [0.5]}, "not a whole number"),
        (SWITCHES, "fixed", {"flags": 0, "number": -1}, "`number` of `fixed` does not fit the case"),
        (SWITCHES, "fixed", {"flags": 2, "number": 1, "more": 1}, "`more` of `fixed` must be None"),
        (OVERLAYS, "plain", {"kind": 0, "u": {"text": "a", "word": 0x62000000}, "end": 0}, "disagrees with another view"),
        (OVERLAYS, "plain", {"kind": 0, "u": {"first": 1}, "end": 0}, "its `when` does not hold"),
        (OVERLAYS, "walked", {"u": {"raw": b"abc"}}, "has 3 bytes, but may have 5"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)  # fmt: skip
def test_the_encoder_refuses_what_would_not_read_back(document, name, values, message):
    module = recordsmith.load(document, encoder=True)
    (cls,) = (cls for cls, (own, _) in module.ENCODABLE.items() if own == name)
    with pytest.raises(module.EncodeError, match=message):
        module.encode(module.build(cls, **values))


def test_the_encoder_says_why_none_for_a_bad_switch_cannot_be_written():
    cases = case(1, 'name="a" type="int8"'), case(2, 'name="b" type="boolean"')
    part = switch("u", "kind", *cases, attributes='bad="null"')
    document = structures(structure("entry", field("kind", "uint8"), part))
    module = recordsmith.load(document, encoder=True)
    with pytest.raises(module.EncodeError, match="`u` of `entry` is None for a bad"):
        module.encode_all(module.read(b"\3\0"))


def test_one_view_is_enough_unless_it_spoils_another():
    views = 'name="byte" type="uint8"', 'name="digits" type="bcd" size="2"'
    document = structures(structure("entry", overlay("u", *views)))
    module = recordsmith.load(document, encoder=True)
    assert module.encode(module.EntryRecord((0x12, None))) == b"\x12\x00"
    with pytest.raises(module.EncodeError, match=r"`u\.digits`.*would be dropped"):
        module.encode(module.EntryRecord((0xFF, None)))


_SPACES = 'trim=" " trimStart=" "'


@pytest.mark.parametrize(
    ("text", "other", "data"),
    [
        ('size="2" trimStart=" "', 'type="uint8"', b"0\0"),
        (f'size="6" {_SPACES}', 'type="uint16"', b"  ab  "),
        (f'size="6" {_SPACES}', f'type="rstring" size="3" {_SPACES}', b"  ab  "),
        (f'size="3" count="2" {_SPACES}', 'type="blob" size="5"', b" a  b "),
        ('size="4" trimStart="0 "', 'type="rstring" size="3"', b" 0ab"),
        (f'size="6" {_SPACES} encoding="utf-16-be"', 'type="uint32"', b"\0 \0a\0 "),
        (f'size="4" {_SPACES} terminator="0x0A"', 'type="uint16"', b" a\n\0"),
        ('size="2" nullFill="0x20 0x30"', 'type="uint16"', b"00"),
    ],
)
def test_text_lies_where_the_other_views_have_it(text, other, data):
    views = f'name="text" type="rstring" {text}', f'name="other" {other}'
    document = structures(structure("entry", overlay("u", *views)))
    module = recordsmith.load(document, encoder=True)
    records = list(module.read(data))
    assert list(module.read(module.encode_all(records))) == records


def test_a_bad_value_and_a_null_are_the_same_none():
    digits = 'name="d" type="bcd" size="1" count="2" nullFill="0xFF" bad="null"'
    document = structures(
        structure("e", overlay("u", digits, 'name="n" type="uint16"'))
    )
    module = recordsmith.load(document, encoder=True)
    assert module.encode_all(module.read(b"\xaa\x12")) == b"\xaa\x12"


def test_text_that_another_view_would_make_null_is_refused():
    text = 'name="text" type="rstring" size="2" trim=" " nullFill="0x00"'
    document = structures(structure("e", overlay("u", text, 'name="n" type="uint16"')))
    module = recordsmith.load(document, encoder=True)
    with pytest.raises(module.EncodeError, match="disagrees"):
        module.encode(module.ERecord(("", 0)))


def test_views_that_are_lists_must_agree_too():
    views = 'name="bytes" type="uint8" count="2"', 'name="word" type="uint16"'
    document = structures(structure("entry", overlay("u", *views)))
    module = recordsmith.load(document, encoder=True)
    assert module.encode(module.EntryRecord(([1, 0], 1))) == b"\x01\x00"
    with pytest.raises(module.EncodeError, match="disagrees"):
        module.encode(module.EntryRecord(([1, 0], 0x0201)))


_BYTE, _TEXT = 'type="uint8"', 'type="rstring" size="2"'


@pytest.mark.parametrize(
    ("union", "message"),
    [
        (switch("s", "k", case(1, _BYTE), case("2, 1", _BYTE)), "`1` has a case already"),
        (switch("s", "k", case(256, _BYTE)), "`256` is out of range for `k`"),
        (switch("s", "k", case(1, _BYTE), case(2, _TEXT)), "so each needs a `name`"),
        (switch("s", "k", case(1, 'type="int64"'), case(2, 'type="float32"')), "differ in type"),
        (switch("s", "k", case(1, _TEXT), attributes='size="1"'), "needs 2 bytes, but `s` has 1"),
        (switch("s", "k", case(1, _BYTE), attributes='count="2"'), "put it on each `<case>`"),
        (switch("s", "k"), "a switch needs a `<case>`"),
        (switch("s", "k", case(1)), "`s` has only filler"),
        (switch("s", "kk", case(1, _BYTE)), "did you mean `k`"),
        (f'<field name="s">{case(1, _BYTE)}</field>', "a field with cases needs a `switch`"),
        (overlay("u", f'name="a" {_BYTE}', f'name="a" {_TEXT}'), "`u` has `a` twice"),
        (overlay("u", 'name="a" type="blob" size="k"'), "give `u` a `size`"),
        (field("d", "bcd", 'size="1" count="2" bad="null"') + "<action><submit/><submit/></action>", "can submit only once"),
        ('<field type="filler" size="1" bad="null"/>', "`bad` does not apply to filler"),
    ],
    ids=lambda it: "" if it.startswith("<") else it,
)  # fmt: skip
def test_mistakes(union, message):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(structures(structure("r", field("k", "uint8"), union)))
