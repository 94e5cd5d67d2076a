"""What we write reads back exactly, and what a format cannot hold is counted."""

import io
import operator
import pickle
import struct
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordsmith
from recordsmith.columnar.from_rows import batch_from_rows
from recordsmith.generator.spl import parse_tuple
from recordsmith.runtime.times import from_nanoseconds, to_nanoseconds
from recordsmith.writers import open_writer
from recordsmith.writers.parquet_parts import JoinedParquet

TOP = 2**128 - 1
WIDE = "1" * 41 + ".123456789"


def written(format, spl, rows, way):
    """As `parse` writes rows, or as the pipeline writes batches."""
    type, file = parse_tuple(spl), io.BytesIO()
    if way == "rows":
        writer = open_writer(format, file, type)
        writer.write_rows(rows)
    else:
        batch = batch_from_rows(rows[-1:] + rows, pa.schema(type.arrow(pa)), {})
        writer = open_writer(format, file, schema=batch.schema)
        writer.write_batch(batch[1:])
    writer.close()
    return file.getvalue(), writer


@pytest.mark.parametrize("way", ["rows", "batch"])
@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_three_readers_get_the_same_values(tmp_path, format, way):
    columns = {
        "integer(39)": (TOP, str(TOP)),
        "integer(38)": (1 - 10**38, 1 - 10**38),
        "decimal(50,9)": (Decimal(WIDE), WIDE),
        "decimal(40,9)": (Decimal("-1E-9"), "-0.000000001"),
        "decimal(38,9)": (Decimal(WIDE[12:]), Decimal(WIDE[12:])),
        "decimal128": (Decimal("1E+400"), "1E+400"),
        "uint64": (2**64 - 1, 2**64 - 1),
        "float32": (0.5, 0.5),
        "blob": (b"\0\xff", b"\0\xff"),
        "complex32": (1 + 2j, {"real": 1.0, "imag": 2.0}),
        "list<optional<integer(39)>>": ([TOP, None], [str(TOP), None]),
        "tuple<integer(39) a, int8 b>": ((-TOP, 1), {"a": str(-TOP), "b": 1}),
    }
    spl = ",".join(f"optional<{type}> c{n}" for n, type in enumerate(columns))
    given, expected = zip(*columns.values())
    nulls = (None,) * len(given)
    data, _ = written(format, spl, [given, nulls], way)
    path = tmp_path / "out"
    path.write_bytes(data)
    if format == "parquet":
        table, frame = pq.read_table(path), pl.read_parquet(path)
        relation = duckdb.read_parquet(str(path))
    else:
        table, frame = pa.ipc.open_file(path).read_all(), pl.read_ipc(path)
        relation = duckdb.from_arrow(table)
    assert [tuple(row.values()) for row in table.to_pylist()] == [expected, nulls]
    assert frame.rows() == [expected, nulls]
    assert relation.fetchall() == [expected, nulls]


def test_wide_numbers_in_maps_and_records_without_values():
    wide = pa.decimal256(39, 0)
    batch = pa.record_batch(
        {
            "map": pa.array([[(TOP, 1)], [(2, TOP)]], pa.map_(wide, wide)),
            "narrow": pa.array([1, 2], pa.decimal256(5, 0)),
            "empty": pa.array([[], [{}, None]], pa.large_list(pa.struct([]))),
        }
    )
    file = io.BytesIO()
    writer = open_writer("parquet", file, schema=batch.schema)
    writer.write_batch(batch[1:])
    writer.close()
    assert pq.read_table(file).to_pylist() == [
        {"map": [("2", str(TOP))], "narrow": 2, "empty": ["{}", None]}
    ]


def test_a_page_index_is_not_joined():
    part = pa.BufferOutputStream()
    pq.write_table(pa.table({"n": [1]}), part, write_page_index=True)
    with pytest.raises(ValueError, match="page index"):
        JoinedParquet(io.BytesIO()).add(memoryview(part.getvalue()))


