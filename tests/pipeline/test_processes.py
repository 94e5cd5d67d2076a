"""Real processes: signals, locks, dying workers and a Dask cluster."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.pipelines import eventually, has_ended

PAUSING = '[dedup]\nkey = "id"\n[steps]\nvalidate = "steps:check"\n'
CHECK = """
def check(batch, file):
    if file.name.startswith("slow"):
        pause(file.name)
    if file.name.startswith("poison"):
        os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_day_in_the_life_of_a_watching_pipeline(site):
    site.configure(
        PAUSING + 'transform = "steps:enrich"\n'
        '[[lookups]]\nname = "plans"\nkey = "id"\nfile = "plans.parquet"',
        CHECK
        + 'def enrich(batch, file):\n    return file.lookups["plans"].join(batch, "id")',
        run="chains = 2",
    )

    def publish(plan):
        pq.write_table(pa.table({"id": [1, 2], "plan": [plan] * 2}), site / "next")
        (site / "next").rename(site / "plans.parquet")

    site.put("slow1.json", [1])
    with site.started() as process:
        eventually(lambda: "`plans` has no data" in site.call("status"))
        assert "another pipeline is running" in site.call("run", exits=1)

        publish("old")
        site.reached("slow1.json")
        eventually(lambda: "running: slow1.json: reading" in site.call("status"))
        publish("new")
        eventually(
            lambda: site.status()["lookups"].get("plans", {}).get("version") == 2
        )
        site.put("b.json", [2])
        site.release("slow1.json")
        eventually(lambda: len(site.statistics()) == 2)
        assert site.rows("slow1.json") == [{"id": 1, "plan": "old"}]
        assert site.rows("b.json") == [{"id": 2, "plan": "new"}]
        eventually(lambda: len(list((site / "state/lookups").iterdir())) == 1)

        assert "forgot slow1.json" in site.call("forget", "slow1.json")
        assert "no processed file" in site.call("forget", "slow1.json", exits=1)

        site.put("slow2.json", [1, 2])
        worker = site.reached("slow2.json")
        os.killpg(process.pid, signal.SIGTERM)
        eventually(lambda: site.status()["state"] == "stopping")
        site.put("late.json", [3])
        site.release("slow2.json")
        assert process.wait() == 0
    assert site.ids() == {"b.json": [2], "slow2.json": [1]}
    assert site.reached("slow2.json") == worker
    assert "waiting: late.json: the pipeline is not running" in site.call("status")
    for metrics in (
        (site / "state/metrics.prom").read_text(),
        site.call("status", "--format", "prometheus"),
    ):
        assert 'recordsmith_records_total{outcome="duplicates"} 1\n' in metrics
        assert "recordsmith_up 0\n" in metrics


def test_dead_workers(site):
    site.configure(PAUSING, CHECK, run="chains = 2")
    site.put("slow1.json", [1, 2])
    with site.started() as process:
        os.kill(site.reached("slow1.json"), signal.SIGKILL)
        site.put("poison.json", [3])
        site.put("z.json", [2, 3])
        site.release("slow1.json")
        eventually(lambda: len(site.statistics()) == 3)
        assert site.ids() == {"slow1.json": [1, 2], "z.json": [3]}
        assert site.names("in/failed") == ["poison.json"]

        site.put("slow2.json", [4])
        worker = site.reached("slow2.json")
        process.kill()
        eventually(lambda: has_ended(worker))


def test_workers_that_die_while_idle_fail_no_file(site):
    site.configure('[steps]\nvalidate = "steps:check"', CHECK, run="chains = 3")
    names = [site.put(f"slow{n}.json", [n]).name for n in range(3)]
    with site.started():
        workers = list(map(site.reached, names))
        for name in names:
            site.release(name)
        eventually(lambda: len(site.statistics()) == 3)
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        eventually(lambda: all(map(has_ended, workers)))
        site.put("z.json", [3])
        eventually(lambda: len(site.statistics()) == 4)
    assert site.ids()["z.json"] == [3]


