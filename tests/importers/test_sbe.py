"""SBE schemas, on messages that `struct` and other libraries write and read."""

from decimal import Decimal
from functools import cache
from random import Random
from struct import pack

import pytest

import recordsmith

from support import EXAMPLES, sample
from support.captures import frame, ipv4, pcap, udp
from support.importing import imported, plain_rows, refusal

MARKET = EXAMPLES / "sbe" / "market.xml"
HEADER = ("blockLength", "templateId", "schemaId", "version")


def composite(name, **members):
    types = (f'<type name="{k}" primitiveType="{v}"/>' for k, v in members.items())
    return f'<composite name="{name}">{"".join(types)}</composite>'


USUAL = (
    composite("messageHeader", **dict.fromkeys(HEADER, "uint16"))
    + composite("groupSizeEncoding", blockLength="uint16", numInGroup="uint8")
    + composite("text", length="uint8", varData="char")
    + composite("bytes", length="uint8", varData="uint8")
)


@pytest.fixture
def schema(tmp_path):
    """The types are on line 2, and the members of the message `M` on line 4."""

    def write(members, types="", order="littleEndian"):
        path = tmp_path / "schema.xml"
        path.write_text(
            f'<messageSchema id="7" byteOrder="{order}"><types>{USUAL}\n{types}\n'
            f'</types><message name="M" id="1">\n{members}\n</message></messageSchema>'
        )
        return path

    return write


def field(name, type, more=""):
    return f'<field name="{name}" type="{type}" {more}/>'


def message(block, rest=b"", version=0, template=1, order="<"):
    return pack(f"{order}4H", len(block), template, 7, version) + block + rest


def values(path, data, *names):
    rows, drops = plain_rows(recordsmith.load(imported(path)), data)
    assert not drops
    return [tuple(row[name] for name in names) for row in rows]


@cache
def market(framing, **options):
    return recordsmith.load(imported(MARKET, "--framing", framing), **options)


def trade(version=1, extra=b""):
    stems = pack("<H", 500) if version else b""
    return message(b"TULIP\0" + pack("<iB", 42, 2) + stems + extra, version=version)


@pytest.mark.parametrize("order", ["<", ">"])
def test_kinds_of_type(schema, order):
    types = """
    <set name="Flags" encodingType="uint16"><choice name="high">9</choice><choice name="low">0</choice></set>
    <type name="Maybe" primitiveType="char" presence="optional" nullValue="0"/>
    <enum name="Kind" encodingType="Maybe"><validValue name="Zero">0</validValue></enum>
    <type name="Venue" primitiveType="char" presence="constant">it's &lt;X&gt;</type>
    <type name="Pair" primitiveType="int16" length="2" presence="optional"/>
    <composite name="Lots"><type name="mantissa" primitiveType="int8" presence="optional"/>
      <type name="exponent" primitiveType="int8" presence="constant">2</type></composite>
    <composite name="Loose"><type name="mantissa" primitiveType="int8"/>
      <type name="exponent" primitiveType="int8" offset="2"/></composite>"""
    uses = {"flags": "Flags", "kind": "Kind", "venue": "Venue", "pair": "Pair"}
    uses |= {"lots": "Lots", "loose": "Loose"}
    members = "".join(field(*it) for it in uses.items())
    members += field("fixed", "Kind", 'presence="constant" valueRef="Kind.Zero"')
    members += field("ratio", "float", 'presence="optional" offset="12"')
    path = schema(members, types, "bigEndian" if order == ">" else "littleEndian")
    blocks = [
        pack(f"{order}Hc2hbbxbxf", 0x200, b"0", 1, -2, 3, 4, -5, 0.5),
        pack(f"{order}Hc2hbbxbxf", 1, b"\0", -32768, 7, -128, 0, 0, float("nan")),
    ]
    data = b"".join(message(it, order=order) for it in blocks)
    first, second = values(path, data, *uses, "fixed", "ratio")
    loose = {"mantissa": 4, "exponent": -5}
    flags = {"low": False, "high": True}
    assert first == (flags, "Zero", "it's <X>", [1, -2], 300, loose, "Zero", 0.5)
    assert second[:2] == ({"low": True, "high": False}, None)
    assert (second[3], second[4], second[7]) == ([None, 7], None, None)


