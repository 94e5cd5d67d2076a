"""Write docs/performance.md from the results kept under build/."""

import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from importlib import metadata

from recordsmith import __version__

from .harness import BUILD, ROOT, Row

RESULTS = BUILD / "results"
FORMAT = 1  # of a file of results
PAGE = ROOT / "docs" / "performance.md"
CHARTED = 5  # comparisons from each area
# Areas that are not named here come last.
_ORDER = [
    *("binary", "formats", "importers", "xtce_sbe", "captures"),
    *("containers", "endings", "unions", "numbers"),
    *("text", "tables"),
    *("datasets", "cli", "pipeline", "interfaces"),
    *("encoder", "serializer", "shapes", "inspect"),
]
# What a user wants to do, and the area, case and peer that measure it.
_HEADLINES = {
    "Binary records as named tuples": ("binary", "Calls as rows", "Kaitai Struct"),
    "The same, in place of your own loop": (
        "binary",
        "Calls as rows",
        "hand-written loop",
    ),
    "Binary records into Arrow": ("binary", "Calls to Arrow", "Kaitai Struct"),
    "A copybook's file into Arrow": (
        "importers",
        "Card transactions, Arrow",
        "coboljsonifier",
    ),
    "Market data (ITCH) into Arrow": (
        "formats",
        "ITCH to Arrow",
        "itchfeed, Python back end",
    ),
    "A packet capture into Arrow": ("captures", "IEX to Arrow", "dpkt and struct"),
    "Spacecraft telemetry into Arrow": ("binary", "JPSS to Arrow", "ccsdspy"),
    "A DuckDB query on binary files": (
        "datasets",
        "Grouped sum in DuckDB",
        "its Parquet copy",
    ),
    "Access logs into Arrow": ("text", "CLF, Arrow", "apachelogs"),
    "CSV into Arrow": ("tables", "Quoted CSV, Arrow", "pyarrow's reader"),
    "A binary file to JSON Lines, by `parse`": (
        "cli",
        "JSON Lines, 12,000,000 records",
        "loop with struct and json",
    ),
    "Files to Parquet exactly once, by the pipeline": (
        "pipeline",
        "look-up and durable dedup",
        "hand-written script",
    ),
}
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
generating and compiling unless the case says so. The package's bytecode is cached, as after an install.
A slow peer may get a slice of the input, so figures are per record.
A speed-up under 1x means that recordsmith is the slower one. Ratios carry over to other machines better than times do.
Cases that wait for memory differ by up to a quarter from run to run, and the grouped sums over 2 GB by a factor of two."""


_OBSTACLES = """\
What stands in the way:

- **Rows and the serializer** spend most of their time making Python objects: a tuple, and a number, string or time for each
  value. That is the floor for any parser in Python, so a loop tuned by hand is about as quick, and peers in C are quicker.
- **Containers, captures and values that end themselves** add tests of bounds to each record, and a call for each container.
  A peer that checks nothing does without these.
- **Arrow** makes separate passes to find records and to gather columns, which keeps compilation short for any definition. A reader
  that only reinterprets bytes, as for plain arrays of samples, needs one. Each column of each batch costs some microseconds in
  Python, which weighs on hundreds of structures and on small feeds. Text beyond ASCII is validated in one more pass.
- **Delimited text and JSON Lines** reach Arrow through pyarrow's own readers, and are then checked for what those would pass silently.
- **A few columns** still need the scan, which must fetch every record from memory.
- **A query** must copy the whole file out of the page cache, where Parquet gives it two small columns. Mapping the file would save
  that copy, but a file that is cut meanwhile would then end the process.
- **Two cores** share a start-up that only one can work on.
- **Damage** is reported by Python in both back ends, and searched by it unless a sync structure soon follows. So each drop costs as
  much as many records."""


class MissingFigure(Exception):
    """The kept results lack a case that the page opens with."""


@dataclass(frozen=True)
class Area:
    title: str
    note: str
    rows: list[Row]
    complete: bool
    table: list[list[str]] | None = None  # in place of a line for each row


def areas() -> list[str]:
    found = {path.stem for path in ROOT.glob("benchmarks/areas/[a-z]*.py")}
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

    named = {name: _load(name) for name in areas()}
    measured = list(named.values())
    rows = [row for area in measured for row in area.rows]
    verdicts = [row.met for row in rows if row.met is not None]
    parts = [
        "# Performance",
        "Find what you want to do, and see how it compares with what you might use instead.",
        _headlines(named),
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
        if area.table:
            parts.append(_table(area.table[0], area.table[1:]))
        elif area.rows:
            parts.append(_table(_COLUMNS, [cells(row) for row in area.rows]))
    parts += ["## Gaps", *_gaps(measured)]
    PAGE.write_text("\n\n".join(filter(None, parts)) + "\n", "utf-8")


def _load(name: str) -> Area:
    path = RESULTS / f"{name}.json"
    kept = json.loads(path.read_text()) if path.exists() else {}
    if kept.get("format") != FORMAT:
        return Area(name, "", [], complete=False)
    rows = [Row(**row) for row in kept["rows"]]
    return Area(kept["title"], kept["note"], rows, kept["complete"], kept.get("table"))


def _headlines(named: dict[str, Area]) -> str:
    lines, missing = [], []
    for task, (name, case, peer) in _HEADLINES.items():
        rows = {(row.case, row.peer): row for row in named[name].rows}
        if row := rows.get((case, peer)):
            _, ours, _, _, ratio, *_ = cells(row)
            lines.append([task, ours, peer, ratio])
        elif named[name].complete:
            known = "; ".join(f"{it!r} against {other!r}" for it, other in rows)
            missing.append(f"{name} has no {case!r} against {peer!r}, only {known}")
        else:
            missing.append(f"{case!r} is not measured: run python -m benchmarks {name}")
    if missing:
        raise MissingFigure("\n".join(missing))
    return _table(["Task", "recordsmith", "Compared with", "Speed-up"], lines)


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
        ["recordsmith", __version__],
        ["Libraries", _versions(["numba", "numpy", "pyarrow"])],
        ["Peers", _versions(peers)],
    ]


def _versions(names: list[str]) -> str:
    return ", ".join(
        f"{name} {found.version}"
        for name in names
        if (found := next(iter(metadata.distributions(name=name)), None))
    )
