"""Lists of bit fields, and structures whose trailing zeros were left out."""

from decimal import Decimal

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support.binary import check, field, structure, structures, tagged

N = field("n", "uint8")


def nested(attributes, name="fields"):
    return f'<field name="payload" structure="{name}" {attributes}/>'


FIELDS = structure(
    "fields",
    field("a", "uint16", 'nullFill="0xFF"'),
    field("digits", "bcd", 'size="1"'),
    field("pair", "uint8", 'count="2"'),
    field("nibbles", "uint8", 'bits="4" count="2"'),
    field("name", "rstring", 'size="3"'),
)
DOCUMENT = structures(
    tagged("fixed", 1, field("x", "int16", 'bits="12" count="3"'), N),
    tagged(
        "lsb",
        2,
        N,
        field("x", "uint16", 'bits="12" count="n" bitOrder="lsb" scale="1" null="0"'),
    ),
    tagged(
        "flags",
        3,
        '<length field="n"/>',
        N,
        field("x", "boolean", 'bits="1" count="rest"'),
    ),
    tagged(
        "rest",
        4,
        '<length field="n"/>',
        N,
        field("x", "uint32", 'bits="20" count="rest"'),
    ),
    tagged("wide", 5, N, field("x", "int64", 'bits="61" count="40" when="n"')),
    FIELDS,
    tagged(
        "cut",
        6,
        N,
        nested('size="n" zeros="omitted"'),
        field("sum", "uint8", "", '<checksum algorithm="sum"/>'),
    ),
    tagged(
        "asks",
        7,
        N,
        nested('size="n" min="1" zeros="omitted"'),
        field("more", "uint8", 'when="payload.pair[1] == 0 and payload.a is not None"'),
    ),
    '<variable name="big" type="boolean" value="false"/>',
    '<variable name="kept" type="blob" value=""/>',
    tagged("turns", 8, '<action><store value="not big" as="big"/></action>'),
    tagged("ordered", 9, N, nested('count="2" stride="n" zeros="omitted"', "word")),
    structure("word", field("x", "uint16", 'endian="big if big else little"')),
    tagged(
        "keeps",
        10,
        N,
        nested('size="n" zeros="omitted"', "page"),
        '<action><store field="payload.text" as="kept"/></action>',
    ),
    structure("page", field("text", "blob", 'size="100"')),
)


@pytest.fixture(scope="module")
def module():
    return recordsmith.load(DOCUMENT, encoder=True)


def check_both_ways(back_end, module, data, records):
    data = bytes.fromhex(data) if isinstance(data, str) else data
    check(back_end, DOCUMENT, data, records)
    assert module.encode_all(module.read(data)) == data


def test_lists_of_bit_fields(back_end, module):
    records = [
        ("fixed", 1, [-1348, 0x123, -1], 9),
        ("lsb", 2, 3, [Decimal("29.1"), None, Decimal("409.5")]),
        ("lsb", 2, 0, []),
        ("flags", 3, 3, [True, False, True, False, False, False, False, True]),
        ("rest", 4, 5, [0xABCDE]),
        ("rest", 4, 7, [1, 2]),
    ]
    data = "01 abc123fff0 09  02 03 230100ff0f  02 00  03 03 a1  04 05 abcde0  04 07 0000100002"
    check_both_ways(back_end, module, data, records)


