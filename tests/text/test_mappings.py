"""The mapping document of IBM's CSVParse."""

import pytest

import recordsmith

SCHEMA = "rstring kind, rstring caller, int32 seconds, rstring filename"
CALLS = b"""<mappings xmlns="http://www.ibm.com/software/data/infosphere/streams/csvparser">
  <mapping name="call" filterIndex="0" filterValue="C" itemCountMin="3">
    <assign/> <assign/> <assign/>
  </mapping>
  <mapping name="text" filterValue="T" itemCountMin="2" itemCountMax="3">
    <assign attribute="kind" index="0"/>
    <assign index="2"/>
  </mapping>
</mappings>"""


@pytest.mark.parametrize("separator", ",;|")
def test_each_line_goes_by_its_mapping(separator):
    module = recordsmith.load_arrow(CALLS, schema=SCHEMA, input="rstring filename")
    lines = 'C,ann,5\nT,,bo\n"C","c d",7,more\n\nCC,a,1\nC,a\nC,a,x\nT,a,b,c\n' * 500
    data, drops = lines.replace(",", separator).encode(), []
    expected = [("C", "ann", 5, "f"), ("T", "bo", 0, "f"), ("C", "c d", 7, "f")] * 500
    assert list(module.rows.read(data, filename="f", on_drop=drops.append)) == expected
    table = module.read(data, filename="f", on_drop=id).read_all()
    assert list(zip(*table.to_pydict().values())) == expected
    causes = ("filter value", "at least 3", "`seconds`", "at most 3") * 500
    assert all(it in drop.message for it, drop in zip(causes, drops, strict=True))


def test_use_defaults_fills_empty_cells(read):
    assert read(CALLS, "C,a,", schema=SCHEMA)[0] == []
    lenient = CALLS.replace(b"<mappings", b'<mappings useDefaults="true"')
    assert read(lenient, "C,a,", schema=SCHEMA) == ([("C", "a", 0, "")], [])


def test_a_checkpoint_keeps_the_separator_and_knows_the_schema():
    module = recordsmith.load(CALLS, schema=SCHEMA)
    parser = module.Parser()
    parser.feed(b"C;a;1\n")
    restored = module.Parser.restore(parser.checkpoint())
    assert restored.feed(b"C,a,1\nC;b;2\n") == [("C", "b", 2, "")]
    other = recordsmith.load(CALLS, schema=SCHEMA.replace("int32", "int64"))
    with pytest.raises(ValueError, match="another definition"):
        other.Parser.restore(parser.checkpoint())


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (None, "--schema"),
        ("rstring kind, rstring caller", "no attribute after `caller`"),
        ("rstring kinds, rstring a, rstring b", "did you mean `kinds`"),
        ("rstring kind, list<int8> a, rstring b", "cannot fill"),
    ],
)
def test_a_schema_that_does_not_fit(schema, message):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(CALLS, schema=schema)


def test_lines_that_end_in_two_crs():
    module = recordsmith.load(CALLS, schema=SCHEMA)
    assert [it.caller for it in module.read(b"T,,bo\r\r\n" * 2000)] == ["bo"] * 2000
