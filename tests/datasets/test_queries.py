"""Polars and DuckDB."""

import duckdb
import polars as pl
import pytest

import recordsmith

from support.datasets import WIDE, WIDE_VALUES, blocks, readings, wide_record

DATA, ROWS = readings(1000)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.bin").write_bytes(DATA)
    return tmp_path / "a.bin"


@pytest.fixture
def connection():
    with duckdb.connect() as connection:
        yield connection


def asked_columns(dataset):
    asked, read = [], dataset.to_batches
    dataset.to_batches = lambda columns: asked.append(columns) or read(columns)
    return asked


def test_polars(path):
    dataset = blocks(path, part_size=1000)
    frame, asked = dataset.to_polars(), asked_columns(dataset)
    low = frame.filter(pl.col("station") == 2).select(pl.col("level").sum())
    assert low.collect().item() == sum(range(50, 100))
    assert sorted(asked.pop()) == ["level", "station"]
    assert frame.collect().to_dicts() == ROWS
    assert frame.select(pl.len()).collect().item() == 1000


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_polars_keeps_the_order_of_filter_and_limit(path, engine):
    frame, zero = blocks(path, part_size=1000).to_polars(), pl.col("level") == 0
    after, before = frame.filter(zero).head(3), frame.head(150).filter(zero)
    assert after.collect(engine=engine)["number"].to_list() == [1, 101, 201]
    assert before.collect(engine=engine)["number"].to_list() == [1, 101]


def test_duckdb(path, connection):
    dataset = blocks(path, part_size=1000)
    dataset.to_duckdb(connection).create_view("readings")
    asked = asked_columns(dataset)

    def rows(query):
        return connection.sql(query).fetchall()

    assert rows("select sum(level) from readings where station = 2") == [(3725,)]
    assert sorted(asked.pop()) == ["level", "station"]
    assert rows("from readings") == [tuple(it.values()) for it in ROWS]
    assert rows("select count(*) from readings") == [(1000,)]
    assert rows("select count(*) from readings where note in ('x', '')") == [(286,)]
    assert rows("select number from readings order by number desc limit 1") == [(1000,)]
    joined = "select count(*) from readings a join readings b on a.level = b.number"
    assert rows(joined) == [(990,)]


@pytest.fixture(params=["polars", "duckdb"])
def first_five(request, connection):
    if request.param == "polars":
        return lambda dataset: dataset.to_polars().head(5).collect().rows()
    return lambda dataset: dataset.to_duckdb(connection).limit(5).fetchall()


@pytest.mark.parametrize("data", [b"??" + DATA, DATA + b"??"], ids=["start", "end"])
def test_a_drop_fails_a_query_with_a_limit(path, first_five, data):
    path.write_bytes(data)
    with pytest.raises(
        Exception, match=rf"a\.bin: offset {data.find(b'??')}: no struc"
    ):
        first_five(blocks(path))
    drops = []
    assert len(first_five(blocks(path, on_drop=drops.append))) == 5
    assert [(it.filename, it.length) for it in drops] == [(str(path), 2)]


def test_damage_that_outlasts_the_limit_fails_the_query(path, first_five):
    path.write_bytes(DATA[:300] + b"?" * 9000)
    dataset = blocks(path, part_size=500)
    for _ in ("whole", "in parts"):
        with pytest.raises(Exception, match="offset 295"):
            first_five(dataset)
        dataset.parts()


def test_a_limit_stops_the_reading(path, first_five):
    (last := path.with_name("last.bin")).write_bytes(b"??")
    rows = first_five(blocks([*[path] * 300, last]))
    assert rows == [tuple(it.values()) for it in ROWS[:5]]


def test_types_arrive_exactly(path, connection):
    path.write_bytes(wide_record(1_700_000_000_123_456_789))
    dataset = recordsmith.dataset(WIDE, path)
    frame = dataset.to_polars().with_columns(pl.col("time").dt.epoch("ns")).collect()
    assert frame.to_dicts() == [{**WIDE_VALUES, "time": 1_700_000_000_123_456_789}]
    table = dataset.to_duckdb(connection).select("* replace (epoch_ns(time) as time)")
    assert table.fetchall() == frame.rows()


def test_a_file_without_records(path, connection):
    path.write_bytes(b"")
    assert blocks(path).to_polars().collect().shape == (0, 4)
    assert blocks(path).to_duckdb(connection).shape == (0, 4)
