"""Run commands under a cap on memory and time. As a script, this is the server that forks them.

A fork spares each command the start of Python, which would be most of its time.
"""

import importlib
import json
import os
import resource
import runpy
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager
from typing import NamedTuple

MEMORY, SECONDS = 2 << 30, 30
_ARROW_SPACE = 4 << 30  # that its allocators and threads reserve, but do not touch
_PRELOADED = (
    *(f"cli.commands.{it}" for it in ("validate", "generate", "parse", "sample")),
    *(f"cli.commands.{it}" for it in ("inspect", "diff", "encode", "import_")),
    *(f"generator.{it}.frontend" for it in ("binary", "text", "serializer")),
)


class Outcome(NamedTuple):
    status: int  # negative for a signal, as when the time is up
    messages: str
    seconds: float  # of CPU
    megabytes: int


@contextmanager
def capped():
    """Gives a function of a folder and a command's or script's words. The output goes to the file `output`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-P", __file__], **pipes) as server:

        def run(folder, words):
            print(json.dumps([str(folder), words]), file=server.stdin, flush=True)
            status, seconds, megabytes = json.loads(server.stdout.readline())
            messages = (folder / "messages").read_text(errors="replace")
            return Outcome(status, messages, seconds, megabytes)

        yield run


def _run(folder, words):
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, name in (1, "output"), (2, "messages"):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
    space = MEMORY + (_ARROW_SPACE if "arrow" in words or "run" in words else 0)
    resource.setrlimit(resource.RLIMIT_AS, (space, space))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    signal.alarm(10 * SECONDS)  # for one that waits
    try:
        if words[0].endswith(".py"):
            sys.argv[:] = words
            runpy.run_path(words[0])
            return 0
        sys.argv[1:] = words
        runpy.run_module("recordsmith", run_name="__main__")
    except SystemExit as stop:
        return stop.code or 0
    except BaseException:
        traceback.print_exc()
    return 70


def _serve():
    for name in _PRELOADED:
        importlib.import_module(f"recordsmith.{name}")
    importlib.import_module("black")
    for line in sys.stdin:
        if not (child := os.fork()):
            status = _run(*json.loads(line))
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
        _, status, used = os.wait4(child, 0)
        seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss >> 10
        print(json.dumps([os.waitstatus_to_exitcode(status), seconds, megabytes]))
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
