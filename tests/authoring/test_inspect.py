"""`recordsmith inspect` on the terminal."""

import gzip
import struct
import tracemalloc
import zlib
from pathlib import Path

import pytest

import recordsmith
from recordsmith.generator.spl import parse_tuple

from support import EXAMPLES
from support.binary import field, structure, structures, tagged, when
from support.randomized import random_documents, random_windows
from support.reference import Definition, interpret

SYNC = '<sync><structure name="call"/></sync>'
CALLS = (
    "s.xml",
    structures(
        tagged(
            "call",
            1,
            field("who", "rstring[4]"),
            field("seconds", "uint16", 'endian="big"'),
        ),
        tagged(
            "note", 2, field("n", "uint8"), field("text", "rstring", 'sizeField="n"')
        ),
        SYNC,
    ),
)
CALL = b"\x01ann\0\x01\x02"


def data(content):
    return "d.bin", content


def titles(output):
    return [line for line in output.splitlines() if line.startswith("offset ")]


def test_layouts(cli):
    document = structures(
        structure(
            "leg", field("a", "uint8", 'bits="3"'), field("b", "uint16", 'bits="13"')
        ),
        tagged(
            "trip",
            7,
            field("n", "uint16", 'endian="big"'),
            '<field name="legs" structure="leg" countField="n" max="9"/>',
            '<field type="filler" size="2"/>',
            field("fare", "packed", 'size="3" scale="2"'),
        ),
    )
    assert cli("inspect", ("s.xml", document)) == (
        "trip: 8 bytes or more (s.xml:3)\n"
        "  when: `tag` = 7\n"
        "  then: submit\n"
        "  offset     size  field   type\n"
        "       0        1  tag     uint8\n"
        "       1        2  n       uint16, big endian\n"
        "       3   varies  legs    structure, 2 bytes each, count `n` (max 9)\n"
        "      +0   3 bits  legs.a  uint8\n"
        "    +0:3  13 bits  legs.b  uint16\n"
        "      +0        2          filler\n"
        "      +2        3  fare    packed, scale 2\n"
    )


def test_bytes_stand_beside_their_fields(cli):
    assert cli("inspect", CALLS, data(CALL + b"\x02\x02hi")) == (
        "offset 0: call, 7 bytes\n"
        "   0  01                       tag      1\n"
        '   1  61 6e 6e 00              who      "ann"\n'
        "   5  01 02                    seconds  258\n"
        "\n"
        "offset 7: note, 4 bytes\n"
        "   7  02                       tag   2\n"
        "   8  02                       n     2\n"
        '   9  68 69                    text  "hi"\n'
        "\n"
        "the data ends at offset 11\n"
    )


def test_lists_and_nested_structures(cli):
    document = structures(
        structure(
            "leg", field("n", "uint8"), field("name", "rstring", 'sizeField="n"')
        ),
        tagged(
            "trip",
            7,
            '<field name="legs" structure="leg" count="18"/>',
            field("marks", "uint8", 'count="20"'),
            field("absent", "uint8", children=when("tag", 8)),
            field("last", "uint8"),
        ),
    )
    output = cli(
        "inspect",
        ("s.xml", document),
        data(b"\7" + b"\1a" * 17 + b"\1z" + bytes(range(21))),
    )
    rows = [" ".join(line.split()) for line in output.splitlines()]
    assert '32 61 legs[15].name "a"' in rows
    assert "33 01 61 01 7a ... more items, 4 bytes" in rows
    assert "14, 15...] (20 items)" in output
    assert "57 14 last 20" in rows
    assert "absent" not in output


def test_a_drop_tells_why_each_structure_was_ruled_out(cli):
    output = cli(
        "inspect",
        EXAMPLES / "cdr/structure.xml",
        data(b"CDRB\2" + bytes(12) + b"\xfe\0\0\0\0\1"),
        "--first-drop",
    )
    rows = [
        " ".join(line.replace(str(EXAMPLES / "cdr"), "").split())
        for line in output.splitlines()
    ]
    assert "offset 22: DROP no-match, 1 byte: no structure matches" in rows
    assert "header /structure.xml:18 the data ends before `magic`" in rows
    assert (
        "voice_v2 /structure.xml:14 its group `v2` is off: variable `version` is 0, not 2"
        in rows
    )
    assert "trailer /structure.xml:63 `kind` is 1, not 254" in rows
    assert (
        "previous record: `trailer` (/structure.xml:60), 5 bytes at offset 17" in rows
    )


