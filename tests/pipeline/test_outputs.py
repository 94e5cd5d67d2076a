"""Partitions, and outputs in an object store."""

import io
import random
import shutil
import time

import duckdb
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from recordsmith.pipeline.commit import objects

from support.s3 import bucket, s3_server  # noqa: F401

# ruff: noqa: F811


def ids_in(bucket, key):
    return pq.read_table(io.BytesIO(bucket.get(key)))["id"].to_pylist()


def test_duckdb_and_arrow_read_the_partitions_back(site):
    values = ["east", None, "", "a/b=c", "../..", "é %41", "NULL", "east"]
    records = [{"id": n, "region": v, "day": n % 2} for n, v in enumerate(values * 2)]
    site.configure(output='partition_by = ["region", "day"]')
    site.put("a.json", records[:11])
    site.put("b.json", records[11:])
    site.run()
    load = site / "out/load"
    east = pq.ParquetFile(load / "region=east/day=0/a.json.parquet").read()
    assert east.to_pylist() == [{"id": 0}, {"id": 8}]
    table = ds.dataset(load, partitioning="hive").to_table()
    assert table.sort_by("id").to_pylist() == records
    query = f"SELECT id, region, day FROM '{load}/**/*.parquet' ORDER BY id"
    assert duckdb.sql(query).fetchall() == [tuple(r.values()) for r in records]
    site.call("forget", "a.json", "b.json")
    assert not list(load.rglob("*.parquet"))
    assert (site / "out/forgotten/region=east/day=0/a.json.parquet").exists()


def test_each_table_has_partitions_of_its_own(site):
    site.configure(
        '[steps]\ntransform = "steps:split"',
        'def split(batch, file): return {"calls": batch, "all": batch}',
        output='partition_by = { calls = "day" }\nformat = "csv"',
    )
    site.put("a.json", [{"id": 1, "day": "2026-01-02"}])
    site.run()
    assert site.statistics()[0]["outputs"] == [
        "out/load/calls/day=2026-01-02/a.json.csv",
        "out/load/all/a.json.csv",
    ]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([1], "no column `day` to partition by"),
        ([{"day": 1}], "has only the columns of `partition_by`"),
        ([{"id": 1, "day": [1]}], "`day` cannot name a partition"),
        ([{"id": 1, "day": "x" * 300}], "too long for a folder"),
        ([{"id": 1, "day": n} for n in range(501)], "500 tables and partitions"),
    ],
)
def test_what_cannot_be_partitioned_fails_the_file(site, records, message):
    site.configure(output='partition_by = "day"').put("a.json", records)
    assert message in site.run(exits=1)
    assert not (site / "out/load").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ingest": 'directory = "s3://b/in"'}, "`directory`: expected a local path"),
        ({"run": 'state = "s3://b/state"'}, "`state`: expected a local path"),
        ({"output": 'directory = "s4://b"'}, "Protocol not known: s4"),
        ({"output": 'local = "here"'}, "`local` needs a URL"),
        ({"output": 'partition_by = "a"\nlayout = "per_day"'}, "not both"),
        (
            {"output": 'directory = "s4://b"', "more": "[retention]\noutputs = 0"},
            "lifecycle",
        ),
    ],
)
def test_a_url_is_never_taken_for_a_folder(site, settings, message):
    assert message in site.configure(**settings).run(exits=1)
    assert not list(site.folder.glob("*:"))


def test_results_and_rejects_go_to_s3(site, bucket):
    site.configure('[dedup]\nkey = "id"', output=bucket.as_output("cdr"))
    for ids in [1, 2], [3, 2]:
        site.put("a.json", ids)
        site.run()
    first, second = "cdr/load/a.json.parquet", "cdr/load/a.json.1.parquet"
    rejects = "cdr/rejected/a.json.rej.csv"
    assert bucket.keys() == ["cdr/.history", second, first, rejects]
    assert (ids_in(bucket, first), ids_in(bucket, second)) == ([1, 2], [3])
    assert site.statistics()[0]["outputs"] == [f"{bucket.url}/{first}"]
    assert not (site / "s3:").exists() and not (site / "out/load").exists()
    bucket.delete(rejects)
    assert "rej.csv has been taken" in site.call("forget", "a.json")
    assert bucket.keys("cdr/load") == [first]
    assert site.names("out/forgotten") == ["a.json.1.parquet"]
    for folder in "state", "out":  # as on a new machine
        shutil.rmtree(site / folder)
    assert f"{bucket.url}/cdr was written with another state" in site.run(exits=1)


def test_a_large_result_goes_in_parts(site, bucket, monkeypatch):
    monkeypatch.setattr(objects, "_PART", 5 << 20)
    line = b'{"id":"%s"}\n' % random.Random(0).randbytes(3 << 20).hex().encode()
    site.configure(output=bucket.as_output("") + 'format = "jsonl"').put("a.json", line)
    site.run()
    assert bucket.get("load/a.json.jsonl") == line


def test_a_missing_bucket_costs_no_input(site, bucket):
    output = bucket.as_output("cdr").replace(bucket.name, "mistyped")
    site.configure(output=output).put("a.json", [1])
    assert "s3://mistyped/cdr: The specified bucket does not" in site.run(exits=1)
    assert site.names("in") == ["a.json"]


def test_an_upload_that_the_bucket_has_dropped_is_noticed(site, bucket, monkeypatch):
    def dropping(store, method, path, **arguments):
        if method != "complete_multipart_upload":
            return call(store, method, path, **arguments)
        call(store, "abort_multipart_upload", path, UploadId=arguments["UploadId"])
        raise ConnectionError("the line is down")

    site.configure(output=bucket.as_output("")).put("a.json", [1])
    call, now = objects.ObjectStore._s3, time.time
    with monkeypatch.context() as patch:
        patch.setattr(objects.ObjectStore, "_s3", dropping)
        assert "the line is down" in site.run(exits=1)
    monkeypatch.setattr(time, "time", lambda: now() + 2 * 86400)
    (site / site.run(exits=1).split("if not, delete ")[1].strip()).unlink()
    site.run()
    assert ids_in(bucket, "load/a.json.parquet") == [1]


def test_any_file_system_of_fsspec_will_do(site):
    output = f'directory = "file://{site.folder}/far"\npartition_by = "day"'
    site.configure(output=output).put("a.json", [{"id": 1, "day": 2}])
    site.run()
    assert site.names("far") == [".history"]
    assert site.names("far/load/day=2") == ["a.json.parquet"]


@pytest.mark.parametrize("secret", ["secret", "top/secret"])
def test_a_password_in_the_url_of_a_bucket_is_not_shown(site, bucket, secret):
    url = bucket.url.replace("//", f"//key:{secret}@")
    shown = site.configure(output=f'directory = "{url}"').run(exits=1)
    assert "give that in `storage_options`" in shown
    assert "secret" not in shown + site.call("status")
