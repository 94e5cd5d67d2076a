"""Optional fields, members, items, variables and enclosing structures, in one worked example."""

from decimal import Decimal
from pathlib import Path

import pytest

import recordsmith

from support.binary import check, computed, field, structure, structures, tagged

SURVEY = (Path(__file__).parent / "survey.xml").read_bytes()
GOOD = ("01 03", "32 03 4120 fe 05 02 0103 07", "02 02 01 00 00")


def point(x, level, at):
    return x, Decimal(level), at


RECORDS = [
    ("setup", 1, 3, 1),
    (
        *("survey", 0x32, 3, "A", -2, point(5, "1.3", "A"), 2),
        *([point(1, "0.1", "A"), point(3, "0.7", "A")], [7], 3, "A", 50),
    ),
    (
        *("survey", 2, 2, "", None, None, 1),
        *([point(0, "0.0", "")], [], None, "unnamed", 100),
    ),
]


def test_every_kind_of_operand(back_end):
    check(back_end, SURVEY, " ".join(GOOD), RECORDS)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("01 0a", "bad-value"),  # `valid`
        ("02 02 00", "bad-value"),  # a division by zero
        ("02 02 02 ff00", "bad-value"),  # `valid` in an item
        ("02 01 00", "bad-length"),  # a negative size
    ],
)
def test_what_cannot_be_computed_drops_the_record(back_end, data, reason):
    size = len(bytes.fromhex(data))
    check(back_end, SURVEY, f"01 03 {data}", RECORDS[:1], [(2, size, reason)])


@pytest.fixture(scope="module")
def module():
    return recordsmith.load(SURVEY, encoder=True)


def test_records_are_written_back_as_they_were(module):
    data, encoder = bytes.fromhex(" ".join(GOOD)), module.Encoder()
    assert b"".join(map(encoder.encode, module.read(data))) == data


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"station": "ABC"}, r"`station` .* 3 bytes, but `\(words - 2\) \* 2` gives 2"),
        ({"extra": []}, r"`extra` .* has 0 items, but `points.*` gives 1"),
        ({"origin": None}, "`origin` .* must be there if"),
        ({"origin": (255, None, None)}, "`origin.x` .* fails its `valid`"),
        ({"points": [], "n": 0, "extra": []}, "`share` .* cannot be computed"),
    ],
)
def test_the_encoder_refuses_what_would_not_read_back(module, changes, message):
    _, record, _ = module.read(bytes.fromhex(" ".join(GOOD)))
    with pytest.raises(module.EncodeError, match=message):
        module.Encoder().encode(record._replace(**changes))


def setting(name, tag, value):
    return tagged(name, tag, f'<action><set as="swapped" value="{value}"/></action>')


ELSEWHERE = structures(
    '<variable name="swapped" type="boolean" value="false"/>',
    structure("head", field("unit", "uint8", 'scale="1"'), attributes='at="start"'),
    setting("swap", 1, "true"),
    setting("restore", 2, "false"),
    tagged(
        "block",
        3,
        field("station", "rstring", 'size="2"'),
        field("size", "uint16"),
        '<field name="body" size="size" records="reading"/>',
    ),
    structure(
        "reading",
        field("raw", "int16", 'count="2"'),
        field("ratio", "float32"),
        computed("station", "block.station"),
        computed("level", "raw[1] * head.unit"),
    ),
    '<sync confirm="0"><structure name="block"/></sync>',
    attributes='endian="little if swapped else big"',
)
ORDERED = "05  03 6162 0008 0001 fffe 3fc00000  01 {} 03 6300 0800 0100 0400 0000c03f"
READINGS = [
    ("head", Decimal("0.5")),
    ("block", 3, "ab", 8),
    ("reading", [1, -2], 1.5, "ab", Decimal(-1)),
    ("block", 3, "c", 8),
    ("reading", [1, 4], 1.5, "c", Decimal(2)),
]


def test_the_header_the_container_and_the_byte_order_outlast_damage(back_end):
    check(back_end, ELSEWHERE, ORDERED.format("ee"), READINGS, [(15, 1, "no-match")])


def test_a_computed_field_that_may_be_bad_does_not_stop_the_encoder():
    parts = field("n", "uint8"), computed("share", "10 // n", 'bad="null"')
    module = recordsmith.load(structures(structure("r", *parts)), encoder=True)
    records = list(module.read(b"\2\0"))
    assert (records, module.encode_all(records)) == ([(2, 5), (0, None)], b"\2\0")
