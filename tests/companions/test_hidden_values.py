"""What lies under a null, or was in a table before damage, takes no room and is not counted."""

import pyarrow as pa
import pytest

import recordsmith

from support.binary import computed, field, structure, structures, tagged

ONE = 'size="1"'
LONG = "x" * 30_000
DOCUMENT = structures(
    '<variable name="gains" type="uint8" count="65536" value="0"/>',
    structure("item", field("k", "uint8"), field("raw", "blob", 'size="64" when="k"')),
    structure(
        "part",
        field("sums", "packed", 'size="2" digits="2" scale="1" count="1"'),
        field("letter", "rstring", f'{ONE} valid="letter != \'?\'" bad="null"'),
        field("letters", "rstring", f'{ONE} count="2"'),
        field("word", "rstring", 'terminator="0x00"'),
        computed("copy", "word"),
    ),
    tagged(
        "rare",
        1,
        field("k", "uint8"),
        field("samples", "uint8", 'count="4096" when="k"'),
        '<field name="items" structure="item" count="1"/>',
    ),
    tagged("lenient", 2, '<field name="part" structure="part" bad="null"/>'),
    tagged(
        "gain",
        3,
        '<action><submit/><store value="7" as="gains" index="1"/></action>',
        computed("before", "gains[1]"),
    ),
    tagged("named", 4, field("n", "uint8", "", f'<enum value="9" name="{LONG}"/>')),
    '<sync confirm="0"><structure name="gain"/></sync>',
)


@pytest.fixture(scope="module")
def companion():
    return recordsmith.load_arrow(DOCUMENT)


def test_absent_lists_and_blobs_take_no_room(companion):
    data = b"\1\0\0" * 600_000 + b"\1\1" + bytes(range(256)) * 16 + b"\1" * 65
    table = companion.tables(data)["rare"]
    assert table.nbytes < 20 * len(table)
    assert table[-2:].select(["samples", "items"]).to_pydict() == {
        "samples": [None, [*range(256)] * 16],
        "items": [[{"k": 0, "raw": None}], [{"k": 1, "raw": b"\1" * 64}]],
    }


def test_a_long_name_takes_room_only_where_it_stands(companion):
    names = companion.tables(b"\4\1" * 80_000 + b"\4\x09")["named"]["n"]
    assert names[-2:].to_pylist() == ["1", LONG]


def test_only_text_that_is_kept_counts_as_escaped(companion):
    data = bytes.fromhex("02 123c ff ffff ff00  02 012c 61 ff62 6300")
    reader = companion.read(data, structure="lenient")
    (table := reader.read_all()).validate(full=True)
    bad, good = table["part"].to_pylist()
    assert (bad, good["letters"], good["copy"]) == (None, ["\\xff", "b"], "c")
    assert companion.metrics(reader).escaped == {"part": 1}


def test_damage_resets_a_table_in_its_place(companion):
    parser, before = companion.Parser(on_drop=id), pa.total_allocated_bytes()
    ((_, batch),) = parser.feed(b"\3\3\xff" * 1000)
    assert batch["before"].to_pylist() == [0, 7] * 1000
    assert pa.total_allocated_bytes() - before < 1 << 20
