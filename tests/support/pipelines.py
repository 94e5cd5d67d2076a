"""Set up pipelines, run them, and read what they leave behind."""

import csv
import json
import os
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager
from textwrap import dedent

import pyarrow.parquet as pq
from click.testing import CliRunner

from recordsmith.cli.main import main

from . import EXAMPLES

DEMO = runpy.run_path(str(EXAMPLES / "pipeline" / "demo.py"))
_PRELUDE = """\
import json, os, signal, time
from pathlib import Path
import pyarrow as pa, pyarrow.compute as pc
from recordsmith.pipeline import Reject

HERE = Path(__file__).parent

def read(stream, file):
    return map(json.loads, stream)

def pause(name):
    "Tell the test which process has come here, and wait for its word."
    (HERE / f".{name}").write_text(str(os.getpid()))
    (HERE / f".{name}").rename(HERE / f"{name}.reached")
    while not (HERE / f"{name}.go").exists():
        time.sleep(0.01)
"""
_JSON_READER = """[[readers]]\npattern = '\\.json$'\nfunction = "steps:read"\n"""


class Site:
    """A pipeline in a folder. By default it reads JSON Lines, within the test's process."""

    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "pipeline.toml"
        (folder / "in").mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.folder / name

    def configure(self, more="", steps="", ingest="", output="", run="chains = 0"):
        more = dedent(more)
        ingest += "" if "directory" in ingest else '\ndirectory = "in"'
        ingest += "" if "settle" in ingest else "\nsettle = 0"
        output += "" if "directory" in output else '\ndirectory = "out"'
        self.config.write_text(
            f'[ingest]\nscan_every = "20ms"\n{ingest}\n'
            f"[output]\n{output}\n[run]\n{run}\n"
            f"{'' if '[[readers]]' in more else _JSON_READER}{more}"
        )
        (self / "steps.py").write_text(_PRELUDE + dedent(steps))
        return self

    def put(self, name, content, folder="in"):
        """`content` is bytes, or records. A number stands for a record with that id."""
        if not isinstance(content, bytes):
            records = (r if isinstance(r, dict) else {"id": r} for r in content)
            content = "".join(json.dumps(r) + "\n" for r in records).encode()
        (self / folder).mkdir(parents=True, exist_ok=True)
        (self / ".arriving").write_bytes(content)
        return (self / ".arriving").rename(self / folder / name)

    def call(self, command, *arguments, exits=0):
        arguments = [command, str(self.config), *arguments]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    def run(self, exits=0):
        output = self.call("run", "--once", exits=exits)
        for line in self.statistics():
            assert (
                line["read"] == line["written"] + line["rejected"] + line["duplicates"]
            )
        return output

    @contextmanager
    def started(self, *arguments):
        """`recordsmith run` in a process group of its own."""
        command = [sys.executable, "-m", "recordsmith", "run", self.config, *arguments]
        with (self / "log").open("ab") as log:
            process = subprocess.Popen(command, stderr=log, start_new_session=True)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def reached(self, name):
        """The id of the process that waits in `pause(name)`."""
        eventually((self / f"{name}.reached").exists)
        return int((self / f"{name}.reached").read_text())

    def release(self, name):
        (self / f"{name}.go").touch()

    def names(self, folder):
        paths = (self / folder).glob("*")
        return sorted(p.name for p in paths if p.is_file())

    def rows(self, name):
        return pq.ParquetFile(self / f"out/load/{name}.parquet").read().to_pylist()

    def ids(self):
        """By input, for those that have an output."""
        inputs = (name.removesuffix(".parquet") for name in self.names("out/load"))
        return {name: [row["id"] for row in self.rows(name)] for name in inputs}

    def rejects(self, name, *columns):
        with (self / f"out/rejected/{name}.rej.csv").open(newline="") as file:
            return [tuple(row[c] for c in columns) for row in csv.DictReader(file)]

    def statistics(self, log="statistics"):
        logs = (self / "out/statistics").rglob(f"*_{log}.jsonl")
        texts = (path.read_text() for path in sorted(logs, key=lambda p: p.name))
        return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]

    def counts(self, *names):
        return {
            line["file"]: tuple(line[n] for n in names) for line in self.statistics()
        }

    def status(self):
        return json.loads(self.call("status", "--format", "json"))

    def state(self):
        items = map(json.loads, self.call("status", "--context").splitlines())
        return {(item["group"], item["key"]): item["value"] for item in items}


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def has_ended(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] == "Z"
    except (ProcessLookupError, FileNotFoundError):
        return True
