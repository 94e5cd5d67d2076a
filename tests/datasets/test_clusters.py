"""A Dask cluster with a worker process, and a local Spark. Both stay on loopback."""

from datetime import datetime, timezone

import pytest

import recordsmith

from support.clusters import dask_cluster
from support.datasets import WIDE, WIDE_VALUES, blocks, readings, wide_record

DATA, ROWS = readings(1000)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.bin").write_bytes(DATA)
    return tmp_path / "a.bin"


def test_dask(path):
    frame = blocks(path, part_size=2000).to_dask()
    assert frame.npartitions == 5
    with dask_cluster():
        assert frame.compute().to_dict("records") == ROWS
        assert len(frame) == 1000
        sums = frame.groupby("station").level.sum()
        assert sums.compute()[2] == sum(range(50, 100))
        (source,) = (it for it in sums.simplify().expr.walk() if not it.dependencies())
        assert source.columns == ["station", "level"]
        path.write_bytes(DATA + b"??")
        with pytest.raises(recordsmith.DataError, match=f"a.bin: offset {len(DATA)}"):
            blocks(path, part_size=2000).to_dask().compute()
        going_on = blocks(path, part_size=2000, on_drop=lambda drop: None).to_dask()
        assert len(going_on) == 1000
        path.write_bytes(readings(10)[0])
        dataset = blocks(path)
        kept = dataset.to_dask().persist()
        assert len(kept) == 10
        path.write_bytes(DATA)
        assert len(dataset.to_dask().persist()) == 1000  # not what the cluster has kept


def test_spark_reads_the_parts(path, spark):
    frame = blocks(path, part_size=2000).to_spark(spark)
    assert [row.asDict() for row in frame.collect()] == ROWS


def test_spark_fails_at_a_drop_under_a_limit(path, spark):
    path.write_bytes(DATA + b"??")
    with pytest.raises(Exception, match=f"a.bin: offset {len(DATA)}"):
        blocks(path).to_spark(spark, ["level"]).limit(1).collect()


def test_spark_gets_types_exactly_or_not_at_all(path, spark):
    path.write_bytes(wide_record(1_000_001_000))
    (row,) = recordsmith.dataset(WIDE, path).to_spark(spark).toArrow().to_pylist()
    time = datetime(1970, 1, 1, 0, 0, 1, 1, timezone.utc)
    assert row == {**WIDE_VALUES, "time": time}
    path.write_bytes(wide_record(1_000_001_001))
    with pytest.raises(Exception, match="the column 'time'"):
        recordsmith.dataset(WIDE, path).to_spark(spark).collect()
