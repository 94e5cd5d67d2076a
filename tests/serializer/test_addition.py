"""`--serializer` on binary and text parsers."""

import struct
from datetime import UTC, date, datetime

import pytest

import recordsmith

from support import EXAMPLES


def structure(name, tag, fields):
    test = f'<cmp op="equal"><field name="tag"/><value>{tag}</value></cmp>'
    return (
        f'<structure name="{name}"><condition>{test}</condition>'
        f'<field name="tag" type="uint8"/>{fields}</structure>'
    )


def structures(*parts):
    return f'<structures endian="big">{"".join(parts)}</structures>'.encode()


SHORT = '<field name="n" type="uint16"/>'
SEVERAL = structures(
    structure("one", 1, SHORT),
    structure("twin", 2, SHORT),
    structure("named", 3, '<field name="user-name" type="rstring" size="2"/>'),
)
OURS = structures(
    structure(
        "ours",
        1,
        '<field name="price" type="int16" scale="2"/>'
        '<field name="wide" type="uint128"/>'
        '<field name="start" type="uint32" unit="s"/>',
    )
)
TEXT = b"""<text format="csv">
  <field name="name" type="rstring"/>
  <field name="age" type="optional&lt;uint8>"/>
  <field name="height" type="float32"/>
</text>"""


def test_a_mapped_parser():
    folder = EXAMPLES / "cdr"
    m = recordsmith.load(
        folder / "structure.xml", mapping=folder / "mapping.xml", serializer=True
    )
    records = list(m.read(folder / "calls.bin"))
    payloads = m.Serializer().serialize_many(records)
    assert b"uint64 id,uint8 kind," in payloads[0]
    assert payloads[1].startswith(struct.pack(">xQB", records[1].id, records[1].kind))
    assert m.deserialize_many(payloads) == records


def test_a_text_parser():
    m = recordsmith.load(TEXT, serializer=True)
    records = list(m.read(b"name,age,height\nAda,36,1.5\nBob,,1.7\n"))
    payloads = m.Serializer().serialize_many(records)
    assert payloads == [
        b"\x2frstring name,optional<uint8> age,float32 height\3Ada\1\x24\x3f\xc0\0\0",
        b"\0\3Bob\0\x3f\xd9\x99\x9a",
    ]
    assert m.deserialize_many(payloads) == records


def test_our_types_come_back_as_they_were_and_reach_a_vendor_document(module):
    m = recordsmith.load(OURS, serializer=True)
    (record,) = m.read(b"\1\xfd\x12" + (10**33).to_bytes(16, "big") + b"\0\0\0\x3c")
    payload = m.Serializer().serialize(record)
    back = m.deserialize(payload)
    assert back == record
    assert (str(back.price), repr(back.wide)) == ("-7.50", "1" + "0" * 33)
    receiver = module("uint8 tag, decimal64 price, decimal128 wide, timestamp start")
    assert receiver.deserialize(payload) == record
    with pytest.raises(m.SerializeError, match=r"'wide'.*decimal128 holds 34"):
        m.Serializer().serialize(record._replace(wide=2**127))
    finer = receiver.Serializer().serialize(record._replace(price=record.price / 100))
    with pytest.raises(m.DeserializeError, match=r"'price'.*2 decimals, found -0.075"):
        m.deserialize(finer)


def test_several_classes_are_told_apart_by_their_type_lists():
    m = recordsmith.load(SEVERAL, serializer=True)
    one, twin, named = m.read(b"\1\0\5\2\0\6\3ab")
    serializer = m.Serializer()
    payloads = serializer.serialize_many([one, twin, named])
    assert payloads[2] == b"\x1buint8 tag,rstring user_name\3\2ab"
    assert repr(m.deserialize(payloads[2])) == "NamedRecord(tag=3, user_name='ab')"
    assert repr(m.deserialize(payloads[1], m.TwinRecord)) == "TwinRecord(tag=2, n=6)"
    with pytest.raises(m.DeserializeError, match=r"one of OneRecord, TwinRecord$"):
        m.deserialize(payloads[0])
    with pytest.raises(m.DeserializeError, match="has no type list; pass record_class"):
        m.deserialize(b"\0\1\0\5")
    with pytest.raises(m.TypeListError, match="at attribute 3: expected nothing more"):
        m.deserialize(b"\x22uint8 tag,rstring user_name,int8 x")
    with pytest.raises(m.SerializeError, match="tuple is no record class"):
        serializer.serialize((1, 5))
    for length in range(len(payloads[2])):
        with pytest.raises(m.DeserializeError):
            m.deserialize(payloads[2][:length])


def test_a_type_that_only_the_data_knows_is_refused():
    with pytest.raises(recordsmith.DefinitionError, match="lists the columns"):
        recordsmith.generate("zeek", serializer=True)


@pytest.mark.parametrize("definition", [SEVERAL, OURS], ids=["several", "ours"])
def test_the_module_stays_clean(definition, check_module):
    check_module(recordsmith.generate(definition, serializer=True).source)


def test_a_datetime_is_not_cut_to_a_date():
    document = b'<text format="csv"><field name="day" type="date"/></text>'
    module = recordsmith.load(document, serializer=True)
    serialize, day = module.Serializer().serialize, date(2024, 1, 2)
    assert module.deserialize(serialize((day,))) == (day,)
    with pytest.raises(module.SerializeError, match="'day': expected a date"):
        serialize((datetime(2024, 1, 2, 23, tzinfo=UTC),))
