"""Write docs/performance.md from the results kept under build/."""

import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from importlib import metadata

from .harness import BUILD, ROOT, Row

RESULTS = BUILD / "results"
FORMAT = 1  # of a file of results
PAGE = ROOT / "docs" / "performance.md"
CHARTED = 5  # comparisons from each area
_ORDER = [
    "binary",
    "formats",
    "endings",
    "encoder",
    "tables",
    "text",
    "serializer",
    "cli",
    "pipeline",
    "shapes",
]
_COLUMNS = [
    "Case",
    "recordsmith",
    "Compared with",
    "Its figure",
    "Speed-up",
    "Target",
    "Result",
]

_METHOD = """\
`make bench` installs the peers, runs `python -m benchmarks` and writes this page. Kaitai's compiler needs Node.js.
`python -m benchmarks binary text` reruns those areas, and `python -m benchmarks binary -k JPSS` prints single cases.

Contestants take turns on the same generated, seeded input, and each one's best round counts. Their results are checked
against each other. Times are CPU time, or wall time where threads or other processes take part, and leave out
generating and compiling unless the case says so. A slow peer may get a slice of the input, so figures are per record.
A speed-up under 1x means that recordsmith is the slower one. Ratios carry over to other machines better than times do."""


_OBSTACLES = """\
What stands in the way:

- **Rows and the serializer** spend most of their time making Python objects: a tuple, and a number, string or time for each
  value. A loop tuned by hand, with no metrics and no handling of damage, is only a few percent quicker on call records.
- **Arrow** makes separate passes to find records and to gather columns, which keeps compilation short for any definition.
  Where a mapping leaves attributes unfed, it also copies each chunk once. Each column of each batch costs some microseconds in
  Python, which weighs on hundreds of structures and on small feeds. Text beyond ASCII is validated in one more pass.
- **Blobs and UTF-16** are cheap as rows, so there is less to gain.
- **Two cores** share a start-up that only one can work on.
- **Damage** is handled in Python in both back ends, at some tens of microseconds for each drop."""


@dataclass(frozen=True)
class Area:
    title: str
    note: str
    rows: list[Row]
    complete: bool


def areas() -> list[str]:
    found = {p.stem.removeprefix("bench_") for p in ROOT.glob("benchmarks/bench_*.py")}
    return [name for name in _ORDER if name in found] + sorted(found - set(_ORDER))


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def cells(row: Row) -> list[str]:
    target = ""
    if row.at_least is not None:
        target = (
            f"≥ {figure(row.at_least)}{' ' + row.unit if row.ratio is None else 'x'}"
        )
    elif row.at_most is not None:
        target = f"≤ {figure(row.at_most)} {row.unit}"
    return [
        row.case,
        f"{figure(row.ours)} {row.unit}",
        row.peer,
        "" if row.theirs is None else figure(row.theirs),
        "" if row.ratio is None else f"{figure(row.ratio)}x",
        target,
        {True: "met", False: "**missed**", None: ""}[row.met],
    ]


def write() -> None:
    from .chart import draw

    measured = [_load(name) for name in areas()]
    rows = [row for area in measured for row in area.rows]
    verdicts = [row.met for row in rows if row.met is not None]
    parts = [
        "# Performance",
        f"{sum(verdicts)} of {len(verdicts)} targets are met; [the gaps](#gaps) are ranked below.",
    ]
    charted = {
        area.title: compared[:CHARTED]
        for area in measured
        if (compared := [row for row in area.rows if row.ratio and row.at_least])
    }
    if charted:
        draw(charted, PAGE.with_suffix(".svg"))
        parts += [
            "![Speed-ups and their targets](performance.svg)",
            f"The chart has each area's first {CHARTED} comparisons with a target. The tables have all.",
        ]
    parts += ["## Method", _METHOD, _table(["Measured on", ""], _machine())]
    for area in measured:
        parts += [f"## {area.title}", area.note.strip()]
        if not area.complete:
            parts.append("**This area was not run to its end, so cases are missing.**")
        if area.rows:
            parts.append(_table(_COLUMNS, [cells(row) for row in area.rows]))
    parts += ["## Gaps", *_gaps(measured)]
    PAGE.write_text("\n\n".join(filter(None, parts)) + "\n", "utf-8")


def _load(name: str) -> Area:
    path = RESULTS / f"{name}.json"
    kept = json.loads(path.read_text()) if path.exists() else {}
    if kept.get("format") != FORMAT:
        return Area(name, "", [], complete=False)
    rows = [Row(**row) for row in kept["rows"]]
    return Area(kept["title"], kept["note"], rows, kept["complete"])


def _gaps(measured: list[Area]) -> list[str]:
    rows = [(area.title, row) for area in measured for row in area.rows]
    missed = sorted((p for p in rows if p[1].met is False), key=lambda p: p[1].margin)
    slower = [(t, row) for t, row in rows if row.met is None and (row.ratio or 1) < 1]
    parts = ["No measured target is missed."]
    if missed:
        lines = [
            [
                f"{row.margin:.0%}",
                title,
                row.case,
                row.peer,
                cells(row)[4] or cells(row)[1],
                cells(row)[5],
            ]
            for title, row in missed
        ]
        columns = ["Reached", "Area", "Case", "Compared with", "Measured", "Target"]
        parts = ["Missed targets, the worst first.", _table(columns, lines), _OBSTACLES]
    if slower:
        lines = [
            [f"{figure(1 / row.ratio)}x", title, row.case, row.peer]
            for title, row in sorted(slower, key=lambda p: p[1].ratio)
        ]
        parts.append(
            "Cases without a target that take longer than what they are compared with."
        )
        parts.append(_table(["Time", "Area", "Case", "Compared with"], lines))
    return parts


def _table(columns: list[str], lines: list[list[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |"
        for line in [columns, ["---"] * len(columns), *lines]
    )


def _machine() -> list[list[str]]:
    described = subprocess.getoutput("LC_ALL=C lscpu") if shutil.which("lscpu") else ""
    model = re.search(r"Model name:\s*(.+)", described)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    peers = re.findall(
        r"^[\w.-]+", (ROOT / "benchmarks/requirements.txt").read_text(), re.M
    )
    peers = sorted({*peers, "itchcpp", "polars", "duckdb"} - {"matplotlib"})
    return [
        [
            "Hardware",
            f"{model[1] if model else platform.processor()} ({platform.machine()}), "
            f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}",
        ],
        ["Python", f"{platform.python_implementation()} {platform.python_version()}"],
        ["Libraries", _versions(["recordsmith", "numba", "numpy", "pyarrow"])],
        ["Peers", _versions(peers)],
    ]


def _versions(names: list[str]) -> str:
    return ", ".join(
        f"{name} {found.version}"
        for name in names
        if (found := next(iter(metadata.distributions(name=name)), None))
    )
