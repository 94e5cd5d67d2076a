"""Rows of text in columns."""

from __future__ import annotations

from collections.abc import Sequence

from ...runtime.drops import printable


def table(rows: Sequence[Sequence[str]], right: int = 0) -> list[str]:
    """Indented columns, of which the first `right` are aligned to the right."""
    texts = [[printable(text) for text in row] for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*texts)]
    pads = [str.rjust] * right + [str.ljust] * len(widths)
    return [
        "  "
        + "  ".join(pad(text, n) for pad, text, n in zip(pads, row, widths)).rstrip()
        for row in texts
    ]
