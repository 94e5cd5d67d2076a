"""Real processes: signals, locks, dying workers and a Dask cluster."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq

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


def test_dask_with_a_worker_killed_in_the_middle_of_a_file(site):
    def start(module, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments]
        command += [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        command += ["--scheduler-file", site / "scheduler.json"]
        process = cluster.enter_context(subprocess.Popen(command, cwd=site.folder))
        cluster.callback(process.kill)
        return process.pid

    def address():
        try:
            return json.loads((site / "scheduler.json").read_text())["address"]
        except (FileNotFoundError, ValueError):
            return None

    with ExitStack() as cluster:
        start("dask_scheduler", "--port", "0")
        options = "--no-nanny", "--nthreads", "1", "--local-directory", site / "dask"
        workers = {start("dask_worker", *options) for _ in range(2)}
        site.configure(PAUSING, CHECK, run=f'scheduler = "{eventually(address)}"')
        site.put("a.json", [1, 2])
        site.put("slow.json", [2, 3])
        site.put("z.json", [3, 4])
        with site.started("--once") as process:
            victim = site.reached("slow.json")
            os.kill(victim, signal.SIGKILL)
            site.release("slow.json")
            assert process.wait() == 0, (site / "log").read_text()
    assert site.ids() == {"a.json": [1, 2], "slow.json": [3], "z.json": [4]}
    assert {victim, site.reached("slow.json")} == workers
