"""How long the author of a definition waits for `inspect`, `diff` and the checks beyond syntax."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from recordsmith.generator.binary.lints.warnings import lint
from recordsmith.generator.compiler import check
from recordsmith.generator.diagnostics import Report
from recordsmith.generator.options import Options

from ..harness import ROOT, Row, cases, race

TITLE = "Writing a definition"
NOTE = (
    "Commands are timed by the wall clock, from the start of their process. The 2 GB file has"
    " 64 MB of call records, and then zeros."
)
CDR = ROOT / "examples/cdr/structure.xml"
ITCH = ROOT / "examples/itch50/structure.xml"
RECORDS, SIZE = 64_000_000, 2_000_000_000


def _seconds(expected: str, *arguments: object, rounds: int = 3) -> float:
    def work() -> None:
        command = [sys.executable, "-m", "recordsmith", *map(str, arguments)]
        assert expected in subprocess.check_output(
            command, stderr=subprocess.STDOUT, text=True
        )

    return race({"ours": work}, rounds, time.perf_counter)["ours"]


def _large_file() -> Iterator[Row]:
    calls = CDR.with_name("calls.bin").read_bytes()
    copies = RECORDS // len(calls)
    with tempfile.TemporaryDirectory() as folder:
        path, page = Path(folder, "calls.bin"), Path(folder, "page.html")
        with path.open("wb") as file:
            file.write(calls * copies)
            file.truncate(SIZE)
        last = len(calls) * (copies - 1)
        for case, expected, arguments in (
            ("at the start", "voice_v1", [CDR, path]),
            ("with the wrong definition", "DROP", [ITCH, path]),
            ("`--jump` to 64 MB", "voice_v1", [CDR, path, "--offset", last, "--jump"]),
            ("`--html`", "wrote", [CDR, path, "--html", page]),
        ):
            yield Row(case, _seconds(expected, "inspect", *arguments), "s", at_most=1)
        drop = f"offset {last + len(calls)}: DROP"
        yield Row(
            "`--first-drop` at 64 MB",
            _seconds(drop, "inspect", CDR, path, "--first-drop"),
            "s",
        )


def _diff() -> Iterator[Row]:
    yield Row("", _seconds("no changes", "diff", ITCH, ITCH), "s")


def _lints() -> Iterator[Row]:
    structure = (
        '<structure name="s{0}"><field name="tag" type="uint16"/><condition>'
        '<cmp op="equal"><field name="tag"/><value>{0}</value></cmp></condition></structure>'
    )
    document = f"<structures>{''.join(map(structure.format, range(4096)))}</structures>"
    plan = check(document.encode(), Options()).plan
    yield Row("", race({"ours": lambda: lint(plan, Report())}, 3)["ours"], "s")


def run() -> Iterator[Row]:
    return cases(
        {
            "`inspect` of a 2 GB file": _large_file,
            "`diff` of the ITCH definition": _diff,
            "Checks beyond syntax, of 4,096 structures": _lints,
        }
    )
