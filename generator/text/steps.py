"""A line as a row of literals and cells, which one regular expression or one kernel can read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

# Python matches a choice much sooner than a repeated or optional group.
LIST_PATTERN = "[^ ]+(?:(?<!,)(?! : )|(?:(?:(?<=,)| :) [^ ]*)*(?!(?<=,) | : ))"


class Step(NamedTuple):
    """`text` is a literal, `skip` a run of characters, `cell` a run of any but these, `fixed`
    a cell of `least` ASCII characters, `list` a cell of words with `, ` or ` : ` between them,
    and at `end` the line may end.
    """

    kind: Literal["text", "skip", "cell", "fixed", "list", "end"]
    text: str = ""
    least: int = 0


def steps_pattern(steps: Iterable[Step]) -> str:
    """A cell never holds what follows it, and a skip gives nothing back, so time is linear."""
    parts, depth, cell_end = [], 0, ""
    for kind, text, least in steps:
        repeat = "+" if least else "*"
        characters = re.escape("".join(sorted(set(text) - {"\n"}))).replace("\\ ", " ")
        if kind == "cell":  # or a cell just before it could give characters back
            parts.append(cell_end)
        cell_end = f"(?![^{characters}])" if kind == "cell" and characters else ""
        if kind == "text":
            parts.append(re.escape(text).replace("\\ ", " "))
        elif kind == "skip":
            parts.append(f"[{characters}]{repeat}(?![{characters}])")
        elif kind == "cell":
            parts.append(f"([^{characters}]{repeat})" if characters else f"(.{repeat})")
        elif kind == "fixed":
            parts.append(f"([ -~]{{{least}}})")
        elif kind == "list":
            parts.append(f"({LIST_PATTERN})")
        else:
            parts.append("(?:")
            depth += 1
    return "".join(parts) + "|)" * depth
