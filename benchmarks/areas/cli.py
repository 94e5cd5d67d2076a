"""The command line, end to end."""

import csv
import filecmp
import io
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from struct import Struct

import pyarrow as pa
import pyarrow.parquet as pq

from ..harness import Row, cases, race
from ..inputs import calls

TITLE = "The command line"
NOTE = """Wall time of the whole process, start-up included, with kernels already cached, on
mixed call records. Output goes to the null device. The hand-written loops and pyarrow's
writer run in a process that has started already, on a part of the records, and pyarrow gets
its table ready-made."""

RECORDS = 12_000_000
FILES = 8
LOOP_RECORDS = 300_000
_VOICE, _SMS = Struct(">BQI16s16s12sQIdB"), Struct(">BQI16s16sHBB")
_NAMES = [
    "kind",
    "id",
    "start",
    "caller",
    "callee",
    "cell",
    "imsi",
    "duration",
    "charge",
    "length",
    "parts",
    "cause",
]

wall = partial(race, clock=time.perf_counter)


def recordsmith(*arguments: object) -> None:
    command = [sys.executable, "-m", "recordsmith", *map(str, arguments)]
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
    )


parse = partial(recordsmith, "parse", calls.STRUCTURE, "-m", calls.MAPPING)


def by_hand(data: bytes) -> Iterator[tuple[object, ...]]:
    voice, sms, at = _VOICE.unpack_from, _SMS.unpack_from, 0
    while at < len(data):
        if data[at] == calls.VOICE:
            kind, id, start, a, b, cell, imsi, seconds, charge, cause = voice(data, at)
            cell, length, parts = cell.partition(b"\0")[0].decode(), 0, 0
            at += _VOICE.size
        else:
            kind, id, start, a, b, length, parts, cause = sms(data, at)
            cell, imsi, seconds, charge = "", 0, 0, 0.0
            at += _SMS.size
        a, b = a.partition(b"\0")[0].decode(), b.partition(b"\0")[0].decode()
        yield kind, id, start, a, b, cell, imsi, seconds, charge, length, parts, cause


def json_by_hand(data: bytes) -> str:
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    return "".join([encode(dict(zip(_NAMES, row))) + "\n" for row in by_hand(data)])


def csv_by_hand(data: bytes) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(_NAMES)
    writer.writerows(by_hand(data))
    return out.getvalue()


class Inputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.loop = self._write("loop.bin", calls.data(LOOP_RECORDS))
        self.small = self._write("small.bin", calls.data(16))
        share = RECORDS // FILES
        self.part = self._write("part.bin", calls.data(share))
        self.large = self._write("large.bin", self.part.read_bytes() * FILES)

    def _write(self, name: str, data: bytes) -> Path:
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def text(self, format: str) -> Iterator[Row]:
        loop = json_by_hand if format == "jsonl" else csv_by_hand
        data, out = self.loop.read_bytes(), self.folder / "out"
        parse(self.loop, "--format", format, "--engine", "arrow", "-o", out)
        assert out.read_text().replace('""', "") == loop(data).replace('""', "")
        run = partial(parse, "--format", format)
        times = wall(
            {
                "loop": partial(loop, data),
                "large": partial(run, self.large),
                "part": partial(run, self.part),
                "rows": partial(run, self.loop, "--engine", "rows"),
            },
            rounds=2,
        )
        peer = f"loop with struct and {format.removesuffix('l')}"
        theirs = times["loop"] / LOOP_RECORDS * 1e9
        for case, name, count, target in (
            (f"{RECORDS:,} records", "large", RECORDS, 5),
            (f"{RECORDS // FILES:,} records", "part", RECORDS // FILES, None),
            (f"{LOOP_RECORDS:,} records, no extras", "rows", LOOP_RECORDS, None),
        ):
            ours = times[name] / count * 1e9
            yield Row(case, ours, "ns/record", peer, theirs, at_least=target)

    def tables(self) -> Iterator[Row]:
        for format in ("arrow", "parquet"):
            parse(self.part, "-o", self.folder / f"out.{format}")
        table = pa.ipc.open_file(self.folder / "out.arrow").read_all()
        assert pq.read_table(self.folder / "out.parquet").equals(table)
        run = partial(parse, self.large, "--format")
        times = wall(
            {
                "pyarrow": lambda: pq.write_table(table, pa.MockOutputStream()),
                "parquet": partial(run, "parquet"),
                "arrow": partial(run, "arrow"),
            },
            rounds=2,
        )
        theirs = times["pyarrow"] / len(table) * 1e9
        ours = times["parquet"] / RECORDS * 1e9
        peer = "pyarrow's writer alone"
        yield Row("Parquet", ours, "ns/record", peer, theirs, at_least=1 / 1.25)
        yield Row("Arrow", times["arrow"] / RECORDS * 1e9, "ns/record")

    def cores(self, format: str, files: list[Path]) -> Iterator[Row]:
        outs = {threads: self.folder / f"out{threads}" for threads in (1, 2)}
        run = partial(parse, "--format", format, "--threads")
        for threads, out in outs.items():
            run(threads, self.part, "-o", out)
        assert filecmp.cmp(*outs.values(), shallow=False)
        times = wall({str(n): partial(run, n, *files) for n in outs}, rounds=1)
        one, two = (seconds / RECORDS * 1e9 for seconds in times.values())
        yield Row("", two, "ns/record", "one core", one, at_least=1.6)

    def small_file(self) -> Iterator[Row]:
        formats = ("jsonl", "csv", "parquet", "arrow")
        runs = {f: partial(parse, self.small, "--format", f) for f in formats}
        for format, seconds in wall(runs, rounds=3).items():
            yield Row(format, seconds, "s", at_most=0.5)

    def validate(self) -> Iterator[Row]:
        entries = []
        for number in range(100):
            shutil.copy(calls.STRUCTURE, self.folder / f"{number}.xml")
            entries.append(self.folder / f"{number}.xml")
        work = partial(recordsmith, "validate", *entries, "-m", calls.MAPPING)
        yield Row("", wall({"": work}, rounds=2)[""], "s", at_most=2)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder))
        several = [inputs.part] * FILES
        yield from cases(
            {
                "JSON Lines": partial(inputs.text, "jsonl"),
                "CSV": partial(inputs.text, "csv"),
                f"{RECORDS:,} records": inputs.tables,
                "two cores, one file to Parquet": partial(
                    inputs.cores, "parquet", [inputs.large]
                ),
                "two cores, one file to CSV": partial(
                    inputs.cores, "csv", [inputs.large]
                ),
                f"two cores, {len(several)} files to JSON Lines": partial(
                    inputs.cores, "jsonl", several
                ),
                "parse of 1 KB": inputs.small_file,
                "validate of 100 definitions": inputs.validate,
            }
        )
