"""Kaitai schemas: what the records are, Kaitai's meanings, and refusals."""

import re
import sys

import pytest

import recordsmith

from support import EXAMPLES
from support.importing import imported, refusal

BUOY = EXAMPLES / "kaitai" / "buoy.ksy"
META = "meta: {id: top, endian: be, encoding: ASCII}\n"


@pytest.fixture
def schema(tmp_path):
    def write(text, name="top.ksy"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text if text.startswith("meta") else META + text)
        return path

    return write


def read(path, data, *options, **how):
    return list(recordsmith.load(imported(path, *options)).read(data, **how))


def test_the_example_streams_or_is_whole():
    data = BUOY.with_suffix(".bin").read_bytes()
    reports = [
        (b"\xb0\x7a", "tide", 2, ((325, 2.25), None, None)),
        (b"\xb0\x7a", "note", 3, (None, "fog", None)),
        (b"\xb0\x7a", "9", 1, (None, None, b"*")),
    ]
    assert imported(BUOY) == (BUOY.parent / "structure.xml").read_bytes()
    assert read(BUOY, data) == [("ELBE", -100), *reports]
    assert read(BUOY, data, "--whole") == [("ELBE", -100, reports)]
    drops = []
    damaged = data[:13] + b"???" + data[7:] * 9
    assert read(BUOY, damaged, on_drop=drops.append)[2:] == reports * 9
    assert [(it.offset, it.length) for it in drops] == [(13, 3)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a / 2", -4),
        ("a % 4", 1),
        ("a / 2.0", -3.5),
        ("b - (a - 1) * 2 / 3", 12),
        ("b & 3 == 2", True),
        ("1 << b - 4 | 1", 5),
        ("not a < 0 or b == 6", True),
        ("a > 0 ? 1 : b > 5 ? 2 : 3", 2),
        ("(a < 0 ? 1 : 2.5) / 2", 0.5),
        ("b / (a + 7)", None),
        ("k", "off"),
        ("k.to_i", 1),
        ("k == e::off ? e::no : k", "no"),
        ('t == "x\\0y"', True),
        ("t.length", 3),
        ("t", "x\0y"),
        ("later + class", 15),
        ("010 + sizeof<pair>", 10),
    ],
)
def test_expressions(schema, expression, expected):
    path = schema(
        f"""
seq: [{{id: a, type: s1}}, {{id: b, type: u1}}, {{id: k, type: u1, enum: e}},
      {{id: t, type: str, size: 3}}, {{id: class, type: u1}}]
enums: {{e: {{1: off, 2: no, 999: never}}}}
types:
  pair: {{seq: [{{id: x, type: one, repeat: expr, repeat-expr: 2}}]}}
  one: {{seq: [{{id: x, type: u1}}]}}
instances:
  result:
    value: |
      {expression}
  later: {{value: b * 2}}
"""
    )
    (record,) = read(path, b"\xf9\x06\x01x\0y\3")
    assert (record.result, type(record.result)) == (expected, type(expected))


@pytest.mark.parametrize("size", ["3", "1 << 1 | 1", "n", "'true ? 3 : n'"])
def test_text_keeps_its_nuls_however_its_size_is_spelled(schema, size):
    path = schema(f"seq: [{{id: n, type: u1}}, {{id: t, type: str, size: {size}}}]")
    assert read(path, b"\3a\0b") == [(3, "a\0b")]


def test_hidden_names_parameters_and_padding(schema):
    path = schema("""
seq:
  - {id: n, type: u1}
  - {id: top, type: 'inner(n + 1)'}
  - {id: pad, size: (4 - _io.pos) % 4}
  - {id: rest, type: b3}
  - {id: tail, size: rest}
types:
  inner:
    params: [{id: m, type: u1}]
    seq: [{id: n, type: u1}, {id: a, size: _parent.n}, {id: b, size: m + n}]
""")
    assert read(path, b"\1\0abb...\x5fzz") == [(1, (2, 0, b"a", b"bb"), 2, b"zz")]


