"""Mistakes in text definitions, and the modules that good ones give."""

import subprocess
import sys

import pytest

import recordsmith
from recordsmith.authoring.inspect.describe.text import describe
from recordsmith.generator.compiler import check
from recordsmith.generator.options import Options

from support import EXAMPLES

A = '<field name="a" type="int32"/>'
# fmt: off
MISTAKES = [
    ("<text/>", "missing-element", "`<text>` needs a `<field>`"),
    ('<text format="csv"/>', "missing-element", "a CSV definition needs a `<field>`"),
    (f"<text>{A}{A}</text>", "duplicate-name", "the name `a` is used twice"),
    ('<text><field name="a"/></text>', "missing-attribute", "`a` needs a `type`, or `<field>` elements"),
    ('<text><field name="a" type="list"/></text>', "missing-attribute", "`a.value` needs a `type`, or `<field>` elements"),
    ('<text><field name="a" type="int"/></text>', "bad-type", "`a`: expected a type at character 1, found `int`"),
    ('<text><field name="a" type="complex64"/></text>', "bad-type", "`a`: complex numbers cannot be read from text"),
    ('<text><field name="a" type="tuple&lt;int8 b>"><field name="c"/></field></text>', "unknown-name", "`a` has no part `c`"),
    (f'<text delimiter=",">{A}</text>', "not-applicable", "`delimiter` does not apply to the format `adaptive`"),
    (f'<text format="csv" globalSkipper="tab">{A}</text>', "not-applicable", "`globalSkipper` does not apply to the format `csv`"),
    (f'<text format="csv" delimiter="||">{A}</text>', "bad-value", "a CSV `delimiter` is one character, and no quote or line end"),
    ('<text format="csv"><field name="a" type="list&lt;int8>"/></text>', "bad-type", "`a`: the format `csv` has only scalars"),
    ('<text><field name="a" type="int8" defaultValue="300"/></text>', "bad-value", "`a`: `defaultValue` must be an integer from -128 to 127"),
    ('<text><field name="a" type="int8" base64Mode="true"/></text>', "not-applicable", "`a`: `base64Mode` applies to strings and blobs only"),
    ('<text><field name="a" type="enum{x}" enumAliasesMap="1=y"/></text>', "bad-value", "`a`: `1=y` is no alias of a member"),
    ('<text><field name="a" type="int8" parseToState="n"/></text>', "unknown-name", "`a`: there is no variable `n`"),
    ('<text><field name="a" type="int8" skipCountAfter="-1"/></text>', "bad-value", "`a`: `skipCountAfter` is neither a number nor an integer variable"),
    ('<text binaryMode="true"><field name="a" type="decimal64"/></text>', "bad-type", "`a`: `binaryMode` cannot read decimals"),
    ('<text><field name="a" type="rstring" cutCharsetDelim="a-z"/></text>', "not-applicable", "`cutCharsetDelim` applies to the values of a map only"),
    (f'<text tsFormat="%Q">{A}</text>', "bad-value", "`%Q` is not known in a `tsFormat`"),
    (f'<text tsFormat="yyyy-MM-dd">{A}</text>', "bad-value", "the `tsFormat` `yyyy-MM-dd` has no `%` part"),
    (f'<text timeZone="Mars/Olympus">{A}</text>', "bad-value", "`Mars/Olympus` is not a time zone"),
    (f'<text encoding="rot13">{A}</text>', "bad-encoding", "`rot13` is no encoding that we can read"),
    (f'<text passAttrs="a">{A}</text>', "unknown-name", "`a` in `passAttrs` is no input attribute"),
    ('<text format="clf" logFormat="%h %Z"/>', "bad-value", "`logFormat`: `%Z` is not a directive that we know"),
    (f'<text format="clf">{A}</text>', "unknown-name", "the log has no column `a`"),
    ('<text format="cef"><field name="name" type="rstring"/></text>', "duplicate-name", "`name` is a field of every CEF record"),
    ('<text format="jsonl"><field name="a" type="map&lt;int8,int8>"/></text>', "bad-type", "`a`: the keys of a JSON object are strings"),
]
# fmt: on


@pytest.mark.parametrize(("document", "code", "message"), MISTAKES)
def test_one_mistake_gives_one_message(document, code, message):
    (found,) = recordsmith.validate(document.encode())
    assert (found.code, found.message, found.location.line) == (code, message, 1)


