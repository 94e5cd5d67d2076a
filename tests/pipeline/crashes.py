"""Disturb the example pipeline, restart it, and compare with an undisturbed run.

python tests/pipeline/crashes.py steps      kill -9 before each operation on the disk
python tests/pipeline/crashes.py full       a full disk at each of them
python tests/pipeline/crashes.py random     kill -9 at 200 random moments, with real workers
python tests/pipeline/crashes.py device     kill -9 at each step, with out/load on another file system
python tests/pipeline/crashes.py s3         the same, with the outputs on an S3 server
python tests/pipeline/crashes.py expiry     the same, with rows from expired entries of the context
python tests/pipeline/crashes.py grown      the same, while the beginning of a file is taken back
"""

import argparse
import errno
import gc
import importlib
import io
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import pyarrow.parquet as pq

from recordsmith.pipeline.commit import ledger, objects
from recordsmith.pipeline.config.reading import load_config
from recordsmith.pipeline.dedup import store as key_store
from recordsmith.pipeline.service import run

from support.pipelines import DEMO, Site
from support.s3 import Bucket, running_s3

FATES = (
    "in",
    "in/archive",
    "in/duplicate",
    "in/failed",
    "in/reprocess",
    "in/cmd",
    "in/cmd/archive",
)
COUNTS = (
    "file",
    "outcome",
    "read",
    "written",
    "rejected",
    "duplicates",
    "outputs",
    "lookups",
)


def set_up(folder, files, calls, chains):
    """The example, with a file that fails, a file that came twice, and a look-up command."""
    DEMO["set_up"](folder, files, calls)
    site = Site(folder)
    text = site.config.read_text().replace(
        'directory = "in"', 'directory = "in"\nsettle = 0'
    )
    text = text.replace("[dedup]", "[dedup]\nmemory_mb = 1").replace(
        '"in"', '["in", "more"]'
    )
    site.config.write_text(f"{text}\n[run]\nchains = {chains}\n")
    first = (site / "in/calls-000.bin").read_bytes()
    site.put("calls-000.bin", first, "more")
    site.put("calls-000-cut.bin", first[:-3])
    site.put(
        "subscribers.csv",
        b"number,subscriber,cents_a_minute\n+12025550101,Ada,1\n",
        "in/cmd",
    )
    site.put("prices.cmd", b"update;subscribers\n", "in/cmd")
    return site


def published(site):
    files = {
        name: (site / "out/rejected" / name).read_bytes()
        for name in site.names("out/rejected")
    }
    tables = {
        name: pq.ParquetFile(site / "out/load" / name)
        for name in site.names("out/load")
    }
    return files | {name: file.read(use_threads=False) for name, file in tables.items()}


def outcome(site):
    lines = sorted(str([line[name] for name in COUNTS]) for line in site.statistics())
    return {
        "outputs": published(site),
        "inputs": {
            folder: site.names(folder) for folder in (*FATES, "more", "more/duplicate")
        },
        "statistics": lines,
        "loads": [line["commands"] for line in site.statistics("lookups")],
        "state": site.state(),
        "totals": site.status()["totals"],
        "staging": (site / "out/.staging").exists(),
    }


def check_visible(site, expected):
    for name, content in published(site).items():
        assert content == expected["outputs"][name], f"{name} is not whole"


def check_final(site, expected):
    for what, found in outcome(site).items():
        assert found == expected[what], f"{what}: {found}, not {expected[what]}"
    for line in site.statistics():
        assert line["read"] == line["written"] + line["rejected"] + line["duplicates"]


