"""The mistakes that `inspect` suggests, and the damage that it does not blame on the definition."""

import struct

import pytest

from support import EXAMPLES, sample
from support.binary import field, structure, structures, tagged, when


@pytest.fixture
def hint(cli):
    def run(document, data):
        output = cli(
            "inspect", ("s.xml", document), ("d.bin", data), "--first-drop", "-n", 1
        )
        assert "DROP" in output
        return output.partition("help: ")[2].partition("\n")[0]

    return run


def sized(call=6, note=3):
    return structures(
        tagged("call", 0xC1, field("body", "blob", f'size="{call}"')),
        tagged("note", 0xC2, field("body", "blob", f'size="{note}"')),
    )


CALL, NOTE = b"\xc1abcdef", b"\xc2xyz"
MIXED = (CALL + CALL + NOTE) * 8


@pytest.mark.parametrize(
    "document, expected",
    [
        (sized(call=4), "`call` (s.xml:2) is 2 bytes too short"),
        (sized(call=7), "`call` (s.xml:2) is 1 byte too long"),
        (sized(note=6), "`note` (s.xml:3) is 3 bytes too long"),
    ],
)
def test_a_structure_of_the_wrong_size(hint, document, expected):
    assert hint(document, MIXED).startswith(expected)


def test_of_two_sizes_that_parse_the_one_that_loses_no_record_wins(hint):
    # One byte more would also do: each meter's number holds the tag of a reading.
    document = (EXAMPLES / "tutorial/structure.xml").read_bytes()
    longer = document.replace(
        b'<field name="cause"', b'<field type="filler" size="2"/><field name="cause"'
    )
    assert "is 2 bytes too long" in hint(
        longer, (EXAMPLES / "tutorial/readings.bin").read_bytes()
    )


def test_a_file_of_one_record(hint):
    assert "`call` (s.xml:2) is 2 bytes too long" in hint(sized(call=8), CALL)
    assert "`call` (s.xml:2) is 1 byte too short" in hint(sized(call=5), CALL)


def test_a_base_of_the_wrong_size(hint):
    document = structures(
        structure("head", field("tag", "uint8"), field("id", "uint8")),
        structure(
            "call", when("tag", 0xC1), field("x", "uint32"), attributes='base="head"'
        ),
        structure(
            "note", when("tag", 0xC2), field("x", "uint8"), attributes='base="head"'
        ),
    )
    assert "look at their base" in hint(document, MIXED)


def test_damage_is_not_blamed_on_the_definition(hint):
    assert "seems to have lost 2 bytes" in hint(sized(), MIXED + CALL[:-2] + MIXED)
    assert "these bytes are damage" in hint(sized(), MIXED + b"\x99abc" + MIXED)
    assert "No other `note` confirms it" in hint(sized(), NOTE[:-1] + CALL * 9)
    assert hint(sized(), MIXED + CALL[:-2]) == ""
    assert hint(sized(), bytes(range(150))) == ""


def test_the_byte_order_of_a_tag(hint):
    document = structures(
        structure("a", when("tag", 0x0102), field("tag", "uint16"), field("x", "uint8"))
    )
    assert hint(document, b"\1\2\0" * 5).startswith(
        'the other byte order would match for `tag` (s.xml:2): try endian="big"'
    )
    assert "byte order" not in hint(document, b"\2\1\0" * 5 + b"\1\2\0")


def test_the_byte_order_of_two_fields(hint):
    fields = (
        field("tag", "uint16"),
        field("n", "uint16"),
        field("x", "blob", 'sizeField="n"'),
    )
    document = structures(
        structure("a", when("tag", 0x0102), *fields), attributes='endian="big"'
    )
    data = struct.pack("<HH3s", 0x0102, 3, b"abc") * 5
    assert 'for all fields: try endian="little"' in hint(document, data)


def framed(length="", size=4):
    head = f'<length field="n" {length}/>' + field("n", "uint8") + field("tag", "uint8")
    body = field("x", "blob", f'size="{size}"')
    return structures(
        structure("head", head),
        structure("a", when("tag", 7), body, attributes='base="head"'),
    )


@pytest.mark.parametrize(
    "document, expected",
    [
        (
            framed(size=3),
            "is 1 byte too short: its length says 6, and its fields add up to 5",
        ),
        (
            framed(size=6),
            "is 2 bytes too long: its length says 6, and its fields add up to 8",
        ),
        (
            framed('counts="rest"'),
            "each record is 1 byte shorter than `n` + 1: check `counts`",
        ),
    ],
)
def test_a_length_that_disagrees(hint, document, expected):
    assert expected in hint(document, b"\6\7abcd" * 9)


