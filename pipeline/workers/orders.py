"""What the coordinator and the workers tell each other. All but a few records stay on disk."""

from __future__ import annotations

from collections import Counter
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

from ...generator.loading import ParserFiles
from ..config.settings import Config, Reader
from ..file import File
from ..intake.namesakes import Namesake, Namesakes
from .spool import Scratch, Spool


@dataclass(frozen=True)
class Order:
    config: Config
    reader: Reader
    parser: ParserFiles | None
    file: File
    folder: Path  # in the staging area
    lookups: dict[str, Path]  # the versions that this file sees
    namesakes: Namesakes
    seed: bytes
    waiting: int  # files behind it
    has_former_keys: bool  # see `dedup.hashing`
    schemas: dict[str, str] = field(default_factory=dict)  # as in the ledger
    delivered: Namesake | None = None  # its beginning, whose records are to be left out


@dataclass
class Tally:
    """Always: read = written + rejected + duplicates. A drop counts as a rejected record."""

    digest: str = ""
    read: int = 0
    written: int = 0
    rejected: int = 0
    duplicates: int = 0
    duplicate_rows: int = 0
    null_keys: int = 0
    errors: int = 0  # records on which a step raised; a failed file has these too
    changed: int = 0  # rejected records that its beginning gave otherwise
    drops: int = 0
    dropped_bytes: int = 0
    rows: Counter[str] = field(default_factory=Counter)
    keyed: set[str] = field(default_factory=set)  # the tables that dedup has checked
    counters: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    warning: str = ""
    worker: str = ""

    def copy(self) -> Tally:
        return Tally(**{name: copy(value) for name, value in vars(self).items()})


@dataclass(frozen=True)
class Prepared:
    records: Spool
    keys: Scratch  # sorted
    repeated: Scratch  # the rows whose key an earlier record of the file has
    former: Scratch | None  # keys as they were hashed before, where that may differ
    rejects: Spool
    rows: int
    file: File
    tally: Tally


@dataclass
class Decision:
    file_id: int
    file: File
    marks: Scratch
    tables: Spool  # from the context's function
    rejects: Spool
    names: dict[int, str] = field(default_factory=dict)  # of the files in the marks
    new_keys: int = 0


@dataclass(frozen=True)
class Result:
    outcome: str  # processed, duplicate, invalid or failed; longer is not final
    error: str = ""
    tally: Tally = field(default_factory=Tally)
    staged: list[tuple[Path, str]] = field(default_factory=list)
    keys: Path | None = None
    beginning: Namesake | None = None  # of a file that is longer
    schemas: dict[str, str] = field(default_factory=dict)  # of tables that had none


@dataclass(frozen=True)
class Version:
    """Of a look-up."""

    folder: Path
    rows: int
    repeated: int  # rows of the data that a later row with the same key replaced
    title_lines: int
