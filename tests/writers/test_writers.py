import csv
import io
import json
import random
import struct
import subprocess
import sys
from collections import namedtuple
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recordsmith.columnar.from_rows import batch_from_rows
from recordsmith.generator.spl import parse_tuple
from recordsmith.runtime.times import from_nanoseconds
from recordsmith.writers import open_writer
from recordsmith.writers.arrow_values import python_values
from recordsmith.writers.lines import MixedJsonWriter

BERLIN = timezone(timedelta(hours=1))


def batch_of(rows, type):
    return batch_from_rows(rows, pa.schema(type.arrow(pa)), {})


def write(format, spl, rows, way, **options):
    type, file = parse_tuple(spl), io.BytesIO()
    writer = open_writer(format, file, type, **options)
    if way == "rows":
        writer.write_rows(rows)
    else:  # a slice, so that the arrays have an offset
        writer.write_batch(batch_of(rows[-1:] + rows, type).slice(1))
    writer.close()
    return file.getvalue(), writer


@pytest.fixture(params=["rows", "batch"])
def way(request):
    return request.param


@pytest.mark.parametrize(
    ("spl", "value", "as_json", "as_csv"),
    [
        ("boolean", True, "true", "true"),
        ("int64", -(2**63), "-9223372036854775808", "-9223372036854775808"),
        ("uint64", 2**64 - 1, "18446744073709551615", "18446744073709551615"),
        ("integer(30)", -(10**29), "-1" + "0" * 29, "-1" + "0" * 29),
        ("float64", 1e16, "1e+16", "1e+16"),
        ("float32", -2.0, "-2.0", "-2.0"),
        ("float64", float("nan"), '"NaN"', "NaN"),
        ("float32", float("-inf"), '"-Infinity"', "-Infinity"),
        ("decimal(9,8)", Decimal("-1E-8"), '"-0.00000001"', "-0.00000001"),
        ("decimal(5,2)", Decimal("-0.00"), '"0.00"', "0.00"),
        ("decimal(50,9)", Decimal("0E-9"), '"0.000000000"', "0.000000000"),
        ("decimal64", Decimal("-1E+9"), '"-1E+9"', "-1E+9"),
        ("blob", b"\x00\xfe", '"00fe"', "00fe"),
        ("date", date(33, 4, 3), '"0033-04-03"', "0033-04-03"),
        ("blob", b"", '""', '""'),
        ("rstring", "", '""', '""'),
        ("rstring", "\\.", r'"\\."', '"\\."'),
        ("rstring", 'é,"\n\x01', r'"é,\"\n\u0001"', '"é,""\n\x01"'),
        ("optional<rstring>", None, "null", ""),
        ("enum{a,b}", "b", '"b"', "b"),
        (
            "timestamp",
            from_nanoseconds(-1),
            '"1969-12-31T23:59:59.999999999+00:00"',
            "1969-12-31T23:59:59.999999999+00:00",
        ),
        (
            "timestamp(us)",
            datetime(2024, 3, 1, 0, 30, tzinfo=BERLIN),
            '"2024-02-29T23:30:00+00:00"',
            "2024-02-29T23:30:00+00:00",
        ),
        ("list<optional<int8>>", [1, None], "[1,null]", '"[1,null]"'),
        ("set<int8>", {3, -1}, "[-1,3]", '"[-1,3]"'),
        ("optional<list<int8>>", None, "null", ""),
        ("map<rstring,blob>", {"k": b"\1"}, '{"k":"01"}', '"{""k"":""01""}"'),
        ("map<int8,list<int8>>", {1: []}, "[[1,[]]]", '"[[1,[]]]"'),
        ("tuple<int8 a>", (1,), '{"a":1}', '"{""a"":1}"'),
        (
            "complex32",
            1 + 2j,
            '{"real":1.0,"imag":2.0}',
            '"{""real"":1.0,""imag"":2.0}"',
        ),
    ],
)
def test_values(way, spl, value, as_json, as_csv):
    spl, rows = f'int8 "n%", {spl} v', [(7, value)]
    assert write("jsonl", spl, rows, way)[0].decode() == f'{{"n%":7,"v":{as_json}}}\n'
    assert write("csv", spl, rows, way)[0].decode() == f"n%,v\n7,{as_csv}\n"


