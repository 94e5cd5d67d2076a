"""Diagnostics, `inspect`, and the quality of generated modules."""

import subprocess
import sys

import pytest

import recordsmith
from recordsmith.authoring.inspect.describe.serializer import describe
from recordsmith.generator.compiler import check
from recordsmith.generator.options import Options

EVERYTHING = (
    "rstring s, uint8 count, boolean b, enum{A,B} e, timestamp t, decimal64 d, blob str,"
    "optional<rstring> o, optional<complex32> c, set<xml> x, rstring[4] r, float32 f,"
    "list<tuple<int32 a, map<list<ustring>,int8> m>>[2] cells, optional<tuple<int8 a>> p"
)


@pytest.mark.parametrize(
    ("type", "attributes", "code", "message", "help"),
    [
        ("rstrng a", {}, "bad-type", "found `rstrng`", "did you mean `rstring`?"),
        ("", {}, "bad-type", "found the end", ""),
        ("int8 a, int8 a", {}, "bad-type", "`a` is used twice", ""),
        ("list<decimal(5,2)> a", {}, "bad-type", "not a type of", "use `decimal64`"),
        ("list<rstring[9999]>[9999] a", {}, "too-large", "16,777,216 slots", "bound"),
        ("list<" * 40 + "int8 a", {}, "bad-type", "nested more than", ""),
        ("int8 age", {"inputAttributes": " "}, "bad-value", "is empty", "leave it out"),
        ("int8 age", {"inputAttributes": "Age"}, "unknown-name", "`Age`", "`age`?"),
        ("int8 a", {"inputAttributes": "a, a"}, "duplicate-name", "`a` twice", ""),
        (
            "int8 a",
            {"activateTypeList": "a"},
            "bad-value",
            "boolean attribute",
            "`true`",
        ),
        ("int8 a", {"iterateTypeListCount": "-1"}, "bad-value", "`-1`", "4294967295"),
    ],
)
def test_mistakes(document, type, attributes, code, message, help):
    (found,) = recordsmith.validate(document(type, **attributes))
    assert (found.level, found.code, found.location.line) == ("error", code, 1)
    assert message in found.message
    assert help in found.help


@pytest.mark.parametrize(
    "option",
    [
        {"mapping": b"<mapping/>"},
        {"schema": "int8 a"},
        {"encoder": True},
        {"encoding": "cp037"},
    ],
)
def test_options_that_do_not_apply(document, option):
    (found,) = recordsmith.validate(document("int8 a"), **option)
    (name,) = option
    assert found.message == f"`--{name}` does not apply to a serializer document"


def test_description(document):
    definition = document(
        "rstring name, boolean full, timestamp at",
        inputAttributes="at, name",
        activateTypeList="full",
    )
    assert describe(check(definition, Options()).plan) == [
        "type list: timestamp at,rstring name",
        "sent: in one payload of 100, from the first, and where `full` is true",
        "  attribute  type       bytes",
        "  at         timestamp  16",
        "  name       rstring    variable",
        "bin files: rstring name,boolean full,timestamp at; without punctuation",
    ]


def test_neighbours_share_a_struct(document):
    definition = document(
        "int8 a, enum{A} b, timestamp c, rstring s, float64 d, uint16 e"
    )
    source = recordsmith.generate(definition).source
    assert 'Struct(">bI16s")' in source
    assert 'Struct(">dH")' in source


def test_generated_modules_are_clean_and_stand_alone(document, check_module, tmp_path):
    definition = document(EVERYTHING, inputAttributes="cells, s", activateTypeList="b")
    check_module(recordsmith.generate(definition).source)
    use = [
        sys.executable,
        "-S",
        "-c",
        "import wire; print(wire.deserialize(bytes(13)))",
    ]
    printed = subprocess.check_output(use, cwd=tmp_path, text=True)
    assert printed == "SelectedRecord(cells=[], s='')\n"