@pytest.mark.parametrize(
    "option", [{"mapping": b"<mapping/>"}, {"schema": "int8 a"}, {"encoder": True}]
)
def test_options_of_binary_definitions_are_refused(option):
    (found,) = recordsmith.validate("clf", **option)
    assert (found.code, found.location.file) == (
        "not-applicable",
        f"--{next(iter(option))}",
    )


def test_names_and_literals_stay_data(define, read):
    odd = "\"'''\\\n{x}#"
    body = '<field name="class &quot;x&quot;" type="rstring" description="&quot;&quot;&quot;\\"/>'
    for more in ({}, {"explain": "true"}):
        definition = define("data:int8", body, prefix=odd.replace("\n", ""), **more)
        text = "{0}1 {0}b".format(odd.replace("\n", ""))
        assert read(definition, text) == ([(1, "b")], [])


def test_describe(define):
    definition = define("city:rstring n:int32", globalDelimiter=",", n={"prefix": "#"})
    assert describe(check(definition, Options()).plan) == [
        "format adaptive, encoding utf-8",
        "read by one regular expression",
        "",
        'Record  globalDelimiter=","',
        "  city  rstring",
        '  n     int32    prefix="#"',
    ]


def test_examples_read_their_data(read):
    (first, *_), drops = read(
        EXAMPLES / "sensors/text.xml", EXAMPLES / "sensors/sensors.log"
    )
    assert (first.device, first.values, drops) == (
        "pump 1",
        {"temp": 71.5, "rpm": 1450},
        [],
    )
    records, drops = read(EXAMPLES / "nginx/text.xml", EXAMPLES / "nginx/access.log")
    assert ([r.request_time for r in records], drops) == ([0.004, 0.131, 0.0], [])


EVERY_DIRECTIVE = b"""<text undefined="-" globalDelimiter="," quotedOptStrings="true" explain="true">
  <variable name="n" type="uint8"/>
  <alternative name="first" tupleScheme="openAttrNamePaired" startFrom="x" allowEmpty="true">
    <field name="a" type="rstring" escapeChar="\\" skipChars="x" regexFilter="a" defaultValue="b"/>
    <field name="b" type="set&lt;optional&lt;int8>>" cutSkipper="tab" listSuffix="]"/>
    <field name="c" type="map&lt;rstring,decimal64>[2]" optional="true"/>
  </alternative>
  <alternative name="second" tupleScheme="openTypeUnordered">
    <field name="t" type="timestamp" parseToState="n" skipCountAfter="n" defaultValue="2024-01-01"/>
    <field name="u" tupleScheme="firstTypePaired">
      <field name="f" type="float32" binaryMode="true"/>
      <field name="blob" type="blob" bound="0" base64Mode="true"/>
      <field name="e" type="enum{on,off}" asIs="on"/>
    </field>
  </alternative></text>"""


def test_modules_are_standalone_and_pass_ruff_and_mypy(define, tmp_path):
    typed = "s:rstring n:optional<int8> t:timestamp(us) d:decimal(5,2)"
    definitions = {
        name: name for name in ("clf", "cef", "zeek", "jsonl", "syslog", "logfmt")
    } | {
        "nginx": define(
            "upstream_status:list<uint16> day:date",
            format="clf",
            logFormat="escape=json $upstream_status $day",
        ),
        "adaptive": EVERY_DIRECTIVE,
        "flat": define(typed, batch="false", globalDelimiter=","),
        "table": define(typed, format="csv"),
        "fixed": EXAMPLES / "nacha/text.xml",
        "mapped": b'<mappings><mapping name="a"><assign/></mapping></mappings>',
        "events": define(typed, format="leef"),
        "columns": define(typed + " v:set<rstring>", format="zeek"),
        "shape": define("u:tuple<list<int8>+v> t:timestamp", format="jsonl"),
    }
    for name, definition in definitions.items():
        schema = "int8 n, rstring filename" if name == "mapped" else None
        made = recordsmith.generate(
            definition, name=name, arrow=True, input="rstring filename", schema=schema
        )
        (tmp_path / f"{name}.py").write_text(made.source, "utf-8")
        (tmp_path / f"{name}_arrow.py").write_text(made.arrow_source, "utf-8")
    rows = [f"{name}.py" for name in definitions]
    for command in (
        ["-m", "ruff", "check", "--no-cache", "--isolated", "--target-version=py310"],
        ["-m", "mypy", "--strict", "--python-version", "3.10", *rows],
        ["-S", "-c", f"import {', '.join(definitions)}"],  # no site packages
    ):
        done = subprocess.run(
            [sys.executable, *command], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