def test_a_running_file_is_decided_again_after_a_forget(site):
    finish = "def finish(batch, file):\n    check(batch, file)\n    return batch"
    site.configure(
        '[dedup]\nkey = "id"\n[steps]\npost_context = "steps:finish"', CHECK + finish
    )
    site.put("a.json", [1])
    site.put("slow.json", [1, 2])
    with site.started("--once") as process:
        site.reached("slow.json")
        site.call("forget", "a.json")
        site.release("slow.json")
        assert process.wait() == 0
    assert site.ids() == {"slow.json": [1, 2]}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The setting for a cluster of two workers with two threads each, and their process ids."""
    folder = tmp_path_factory.mktemp("dask")

    def start(module, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments]
        command += ["--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        command += ["--scheduler-file", folder / "scheduler.json"]
        process = cluster.enter_context(subprocess.Popen(command, cwd=folder))
        cluster.callback(process.kill)
        return process.pid

    def address():
        try:
            return json.loads((folder / "scheduler.json").read_text())["address"]
        except (FileNotFoundError, ValueError):
            return None

    with ExitStack() as cluster:
        start("dask_scheduler", "--port", "0")
        options = "--no-nanny", "--nthreads", "2", "--local-directory", folder / "dask"
        workers = {start("dask_worker", *options) for _ in range(2)}
        yield f'scheduler = "{eventually(address)}"\n', workers


TARIFF = """
def rate(batch, file):
    CHECK(batch, file)
    from rates.tariff import CENTS
    return batch.append_column("cents", pa.array([CENTS * FACTOR] * len(batch)))
