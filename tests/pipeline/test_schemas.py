import re

import duckdb
import pyarrow.parquet as pq
import pytest

STEP = '[steps]\ntransform = { records = "steps:f" }\n'
VALUE = """
from datetime import *
from decimal import Decimal
import numpy as np
def f(record, file):
    return {"id": record["id"], **eval(record["code"])}
"""


def put(site, name, *values):
    site.put(name, [{"id": 1, "code": value} for value in values])


def test_the_line_in_the_message_mends_a_file_that_does_not_fit(site):
    site.configure(STEP, VALUE)
    put(site, "a.json", "dict(cents=0)")
    put(site, "b.json", "dict(cents=1.2)")
    assert (
        'under [tables.Record] in the configuration, add cents = "float64"'
        in site.run(exits=1)
    )
    assert list(site.ids()) == ["a.json"]
    site.configure(STEP + '[tables.Record]\ncents = "float64"', VALUE)
    site.call("forget", "a.json", "--reprocess")
    (site / "in/failed/b.json").rename(site / "in/b.json")
    site.run()
    total = duckdb.sql(f"SELECT sum(cents) FROM '{site / 'out/load'}/*.parquet'")
    assert total.fetchall() == [(1.2,)]


@pytest.mark.parametrize("dedup", ["", '[dedup]\nkey = "id"\nduplicates = "flag"'])
def test_later_files_take_the_schema_of_the_first(site, dedup):
    site.configure(STEP + dedup, VALUE)
    put(
        site,
        "a.json",
        "dict(x=1.5, n=1, d=Decimal('10.25'), s={'l': [{'a': .5, 'b': 'x'}]})",
    )
    put(
        site, "b.json", "dict(s={'l': [{'a': 2}, None]}, d=3, n=2.0, x=1)", "dict(s={})"
    )
    site.run()
    put(site, "c.json", "dict(x=None, d=1.2, s={'l': []})")
    site.run()
    first, *others = (pq.read_schema(p) for p in sorted((site / "out/load").iterdir()))
    assert others == [first, first]
    assert [[row[name] for name in "xnds"] for row in site.rows("b.json")] == [
        [1, 2, 3, {"l": [{"a": 2, "b": None}, None]}],
        [None, None, None, {"l": None}],
    ]
    assert str(site.rows("c.json")[0]["d"]) == "1.20"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1", "'1'"),
        ("1", "True"),
        ("1.5", "2**53 + 1"),
        ("Decimal('1.5')", "Decimal('1.25')"),
        ("datetime(2024, 1, 1, tzinfo=UTC)", "datetime(2024, 1, 1)"),
        ("date(2024, 1, 1)", "7"),
        ("{'a': 1}", "{'a': 1, 'b': [2]}"),
        ("[1]", "[1.5]"),
    ],
)
def test_no_value_is_changed_to_fit(site, first, second):
    site.configure(STEP, VALUE)
    put(site, "a.json", f"dict(x={first})")
    put(site, "b.json", f"dict(x={second})")
    (line,) = re.findall(r'add (x = ".*")', site.run(exits=1))
    site.configure(f"{STEP}[tables.Record]\n{line}", VALUE)
    (site / "in/failed/b.json").rename(site / "in/b.json")
    site.run()
    assert list(site.ids()) == ["a.json", "b.json"]


@pytest.mark.parametrize("value", ["Decimal('1.2')", "np.float64(1.2)"])
def test_a_fraction_in_a_column_of_integers_is_kept(site, value):
    put(site.configure(STEP, VALUE), "a.json", f"dict(id={value})")
    site.run()
    assert str(site.ids()["a.json"][0]) == "1.2"


NESTED = """
import pyarrow as pa
def f(batch, file):
    hidden = pa.array([False, True, False])
    offsets = pa.array([0, 1, 3, 4], pa.int32())
    return pa.record_batch({
        "masked": pa.ListArray.from_arrays(offsets, pa.array([1, 2**40, 3, 4]), mask=hidden),
        "fixed": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int64(), 2)),
        "views": pa.array([[1], None, []], pa.list_view(pa.int64())),
        "maps": pa.array([[("a", None)], None, []], pa.map_(pa.string(), pa.null())),
        "dicts": pa.array([{"a": 1, "b": 2.0}, None, {"b": 3.0}]),
    })
"""


