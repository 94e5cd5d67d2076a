"""Bytes worked out from the published rules, in both directions."""

from decimal import Decimal

import pytest

from recordsmith.runtime.times import parse_iso_time

MOMENT = parse_iso_time("2014-02-01T08:30:00.5Z")
MOMENT.machine_id = 7

VECTORS = [
    ("rstring", "x" * 3, "03" + "78" * 3),
    ("rstring", "x" * 127, "7f" + "78" * 127),
    ("rstring", "x" * 128, "80 00000080" + "78" * 128),
    ("rstring", "x" * 1234, "80 000004d2" + "78" * 1234),
    ("boolean", True, "01"),
    ("int8", -1, "ff"),
    ("int16", -2, "ff fe"),
    ("uint16", 513, "02 01"),
    ("int32", -123456, "ff fe 1d c0"),
    ("uint64", 4294967296, "00 00 00 01 00 00 00 00"),
    ("float32", 1.5, "3f c0 00 00"),
    ("float64", -0.1, "bf b9 99 99 99 99 99 9a"),
    ("complex32", 1 - 2j, "3f 80 00 00 c0 00 00 00"),
    ("complex64", 1 - 2j, "3ff0000000000000 c000000000000000"),
    ("decimal32", Decimal(1), "01 00 50 22"),
    ("decimal32", Decimal("-7.50"), "d0 03 30 a2"),
    ("decimal32", Decimal("1234.567"), "e7 d2 24 26"),
    ("decimal32", Decimal(9999999), "ff fc 53 6e"),
    ("decimal32", Decimal("Infinity"), "00 00 00 78"),
    ("decimal32", Decimal("-Infinity"), "00 00 00 f8"),
    ("decimal32", Decimal("NaN"), "00 00 00 7c"),
    ("decimal32", Decimal("sNaN12"), "12 00 00 7e"),
    ("decimal32", Decimal("9.999999E+96"), "ff fc f3 77"),
    ("decimal32", Decimal("1E-101"), "01 00 00 00"),
    ("decimal64", Decimal("-7.50"), "d0 03 00 00 00 00 30 a2"),
    ("decimal64", Decimal("1234567890123456"), "56 8e e2 c1 b9 34 39 26"),
    ("decimal128", Decimal("-7.50"), "d0 03" + "00" * 11 + "80 07 a2"),
    ("rstring", "", "00"),
    ("rstring", "héé", "05 68 c3 a9 c3 a9"),
    ("rstring", "a\udcff", "02 61 ff"),
    ("ustring", "hé", "02 00 68 00 e9"),
    ("ustring", "\U0001f600", "02 d8 3d de 00"),
    ("blob", b"", "00 00 00 00 00 00 00 00"),
    ("blob", b"\xde\xad", "00 00 00 00 00 00 00 02 de ad"),
    ("timestamp", MOMENT, "00 00 00 00 52 ec b0 88 1d cd 65 00 00 00 00 07"),
    ("enum{A,B,C}", "C", "00 00 00 02"),
    ("xml", "<a/>", "01 04 3c 61 2f 3e"),
    ("optional<int16>", None, "00"),
    ("optional<int16>", 5, "01 00 05"),
    ("list<int16>", [1, -1], "02 00 01 ff ff"),
    ("list<list<uint8>>", [[], [7]], "02 00 01 07"),
    ("set<uint8>", {9}, "01 09"),
    ("set<int8>", {-1, 2}, "02 02 ff"),
    ("map<rstring,int32>", {"a": 1}, "01 01 61 00 00 00 01"),
    ("map<uint8,uint8>", {2: 0, 1: 0}, "02 02 00 01 00"),
    ("tuple<int32 a,rstring b>", (55, "ab"), "00 00 00 37 02 61 62"),
    ("rstring[4]", "ab", "02 61 62 00 00 00"),
    ("rstring[256]", "a", "00 01 61" + "00" * 256),
    ("list<uint8>[65536]", [1], "00 00 00 01 01" + "00" * 65535),
    ("list<int16>[3]", [5], "01 00 05 00 00 00 00"),
    ("list<xml>[2]", [], "00 01 00 01 00"),
    ("list<decimal32>[1]", [], "00 00 00 50 22"),
    ("set<uint8>[3]", {9}, "01 09 00 00 01 00 00"),
    ("map<uint8,uint8>[2]", {1: 2}, "01 01 02 00 00 01 00"),
]
# What other writers may send, though we never do.
READ_ONLY = [
    ("set<uint8>[3]", {9}, "01 04 00 09 00 00 01"),
    ("map<uint8,rstring>[2]", {3: "b"}, "01 01 02 61 61 03 01 62 00 01"),
    ("boolean", True, "7f"),
    ("rstring", "a", "ff 00 00 00 01 61"),
    ("rstring[4]", "ab", "02 61 62 00 7a 7a"),
    ("list<rstring>[2]", ["a"], "01 01 61 02 7a 7a"),
    ("xml", "a", "09 01 61"),
    ("optional<uint8>", 5, "02 05"),
    ("map<uint8,uint8>", {1: 2}, "02 01 02 01 03"),
    ("map<list<uint8>,uint8>", [([1], 2)], "02 01 01 02 01 01 03"),
    ("set<list<uint8>>", [[1]], "02 01 01 01 01"),
    ("decimal32", Decimal(999), "ff 03 50 22"),
]


def types_of(vectors):
    return [type for type, _, _ in vectors]


@pytest.mark.parametrize(("type", "value", "wire"), VECTORS, ids=types_of(VECTORS))
def test_writes(module, type, value, wire):
    m = module(f"{type} v")
    payload = m.Serializer(iterate_type_list_count=0).serialize(m.Record(value))
    assert payload == bytes.fromhex("00" + wire)


@pytest.mark.parametrize(
    ("type", "value", "wire"), VECTORS + READ_ONLY, ids=types_of(VECTORS + READ_ONLY)
)
def test_reads(module, type, value, wire):
    m = module(f"{type} v")
    payload = bytes.fromhex("00" + wire)
    for record in (m.deserialize(payload), next(m.read(payload[1:]))):
        assert isinstance(record.v, value.__class__) or value is MOMENT
        if isinstance(value, Decimal):
            assert record.v.as_tuple() == value.as_tuple()
        else:
            assert record.v == value
    if value is MOMENT:
        assert record.v.machine_id == 7


def test_each_pattern_of_three_decimal_digits(module):
    m = module("decimal32 v")
    serialize = m.Serializer(iterate_type_list_count=0).serialize
    declets = {
        555: 0x2D5,
        19: 0x19,
        80: 0x0A,
        99: 0x5F,
        800: 0x0C,
        919: 0xBF,
        980: 0x8E,
    }
    for number, declet in declets.items():
        assert serialize((Decimal(number),))[1:3] == declet.to_bytes(2, "little")
    assert all(m.deserialize(serialize((n,))).v == n for n in range(1000))