CHECK, FACTOR = check, 1
"""


def set_tariff(site, cents):
    """Of the same size and time each time, so that cached bytecode would pass for it."""
    os.utime(site.put("tariff.py", f"CENTS = {cents}".encode(), "rates"), (1, 1))


def cents(site):
    return {name: site.rows(name)[0]["cents"] for name in site.ids()}


def test_a_worker_that_replaces_a_dead_one_runs_the_code_of_the_start(site):
    site.configure(
        '[steps]\ntransform = "steps:rate"', CHECK + TARIFF, run="chains = 1"
    )
    set_tariff(site, 3)
    site.put("slow.json", [1])
    with site.started("--once") as process:
        worker = site.reached("slow.json")
        set_tariff(site, 4)
        steps = site / "steps.py"
        steps.write_text(steps.read_text().replace("check, 1", "check, 10"))
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: site.reached("slow.json") != worker)
        site.release("slow.json")
        assert process.wait() == 0
    site.config.write_text(site.config.read_text().replace("chains = 1", "chains = 0"))
    for name in "bc":
        site.put(f"{name}.json", [2])
        site.run()
    assert cents(site) == {"slow.json": 3, "b.json": 40, "c.json": 40}
    old, new, same = (line["code"] for line in site.statistics())
    assert old != new == same


def test_dask_runs_the_code_of_each_start(site, dask):
    site.configure('[steps]\ntransform = "steps:rate"', CHECK + TARIFF, run=dask[0])
    for rate in 3, 4:
        set_tariff(site, rate)
        site.put(f"{rate}.json", [1])
        site.run()
    assert cents(site) == {"3.json": 3, "4.json": 4}


def test_on_dask_a_poison_file_spares_the_others(site, dask):
    site.configure('[steps]\nvalidate = "steps:check"', CHECK, run=dask[0])
    site.put("slow.json", [1])
    site.put("poison.json", [2])
    with site.started("--once") as process:
        innocent = site.reached("slow.json")
        eventually(lambda: site.names("in/failed"))
        assert not any(map(has_ended, (innocent, *dask[1])))
        site.release("slow.json")
        assert process.wait() == 1
    assert (site.ids(), site.names("in/failed")) == (
        {"slow.json": [1]},
        ["poison.json"],
    )
    eventually(lambda: has_ended(innocent))


@pytest.mark.parametrize("place", ["local", "dask", "one process"])
def test_a_file_that_hangs_fails_at_its_time_limit(site, request, place):
    run = "chains = 0\n" if place == "one process" else "chains = 1\n"
    if place == "dask":
        run += request.getfixturevalue("dask")[0]
    site.configure(
        steps=CHECK + "def prepare(file): check(None, file)",
        ingest='prepare = "steps:prepare"',
        run=run + 'time_limit = "1s"',
    )
    site.put("slow.json", [1])
    site.put("z.json", [])
    assert "slow.json: failed: it ran for over 1 s" in site.run(exits=1)
    assert site.names("in/archive") == ["z.json"]
    if place != "one process":
        eventually(lambda: has_ended(site.reached("slow.json")))


def test_the_context_has_the_time_limit_too(site):
    setting, steps = hanging("context")
    site.configure(setting, steps).put("warm.json", [2])
    site.run()
    site.configure(setting, steps, run='chains = 0\ntime_limit = "1s"')
    site.put("slow.json", [1])
    site.put("z.json", [1])
    assert "slow.json: failed: it ran for over 1 s" in site.run(exits=1)
    assert site.ids() == {"warm.json": [2], "z.json": [1]}


def hanging(place):
    if place != "context":
        return PAUSING, CHECK
    setting = '[dedup]\nkey = "id"\n[context]\nfunction = "steps:add"'
    return setting, CHECK + "def add(batch, state, file): check(batch, file)"


@pytest.mark.parametrize("place", ["local", "context"])
def test_status_forget_and_sigterm_work_while_a_file_hangs(site, place):
    site.configure(*hanging(place), run='chains = 1\nstop_within = "100ms"')
    site.put("a.json", [1])
    with site.started() as process:
        eventually(site.statistics)
        site.put("slow.json", [2])
        site.reached("slow.json")
        metric = re.compile(
            r"^recordsmith_oldest_running_seconds (0\.[1-9]|[1-9])", re.M
        )
        eventually(lambda: metric.search((site / "state/metrics.prom").read_text()))
        assert site.status()["oldest_running_seconds"] > 0
        assert "forgot a.json" in site.call("forget", "a.json")
        process.terminate()
        assert process.wait() == 0
    assert "slow.json: not finished" in (site / "log").read_text()
    assert (site.names("in"), site.ids()) == (["slow.json"], {})


def test_pause_lets_running_files_finish_and_outlasts_a_restart(site):
    site.configure(PAUSING, CHECK)
    assert site.call("pause") == "paused\n"
    site.put("slow.json", [1])
    assert "is paused" in site.run()
    assert site.names("in") == ["slow.json"]
    site.configure(PAUSING, CHECK, run="chains = 1").call("resume")
    with site.started():
        site.reached("slow.json")
        site.call("pause", "--no-wait")
        eventually(lambda: site.status()["state"] == "pausing")
        site.put("z.json", [2])
        site.release("slow.json")
        site.call("pause")
        eventually(lambda: "z.json: the pipeline is paused" in site.call("status"))
        assert site.ids() == {"slow.json": [1]}
        assert "recordsmith_paused 1" in (site / "state/metrics.prom").read_text()
        site.call("resume")
        eventually(lambda: "z.json" in site.ids())


def test_dask_with_a_worker_killed_in_the_middle_of_a_file(site, dask):
    """The last of its cluster's tests."""
    site.configure(PAUSING, CHECK, run=dask[0])
    site.put("a.json", [1, 2])
    site.put("slow.json", [2, 3])
    site.put("z.json", [3, 4])
    with site.started("--once") as process:
        child = site.reached("slow.json")
        (victim,) = dask[1] & {psutil.Process(child).ppid()}
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: has_ended(child))
        site.release("slow.json")
        assert process.wait() == 0, (site / "log").read_text()
    assert site.ids() == {"a.json": [1, 2], "slow.json": [3], "z.json": [4]}


def test_the_copy_of_the_code_among_the_outputs_is_private(site):
    steps = """
        def check(batch, file):
            (copy,) = (HERE / "out/.staging").glob("run-*")
            file.count("mode", copy.stat().st_mode & 0o777)
    """
    site.configure('[steps]\nvalidate = "steps:check"', steps, run="chains = 1")
    site.put("a.json", [1])
    with site.started("--once") as process:
        assert process.wait() == 0
    assert site.counts("counters") == {"a.json": ({"mode": 0o600},)}