def test_lists_and_maps_fit_where_their_items_do(site):
    types = dict.fromkeys(("masked", "fixed", "views"), "list<int8>")
    types |= dict.fromkeys(("maps", "dicts"), "map<string, int8>")
    lines = "\n".join(f'{name} = "{type}"' for name, type in types.items())
    site.configure(f'[steps]\ntransform = "steps:f"\n[tables.Record]\n{lines}', NESTED)
    put(site, "a.json", "", "", "")
    site.run()
    assert pq.read_table(next((site / "out/load").iterdir())).to_pydict() == {
        "masked": [[1], None, [4]],
        "fixed": [[1, 2], None, [3, 4]],
        "views": [[1], None, []],
        "maps": [[("a", None)], None, []],
        "dicts": [[("a", 1), ("b", 2)], None, [("b", 3)]],
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("[[('a', 1)]], pa.map_(TEXT, INT)", "[[('a', '1')]], pa.map_(TEXT, TEXT)"),
        ("[[1]], pa.list_(pa.field('item', INT, False))", "[[1, None]]"),
        ("[{'a': 1}], pa.struct([pa.field('a', INT, False)])", "[{'a': None}]"),
    ],
)
def test_nothing_within_a_value_is_changed_to_fit(site, first, second):
    code = """
import pyarrow as pa
TEXT, INT = pa.string(), pa.int64()
def f(batch, file):
    return pa.record_batch({"x": eval(f"pa.array({batch['code'][0]})")})
"""
    site.configure('[steps]\ntransform = "steps:f"', code)
    put(site, "a.json", first)
    put(site, "b.json", second)
    assert "b.json: failed: the rows do not fit the table" in site.run(exits=1)


def test_nulls_fix_no_type(site):
    site.configure(STEP, VALUE)
    put(site, "a.json", "dict(x=None)")
    put(site, "b.json", "dict(x=1.2)")
    put(site, "c.json", "dict(x=None)")
    assert "a.json: failed: the first file of the table" in site.run(exits=1)
    assert pq.read_schema(site / "out/load/c.json.parquet").field("x").type == "double"


def test_a_column_is_renamed_by_two_lines(site):
    put(site.configure(STEP, VALUE), "a.json", "dict(old=1)")
    site.run()
    site.configure(STEP + '[tables.Record]\nold = false\nnew = "decimal(9, 2)"', VALUE)
    put(site, "b.json", "dict(new=2)")
    site.run()
    assert site.rows("b.json") == [{"id": 1, "new": 2}]
    site.configure('[tables.Record]\nnew = "money"')
    assert "[tables.Record]: `new`: expected a type such as" in site.run(exits=1)


@pytest.mark.parametrize(
    ("one", "other", "kinds"),
    [
        ("{'t': [date.today()]}", "{'t': [datetime.now()]}", "dates and times without"),
        ("datetime.now(UTC)", "datetime.now()", "times with a zone and times without"),
        ("date.today()", "0", "dates and numbers"),
    ],
)
def test_times_of_two_kinds_fail_the_file(site, one, other, kinds):
    put(site.configure(STEP, VALUE), "a.json", f"dict(x={one})", f"dict(x={other})")
    assert f"`x` have no common type: there are {kinds}" in site.run(exits=1)


def test_a_step_on_records_loses_no_part_of_a_time(site):
    steps = """
        from datetime import timedelta, UTC
        def read(stream, file):
            types = pa.timestamp("ns", "UTC"), pa.timestamp("s"), pa.timestamp("s")
            yield pa.record_batch([pa.array([7], t) for t in types], ["ns", "s", "local"])
        def f(record, file):
            s, local = record["s"] + timedelta(seconds=0.5), record["local"].replace(tzinfo=UTC)
            deep = [{"t": record["ns"], "span": record["ns"] - local}]
            return {"copy": record["ns"], "deep": deep, "s": s, "local": local}
    """
    site.configure(STEP, steps).put("a.json", [1])
    site.run()
    copy, deep, s, local = pq.read_table(site / "out/load/a.json.parquet").columns
    assert (copy[0].value, deep[0][0]["t"].value) == (7, 7)
    assert deep[0][0]["span"].value == 7 - 7 * 10**9
    assert (s[0].value, local.type.tz) == (7_500_000, "UTC")


def test_a_later_batch_of_the_first_file_rounds_no_earlier_one(site):
    steps = """
        from decimal import Decimal
        def read(stream, file):
            yield pa.record_batch({"x": [Decimal("1234567890123456.789")]})
            yield pa.record_batch({"x": [0.5]})
    """
    site.configure("", steps).put("a.json", [1])
    assert "`x` is float64, and not all" in site.run(exits=1)