@pytest.mark.parametrize(
    "example, data, edits, expected",
    [
        ("itch50", "itch50/framed.itch", {'endian="big"': ""}, "other byte order"),
        (
            "jpss",
            "ccsds/jpss1_geolocation.bin",
            {'endian="big"': ""},
            "other byte order",
        ),
        (
            "jpss",
            "ccsds/jpss1_geolocation.bin",
            {'adjust="7"': 'adjust="6"'},
            "`adjust`",
        ),
        (
            "ccsds",
            "ccsds/cygnss_mixed.bin",
            {'adjust="7"': 'adjust="6"'},
            "1 byte longer",
        ),
        (
            "netflow5",
            "netflow5/two_routers.bin",
            {'endian="big"': ""},
            "other byte order",
        ),
        *(
            (
                "netflow5",
                "netflow5/small_datagrams.bin",
                {' size="48"': "", 'size="2"': f'size="{size}"'},
                text,
            )
            for size, text in (
                (1, "`flow` (s.xml:18) is 1 byte too short"),
                (4, "`flow` (s.xml:18) is 2 bytes too long"),
            )
        ),
    ],
)
def test_mistakes_against_real_files(hint, example, data, edits, expected):
    document = (EXAMPLES / example / "structure.xml").read_text()
    for old, new in edits.items():
        assert old in document
        document = document.replace(old, new)
    assert expected in hint(document.encode(), sample(f"binary/{data}").read_bytes())


def in_blocks(call):
    return f"""<structures>
<structure name="block" when="magic == 0xB10C"><field name="magic" type="uint16"/>
  <field name="size" type="uint8"/><field name="body" size="size" records="message"/></structure>
<structure name="message"><field name="tag" type="uint8"/></structure>
<structure name="call" base="message" when="tag == 0xC1"><field name="a" type="blob" size="{call}"/></structure>
<structure name="note" base="message" when="tag == 0xC2"><field name="b" type="blob" size="3"/></structure>
</structures>""".encode()


def test_a_wrong_size_in_a_container(hint):
    block = b"\x0c\xb1\x12" + CALL + CALL + NOTE
    assert hint(in_blocks(4), block * 3) == (
        "`call` (s.xml:5) is 2 bytes too short: with 2 more, the rest of the container parses"
    )


def test_a_container_of_the_wrong_size_is_blamed_and_not_its_last_record(hint):
    block = b"\x0c\xb1\x12" + CALL + CALL + NOTE + b"\0\0"
    assert hint(in_blocks(6), block * 3).startswith(
        "`block` (s.xml:2) is 2 bytes too short"
    )


def test_a_wrong_byte_order_in_a_capture(cli):
    document = (EXAMPLES / "netflow5/structure.xml").read_bytes()
    cli(
        "sample", ("right.xml", document), "--carrier", "pcap", "-n", 30, "-o", "d.pcap"
    )
    wrong = "s.xml", document.replace(b'endian="big"', b'endian="little"')
    output = cli("inspect", wrong, "d.pcap", "--carrier", "pcap", "--first-drop")
    assert "help: the other byte order would match" in output
    assert "--carrier" not in output


@pytest.mark.parametrize(
    "example, is_told", [("netflow5", True), ("utmp", True), ("pcap", False)]
)
def test_a_capture_needs_a_carrier_unless_the_definition_is_one_of_captures(
    cli, example, is_told
):
    netflow = EXAMPLES / "netflow5/structure.xml"
    cli("sample", netflow, "--carrier", "pcap", "-n", 30, "-o", "d.pcap")
    output = cli("inspect", EXAMPLES / example / "structure.xml", "d.pcap")
    assert ("add `--carrier pcap`" in output) == is_told


@pytest.mark.parametrize(
    "spare, verdict", [(1, "1 byte too short"), (6, "4 bytes too long")]
)
def test_announced_records_of_the_wrong_size_in_a_capture(cli, spare, verdict):
    right = EXAMPLES / "netflow5/structure.xml"
    cli("sample", right, "--carrier", "pcap", "-n", 30, "-o", "d.pcap")
    wrong = right.read_text("utf-8").replace(' size="48"', "")
    wrong = wrong.replace(
        '"pad2" type="filler" size="2"', f'"pad2" type="filler" size="{spare}"'
    )
    output = cli(
        "inspect",
        ("s.xml", wrong.encode()),
        "d.pcap",
        "--carrier",
        "pcap",
        "--first-drop",
        "-n",
        1,
    )
    assert f"is {verdict}" in output.partition("help: `flow`")[2]
