"""`recordsmith encode` and `recordsmith sample`."""

import gzip
import json

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support import EXAMPLES, run
from support.binary import field, structure, structures, tagged, when

CDR = EXAMPLES / "cdr/structure.xml"
MIXED = structures(
    structure("leg", field("n", "uint8"), field("via", "blob", 'sizeField="n"')),
    tagged(
        "call",
        1,
        field("caller id", "rstring", 'size="3"'),
        field("fee", "packed", 'size="2" scale="2"'),
        field("at", "uint64", 'unit="ns" null="0"'),
        field("level", "float32"),
        field("n", "uint8"),
        '<field name="legs" structure="leg" countField="n"/>',
    ),
    tagged("ping", 2, field("x", "uint8")),
    attributes='endian="big"',
)
CALL = {
    "_structure": "call",
    "caller id": "a\udcff",
    "fee": "-1.50",
    "at": "1970-01-01T00:00:00.000000258+00:00",
    "level": "-Infinity",
    "legs": [{"via": "beef"}],
}
CALL_BYTES = bytes.fromhex("01 61ff00 150d 0000000000000102 ff800000 01 02beef")
PING = '{"_structure":"ping","tag":2,"x":7}\n'


def invoke(*arguments, input=None):
    return CliRunner().invoke(
        main, [*map(str, arguments)], input, catch_exceptions=False
    )


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="structure.xml"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return saved


def call(**changes):
    return json.dumps({**CALL, **changes})


def test_encode_fills_in_and_restores_escaped_bytes(saved):
    result = invoke("encode", saved(MIXED), input=f"{call()}\n{PING}")
    assert result.stdout_bytes == CALL_BYTES + b"\2\7"
    assert result.stderr == "wrote 2 records\n"


def test_encode_reads_what_parse_writes(saved, tmp_path):
    definition, data = saved(MIXED), saved(CALL_BYTES + b"\2\7", "data.bin")
    lines, again = tmp_path / "records.jsonl.gz", tmp_path / "again.bin.gz"
    assert run("parse", definition, data, "-o", lines).returncode == 0
    assert run("encode", definition, lines, "-o", again).returncode == 0
    assert gzip.decompress(again.read_bytes()) == data.read_bytes()


def test_encode_takes_files_as_people_save_them(saved):
    text = f'\ufeff{PING}\n  \n{{"x": 7.0, "_structure": "ping"}}'.replace("\n", "\r\n")
    assert invoke("encode", saved(MIXED), input=text).stdout_bytes == b"\2\7\2\7"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (call(fee="1.234"), "`fee` of `call` does not fit: 1.234 has more than 2 decimals"),
        (call(fee="1,5"), "`fee`: '1,5' is not a number"),
        (call(at="yesterday"), "`at`: 'yesterday' is not an ISO 8601 time"),
        (call(at="2024-01-31+01:00"), "is not an ISO 8601 time"),
        (call(at="2024-01-31T08:30.5"), "is not an ISO 8601 time"),
        (call(at="2024-01-31T08:30:00.0000000001"), "is not an ISO 8601 time"),
        (call(level="1.5"), "`level`: '1.5' is not a number"),
        (call(level=1).replace(": 1,", ": 1e999,"), "is not a number in range"),
        (call(legs=[{"via": "xyz"}]), "`legs[0].via`: 'xyz' is not hex digits"),
        (call(legs=[{}]), "`legs[0].via` of `call` is missing"),
        (call(legs=[[1, "ab"]]), "`legs[0]` of `call` does not fit"),
        (call(legs=None), "`legs` of `call` does not fit: None is not a list"),
        (call(fees=1), "there is no field `fees`: did you mean `fee`?"),
        (call(_structure="pong"), "there is no structure `pong`: did you mean `ping`?"),
        (call(_structure=["\x1b"]), "there is no structure"),
        (call(**{"\x1b[2J": 1}), "`\\x1b[2J`"),
        ('{"_structure":"ping","x":1.5}', "`x` of `ping` does not fit: 1.5 is not an integer"),
        ('{"_structure":"ping","x":1,"x":2}', "`x` is given twice"),
        ('{"x":1}', "`_structure` is missing"),
        ('{"x":', "not one JSON object"),
        ("[]", "not one JSON object"),
        ("[" * 100_000, "nested more than 500 deep"),
        ('{"x":' + "1" * 5000 + "}", "huge number"),
        (b'{"x":"\xe9"}', "not UTF-8"),
    ],
    ids=lambda it: repr(it[:20]),
)  # fmt: skip
def test_errors_name_the_line_and_nothing_is_written(saved, line, message):
    line = line if isinstance(line, bytes) else line.encode()
    lines = PING.encode() * 300 + b"\n" + line + b"\n\n" + PING.encode()
    result = invoke("encode", saved(MIXED), input=lines)
    assert (result.exit_code, result.stdout_bytes) == (1, b"")
    assert "standard input, line 302: " in result.stderr
    assert message in result.stderr


