"""What is filled in within one record: tags, sizes, counts, lengths and checksums."""

import numpy as np
import pytest

from support.binary import compare, field, mapping, structure, tagged, when

LEG = structure("leg", field("cell", "uint8"), field("seconds", "uint16"))
NAME = structure("name", field("n", "uint8"), field("text", "rstring", 'sizeField="n"'))


def nested(name, of, attributes="", children=""):
    return f'<field name="{name}" structure="{of}" {attributes}>{children}</field>'


def written(module, cls, /, **values):
    data = module.encode(module.build(cls, **values))
    assert [type(record) for record in module.read(data)] == [cls]
    return data.hex()


def test_tags_are_filled_in_and_checked(define, refusal):
    module = define(tagged("a", 7, field("x", "uint8")))
    assert module.build(module.ARecord, x=1) == (7, 1)
    assert written(module, module.ARecord, x=1) == "0701"
    error = refusal(module, module.encode, module.ARecord(8, 1))
    assert str(error) == "`tag` of `a` is a tag, and must be 7"


def test_build_names_what_is_missing_or_unknown(define, refusal):
    module = define(LEG, tagged("a", 7, nested("legs", "leg", 'count="1"')))
    build, cls = module.build, module.ARecord
    assert refusal(module, build, cls).message == "`legs` of `a` is missing"
    assert refusal(module, build, cls, legs=[{"cell": 1}]).field == "legs[0].seconds"
    assert refusal(module, build, cls, legs=[], leg=1).field == "leg"


def test_a_nested_header_is_filled_in(define):
    module = define(
        structure("head", field("kind", "rstring", 'size="2"'), field("size", "uint8")),
        structure(
            "a",
            when("head.kind", "AB"),
            '<length field="head.size"/>',
            nested("head", "head"),
            field("body", "blob", 'size="rest"'),
        ),
    )
    assert written(module, module.ARecord, body=b"\xff") == "414204ff"


def test_a_record_must_meet_its_condition(define, refusal):
    module = define(
        structure("a", when("x", 1, 5, op="between"), field("x", "uint8")),
    )
    error = refusal(module, module.encode, module.ARecord(6))
    assert str(error) == "`x` of `a` breaks the condition `x` between 1 and 5"


def test_a_record_must_not_be_taken_for_an_earlier_structure(define, refusal):
    module = define(
        structure("a", when("y", 9), field("x", "uint8"), field("y", "uint8")),
        structure("b", field("p", "uint8"), field("q", "uint8"), field("r", "uint8")),
    )
    assert module.encode(module.BRecord(9, 8, 9)) == b"\x09\x08\x09"
    error = refusal(module, module.encode, module.BRecord(0, 9, 0))
    assert str(error) == "`q` of `b` would make the record read back as `a`"


def test_sizes_and_counts_are_filled_in(define, refusal):
    module = define(
        LEG,
        NAME,
        structure(
            "a",
            field("legs_n", "bcd", 'size="1"'),
            field("names_n", "uint8", 'bits="2"'),
            field("size", "uint8", 'bits="6"'),
            nested("legs", "leg", 'countField="legs_n" adjust="-10" max="3"'),
            nested("names", "name", 'countField="names_n"'),
            field("data", "blob", 'sizeField="size" adjust="1" min="1"'),
        ),
    )
    record = module.build(
        module.ARecord,
        legs=[{"cell": 1, "seconds": 2}, module.LegRecord(3, 4)],
        names=[{"text": "é\0"}],
        data=b"\xaa\xbb",
    )
    expected = "12" "41" "010200030400" "03c3a900" "aabb"  # fmt: skip
    assert module.encode(record).hex() == expected
    assert module.encode(record._replace(legs_n=99, size=None)).hex() == expected
    for change, message in (
        ({"legs": record.legs * 2}, "`legs` of `a` has 4 items, but may have 0 to 3"),
        ({"names": record.names * 4}, "`names` of `a` has 4 items, but may have 0 to 3"),
        ({"data": b""}, "`data` of `a` has 0 bytes, but may have 1 to 64"),
        ({"names": [(0, "x" * 256)]}, "`names.text` of `a` has 256 bytes, but may have 0 to 255"),
        ({"legs": [(1, 2), (1, -2)]}, "`legs[1].seconds` of `a` does not fit: -2 is outside 0 to 65535"),
        ({"legs": [(1,)]}, "`legs[0]` of `a` does not fit: (1,) is not a record of 2 fields"),
        ({"names": [{"n": 0, "text": ""}]}, "`names[0]` of `a` does not fit: {'n': 0, 'text': ''} is not a record"),
    ):  # fmt: skip
        assert str(refusal(module, module.encode, record._replace(**change))) == message


