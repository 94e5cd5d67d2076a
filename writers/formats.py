"""The output formats, for the writers, the command line and the pipeline alike."""

from __future__ import annotations

from ..generator.frozen import frozen


@frozen
class Format:
    suffix: str  # of the files that we name
    chosen_by: tuple[str, ...] = ()  # suffixes of the files that users name
    binary: bool = False
    columnar: bool = False  # readable only once it is closed
    vendor: bool = False  # one of Streams, which needs the record's SPL type


# The first is the pipeline's default.
FORMATS = {
    "parquet": Format(".parquet", (".parquet", ".pq"), binary=True, columnar=True),
    "csv": Format(".csv", (".csv",)),
    "csv-raw": Format(".csv"),
    "jsonl": Format(".jsonl"),
    "arrow": Format(
        ".arrow", (".arrow", ".feather", ".ipc"), binary=True, columnar=True
    ),
    "spl-bin": Format(".bin", binary=True, vendor=True),
    "spl-csv": Format(".csv", vendor=True),
    "spl-txt": Format(".txt", vendor=True),
}


def format_of_suffix(suffix: str) -> str:
    chosen = (name for name, it in FORMATS.items() if suffix in it.chosen_by)
    return next(chosen, "jsonl")
