"""Type lists, the sequence, selections and errors."""

import pickle
from datetime import datetime
from decimal import Decimal

import pytest

PERSON = "rstring firstName, rstring lastName, uint8 age"
ADA = ("Ada", "Lovelace", 36)
VALUES = bytes.fromhex("03 41 64 61 08 4c 6f 76 65 6c 61 63 65 24")
HEADER = b"\x2crstring firstName,rstring lastName,uint8 age"


def listed(payloads):
    return [number for number, payload in enumerate(payloads) if payload[0]]


def test_defaults(module):
    m = module(PERSON)
    serializer = m.Serializer()
    payloads = serializer.serialize_many([m.Record(*ADA)] * 201)
    assert payloads[:2] == [HEADER + VALUES, b"\0" + VALUES]
    assert listed(payloads) == [0, 100, 200]
    assert serializer.sequence == 201
    assert serializer.serialize(ADA, type_list=True) == HEADER + VALUES
    assert m.deserialize_many(payloads) == [m.Record(*ADA)] * 201


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"iterateTypeListCount": "0"}, []),
        ({"iterateTypeListCount": "3u"}, [0, 3]),
        ({"iterateTypeListCount": "0", "activateTypeList": "true"}, [0, 1, 2, 3, 4]),
        ({"iterateTypeListCount": "4", "activateTypeList": "flag"}, [0, 1, 2, 4]),
    ],
)
def test_when_the_type_list_is_sent(module, attributes, expected):
    m = module("rstring s, boolean flag", **attributes)
    records = [
        ("", False),
        ("", True),
        ("\udcff", True),
        ("\udcff", False),
        ("", False),
    ]
    assert listed(m.Serializer().serialize_many(records)) == expected


def test_a_serializer_can_go_on_from_a_sequence(module):
    serializer = module(PERSON).Serializer(sequence=99)
    assert listed(serializer.serialize_many([ADA] * 3)) == [1]


def test_a_source_that_fails_leaves_the_sequence(module):
    serializer = module(PERSON).Serializer()
    with pytest.raises(ZeroDivisionError):
        serializer.serialize_many(ADA for n in (1, 0) if 1 / n)
    assert serializer.sequence == 0


def test_selection(module):
    m = module(PERSON, inputAttributes="firstName, age", activateTypeList="true")
    payload = m.Serializer().serialize(m.Record(*ADA))
    assert payload == b"\x1brstring firstName,uint8 age\x03Ada\x24"
    assert m.deserialize(payload)._asdict() == {"firstName": "Ada", "age": 36}
    with pytest.raises(m.SerializeError, match="'age'"):
        m.Serializer().serialize(("Ada", None, 256))


def test_another_order_of_all_attributes_gives_the_record_back(module):
    m = module("uint8 a, uint8 b", inputAttributes="b,a")
    payload = m.Serializer().serialize(m.Record(1, 2))
    assert payload == b"\x0fuint8 b,uint8 a\x02\x01"
    assert repr(m.deserialize(payload)) == "Record(a=1, b=2)"


def test_spelling_of_the_type_list(module):
    m = module(
        "tuple< map<int8, rstring [8]> [4] class, optional<enum{ A, B }> $e,"
        ' set<tuple<xml x, ustring u>> "a b", blob a_b>'
    )
    assert m.TYPE_LIST == (
        "map<int8,rstring[8]>[4] class,optional<enum{A,B}> $e,"
        "set<tuple<xml x,ustring u>> a_b_2,blob a_b"
    )


def test_attributes_may_have_the_names_of_locals_and_builtins(module):
    names = "data at n len record tuple self head payload Record struct type".split()  # noqa: SIM905
    m = module(",".join(f"rstring {name}" for name in names))
    assert m.deserialize(m.Serializer().serialize(m.Record(*names))) == tuple(names)


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_any_buffer_is_a_payload(module, kind):
    assert module(PERSON).deserialize(kind(HEADER + VALUES)) == ADA


@pytest.mark.parametrize("head", [b"\x80\0\0\0\0", b"\x80\0\0\0" + HEADER])
def test_the_long_form_of_the_type_lists_size(module, head):
    assert module(PERSON).deserialize(head + VALUES) == ADA


def test_a_different_type_list_is_shown(module):
    m = module("rstring firstName, map<int8,int8> lastName, uint8 age")
    with pytest.raises(m.TypeListError) as caught:
        m.deserialize(HEADER + VALUES)
    assert str(caught.value) == (
        "offset 0: the type list differs at attribute 2: "
        "expected 'map<int8,int8> lastName', found 'rstring lastName'\n"
        "  expected: 'rstring firstName,map<int8,int8> lastName,uint8 age'\n"
        "  found:    'rstring firstName,rstring lastName,uint8 age'"
    )
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.attribute, copy.found) == ("lastName", HEADER[1:].decode())


def test_a_longer_type_list_is_shown_as_harmless_text(module):
    m = module("uint8 a")
    with pytest.raises(m.TypeListError, match=r"nothing more, found '\\x1b\[2J'"):
        m.deserialize(b"\x0cuint8 a,\x1b[2J\0")


