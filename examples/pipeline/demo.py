"""Set the pipeline up in a folder, deliver call records, and run it: python demo.py [FOLDER]"""

import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

CALLERS = ["+12025550101", "+12025550117", "+12025550142", "+442079460018"]


def make_call(number):
    """The same number always gives the same call. Every hundredth has an unknown caller."""
    dice = random.Random(number)
    caller = "+12025550199" if number % 100 == 99 else dice.choice(CALLERS)
    return number, caller, dice.choice(CALLERS), dice.choice([0, dice.randrange(900)])


def as_binary(calls):
    return b"".join(
        struct.pack(
            ">BQ16s16s", 1 if seconds else 2, id, caller.encode(), callee.encode()
        )
        + (struct.pack(">I", seconds) if seconds else b"")
        for id, caller, callee, seconds in calls
    )


def as_csv(calls):
    rows = [("id", "caller", "callee", "seconds"), *calls]
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def set_up(folder, files=4, calls=1000):
    """Each file repeats the last tenth of the calls of the file before."""
    (folder / "in").mkdir(parents=True, exist_ok=True)
    for name in (
        "pipeline.toml",
        "structure.xml",
        "mapping.xml",
        "subscribers.csv",
        "steps.py",
    ):
        if not (folder / name).exists():
            shutil.copy(Path(__file__).with_name(name), folder)
    for n in range(files):
        first = n * (calls - calls // 10)
        suffix, encode = (".csv", as_csv) if n % 2 else (".bin", as_binary)
        data = encode(map(make_call, range(first, first + calls)))
        (folder / "in" / f"calls-{n:03}{suffix}").write_bytes(data)
    return folder / "pipeline.toml"


def recordsmith(*arguments):
    print("$ recordsmith", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", "recordsmith", *arguments], check=True)


if __name__ == "__main__":
    config = set_up(Path(sys.argv[1] if sys.argv[1:] else "build/pipeline"))
    recordsmith("run", config, "--once")
    recordsmith("status", config, "--context")