def test_valid_imports_and_root(schema):
    schema("meta: {id: word}\nseq: [{id: w, type: u2le}]", "common/word.ksy")
    path = schema(
        """meta: {id: top, imports: [/common/word]}
seq:
  - {id: a, type: u1, valid: {min: 1, max: 3}}
  - {id: b, type: u1, valid: {any-of: [7, 9]}}
  - {id: c, type: word}
""",
        "own/top.ksy",
    )
    drops = []
    assert read(
        path, b"\1\7\1\0\4\7\2\0\2\x08\3\0\3\x09\4\0", on_drop=drops.append
    ) == [
        (1, 7, (1,)),
        (3, 9, (4,)),
    ]
    assert sum(it.length for it in drops) == 8
    assert read(path, b"\1\0\2\0", "--root", "word") == [(1,), (2,)]


BOMB = "-a0: &a0 [x, x]\n" + "".join(
    f"-a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)
)
BITS = "types: {t: {seq: [{id: x, type: b4}]}}\n"
TWICE = """types: {t: {params: [{id: p}], seq: [{id: x, type: u1}]}}
seq: [{id: k, type: u1}, {id: a, type: {switch-on: k, cases: {1: t(1), 2: t(2)}}}]
"""


@pytest.mark.parametrize(
    ("text", "expected", "line"),
    [
        ("seq:\n- {id: a, size: 1,\n   process: zlib}", "cannot import `process`", 4),
        ("instances:\n  a: {pos: 1, type: u1}", "`a`, which has a `pos`", 3),
        ("seq:\n- {id: a, type: top}", "`top`, which holds itself", 3),
        (BITS + "seq:\n- {id: a, type: t}\n- {id: b, type: b4}", "bits that go on", 5),
        (BITS + "seq:\n- {id: a, type: t, repeat: eos}", "start inside a byte", 4),
        ("seq:\n- {id: a, size-eos: true}\n- {id: b, type: u1}", "a field after", 4),
        ("seq:\n- {id: a, size: b}\n- {id: b, type: u1}", "`b` before it is read", 3),
        ("seq:\n- {id: a, type: strz, encoding: SJIS}", "not a supported encoding", 3),
        (TWICE + "instances: {x: {value: a.as<t>.x}}", "several cases have", 4),
        ("seq:\n- {id: a, type: b3}\n- {id: b, size: a._sizeof}", "`_sizeof`", 4),
        ("seq:\n- {id: a, sise: 1}", "`sise` is no key", 3),
        ("seq:\n- {id: a, size: 1e}", "unexpected `1e`", 3),
        ("seq:\n- {id: a, size: 1 +}", "ends too early", 3),
        ("seq:\n- {id: a, size: 1, size: 2}", "given twice", 3),
        ("instances:\n  a: {value: a}", "depends on itself", 3),
        ("seq:\n\t- id: a", "not YAML", 3),
        ("seq: &a [*a]", "no anchor", 2),
        ("seq: " + "[" * 70 + "]" * 70, "more than 64 deep", 2),
        ("seq:\n- size: " + "(" * 9999, "more than 64 deep", 3),
        (BOMB, "over 500000 parts", 18),
    ],
    ids=lambda it: str(it)[:20],
)
def test_refusals(schema, text, expected, line):
    message = refusal(schema(text))
    assert expected in message
    assert f"top.ksy:{line}\n" in message


def test_each_refused_instance_is_named_once(schema):
    path = schema("""seq: [{id: a, type: t}, {id: b, type: t}]
instances: {c: {value: a.x + 1}}
types:
  t:
    seq: [{id: n, type: u1}]
    instances:
      x: {pos: n, type: u1}
      y: {value: n.to_s}
""")
    assert re.findall(r"top.ksy:(\d+)", refusal(path)) == ["8", "9"]


def test_without_pyyaml(monkeypatch):
    for name in [it for it in sys.modules if ".importers.kaitai" in it]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "yaml", None)
    (line,) = refusal(BUOY).splitlines()
    assert line.endswith("install recordsmith with the extra [kaitai]")