def test_floats_are_printed_as_repr_does():
    rng = random.Random(1)
    values = [x for (x,) in struct.iter_unpack("d", rng.randbytes(400_000)) if x == x]
    values += [x for (x,) in struct.iter_unpack("f", rng.randbytes(80_000)) if x == x]
    values += [2.0**n for n in range(-1074, 1024)] + [0.0, -0.0, sys.float_info.max]
    values += [float(f"{d}e{n}") for n in range(-323, 308) for d in (1, 5, 9.5, 1.234)]
    values += [round(rng.uniform(0, 10 ** (n % 18)), n % 7) for n in range(20_000)]
    text, _ = write("csv-raw", "float64 x", [(x,) for x in values], "batch", threads=2)
    assert text.decode().split()[1:] == list(map(repr, values))


def test_formulas_are_marked_and_counted(way):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =1", "\t=1", '=a,"b"']
    harmless = ["+4930123", "-", "-1.5", "a=b", " ", "+49 30 123"]
    rows = [(text,) for text in formulas + harmless]
    text, writer = write("csv", 'rstring "=x"', rows, way)
    cells = [row[0] for row in csv.reader(io.StringIO(text.decode()))]
    assert cells == [f"'{text}" for text in ["=x", *formulas]] + harmless
    assert writer.notes == {"formula_cells": len(formulas) + 1}
    text, writer = write("csv-raw", "rstring x", rows, way)
    assert list(map(tuple, csv.reader(io.StringIO(text.decode()))))[1:] == rows
    assert not writer.notes


def test_a_lone_null_is_no_blank_line(way):
    assert write("csv", "optional<int8> n", [(None,)], way)[0] == b'n\n""\n'


def test_undecodable_bytes():
    spl, rows = "rstring s, list<rstring> l", [("a\udcff", ["\udc80"])]
    text, _ = write("jsonl", spl, rows, "rows")
    assert text == b'{"s":"a\\udcff","l":["\\udc80"]}\n'
    for way in ("batch", "rows"):
        text, writer = write("csv", spl, rows, way)
        assert text == b's,l\na\\xff,"[""\\\\x80""]"\n'
    assert writer.escaped == {"s": 1, "l": 1}
    data, writer = write("parquet", spl, rows, "rows")
    assert pq.read_table(io.BytesIO(data)).to_pylist() == [
        {"s": "a\\xff", "l": ["\\x80"]}
    ]
    assert writer.escaped == {"s": 1, "l": 1}


TEXT = st.text('a1 .,"\\\r\n\t\0=+-@é😀', max_size=5)
MIXED = (
    "rstring a, optional<rstring> b, int16 c, uint32 d, optional<boolean> e,"
    "timestamp f, timestamp(us) g, decimal(18,3) h, optional<list<rstring>> i,"
    "map<rstring,optional<tuple<float64 x, set<uint8> y>>> j, optional<integer(25)> k"
)
MIXED_ROWS = st.lists(
    st.tuples(
        TEXT,
        st.none() | TEXT,
        st.integers(-(2**15), 2**15 - 1),
        st.integers(0, 2**32 - 1),
        st.none() | st.booleans(),
        st.integers(-(2**63), 2**63 - 1).map(from_nanoseconds),
        st.datetimes(timezones=st.just(timezone.utc)),
        st.integers(1 - 10**18, 10**18 - 1).map(lambda n: Decimal(n).scaleb(-3)),
        st.none() | st.lists(TEXT, max_size=3),
        st.dictionaries(
            TEXT,
            st.none() | st.tuples(st.floats(-9, 9), st.sets(st.integers(0, 255))),
            max_size=2,
        ),
        st.none() | st.integers(-(10**24), 10**24),
    ),
    max_size=10,
)


