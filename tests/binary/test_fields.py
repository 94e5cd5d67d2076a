"""Each field type and checksum, against values worked out by hand or taken from catalogues."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

import recordsmith

from support.binary import check, field, structure, structures, tagged, when
from support.reference.values import Time

BAD = "bad-value"


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def text(value, encoding="ascii"):
    return value.encode(encoding).hex()


# (type, attributes) -> {hex: value}
FIELDS = {
    ("boolean", ""): {"00": False, "01": True, "80": True},
    ("int8", ""): {"80": -128, "7f": 127},
    ("uint16", ""): {"0102": 513},
    ("int16", 'endian="big"'): {"fffe": -2},
    ("int24", ""): {"000080": -8388608, "ffff7f": 8388607},
    ("uint48", 'endian="big"'): {"010000000002": 1099511627778},
    ("uint64", ""): {"ff" * 8: 18446744073709551615},
    ("int72", 'endian="big"'): {"80" + "00" * 8: -(2**71)},
    ("uint128", ""): {"ff" * 16: 2**128 - 1},
    ("float32", 'endian="big"'): {
        "c0200000": -2.5,
        "80000000": -0.0,
        "7fc00000": float("nan"),
    },
    ("float64", ""): {"000000000000f83f": 1.5, "000000000000f0ff": float("-inf")},
    ("blob", 'size="3"'): {"410000": b"A\0\0"},
    ("rstring", 'size="4"'): {
        "41004200": "A",
        "20c3a920": " é ",
        "41ff42c3": "A\udcffB\udcc3",
        "00414141": "",
    },
    ("rstring", 'size="5" encoding="cp037" trim=" " trimStart="0"'): {
        "f0c840f040": "H 0",
        "4040404040": "",
    },
    ("rstring", 'size="2" encoding="latin-1" null="-"'): {"e9ff": "éÿ", "2d00": None},
    ("rstring", 'size="6" encoding="utf-16" endian="big"'): {
        "010000410000": "ĀA",
        "d83dde000021": "😀!",
    },
    ("bcd", 'size="2"'): {"0907": 907, "12a4": BAD},
    ("bcd", 'size="19"'): {"99" * 19: 10**38 - 1},
    ("packed", 'size="3" scale="2"'): {
        "12345c": Decimal("123.45"),
        "00001d": Decimal("-0.01"),
        "00100b": Decimal("-1.00"),
        "00100f": Decimal("1.00"),
        "123456": BAD,
        "1a345c": BAD,
    },
    ("packed", 'size="20"'): {
        "09" + "99" * 18 + "9d": 1 - 10**38,
        "19" + "99" * 18 + "9c": BAD,
    },
    ("zoned", 'size="3" pad="0x00"'): {
        "f1f2d3": -123,
        "f1c200": 12,
        "000000": BAD,
        "f1c2f3": BAD,
    },
    ("ascii", 'size="5"'): {
        text(" -12 "): -12,
        text("+7\0\0\0"): 7,
        text("     "): BAD,
        text("1 2  "): BAD,
        text("1_000"): BAD,
        text("1.5  "): BAD,
    },
    ("ascii", 'size="6" decimals="2" encoding="cp500"'): {
        text("  -1.5", "cp500"): Decimal("-1.50"),
        text("12    ", "cp500"): Decimal("12.00"),
        text("1.234 ", "cp500"): BAD,
        text("   .50", "cp500"): Decimal("0.50"),
        text("-.5   ", "cp500"): Decimal("-0.50"),
        text("  .   ", "cp500"): BAD,
        text("    -.", "cp500"): BAD,
        text(" ..5  ", "cp500"): BAD,
    },
    ("tbcd", 'size="3"'): {"1032f4": "01234", "badcfe": "*#abc", "21ff43": BAD},
    ("int16", 'scale="3" null="-0.001"'): {"3930": Decimal("12.345"), "ffff": None},
    ("ipv4", ""): {"c0000201": "192.0.2.1"},
    ("ipv4", 'endian="little"'): {"c0000201": "1.2.0.192"},
    ("ipv6", ""): {
        "20010db8000000000001000000000001": "2001:db8::1:0:0:1",
        "20010db8000000010001000100010001": "2001:db8:0:1:1:1:1:1",
        "00000000000000000000ffffc0000201": "::ffff:c000:201",
        "00" * 16: "::",
    },
    ("mac", ""): {"001b44113ab7": "00:1b:44:11:3a:b7"},
    ("int32", 'unit="s" endian="big"'): {
        "3b9aca00": utc(2001, 9, 9, 1, 46, 40),
        "ffffffff": utc(1969, 12, 31, 23, 59, 59),
    },
    ("uint32", 'unit="d" epoch="1958-01-01"'): {
        "1f110000": utc(1970, 1, 1),
        "ffffffff": BAD,
    },
    ("uint64", 'unit="ns"'): {"01ca9a3b00000000": Time(1_000_000_001), "ff" * 8: BAD},
    ("bcd", 'size="6" pattern="%y%m%d%H%M%S" zone="+01:00" nullFill="0xFF"'): {
        "240229003000": utc(2024, 2, 28, 23, 30),
        "690101010000": utc(1969, 1, 1),
        "ff" * 6: None,
        "230229000000": BAD,
    },
    ("packed", 'size="4" pattern="%Y%j"'): {
        "2024366c": utc(2024, 12, 31),
        "2023366c": BAD,
    },
    ("rstring", 'size="25" pattern="%Y-%m-%d %H%M%S%3f%z"'): {
        text("2020-05-17 120000250-0130"): utc(2020, 5, 17, 13, 30, 0, 250_000),
        text("2020/05/17 120000250-0130"): BAD,
    },
}

# The check value of each is that of the nine bytes "123456789".
CHECKSUMS = {
    'algorithm="sum"': "dd",
    'algorithm="sum" init="1" xorOut="0xFFFF"': "fe21",
    'algorithm="xor"': "31",
    'algorithm="fletcher16"': "1ede",
    'algorithm="crc16"': "29b1",  # CRC-16/IBM-3740
    'algorithm="crc16" polynomial="0x8005" init="0" reflect="true"': "bb3d",  # ARC
    'algorithm="crc16" init="0xB2AA" reflect="true"': "63d0",  # RIELLO
    'algorithm="crc32"': "cbf43926",  # CRC-32/ISO-HDLC
    'algorithm="crc32" polynomial="0x1EDC6F41"': "e3069283",  # ISCSI
    'algorithm="crc32" reflect="false"': "fc891918",  # BZIP2
}

_BITS = "".join(
    field(name, type, f'bits="{bits}"')
    for name, type, bits in (
        ("a", "uint8", 3),
        ("b", "int16", 9),
        ("c", "boolean", 1),
        ("", "filler", 3),
    )
).replace('name="" ', "")
_CAUSES = '<enum value="16" name="normal"/><enum value="-1" name="not set"/>'

# One document for all, because each companion takes seconds to compile.
DOCUMENT = structures(
    *(tagged(f"type{n}", n, field("value", *key)) for n, key in enumerate(FIELDS)),
    *(
        tagged(
            f"sum{n}",
            100 + n,
            '<field type="filler" size="9"/>',
            field(
                "sum",
                f"uint{len(due) * 4}",
                'endian="big"',
                f'<checksum from="1" {settings}/>',
            ),
        )
        for n, (settings, due) in enumerate(CHECKSUMS.items())
    ),
    tagged(
        "after",
        200,
        field("sum", "uint32", "", '<checksum algorithm="fletcher32" covers="after"/>'),
        field("text", "blob", 'size="5"'),
    ),
    tagged("msb", 201, _BITS),
    tagged("lsb", 202, _BITS, attributes='bitOrder="lsb"'),
    tagged("enum", 203, field("cause", "int8", "", _CAUSES)),
    structure(
        "leg", field("to", "uint8"), field("cost", "uint16"), attributes='endian="big"'
    ),
    tagged(
        "route",
        204,
        field("n", "uint8"),
        field("pair", "int8", 'count="2"'),
        field("name", "rstring", 'sizeField="n" adjust="1"'),
        '<field name="legs" structure="leg" countField="n" max="2"/>',
        field("extra", "uint8", "", when("n", 1, attributes='mask="1"')),
    ),
)


@pytest.mark.parametrize("number, key", list(enumerate(FIELDS)), ids=lambda k: str(k))
def test_field_types(back_end, number, key):
    data, records, drops = b"", [], []
    for stored, value in FIELDS[key].items():
        record = bytes([number]) + bytes.fromhex(stored)
        if value is BAD:
            drops.append((len(data), len(record), BAD))
        else:
            records.append((f"type{number}", number, value))
        data += record
    check(back_end, DOCUMENT, data, records, drops)


@pytest.mark.parametrize("number, due", list(enumerate(CHECKSUMS.values())))
def test_checksums(back_end, number, due):
    good = bytes([100 + number]) + b"123456789" + bytes.fromhex(due)
    record = (f"sum{number}", 100 + number, int(due, 16))
    data = good + good.replace(b"123", b"023") + good
    check(
        back_end, DOCUMENT, data, [record] * 2, [(len(good), len(good), "bad-checksum")]
    )


def test_fletcher32_of_the_bytes_after_it(back_end):
    check(
        back_end,
        DOCUMENT,
        "c8 29c74ff0" + text("abcde"),
        [("after", 200, 0xF04FC729, b"abcde")],
    )


def test_bit_fields_in_both_orders(back_end):
    # b7 a8 is 101 101111010 1 000 from the top, and 1 010 100010110 111 as a little-endian word.
    records = [("msb", 201, 5, -134, True), ("lsb", 202, 7, -234, False)]
    check(back_end, DOCUMENT, "c9 b7a8 ca b7a8", records)


def test_an_enum_keeps_an_unknown_value(back_end):
    records = [("enum", 203, name) for name in ("normal", "not set", "-2")]
    check(back_end, DOCUMENT, "cb10 cbff cbfe", records)


def test_arrays_nested_structures_and_optional_fields(back_end):
    data = (
        "cc 00 01ff 41   cc 01 0203 0042 07 0100 09   cc 02 0000 414243 01 0001 02 0002"
    )
    records = [
        ("route", 204, 0, [1, -1], "A", [], None),
        ("route", 204, 1, [2, 3], "\0B", [(7, 256)], 9),
        ("route", 204, 2, [0, 0], "ABC", [(1, 1), (2, 2)], None),
    ]
    check(back_end, DOCUMENT, data, records)


def test_a_count_over_its_limit_is_damage(back_end):
    check(
        back_end,
        DOCUMENT,
        "cc 03 0000 41424344" + "ee" * 10,
        [],
        [(0, 18, "bad-length")],
    )


def test_arrow_types_are_those_of_the_manual():
    expected = {
        ("int24", ""): "int32",
        ("uint48", 'endian="big"'): "uint64",
        ("int72", 'endian="big"'): "decimal128(22, 0)",
        ("uint128", ""): "decimal256(39, 0)",
        ("bcd", 'size="2"'): "int64",
        ("bcd", 'size="19"'): "decimal128(38, 0)",
        ("packed", 'size="3" scale="2"'): "decimal128(5, 2)",
        ("blob", 'size="3"'): "binary",
        ("mac", ""): "string",
        ("int32", 'unit="s" endian="big"'): "timestamp[us, tz=UTC]",
        ("uint64", 'unit="ns"'): "timestamp[ns, tz=UTC]",
    }
    schemas = recordsmith.load_arrow(DOCUMENT).SCHEMAS
    found = {
        key: str(schemas[f"type{n}"].field("value").type)
        for n, key in enumerate(FIELDS)
    }
    assert {key: found[key] for key in expected} == expected


def test_arrow_counts_the_values_that_it_escapes():
    number = list(FIELDS).index(("rstring", 'size="4"'))
    companion, tag = recordsmith.load_arrow(DOCUMENT), bytes([number])
    reader = companion.read(
        tag + b"a\xff\xfeb" + tag + b"fine", structure=f"type{number}"
    )
    assert reader.read_all()["value"].to_pylist() == ["a\\xff\\xfeb", "fine"]
    assert list(companion.metrics(reader).escaped.values()) == [1]


@pytest.mark.parametrize("back_end", ("reference", "rows"))
def test_defaults_come_from_the_structure_then_its_base_then_the_document(back_end):
    document = structures(
        tagged("plain", 1, field("a", "uint16"), field("address", "ipv4")),
        tagged("old", 2, field("a", "uint16"), attributes='endian="little"'),
        structure("new", when("tag", 3), field("b", "uint16"), attributes='base="old"'),
        structure(
            "odd",
            when("tag", 4),
            field("b", "uint16"),
            attributes='base="old" endian="big"',
        ),
        attributes='endian="big"',
    )
    records = [("plain", 1, 1, "1.2.3.4"), ("new", 3, 256, 256), ("odd", 4, 256, 1)]
    check(back_end, document, "01 0001 01020304 03 0001 0001 04 0001 0001", records)
