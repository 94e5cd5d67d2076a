"""What the user's functions learn of an input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .lookups.store import Lookup

RECORD = "_record"  # the column that numbers the records of a file, from 1


@dataclass
class File:
    """The input that a function works on."""

    path: Path
    time: datetime
    group: str = "default"
    reader: str = ""
    table: str = "Record"  # of the records at hand
    attributes: dict[str, Any] = field(default_factory=dict)
    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    counters: Counter[str] = field(default_factory=Counter)
    errors: int = 0  # how many records have made a step raise
    first_error: str = ""
    folder: str = ""  # below the input directory

    @property
    def name(self) -> str:
        return self.path.name

    def count(self, name: str, amount: int = 1) -> None:
        """Add to a counter in the file's statistics."""
        self.counters[str(name)] += int(amount)


def copy_of(file: File, lookups: Mapping[str, Lookup]) -> File:
    """For an attempt whose changes must not reach the next."""
    attributes, counters = deepcopy(file.attributes), file.counters.copy()
    return replace(file, attributes=attributes, counters=counters, lookups=lookups)