def test_trailing_bytes(module):
    m = module(PERSON)
    payloads = [b"\0" + VALUES, b"\0" + VALUES + b"xy"]
    with pytest.raises(m.DeserializeError) as caught:
        m.deserialize_many(payloads)
    assert str(caught.value) == (
        "payloads[1]: offset 15: 2 trailing bytes after the last attribute"
    )
    assert m.deserialize_many(payloads, allow_trailing=True) == [ADA, ADA]


@pytest.mark.parametrize(
    ("type", "wire", "offset", "attribute", "cause"),
    [
        ("uint8 a", "", 0, "", "the payload is empty"),
        ("uint8 a", "05 61", 0, "", "type list: the payload is cut short"),
        ("uint8 a, uint32 b", "00 01 0000", 2, "b", "needs 4 or more bytes, found 2"),
        ("rstring s", "00 05 61", 1, "s", "size 5 needs 6 or more bytes, found 2"),
        ("blob b", "00 ffffffffffffffff", 1, "b", "size 18446744073709551615"),
        ("list<rstring> l", "00 80 ffffffff 00", 1, "l", "4294967295 items"),
        ("map<int8,int8> m", "00 80 7fffffff", 1, "m", "2147483647 items"),
        ("uint8 a, enum{A,B} e", "00 00 00000002", 2, "e", "index 2 is above 1"),
        ("rstring[2] s", "00 03 616161", 1, "s", "count 3 is above the bound 2"),
        ("set<int8>[1] s", "00 02 00 01", 1, "s", "count 2 is above the bound 1"),
        ("timestamp t", "00" + "7f" * 8 + "00" * 8, 1, "t", "the years 1 to 9999"),
        ("timestamp t", "00" + "00" * 8 + "7f" * 8, 1, "t", "a second or more"),
        (
            "list<tuple<int8 a,optional<ustring> u>> l",
            "00 02 0100 0101 0200",
            6,
            "l[1].u",
            "cut short",
        ),
    ],
)
def test_damage_is_placed(module, type, wire, offset, attribute, cause):
    m = module(type)
    with pytest.raises(m.DeserializeError, match=cause) as caught:
        m.deserialize(bytes.fromhex(wire))
    assert (caught.value.offset, caught.value.attribute) == (offset, attribute)
    assert str(caught.value).startswith(f"offset {offset}")
    assert attribute in str(caught.value)


@pytest.mark.parametrize(
    ("type", "value", "path", "expected"),
    [
        ("uint8", 256, "", "an integer from 0 to 255, found 256"),
        ("uint8", -1, "", "an integer from 0 to 255, found -1"),
        ("uint8", 1.5, "", "an integer"),
        pytest.param("uint8", 10**5000, "", "an integer", id="huge"),
        ("int64", 1 << 63, "", "an integer from -9223372036854775808"),
        ("float32", 1e39, "", "a number within the range of float32"),
        ("complex32", 1e39j, "", "a complex number"),
        ("boolean", "false", "", "True or False"),
        ("boolean", None, "", "True or False"),
        ("decimal32", Decimal("1.2345678"), "", "a Decimal of at most 7 digits"),
        ("decimal32", Decimal("1E+97"), "", "a Decimal"),
        ("decimal32", Decimal("1E-102"), "", "a Decimal"),
        ("decimal32", 0.5, "", "a Decimal"),
        ("rstring", "\ud800", "", "a str that UTF-8 can encode"),
        ("rstring", None, "", "a str"),
        ("rstring[4]", "ééé", "", "a str of at most 4 bytes"),
        ("blob", 3, "", "bytes"),
        ("timestamp", datetime(2020, 1, 1), "", "a datetime with a time zone"),
        ("enum{A,B,C}", "D", "", "one of 'A', 'B', 'C', found 'D'"),
        ("optional<int16>", 1 << 15, "", "an integer"),
        ("list<int16>[3]", [1, 2, 3, 4], "", "a list of at most 3 items"),
        ("list<rstring>", "abc", "", "a list"),
        ("set<uint8>", iter([1]), "", "a set"),
        ("list<list<uint8>>", [[], [1, 300]], "[1][1]", "an integer"),
        ("map<rstring,int32>", {"a": None}, "[0].value", "an integer"),
        ("map<float32,int8>", {0.1: 1, 0.1 + 1e-12: 2}, "", "a map"),
        ("tuple<rstring a,rstring b>", {"a": "", "b": ""}, "", "a tuple of 2 values"),
        ("tuple<int32 a,rstring b>", (1,), "", "a tuple of 2 values"),
        ("tuple<int32 a,rstring b>", (1, 2), ".b", "a str"),
    ],
)
def test_values_that_do_not_fit(module, type, value, path, expected):
    m = module(f"{type} v")
    with pytest.raises(m.SerializeError) as caught:
        m.Serializer().serialize(m.Record(value))
    assert caught.value.attribute == f"v{path}"
    assert str(caught.value).startswith(f"attribute 'v{path}': expected {expected}")


def test_a_failure_leaves_the_sequence_alone(module):
    m = module(PERSON)
    serializer = m.Serializer()
    with pytest.raises(m.SerializeError, match=r"records\[1\]: attribute 'age'"):
        serializer.serialize_many([ADA, ("", "", 300)])
    assert serializer.serialize(ADA) == HEADER + VALUES
