"""Datasets on two cores, under Polars and DuckDB, and in Spark."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import pyarrow.parquet as pq

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from ..harness import ROOT, Row, cases, race
from ..inputs import calls
from ..parsers import drain
from . import importers as cobol

TITLE = "Datasets"
NOTE = """Wall time, on mixed call records in the page cache, with kernels compiled. A first read finds the parts of a
file, and later reads use them. Each query sums `duration` by `cause` over a 2 GB file, in a process of its own, whose peak
memory counts. Spark's session is running, while the time of `parse` includes its start."""

SCALE = float(os.environ.get("BENCHMARK_SCALE", "1"))  # for a trial on less data
_BLOCK = 250_000  # records, 16 MB
_QUERY = """
import json, resource, sys, time
engine, path, definition, mapping = sys.argv[1:]

def dataset():
    import recordsmith
    return recordsmith.dataset(definition, path, mapping=mapping)

def polars(source):
    import polars as pl
    frame = source.to_polars() if source else pl.scan_parquet(path)
    sums = frame.group_by("cause").agg(pl.col("duration").cast(pl.Int64).sum())
    return sums.collect(engine="streaming").rows()

def duckdb(source):
    import duckdb
    duckdb.sql("set enable_progress_bar = false")
    table = source.to_duckdb() if source else duckdb.read_parquet(path)
    return table.query("calls", "select cause, sum(duration) from calls group by 1").fetchall()

source, times = None if path.endswith(".parquet") else dataset(), []
for _ in range(3):
    start = time.perf_counter()
    rows = globals()[engine](source)
    times.append(time.perf_counter() - start)
peak = next(it for it in open("/proc/self/status") if it.startswith("VmHWM"))
print(json.dumps([sorted(rows), min(times), int(peak.split()[1]) / 1000]))
"""

wall = partial(race, rounds=3, clock=time.perf_counter)
dataset = partial(recordsmith.dataset, calls.STRUCTURE, mapping=calls.MAPPING)


def _write(path: Path, block: bytes, copies: int) -> int:
    """Gives the copies that it wrote."""
    copies = max(1, round(copies * SCALE))
    with path.open("wb") as file:
        file.writelines(block for _ in range(copies))
    return copies


def _count(source: object) -> int:
    return sum(map(len, source.to_batches()))


def two_cores(folder: Path, files: int) -> Iterator[Row]:
    (folder := folder / f"{files} files").mkdir()
    block = calls.data(_BLOCK)
    total = sum(_write(folder / f"{n}.bin", block, 32 // files) for n in range(files))
    one, two = dataset(folder, threads=1), dataset(folder, threads=2)
    assert _count(one) == _count(two) == total * _BLOCK
    ways = {"one core": lambda: _count(one), "": lambda: _count(two)}
    if files == 1:
        ways["first read"] = lambda: _count(dataset(folder, threads=2))
    times = wall(ways)
    alone = times.pop("one core")
    for way, seconds in times.items():
        yield Row(way, seconds, "s", "one core", alone, 1.8)
    shutil.rmtree(folder)


def gzipped(folder: Path) -> Iterator[Row]:
    path = folder / "calls.bin.gz"
    _write(path, gzip.compress(calls.data(_BLOCK), 1), 8)
    one, two = dataset(path, threads=1), dataset(path, threads=2)
    assert _count(one) == _count(two)

    def unpack() -> None:
        with gzip.open(path) as file:
            drain(iter(partial(file.read, 1 << 20), b""))

    times = wall({"1": lambda: _count(one), "2": lambda: _count(two), "gzip": unpack})
    yield Row("", times["2"], "s", "one core", times["1"], 1)
    yield Row("", times["2"], "s", "only decompressing", times["gzip"], 0.9)


def grouped_sum(folder: Path, engine: str) -> Iterator[Row]:
    binary, parquet = folder / "calls.bin", folder / "calls.parquet"
    if not parquet.exists():
        # Every row group would hold the same, so the columns are decoded once.
        binary.write_bytes(block := calls.data(4 * _BLOCK))
        table = dataset(binary).to_table()
        with pq.ParquetWriter(parquet, table.schema) as writer:
            for _ in range(_write(binary, block, 32)):
                writer.write_table(table)

    def query(path: Path) -> list:
        arguments = engine, path, calls.STRUCTURE, calls.MAPPING
        command = [sys.executable, "-c", _QUERY, *arguments]
        return json.loads(subprocess.check_output(command, cwd=folder))

    (rows, ours, memory), (expected, theirs, _) = query(binary), query(parquet)
    assert rows == expected
    yield Row("", ours, "s", "its Parquet copy", theirs, 0.5)
    yield Row("peak memory", memory, "MB", at_most=500)


def spark(folder: Path) -> Iterator[Row]:
    sys.path.append(str(ROOT / "tests"))
    from support.clusters import spark_session

    definition, data = folder / "sale.xml", folder / "sales.bin"
    entries = "".join(f"           05  {it[0]} PIC {it[1]}.\n" for it in cobol.FIELDS)
    (copybook := folder / "sale.cpy").write_text(f"       01  SALE.\n{entries}")
    definition.write_text(import_schema(copybook, ImportOptions()).document)
    random = Random(0)
    fields = (it[1:] for _ in range(cobol.COUNT) for it in cobol.FIELDS)
    _write(data, b"".join(cobol.stored_value(random, *it) for it in fields), 400)
    ours, other = folder / "spark.parquet", folder / "parse.parquet"
    command = [sys.executable, "-m", "recordsmith", "parse", definition, data]
    parse = partial(subprocess.run, [*command, "-o", other], check=True, cwd=folder)
    with spark_session(folder, cores=2) as session:

        def convert() -> None:
            frame = recordsmith.dataset(definition, data).to_spark(session)
            frame.write.mode("overwrite").parquet(str(ours))

        times = wall({"parse": parse, "Spark": convert}, rounds=2)
    amounts = [pq.read_table(it, columns=["AMOUNT"])[0] for it in (ours, other)]
    assert amounts[0].sort() == amounts[1].sort()
    yield Row("", times["Spark"], "s", "`recordsmith parse`", times["parse"])


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from cases(
            {
                "Two cores, one file of 500 MB": partial(two_cores, folder, 1),
                "Two cores, 32 files": partial(two_cores, folder, 32),
                "Two cores, gzip": partial(gzipped, folder),
                "Grouped sum in Polars": partial(grouped_sum, folder, "polars"),
                "Grouped sum in DuckDB": partial(grouped_sum, folder, "duckdb"),
                "Spark, 280 MB from a copybook to Parquet": partial(spark, folder),
            }
        )
