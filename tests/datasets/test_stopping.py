"""A reader that stops early hides no drop that it has passed."""

import subprocess
import sys
import warnings

import duckdb
import polars
import pytest

import recordsmith

DEFINITION = b'<text format="csv"><field name="n" type="int32"/></text>'
CLEAN = b"n\n" + b"1\n" * 50_000
DAMAGED = b"n\n1\nx\n" + b"2\n" * 50_000


@pytest.fixture(scope="module")
def arrow():
    return recordsmith.load_arrow(DEFINITION)


@pytest.fixture(params=["rows", "arrow"])
def read(request, arrow):
    return arrow.rows.read if request.param == "rows" else arrow.batches


def test_closing_raises_once(read, arrow):
    with warnings.catch_warnings(record=True) as heard:
        with pytest.raises(arrow.DataError, match="line 3"), read(DAMAGED) as reader:
            next(reader)
        reader.close()
        del reader
    assert not heard


def test_closing_is_quiet_where_nothing_is_hidden(read):
    drops = []
    with read(CLEAN) as clean, read(DAMAGED, on_drop=drops.append) as handled:
        next(clean), next(handled)
    assert [drop.line for drop in drops] == [3]


def test_an_abandoned_reader_warns_at_once(read):
    with pytest.warns(RuntimeWarning, match="line 3"):
        next(iter(read(DAMAGED)))


def test_the_callers_own_error_is_not_replaced(read):
    warning = pytest.warns(RuntimeWarning, match="line 3")
    with warning, pytest.raises(KeyError), read(DAMAGED) as reader:
        next(reader)
        raise KeyError


def test_a_reader_that_lives_to_the_end_warns(tmp_path):
    (tmp_path / "m.py").write_text(recordsmith.generate(DEFINITION).source)
    script = "import m; reader = m.read(b'n\\nx\\n1\\n'); next(reader)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True
    )
    assert b"RuntimeWarning" in done.stderr and b"line 2" in done.stderr


@pytest.mark.parametrize(
    "query",
    [
        lambda reader: duckdb.from_arrow(reader).limit(2).fetchall(),
        lambda reader: polars.scan_arrow_c_stream(reader).head(2).collect(),
        lambda reader: reader.read_next_batch(),
    ],
    ids=["duckdb", "polars", "pyarrow"],
)
def test_a_query_with_a_limit_warns(arrow, query):
    reader = arrow.read(DAMAGED + b"3\n" * 20_000_000)
    with pytest.warns(RuntimeWarning, match="line 3"):
        assert len(query(reader)) >= 2
