"""Writing FileSink's formats."""

import random
import struct
from decimal import Decimal

import pytest

from recordsmith.generator.spl import parse_tuple
from recordsmith.runtime.times import parse_iso_time
from recordsmith.writers.spl.files import encoder

FORMATS = ["spl-bin", "spl-csv", "spl-txt"]


def written(format, type, *records):
    return encoder(format, parse_tuple(type))(records)


def test_one_record_in_each_format():
    type = "int32 id, rstring s, list<float64> v, blob b"
    record = (7, 'a"b\n', [1, 0.5], b"\xde\xad")
    assert [written(format, type, record, record) for format in FORMATS] == [
        bytes.fromhex(
            "00000007 046122620a 02 3ff0000000000000 3fe0000000000000 0000000000000002 dead"
        )
        * 2,
        b'7,"a\\"b\\n",[1,0.5],dead\n' * 2,
        b'{id=7,s="a\\"b\\n",v=[1,0.5],b=dead}\n' * 2,
    ]


@pytest.mark.parametrize(
    ("type", "value", "text"),
    [
        ("int8", -12, "-12"),
        ("list<boolean>", [True, False], "[true,false]"),
        ('list<enum{A,"b,c"}>', ["A", "b,c"], "[A,b_c]"),
        ("list<float32>", [1, 55.11, 1e20, 1234567], "[1,55.11,1e+20,1234567]"),
        ("list<float64>", [1e-5, 1e15, 0.1 + 0.2], "[1e-05,1e+15,0.30000000000000004]"),
        ("list<float64>", list(map(float, ["-inf", "nan", "-nan"])), "[-inf,nan,-nan]"),
        ("complex32", 1 - 2j, "(1,-2)"),
        ("list<decimal32>", [Decimal("1.24E+50"), Decimal("-inf")], "[1.24E+50,-inf]"),
        ("decimal(5,2)", Decimal("7.50"), "7.50"),
        ("integer(30)", 10**29, "1" + "0" * 29),
        ("rstring", '\\"\0\a\b\t\n\v\f\r', r'"\\\"\0\a\b\t\n\v\f\r"'),
        ("rstring", "\x01\x7f\x9fé\udcff", '"\\u0001\\u007f\\u009fé\udcff"'),
        ("ustring", "€\udcff", '"€\\udcff"'),
        ("xml", "<a/>", '"<a/>"x'),
        ("blob", b"", ""),
        ("timestamp", parse_iso_time("1969-12-31T23:59:59.000000005"), "(-1,5,0)"),
        ("set<int8>[4]", {2, 1}, "{1,2}"),
        ("map<rstring,int8>", {"a": 1, "b": 2}, '{"a":1,"b":2}'),
        ("map<list<int8>,int8>", [([1], 2)], "{[1]:2}"),
        ('tuple<int32 a,rstring "%s=">', (55, "ab"), '{a=55,_s_="ab"}'),
        ("list<optional<int8>>", [None, 1], "[null,1]"),
    ],
)
def test_text_forms(type, value, text):
    expected = f"{text}\n".encode("utf-8", "surrogateescape")
    assert written("spl-csv", f"{type} v", (value,)) == expected


@pytest.mark.parametrize(("type", "code"), [("float32", "f"), ("float64", "d")])
def test_floats_in_text_keep_their_value(type, code):
    noise = struct.iter_unpack(code, random.Random(1).randbytes(8000))
    records = [record for record in noise if record[0] == record[0]]
    lines = written("spl-csv", f"{type} v", *records).split()
    assert [struct.unpack(code, struct.pack(code, float(x))) for x in lines] == records


def test_our_types_are_written_as_the_nearest_of_streams(module):
    moment = parse_iso_time("0001-01-01T00:00:00.000001")
    record = (Decimal("-7.50"), Decimal(10**40), 10**34 - 1, moment)
    data = written(
        "spl-bin",
        "decimal(5,2) a, decimal(60,9) b, integer(40) c, timestamp(us) t",
        record,
    )
    m = module("decimal64 a, decimal128 b, decimal128 c, timestamp t")
    assert list(m.read(data)) == [record]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("uint8", 256),
        ("rstring[1]", "ab"),
        ("integer(40)", 10**34 + 1),
        ("decimal(38,2)", Decimal("1" * 33 + ".01")),
        ("decimal(5,2)", Decimal("1.234")),
    ],
)
def test_a_value_that_does_not_fit_is_named(format, type, value):
    with pytest.raises(ValueError, match="attribute 'amount': expected"):
        written(format, f"int8 id, {type} amount", (1, value))


@pytest.mark.parametrize("format", FORMATS)
def test_no_records(format):
    assert written(format, "int8 a") == b""
