"""A record that is the whole input, and text that keeps its NULs."""

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

DOCUMENT = b"""<structures maxRecordSize="12">
  <structure name="head">
    <field name="n" type="uint8"/>
    <field name="skipped" type="blob" size="n"/>
    <field name="size" type="uint8"/>
  </structure>
  <structure name="file" at="start">
    <field name="head" structure="head"/>
    <field name="first" type="blob" size="head.size"/>
    <field name="text" type="rstring" size="3" terminator="none"/>
    <field name="values" type="uint16" count="rest"/>
  </structure>
</structures>"""
DATA = b"\1x\1y" + b"a\0b" + b"\1\0\2\0"
RECORD = ((1, b"x", 1), b"y", "a\0b", [1, 2])


@pytest.fixture(scope="module")
def module():
    return recordsmith.load(DOCUMENT, encoder=True)


def fed(parser, data, size):
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    return [it for records in parser.stream(chunks) for it in records]


@pytest.mark.parametrize("size", [1, 8, 99])
def test_the_record_waits_for_the_end(module, size):
    parser = module.Parser()
    assert fed(parser, DATA, size) == fed(parser, DATA, size) == [RECORD]


@pytest.mark.parametrize("size", [1, 13, 99])
def test_a_larger_input_is_dropped_as_it_comes(module, size):
    drops = []
    parser = module.Parser(on_drop=drops.append)
    assert fed(parser, DATA * 3, size) == []
    assert [it[:4] for it in drops] == [(0, 33, "bad-length", DATA * 3)]
    assert fed(parser, DATA, size) == [RECORD]


def test_a_checkpoint_holds_the_start(module):
    parser = module.Parser()
    assert parser.feed(DATA[:9]) == []
    restored = module.Parser.restore(parser.checkpoint())
    assert restored.feed(DATA[9:]) + restored.finish() == [RECORD]


def test_it_is_written_back(module):
    assert module.encode_all(module.read(DATA)) == DATA


def test_samples_fill_text_that_has_no_terminator(tmp_path):
    field = '<field name="text" type="rstring" size="200" terminator="none"/>'
    path, data = tmp_path / "a.xml", tmp_path / "a.bin"
    path.write_text(f'<structures><structure name="a">{field}</structure></structures>')
    result = CliRunner().invoke(main, ["sample", str(path), "-o", str(data)])
    assert result.exit_code == 0, result.output
    assert data.read_bytes().isalnum()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b'size="3" ', b"", "is for text with a size"),
        (
            b"</structures>",
            b'<structure name="t" at="end"><field name="a" type="uint8"/></structure></structures>',
            "no trailer can follow",
        ),
    ],
)
def test_mistakes(old, new, expected):
    assert expected in str(recordsmith.validate(DOCUMENT.replace(old, new))[0])
