"""Values that end themselves: terminators, varints, `until`, lists that fill a size, and padding."""

import pytest

from support.binary import check, field, structure, structures

BACK_ENDS = ("rows", "arrow")

TEXTS = structures(
    structure(
        "r",
        field("name", "rstring", 'terminator="0x00"'),
        field("line", "rstring", 'terminator="0x0D0A" trim=" " max="8"'),
        field("wide", "rstring", 'terminator="0" encoding="utf-16-le"'),
        field("boxed", "blob", 'terminator="0xFF" size="3"'),
        field("n", "uint8"),
        field("sized", "rstring", 'terminator="0x00" size="n"'),
        '<field type="filler" terminator="0x3B"/>',
        field("words", "rstring", 'terminator="0x2C" until="words == \'\'"'),
        field("more", "uint8", "when=\"name == 'ab' and sized == 'x'\""),
    )
)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_terminators(back_end):
    first = b"ab\0a\rb \r\n" + b"A\0\0\1\0\0" + b"\1\xff\2" + b"\3x\0y" + b"no;a,bc,,\7"
    second = b"\0\r\n\0\0\0\1\2\2ab;,"
    records = [
        ("r", "ab", "a\rb", "A\u0100", b"\1", 3, "x", ["a", "bc", ""], 7),
        ("r", "", "", "", b"\0\1\2", 2, "ab", [""], None),
    ]
    check(back_end, TEXTS, first + second, records)
    size = len(second)
    check(back_end, TEXTS, second + b"open", records[1:], [(size, 4, "truncated")])
    check(
        back_end,
        TEXTS,
        second + b"\0abcdefg\r\n",
        records[1:],
        [(size, 10, "bad-length")],
    )


VARINTS = structures(
    structure(
        "r",
        '<length field="size" counts="rest"/>',
        field("size", "berlength"),
        field("u", "uleb128"),
        field("s", "sleb128"),
        field("z", "zigzag"),
        field("v", "vlq"),
        field("large", "uint8", 'when="u > 300"'),
        field("others", "zigzag", 'count="rest"'),
    )
)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_varints(back_end):
    """The values are those of the DWARF, Protocol Buffers and MIDI specifications."""
    top = "ff" * 9
    data = (
        "07 ac02 807f 03 8100"
        f"820029 {top}01 {'80' * 9}7f {top}01 81{'ff' * 8}7f 09"
        f"8188 00 7e feffffff0f 00 {'01' * 128}"
    )
    records = [
        ("r", 7, 300, -128, -2, 128, None, []),
        ("r", 41, 2**64 - 1, -(2**63), -(2**63), 2**64 - 1, 9, []),
        ("r", 136, 0, -2, 2**31 - 1, 0, None, [-1] * 128),
    ]
    check(back_end, VARINTS, data, records)
    for wrong in (f"{top}02 00 00 00", f"00 {top}01 00 00", f"00 00 00 82{'ff' * 8}7f"):
        check(back_end, VARINTS, f"0d {wrong}", [], [(0, 14, "bad-length")])
    check(back_end, VARINTS, "80", [], [(0, 1, "bad-length")])
    check(back_end, VARINTS, "8201", [], [(0, 2, "truncated")])


LISTS = structures(
    structure(
        "option",
        field("size", "uleb128"),
        field("value", "blob", 'size="size"'),
        '<field type="filler" align="4"/>',
    ),
    structure("hop", field("last", "boolean"), field("id", "uint8")),
    structure(
        "r",
        field("used", "uint8"),
        '<field name="options" structure="option" count="rest" size="used"/>',
        '<field name="hops" structure="hop" until="hops.last" max="3"/>',
        field("bytes", "uint8"),
        field("ports", "uint16", 'count="rest" size="bytes"'),
        '<field type="filler" align="2"/>',
        field("first", "uint8", 'when="hops[0].id == 5"'),
    ),
)


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_lists_and_padding(back_end):
    data = "0c 01aa0000 04bbccddee000000 0005 0106 04 01000200 09" + "00 0107 00"
    options = [(1, b"\xaa"), (4, b"\xbb\xcc\xdd\xee")]
    records = [
        ("r", 12, options, [(False, 5), (True, 6)], 4, [1, 2], 9),
        ("r", 0, [], [(True, 7)], 0, [], None),
    ]
    check(back_end, LISTS, data, records)
    for wrong in (
        "03 01aa0000 0107 00",
        "00 0000 0000 0000 0100 00",
        "00 0107 03 010203",
    ):
        size = len(bytes.fromhex(wrong))
        check(back_end, LISTS, wrong, [], [(0, size, "bad-length")])


def test_a_varint_leaves_the_variable_of_its_name_alone():
    document = """<structures><variable name="n" type="uint8" value="1"/>
      <structure name="r" when="tag == 7">
        <field name="tag" type="uint8"/><field name="n" type="uleb128"/></structure>
      <structure name="q" when="tag == 8 and n == 1"><field name="tag" type="uint8"/></structure>
    </structures>"""
    check("rows", document.encode(), "08 0705 08", [("q", 8), ("r", 7, 5), ("q", 8)])
