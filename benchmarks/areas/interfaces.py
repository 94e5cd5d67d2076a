"""Each feature through each interface, at three sizes."""

import os
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import recordsmith

from ..harness import BUILD, Row, cases, race
from ..inputs import features
from ..inputs.features import FEATURES, Feature
from ..page import figure
from ..parsers import drain

SMALL, USUAL, GROWTH = 1000, 5_000_000, 10
BLOCK = 2000  # records
TITLE = "Each feature through each interface"
NOTE = f"""The definitions are made up, and nothing was tuned to them. A cell has the wall time for
1 KB, the speed in MB/s on {USUAL // 10**6} MB, and how many times as long {GROWTH} times that takes:
up to about {GROWTH} is linear. The module gets a twentieth of the two larger sizes. `parse` and the
pipeline (on one chain) write Parquet, and their times include the start-up. All give the same number of records and
the same sum of a column. Kernels are cached, but for the last column, which is the CPU time of a
companion's first read where nothing is."""

_PIPELINE = """
[ingest]
directory = "in"
settle = 0
[[readers]]
pattern = '.'
definition = "{}"
[run]
chains = 1
[output]
directory = "out"
"""
_FIRST_READ = """
import pathlib, sys, time, numba, pyarrow, recordsmith
start = time.process_time()
recordsmith.load_arrow(sys.argv[1]).tables(pathlib.Path(sys.argv[2]))
print(time.process_time() - start)
"""
_RECORDSMITH = [sys.executable, "-m", "recordsmith"]

Digest = tuple[int, int]  # the number of records, and the sum of a column
Timings = Iterator[tuple[float, int]]  # seconds and bytes, for each size


class Trial:
    """One feature's files, and a method for each interface."""

    def __init__(self, feature: Feature, folder: Path) -> None:
        self.feature, self.folder = feature, folder
        self.definition = feature.definition(folder)
        self.arrow = recordsmith.load_arrow(self.definition)
        self.table = feature.table or next(iter(self.arrow.SCHEMAS))
        self.block = self._kept("block", partial(feature.data, self.definition, BLOCK))
        count = BLOCK * SMALL // len(self.block)
        small = self._kept("small", partial(feature.data, self.definition, count))
        self.files: dict[Path, Digest] = {}
        copies = USUAL // len(self.block)
        for data, times in (
            (small, 1),
            (self.block, copies),
            (self.block, copies * GROWTH),
        ):
            path = folder / f"{len(self.files)}.dat"
            path.write_bytes(data * times)
            count, total = self._digest_of_rows(data)
            assert count and total
            self.files[path] = count * times, total * times

    def _kept(self, name: str, make: Callable[[], bytes]) -> bytes:
        """What is dear stays for as long as the compiler and the feature's sources do."""
        maker = zlib.crc32(Path(features.__file__).read_bytes())
        key = f"{Path(self.arrow.__file__).parent.name}-{maker}"
        if not (path := BUILD / "interfaces" / key / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(make())
        return path.read_bytes()

    def _digest_of_rows(self, data: bytes) -> Digest:
        rows = self.arrow.rows
        wanted = (
            it for it in rows.read(data) if rows.TABLES[type(it)][0] == self.table
        )
        values = list(map(attrgetter(self.feature.column), wanted))
        return len(values), sum(filter(None, values))

    def _check(self, path: Path, table: pa.Table) -> None:
        digest = len(table), pc.sum(table[self.feature.column]).as_py()
        assert digest == self.files[path], (path.name, digest, self.files[path])

    def _check_parquet(self, path: Path, output: Path) -> None:
        self._check(path, pq.read_table(output, columns=[self.feature.column]))

    def module(self) -> Timings:
        copies = max(USUAL // 20 // len(self.block), 1)
        small = next(iter(self.files)).read_bytes()
        for data in small, self.block * copies, self.block * copies * GROWTH:
            work = partial(self.arrow.rows.read, data)
            yield _best(lambda work=work: drain(work()), 3), len(data)

    def companion(self) -> Timings:
        return self._tables(lambda path: self.arrow.tables(path)[self.table])

    def dataset(self) -> Timings:
        dataset = partial(recordsmith.dataset, self.definition, structure=self.table)
        return self._tables(lambda path: dataset(path).to_table())

    def _tables(self, read: Callable[[Path], pa.Table]) -> Timings:
        for path, rounds in zip(self.files, (3, 2, 1)):
            self._check(path, read(path))
            yield _best(partial(read, path), rounds), path.stat().st_size

    def parse(self) -> Timings:
        output = self.folder / "parsed.parquet"
        chosen = ["--structure", self.table] if self.feature.table else []
        command = [*_RECORDSMITH, "parse", self.definition, *chosen, "-o", output]
        run = partial(subprocess.run, capture_output=True, check=True)
        recordsmith.load(self.definition)
        for path in self.files:
            seconds = _best(partial(run, [*command, path]), 1)
            self._check_parquet(path, output)
            yield seconds, path.stat().st_size

    def pipeline(self) -> Timings:
        site = self.folder / "pipeline"
        (site / "in").mkdir(parents=True)
        (site / "pipeline.toml").write_text(_PIPELINE.format(self.definition))
        _, usual, _ = self.files
        recordsmith.load_arrow(self.definition, input="rstring filename").tables(usual)
        command = [*_RECORDSMITH, "run", site / "pipeline.toml", "--once"]
        run = partial(subprocess.run, command, capture_output=True, check=True)
        table = "" if self.table == "Record" else f"{self.table}-"
        for path in self.files:  # a run each, since files of one run commit together
            (site / "in" / path.name).symlink_to(path)
            seconds = _best(run, 1)
            self._check_parquet(path, site / f"out/load/{table}{path.name}.parquet")
            yield seconds, path.stat().st_size

    def first_read(self) -> float:
        usual = list(self.files)[1]
        command = [sys.executable, "-c", _FIRST_READ, self.definition, usual]
        empty = {**os.environ, "RECORDSMITH_CACHE": str(self.folder / "cache")}
        read = partial(subprocess.check_output, command, env=empty)
        return float(self._kept("first read", read))


INTERFACES = {
    "Module": Trial.module,
    "Companion": Trial.companion,
    "Dataset": Trial.dataset,
    "`parse`": Trial.parse,
    "Pipeline": Trial.pipeline,
}


def _best(work: Callable[[], object], rounds: int) -> float:
    return race({"": work}, rounds, time.perf_counter)[""]


def _measure(feature: Feature) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(feature, Path(folder))
        for name, interface in INTERFACES.items():
            (small, _), (usual, size), (large, _) = interface(trial)
            yield Row(f"{name}, 1 KB", small * 1e3, "ms")
            yield Row(f"{name}, usual size", size / usual / 1e6, "MB/s")
            yield Row(f"{name}, {GROWTH} times that", large / usual, "times as long")
        yield Row("first read", trial.first_read(), "s")


def run() -> Iterator[Row]:
    return cases({name: partial(_measure, it) for name, it in FEATURES.items()})


def table(rows: list[Row]) -> list[list[str]]:
    lines = [["Feature", *INTERFACES, "First read"]]
    for feature in FEATURES:
        *values, first = [it.ours for it in rows if it.case.startswith(f"{feature}, ")]
        short = [figure(float(f"{value:.2g}")) for value in values]
        cells = map("{} ms · {} · {}x".format, short[::3], short[1::3], short[2::3])
        lines.append([feature, *cells, f"{first:.1f} s"])
    return lines
