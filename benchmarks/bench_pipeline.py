"""The file pipeline, from the start of its process to the end."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from . import calls
from .harness import Row, cases

FILES, RECORDS_IN_A_FILE, SUBSCRIBERS = 16, 250_000, 200_000
RECORDS = FILES * RECORDS_IN_A_FILE
TITLE = "The file pipeline"
NOTE = (
    f"{RECORDS:,} binary call records in {FILES} files go to Parquet, with a look-up among"
    f" {SUBSCRIBERS:,} subscribers. Ids are random, and 1% repeat those of the file before. Times"
    " are by the wall clock and include start-up and loading the look-up, with compiled kernels"
    " cached. The pipeline has two chains and syncs all it writes. The script is one process with"
    " a struct loop, a dict, a set and pyarrow; it keeps nothing across runs. Outputs are checked equal."
)
_CONFIG = f"""
[ingest]
directory = "in"
settle = 0
[[readers]]
pattern = '\\.bin$'
definition = "{calls.STRUCTURE}"
mapping = "{calls.MAPPING}"
[[readers]]
pattern = '\\.history$'
function = "steps:history"
[[lookups]]
name = "subscribers"
file = "subscribers.parquet"
key = "number"
[steps]
transform = "steps:enrich"
[run]
chains = 2
[output]
directory = "out"
"""
_DEDUP = '[dedup]\nkey = "id"\n'
_STEPS = f"""
import numpy as np
import pyarrow as pa

def enrich(batch, file):
    if file.name.endswith(".history"):
        return batch
    return file.lookups["subscribers"].join(batch, on="caller")

def history(stream, file):
    ids = np.random.default_rng(int(stream.read())).integers(0, 1 << 63, {RECORDS // 4})
    yield pa.record_batch({{"id": ids}})
"""
# Linux counts the parent's memory into the peak of a child, so a small parent goes between.
_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    " print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Bench:
    def __init__(self, root: Path) -> None:
        self.root = root
        random = np.random.default_rng(0)
        data = np.frombuffer(calls.data(RECORDS_IN_A_FILE), np.uint8).copy()
        starts = [0]
        for _ in range(RECORDS_IN_A_FILE - 1):
            starts.append(starts[-1] + (78 if data[starts[-1]] == calls.VOICE else 49))
        at = np.array(starts)[:, None]
        callers = np.unique(data[at + np.arange(13, 29)].view("S16"))
        numbers = random.permutation(callers)[:SUBSCRIBERS].astype(str)
        plans = random.choice(["basic", "family", "business", "prepaid"], SUBSCRIBERS)
        pq.write_table(
            pa.table({"number": numbers, "plan": plans}), root / "subscribers.parquet"
        )
        ids = None
        for number in range(FILES):
            before, ids = ids, random.integers(0, 256, (RECORDS_IN_A_FILE, 8), np.uint8)
            if before is not None:
                ids[::100] = before[1::100]
            data[at + np.arange(1, 9)] = ids
            (root / f"{number:02}.bin").write_bytes(data)
        self.small = [
            data[starts[n] : starts[n + 100]].tobytes() for n in range(0, 200_000, 100)
        ]
        warm = self.site("warm", _DEDUP, inputs=False)
        (warm / "in/a.bin").write_bytes(self.small[0] * 2 + data.tobytes())
        self.pipeline(warm)

    def site(self, name: str, more: str, inputs: bool = True) -> Path:
        folder = self.root / name
        (folder / "in").mkdir(parents=True, exist_ok=True)
        (folder / "pipeline.toml").write_text(_CONFIG + more)
        (folder / "steps.py").write_text(_STEPS)
        shutil.copy(self.root / "subscribers.parquet", folder)
        for path in self.root.glob("*.bin") if inputs else ():
            os.link(path, folder / "in" / path.name)
        return folder

    def pipeline(self, folder: Path) -> tuple[float, float]:
        return _timed("-m", "recordsmith", "run", folder / "pipeline.toml", "--once")

    def against_script(self, mode: str) -> tuple[float, float, float]:
        """Our seconds and memory, and the script's seconds."""
        theirs = self.site(f"script-{mode}", "")
        script, _ = _timed(
            Path(__file__).with_name("pipeline_by_hand.py"), theirs, mode
        )
        runs = []
        for _ in range(2):
            shutil.rmtree(self.root / mode, ignore_errors=True)
            runs.append(
                self.pipeline(self.site(mode, _DEDUP if mode == "dedup" else ""))
            )
        _check_equal(self.root / mode, theirs)
        return *min(runs), script


def _timed(*arguments: object) -> tuple[float, float]:
    """Seconds, and the main process's peak memory in MiB."""
    command = [sys.executable, "-Sc", _MEASURE, sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    assert result.returncode == 0, result.stderr
    return seconds, int(result.stdout) / 1024


def _check_equal(ours: Path, theirs: Path) -> None:
    for path in sorted((theirs / "out/load").iterdir()):
        expected = pq.read_table(path)
        found = pq.read_table(ours / "out/load" / path.name)
        assert found.cast(expected.schema).equals(expected), path.name


def run() -> Iterator[Row]:
    folder = tempfile.TemporaryDirectory()
    bench = cache(lambda: Bench(Path(folder.name)))
    raced = cache(lambda mode: bench().against_script(mode))

    def compared(mode: str, target: float) -> Iterator[Row]:
        ours, _, theirs = (value * 1e9 / RECORDS for value in raced(mode))
        yield Row("", ours, "ns/record", "hand-written script", theirs, at_least=target)

    def long_history() -> Iterator[Row]:
        seconds, memory, _ = raced("dedup")
        site = bench().site("history", f'format = "none"\n{_DEDUP}', inputs=False)
        for number in range(40):
            (site / f"in/{number:02}.history").write_text(str(number + 1))
        bench().pipeline(site)
        site = bench().site("history", _DEDUP)
        later_seconds, later_memory = bench().pipeline(site)
        _check_equal(site, bench().root / "script-dedup")
        yield Row("speed", 100 * seconds / later_seconds, "% of before", at_least=70)
        yield Row(
            "coordinator's memory",
            100 * later_memory / memory,
            "% of before",
            at_most=125,
        )
        yield Row(
            "restart after kill -9, to the first commit",
            _restart(bench(), site),
            "s",
            at_most=5,
        )

    def small_files() -> Iterator[Row]:
        site = bench().site("small", _DEDUP, inputs=False)
        for number, data in enumerate(bench().small):
            (site / f"in/{number:04}.bin").write_bytes(data)
        seconds, _ = bench().pipeline(site)
        assert len(os.listdir(site / "out/load")) == 2000
        yield Row("", 2000 / seconds, "files/s", at_least=100)

    with folder:
        yield from cases(
            {
                "look-up and durable dedup": lambda: compared("dedup", 1.5),
                "look-up without dedup": lambda: compared("plain", 6),
                "after 10x the dedup history": long_history,
                "2,000 files of 100 records, with dedup": small_files,
            }
        )


def _restart(bench: Bench, site: Path) -> float:
    command = [sys.executable, "-m", "recordsmith", "run", site / "pipeline.toml"]

    def until_first_commit() -> float:
        start = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            line = process.stderr.readline()
            process.kill()
        assert " written" in line, line
        return time.perf_counter() - start

    for number in range(50, 60):
        (site / f"in/{number}.history").write_text(str(number))
    until_first_commit()
    (site / "in/0-first.bin").write_bytes(calls.data(1000))
    return until_first_commit()
