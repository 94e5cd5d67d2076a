"""Draw speed-ups and their targets."""

from pathlib import Path
from textwrap import shorten

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .harness import Row
from .page import figure

_MET, _MISSED = "#2a6fb0", "#e08a1e"
# Text stays text, and the same results give the same file.
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "chart",
    "text.parse_math": False,
}


@rc_context(_STYLE)
def draw(areas: dict[str, list[Row]], path: Path) -> None:
    """One bar a row, from 1x on a logarithmic axis. The suffix gives the format."""
    lines = [line for title, rows in areas.items() for line in (title, *rows)]
    chart = Figure((10, 1.1 + 0.23 * len(lines)), layout="constrained")
    axes = chart.subplots()
    labels = []
    for y, row in enumerate(lines):
        if isinstance(row, str):
            labels.append(row)
            continue
        labels.append(f"{shorten(row.case, 48)} vs {shorten(row.peer, 40)}")
        axes.barh(y, row.ratio - 1, 0.7, left=1, color=_MET if row.met else _MISSED)
        axes.plot(row.at_least, y, "k|", markersize=12)
        margin = axes.get_yaxis_transform()
        axes.text(1.01, y, f"{figure(row.ratio)}x", va="center", transform=margin)

    axes.set_yticks(range(len(lines)), [label.replace("`", "") for label in labels])
    for label, line in zip(axes.get_yticklabels(), lines):
        label.set_fontweight("bold" if isinstance(line, str) else "normal")
    shown = [x for rows in areas.values() for r in rows for x in (r.ratio, r.at_least)]
    axes.set_xscale("log")
    axes.set_xlim(min(*shown, 1) / 1.5, max(*shown, 10) * 1.2)
    axes.set_ylim(len(lines) - 0.3, -0.7)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel("Speed-up; right of 1x, recordsmith is faster")
    axes.axvline(1, color="black", linewidth=0.6)
    axes.grid(axis="x", color="0.88")
    axes.set_axisbelow(True)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    legend = [
        Patch(color=_MET, label="target met"),
        Patch(color=_MISSED, label="target missed"),
        Line2D(
            [],
            [],
            color="black",
            marker="|",
            markersize=12,
            linestyle="",
            label="target",
        ),
    ]
    chart.legend(handles=legend, loc="outside upper right", ncols=3, frameon=False)
    chart.savefig(path, metadata={"Date": None, "Creator": None})
