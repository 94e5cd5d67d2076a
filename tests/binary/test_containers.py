"""Records in records, announced families, and a file's header and trailer."""

import pytest

import recordsmith

from support import run
from support.binary import check, field, mapping, structure, structures, tagged, when

N, V = field("n", "uint8"), field("v", "uint8")
MESSAGES = (
    structure("message", '<length field="len"/>', field("len", "uint8"), field("kind", "uint8")),
    structure("reading", when("kind", 1), V, attributes='base="message"'),
    structure("digits", when("kind", 2), field("d", "bcd", 'size="1"'), attributes='base="message"'),
)  # fmt: skip


def body(base, size='sizeField="n"'):
    return f'<field name="body" {size} records="{base}"/>'


DOCUMENT = structures(
    tagged("block", 0xB0, N, body("message"), field("end", "uint8")),
    tagged("file", 0xF0, N, body("line")),
    tagged("line", 7, N, body("message")),
    tagged("counted", 0xC0, '<action><expect records="item" countField="n"/></action>', N),
    structure("item"),
    tagged("short", 1, attributes='base="item"'),
    tagged("long", 2, V, attributes='base="item"'),
    *MESSAGES,
)  # fmt: skip
GOOD = "b0 03 030109 ee"
GOOD_RECORDS = [("block", 0xB0, 3, 0xEE), ("reading", 3, 1, 9)]


def test_each_record_follows_its_container(back_end):
    result = check(
        back_end,
        DOCUMENT,
        "b0 06 030107 030242 ee  b0 00 ee  f0 07 0703 030108 0700",
        [
            *[("block", 0xB0, 6, 0xEE), ("reading", 3, 1, 7), ("digits", 3, 2, 42)],
            ("block", 0xB0, 0, 0xEE),
            *[("file", 0xF0, 7), ("line", 7, 3), ("reading", 3, 1, 8), ("line", 7, 0)],
        ],
    )
    sizes = {name: size for name, size in result["byte_counts"].items() if size}
    assert sizes == {"block": 6, "file": 2, "line": 4, "reading": 6, "digits": 3}


@pytest.mark.parametrize(
    ("damaged", "length", "reason"),
    [
        ("0302ff", 3, "bad-value"),
        ("030500", 3, "unknown-type"),
        ("040107", 3, "truncated"),
        ("000107", 3, "bad-length"),
    ],
)
def test_damage_inside_stays_inside(back_end, damaged, length, reason):
    check(
        back_end,
        DOCUMENT,
        f"b0 06 030107 {damaged} ee {GOOD}",
        [("block", 0xB0, 6, 0xEE), ("reading", 3, 1, 7), *GOOD_RECORDS],
        [(5, length, reason)],
    )


def test_a_record_whose_case_takes_no_bytes_is_damage():
    cases = '<case value="1" type="blob" size="rest"/><default/>'
    document = structures(
        structure("block", "<action/>", V, N, body("inner")),
        structure("inner", f'<field name="u" switch="block.v">{cases}</field>'),
    )
    drops = [(2, 2, "bad-length")]
    check("rows", document, "0002aabb 0101cc", [("inner", b"\xcc")], drops)


def test_a_drop_names_its_container_and_suspects_no_record_outside():
    drops = []
    data = bytes.fromhex(f"{GOOD} b0 02 0301 ee")
    list(recordsmith.load(DOCUMENT).read(data, on_drop=drops.append))
    assert [(it.message, it.suspects) for it in drops] == [
        ("the container ends inside `reading`, which needs 3 bytes", range(3, 4))
    ]


def test_announced_records_are_detected_only_where_they_are_announced(back_end):
    records = [("short", 1), ("long", 2, 9)]
    check(back_end, DOCUMENT, "c0 02 01 0209 01", records, [(5, 1, "no-match")])


def test_a_file_of_several_chunks(tmp_path):
    (path := tmp_path / "d.bin").write_bytes(bytes.fromhex(GOOD) * 800_000 + b"\xb0")
    drops = []
    tables = recordsmith.load_arrow(DOCUMENT).tables(path, on_drop=drops.append)
    assert tables["reading"]["v"].value_counts().to_pylist() == [
        {"values": 9, "counts": 800_000}
    ]
    assert [(it.offset, it.reason) for it in drops] == [(4_800_000, "truncated")]


def test_numbers_and_offsets_count_through_the_input():
    rules = mapping(
        '<attribute name="v"/>',
        '<attribute name="at"><from record="offset"/></attribute>',
        '<attribute name="number"><from record="number"/></attribute>',
    )
    data = f"{GOOD} f0 05 0703 030108"
    records = [("Record", 9, 2, 1), ("Record", 8, 10, 2)]
    check("rows", DOCUMENT, data, records, mapping=rules)


