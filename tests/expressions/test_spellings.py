"""An expression and the elements that say the same give the same module, byte for byte."""

import pytest

from recordsmith.generator.compiler import generate
from recordsmith.generator.options import Options

from support.binary import compare, field, quoted, structure, structures

FIELDS = (
    field("tag", "uint8"),
    field("other", "int16"),
    field("name", "rstring", 'size="2" encoding="cp037"'),
    field("magic", "blob", 'size="2"'),
    field("flag", "boolean"),
    field("price", "packed", 'size="3" scale="2"'),
    field("ratio", "float32"),
    field("side", "uint8", "", '<enum name="buy" value="7"/>'),
    field("host", "ipv4"),
    field("record-type", "uint64", 'null="0"'),
)
ONE, TWO = compare("tag", 1), compare("other", -2, op="less")


def logic(op, *terms):
    return f'<logicOp op="{op}">{"".join(terms)}</logicOp>'


def module_of(*parts, attributes=""):
    variable = '<variable name="mode" type="uint8" value="0"/>'
    sync = '<sync><structure name="r"/></sync>'
    own = structure("r", *FIELDS, *parts, attributes=attributes)
    document = structures(variable, own, sync)
    source = generate(document, Options(encoder=True), pretty=False).source
    return source[source.index("import ") :]


@pytest.mark.parametrize(
    ("text", "elements"),
    [
        ("tag == 0x11", compare("tag", 17)),
        ("17 > tag", compare("tag", 17, op="less")),
        ("tag in (1, 2)", compare("tag", 1, 2, op="in")),
        ("1 <= tag <= 2 + 3", compare("tag", 1, 5, op="between")),
        ("tag & 0xF0 == 0x10", compare("tag", 16, attributes='mask="0xF0"')),
        ("name == 'AB'", compare("name", "AB")),
        (r"magic == b'\xca\xfe'", compare("magic", "cafe")),
        ("flag", compare("flag", "true")),
        ("price != 1.5", compare("price", "1.50", op="notEqual")),
        ("ratio >= 0.1", compare("ratio", "0.1", op="greaterEqual")),
        ("side == 'buy'", compare("side", 7)),
        ("host == '10.0.0.1'", compare("host", "10.0.0.1")),
        ("record_type == 2**63", compare("record-type", 2**63)),
        ("mode == 1", compare("mode", 1, of="variable")),
        (
            "tag < other",
            '<cmp op="less"><field name="tag"/><field name="other"/></cmp>',
        ),
        ("tag == 1 and other < -2", logic("and", ONE, TWO)),
        ("not (tag == 1 or other < -2)", logic("not", logic("or", ONE, TWO))),
    ],
)
def test_when_is_the_condition(text, elements):
    spelled_out = module_of(f"<condition>{elements}</condition>")
    assert module_of(attributes=f"when={quoted(text)}") == spelled_out


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ('size="tag"', 'sizeField="tag"'),
        ('size="other - 2" max="9"', 'sizeField="other" adjust="-2" max="9"'),
        ('size="4 * 80"', 'size="320"'),
        ('size="2" count="1 + tag"', 'size="2" countField="tag" adjust="1"'),
    ],
)
def test_sizes_and_counts_are_the_fields_that_hold_them(short, long):
    assert module_of(field("body", "blob", short)) == module_of(
        field("body", "blob", long)
    )