def test_lists_take_arrays_but_not_text(define, refusal):
    module = define(
        structure(
            "a",
            field("xs", "int16", 'count="2"'),
            field("cs", "rstring", 'size="1" count="2"'),
        )
    )
    record = module.ARecord(np.array([1, -1]), ("a", "b"))
    assert module.encode(record).hex() == "0100ffff6162"
    assert "not a list" in str(refusal(module, module.encode, record._replace(cs="ab")))
    error = refusal(module, module.encode, record._replace(xs=[1]))
    assert str(error) == "`xs` of `a` has 1 item, but may have 2"


def test_lists_that_share_a_count_must_agree(define, refusal):
    lists = (field(name, "uint8", 'countField="n"') for name in "xy")
    module = define(structure("a", field("n", "uint8"), *lists))
    assert written(module, module.ARecord, x=[1], y=[2]) == "010102"
    assert refusal(module, module.encode, module.ARecord(1, [1], [2, 3])).field == "x"


def test_optional_fields_follow_their_condition(define, refusal):
    odd = when("n", 1, attributes='mask="1"')
    module = define(
        LEG,
        structure(
            "a",
            field("n", "uint8"),
            nested("leg", "leg", children=odd),
            field("cell", "uint8", 'null="255"', odd),
            field("", "filler", 'size="1"', odd),
            field("xs", "uint8", 'countField="n"'),
        ),
    )
    cls, leg = module.ARecord, {"cell": 1, "seconds": 2}
    assert written(module, cls, xs=[8, 9]) == "020809"
    assert written(module, cls, xs=[8], leg=leg) == "01010200ff0008"
    for values, name in (({"xs": [8]}, "leg"), ({"xs": [], "cell": 1}, "cell")):
        error = refusal(module, module.encode, module.build(cls, **values))
        assert error.field == name
        assert error.problem == "must be there if `n` & 0x1 = 1, and None otherwise"


def test_sizes_that_no_value_shows_are_kept(define, refusal):
    module = define(
        structure(
            "a",
            '<length field="length"/>',
            field("length", "uint8"),
            field("gap", "uint8"),
            field("n", "uint8"),
            field("", "filler", 'sizeField="gap" max="4"'),
            field("text", "rstring", 'sizeField="n"', when("gap", 0)),
            field("", "filler", 'size="rest"'),
        )
    )
    assert module.encode(module.ARecord(7, 2, 9, None)).hex() == "07020900000000"
    assert written(module, module.ARecord, text="x") == "04000178"
    assert refusal(module, module.encode, module.ARecord(0, 5, 0, None)).field == "gap"


@pytest.mark.parametrize(
    ("length", "last", "value", "expected"),
    [
        ("", 'type="blob" size="rest"', b"ab", "04ee6162"),
        ('counts="rest"', 'type="blob" size="rest"', b"ab", "03ee6162"),
        ('unit="2" adjust="2"', 'type="uint8" count="rest"', [1, 2], "01ee0102"),
        ('unit="4"', 'type="rstring" size="rest" trim=" "', "abc", "02ee616263202020"),
        ("", 'type="rstring" size="rest" trim=" " min="2"', "a", "04ee6120"),
        ('unit="4" unknownTails="skip"', 'type="uint8"', 1, "01ee0100"),
        ("", 'type="blob" sizeField="length" adjust="-2"', b"a", "03ee61"),
        ('unit="2"', 'type="blob" size="rest"', b"a", "units of 2 bytes"),
        ("", 'type="blob" size="rest"', bytes(254), "record of 256 bytes"),
        ('max="3"', 'type="blob" size="rest"', b"ab", "record of 4 bytes"),
    ],
)
def test_lengths(define, refusal, length, last, value, expected):
    module = define(
        structure(
            "a",
            f'<length field="length" {length}/>',
            field("length", "uint8"),
            field("x", "uint8"),
            f'<field name="last" {last}/>',
        )
    )
    if " " in expected:
        error = refusal(module, module.encode, module.ARecord(0, 0, value))
        assert error.field == "length"
        assert expected in error.problem
    else:
        assert written(module, module.ARecord, x=0xEE, last=value) == expected


