import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.pipelines import eventually


@pytest.mark.parametrize(
    ("arguments", "at_least"),
    [
        ("steps", 60),
        ("full --stride 5", 12),
        ("random --moments 3", 3),
        ("device", 20),
        ("grown", 30),
        ("expiry --steps 20 1000", 12),
        ("s3 --steps 14 22", 8),
    ],
)
def test_a_restart_gives_the_outputs_of_an_undisturbed_run(arguments, at_least):
    command = [
        sys.executable,
        Path(__file__).with_name("crashes.py"),
        *arguments.split(),
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout.split()[0]) >= at_least


def test_a_watch_outlasts_a_disk_that_is_really_full(site, tmp_path_factory):
    """The disk is a small tmpfs that only a mount namespace of this test has."""
    point = tmp_path_factory.mktemp("disk")
    script = 'mount -t tmpfs -o size=16m none "$0" && echo mounted && read _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, point]
    try:
        holder = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
    except FileNotFoundError:
        pytest.skip("needs unshare")
    with holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a tmpfs")
        inside = [
            "nsenter",
            f"--target={holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        disk = type(site)(Path(f"/proc/{holder.pid}/root{point}"))
        disk.configure('[dedup]\nkey = "id"', run="chains = 1").put("a.json", range(10))
        config = point / "pipeline.toml"

        def recordsmith(name):
            return [*inside, sys.executable, "-m", "recordsmith", name, config]

        with subprocess.Popen(recordsmith("run")) as process:
            try:
                eventually(disk.statistics)
                disk.put("next", range(60_000), ".")
                with (disk / "filler").open("wb") as filler:
                    space = os.statvfs(disk.folder)
                    filler.write(bytes(space.f_bavail * space.f_frsize - 300_000))
                (disk / "next").rename(disk / "in/b.json")
                status = recordsmith("status")
                eventually(lambda: b"No space left" in subprocess.check_output(status))
                assert disk.names("in") == ["b.json"]
                assert list(disk.ids()) == ["a.json"]
                (disk / "filler").unlink()
                eventually(lambda: len(disk.statistics()) == 2)
            finally:
                process.terminate()
        assert process.returncode == 0
        assert disk.ids() == {"a.json": [*range(10)], "b.json": [*range(10, 60_000)]}