def test_older_and_newer_messages(schema):
    path = schema(f"""{field("a", "uint8")}{field("padded", "uint8", 'sinceVersion="2"')}
      {field("version", "uint8")}{field("c", "uint8", 'sinceVersion="1" offset="4"')}
      <group name="g">{field("x", "uint8")}{field("y", "uint8", 'sinceVersion="2"')}
        <group name="h" sinceVersion="1">{field("z", "uint8")}</group></group>
      <data name="note" type="text"/><data name="raw" type="bytes" sinceVersion="2"/>""")
    data = message(b"\1\0\2", bytes.fromhex("0100 02 05 06 0141"))
    data += message(b"\1\0\2\0\3", bytes.fromhex("0100 01 05 0100 01 09 00"), 1)
    data += message(
        b"\1\7\2\0\3??", bytes.fromhex("0300 01 0506ff 0200 01 09ff 00 01ee"), 3
    )
    data += message(b"\1\7\2\0\3", bytes.fromhex("0000 00 00 00"), 2)
    found = values(path, data, "padded", "version", "c", "note", "raw", "g")
    assert [it[:5] for it in found] == [
        (None, 2, None, "A", None),
        (None, 2, 3, "", None),
        (7, 2, 3, "", b"\xee"),
        (7, 2, 3, "", b""),
    ]
    assert [[(e["x"], e["y"], e["h"]) for e in it[5]] for it in found] == [
        [(5, None, None), (6, None, None)],
        [(5, None, [{"z": 9}])],
        [(5, 6, [{"z": 9}])],
        [],
    ]


def test_a_constant_has_no_bytes_in_any_version(schema):
    members = field("a", "uint8") + field("b", "uint8", 'sinceVersion="1"')
    members += field("c", "C", 'presence="optional"')
    path = schema(
        members, '<type name="C" primitiveType="char" presence="constant">x</type>'
    )
    data = message(b"\1") + message(b"\1\2", version=1)
    assert values(path, data, "a", "b", "c") == [(1, None, "x"), (1, 2, "x")]


def test_data_on_a_field_and_a_space_for_null(schema):
    types = """<type name="Key" primitiveType="char" length="3"/>
    <type name="Code" primitiveType="char" presence="optional" nullValue=" "/>"""
    path = schema(field("k", "Key", 'semanticType="data"') + field("c", "Code"), types)
    assert values(path, message(b"a\0b "), "k", "c") == [(b"a\0b", None)]


def test_an_empty_group_may_have_any_block_length():
    data = message(b"ROSE\0\0", pack("<HB", 0, 0), template=2)
    assert [it.levels for it in market("none").read(data)] == [[]]


def test_a_group_whose_fields_are_all_newer(schema):
    newer = field("x", "uint8", 'sinceVersion="1"')
    data = message(b"", bytes.fromhex("0100 01 05"), 1) + message(b"", b"\0\0\0")
    assert values(schema(f'<group name="g">{newer}</group>'), data, "g") == [
        ([{"x": 5}],),
        ([],),
    ]


def test_without_framing_an_unknown_message_is_a_drop_and_the_rest_is_read():
    data = trade(0) + message(b"abc", template=9) + trade() + trade(2, b"new")
    rows, drops = plain_rows(market("none"), data)
    assert [(it["price"], it["stems"]) for it in rows] == [
        (Decimal("0.42"), stems) for stems in (None, 500, 500)
    ]
    assert [(it.offset, it.length) for it in drops] == [(19, 11)]


def test_a_block_too_short_for_its_version_is_a_drop():
    short = message(b"TULIP\0" + pack("<iB", 42, 2), version=1)
    rows, drops = plain_rows(market("none"), short + trade())
    assert (len(rows), [it.reason for it in drops]) == (1, ["bad-length"])


MIXED = (trade(0), message(b"abc", template=9), trade(2) + b"a newer group")


def test_sofh():
    data = b"".join(pack(">IH", len(it) + 6, 0xEB50) + it for it in MIXED)
    rows, drops = plain_rows(market("sofh"), data)
    assert ([it["stems"] for it in rows], drops) == ([None, 500], [])


def packet(number):
    messages = (pack("<H", len(it) + 2) + it for it in MIXED)
    return pack("<IQ", number, 10**18) + b"".join(messages)


def test_mdp3_alone_and_in_a_capture():
    rows, drops = plain_rows(market("mdp3"), packet(5))
    assert [(it["MsgSeqNum"], it["stems"]) for it in rows] == [(5, None), (5, 500)]
    assert (rows[0]["SendingTime"], drops) == (10**18, [])
    capture = pcap([frame(ipv4(udp(packet(n)))) for n in (5, 6)])
    rows, drops = plain_rows(market("mdp3", carrier="pcap"), capture)
    assert ([it["MsgSeqNum"] for it in rows], drops) == ([5, 5, 6, 6], [])