def test_a_record_may_not_pass_the_largest_size(define, refusal):
    module = define(NAME, attributes='maxRecordSize="4"')
    error = refusal(module, module.encode, module.NameRecord(0, "abcd"))
    assert str(error) == "`text` of `name` makes a record of 5 bytes, but 1 to 4 fit"


# The catalogues' check values, for the text 123456789.
@pytest.mark.parametrize(
    ("type", "settings", "expected"),
    [
        ("uint8", 'algorithm="sum"', "dd"),
        ("uint16", 'algorithm="sum" from="7"', "0071"),
        ("uint8", 'algorithm="xor"', "31"),
        ("uint16", 'algorithm="fletcher16"', "1ede"),
        ("uint16", 'algorithm="crc16"', "29b1"),
        ("uint16", 'algorithm="crc16" polynomial="0x8005" init="0" reflect="true"', "bb3d"),
        ("uint32", 'algorithm="crc32"', "cbf43926"),
    ],
)  # fmt: skip
def test_checksums(define, type, settings, expected):
    module = define(
        structure(
            "a",
            field("text", "rstring", 'size="9"'),
            field("check", type, children=f"<checksum {settings}/>"),
        ),
        attributes='endian="big"',
    )
    assert written(module, module.ARecord, text="123456789")[18:] == expected


def test_a_checksum_comes_after_those_that_it_covers(define):
    module = define(
        structure(
            "a",
            field("outer", "uint8", "", '<checksum algorithm="sum" covers="after"/>'),
            field("n", "uint8"),
            field("data", "blob", 'sizeField="n"'),
            field("inner", "uint8", "", '<checksum algorithm="xor" from="1"/>'),
            field("last", "uint8"),
        )
    )
    assert written(module, module.ARecord, data=b"\x10\x04", last=1) == "2d0210041601"


def test_checksums_that_cover_each_other_are_only_checked(define, refusal):
    module = define(
        structure(
            "a",
            field("p", "uint8", "", '<checksum algorithm="xor" covers="after"/>'),
            field("q", "uint8", "", '<checksum algorithm="xor"/>'),
        )
    )
    assert module.encode(module.ARecord(5, 5)) == b"\5\5"
    assert "each other" in str(refusal(module, module.encode, module.ARecord(5, 6)))


def test_every_structure_has_a_class_even_with_a_mapping(define, refusal):
    module = define(
        tagged("head", 1, "<action/>"),
        tagged("body", 2, field("x", "uint8")),
        mapping=mapping('<attribute name="x"/>'),
    )
    data = module.encode_all([module.HeadRecord(1), module.BodyRecord(2, 9)])
    assert data == b"\1\2\x09"
    (mapped,) = module.read(data)
    assert "`Record` is not a class" in str(refusal(module, module.encode, mapped))


def test_names_stay_text(define, refusal):
    odd = "a&quot;'{x}\\&#10;"
    test = f"<condition>{compare(odd, 'x', op='notEqual')}</condition>"
    module = define(
        structure(
            odd,
            test,
            field(odd, "rstring", 'size="3"'),
            *(field(name, "uint8") for name in ("cls", "data", "cells", "class")),
        )
    )
    (cls,) = module.ENCODABLE
    first = cls._fields[0]
    record = module.build(cls, **{first: "y"}, cls=1, data=2, cells=3, class_=4)
    assert module.encode(record) == b"y\0\0\1\2\3\4"
    error = refusal(module, module.encode, record._replace(**{first: "x"}))
    assert error.field == error.structure == "a\"'{x}\\\n"