def test_a_long_list_of_wide_items(back_end, module):
    items = [(-3) ** n // 4 for n in range(40)]
    word = int("".join(f"{it % 2**61:061b}" for it in items), 2)
    data = b"\5\0\5\1" + word.to_bytes(305, "big")
    check_both_ways(
        back_end, module, data, [("wide", 5, 0, None), ("wide", 5, 1, items)]
    )


def test_a_byte_that_no_item_reaches_is_damage(back_end):
    check(back_end, DOCUMENT, "04 06 abcde0ff", [], [(0, 6, "bad-length")])


def test_the_encoder_refuses_a_list_that_would_grow(module):
    with pytest.raises(module.EncodeError, match="room for another item"):
        module.encode(module.FlagsRecord(3, 0, [True]))


def test_omitted_zeros(back_end, module):
    zeros = (0, 0, [0, 0], [0, 0], "")
    records = [
        ("cut", 6, 0, zeros, 6),
        ("cut", 6, 1, (255, *zeros[1:]), 6),
        ("cut", 6, 4, (None, 12, [3, 0], [0, 0], ""), 0x1D),
        ("cut", 6, 7, (0, 0, [0, 0], [1, 2], "A"), 0x60),
        ("cut", 6, 10, (1, *zeros[1:]), 0x11),
        ("asks", 7, 1, zeros, 9),
        ("asks", 7, 2, (None, *zeros[1:]), None),
    ]
    data = (
        "0600 06  0601 ff 06  0604 ffff1203 1d  0607 00000000001241 60  060a 01"
        + "00" * 9
    )
    check_both_ways(back_end, module, data + "11  0701 00 09  0702 ffff", records)


def test_omitted_zeros_have_the_byte_order_of_their_record(back_end):
    items = [(1,), (2,)], [(0x300,), (0x400,)], [(5,), (6,)]
    records = [("ordered", 9, 1, it) for it in items]
    check(back_end, DOCUMENT, "0901 0102  08  0901 0304  08  0901 0506", records)


def test_a_variable_keeps_more_bytes_than_the_input_has(back_end):
    result = check(back_end, DOCUMENT, "0a00" * 200 + "0a01 61", [])
    assert result["variables"][-1]["kept"] == repr(b"a" + bytes(99))


def test_bad_digits_before_omitted_zeros(back_end):
    check(back_end, DOCUMENT, "0603 00000f 18", [], [(0, 6, "bad-value")])


def test_the_encoder_omits_zeros_down_to_min(module):
    payload = module.FieldsRecord(0, 0, [0, 0], [0, 0], "")
    assert module.encode(module.AsksRecord(7, 0, payload, 9)).hex() == "07010009"
    assert (
        module.encode(module.AsksRecord(7, 0, payload._replace(digits=5), 9)).hex()
        == "070300000509"
    )


def test_arrow_makes_room_for_many_omitted_zeros():
    data = b"".join(bytes([6, 1, n % 251, (7 + n % 251) % 256]) for n in range(20_000))
    table = recordsmith.load_arrow(DOCUMENT).read(data, structure="cut").read_all()
    assert [it["a"] for it in table["payload"].to_pylist()] == [
        n % 251 for n in range(20_000)
    ]


@pytest.mark.parametrize(
    "part, message",
    [
        (field("x", "uint8", 'bits="4" until="x == 0"'), "cannot be a list"),
        (field("x", "uint8", 'bits="4" count="2" unit="s"'), "cannot be of times"),
        (
            field("x", "uint8", 'bits="4" count="rest" size="n"'),
            "ends only by its `count`",
        ),
        (field("x", "uint8", 'bits="4" count="2" valid="x[0] > 1"'), r"has no `\[i\]`"),
        (field("x", "blob", 'size="n" zeros="omitted"'), "needs a `structure`"),
        (nested('zeros="omitted"'), "needs a `size` or `stride` that varies"),
    ],
)
def test_mistakes(part, message):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(structures(FIELDS, structure("s", N, part)))


def test_tools(tmp_path, module):
    def run(*arguments):
        done = CliRunner().invoke(main, [str(it) for it in arguments])
        assert done.exception is None or isinstance(done.exception, SystemExit)
        return done.output

    old, new, data = (tmp_path / name for name in ("old.xml", "new.xml", "data"))
    old.write_bytes(DOCUMENT)
    new.write_bytes(DOCUMENT.replace(b'size="n" zeros="omitted"', b'size="n"'))
    data.write_bytes(bytes.fromhex("01 abc123fff0 09  0604 ffff1203 1d"))
    assert "12 bits each" in run("inspect", old)
    shown = run("inspect", old, data)
    assert "[-1348, 291, -1]" in shown and "[3, 0]" in shown
    assert "zeros omitted" in run("diff", old, new)
    run("sample", old, "-n", 300, "-o", tmp_path / "sample")
    assert {type(it) for it in module.read(tmp_path / "sample")} == set(module.TABLES)