def test_bad_values_and_checksums_are_marked(cli):
    crc = field("crc", "uint32", children='<checksum algorithm="crc32"/>')
    document = "s.xml", structures(tagged("a", 1, field("n", "bcd", 'size="1"'), crc))
    bad_digit = b"\1\x1f" + struct.pack("<I", zlib.crc32(b"\1\x1f"))
    output = cli("inspect", document, data(bad_digit + b"\1\x12\5\0\0\0"))
    assert "n    <- has a bad digit" in output
    assert f"crc  <- 5, but the bytes give {zlib.crc32(bytes([1, 0x12]))}" in output


@pytest.mark.parametrize("name", ["d.bin", "d.bin.gz"])
def test_any_offset_and_the_first_drop_far_into_a_file(cli, name):
    content = CALL * 30_000 + b"\xee" * 5 + CALL * 9000 + b"\xee" + CALL * 5
    file = name, gzip.compress(content, 1) if name.endswith("gz") else content
    assert titles(cli("inspect", CALLS, file, "--offset", "0x20000", "-n", 2)) == [
        "offset 131068: call, 7 bytes",
        "offset 131075: call, 7 bytes",
    ]
    assert titles(cli("inspect", CALLS, file, "--first-drop", "-n", 2)) == [
        "offset 209986: call, 7 bytes",
        "offset 209993: call, 7 bytes",
        "offset 210000: DROP no-match, 5 bytes: no structure matches",
        "offset 210005: call, 7 bytes",
    ]
    later = cli("inspect", CALLS, file, "--first-drop", "--offset", 210_005, "-n", 1)
    assert titles(later)[-1].startswith("offset 273005: DROP")
    assert "no drop" in cli("inspect", CALLS, file, "--first-drop", "--offset", 273_006)
    assert "ends at 273041" in cli(
        "inspect", CALLS, file, "--offset", 999_999, status=2
    )


def test_a_huge_file_is_neither_read_nor_held(cli):
    with open("huge.bin", "wb") as file:
        file.write(CALL)
        file.seek(1 << 36)
        file.write(CALL)
    tracemalloc.start()
    output = cli("inspect", CALLS, "huge.bin")
    jumped = cli("inspect", CALLS, "huge.bin", "--offset", 1 << 36, "--jump")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "offset 7: DROP no-match, at least" in output
    assert "--whole" in output
    assert titles(jumped) == [f"offset {1 << 36}: call, 7 bytes"]
    assert peak < 32 << 20


def test_whole_follows_a_long_drop(cli):
    output = cli("inspect", CALLS, data(bytes(400_000) + CALL), "--whole")
    assert titles(output)[1] == "offset 400000: call, 7 bytes"


def test_a_cut_archive_shows_what_it_has_and_fails(cli):
    cut = gzip.compress(CALL * 3)[:-8]
    assert len(titles(cli("inspect", CALLS, ("d.gz", cut), status=1))) == 3


def test_colour_only_on_a_terminal_and_never_from_data(cli):
    file = data(b"\x02\x04\x1b[2J")
    assert "\x1b" not in cli("inspect", CALLS, file)
    coloured = cli("inspect", CALLS, file, color=True)
    assert "\x1b[36m" in coloured
    assert '"\\x1b[2J"' in coloured
    assert "\x1b" not in cli("inspect", CALLS, file, color=True, env={"NO_COLOR": "1"})


def test_mistakes_in_the_call(cli):
    assert "needs DATA" in cli("inspect", CALLS, "--first-drop", status=2)
    assert "must be a file" in cli("inspect", CALLS, "-", status=2)
    assert "number of bytes" in cli(
        "inspect", CALLS, data(b""), "--offset", "ten", status=2
    )
    assert "is an input" in cli(
        "inspect", CALLS, data(CALL), "--html", "d.bin", status=2
    )
    assert Path("d.bin").read_bytes() == CALL
    assert cli("inspect", CALLS, data(b"")) == "the data is empty\n"
    cli("inspect", CALLS, "absent.bin", status=1)