@settings(max_examples=100)
@given(MIXED_ROWS)
def test_rows_and_batches_agree(rows):
    for format in ("jsonl", "csv", "csv-raw"):
        by_rows, by_batch = (write(format, MIXED, rows, w) for w in ("rows", "batch"))
        assert by_rows[0] == by_batch[0]
        assert by_rows[1].notes == by_batch[1].notes
    type = parse_tuple(MIXED)
    assert python_values(batch_of(rows, type).to_struct_array(), type) == rows


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("format", ["parquet", "arrow", "jsonl"])
def test_rows_and_batches_mix_in_order(format, threads):
    file = io.BytesIO()
    writer = open_writer(format, file, parse_tuple("int64 n"), threads=threads)
    writer.write_rows([(0,)])
    for start in range(1, 600_001, 100_000):
        writer.write_batch(pa.record_batch({"n": range(start, start + 100_000)}))
    writer.write_rows([(600_001,)])
    writer.close()
    file.seek(0)
    if format == "jsonl":
        found = [int(line[5:-2]) for line in file]
    else:
        read = pq.read_table if format == "parquet" else pa.ipc.open_file
        table = read(file) if format == "parquet" else read(file).read_all()
        found = table["n"].to_pylist()
    assert found == list(range(600_002))


def test_a_schema_alone_may_have_types_that_we_lack():
    batch = pa.record_batch(
        {
            "day": [date(2024, 2, 29)],
            "kind": pa.array(["x"]).dictionary_encode(),
            "at": pa.array([1], pa.timestamp("s")),
            "nothing": [None],
            "long": pa.array([["a"]], pa.large_list(pa.large_string())),
        }
    )
    file = io.BytesIO()
    open_writer("jsonl", file, schema=batch.schema, structure="s").write_batch(batch)
    assert json.loads(file.getvalue()) == {
        "_structure": "s",
        "day": "2024-02-29",
        "kind": "x",
        "at": "1970-01-01T00:00:01+00:00",
        "nothing": None,
        "long": ["a"],
    }


def test_structures_keep_their_order(way):
    A, B = namedtuple("A", "n"), namedtuple("B", "")
    a = parse_tuple("int64 n")
    b = type(a)(())
    file = io.BytesIO()
    writer = MixedJsonWriter(file, {A: ("a", a), B: ("b", b)}.get)
    if way == "rows":
        writer.write_rows([A(5), B(), A(6)])
    else:
        first = pa.record_batch({"n": [5, 6], "_number": [0, 2]})
        second = pa.record_batch({"_number": [1]})
        writer.write_numbered([("a", a, first), ("b", b, second)])
    writer.close()
    assert file.getvalue().decode().split() == [
        '{"_structure":"a","n":5}',
        '{"_structure":"b"}',
        '{"_structure":"a","n":6}',
    ]


def test_rows_need_no_extras():
    code = """if True:
        import sys
        sys.modules.update(pyarrow=None, numpy=None, numba=None)
        from recordsmith.generator.spl import parse_tuple
        from recordsmith.writers import open_writer
        for format in ("jsonl", "csv"):
            open_writer(format, sys.stdout.buffer, parse_tuple("int8 n")).write_rows([(1,)])
    """
    assert subprocess.check_output([sys.executable, "-c", code]) == b'{"n":1}\nn\n1\n'


@pytest.mark.parametrize("count", [0, 1, 300_000])
def test_other_readers_take_parquet_of_many_groups(tmp_path, count):
    import duckdb
    import polars as pl

    rows = [(n, f"s{n % 7}", [n % 3 == 0] * (n % 2), None) for n in range(1000)]
    type = parse_tuple("int64 n, rstring s, list<boolean> l, optional<float64> f")
    block = batch_of(rows, type)
    batches = [block] * (count // 1000) + [block[: count % 1000]]
    path = tmp_path / "out.parquet"
    with path.open("wb") as file:
        writer = open_writer("parquet", file, type, threads=2)
        for batch in batches:
            writer.write_batch(batch)
        writer.close()
    expected = pa.Table.from_batches(batches)
    assert pq.read_table(path).equals(expected)
    assert pq.read_metadata(path).num_row_groups == (3 if count > 1 else 1)
    assert pl.read_parquet(path).equals(pl.from_arrow(expected))
    found = duckdb.execute(
        "select count(*) from read_parquet(?) where n = 0", [str(path)]
    )
    assert found.fetchall() == [(-(-count // 1000),)]
