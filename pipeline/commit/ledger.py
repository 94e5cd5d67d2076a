"""What has been committed, in SQLite. A transaction here is the commit point of a file."""

from __future__ import annotations

import errno
import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from ..config.settings import Config
from ..errors import PipelineError

_FORMAT_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    id INTEGER PRIMARY KEY, name BLOB NOT NULL, digest TEXT NOT NULL,
    committed REAL NOT NULL, latest REAL NOT NULL, places TEXT NOT NULL, undo TEXT NOT NULL);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_age ON files (committed);
CREATE TABLE displaced (
    owner INTEGER REFERENCES files ON DELETE CASCADE, file INTEGER, name BLOB, count INTEGER,
    PRIMARY KEY (owner, file)) WITHOUT ROWID;
CREATE TABLE context (
    grp TEXT, key TEXT, value TEXT NOT NULL, changed REAL NOT NULL,
    PRIMARY KEY (grp, key)) WITHOUT ROWID;
"""
_FORMAT_2 = """
ALTER TABLE files ADD size INTEGER;
ALTER TABLE files ADD folder BLOB NOT NULL DEFAULT x'';
UPDATE files SET size = json_extract(places, '$.input[1]');
DROP INDEX files_by_name;
CREATE INDEX files_by_name ON files (name, folder);
CREATE INDEX files_by_size ON files (name, size);
CREATE INDEX files_with_undo ON files (committed) WHERE length(undo) > 4;
CREATE TABLE watched (
    path BLOB UNIQUE, size INTEGER, digest TEXT, entrance BLOB, since REAL);
INSERT OR REPLACE INTO watched SELECT
    CAST(json_extract(places, '$.input[0]') AS BLOB), size, digest,
    CAST(json_extract(places, '$.reprocess') || '/' || name AS BLOB), committed
    FROM files ORDER BY id;
"""
# Some keys of the files up to here were hashed otherwise: see `dedup.hashing`.
_FORMAT_3 = """
INSERT INTO facts SELECT 'former_keys', json_array(id, (SELECT max(committed) FROM files))
    FROM files ORDER BY id DESC LIMIT 1;