def test_text(cli):
    good = b'10.0.0.1 - ann [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 2326\n'
    assert "format clf" in cli("inspect", "clf")
    output = cli(
        "inspect",
        "clf",
        ("a.log", good * 900 + good.replace(b"200 ", b"2x0 ")),
        "--first-drop",
    )
    lines = output.splitlines()
    assert [title.partition(",")[0] for title in titles(output)][:2] == [
        f"offset {898 * len(good)}: Record",
        f"offset {899 * len(good)}: Record",
    ]
    assert "2326" in output
    assert "line 901" in output
    marked = next(n for n, line in enumerate(lines) if line.endswith("^"))
    assert lines[marked - 1][len(lines[marked]) - 1 :].lstrip("2").startswith("x0")


def test_serialized_records(cli):
    document = "s.xml", b'<serializer type="rstring who, uint16 n"/>'
    assert "uint16" in cli("inspect", document)
    output = cli("inspect", document, data(b"\3ann\0\5\2bo\0\6\7cut"))
    assert [title.split(":")[:2] for title in titles(output)] == [
        ["offset 0", " Record, 6 bytes"],
        ["offset 6", " Record, 5 bytes"],
        ["offset 11", " DROP truncated, 4 bytes"],
    ]
    assert '  who  "bo"\n  n    6\n' in output


def test_records_that_were_held_up_have_their_own_places(cli):
    def places(document, content):
        output = cli("inspect", ("s.xml", document), data(content))
        return [it.split(":")[0][7:] for it in titles(output) if "Record" in it]

    csv = b'<text format="csv"><field name="a" type="int8"/><field name="b" type="rstring"/></text>'
    assert places(csv, b'a,b\n1,"open\n2,x\nbad,y\n\n3,z') == ["12", "23"]
    assert places(csv, b"a,b\n5,6,7\n1,x\n") == ["10"]
    long = b"\x7f" + (b"\x10" + b"w" * 16) * 127
    wire = b'<serializer type="list&lt;rstring> words"/>'
    assert places(wire, long + b"\0\1\1a\0") == ["0", "2160", "2161", "2164"]


def test_the_last_line_ends_with_the_data(cli):
    body = '<action/><field name="body" records="item" terminator="0x0A" width="4"/>'
    item = structure("item", field("name", "rstring[4]"))
    document = "s.xml", structures(structure("line", body), item)
    output = cli("inspect", document, data(b"ab\ncd"))
    assert titles(output)[-1].startswith("offset 3: item, 2 bytes")
    assert "the data ends at offset 5" in output


def test_a_bad_case_makes_its_switch_null(cli):
    cases = '<case value="1" name="a" type="bcd" size="1"/><case value="2" name="b" type="mac"/>'
    part = f'<field name="u" switch="k" bad="null">{cases}</field>'
    document = "s.xml", structures(structure("s", field("k", "uint8"), part))
    assert "bad digit, so `u` is null" in cli("inspect", document, data(b"\1\xff"))


@pytest.mark.parametrize("seed", range(24))
def test_entries_cover_the_data_and_agree_with_the_interpreter(page_content, seed):
    document, _ = random_documents(seed)
    definition = Definition(document)
    for stream in range(2):
        content = b"".join(random_windows(definition, 12 * seed + stream))
        page = page_content(("s.xml", document), data(content), "-n", 10_000)
        kinds = [page["kinds"][it["kind"]][0] for it in page["entries"]]
        entries = list(zip(kinds, page["entries"]))
        edges = [0, *(it["end"] for _, it in entries)]
        assert [*(it["start"] for _, it in entries), len(content)] == edges
        drops = [
            (it["start"], it["end"] - it["start"], it["name"])
            for kind, it in entries
            if kind == "drop"
        ]
        outcome = interpret(definition, [content], None)
        assert drops == [drop[:3] for drop in outcome.drops]
        records = [it for kind, it in entries if kind == "record" and not it["remark"]]
        assert not any(part[5] for it in records for part in it["parts"])
        shown = {(it["name"], *part[:2]) for it in records for part in it["parts"]}
        module = recordsmith.load(document)
        for record in module.read(content, on_drop=bool):
            name, spl = module.TABLES[type(record)]
            for member, value in zip(parse_tuple(spl).members, record):
                if type(value) is int:
                    assert (name, member.name, str(value)) in shown
