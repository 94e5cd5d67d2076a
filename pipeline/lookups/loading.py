"""Build a look-up's next version aside. This runs on a worker."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ...runtime.drops import Drop
from ...runtime.text.csv import ABOVE_HEADER_NOTE
from ..arrays import as_batch
from ..disk import fresh_folder, remove
from ..errors import BadFile, blaming_file
from ..keys import hash_columns
from ..readers.definitions import csv_parser, scan_file
from ..workers.orders import Version
from .commands import Command
from .databases import query
from .store import Lookup, save_lookup


def build_versions(
    commands: Sequence[Command], current: dict[str, Path], parent: Path, seed: bytes
) -> dict[str, Version]:
    """All commands succeed, or none has an effect. Raises BadFile."""
    built: dict[str, Version] = {}
    folders: list[Path] = []
    try:
        for command in commands:
            name = command.source.name
            before = built[name].folder if name in built else current.get(name)
            folders.append(fresh_folder(parent))
            try:
                with blaming_file():
                    built[name] = _build(command, before, folders[-1], seed)
            except BadFile as error:
                place = f" from {command.file.name}" if command.file else ""
                raise BadFile(f"{command.action} of `{name}`{place}: {error}") from None
    except BaseException:
        built = {}
        raise
    finally:
        for folder in set(folders) - {version.folder for version in built.values()}:
            remove(folder)
    return built


def _build(command: Command, before: Path | None, folder: Path, seed: bytes) -> Version:
    key = command.source.key
    notes: Counter[str] = Counter()
    data = _read(command, notes)
    titles = notes[ABOVE_HEADER_NOTE]
    for name in key:
        if name not in data.schema.names:
            raise BadFile(
                f"there is no column `{name}`, only {', '.join(data.schema.names)}"
            )
    _, has_key = hash_columns(seed, [data.column(name) for name in key])
    if not has_key.all():
        raise BadFile(f"row {has_key.argmin() + 1} has no key")
    if command.action == "init":
        count = save_lookup(folder, data, key, seed)
        return Version(folder, count, len(data) - count, titles)
    if before is None:
        raise BadFile("the look-up has had no init")
    rows = Lookup(before).without(data).replace_schema_metadata()
    if command.action == "update":
        if set(data.schema.names) != set(rows.schema.names):
            raise BadFile(f"expected the columns {', '.join(rows.schema.names)}")
        rows = _joined([rows, data])
    count = save_lookup(folder, rows, key, seed)
    return Version(folder, count, len(rows) - count, titles)


def _read(command: Command, notes: Counter[str]) -> pa.RecordBatch:
    source, file = command.source, command.file
    if file is None:
        return as_batch(query(source))
    columns = source.columns
    if command.action == "delete":
        columns = tuple(
            (name, dict(columns).get(name, "rstring")) for name in source.key
        )
    if file.suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        with file.open("rb") as stream:
            table = pq.ParquetFile(stream).read()
        return as_batch(
            table.select([name for name, _ in columns]) if columns else table
        )
    if not columns:
        raise BadFile("a CSV file needs `columns` in the look-up's configuration")

    def refuse(drop: Drop) -> None:
        raise BadFile(str(drop))

    parser = csv_parser(columns, source.csv, source.encoding)
    scan = scan_file(parser, file, refuse)
    batches = [run.batch for run in scan.batches()]
    notes.update(scan.metrics.notes)
    if not batches:  # more likely a failed export than a wish to empty the store
        raise BadFile("the file has no rows")
    return _joined(batches)


def _joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    tables = [pa.Table.from_batches([batch]) for batch in batches]
    return as_batch(pa.concat_tables(tables, promote_options="permissive"))
