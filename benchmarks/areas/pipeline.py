"""The file pipeline, from the start of its process to its last commit."""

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

from ..harness import ROOT, Row, cases
from ..inputs import calls

FILES, RECORDS_IN_A_FILE, SUBSCRIBERS = 16, 250_000, 200_000
RECORDS = FILES * RECORDS_IN_A_FILE
REPEATS, SCRIPT_FILES = 4, 6
TITLE = "The file pipeline"
NOTE = (
    f"Binary call records in files of {RECORDS_IN_A_FILE:,} go to Parquet, with a look-up among"
    f" {SUBSCRIBERS:,} subscribers. Ids are random, and 1% repeat those of the file before. The"
    f" pipeline takes {FILES} files with dedup and {REPEATS * FILES} without, on two chains, and"
    " syncs all it writes. Its wall time runs from its start, with loading the look-up, to its last commit, with compiled"
    " kernels cached. Merges of keys that the backlog has put off come later, and are not counted."
    " The script is one process with a struct loop, a dict, a set and pyarrow, and"
    f" keeps nothing across runs. It takes the first {SCRIPT_FILES} files, and its start-up is not"
    " counted. Their outputs are checked equal."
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
        warm = self.site("warm", _DEDUP, 0)
        (warm / "in/a.bin").write_bytes(self.small[0] * 2 + data.tobytes())
        _pipeline(warm)

    def site(self, name: str, more: str, files: int) -> Path:
        folder = self.root / name
        (folder / "in").mkdir(parents=True, exist_ok=True)
        (folder / "pipeline.toml").write_text(_CONFIG + more)
        (folder / "steps.py").write_text(_STEPS)
        shutil.copy(self.root / "subscribers.parquet", folder)
        for n in range(files):
            (folder / f"in/{n:02}.bin").symlink_to(self.root / f"{n % FILES:02}.bin")
        return folder

    def against_script(self, mode: str) -> tuple[float, float, float]:
        """Our time for a record, the script's, and our memory."""
        theirs = self.site(f"script-{mode}", "", SCRIPT_FILES)
        script = _python(ROOT / "benchmarks/peers/pipeline.py", theirs, mode)
        more, files = (_DEDUP, FILES) if mode == "dedup" else ("", REPEATS * FILES)
        seconds, memory = _pipeline(ours := self.site(mode, more, files))
        _check_equal(ours, theirs)
        shutil.rmtree(ours)
        scale = 1e9 / RECORDS_IN_A_FILE
        return scale * seconds / files, scale * script / SCRIPT_FILES, memory


def _python(*arguments: object) -> float:
    """The number that a program prints."""
    result = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return float(result.stdout)


def _pipeline(folder: Path) -> tuple[float, float]:
    """Seconds until the last commit, and the coordinator's peak memory."""
    command = [
        sys.executable,
        "-m",
        "recordsmith",
        "run",
        folder / "pipeline.toml",
        "--once",
    ]
    os.sync()  # or it would wait for what others have written
    start = time.time()
    memory = _python("-Sc", _MEASURE, *command)
    logs = (folder / "out/statistics").glob("*_statistics.jsonl")
    return max(log.stat().st_mtime for log in logs) - start, memory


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
        ours, theirs, _ = raced(mode)
        yield Row("", ours, "ns/record", "hand-written script", theirs, at_least=target)

    def long_history() -> Iterator[Row]:
        nanoseconds, _, memory = raced("dedup")
        seconds = nanoseconds * RECORDS / 1e9
        site = bench().site("history", f'format = "none"\n{_DEDUP}', 0)
        for number in range(40):
            (site / f"in/{number:02}.history").write_text(str(number + 1))
        _pipeline(site)
        site = bench().site("history", _DEDUP, FILES)
        later_seconds, later_memory = _pipeline(site)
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

    def one_file() -> Iterator[Row]:
        site = bench().site("one", _DEDUP, 0)
        (site / "in/a.bin").write_bytes(bench().small[0])
        yield Row("", _pipeline(site)[0], "s")

    def small_files() -> Iterator[Row]:
        site = bench().site("small", _DEDUP, 0)
        for number, data in enumerate(bench().small):
            (site / f"in/{number:04}.bin").write_bytes(data)
        seconds, _ = _pipeline(site)
        assert len(os.listdir(site / "out/load")) == 2000
        yield Row("", 2000 / seconds, "files/s", at_least=100)

    with folder:
        yield from cases(
            {
                "look-up and durable dedup": lambda: compared("dedup", 1.5),
                "look-up without dedup": lambda: compared("plain", 6),
                "after 10x the dedup history": long_history,
                "2,000 files of 100 records, with dedup": small_files,
                "a first run with one small file": one_file,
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