@pytest.mark.parametrize("way", ["rows", "batch"])
def test_times_at_the_ends_of_the_calendar(way):
    spelled = {
        "9999-12-31T23:59:59-05:00": "9999-12-31T23:59:59-05:00",
        "9999-12-31T23:59:59.999999-00:01": "9999-12-31T23:59:59.999999-00:01",
        "9999-12-31T20:00:00-05:00": "9999-12-31T23:59:00-01:01",
        "9999-12-31T23:59:59+00:00": "9999-12-31T23:59:59+00:00",
        "0001-01-01T00:00:00+05:30": "0001-01-01T00:00:00+05:30",
        "0001-01-01T00:00:00.500000+01:00": "0001-01-01T00:00:00.500000+01:00",
    }
    rows = [(datetime.fromisoformat(text),) for text in spelled]
    text, _ = written("csv", "timestamp(us) t", rows, way)
    assert text.decode().split()[1:] == list(spelled.values())


def test_a_step_may_give_times_far_outside_the_calendar():
    days = [2_932_897 + 366, -719_528 - 365]
    times = pa.array([n * 86400 for n in days], pa.timestamp("s"))
    batch, file = pa.record_batch({"t": times}), io.BytesIO()
    open_writer("csv", file, schema=batch.schema).write_batch(batch)
    assert file.getvalue().split()[1:] == [
        b"+10001-01-01T00:00:00+00:00",
        b"-0001-01-01T00:00:00+00:00",
    ]


def test_integers_of_every_length():
    numbers = [10**n + step for n in range(20) for step in (-1, 0, 1)]
    text, _ = written("csv", "uint64 n", [(n,) for n in numbers], "batch")
    assert text.decode().split()[1:] == list(map(str, numbers))


def test_machine_ids_that_are_left_out_are_counted():
    stamp = struct.Struct(">qIi").pack
    data = stamp(1, 0, 7) + b"\2" + stamp(2, 0, 0) + stamp(3, 0, 9)
    spl = "timestamp a, list<timestamp> b"
    document = f'<serializer type="{spl.replace("<", "&lt;")}"/>'.encode()
    module = recordsmith.load_arrow(document)
    rows = list(module.rows.read(io.BytesIO(data)))
    for format in ("jsonl", "csv", "parquet", "arrow"):
        assert written(format, spl, rows, "rows")[1].notes == {
            "machine_ids_left_out": 2
        }
    assert not written("spl-bin", spl, rows, "rows")[1].notes
    reader = module.batches(io.BytesIO(data))
    list(reader)
    assert reader.metrics.notes == {"machine_ids_left_out": 2}


def test_machine_ids_in_text_are_counted_too():
    field = '<field name="t" type="timestamp"/>'
    document = f'<text format="csv" tsFormat="SPL">{field}</text>'.encode()
    reader = recordsmith.load_arrow(document).batches(
        io.BytesIO(b"t\n" + b'"(1,0,7)"\n"(2,0,0)"\n' * 20_000)
    )
    assert sum(batch.num_rows for _, batch in reader) == 40_000
    assert reader.metrics.notes == {"machine_ids_left_out": 20_000}


NEAR = st.integers(-2500, 2500) | st.integers(-(10**18), 10**18)


@settings(max_examples=150)
@given(NEAR, NEAR, NEAR)
def test_nanoseconds_compute_as_integers_do(a, b, c):
    x, y, z = map(from_nanoseconds, (a, b, c))
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        compare = getattr(operator, name)
        assert compare(x, y) == compare(a, b) == compare(x - z, y - z)
    assert to_nanoseconds(z + (x - y)) == to_nanoseconds((x - y) + z) == c + a - b
    assert to_nanoseconds(z - (x - y)) == c - a + b
    assert to_nanoseconds(z + abs(x - y) - 2 * (x - y)) == c + abs(a - b) - 2 * (a - b)
    assert (x - y).total_seconds() == (a - b) / 10**9
    assert (x - y) // timedelta(seconds=1) == (a - b) // 10**9
    assert bool(x - y) == (a != b)
    assert pickle.loads(pickle.dumps(x - y)) == x - y


def test_nanoseconds_beside_plain_times():
    plain = datetime(1970, 1, 1, tzinfo=timezone.utc)
    exact = from_nanoseconds(5)
    assert sorted([exact, plain]) == [plain, exact] != [exact, plain]
    assert (exact - plain).total_seconds() == -(plain - exact).total_seconds() == 5e-9
    assert str(exact - plain) == "0:00:00.000000005"
    there = exact.astimezone(timezone(timedelta(hours=1))) + timedelta(days=1)
    assert there.replace(year=1971).isoformat() == "1971-01-02T01:00:00.000000005+01:00"
    assert exact.replace(microsecond=0) == plain