def forked(work):
    """The exit code of `work` in a copy of this process, which has everything loaded."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def disturb(step, fault):
    """Call `fault` before the operation with that number, and before all later ones."""
    steps = count()

    def wrap(owner, name):
        original = getattr(owner, name)

        def wrapper(*arguments, **options):
            if next(steps) >= step:
                fault()
            return original(*arguments, **options)

        setattr(owner, name, wrapper)

    for owner, name in (
        (os, "rename"),
        (os, "fsync"),
        (ledger.Ledger, "set_fact"),
        (key_store.KeyStore, "insert"),
        (objects.ObjectStore, "_s3"),
    ):
        wrap(owner, name)


def at_each_step(root, mode, stride):
    def fault():
        if mode == "steps":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def finish():
        run(load_config(site.config), once=True)

    def disturbed():
        disturb(step, fault)
        try:
            finish()
        except OSError as error:
            assert error.errno == errno.ENOSPC
            os._exit(9)

    # Load the kernels here, but not RocksDB, whose threads would not survive a fork.
    site = set_up(root / "warm", 2, 100, 0)
    site.config.write_text(
        site.config.read_text().replace(
            '[dedup]\nmemory_mb = 1\nkey = ["id"]\nkeep = "7d"', ""
        )
    )
    finish()
    gc.freeze()
    key_store._KEYS_FOR_A_TABLE = 95  # so that keys go in by both ways
    site = set_up(root / "calm", 3, 100, 0)
    assert forked(finish) == 0
    expected = outcome(site)
    assert expected["totals"]["files_processed"] == 3
    for step in count(0, stride):
        site = set_up(root / f"step-{step}", 3, 100, 0)
        code = forked(disturbed)
        if code == 0:
            return step // stride
        assert code in (9, -9), f"step {step}: exit code {code}"
        check_visible(site, expected)
        assert forked(finish) == 0
        check_final(site, expected)
        shutil.rmtree(site.folder)


def with_a_consumer(root, prepare, steps):
    """A consumer takes what shows after the kill, so nothing tells that it was published.

    `prepare` sets up a site with the ids 1, 2 and 3 in a.json, and returns
    a function that takes its results.
    """

    def finish():
        run(load_config(site.config), once=True)

    def disturbed():
        disturb(step, lambda: os.kill(os.getpid(), signal.SIGKILL))
        finish()

    def delivered():
        files = (pq.ParquetFile(io.BytesIO(data)) for data in take())
        return [n for f in files for n in f.read(use_threads=False)["id"].to_pylist()]

    site = Site(root / "warm").configure()
    site.put("a.json", [1])
    finish()
    gc.freeze()
    for kills, step in enumerate(steps):
        take = prepare(site := Site(root / f"step-{step}"))
        lines = len(site.statistics())
        code = forked(disturbed)
        assert code in (0, -9), f"step {step}: exit code {code}"
        ids = delivered()
        assert forked(finish) == 0
        ids += delivered()
        assert sorted(ids) == [1, 2, 3], f"step {step}: {ids}"
        assert site.names("out/load") == site.names("in") == []
        assert site.names("in/archive") == ["a.json"]
        assert len(site.statistics()) == lines + 1
        if code == 0:
            return kills
    return len(steps)


def take_files(folder):
    for path in list(folder.glob("[!.]*")):
        yield path.read_bytes()
        path.unlink()


def grown(site):
    site.configure().put("a.json", [1, 2])
    run(load_config(site.config), once=True)
    with (site / "in/archive/a.json").open("a") as upload:
        upload.write('{"id": 3}')
    return lambda: take_files(site / "out/load")


def on_another_device(root, steps):
    def prepare(site):
        load = Path(tempfile.mkdtemp(dir=other))
        (site.configure() / "out").mkdir()
        (site / "out/load").symlink_to(load)
        site.put("a.json", [1, 2, 3])
        return lambda: take_files(load)

    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        assert os.stat(other).st_dev != root.stat().st_dev
        return with_a_consumer(root, prepare, steps)


def through_expiry(root, steps):
    """Each record makes an entry of the context, and only the expired entries are counted."""

    def prepare(site):
        site.configure(
            '[context]\nfunction = { records = "steps:add" }\nkeep = 0\n'
            'on_expiry = "steps:close"',
            """
            def add(record, state, file): state[record["id"]] = record
            def close(key, value, file): return value
            """,
        )
        site.put("a.json", [1, 2, 3])

        def take():
            for path in list((site / "out/load").glob("*")):
                if path.name.startswith("expired-"):
                    yield path.read_bytes()
                path.unlink()

        return take

    return with_a_consumer(root, prepare, steps)


def on_s3(root, steps):
    def prepare(site):
        site.configure(output=bucket.as_output(site.folder.name))
        site.put("a.json", [1, 2, 3])

        def take():
            for key in bucket.keys(f"{site.folder.name}/load/"):
                yield bucket.get(key)
                bucket.delete(key)

        return take

    importlib.import_module("s3fs")  # once, and not in each fork
    with running_s3() as endpoint:
        bucket = Bucket(endpoint)
        return with_a_consumer(root, prepare, steps)


def at_random_moments(root, moments, seed):
    """A site is killed again and again until it has finished, so recoveries are hit too."""

    def attempt(site, files):
        """Kill it a moment after it has committed that many more. Returns whether it was killed."""
        lock, enough = site / "state/lock", len(site.statistics()) + files
        lock.unlink(missing_ok=True)
        with site.started("--once") as process:
            while process.poll() is None and not (
                lock.exists() and len(site.statistics()) >= enough
            ):
                time.sleep(0.01)
            time.sleep(dice.uniform(0, 0.1 if files else 0.5))
            with suppress(ProcessLookupError):
                if process.poll() is None:
                    dice.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            assert process.wait() in (0, 1, -9), (site / "log").read_text()
            return process.returncode == -9

    dice, kills = random.Random(seed), 0
    site = set_up(root / "calm", 40, 300, 2)
    attempt(site, 1000)
    expected = outcome(site)
    assert expected["totals"]["files_processed"] == 40
    while kills < moments:
        site = set_up(root / "disturbed", 40, 300, 2)
        while attempt(site, dice.randrange(5) if kills < moments else 1000):
            kills += 1
            check_visible(site, expected)
        check_final(site, expected)
        shutil.rmtree(site.folder)
        print(kills, "so far", file=sys.stderr)
    return kills


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "mode", choices=["steps", "full", "random", "device", "s3", "expiry", "grown"]
    )
    parser.add_argument("--stride", type=int, default=1, help="take every n-th step")
    parser.add_argument("--moments", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--steps",
        type=int,
        nargs=2,
        default=[0, 1000],
        help="a range, for the last three",
    )
    options = parser.parse_args()
    steps = range(*options.steps, options.stride)
    with tempfile.TemporaryDirectory() as folder:
        if options.mode == "random":
            survived = at_random_moments(Path(folder), options.moments, options.seed)
        elif options.mode == "grown":
            survived = with_a_consumer(Path(folder), grown, steps)
        elif options.mode == "expiry":
            survived = through_expiry(Path(folder), steps)
        elif options.mode == "s3":
            survived = on_s3(Path(folder), steps)
        elif options.mode == "device":
            survived = on_another_device(Path(folder), steps)
        else:
            survived = at_each_step(Path(folder), options.mode, options.stride)
    print(survived, "faults, each with the outputs of an undisturbed run")
