"""What the compiler promises of any module that it writes."""

import ast

import pytest

import recordsmith
from recordsmith.generator import compiler
from recordsmith.generator.binary.fields.integers import Int
from recordsmith.generator.options import Options

from support import EXAMPLES
from support.binary import check, field, structure, structures, tagged

ITCH = EXAMPLES / "itch50" / "structure.xml"


def test_a_large_definition_has_no_function_over_500_lines():
    made = compiler.generate(ITCH, Options(arrow=True))
    nodes = ast.walk(ast.parse(made.source + made.arrow_source))
    functions = (it for it in nodes if isinstance(it, ast.FunctionDef))
    assert max(it.end_lineno - it.lineno for it in functions) < 500


def test_many_structures_parse_like_few():
    name = field("name", "rstring", 'size="2" encoding="latin-1"')
    document = structures(*(tagged(f"s{n}", n, name) for n in range(40)))
    records = [("s39", 39, "aé"), ("s0", 0, "b")]
    check("rows", document, "2761e9 006200 05", records, [(6, 1, "truncated")])


def test_many_structures_of_several_sorts_share_a_tag():
    text = field("text", "rstring", 'size="2"')
    sized = field("n", "uint8") + field("text", "rstring", 'sizeField="n"')
    sorts = text, field("n", "uint16", 'valid="n > 0"'), sized
    document = structures(*(tagged(f"s{n}", n, sorts[n % 3]) for n in range(60)))
    records = [("s57", 57, "\udcffa"), ("s2", 2, 1, "b"), ("s1", 1, 0x0101)]
    data = "39ff61 020162 040000 010101 3b0561"
    check("rows", document, data, records, [(6, 3, "bad-value"), (12, 3, "truncated")])


@pytest.mark.parametrize("padding", [0, 2 << 20])
def test_a_module_with_an_undefined_name_is_refused(monkeypatch, padding):
    call = f"forgotten('{'x' * padding}')"
    monkeypatch.setattr(Int, "decoded", lambda _, stored: call)
    document = structures(structure("s", field("n", "uint8")))
    with pytest.raises(recordsmith.DefinitionError, match="would lack `forgotten`"):
        compiler.generate(document, Options())


def test_structures_that_differ_in_size_alone_share_a_scan_but_not_a_message():
    parts = '<length field="n"/>', field("n", "uint8")
    short = tagged("short", 1, *parts, field("value", "uint8"))
    document = structures(short, tagged("long", 2, *parts, field("value", "uint32")))
    source = compiler.generate(document, Options(arrow=True)).arrow_source
    assert "# For: short, long\n" in source
    for data, least in (b"\1\0\0", 3), (b"\2\0\0\0\0\0", 6):
        drops = []
        list(recordsmith.load_arrow(document).batches(data, on_drop=drops.append))
        assert f"impossible `n` (its size is {least} to" in drops[0].message