def test_mdp3_packets_without_their_bounds_are_not_lost_silently():
    second = packet(len(packet(0)))  # its number reads as the size of a message
    assert plain_rows(market("mdp3"), packet(5) + second)[1]


def test_includes(schema, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.xml").write_text('<include href="b%20c.xml"/>')
    (tmp_path / "more/b c.xml").write_text('<type name="T" primitiveType="int8"/>')
    include = (
        '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="more/a.xml"/>'
    )
    assert values(schema(field("t", "T"), include), message(b"\xff"), "t") == [(-1,)]


@pytest.mark.parametrize(
    ("members", "types", "words", "line"),
    [
        (field("a", "uint88"), "", "there is no type `uint88`", 4),
        (field("a", "int16") + field("b", "int8", 'offset="1"'), "", "is inside", 4),
        ('<data name="d" type="text"/>' + field("a", "int8"), "", "come first", 4),
        ('<data name="d" type="uint8"/>', "", "`length` and `varData`", 4),
        (field("a", "int8") * 2, "", "`a`", 4),
        (field("a", "C"), '<composite name="C"><ref name="c" type="C"/></composite>', "holds itself", 2),
        (field("a", "T"), '<type name="T" primitiveType="char" characterEncoding="Shift_JIS"/>', "shift_jis", 4),
        (field("a", "T"), '<type name="T" primitiveType="char" characterEncoding="UTF-16"/>', "`UTF-16LE`", 2),
        (field("a", "int32", 'alignment="4"'), "", "`alignment`", 4),
        (f'<group name="g" alignment="8">{field("a", "int8")}</group>', "", "`alignment`", 4),
        (field("a", "groupSizeEncoding", 'presence="constant"'), "", "no constant value", 4),
        ("", '<include href="file:///types.xml"/>', "the include of the URL", 2),
        ("", '<include href="schema.xml"/>', "includes itself", 2),
        ("", '<include href="absent.xml"/>', "there is no file", 2),
    ],
)  # fmt: skip
def test_refusals(schema, members, types, words, line):
    text = refusal(schema(members, types))
    assert words in text
    assert f"schema.xml:{line}\n" in text


def test_the_public_schemas_import():
    for path in sample("schemas/sbe").glob("*.xml"):
        assert b"<structure " in imported(path)


def test_groups_that_the_package_sbe_writes():
    sbe = pytest.importorskip("sbe")
    with MARKET.open("rb") as file:
        theirs = sbe.Schema.parse(file)
    levels = [(-5, "Buy", 1), (12345, "Sell", 65000)]
    entries = [
        {"price": {"mantissa": cents, "exponent": -2}, "side": side, "stems": stems}
        for cents, side, stems in levels
    ]
    data = theirs.encode(
        theirs.messages[2], {"product": "ROSE", "levels": entries}, {"blockLength": 6}
    )
    (book,) = market("none").read(data)
    assert book.product == "ROSE"
    assert [(it.price * 100, it.side, it.stems) for it in book.levels] == levels


def test_ilink_equals_sbedecoder(tmp_path):
    """On random blocks of the messages that have no groups or data."""
    sbedecoder = pytest.importorskip("sbedecoder")
    path, random = sample("schemas/sbe/ilinkbinary.xml"), Random(0)
    theirs, compared = sbedecoder.SBESchema(), 0
    theirs.parse(str(path))
    for it in theirs.messages[4::5]:
        kind = theirs.get_message_type(int(it["id"]))
        if kind.groups or "Credentials" in str(it) or "Negotiat" in it["name"]:
            continue
        block = bytes(random.choices(range(65, 91), k=kind.schema_block_length))
        data = pack("<4H", len(block), int(it["id"]), 8, 5) + block
        module = recordsmith.load(imported(path, "--root", it["name"]))
        (row,), _ = plain_rows(module, data)
        for each in sbedecoder.SBEMessage.parse_message(theirs, data).fields:
            ours = row.get(each.original_name)
            if type(ours) in (int, str) and not hasattr(each, "enum_values"):
                assert str(ours) == str(each.value), each.name
                compared += 1
            elif isinstance(ours, Decimal):
                assert float(ours) == pytest.approx(each.value)
    assert compared > 50