def test_a_failure_leaves_the_old_output(saved):
    definition, lines = saved(MIXED), saved(f"{PING}{{}}".encode(), "in.jsonl")
    out = saved(b"old", "out.bin")
    assert invoke("encode", definition, lines, "-o", out).exit_code == 1
    assert invoke("encode", definition, lines, "-o", lines).exit_code == 2
    assert out.read_bytes() == b"old"
    assert len(list(out.parent.iterdir())) == 3


def test_a_cut_archive_is_an_error(saved):
    lines = saved(gzip.compress(PING.encode() * 99)[:-9], "in.jsonl.gz")
    result = invoke("encode", saved(MIXED), lines)
    assert (result.exit_code, result.stdout_bytes) == (1, b"")
    assert "cannot be read further" in result.stderr


def test_structures_that_do_not_submit_are_asked_for(saved):
    data = EXAMPLES / "cdr/calls.bin"
    plain = run("parse", CDR, data).stdout
    result = invoke("encode", CDR, input=plain)
    assert result.exit_code == 1
    assert (
        "line 1: `voice_v1` can only come while variable `version` = 1" in result.stderr
    )
    assert "--all-structures" in result.stderr
    whole = run("parse", CDR, data, "--all-structures").stdout
    again = saved(invoke("encode", CDR, input=whole).stdout_bytes, "again.bin")
    assert run("parse", CDR, again).stdout == plain


def test_encode_takes_a_generated_module(saved):
    for name, encoder, status in (("with.py", True, 0), ("without.py", False, 2)):
        source = recordsmith.generate(MIXED, encoder=encoder).source
        result = invoke("encode", saved(source.encode(), name), input=PING)
        assert result.exit_code == status
    assert "--encoder" in result.stderr


@pytest.mark.parametrize("command", ["encode", "sample"])
@pytest.mark.parametrize("definition", ["cef", b'<serializer type="uint8 x"/>'])
def test_other_kinds_of_definition_are_refused(saved, command, definition):
    result = invoke(command, definition if definition == "cef" else saved(definition))
    assert result.exit_code == 2
    assert f"`{command}` needs a binary definition" in result.stderr


@pytest.mark.parametrize(
    "name", ["ccsds", "cdr", "ebcdic", "itch50", "jpss", "netflow5", "utmp"]
)
def test_samples_of_the_examples_have_every_structure(name):
    definition = EXAMPLES / name / "structure.xml"
    result = invoke("sample", definition, "-n", 200)
    assert result.stderr == "wrote 200 records\n"
    module = recordsmith.load(definition, all_structures=True)
    records = list(module.read(result.stdout_bytes))
    assert len(records) == 200
    assert set(map(type, records)) == set(module.TABLES)


