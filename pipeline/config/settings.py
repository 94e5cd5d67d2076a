"""A checked configuration. Paths are absolute, and durations are seconds."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any

from .hooks import Hook

Columns = tuple[tuple[str, str], ...]  # names, with the types of a text definition
Declared = dict[str, str | None]  # the types of columns; None for one that is gone


@dataclass(frozen=True)
class Ingest:
    directories: tuple[Path, ...]
    pattern: re.Pattern[str] | None
    order: str
    order_by: Hook | None
    descending: bool
    settle: float
    scan_every: float
    times: tuple[tuple[re.Pattern[str], str], ...]
    classify: Hook | None
    prepare: Hook | None
    done_marker: tuple[str, str, str] | None  # text, "name" or "stem", text
    subfolders: bool
    dedup_names: bool
    same_name: str
    keep_names: float
    reprocess_pattern: re.Pattern[str] | None
    shared_archive: bool
    archive_by_day: bool


@dataclass(frozen=True)
class Reader:
    name: str
    pattern: re.Pattern[str] | None
    definition: Path | str | None  # a string names a built-in format
    mapping: Path | None
    schema: str | None
    carrier: str | None
    columns: Columns
    csv: tuple[tuple[str, str], ...]  # attributes of the CSV definition
    encoding: str | None
    asn1: tuple[Path, ...]
    asn1_type: str | None
    padding: bytes
    timezone: tzinfo | None  # of ASN.1 times without an offset
    function: Hook | None
    convert: Hook | None
    table: str | None
    damaged_end: str
    suspects: str


@dataclass(frozen=True)
class LookupSource:
    name: str
    key: tuple[str, ...]
    file: Path | None
    columns: Columns
    csv: tuple[tuple[str, str], ...]
    encoding: str | None
    database: Path | str | None  # an SQLite file, or the URL of a PostgreSQL server
    connect: Hook | None
    query: str | None
    refresh: float | None

    @property
    def is_csv(self) -> bool:
        return bool(self.file and self.file.suffix.lower() != ".parquet")


@dataclass(frozen=True)
class Dedup:
    key: tuple[str, ...]
    tables: tuple[str, ...]  # none stands for all
    keep: float
    memory: int
    duplicates: str
    formerly: tuple[tuple[str, str], ...]  # tables, with the names that they once had

    def history_of(self, table: str) -> str:
        return dict(self.formerly).get(table, table)

    def covers(self, table: str) -> bool:
        return not self.tables or table in self.tables


@dataclass(frozen=True)
class Output:
    directory: Path  # with a `url`, it has all but the results and the rejects
    url: str | None
    storage_options: dict[str, Any]
    partition_by: dict[str | None, tuple[str, ...]]  # by table; None stands for all
    format: str
    layout: str
    writer: Hook | None
    reject_writer: Hook | None


@dataclass(frozen=True, eq=False)
class Config:
    path: Path
    ingest: Ingest
    readers: tuple[Reader, ...]
    validate: Hook | None
    transform: Hook | None
    post_context: Hook | None
    max_errors: float  # the share of a file's records
    tables: dict[str, Declared]
    taps: dict[str, Hook]
    lookups: tuple[LookupSource, ...]
    group_pattern: re.Pattern[str] | None
    group_column: str | None
    dedup: Dedup | None
    context: Hook | None
    keep_context: float | None
    on_expiry: Hook | None
    output: Output
    keep_archive: float | None
    keep_outputs: float | None
    state: Path
    commands: Path
    metrics: Path
    chains: int | None
    scheduler: str | None
    time_limit: float | None
    stop_within: float
    hooks: tuple[Hook, ...]  # all of the above

    @property
    def base(self) -> Path:
        return self.path.parent

    @property
    def staging(self) -> Path:
        """On the outputs' file system, so that publishing is a rename."""
        return self.output.directory / ".staging"

    @property
    def has_context(self) -> bool:
        """Whether a file's result depends on the files before it."""
        return bool(self.dedup or self.context)