def file_of(*trailer):
    return structures(
        structure("head", V, attributes='at="start"'),
        structure("row", V, N),
        structure("foot", *trailer, field("rows", "uint16"), attributes='at="end"'),
        '<block header="head" trailer="foot"><count field="rows"/></block>',
    )


def test_a_header_and_a_trailer_need_no_tags(back_end):
    head, row, document = ("head", 9), ("row", 1, 2), file_of()
    check(back_end, document, "09 0102 0102 0200", [head, row, row, ("foot", 2)])
    check(back_end, document, "09 0000", [head, ("foot", 0)])
    cut = [(3, 1, "truncated"), (4, 2, "truncated"), (6, 0, "missing-trailer")]
    check(back_end, document, "09 0102 0102 02", [head, row], cut)


HEAD = structure(
    "head", field("unit", "uint8", 'valid="unit &lt; 9"'), attributes='at="start"'
)
SCALED = '<field name="scaled" value="head.unit * v"/>'


@pytest.mark.parametrize("back_end", ["rows", "arrow"])
def test_nothing_is_read_by_a_header_that_was_dropped(back_end):
    foot = structure("foot", V, SCALED, attributes='at="end"')
    document = structures(HEAD, tagged("row", 7, V, SCALED), foot)
    good = [("head", 2), ("row", 7, 3, 6), ("foot", 4, 8)]
    check(back_end, document, "02 0703 04", good)
    lost = [(0, 1, "bad-value"), (1, 4, "missing-header"), (5, 1, "missing-header")]
    check(back_end, document, "09 0703 0703 04", [], lost)


@pytest.mark.parametrize("back_end", ["reference", "rows"])
def test_a_trailer_alone_lacks_its_header(back_end):
    document = structures(HEAD, tagged("row", 7, V), tagged("foot", 5, attributes='at="end"'))  # fmt: skip
    check(back_end, document, "05", [("foot", 5)], [(0, 0, "missing-header")])


def test_no_sync_structure_stands_in_for_a_header():
    head = structure("head", when("unit", 2), field("unit", "uint8"), attributes='at="start"')  # fmt: skip
    row = tagged("row", 7, V, SCALED)
    document = structures(head, row, '<sync><structure name="row"/></sync>')
    good = [("head", 2), ("row", 7, 3, 6), ("row", 7, 3, 6)]
    check("rows", document, "02 ff 0703 0703", good, [(1, 1, "no-match")])
    check("rows", document, "09 0703 0703", [], [(0, 5, "no-match")])


def test_lines_are_dropped_with_the_header_that_they_read():
    line = '<field name="body" records="item" terminator="0x0A" width="3"/>'
    item = structure("item", V, SCALED, field("rest", "blob", 'size="2"'))
    document = structures(HEAD, structure("line", "<action/>", line), item)
    check("rows", document, "02 030a", [("head", 2), ("item", 3, 6, b"  ")])
    drops = [(0, 1, "bad-value"), (1, 5, "missing-header")]
    check("rows", document, "09 030a 040d0a", [], drops)


def written_line(item, *values):
    line = '<field name="body" records="item" terminator="0x0A" width="4"/>'
    document = structures(structure("line", line), structure("item", item))
    module = recordsmith.load(document, encoder=True)
    records = [module.LineRecord(), *map(module.ItemRecord, values)]
    data = module.encode_all(records)
    assert list(module.read(data)) == records
    return data


PAIR, REST = (field("s", "rstring", f'size="{it}"') for it in (2, "rest"))
TRIMMED = field("s", "rstring", 'size="rest" trim=" "')
SKIP = '<action><submit/><skip><uint8 value="32"/></skip></action>'


def test_a_written_line_is_short_only_if_its_fill_changes_nothing():
    assert written_line(PAIR, "ab", "c\r") == b"abc\r\r\n"
    assert written_line(TRIMMED, "a") == b"a\n"
    assert written_line(PAIR + SKIP, "ab") == b"ab\n"
    assert written_line(PAIR + field("", "filler", 'size="rest"'), "ab") == b"ab\n"


@pytest.mark.parametrize(
    "case", [[PAIR], [PAIR, "ab"], [PAIR, *"abc"], [REST, "a"], [TRIMMED, "abcde"]]
)
def test_a_line_that_would_read_back_otherwise_is_refused(case):
    with pytest.raises(ValueError, match="of records, but may have 4"):
        written_line(*case)


def test_damage_inside_a_header_costs_no_later_record():
    head = structure("head", field("unit", "uint8"), N, body("message"), attributes='at="start"')  # fmt: skip
    document = structures(head, structure("row", V, SCALED), *MESSAGES)
    records = [("head", 2, 3), ("row", 3, 6)]
    check("rows", document, "02 03 0302ff 03", records, [(2, 3, "bad-value")])