def test_the_seed_decides_the_bytes():
    first, same, other = (
        run("sample", CDR, "--seed", seed, text=False).stdout for seed in (1, 1, -1)
    )
    assert first == same != other


def test_a_file_with_one_header_and_one_trailer(saved):
    def step(name, tag, before, after, *fields):
        action = f'<action><submit/><set value="{after}" as="at"/></action>'
        return tagged(name, tag, action, *fields, attributes=f'group="at{before}"')

    document = structures(
        '<variable name="at" type="uint8" value="0"/>',
        *(
            f'<group name="at{n}">{when("at", n, of="variable")}</group>'
            for n in (0, 1)
        ),
        step("head", 1, 0, 1),
        step("tail", 3, 1, 2, field("n", "uint32")),
        tagged("row", 2, field("x", "uint8"), attributes='group="at1"'),
        '<block header="head" trailer="tail"><count field="n"/></block>',
    )
    data = invoke("sample", saved(document), "-n", 7000).stdout_bytes
    records = list(recordsmith.load(document).read(data))
    assert [it.tag for it in records] == [1, *[2] * 6998, 3]
    assert records[-1].n == 6998


def test_sample_says_what_it_cannot_make(saved):
    result = invoke("sample", saved(structures(tagged("a", 1), tagged("b", 1))))
    assert (result.exit_code, result.stdout_bytes) == (0, b"\1" * 1000)
    assert "warning: no `b`" in result.stderr
    never = structure("a", when("x", 0, op="less"), field("x", "uint8"))
    result = invoke("sample", saved(structures(never)))
    assert (result.exit_code, result.stdout_bytes) == (1, b"")
    assert "found no stream" in result.stderr


def test_filler_does_not_take_all_that_a_length_allows(saved):
    parts = field("size", "uint32"), '<field type="filler" size="rest"/>'
    document = structures(structure("a", '<length field="size"/>', *parts))
    data = invoke("sample", saved(document), "-n", 50).stdout_bytes
    sizes = [it.size for it in recordsmith.load(document).read(data)]
    assert len(sizes) == 50
    assert 4 <= min(sizes) < max(sizes) < 50


@pytest.mark.parametrize("count", ['countField="n"', 'count="n * 2"'])
def test_lists_in_lists_do_not_multiply(saved, count):
    def level(depth):
        item = f'structure="level{depth + 1}"' if depth < 4 else 'type="uint8"'
        items = f'<field name="items" {item} {count}/>'
        return structure(f"level{depth}", field("n", "uint8"), items)

    document = structures(*map(level, range(5)))
    data = invoke("sample", saved(document), "-n", 20).stdout_bytes
    records = list(recordsmith.load(document).read(data))
    assert len(records) == 20
    assert len(data) < 20 * 200
    assert any(inner.items for it in records for inner in it.items)


def test_sample_does_without_a_block_that_cannot_be_closed(saved):
    document = structures(
        tagged("head", 1),
        tagged("row", 2),
        '<variable name="never" type="boolean" value="false"/>',
        structure("tail", field("tag", "uint8"), attributes='when="never"'),
        '<block header="head" trailer="tail"/>',
    )
    result = invoke("sample", saved(document), "-n", 20)
    assert (result.exit_code, result.stdout_bytes) == (0, b"\2" * 20)


@pytest.mark.parametrize("seed", range(2))
def test_sample_steers_a_variable_past_another(saved, seed):
    keep = '<action><submit/><store field="x" as="level"/></action>'
    document = structures(
        '<variable name="level" type="uint32" value="9"/>',
        '<variable name="limit" type="uint32" value="7"/>',
        tagged("gauge", 1, field("x", "uint32"), keep),
        structure(
            "low",
            field("tag", "uint8"),
            attributes='when="tag == 2 and level == limit"',
        ),
    )
    result = invoke("sample", saved(document), "-n", 50, "--seed", seed)
    assert result.stderr.endswith("wrote 50 records\n")
    assert "no `low`" not in result.stderr
