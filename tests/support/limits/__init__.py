"""Inputs of any size for each stated limit, and the commands that must cope with them."""

from collections.abc import Callable
from typing import NamedTuple

READ = "generate d.xml -o m.py", "parse m.py data", "inspect d.xml data"
READ += ("diff d.xml d.xml",)
SAMPLE = ("sample d.xml -n 3 -o data",)
ROUND_TRIP = (
    *SAMPLE,
    "generate d.xml -o m.py --encoder",
    "parse m.py data -o rows.jsonl",
)
ROUND_TRIP += "encode d.xml rows.jsonl", "inspect d.xml data", "diff d.xml d.xml"
ARROW = ("parse d.xml data --engine arrow -o t.parquet",)


class Limit(NamedTuple):
    """At `most` all commands succeed. Past it the first says `refusal`, unless that is None."""

    name: str
    most: int
    make: Callable  # from a size to `d.xml`, or to files by name
    refusal: str | None
    stated: str  # a page, and after a colon its words for the limit
    commands: tuple[str, ...] = ROUND_TRIP
    far: int = 100  # times `most`
    is_dear: bool = False
    step: int = 1  # from `most` to the first size that is refused
    megabytes: int = 2048  # that a command may touch at `most`

    def write(self, size, folder):
        made = self.make(size)
        for name, it in (made if isinstance(made, dict) else {"d.xml": made}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(it.encode() if isinstance(it, str) else it)


def each(count, text, between=""):
    """`text` so many times, with `#` as its number and `@` as the next."""
    return between.join(
        text.replace("#", str(n)).replace("@", str(n + 1)) for n in range(count)
    )
