"""Load both back ends of a binary definition, check them and time them."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType

import recordsmith

from .harness import ROOT, race

EXAMPLES = ROOT / "examples"
NS = "ns/record"
LARGE = 100_000_000  # bytes: past the caches, and copied into pages that are new


def drain(items: Iterable[object]) -> None:
    deque(items, maxlen=0)


def ignore(drop: object) -> None:
    """An `on_drop` for damaged input."""


def repeated(data: bytes, count: int, size: int = LARGE) -> tuple[bytes, int]:
    """Whole copies of `count` records that fill `size` bytes, and how many records that is."""
    copies = -(-size // len(data))
    return data * copies, count * copies


def per_record(
    contestants: dict[str, tuple[Callable[[], object], int]],
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Race (work, number of records) pairs. Gives nanoseconds a record."""
    best = race({name: work for name, (work, _) in contestants.items()}, rounds, clock)
    return {name: best[name] / count * 1e9 for name, (_, count) in contestants.items()}


def checked_arrow(
    definition: Path | bytes, data: bytes, **options: object
) -> ModuleType:
    """The companion, compiled, once it has given the row module's values for `data`."""
    arrow = recordsmith.load_arrow(definition, **options)
    wanted = {name: [] for name in arrow.SCHEMAS}
    for record in arrow.rows.read(data, on_drop=ignore):
        wanted[arrow.rows.TABLES[type(record)][0]].append(_plain(record))
    tables = arrow.tables(data, on_drop=ignore)
    assert {name: table.to_pylist() for name, table in tables.items()} == wanted
    return arrow


def _plain(value: object) -> object:
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(_plain, value)))
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
