"""Each type of field: bytes worked out by hand, and the values that are refused."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pytest

from recordsmith.runtime.times import from_nanoseconds

from support.binary import field, structure

CAUSES = '<enum value="16" name="normal"/><enum value="17" name="busy"/>'
SIDES = '<enum value="B" name="buy"/>'
BERLIN = timezone(timedelta(hours=1))


def utc(*parts):
    return datetime(*parts, tzinfo=timezone.utc)


# The type and its attributes; values with their bytes; values with why they are refused.
CASES = {
    "uint8": ({255: "ff"}, [(256, "outside 0 to 255"), (-1, "outside"), (1.0, "not an integer"), ("1", "not an integer"), (None, "not an integer"), (10**5000, "outside")]),
    "int16": ({-2: "feff"}, [(32768, "outside -32768 to 32767")]),
    'uint24 endian="big"': ({0x010203: "010203"}, [(1 << 24, "outside"), (-1, "outside")]),
    "int48": ({-2: "feffffffffff", 0x010203040506: "060504030201"}, [(1 << 47, "outside")]),
    'uint56 endian="big"': ({0x01020304050607: "01020304050607"}, [(1 << 56, "outside")]),
    'int128 endian="big"': ({-256: "ff" * 15 + "00"}, [(1 << 127, "outside")]),
    "boolean": ({True: "01", False: "00"}, [("false", "not a boolean"), (2, "not a boolean"), (None, "not a boolean")]),
    'boolean nullFill="0xFF"': ({True: "01", None: "ff"}, []),
    'float32 endian="big"': ({1.5: "3fc00000", float("-inf"): "ff800000"}, [(1e39, "too large"), ("1.5", "not a number")]),
    'float32 null="0.1"': ({None: "cdcccc3d"}, [(0.1, "read back as None")]),
    'float64 nullFill="0xFF"': ({-2.0: "00000000000000c0", None: "ff" * 8}, []),
    'rstring size="4"': (
        {"ab": "61620000", "abcd": "61626364", "é": "c3a90000", "\udcff": "ff000000", "": "00000000"},
        [("abcde", "has 5 bytes"), ("ééé", "has 6 bytes"), ("a\0b", "NUL"), ("a\0", "NUL"), (b"ab", "not text"), ("\udcc3\udca9", "surrogates"), ("\ud800", "utf-8 lacks")],
    ),
    'rstring size="1"': ({"A": "41", "": "00"}, [("AB", "has 2 bytes"), ([], "wrong type")]),
    'rstring size="4" trim=" "': ({"ab": "61622020", " a": "20612020"}, [("ab ", "trimmed")]),
    'rstring size="4" trimStart="0"': ({"12": "30303132"}, [("012", "trimmed")]),
    'rstring size="3" encoding="cp037" trim=" "': ({"Ab": "c18240"}, [("€", "cp037 lacks")]),
    'rstring size="3" encoding="latin-1"': ({"é": "e90000"}, [("€", "lacks"), ("\udce9", "lacks")]),
    'rstring size="3" encoding="ascii"': ({"a\udce9": "61e900"}, [("é", "lacks")]),
    'rstring size="6" encoding="utf-16-be" trim=" "': ({"é": "00e900200020", "😀": "d83dde000020", "\ud83d": "d83d00200020"}, [("😀😀", "has 8 bytes"), ("\ud83d\ude00", "surrogates")]),
    'rstring size="3" null="-"': ({None: "2d0000", "--": "2d2d00"}, [("-", "read back as None")]),
    'blob size="2"': ({b"\0\1": "0001"}, [(b"a", "has 1 byte"), (b"abc", "has 3 bytes"), ("ab", "not bytes")]),
    'bcd size="2"': ({42: "0042"}, [(10000, "outside 0 to 9999"), (-1, "outside")]),
    'bcd size="1" nullFill="0xFF"': ({None: "ff", 0: "00"}, []),
    'packed size="3"': ({123: "00123c", -99999: "99999d", 0: "00000c"}, [(100000, "outside")]),
    'packed size="20"': ({10**38 - 1: "0" + "9" * 38 + "c"}, [(10**38, "outside")]),
    'zoned size="3"': ({12: "f0f1f2", -120: "f1f2d0"}, [(1000, "outside")]),
    'ascii size="4"': ({42: "30303432", -42: "2d303432", 9999: "39393939"}, [(-1000, "4 characters")]),
    'ascii size="2" encoding="cp037"': ({-1: "60f1"}, []),
    'ascii size="5" decimals="2"': (
        {Decimal("1.5"): b"01.50".hex(), Decimal("-0.05"): b"-0.05".hex(), Decimal("123.4"): b"123.4".hex(), Decimal(1200): b"01200".hex(), Decimal(12000): b"12000".hex()},
        [(Decimal("123.45"), "5 characters"), (Decimal(120000), "outside"), (Decimal(-12000), "5 characters")],
    ),
    'ascii size="3" decimals="2"': (
        {Decimal("0.25"): b".25".hex(), Decimal("0.5"): b"0.5".hex(), Decimal("-0.5"): b"-.5".hex()},
        [(Decimal("-0.25"), "3 characters")],
    ),
    'packed size="3" scale="2"': (
        {Decimal("-1.5"): "00150d", Decimal("1.2300"): "00123c", 7: "00700c"},
        [(Decimal("0.001"), "more than 2 decimals"), (Decimal(1000), "stored as 100000"), (Decimal("NaN"), "not a number"), (Decimal("1E999999"), "too large"), (Decimal("1E-9999999"), "decimals"), (Decimal("1." + "0" * 90 + "1"), "decimals"), (0.1 + 0.2, "decimals"), ("1", "not a number")],
    ),
    'tbcd size="3"': ({"01234": "1032f4", "*#a": "bafcff", "": "ffffff"}, [("1234567", "7 digits"), ("1f", "character"), ("1+2", "character")]),
    "ipv4": ({"192.0.2.1": "c0000201"}, [("192.0.2", "IPv4"), ("192.0.2.010", "IPv4"), (1, "IPv4")]),
    'ipv4 endian="little" null="0.0.0.0"': ({"192.0.2.1": "010200c0", None: "00000000"}, [("0.0.0.0", "None")]),
    "ipv6": ({"2001:db8::1": "20010db8" + "00" * 11 + "01"}, [("2001:db8::1%eth0", "IPv6")]),
    "mac": ({"00:1b:44:11:3a:b7": "001b44113ab7"}, [("00:1b:44", "MAC")]),
    f"uint8 >{CAUSES}": ({"busy": "11", "18": "12"}, [("16", "read back as 'normal'"), ("bussy", "neither"), ("018", "neither"), ("256", "outside"), (17, "not text")]),
    f'rstring size="1" >{SIDES}': ({"buy": "42", "X": "58"}, [("B", "read back as 'buy'"), ("sell", "has 4 bytes")]),
    'uint16 null="65535"': ({None: "ffff", 1: "0100"}, [(65535, "read back as None")]),
    'int16 null="0" nullFill="0xFF"': ({None: "ffff"}, [(0, "None"), (-1, "None")]),
    'uint32 unit="s" endian="big"': (
        {utc(1970, 1, 2): "00015180", datetime(1970, 1, 1, 1, 0, 1, tzinfo=BERLIN): "00000001"},
        [(datetime(1970, 1, 2), "no time zone"), (utc(1970, 1, 2, 0, 0, 0, 1), "finer"), (utc(1969, 1, 1), "outside"), (date(1970, 1, 2), "not a datetime")],
    ),
    'uint16 unit="d" epoch="1958-01-01"': ({utc(1958, 2, 1): "1f00"}, [(utc(1958, 2, 1, 12), "finer")]),
    'int64 unit="ns"': ({from_nanoseconds(1025): "0104000000000000"}, [(utc(2300, 1, 1), "outside")]),
    'bcd size="6" pattern="%y%m%d%H%M%S" zone="+01:00"': ({utc(2024, 12, 31, 23, 30, 5): "250101003005"}, [(utc(2069, 1, 1), "1969 to 2068"), (utc(2024, 1, 1, 0, 0, 0, 5), "finer")]),
    'packed size="4" pattern="%Y%j"': ({utc(2024, 2, 1): "2024032c"}, [(utc(2024, 2, 1, 1), "finer")]),
    'tbcd size="3" pattern="%y%m%d"': ({utc(2024, 2, 13): "422031"}, []),
    'rstring size="24" pattern="%Y%m%d %H%M%S.%3f%z"': ({datetime(2024, 2, 1, 3, 4, 5, 6000, timezone(-timedelta(minutes=210))): b"20240201 030405.006-0330".hex()}, [(utc(2024, 2, 1, 0, 0, 0, 1), "finer")]),
}  # fmt: skip


def described(name, case, more=""):
    head, _, children = case.partition(">")
    type, _, attributes = head.partition(" ")
    return field(name, type, f"{attributes} {more}", children)


@pytest.fixture(params=CASES, ids=lambda case: case.partition(">")[0])
def case(request, define):
    """The field by itself, and as a list and an optional field, which are written by other code."""
    present = (
        "<condition><cmp op='equal'><field name='n'/><value>2</value></cmp></condition>"
    )
    module = define(structure("one", described("x", request.param)))
    many = define(
        structure(
            "many",
            field("n", "uint8"),
            described("xs", request.param, 'countField="n"'),
            described("x", request.param).replace("</field>", f"{present}</field>"),
        )
    )
    return module, many, *CASES[request.param]


def test_values_give_their_bytes_and_read_back(case):
    module, many, good, _ = case
    for value, expected in good.items():
        data = module.encode(module.OneRecord(value))
        assert data.hex() == expected
        assert list(module.read(data)) == [(value,)]
        data = many.encode(many.build(many.ManyRecord, xs=[value] * 2, x=value))
        assert data.hex() == "02" + expected * 3


def test_values_that_would_not_read_back_are_refused(case, refusal):
    module, many, good, bad = case
    fine = next(iter(good))
    for value, reason in bad:
        error = refusal(module, module.encode, module.OneRecord(value))
        assert (error.structure, error.field) == ("one", "x")
        assert reason in str(error)
        error = refusal(many, many.encode, many.ManyRecord(2, [fine, value], fine))
        assert error.field == "xs[1]"


@pytest.mark.parametrize(
    ("order", "expected"),
    # msb: 101 1 111110 000000, then 20 bits. lsb: the same fields from the lowest bit up.
    [("msb", "bf80123450"), ("lsb", "ed03452301")],
)
def test_bit_fields(define, refusal, order, expected):
    module = define(
        structure(
            "r",
            field("a", "uint8", 'bits="3"'),
            field("b", "boolean", 'bits="1"'),
            field("c", "int8", 'bits="6"'),
            field("", "filler", 'bits="6"'),
            field("d", "uint32", 'bits="20"'),
            field("", "filler", 'bits="4"'),
            attributes=f'bitOrder="{order}"',
        )
    )
    record = module.RRecord(5, True, -2, 0x12345)
    assert module.encode(record).hex() == expected
    small = record._replace(a=np.uint8(5), b=np.True_, c=np.int8(-2))
    assert module.encode(small).hex() == expected
    for name, value in (("a", 8), ("a", -1), ("c", 32), ("c", -33), ("d", 1 << 20)):
        wrong = record._replace(**{name: value})
        assert refusal(module, module.encode, wrong).field == name


def test_a_numpy_integer_may_be_narrower_than_its_field(define):
    module = define(structure("r", field("a", "uint24"), field("b", "int48")))
    record = module.RRecord(np.uint8(5), np.int32(-2))
    assert list(module.read(module.encode(record))) == [(5, -2)]


def test_byte_orders_mix_and_filler_is_zero(define):
    module = define(
        structure(
            "r",
            field("a", "uint16", 'endian="big"'),
            field("", "filler", 'size="2"'),
            field("b", "uint16"),
            field("c", "uint16", 'endian="big"'),
        )
    )
    assert module.encode(module.RRecord(1, 2, 3)).hex() == "0001000002000003"


def test_floats_are_rounded_or_stand_for_their_decimal(define):
    module = define(
        structure("r", field("a", "float32"), field("b", "uint8", 'scale="2"'))
    )
    assert module.encode(module.RRecord(0.1, 0.29)).hex() == "cdcccc3d1d"
