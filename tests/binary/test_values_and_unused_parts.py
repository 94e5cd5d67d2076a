"""Values that could pass for others, and parts of a definition that would play no part."""

import json
from datetime import UTC, datetime

import pyarrow.parquet as pq
import pytest

import recordsmith

from support import run
from support.binary import check, field, mapping, structure, structures, tagged, when

U8 = field("n", "uint8")
MEMBERS = '<enum value="A" name="B"/><enum value="C" name="C"/>'


def summing(tag, term, total):
    return (
        tagged(f"entry{tag}", tag, field("v", *term)),
        tagged(f"end{tag}", tag + 1, "<action/>", field("sum", *total)),
        f'<block trailer="end{tag}" required="false">'
        f'<sum field="sum" value="v" of="entry{tag}"/></block>',
    )


DOCUMENT = structures(
    *summing(0x10, ("ascii", 'size="4"'), ("ascii", 'size="4"')),
    *summing(0x20, ("packed", 'size="9"'), ("packed", 'size="2"')),
    *summing(0x30, ("uint64",), ("bcd", 'size="9"')),
    *summing(0x40, ("int64",), ("packed", 'size="9"')),
    tagged("side", 1, field("side", "rstring", 'size="1"', MEMBERS)),
    structure("pad", '<field type="filler" size="1"/>'),
    tagged(
        "padded",
        2,
        '<field name="one" structure="pad"/><field name="two" structure="pad" count="2"/>',
    ),
    tagged("day", 3, field("t", "rstring", 'size="19" pattern="%F %T"')),
    attributes='endian="big"',
)
LARGE = 10**17 - 1
# The terms as they are stored, their values, and the last digits of their sum as stored.
SUMS = {
    0x10: ([b"9000", b"2345"], [9000, 2345], b"1345"),
    0x20: ([bytes.fromhex(f"{LARGE}d")] * 101, [-LARGE] * 101, b"\x89\x9d"),
    0x30: (
        [b"\xff" * 8] * 3,
        [2**64 - 1] * 3,
        bytes.fromhex(str(3 * (2**64 - 1))[-18:]),
    ),
    0x40: (
        [b"\x80" + bytes(7)] * 3,
        [-(2**63)] * 3,
        bytes.fromhex(str(3 * 2**63)[-17:] + "d"),
    ),
}


@pytest.mark.parametrize("tag", SUMS)
def test_a_decimal_sum_wraps_at_its_digits(back_end, tag):
    terms, values, total = SUMS[tag]
    entries = b"".join(bytes([tag]) + term for term in terms)
    records = [(f"entry{tag}", tag, value) for value in values]
    check(back_end, DOCUMENT, entries + bytes([tag + 1]) + total, records)
    wrong = entries + bytes([tag + 1, total[0] ^ 1]) + total[1:]
    check(back_end, DOCUMENT, wrong, records, [(len(entries), 0, "trailer-mismatch")])


@pytest.mark.parametrize("tag", SUMS)
def test_the_encoder_wraps_a_decimal_sum(tag):
    module = recordsmith.load(DOCUMENT, encoder=True)
    _, values, total = SUMS[tag]
    entries = [getattr(module, f"Entry{tag}Record")(tag, value) for value in values]
    end = module.build(getattr(module, f"End{tag}Record"))
    assert module.encode_all([*entries, end]).endswith(bytes([tag + 1]) + total)


def test_an_unknown_text_does_not_pass_for_a_member(back_end):
    records = [("side", 1, name) for name in ("B", "B (unknown)", "C", "D")]
    check(back_end, DOCUMENT, b"\1A\1B\1C\1D", records)


def test_the_encoder_restores_an_unknown_text():
    module, data = recordsmith.load(DOCUMENT, encoder=True), b"\1A\1B\1C\1D"
    assert module.encode_all(module.read(data)) == data


def test_a_nested_structure_of_filler_alone(back_end):
    check(back_end, DOCUMENT, "02 aabbcc", [("padded", 2, (), [(), ()])])