"""
_MIGRATIONS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)  # each leads from the format before it
FORMAT = len(_MIGRATIONS)  # of the whole state directory
_MOST_WATCHED = 100_000
# By group and key, all as JSON; None for no value.
Changes = dict[tuple[str, str], str | None]


class Entry(NamedTuple):
    """A processed file."""

    id: int
    name: str
    digest: str
    committed: float
    latest: float  # its commit or its own time, whichever is later
    places: dict[str, Any]  # where the input and the outputs went
    undo: list[list[Any]] | None  # group, key, old and new value; None once dropped
    size: int
    folder: str = ""  # below the input directory, with a final slash

    @property
    def label(self) -> str:
        return self.folder + self.name


@contextmanager
def open_ledger(config: Config, read_only: bool = False) -> Iterator[Ledger]:
    """Within the block, SQLite's own errors become OSError or PipelineError."""
    path = config.state / "ledger.sqlite"
    try:
        address = f"{path.as_uri()}?mode={'ro' if read_only else 'rwc'}"
        with closing(
            sqlite3.connect(address, uri=True, isolation_level=None)
        ) as connection:
            ledger = Ledger(connection)
            if not read_only:
                ledger.set_up()
            if ledger.format > FORMAT:
                raise PipelineError(
                    f"{config.state} has format {ledger.format}, and this release reads up to {FORMAT}"
                )
            yield ledger
    except sqlite3.OperationalError as error:
        code = errno.ENOSPC if "full" in str(error) else errno.EIO
        raise OSError(code, str(error), str(path)) from None
    except sqlite3.DatabaseError as error:
        raise PipelineError(f"{path} is damaged: {error}") from None


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._run = connection.execute

    @property
    def format(self) -> int:
        """0 until it is set up."""
        return int(self._run("PRAGMA user_version").fetchone()[0])

    def set_up(self) -> None:
        self._run("PRAGMA journal_mode = WAL")
        for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
            self._run(f"PRAGMA {pragma}")
        if (found := self.format) < FORMAT:
            with self.transaction():
                for statement in "".join(_MIGRATIONS[found:]).split(";"):
                    self._run(statement)
                if not found:
                    self.set_fact("seed", os.urandom(16).hex())
                self._run(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def fact(self, name: str, default: Any = None) -> Any:
        row = self._run("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return default if row is None else json.loads(row[0])

    def set_fact(self, name: str, value: Any) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def seed(self) -> bytes:
        """The secret of all hashes, so that nobody can craft two keys that collide."""
        return bytes.fromhex(self.fact("seed"))

    def add_totals(self, counts: Counter[str]) -> None:
        self.set_fact("totals", Counter(self.fact("totals", {})) + counts)

    def add_file(self, entry: Entry, displaced_by: dict[int, int]) -> None:
        name = os.fsencode(entry.name)
        self._run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                entry.id,
                name,
                entry.digest,
                entry.committed,
                entry.latest,
                json.dumps(entry.places),
                json.dumps(entry.undo),
                entry.size,
                os.fsencode(entry.folder),
            ),
        )
        self._connection.executemany(
            "INSERT INTO displaced SELECT id, ?, ?, ? FROM files WHERE id = ?",
            [(entry.id, name, count, owner) for owner, count in displaced_by.items()],
        )
        self.set_fact("last_id", max(entry.id, self.fact("last_id", 0)))

    def remove_file(self, id: int) -> None:
        self._run("DELETE FROM files WHERE id = ?", (id,))
        self._run("DELETE FROM displaced WHERE file = ?", (id,))

    def set_places(self, entry: Entry) -> None:
        places = json.dumps(entry.places)
        self._run("UPDATE files SET places = ? WHERE id = ?", (places, entry.id))

    def entry(self, id: int) -> Entry | None:
        rows = self._run("SELECT * FROM files WHERE id = ?", (id,))
        return next(map(_entry, rows), None)

    def named(self, name: str, folder: str | None, most: int) -> list[Entry]:
        """The latest first. A `folder` of None stands for any."""
        where = "name = ?" if folder is None else "name = ? AND folder = ?"
        texts = [os.fsencode(text) for text in (name, folder) if text is not None]
        query = f"SELECT * FROM files WHERE {where} ORDER BY id DESC LIMIT ?"
        return list(map(_entry, self._run(query, (*texts, most))))

    def files_after(self, id: int) -> Iterator[Entry]:
        return map(
            _entry, self._run("SELECT * FROM files WHERE id > ? ORDER BY id", (id,))
        )

    def digests(self, name: str, size: int, since: float) -> frozenset[str]:
        query = "SELECT digest FROM files WHERE name = ? AND size = ? AND latest > ?"
        rows = self._run(query, (os.fsencode(name), size, since))
        return frozenset(row[0] for row in rows)

    def watch(
        self, path: str, size: int, digest: str, entrance: str, now: float
    ) -> None:
        """If the input that went to `path` grows, it is to come in again at `entrance`."""
        row = os.fsencode(path), size, digest, os.fsencode(entrance), now
        self._run("REPLACE INTO watched VALUES (?, ?, ?, ?, ?)", row)

    def watched(self, latest: int) -> list[tuple[str, int, str, str]]:
        rows = self._run("SELECT * FROM watched ORDER BY rowid DESC LIMIT ?", (latest,))
        return [(os.fsdecode(r[0]), r[1], r[2], os.fsdecode(r[3])) for r in rows]

    def unwatch(self, path: str) -> None:
        self._run("DELETE FROM watched WHERE path = ?", (os.fsencode(path),))

    def expire_watched(self, before: float) -> None:
        self._run(
            "DELETE FROM watched WHERE since < ?"
            " OR rowid <= (SELECT max(rowid) FROM watched) - ?",
            (before, _MOST_WATCHED),
        )

    def add_problem(self, text: str) -> None:
        """It stays until an operator clears it."""
        self.set_fact("problems", [*self.fact("problems", []), text])

    def name_of(self, id: int, since: float) -> str | None:
        """None if the file is forgotten, or was committed before `since`."""
        query = "SELECT name FROM files WHERE id = ? AND committed > ?"
        row = self._run(query, (id, since)).fetchone()
        return row and os.fsdecode(row[0])

    def displaced(self, owner: int) -> list[tuple[str, int]]:
        """The files that lost records as duplicates of this one's, and how many."""
        query = "SELECT name, count FROM displaced WHERE owner = ? ORDER BY file"
        return [
            (os.fsdecode(name), count) for name, count in self._run(query, (owner,))
        ]

    def expire_files(self, committed: float, latest: float) -> None:
        self._run(
            "DELETE FROM files WHERE committed < ? AND latest < ?",
            (min(committed, latest), latest),
        )

    def expire_undo(self, committed: float) -> None:
        self._run(
            "UPDATE files SET undo = 'null' WHERE committed < ? AND length(undo) > 4",
            (committed,),
        )

    def remove_files(self) -> int:
        self._run("DELETE FROM watched")
        return self._run("DELETE FROM files").rowcount

    def last_commit(self) -> float | None:
        row = self._run("SELECT max(committed) FROM files").fetchone()
        return None if row[0] is None else float(row[0])

    def context_value(self, group: str, key: str) -> str | None:
        query = "SELECT value FROM context WHERE grp = ? AND key = ?"
        row = self._run(query, (group, key)).fetchone()
        return row and str(row[0])

    def context_keys(self, group: str) -> list[str]:
        return [
            row[0]
            for row in self._run("SELECT key FROM context WHERE grp = ?", (group,))
        ]

    def context_items(self) -> Iterator[tuple[str, str, str]]:
        return self._run("SELECT grp, key, value FROM context ORDER BY grp, key")

    def change_context(self, changes: Changes, now: float) -> None:
        self._connection.executemany(
            "REPLACE INTO context VALUES (?, ?, ?, ?)",
            [
                (*place, value, now)
                for place, value in changes.items()
                if value is not None
            ],
        )
        self._connection.executemany(
            "DELETE FROM context WHERE grp = ? AND key = ?",
            [place for place, value in changes.items() if value is None],
        )

    def context_due(
        self, before: float, after: tuple[str, str], most: int
    ) -> list[tuple[str, str, str]]:
        """A page of the entries last changed `before` that time, from `after` that one on."""
        query = (
            "SELECT grp, key, value FROM context WHERE (grp, key) > (?, ?) AND changed < ?"
            " ORDER BY grp, key LIMIT ?"
        )
        return self._run(query, (*after, before, most)).fetchall()

    def expire_context(self, before: float) -> None:
        self._run("DELETE FROM context WHERE changed < ?", (before,))


def _entry(row: Any) -> Entry:
    entry = Entry(*row)
    return entry._replace(
        name=os.fsdecode(entry.name),
        places=json.loads(row[5]),
        undo=json.loads(row[6]),
        folder=os.fsdecode(entry.folder),
    )