def test_records_that_do_not_read_a_dropped_header_still_come():
    document = structures(HEAD, structure("row", V))
    check("rows", document, "09 03", [("row", 3)], [(0, 1, "bad-value")])


def test_last_bytes_that_fail_the_trailers_condition_are_records():
    document, row = file_of(when("rows", 9, op="less")), ("row", 1, 2)
    drops = [(5, 0, "missing-trailer")]
    check("rows", document, "09 0102 0102", [("head", 9), row, row], drops)


def test_the_encoder_gives_a_container_once_it_has_ended():
    module = recordsmith.load(DOCUMENT, encoder=True)
    block = module.build(module.BlockRecord, end=0xEE)
    reading = module.build(module.ReadingRecord, v=9)
    encoder = module.Encoder()
    with pytest.raises(module.SequenceError, match="outside any container"):
        encoder.encode(reading)
    given = [encoder.encode(it) for it in (block, reading, block)]
    assert given == [b"", b"", bytes.fromhex(GOOD)]
    with pytest.raises(module.SequenceError, match="flush"):
        encoder.finish()
    assert encoder.flush().hex() == "b000ee"
    with pytest.raises(module.EncodeError, match=r"record 1: .* has 258 bytes"):
        module.encode_all([block, *[reading] * 86])
    short, counted = module.ShortRecord(1), module.build(module.CountedRecord)
    assert module.encode_all([counted, short, module.LongRecord(2, 9)]).hex() == "c002010209"  # fmt: skip


def test_the_encoder_solves_a_size_for_its_field():
    document = structures(
        structure("block", N, body("pair", 'size="(n - 1) * 2"')),
        structure("pair", N, V),
    )
    module = recordsmith.load(document, encoder=True)
    records = [module.BlockRecord(1), module.PairRecord(7, 8), module.PairRecord(5, 6)]
    assert module.encode_all(records).hex() == "0307080506"


def holding(name, base, attributes=""):
    return structure(name, N, body(base), attributes=attributes)


MISTAKES = {
    holding("a", "nothing"): "there is no structure `nothing`",
    holding("a", "b") + holding("b", "c") + holding("c", "b"): "records contain themselves: `b`, `c`, `b`",
    structure("a", N, '<field name="x" records="b"/>') + structure("b", V): "a field with `records` needs a size",
    structure("a", N, body("b"), body("b")) + structure("b", V): "`a` has more than one field with `records`",
    "".join(holding(f"s{n}", f"s{n + 1}") for n in range(9)) + structure("s9", V): "containers are nested more than 8 deep",
    holding("a", "b") + structure("b", V, attributes='at="start"'): "`b` is among the records of `b`, so it has no `at`",
    structure("a", V) + structure("z", N, field("b", "blob", 'sizeField="n"'), attributes='at="end"'): "`z` is at the end, so its size must be fixed",
    tagged("a", 1, '<action><expect structure="b" countField="n"/></action>', N) + structure("b", V) + tagged("c", 2, attributes='base="b"'):
        "`c` is not detected among the announced `b`",
}  # fmt: skip


@pytest.mark.parametrize("document", MISTAKES)
def test_mistakes(document):
    found = recordsmith.validate(structures(document))
    assert [it.message for it in found] == [MISTAKES[document]]


def test_inspect_shows_a_container_around_its_records(tmp_path):
    definition, data = tmp_path / "s.xml", tmp_path / "d.bin"
    definition.write_bytes(DOCUMENT)
    data.write_bytes(bytes.fromhex("b0 06 030107 030500 ee b0 00 ee"))
    lines = run("inspect", definition, data).stdout.splitlines()
    assert [it for it in lines if it.startswith("offset")] == [
        "offset 0: block, 2 bytes, and 6 bytes of records",
        "offset 2: reading, 3 bytes",
        "offset 5: DROP unknown-type, 3 bytes: in the container: no structure matches this record",
        "offset 8: block, 1 byte, after its records",
        "offset 9: block, 3 bytes",
    ]
    assert any("`kind` is 5, not 1" in it for it in lines)


def test_diff_sees_a_rival_inside_a_container(tmp_path):
    rival = structure("other", when("len", 3), V, attributes='base="message"')
    old, new = tmp_path / "old.xml", tmp_path / "new.xml"
    old.write_bytes(structures(holding("block", "message"), *MESSAGES))
    new.write_bytes(structures(holding("block", "message"), rival, *MESSAGES))
    assert "`other` now comes first" in run("diff", old, new).stdout