def test_filler_alone_in_every_command(tmp_path):
    definition, data = tmp_path / "d.xml", tmp_path / "d.bin"
    definition.write_bytes(DOCUMENT)
    data.write_bytes(b"\2\0\0\0")
    line = run("parse", definition, data).stdout
    assert json.loads(line) == {
        "_structure": "padded",
        "tag": 2,
        "one": {},
        "two": [{}, {}],
    }
    (tmp_path / "d.jsonl").write_text(line)
    assert (
        run("encode", definition, tmp_path / "d.jsonl", text=False).stdout
        == b"\2\0\0\0"
    )
    assert run("inspect", definition, data).returncode == 0
    run(
        "parse", definition, data, "--structure", "padded", "-o", tmp_path / "d.parquet"
    )
    assert pq.read_table(tmp_path / "d.parquet")["one"].to_pylist() == ["{}"]


def test_a_pattern_with_shorthands():
    (record,) = recordsmith.load(DOCUMENT).read(b"\x032024-02-29 23:30:01")
    assert record.t == datetime(2024, 2, 29, 23, 30, 1, tzinfo=UTC)


def nesting(*parts, attributes=""):
    inner = structure("inner", *parts, U8, attributes=attributes)
    return inner + structure("outer", '<field name="x" structure="inner"/>')


def lone(type, attributes, children=""):
    return structure("s", field("x", type, attributes, children))


SUBMIT = "<action><submit/></action>"
UNUSED = {
    nesting(attributes='align="4"'): "warning: `inner` has an `align`, which has no effect where it is nested",
    nesting(SUBMIT): "warning: `inner` only lends its fields, so its `<action>` never runs",
    structure("b", SUBMIT, U8) + structure("s", attributes='base="b"'):
        "warning: `b` only lends its fields, so its `<action>` never runs",
    f'<variable name="v" type="uint8" value="0"/><group name="g">{when("v", 0, of="variable")}</group>'
    + structure("s", '<action><store field="n" as="v"/></action>', U8):
        "warning: no structure is in the group `g`",
    lone("uint16", 'bits="16" endian="little"'): "warning: `endian` does not order a bit field",
    lone("bcd", 'size="2" endian="little"'):
        "warning: a `bcd` is read from its first byte, whatever `endian` says",
    lone("rstring", 'size="2" encoding="utf-16-le" endian="big"'):
        "warning: the `encoding` overrules `endian`",
    lone("rstring", 'size="8" pattern="%Y%m%d" trim=" "'):
        "warning: `trim` has no effect beside `pattern`",
    lone("rstring", 'size="2" trim=" " null="  "'):
        "warning: the field never holds `  `, which starts or ends with a character that is trimmed",
    lone("rstring", 'size="1"', '<enum value="AB" name="x"/>'):
        "warning: the field never holds `AB`, which has 2 bytes, the field 1",
    lone("rstring", 'terminator="0" count="2" max="9"'):
        "warning: `max` has no effect on a list whose length is fixed",
    structure("i", U8) + structure("s", U8, '<field name="v" structure="i" stride="n" count="2" adjust="1"/>'):
        "warning: `adjust` has no effect without a `sizeField` or `countField`",
    '<variable name="t" type="uint8" count="2" value="0" scale="1"/>'
    + structure("s", '<action><store value="t[0]" as="t" index="1"/></action>', U8):
        "warning: `scale` has no effect on a variable with a `count`",
}  # fmt: skip


@pytest.mark.parametrize("body", UNUSED)
def test_a_part_that_would_play_no_part(body):
    found = recordsmith.validate(structures(body))
    assert [f"{it.level}: {it.message}" for it in found] == [UNUSED[body]]


def test_a_rule_for_a_structure_that_emits_nothing():
    document = structures(tagged("head", 1, "<action/>", U8), tagged("call", 2))
    rules = mapping('<attribute name="tag"/>', '<attribute name="n"/>')
    (found,) = recordsmith.validate(document, mapping=rules)
    assert found.message == "this rule feeds `n` only from structures that emit nothing"
